"""Programs written for gensim 3.8."""

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, assert_same_weights, train
from w2vlite import KeyedVectors, Word2Vec
from w2vlite.models.callbacks import CallbackAny2Vec
from w2vlite.models.keyedvectors import Vocab

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def model():
    return Word2Vec(TINY, hs=1, sample=0, **SMALL)


def test_old_argument_names(model):
    old = Word2Vec(size=16, iter=2, min_count=1, workers=1, hs=1, sample=0)
    old.build_vocab(sentences=TINY)
    old.train(sentences=TINY, total_examples=old.corpus_count, epochs=old.iter)
    assert_same_weights(old, model)
    wv = model.wv
    assert wv.rank(entity1="oak", entity2="elm") == wv.rank("oak", "elm")
    assert wv.words_closer_than(w1="oak", w2="elm") == wv.closer_than("oak", "elm")
    assert wv.most_similar_to_given(entity1="oak", entities_list=["elm", "oak"]) == "oak"
    np.testing.assert_array_equal(wv.word_vec("oak", use_norm=True), wv.get_vector(word="oak", norm=True))


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("__getitem__", ["oak"]),
        ("__contains__", ["oak"]),
        ("most_similar", ["oak"]),
        ("most_similar_cosmul", ["oak"]),
        ("similar_by_word", ["oak"]),
        ("similar_by_vector", [np.ones(16)]),
        ("similarity", ["oak", "elm"]),
        ("n_similarity", [["oak"], ["elm", "ash"]]),
        ("doesnt_match", [["oak", "elm", "ash"]]),
        ("wmdistance", [["oak"], ["elm", "ash"]]),
    ],
)
def test_queries_on_the_model(model, method, arguments):
    np.testing.assert_equal(getattr(model, method)(*arguments), getattr(model.wv, method)(*arguments))


def test_old_attributes_are_the_new_ones(model):
    wv = model.wv
    assert wv.index2word is wv.index2entity is wv.index_to_key
    assert wv.syn0 is wv.wv.vectors
    assert model.trainables.syn1neg is model.syn1neg
    assert wv.vectors_norm is None
    model.init_sims()
    np.testing.assert_array_equal(wv.syn0norm, wv.get_normed_vectors())
    model.clear_sims()
    assert wv.vectors_norm is None
    model.vocabulary.min_count = 7
    assert model.min_count == 7


def test_vocab_entries_read_and_write_the_attributes(model):
    entry = model.wv.vocab["oak"]
    assert (entry.index, entry.count) == (0, 20)
    np.testing.assert_array_equal(entry.point, model.wv.get_vecattr("oak", "point"))
    entry.count += 1
    assert model.wv.get_vecattr("oak", "count") == 21
    assert list(model.wv.vocab) == model.wv.index_to_key


def test_vectors_can_be_put_together_by_hand(tmp_path):
    wv = KeyedVectors(2)
    wv.vocab = {"oak": Vocab(index=0, count=5), "elm": Vocab(index=1, count=3)}
    wv.index2word, wv.syn0 = ["oak", "elm"], np.float32([[1, 0], [1, 1]])
    wv.add(["ash"], [[0, 1]])
    assert [word for word, _ in wv.most_similar("oak")] == ["elm", "ash"]
    assert [entry.count for entry in wv.vocab.values()] == [5, 3, 1]


def test_lock_factors_are_written_in_place(model):
    model.trainables.vectors_lockf[model.wv.vocab["elm"].index] = 0
    before = model.wv.vectors.copy()
    train(model, TINY)
    assert (model.wv.vectors == before).all(axis=1).tolist() == [word == "elm" for word in model.wv.index2word]


def test_the_steps_of_build_vocab(model):
    old = Word2Vec(hs=1, sample=0, **SMALL)
    old.vocabulary.scan_vocab(TINY)
    old.vocabulary.prepare_vocab(old.hs, old.negative, old.wv)
    old.trainables.prepare_weights(old.hs, old.negative, old.wv)
    train(old, TINY, epochs=2)
    assert_same_weights(old, model)
    old.trainables.reset_weights(old.hs, old.negative, old.wv)
    assert not old.syn1neg.any()


def test_a_trimmed_model_answers_queries_and_cannot_train(model):
    model.delete_temporary_training_data(replace_word_vectors_with_normalized=True)
    assert np.linalg.norm(model["oak"]) == pytest.approx(1)
    with pytest.raises(RuntimeError, match="delete_temporary_training_data"):
        train(model, TINY)


def test_callbacks_hear_of_batches_and_stay_for_later_calls():
    events = []

    class Listener(CallbackAny2Vec):
        def on_batch_end(self, model):
            events.append("batch")

        def on_epoch_end(self, model):
            events.append("epoch")

    model = Word2Vec(batch_words=40, sample=0, callbacks=[Listener()], **SMALL)
    model.build_vocab(TINY)
    train(model, TINY, epochs=2)
    assert events == ["batch", "batch", "epoch"] * 2


def test_accuracy_returns_the_sections(model, write):
    assert [section["section"] for section in model.accuracy(write(": trees\noak elm ash fir\n"))] == ["trees", "total"]
