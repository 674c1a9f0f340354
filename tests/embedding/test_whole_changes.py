"""A change that meets Ctrl-C or runs out of memory leaves the old state or the new one."""

import collections
import contextlib
import copy
import inspect
import io
import os
import sys

import numpy as np
import pytest

import w2vlite
from tests.helpers import SMALL, TINY, random_vectors, train
from w2vlite import KeyedVectors, Phrases, Word2Vec, classic
from w2vlite.models.keyedvectors import Vocab

PACKAGE = os.path.dirname(w2vlite.__file__)
NEWS = [["oak", "larch", "birch", "yew", "yew", "yew"]] * 9
OTHER = random_vectors(["elm", "larch"], size=4)
OTHER.save_word2vec_format(OTHER_FILE := io.BytesIO())
ONES = np.ones((2, 4), np.float32)


def new_model(**settings):
    model = Word2Vec(TINY, hs=1, sample=0.1, sorted_vocab=0, **SMALL | {"vector_size": 4} | settings)
    model.wv.vectors_lockf = np.linspace(0, 1, len(model.wv), dtype=np.float32)
    return model


def reserved_vectors():
    vectors = KeyedVectors(4, 3)
    vectors.add_vector("oak", ONES[0])
    return vectors


def counted_model():
    model = new_model()
    model.scan_vocab(NEWS)
    return model


def model_with_new_words():
    model = counted_model()
    model.prepare_vocab(update=True)
    return model


def model_with_sorted_vectors():
    model = new_model()
    model.wv.sort_by_descending_frequency()
    return model


CHANGES = {
    "add_vectors": (new_model, lambda m: m.wv.add_vectors(["oak", "larch"], ONES, {"count": [7, 8.5]}, replace=True)),
    "add_vectors, reserved": (reserved_vectors, lambda wv: wv.add_vectors([1, 2, 3], [*ONES, ONES[0]])),
    "add_vector, reserved": (reserved_vectors, lambda wv: wv.add_vector(7, 2 * ONES[0])),
    "add": (new_model, lambda m: m.wv.add(["oak", "larch"], ONES, replace=True)),
    "assign a vector": (new_model, lambda m: m.wv.__setitem__("oak", ONES[0])),
    "assign the matrix": (new_model, lambda m: setattr(m.wv, "vectors", np.ones((6, 3)))),
    "assign vocab": (new_model, lambda m: setattr(m.wv, "vocab", {"oak": Vocab(index=0, count=2)})),
    "assign syn1neg": (model_with_sorted_vectors, lambda m: setattr(m, "syn1neg", np.ones((6, 4)))),
    "wv.remove_words": (new_model, lambda m: m.wv.remove_words(["oak", "fir"])),
    "sort": (new_model, lambda m: m.wv.sort_by_descending_frequency()),
    "set_vecattr": (new_model, lambda m: m.wv.set_vecattr("oak", "count", 0.5)),
    "allocate_vecattrs": (new_model, lambda m: m.wv.allocate_vecattrs(["a", "b"], [int, str])),
    "resize_vectors": (model_with_new_words, lambda m: m.wv.resize_vectors()),
    "unit_normalize_all": (new_model, lambda m: m.wv.unit_normalize_all()),
    "intersect": (new_model, lambda m: m.wv.intersect_word2vec_format(io.BytesIO(OTHER_FILE.getvalue()))),
    "build_vocab": (new_model, lambda m: m.build_vocab(NEWS)),
    "build_vocab, update": (new_model, lambda m: m.build_vocab(NEWS, update=True)),
    "build_vocab, softmax": (lambda: new_model(softmax=True), lambda m: m.build_vocab(NEWS, update=True)),
    "build_vocab_from_freq": (new_model, lambda m: m.build_vocab_from_freq({"oak": 9, "larch": 3}, update=True)),
    "prepare_vocab": (counted_model, lambda m: m.prepare_vocab(sample=0.2)),
    "update_weights": (model_with_new_words, lambda m: m.update_weights()),
    "init_weights": (new_model, lambda m: m.init_weights()),
    "reset_weights": (new_model, lambda m: m.trainables.reset_weights(m.hs, m.negative, m.wv)),
    "add_null_word": (new_model, lambda m: m.add_null_word()),
    "make_cum_table": (new_model, lambda m: m.make_cum_table(1000)),
    "reset_from": (new_model, lambda m: m.reset_from(DONOR)),
    "start_from": (new_model, lambda m: m.start_from(OTHER, freeze=["larch", "yew"])),
    "remove_words": (new_model, lambda m: m.remove_words(["oak", "fir"])),
    "delete_temporary_training_data": (new_model, lambda m: m.delete_temporary_training_data(True)),
    "add_vocab": (lambda: Phrases(TINY), lambda phrases: phrases.add_vocab(NEWS)),
    "add_vocab, pruning": (lambda: Phrases(TINY, max_vocab_size=17), lambda phrases: phrases.add_vocab(NEWS)),
    "Tfidf.fit": (lambda: classic.Tfidf(workers=1).fit(TINY), lambda tfidf: tfidf.fit(NEWS)),
}
DONOR = Word2Vec(NEWS, hs=1, **SMALL)


