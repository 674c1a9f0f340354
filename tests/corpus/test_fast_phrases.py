"""Phrases in C, against the slow rules in Python and against gensim, through every way in."""

import copy
import pickle
import threading

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.test_phrases import BANKS, by_count
from tests.helpers import SMALL, AfterEpoch, Reiterable, as_text, assert_same_weights, no_thread_left
from tests.peer import gensim
from w2vlite import FrozenPhrases, Phrases, Word2Vec
from w2vlite._native import text as native
from w2vlite.corpus import LineSentence, _joining, read_blocks

WORDS = ["a", "b", "a_b", "_", "", "of", "é", "語", "\ud800", "a-word-of-more-than-sixteen-bytes", "x" * 16]
corpora = st.lists(st.lists(st.sampled_from(WORDS), max_size=12), max_size=15)
options = st.fixed_dictionaries(
    {
        "min_count": st.integers(1, 2),
        "max_vocab_size": st.sampled_from([9, 1000]),
        "delimiter": st.sampled_from(["_", " ", "", "__", "·"]),
        "connector_words": st.frozensets(st.sampled_from(["of", "語", ""])),
        "scoring": st.sampled_from(["default", "npmi", by_count]),
        "threshold": st.sampled_from([0.01, 0.5, 1]),
    }
)


def slowly(phrases, corpus):
    return [[token for token, _ in phrases.analyze_sentence(sentence)] for sentence in corpus]


def through_ids(corpus, threads=2):
    numbers = {}
    blocks = list(read_blocks(corpus, numbers, threads, grow=True))
    words = list(numbers)
    return [[words[each] for each in part] for ids, ends in blocks for part in np.split(ids, ends)[:-1]]


@given(corpora, corpora, options, st.booleans())
def test_every_way_to_join_follows_the_slow_rules(first, second, options, as_dicts):
    phrases, texts = Phrases(first, **options), [["a"], *first, *second]
    phrases.add_vocab(second)
    frozen, expected = phrases.freeze(), slowly(phrases, texts)
    if as_dicts:
        assert len(phrases.vocab) >= len(frozen.phrasegrams)
    for model in (phrases, frozen):
        assert [model[sentence] for sentence in texts] == list(model[texts]) == through_ids(model[texts]) == expected
        scored = {token: score for text in texts for token, score in model.analyze_sentence(text) if score is not None}
        assert model.find_phrases(texts) == scored


@given(corpora, corpora, options, st.booleans())
def test_odd_words_and_delimiters_are_counted_as_by_gensim(first, second, options, as_dict):
    ours, theirs = Phrases(first, **options), gensim.models.phrases.Phrases(first, **options)
    if as_dict:
        assert ours.vocab == theirs.vocab
    for model in (ours, theirs):
        model.add_vocab(second)
    assert (list(ours.vocab.items()), ours.min_reduce) == (list(theirs.vocab.items()), theirs.min_reduce)


@pytest.mark.parametrize("delimiter", ["_", "+"])
@pytest.mark.parametrize("kind", ["list", "file", "iterable", "column"])
def test_two_passes_give_gensims_vocabulary(lee, write, monkeypatch, kind, delimiter):
    monkeypatch.setattr(_joining, "_TOKENS_PER_BATCH", 1000)
    monkeypatch.setattr("w2vlite.corpus._text._PIECE_BYTES", 700)
    corpus = {"list": lee, "file": LineSentence(write(as_text(lee))), "iterable": Reiterable(lee)}.get(kind)
    corpus, settings = corpus or pa.array(lee), {"threshold": 3, "connector_words": frozenset(["of", "the"])}
    pairs, their_pairs = Phrases(corpus, **settings), gensim.models.Phrases(lee, **settings)
    triples = Phrases(pairs[corpus], delimiter=delimiter, **settings)
    their_triples = gensim.models.Phrases(their_pairs[lee], delimiter=delimiter, **settings)
    expected = list(their_triples[their_pairs[lee]])
    assert through_ids(triples[pairs[corpus]]) == through_ids(triples.freeze()[pairs.freeze()[corpus]]) == expected
    assert_same_weights(Word2Vec(triples[pairs[corpus]], **SMALL), Word2Vec(expected, **SMALL))
    assert triples.vocab == their_triples.vocab


def test_a_list_is_joined_once_and_an_iterable_in_every_epoch(lee, monkeypatch):
    phrases, passes, read = Phrases(lee).freeze(), [], _joining.read_texts
    monkeypatch.setattr(_joining, "read_texts", lambda *arguments: passes.append(1) or read(*arguments))
    Word2Vec(phrases[lee], **SMALL)
    assert len(passes) == 1
    Word2Vec(phrases[Reiterable(lee)], **SMALL)
    assert len(passes) == 1 + 1 + SMALL["epochs"]


