"""Programs that reach into a model, as gensim lets them."""

import copy
import pickle

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, AfterEpoch, as_text, assert_same_weights, random_vectors, train
from w2vlite import KeyedVectors, Word2Vec


class GivesItsDict(Word2Vec):
    def __getstate__(self):
        return dict(vars(self))


class TakesADict(Word2Vec):
    def __setstate__(self, state):
        vars(self).update(state)


@pytest.mark.parametrize("kind", [GivesItsDict, TakesADict])
def test_a_subclass_with_its_own_pickling_keeps_its_output_weights(kind):
    model = kind(TINY, hs=1, sample=0, **SMALL)
    twins = [copy.deepcopy(model), pickle.loads(pickle.dumps(model))]
    for each in (model, *twins):
        train(each, TINY)
    for twin in twins:
        assert_same_weights(twin, model)


@pytest.mark.parametrize("name", ["_state", "_outputs", "_version", "_guard", "_refresh", "_add", "_columns"])
def test_a_program_may_have_private_attributes_of_its_own(name, tmp_path):
    model = Word2Vec(TINY, sample=0, **SMALL)
    for owner in (model, model.wv):
        setattr(owner, name, "mine")
    model.wv.expandos["tags"] = ["tree"] * len(model.wv)
    model.save(tmp_path / "model")
    loaded = Word2Vec.load(tmp_path / "model")
    assert (getattr(loaded, name), getattr(loaded.wv, name), train(loaded, TINY)) == ("mine", "mine", (75, 75))


def test_output_weights_follow_words_that_are_reordered_in_place():
    model = Word2Vec(TINY, sample=0, **SMALL)
    wv, outputs = model.wv, model.syn1neg.copy()
    wv.index_to_key.reverse()
    wv.key_to_index.update({word: row for row, word in enumerate(wv.index_to_key)})
    train(model, [[]])
    np.testing.assert_array_equal(model.syn1neg, outputs[::-1])


def test_a_subclass_hears_of_every_vector_that_is_added():
    class Doubling(KeyedVectors):
        def add_vectors(self, keys, weights, **options):
            super().add_vectors(keys, 2 * np.asarray(weights), **options)

    model, ones = Word2Vec(TINY, **SMALL), np.ones(16, np.float32)
    model.wv = Doubling(16, 2)
    model.wv.add_vector("oak", ones)
    model.start_from(given := random_vectors(["elm"], size=16), freeze=True)
    np.testing.assert_array_equal(model.wv.vectors, [2 * ones, 2 * given["elm"]])
    assert model.wv.vectors_lockf.tolist() == [1, 0]


def test_a_subclass_may_keep_its_vectors_elsewhere():
    class Boxed(KeyedVectors):
        vectors = property(lambda self: self.box, lambda self, matrix: setattr(self, "box", matrix))

    assert random_vectors(kind=Boxed).most_similar("oak") == random_vectors().most_similar("oak")


def test_a_shallow_copy_can_grow_alone():
    vectors = random_vectors()
    copy.copy(vectors).add_vectors(["larch"], np.ones((1, 8)))
    assert len(vectors) == len(vectors.key_to_index) == 5


def test_a_word_that_a_callback_adds_is_trained_in_later_epochs(write):
    def add_larch(model):
        if "larch" not in model.wv:
            model.wv.add_vectors(["larch"], np.ones((1, 16)))

    model = Word2Vec(TINY, sample=0, **SMALL)
    path = write(as_text([*TINY, ["larch", "oak"]]))
    assert model.train(corpus_file=path, total_words=77, epochs=3, callbacks=[AfterEpoch(add_larch)])[0] == 76 + 2 * 77


def test_words_that_are_frozen_during_a_run_stay_so_from_the_next_epoch():
    model, snapshots = Word2Vec(TINY, sample=0, **SMALL), []

    class Freezing:
        def __iter__(self):
            snapshots.append(model.wv.vectors.copy())
            yield from TINY
            model.wv.vectors_lockf[:] = 0

    model.train(Freezing(), total_examples=len(TINY), epochs=3)
    np.testing.assert_array_equal(snapshots[1], model.wv.vectors)
    assert not np.array_equal(snapshots[0], snapshots[1])
