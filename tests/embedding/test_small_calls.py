"""A small call does no work for the rest of the vocabulary, and still sees every change to the model."""

import copy
import tracemalloc

import numpy as np
import pytest

from tests.helpers import MODES, SMALL, assert_same_weights, train
from w2vlite import KeyedVectors, Word2Vec
from w2vlite._training import _epoch
from w2vlite.vectors import _table

SENTENCES = [[3, 50, "unknown", 7, 3, 120], [], [8, 9]]


def model_of(words, **settings):
    model = Word2Vec(**SMALL | {"sample": 0} | settings)
    model.build_vocab_from_freq({rank: 5 + words // (rank + 1) for rank in range(words)})
    return model


@pytest.mark.parametrize(
    "call",
    [
        lambda model: train(model, SENTENCES),
        lambda model: train(model, SENTENCES, epochs=3),
        lambda model: model.score(SENTENCES),
        lambda model: model.wv.add_vector(3, np.ones(16)) and train(model, SENTENCES),
    ],
    ids=["train", "epochs", "score", "assign"],
)
@pytest.mark.parametrize("kernel", ["auto", "gensim"])
def test_a_small_call_allocates_no_more_for_a_larger_vocabulary(call, kernel):
    peaks = []
    for words in (200, 30_000):
        model = model_of(words, hs=1, kernel=kernel, workers=2)
        model.wv.vectors_lockf = np.full(words, 0.5)
        call(model)
        tracemalloc.start()
        call(model)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 20_000


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("kernel", ["auto", "gensim"])
def test_tables_for_a_few_words_give_the_bits_of_those_for_all(mode, kernel, monkeypatch):
    short = model_of(200, kernel=kernel, sample=0.01, **mode)
    short.wv.vectors_lockf = np.float32([1, 0.5, 0])
    whole = copy.deepcopy(short)
    train(short, SENTENCES, epochs=3)
    monkeypatch.setattr(_epoch, "renumber_if_short", lambda blocks, words: (blocks, None))
    train(whole, SENTENCES, epochs=3)
    assert_same_weights(short, whole)


@pytest.mark.parametrize(
    "edit",
    [
        lambda model, table: table.__setitem__(slice(0, 150), 0),
        lambda model, table: model.wv.expandos["sample_int"].__setitem__(slice(None), 2**31),
        lambda model, table: model.wv.expandos["code"][0].__setitem__(slice(None), 0),
        lambda model, table: model.wv.vectors_lockf.__setitem__(0, 0.5),
        lambda model, table: setattr(model, "ns_exponent", 0),
    ],
    ids=["cum_table", "sample_int", "code", "vectors_lockf", "ns_exponent"],
)
def test_an_edit_between_calls_takes_effect(edit):
    model, corpus = model_of(200, hs=1), [[0, 1, 2, 0]] * 9
    table = model.cum_table
    train(model, corpus)
    unedited = copy.deepcopy(model)
    edit(model, table)
    edited = copy.deepcopy(model)  # which has no tables from earlier calls
    for each in (model, unedited, edited):
        train(each, corpus)
    assert_same_weights(model, edited)
    assert not np.array_equal(model.wv.vectors, unedited.wv.vectors)


@pytest.mark.parametrize("key_type", [int, str])
def test_adding_and_asking_in_turns_scans_each_key_once(key_type, monkeypatch):
    scanned, scan, vectors = [], _table._any_integers, KeyedVectors(2, 100)
    monkeypatch.setattr(_table, "_any_integers", lambda keys: scanned.extend(keys) or scan(keys))
    for number in range(99):
        vectors.add_vector(key_type(number), np.ones(2, np.float32) if number % 2 else [1, 1])
        assert (number + 1 in vectors) == (key_type is str)
    assert len(scanned) <= 99
