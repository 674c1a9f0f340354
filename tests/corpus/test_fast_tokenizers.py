"""The tokenizers in C, against regular expressions and against gensim, in every script."""

import sys

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.test_fast_phrases import through_ids
from tests.peer import gensim
from w2vlite import TextsCorpus, Tokenizer, utils
from w2vlite.corpus._tokenizers import split_slowly
from w2vlite.parsing import preprocessing

TRICKY = (
    "aZ_1²½.,'- \t\r\n\x00\x1c\x85\xa0\xadéÉİıẞǅΣςΑÅȺ\u0301\u0323\u0334\u0345\u200b\u200d\ufeff\u2000\ufe0f\u20e3"
    "कि\u094d\u093cष\u0600\u0d4eب\u064e\u0651\u05b0א\u0e01\u0e31\u0e33漢\uf900かｶ\uff9e\u3099각\u1100\u1161\u11a8"
    "👩🏽🇩🇪\U0001d400\U0010ffff\ud800"
)
texts = st.text(st.sampled_from(TRICKY) | st.characters(), max_size=30)
each_setting = pytest.mark.parametrize(
    ("name", "lowercase"), [(name, lowercase) for name in ("words", "whitespace") for lowercase in (False, True)]
)


@each_setting
@given(lines=st.lists(texts, max_size=8))
def test_texts_are_split_as_by_the_regular_expressions(name, lowercase, lines):
    tokenizer = Tokenizer(name, lowercase=lowercase)
    lines = [line.replace("\n", " ").strip() for line in lines]
    expected = [split_slowly(name, lowercase, line.removeprefix("\ufeff")) for line in lines]
    assert list(map(tokenizer, lines)) == expected
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("w2vlite.corpus._readers.choose_tokenizer", lambda given, _: given)  # which warns of Thai
        corpus = TextsCorpus.from_texts(lines, tokenizer=tokenizer)
        assert list(corpus) == through_ids(corpus) == list(filter(None, expected))


@pytest.mark.slow
@each_setting
def test_every_character_is_split_as_by_the_regular_expressions(name, lowercase):
    tokenizer = Tokenizer(name, lowercase=lowercase)
    for start in [*range(0, 0x20400, 1024), *range(0xE0000, 0xE0400, 1024)]:
        text = " ".join(f"{c} a{c}a !{c}! {c}{c} é{c}\u0651" for c in map(chr, range(start, start + 1024)))
        for _ in range(2):  # the first time, it is still learning the characters
            assert tokenizer._spaced(text).decode(errors="surrogatepass").split() == split_slowly(name, lowercase, text)


@given(texts, st.booleans(), st.integers(0, 3), st.integers(0, 20))
def test_gensims_tokenizers_give_its_results(text, deacc, shortest, longest):
    theirs = gensim.utils
    assert utils.deaccent(text) == theirs.deaccent(text)
    assert list(utils.tokenize(text, deacc=deacc)) == list(theirs.tokenize(text, deacc=deacc))
    for given_as in (text, text.encode(errors="surrogatepass")):
        expected = theirs.simple_preprocess(given_as, deacc, shortest, longest)
        assert utils.simple_preprocess(given_as, deacc, shortest, longest) == expected


def test_every_character_is_a_letter_or_a_mark_as_in_gensim():
    text = "a".join(map(chr, range(0x20000))) + chr(sys.maxunicode)
    assert list(utils.tokenize(text)) == list(gensim.utils.tokenize(text))
    assert utils.deaccent(text) == gensim.utils.deaccent(text)


def test_stems_are_gensims(lee):
    text = " ".join(lee[0]).title()
    assert preprocessing.stem_text(text) == gensim.parsing.preprocessing.stem_text(text)


@pytest.mark.parametrize("kind", [list, iter, pa.array, lambda texts: pd.DataFrame({"text": texts}, index=[3, 1, 2])])
@pytest.mark.parametrize("tokenizer", ["words", "auto", lambda text: text.replace("!", " !").split()])
def test_texts_in_memory(kind, tokenizer):
    corpus = TextsCorpus.from_texts(kind(["Oak and\nelm!", " ", "fir"]), tokenizer=tokenizer)
    assert list(corpus) == through_ids(corpus) == [["Oak", "and", "elm", "!"], ["fir"]]


@pytest.mark.parametrize(
    ("texts", "message"),
    [("one text", "list or a column"), (["a", None], "position 1.*drop or fill"), ([["a"]], "lists of tokens")],
)
def test_what_is_no_texts_is_refused(texts, message):
    with pytest.raises(TypeError, match=message):
        list(TextsCorpus.from_texts(texts))
