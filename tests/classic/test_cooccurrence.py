from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import as_text, topic_purity
from w2vlite import TextsCorpus, skipgram_pairs
from w2vlite._native.text import Neighbours
from w2vlite.classic import Cooccurrence, _cooccurrence

JERRY = ["Jerry and Mary are friends", "Jerry buys flowers for Mary"]


def count_slowly(sentences, words, window, weighting):
    counts = Counter()
    for sentence in sentences:
        for here, there in skipgram_pairs(range(len(sentence)), window):
            distance, reach = abs(here - there), window[there > here]
            weight = {"plain": 1, "harmonic": 1 / distance, "linear": (reach + 1 - distance) / reach}[weighting]
            counts[sentence[here], sentence[there]] += weight
    return {pair: count for pair, count in counts.items() if set(pair) <= words}


def cells(model):
    table = model.matrix_.tocoo()
    return {(model.words_[r], model.words_[c]): n for r, c, n in zip(table.row, table.col, table.data, strict=True)}


def test_the_textbook_example():
    model = Cooccurrence(window=1).fit(JERRY)
    assert dict(model.neighbours("Mary")) == {"and": 1, "are": 1, "for": 1}
    assert (model.count("Jerry", "buys"), model.count("friends", "Jerry")) == (1, 0)
    np.testing.assert_array_equal(model.matrix_.toarray(), model.matrix_.T.toarray())


def test_skipgram_pairs():
    pairs = list(skipgram_pairs(["The", "dog", "barked", "at", "the", "mailman"], 1))
    assert pairs[:3] == [("The", "dog"), ("dog", "The"), ("dog", "barked")]
    assert (len(pairs), pairs[-2]) == (10, ("the", "mailman"))
    assert list(skipgram_pairs("a b c", (0, 9))) == [("a", "b"), ("a", "c"), ("b", "c")]
    with pytest.raises(ValueError, match="window"):
        skipgram_pairs(["a"], 0)


@given(
    st.lists(st.lists(st.integers(0, 8), max_size=12), max_size=8),
    st.tuples(st.integers(0, 4), st.integers(0, 20)).filter(any),
    st.sampled_from(["plain", "harmonic", "linear"]),
)
def test_counts_match_the_reference(sentences, window, weighting):
    sentences = [*sentences, [0], [0]]
    model = Cooccurrence(window, weighting=weighting, min_count=2).fit(iter(sentences))
    assert cells(model) == pytest.approx(count_slowly(sentences, set(model.words_), window, weighting))


def test_a_file_counted_in_many_parts(lee, write, monkeypatch):
    monkeypatch.setattr(_cooccurrence, "_TOKENS_AT_ONCE", 1)
    monkeypatch.setattr(_cooccurrence, "_ENTRIES_AT_ONCE", 5000)
    model = Cooccurrence(window=2).fit(TextsCorpus(write(as_text(lee))))
    assert len(model.words_) > 2 * 4096
    assert cells(model) == count_slowly(lee, set(model.words_), (2, 2), "plain")
    assert Cooccurrence(window=2**31 - 1).fit(lee[:20]).matrix_.has_canonical_format


@pytest.mark.parametrize("smoothing", [0, 0.75, 1])
def test_ppmi_follows_its_definition(lee, smoothing):
    model = Cooccurrence((1, 3), max_words=60).fit(lee)
    counts = model.matrix_.toarray()
    contexts = counts.sum(axis=0) ** smoothing
    ratios = counts / counts.sum(axis=1, keepdims=True) / (contexts / contexts.sum())
    np.testing.assert_allclose(model.ppmi(smoothing).toarray(), np.log(np.maximum(ratios, 1)), atol=1e-12)


def test_vectors_find_the_topics(topics):
    assert topic_purity(Cooccurrence().fit(topics).to_vectors(5)) == 1
    assert Cooccurrence(1).fit(JERRY).to_vectors(8).vectors.shape == (8, 8)


def test_the_truncated_svd_agrees_with_the_full_one(lee):
    model = Cooccurrence(max_words=_cooccurrence._DENSE_WORDS + 100).fit(lee)
    vectors = model.to_vectors(10, smoothing=1).vectors
    directions, strengths, _ = np.linalg.svd(model.ppmi().toarray())
    np.testing.assert_allclose(
        vectors @ vectors.T, directions[:, :10] * strengths[:10] @ directions[:, :10].T, atol=2e-3
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Cooccurrence().fit([]), "empty"),
        (lambda: Cooccurrence().fit("corpus.txt"), "TextsCorpus"),
        (lambda: Cooccurrence(min_count=3).fit(JERRY), "min_count=3"),
        (lambda: Cooccurrence(weighting="cubic").fit(JERRY), "weighting"),
        (lambda: Cooccurrence().fit(JERRY).to_vectors(), "8 words"),
        (lambda: Cooccurrence().fit(["a", "b"]).to_vectors(1), "no two words"),
        (lambda: Cooccurrence().fit(JERRY).count("Tom", "Jerry"), "Tom"),
        (lambda: Cooccurrence().ppmi(), "call fit"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((KeyError, TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize(
    ("ids", "ends", "rows"),
    [
        ([0, 2], [2], (0, 2)),
        ([-2, 0], [2], (0, 2)),
        ([0, 1], [3], (0, 2)),
        ([0, 1], [2, 1], (0, 2)),
        ([0], [1], (0, 3)),
    ],
)
def test_the_binding_checks_its_indices(ids, ends, rows):
    with pytest.raises(ValueError, match=r"lacks|do not match|no rows"):
        Neighbours(np.int32(ids), np.int64(ends), 2, np.ones(1), np.ones(1)).rows(*rows)
