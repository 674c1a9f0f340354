"""One way from text to tokens, in every script."""

import copy
import pickle
import unicodedata

import jieba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from tests.helpers import random_vectors, run_python
from w2vlite import TextsCorpus, Tokenizer
from w2vlite.classic import Cooccurrence, DocumentVectors, OneHot, Tfidf
from w2vlite.corpus._tokenizers import FIRST_TOKENIZERS, pattern
from w2vlite.rnn import LanguageModel, TextClassifier

NAMES = ["words", "characters", "chinese", "whitespace"]
QUICK = {"epochs": 2, "hidden_size": 4, "embedding_size": 4, "seed": 0}
FAMILY = "👨\u200d👩\u200d👧"


@pytest.mark.parametrize("name", ["words", "chinese"])
@pytest.mark.parametrize(
    "tokens",
    [
        ["किताब", "अच्छी", "है", "।"],
        ["كَتَبَ", "الوَلَدُ"],
        ["می\u200cخواهم"],
        ["שָׁלוֹם"],
        ["தமிழ்", "한국어"],
        [FAMILY, "👍🏽", "🇻🇳", "❤\ufe0f", "1\ufe0f\u20e3"],
        ["Müller", "Привет", "m²"],
    ],
)
def test_words_and_emoji_stay_whole(name, tokens):
    assert Tokenizer(name)(" ".join(tokens)) == [unicodedata.normalize("NFC", token) for token in tokens]


@pytest.mark.parametrize(
    ("name", "text", "tokens"),
    [
        (
            "words",
            "\ufeffDon't\u200bstop\u200f, hy\u00adphen 橡树",
            ["Don", "'", "t", "stop", ",", "hyphen", "橡", "树"],
        ),
        ("words", "น้ำดี", ["น้ำ", "ดี"]),
        ("characters", f"e\u0301 {FAMILY}!", ["é", FAMILY, "!"]),
        ("chinese", f"我叫Müller，来自Москва{FAMILY}", ["我", "叫", "Müller", "，", "来自", "Москва", FAMILY]),
        ("chinese", "T恤 3.5 元, C++", ["T恤", "3.5", "元", ",", "C++"]),
        ("whitespace", "e\u0301, b", ["é,", "b"]),
    ],
)
def test_known_splits(name, text, tokens):
    assert Tokenizer(name)(text) == tokens


@given(st.text(st.characters(max_codepoint=127)))
def test_ascii_splits_as_it_always_has(text):
    assert Tokenizer()(text) == pattern("words").findall(text) == FIRST_TOKENIZERS["words"](text)


@given(st.text("一干净鿿㐀𠮷々a1 ，\u0301\u0600\u200d\ufe00"))
def test_runs_of_han_change_no_other_token(text):
    matches = pattern("han runs and words").finditer(text)
    tokens = [token for found in matches for token in (found[1] or [found[0]])]
    assert tokens == pattern("words").findall(text)


@pytest.mark.parametrize("name", NAMES)
@given(text=st.text() | st.text("a \u0301\u0600\u200d橡ก\u0e49é"))
def test_no_letter_is_lost_and_no_token_holds_a_space(name, text):
    tokens = Tokenizer(name)(text)
    assert all(token.split() == [token] for token in tokens)
    assert [*filter(str.isalnum, "".join(tokens))] == [*filter(str.isalnum, unicodedata.normalize("NFC", text))]


@pytest.mark.parametrize("name", [*NAMES, "auto"])
def test_a_name_means_the_same_everywhere(write, name):
    texts = ["房间很干净, Müller", "किताब अच्छी है"]
    sentences = list(map(Tokenizer("chinese" if name == "auto" else name), texts))
    words = {word for sentence in sentences for word in sentence}
    assert list(TextsCorpus(write("\n".join(texts)), tokenizer=name)) == sentences
    for kind in (OneHot, Tfidf, Cooccurrence):
        assert set(kind(tokenizer=name).fit(texts).words_) == words
    assert (
        set(DocumentVectors(random_vectors(words), tokenizer=name, weighting="tfidf").fit(texts).document_counts_)
        == words
    )
    assert (
        set(TextClassifier(tokenizer=name, lowercase=False, **QUICK).fit(texts, [0, 1])._network.encoder.words.keys)
        == words
    )
    assert set(LanguageModel(tokenizer=name, **QUICK).fit(texts).vocabulary_[2:]) - {" "} == words


