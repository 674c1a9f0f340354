"""Output weights follow their words through whatever a program does to the vectors."""

import copy
import pickle

import numpy as np
import pytest

from tests.helpers import TINY, train
from w2vlite import FastText, KeyedVectors, Word2Vec


class KeepsItsOwnState(Word2Vec):
    def __getstate__(self):
        return dict(vars(self))

    def __setstate__(self, state):
        vars(self).update(state)


def trained(kind=Word2Vec, **settings):
    return kind(TINY, min_count=1, sample=0, vector_size=8, workers=1, **settings)


def outputs_by_word(model):
    return {word: row.tolist() for word, row in zip(model.wv.index_to_key, model.syn1neg, strict=True)}


def append_by_hand(model, word):
    model.wv.key_to_index[word] = len(model.wv)
    model.wv.index_to_key.append(word)
    model.wv.set_vecattr(word, "count", 5)
    model.wv.resize_vectors()


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_they_follow_in_a_subclass_that_restores_its_own_dict(clone):
    model = clone(trained(KeepsItsOwnState))
    expected = outputs_by_word(model)
    del expected[model.wv.index_to_key[0]]
    model.wv.remove_words(model.wv.index_to_key[:1])
    assert outputs_by_word(model) == expected


def test_they_follow_a_removal_after_a_word_was_appended_by_hand():
    model = trained()
    expected = outputs_by_word(model) | {"new": [0] * 8}
    append_by_hand(model, "new")
    del expected[model.wv.index_to_key[0]]
    model.wv.remove_words(model.wv.index_to_key[:1])
    assert outputs_by_word(model) == expected


@pytest.mark.parametrize("settings", [{}, {"hs": 1, "negative": 0}])
def test_a_word_appended_by_hand_is_trained(settings):
    model = trained(**settings)
    append_by_hand(model, "new")
    model.update_weights()
    assert train(model, [["new", model.wv.index_to_key[0]]]) == (2, 2)


@pytest.mark.parametrize("between", [lambda wv: wv.vectors_for_all(wv.index_to_key[1:2]), lambda wv: None])
def test_they_survive_a_swap_of_the_vectors_and_back(between):
    model = trained()
    expected, full = outputs_by_word(model), model.wv
    model.wv = between(full)
    model.wv = full.vectors_for_all(full.index_to_key[::-1])
    assert outputs_by_word(model) == expected


def test_a_model_that_is_given_vectors_samples_by_its_own_setting():
    model = Word2Vec(vector_size=8, sample=0)
    model.wv = Word2Vec(TINY * 50, min_count=1, vector_size=8, sample=0.01).wv
    kept, read = train(model, TINY)
    assert kept == read


def test_adding_keys_keeps_the_list_and_the_dict_that_a_program_holds():
    wv = KeyedVectors(2)
    keys, rows = wv.index_to_key, wv.key_to_index
    wv.add_vectors(["oak", "elm"], np.ones((2, 2)))
    assert (keys, rows) == (["oak", "elm"], {"oak": 0, "elm": 1})


def test_a_model_saves_after_a_program_has_dropped_what_it_does_not_need(tmp_path):
    model = trained(FastText, bucket=50)
    expected = model.wv.vectors.copy()
    del model.wv.vectors
    model.wv.expandos = None
    model.save(tmp_path / "model")
    assert np.array_equal(FastText.load(tmp_path / "model").wv.vectors, expected)
