"""One model or store, used by several threads or from within its own training."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl

from tests.helpers import SMALL, TINY, AfterEpoch, random_vectors, topic_purity, train
from w2vlite import KeyedVectors, Phrases, Word2Vec
from w2vlite._support import single_threaded_blas
from w2vlite.models.callbacks import CallbackAny2Vec

REPLACEMENTS = {
    "add_vectors": lambda model: model.wv.add_vectors([f"new{len(model.wv)}"], np.ones((1, 16))),
    "remove_words": lambda model: model.remove_words([model.wv.index_to_key[-1]]),
    "wv.remove_words": lambda model: model.wv.remove_words([model.wv.index_to_key[-1]]),
    "sort": lambda model: model.wv.sort_by_descending_frequency(),
    "vectors": lambda model: setattr(model.wv, "vectors", model.wv.vectors.copy()),
    "syn1neg": lambda model: setattr(model, "syn1neg", model.syn1neg.copy()),
    "wv": lambda model: setattr(model, "wv", model.wv.vectors_for_all(model.wv.index_to_key, copy_vecattrs=True)),
    "index_to_key": lambda model: setattr(model.wv, "index_to_key", list(model.wv.index_to_key)),
    "build_vocab": lambda model: model.build_vocab([["a1", "b1"]], update=True),
}


class AfterBatch(CallbackAny2Vec):
    def __init__(self, action):
        self.on_batch_end = action


@pytest.fixture
def _frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(interval)


def at_once(*functions):
    with ThreadPoolExecutor(len(functions)) as pool:
        return [future.result() for future in list(map(pool.submit, functions))]


@pytest.mark.parametrize("name", REPLACEMENTS)
def test_arrays_cannot_be_replaced_within_an_epoch(name):
    model = Word2Vec(TINY, **SMALL)

    class Meddling:
        def __iter__(self):
            yield from TINY
            at_once(lambda: REPLACEMENTS[name](model))

    with pytest.raises(RuntimeError, match="while an epoch is being trained"):
        train(model, TINY, callbacks=[AfterBatch(REPLACEMENTS[name])])
    with pytest.raises(RuntimeError, match="while an epoch is being trained"):
        model.train(Meddling(), total_examples=len(TINY), epochs=1)
    REPLACEMENTS[name](model)


@pytest.mark.parametrize("name", REPLACEMENTS)
def test_arrays_can_be_replaced_between_epochs_and_training_goes_on_in_the_new_ones(topics, name):
    def start_again(model):
        if len(model.history) == 1:
            REPLACEMENTS[name](model)
            model.wv.vectors[:] = np.random.default_rng(0).normal(size=model.wv.vectors.shape) / 100

    model = Word2Vec(topics[:8000], sample=0, callbacks=[AfterEpoch(start_again)], **SMALL | {"epochs": 3})
    assert topic_purity(model.wv) > 0.95


def test_a_callback_may_write_into_the_arrays_within_an_epoch():
    def pin_oak(model):
        model.wv.vectors *= 1
        model.syn1neg *= 1
        model.wv.resize_vectors()
        model.build_vocab(TINY, dry_run=True)
        model.wv["oak"] = np.ones(16)

    assert (Word2Vec(TINY, sample=0, callbacks=[AfterBatch(pin_oak)], **SMALL).wv["oak"] == 1).all()


@pytest.mark.usefixtures("_frequent_switches")
def test_threads_can_add_vectors_at_once():
    vectors = KeyedVectors(2, 100)

    def add(first):
        for key in range(first, first + 300):
            vectors.add_vectors([key], [[key, key]])

    at_once(lambda: add(0), lambda: add(300))
    assert len(vectors.vectors) == len(vectors) == 600
    np.testing.assert_array_equal(vectors[range(600)][:, 0], range(600))


@pytest.mark.usefixtures("_frequent_switches")
def test_threads_can_count_at_once():
    model, phrases = Word2Vec(TINY, **SMALL), Phrases(TINY)

    def count(word):
        for _ in range(30):
            model.build_vocab([[word, "oak"]], update=True)
            phrases.add_vocab([[word, "oak"]])

    at_once(lambda: count("larch"), lambda: count("birch"))
    assert [model.wv.get_vecattr(word, "count") for word in ("larch", "birch", "oak")] == [30, 30, 80]
    assert [phrases.vocab[word] for word in ("larch", "birch", "oak")] == [30, 30, 80]


@pytest.mark.usefixtures("_frequent_switches")
def test_a_query_sees_one_state_of_a_store_that_is_changing():
    vectors, is_done = random_vectors(range(50)), threading.Event()
    vectors.allocate_vecattrs(["count"], [int])  # all equal, so each sort reverses the rows
    expected = vectors[7].tolist(), vectors.most_similar(7, topn=1)[0][0]

    def shuffle():
        while not is_done.is_set():
            vectors.sort_by_descending_frequency()

    def ask():
        try:
            return [(vectors[7].tolist(), vectors.most_similar(7, topn=1)[0][0]) for _ in range(300)]
        finally:
            is_done.set()

    assert at_once(shuffle, ask)[1] == [expected] * 300


def test_the_last_caller_to_leave_restores_the_threads_of_blas():
    def counts():
        return {each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"}

    with single_threaded_blas():  # loads the libraries
        pass
    first, second = single_threaded_blas(), single_threaded_blas()
    with threadpoolctl.threadpool_limits(2, "blas"):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 1 in counts()
        second.__exit__(None, None, None)
        assert counts() == {2}