def test_counting_methods_segment_only_chinese_that_needs_it():
    assert Tfidf().fit(["房间很干净"]).words_ == ["房间", "很", "干净"]
    assert Tfidf().fit(["房间 很干净 U.S."]).words_ == ["房间", "很干净", "U.S."]
    assert "机器学习" in Tfidf().fit(["中华人民共和国 北京大学", "人工智能 机器学习"]).words_
    for texts in (["U.S."] * 8 + ["房间很干净"], ["これは日本語の文章です"]):
        with pytest.warns(UserWarning, match="no spaces between"):
            assert Tfidf().fit(texts).words_[0] == texts[0]


def test_keys_that_are_not_normalised_are_still_found(write):
    text = "\u095bindagi ha\u0300ng"
    vectors, tokens = random_vectors(text.split()), text.split()
    assert list(TextsCorpus(write(text), tokenizer=str.split)) == [tokens]
    assert Tfidf().fit([text, "oak"]).transform([tokens]).nnz == 2
    np.testing.assert_allclose(
        DocumentVectors(vectors).fit_transform([text])[0], vectors[tokens].mean(axis=0), atol=1e-6
    )
    classifier = TextClassifier(vectors, freeze_embeddings=True, epochs=1).fit([text, "oak"], [0, 1])
    assert classifier._network.encoder.words.keys == ["oak"]
    classifier = TextClassifier(**QUICK).fit([text, "oak"], [0, 1])
    np.testing.assert_array_equal(classifier.predict_proba([tokens]), classifier.predict_proba([text]))


def test_a_short_first_file_does_not_choose_the_tokenizer(write):
    corpus = TextsCorpus([write("read me", "a.txt"), write("很干净\n" * 9, "b.txt")], tokenizer="auto")
    assert list(corpus)[1] == ["很", "干净"]


@pytest.mark.parametrize("tokenizer", ["auto", "characters", str.split])
def test_decomposed_text_gets_the_same_answer(tokenizer):
    texts = ["hàng rất tốt", "hàng rất tệ"]
    decomposed = [unicodedata.normalize("NFD", text) for text in texts]
    classifier = TextClassifier(tokenizer=tokenizer, **QUICK).fit(texts, [1, 0])
    np.testing.assert_array_equal(classifier.predict_proba(decomposed), classifier.predict_proba(texts))
    language = LanguageModel(tokenizer=tokenizer, **QUICK).fit(texts)
    assert language.score(decomposed) == language.score(texts)
    assert OneHot().fit(decomposed).transform(texts).nnz == 6


@pytest.mark.parametrize("text", ["อาหารอร่อยมาก", "部屋はとてもきれいでした"])
def test_thai_and_japanese_need_a_segmenter(text):
    with pytest.warns(UserWarning, match="need a segmenter"):
        assert Tfidf(tokenizer="auto").fit([text]).tokenizer_ == "words"


def test_a_dictionary_belongs_to_its_tokenizer():
    mine = Tokenizer("chinese", dictionary={"蓝屏死机": None, "总是": 0})
    assert mine("总是蓝屏死机") == pickle.loads(pickle.dumps(mine))("总是蓝屏死机") == ["总", "是", "蓝屏死机"]
    assert Tokenizer("chinese", dictionary=["β受体"])("这是β受体") == ["这是", "β受体"]
    assert Tokenizer("chinese")("总是蓝屏死机") == jieba.lcut("总是蓝屏死机") == ["总是", "蓝屏", "死机"]


@pytest.mark.once
def test_words_that_were_added_to_jieba_are_saved(tmp_path):
    program = """
        import jieba
        from w2vlite.rnn import TextClassifier
        jieba.add_word("蓝屏死机")
        for number, tokenizer in enumerate(["auto", jieba.lcut]):
            classifier = TextClassifier(tokenizer=tokenizer, epochs=5).fit(["总是蓝屏死机", "蓝屏 死机"], [0, 1])
            classifier.save(f"{number}.model")
            print(classifier.predict_proba(["蓝屏死机"])[0, 0])
    """
    for number, share in enumerate(run_python(program, cwd=tmp_path).split()):
        classifier = TextClassifier.load(tmp_path / f"{number}.model")
        assert classifier.tokenizer_("蓝屏死机") == ["蓝屏死机"]
        assert classifier.predict_proba(["蓝屏死机"])[0, 0] == pytest.approx(float(share))


@pytest.mark.parametrize("duplicate", [clone, copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
@pytest.mark.parametrize("kind", [TextClassifier, Tfidf])
def test_jiebas_own_function_can_be_copied(kind, duplicate):
    estimator = kind(tokenizer=jieba.lcut, **QUICK if kind is TextClassifier else {}).fit(["很干净", "很差"], [0, 1])
    assert duplicate(estimator).tokenizer is jieba.lcut


def test_a_reader_with_jiebas_own_function_pickles(write):
    assert list(pickle.loads(pickle.dumps(TextsCorpus(write("很干净"), tokenizer=jieba.lcut)))) == [["很", "干净"]]
