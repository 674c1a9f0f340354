"""Programs that reach into a model, as gensim lets them."""

import copy
import pickle
import weakref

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


def test_a_program_that_prunes_by_hand_must_prune_the_output_weights_too():
    model = Word2Vec(TINY, sample=0, **SMALL)
    wv, rows, outputs = model.wv, [4, 0, 2], model.syn1neg.copy()
    wv.index_to_key, wv.vectors = [wv.index_to_key[row] for row in rows], wv.vectors[rows]
    wv.key_to_index = {word: row for row, word in enumerate(wv.index_to_key)}
    with pytest.raises(ValueError, match="use remove_words"):
        train(model, [[]])
    model.syn1neg = model.syn1neg[rows]
    train(model, [[]])
    np.testing.assert_array_equal(model.syn1neg, outputs[rows])


@pytest.mark.parametrize("reserved", [0, 3, 5])
@pytest.mark.parametrize("objective", [{}, {"hs": 1, "negative": 0}], ids=str)
def test_words_keep_their_output_weights_in_vectors_that_are_filled_later(reserved, objective):
    model, whole = (Word2Vec(TINY, sample=0, **SMALL, **objective) for _ in range(2))
    earlier, words = model.wv, ["yew", "oak", "fir", "elm", "ash"]
    whole.wv = earlier.vectors_for_all(words)
    model.wv = KeyedVectors(16, reserved)
    for word in words:
        model.wv[word] = earlier[word]
    assert model.predict_output_word(["oak"]) == whole.predict_output_word(["oak"])
    assert len({round(float(share), 4) for _, share in model.predict_output_word(["oak"])}) == 5


def test_keeping_only_the_vectors_frees_the_output_weights():
    model = Word2Vec(TINY, sample=0, **SMALL)
    wv, outputs = model.wv, weakref.ref(model.syn1neg)
    del model
    assert (outputs(), len(wv)) == (None, 6)


def test_reading_attributes_changes_nothing():
    model = Word2Vec(TINY, hs=1, sample=0, **SMALL)
    model.wv.add_vectors(["larch"], np.ones((1, 16)))
    unread = copy.deepcopy(model)
    assert [len(array) for array in (model.syn1, model.syn1neg, model.cum_table)] == [7, 7, 7]
    for each in (model, unread):
        each.wv.add_vectors(["birch"], np.ones((1, 16)), {"count": [9]})
        train(each, [["birch", "larch", "oak"]] * 9)
    assert_same_weights(model, unread)


def test_a_subclass_hears_of_every_vector_that_is_added():
    class Doubling(KeyedVectors):
        def add_vectors(self, keys, weights, **options):
            super().add_vectors(keys, 2 * np.asarray(weights), **options)

    vectors = Doubling(2, 3)
    vectors.add_vector("oak", np.ones(2, np.float32))
    vectors["elm"] = [3, 3]
    assert vectors[["oak", "elm"]].tolist() == [[2, 2], [6, 6]]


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
