"""Calls on one sentence or one key, whose time must not grow with the vocabulary."""

import logging
import timeit

import gensim
import numpy as np
import pytest

import w2vlite

SENTENCE = [f"word{number}" for number in range(0, 2000, 100)]
CALLS = {
    "`train` on one sentence": ({}, lambda model: model.train([SENTENCE], total_examples=1, epochs=1)),
    "the same with `hs=1`": (
        {"hs": 1, "negative": 0},
        lambda model: model.train([SENTENCE], total_examples=1, epochs=1),
    ),
    "`score` of one sentence": ({"hs": 1, "negative": 0}, lambda model: model.score([SENTENCE], total_sentences=1)),
}

pytestmark = pytest.mark.parametrize("library", [gensim, w2vlite], ids=["gensim", "w2vlite"])


@pytest.mark.parametrize("words", [2_000, pytest.param(200_000, marks=pytest.mark.table("small-calls")), 1_000_000])
@pytest.mark.parametrize("call", CALLS)
def test_one_sentence(record, caplog, call, words, library):
    caplog.set_level(logging.ERROR)
    settings, run = CALLS[call]
    model = library.models.Word2Vec(**settings)
    model.build_vocab_from_freq({f"word{rank}": 5 + words // (rank + 1) for rank in range(words)})
    seconds = np.median(timeit.repeat(lambda: run(model), number=1, repeat=500))
    record(call if words == 200_000 else f"{call}, {words:,} words", library.__name__, seconds)


@pytest.mark.parametrize("keys", [20_000, pytest.param(200_000, marks=pytest.mark.table("small-calls"))])
def test_adding_and_asking_in_turns(record, keys, library):
    def fill():
        vectors, vector = library.models.KeyedVectors(100, keys), np.ones(100, np.float32)
        for key in range(keys):
            vectors.add_vector(key, vector)
            key + 1 in vectors  # noqa: B015

    seconds = np.median(timeit.repeat(fill, number=1, repeat=3)) / keys
    record(f"`add_vector` into one of {keys:,} reserved rows, then `in`", library.__name__, seconds)