def plain(value):
    if isinstance(value, w2vlite.utils.SaveLoad):
        return plain({name: item for name, item in value._saved_state().items() if name != "lifecycle_events"})
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray):
        return [plain(item) for item in value.tolist()]
    return plain(value.get_state()[1]) if isinstance(value, np.random.RandomState) else copy.copy(value)


# Python raises KeyboardInterrupt as a function starts or after a built-in one returns. Memory runs out within a call.
ERRORS = {"call": (KeyboardInterrupt, MemoryError), "c_call": (MemoryError,), "c_return": (KeyboardInterrupt,)}


def run_with_failure(change, subject, place=None, error=None):
    """Raise `error` on coming to `place`, a call and how often it has been made. Return how often each was made."""
    visits = collections.Counter()

    def watch(frame, event, function):
        is_ours = event in ERRORS and frame.f_code.co_filename.startswith(PACKAGE)
        is_ours &= not (event == "call" and frame.f_code.co_flags & inspect.CO_GENERATOR)  # it may be being closed
        if is_ours and getattr(function, "__name__", "") != "__exit__":  # releasing a lock takes no memory
            visits[call := (event, frame.f_code, frame.f_lasti)] += 1
            if (call, visits[call]) == place:
                raise error

    sys.setprofile(watch)
    try:
        change(subject)
    finally:
        sys.setprofile(None)
    return visits


def failures(change, subject):
    """Yield the state after failing at the first and at the last time that each call is made, in each way."""
    for call, visits in run_with_failure(change, copy.deepcopy(subject)).items():
        for visit in {1, visits}:
            for error in ERRORS[call[0]]:
                failed = copy.deepcopy(subject)
                with contextlib.suppress(error):  # the second run of a call may take another path
                    run_with_failure(change, failed, (call, visit), error)
                yield call, failed


@pytest.mark.slow
@pytest.mark.parametrize("name", CHANGES)
def test_a_change_happens_whole_or_not_at_all(name):
    make, change = CHANGES[name]
    subject = make()
    change(changed := copy.deepcopy(subject))
    old, new = plain(subject), plain(changed)
    assert old != new
    outcomes = []
    for call, failed in failures(change, subject):
        outcomes.append(plain(failed))
        assert outcomes[-1] in (old, new), call
    assert old in outcomes


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # from a generator that is being closed
def test_training_that_fails_anywhere_leaves_a_model_that_can_be_changed_and_trained():
    for _, model in failures(lambda model: train(model, TINY[:1]), Word2Vec(TINY, hs=1, sample=0, **SMALL)):
        model.remove_words(["elm"])
        assert train(model, TINY[:1]) == (3, 4)


def test_keys_that_cannot_grow_change_nothing():
    class Full(dict):
        def update(self, items):
            raise MemoryError

    vectors = reserved_vectors()
    vectors.key_to_index = Full(vectors.key_to_index)
    before = plain(vectors)
    with pytest.raises(MemoryError):
        vectors.add_vectors(["larch"], ONES[:1])
    assert plain(vectors) == before
