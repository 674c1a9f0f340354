"""Calls on one sentence or one key, whose time must not grow with the vocabulary."""

import logging

import gensim
import numpy as np
import pytest

import w2vlite

SENTENCE = [f"word{number}" for number in range(0, 2000, 100)]
CALLS = {
    "train": ({}, lambda model: model.train([SENTENCE], total_examples=1, epochs=1)),
    "train, hs=1": ({"hs": 1, "negative": 0}, lambda model: model.train([SENTENCE], total_examples=1, epochs=1)),
    "score": ({"hs": 1, "negative": 0}, lambda model: model.score([SENTENCE], total_sentences=1)),
}

pytestmark = pytest.mark.parametrize("library", [gensim, w2vlite], ids=["gensim", "w2vlite"])


@pytest.mark.parametrize("words", [2_000, 200_000, 1_000_000])
@pytest.mark.parametrize("call", CALLS)
def test_one_sentence(benchmark, record, caplog, call, words, library):
    caplog.set_level(logging.ERROR)
    settings, run = CALLS[call]
    model = library.models.Word2Vec(**settings)
    model.build_vocab_from_freq({f"word{rank}": 5 + words // (rank + 1) for rank in range(words)})
    benchmark.pedantic(run, (model,), rounds=500, warmup_rounds=5)
    record(f"{call}, one sentence, {words:,} words", library.__name__)


@pytest.mark.parametrize("keys", [20_000, 200_000])
def test_adding_and_asking_in_turns(benchmark, record, keys, library):
    def fill(vectors, vector):
        for key in range(keys):
            vectors.add_vector(key, vector)
            key + 1 in vectors  # noqa: B015

    def reserve():
        return (library.models.KeyedVectors(100, keys), np.ones(100, np.float32)), {}

    benchmark.pedantic(fill, setup=reserve, rounds=3)
    record(f"{keys:,} times add_vector, then in", library.__name__)