def test_edits_take_effect_at_once():
    phrases, sentence = Phrases(BANKS, min_count=1, threshold=1), ["bank", "of", "england"]
    frozen = phrases.freeze()
    scores, counts = frozen.phrasegrams, phrases.vocab
    assert type(scores) is type(counts) is dict
    assert phrases[sentence] == frozen[sentence] == ["bank_of", "england"]
    del scores["bank_of"], counts["bank_of"]
    for model in (phrases, frozen):
        assert [model[sentence]] == through_ids(model[[sentence]]) == [["bank", "of_england"]]
        model.threshold = 100
        assert [model[sentence]] == through_ids(model[[sentence]]) == [sentence]
    frozen.phrasegrams = {"bank_of_england": np.inf}
    frozen.connector_words = connectors = set()
    assert frozen[sentence] == sentence
    connectors.add("of")
    assert frozen[sentence] == ["bank_of_england"]


def test_new_counts_take_effect_at_once():
    phrases, sentence = Phrases(BANKS, min_count=1, threshold=1), ["new", "york"]
    assert [phrases[sentence]] == through_ids(phrases[[sentence]]) == [sentence]
    phrases.add_vocab([sentence] * 3)
    assert [phrases[sentence]] == through_ids(phrases[[sentence]]) == [["new_york"]]


def counted_scorer(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    counted_scorer.calls += 1
    return bigram_count


def test_a_short_corpus_is_joined_without_scoring_every_pair(lee):
    pairs, counted_scorer.calls = Phrases(lee, scoring=counted_scorer), 0
    assert through_ids(pairs[lee[:1]]) == [pairs[lee[0]]]
    assert 0 < counted_scorer.calls < 2 * len(lee[0])


def test_counts_can_be_deleted():
    phrases = Phrases(BANKS)
    del phrases.vocab
    assert not hasattr(phrases, "vocab")


@pytest.mark.parametrize("step", ["number_words", "tally"])
def test_no_thread_outlives_an_interrupt(lee, write, monkeypatch, step):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("w2vlite.corpus._text._PIECE_BYTES", 700)
    corpus = Phrases(lee)[LineSentence(write(as_text(lee)))]
    monkeypatch.setattr(native, step, interrupt)
    with no_thread_left(), pytest.raises(KeyboardInterrupt) as kept:
        Word2Vec(corpus)
    assert kept.type is KeyboardInterrupt


def test_a_callback_may_change_the_phrases():
    phrases = Phrases(BANKS, min_count=1, threshold=1).freeze()
    clear = AfterEpoch(lambda _: phrases.phrasegrams.clear())
    model = Word2Vec(phrases[BANKS], callbacks=[clear], **SMALL)
    assert [epoch["words"] for epoch in model.history] == [18, 12]  # "bank" and "of" have no vectors


def test_a_subclass_keeps_its_own_rules():
    class Shy(Phrases):
        def score_candidate(self, word_a, word_b, in_between):
            return (None, None) if word_a == "bank" else super().score_candidate(word_a, word_b, in_between)

    phrases, expected = Shy(BANKS, min_count=1, threshold=1), [["bank", "of_england", "a"]]
    for model in (phrases, phrases.freeze()):
        assert [model[BANKS[0]]] == through_ids(model[BANKS[:1]]) == expected


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_has_counts_of_its_own(clone):
    phrases = Phrases(BANKS, min_count=1, threshold=1)
    joined, twin, frozen_twin = phrases[BANKS[0]], clone(phrases), clone(phrases.freeze())
    phrases.add_vocab(BANKS)
    assert twin[BANKS[0]] == frozen_twin[BANKS[0]] == joined
    assert (twin.vocab["bank"], phrases.vocab["bank"]) == (6, 12)


def test_counts_that_no_table_can_hold_stay_a_dict():
    phrases = Phrases(BANKS, min_count=1, threshold=1)
    phrases.vocab.update(bank=6.5, unseen=0)
    twin = pickle.loads(pickle.dumps(phrases))
    assert twin[BANKS[0]] == FrozenPhrases(twin)[BANKS[0]] == slowly(phrases, BANKS)[0]
    assert twin.vocab == phrases.vocab


@pytest.mark.parametrize(
    "call", [Phrases, lambda corpus: Word2Vec(Phrases(BANKS)[corpus]), lambda corpus: Phrases(Phrases()[corpus])]
)
def test_a_token_that_is_no_string_is_named(call):
    with pytest.raises(TypeError, match="sentence 7 has the token 5"):
        call([*BANKS, ["a", 5]])


def test_a_huge_token_is_refused():
    with pytest.raises(ValueError, match="at most 16 MB"):
        Phrases([["a" * 2**24]])


def test_counts_may_grow_while_other_threads_join(lee):
    phrases, lengths = Phrases(lee[:10]), []
    readers = [threading.Thread(target=lambda: lengths.append(len(through_ids(phrases[lee])))) for _ in range(3)]
    for reader in readers:
        reader.start()
    for sentence in lee:
        phrases.add_vocab([sentence])
    for reader in readers:
        reader.join()
    assert lengths == [len(lee)] * 3


@pytest.mark.parametrize(("sizes", "ends"), [([1, 1], [2]), ([4, -1], [2]), ([1, 2], [1]), ([1, 2], [3, 2])])
def test_the_binding_checks_packed_words(sizes, ends):
    with pytest.raises(ValueError, match="do not match"):
        native.Text("_").add_packed(b"abc", np.int32(sizes), np.int64(ends))
