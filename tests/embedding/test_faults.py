"""Inputs on which gensim gives wrong numbers, or leaves a model untrained."""

import copy
import threading

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, AfterEpoch, assert_same_weights, tagged, topic_purity, train
from w2vlite import Doc2Vec, FastText, Word2Vec
from w2vlite.models.callbacks import CallbackAny2Vec
from w2vlite.utils import RULE_DISCARD


@pytest.mark.parametrize(("workers", "threads"), [(-1, 3), (2, 2), (64, 3)])
def test_workers_are_capped_at_the_cores_and_minus_one_means_all(topics, monkeypatch, workers, threads):
    monkeypatch.setenv("W2VLITE_CORES", "3")
    everyone, names = threading.Barrier(threads), set()

    class Meeting(CallbackAny2Vec):
        def on_batch_begin(self, model):
            if threading.current_thread().name not in names:
                names.add(threading.current_thread().name)
                everyone.wait(60)

    assert topic_purity(Word2Vec(topics, vector_size=20, epochs=1, workers=workers, callbacks=[Meeting()]).wv) > 0.99
    assert len(names) == threads


@pytest.mark.parametrize("kernel", ["auto", "gensim"])
@pytest.mark.parametrize("workers", [1, 2])
def test_the_loss_is_summed_over_workers_and_grows_past_float32(topics, kernel, workers):
    class HeadStart(CallbackAny2Vec):
        def on_train_begin(self, model):
            model.running_training_loss = 2.0**40

    still = {"alpha": 0, "min_alpha": 0, "hs": 1, "negative": 0, "sample": 0, "compute_loss": True}
    model = Word2Vec(topics, kernel=kernel, callbacks=[HeadStart()], **still, **SMALL | {"workers": workers})
    decisions = sum(entry.count * len(entry.code) for entry in model.wv.vocab.values())
    chance = 0.494 if kernel == "gensim" else 0.5  # of each branch, at zero weights; gensim's table is biased
    assert model.get_latest_training_loss() - 2**40 == pytest.approx(-2 * decisions * np.log(chance), rel=1e-4)


def test_the_constructors_settings_hold_for_later_calls():
    epochs = []
    model = Word2Vec(
        compute_loss=True,
        callbacks=[AfterEpoch(epochs.append)],
        trim_rule=lambda word, *_: RULE_DISCARD if word == "oak" else None,
        sample=0,
        **SMALL,
    )
    model.build_vocab(TINY)
    train(model, TINY)
    assert (model.get_latest_training_loss() > 0, len(epochs), "oak" in model.wv) == (True, 1, False)


def test_queries_in_a_callback_see_the_current_vectors(topics):
    def check(model):
        word, similarity = model.wv.most_similar("a1")[0]
        assert similarity == pytest.approx(model.wv.similarity("a1", word), abs=1e-5)

    check(Word2Vec(topics, callbacks=[AfterEpoch(check)], **SMALL))


def test_an_update_with_a_few_words_samples_by_the_cumulative_counts(lee):
    model, news = Word2Vec(lee, **SMALL), [["larch", "forest"]] * 3
    before = model.wv.get_vecattr("forest", "count")
    model.build_vocab(news, update=True)
    assert model.wv.get_vecattr("forest", "count") == before + 3
    assert train(model, news) == (6, 6)


def test_an_update_keeps_what_the_tree_learned(lee):
    model = Word2Vec(lee[:150], hs=1, negative=0, **SMALL | {"epochs": 5})
    before = model.score(lee[:150]).mean()
    model.build_vocab(lee[150:], update=True)
    assert model.score(lee[:150]).mean() == pytest.approx(before, rel=0.03)

    paths = {(tuple(entry.point), tuple(entry.code)) for entry in model.wv.vocab.values()}
    assert len(paths) == len(model.wv)
    assert sum(2.0 ** -len(code) for _, code in paths) == pytest.approx(1)


@pytest.mark.parametrize("mode", [{"hs": 0}, {"hs": 1}], ids=str)
def test_integer_tokens_train_like_any_others(mode, tmp_path):
    numbers = {"oak": 5, "elm": 0, "ash": 30, "fir": 1, "pine": 2, "yew": 20}
    by_number = Word2Vec([[numbers[word] for word in sentence] for sentence in TINY], sample=0, **SMALL, **mode)
    by_number.save(tmp_path / "model")
    loaded, by_name = Word2Vec.load(tmp_path / "model"), Word2Vec(TINY, sample=0, **SMALL, **mode)
    np.testing.assert_array_equal(loaded.wv[list(numbers.values())], by_name.wv[list(numbers)])
    assert 3 not in loaded.wv


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        (Word2Vec, {"kernel": "auto", "alpha": 1e6}),
        (Word2Vec, {"kernel": "blas", "alpha": 1e6}),
        (Word2Vec, {"kernel": "gensim", "alpha": 1e39}),  # which skips large scores, so it takes a rate beyond float32
        (FastText, {"sg": 0}),
        (FastText, {"sg": 1}),
        (Doc2Vec, {"dm": 0}),
        (Doc2Vec, {"dm": 0, "dbow_words": 1}),
        (Doc2Vec, {"dm_mean": 1}),
        (Doc2Vec, {"dm_mean": 0}),
        (Doc2Vec, {"dm_concat": 1, "window": 2}),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_divergence_is_an_error_that_names_alpha(topics, kind, settings):
    corpus, shared = {
        Word2Vec: (topics, {"sg": 1}),
        FastText: (TINY * 100, {"alpha": 1e20, "sample": 0, "bucket": 500}),
        Doc2Vec: (tagged(TINY * 20), {"alpha": 1e20, "sample": 0}),
    }[kind]
    with pytest.raises(FloatingPointError, match="alpha"):
        kind(corpus, **SMALL, **shared, **settings)


@pytest.mark.parametrize(
    ("name", "value"),
    [("sample", 0.01), ("ns_exponent", -1), ("window", 1), ("sg", 1), ("negative", 2), ("hs", 1), ("alpha", 0.1)],
)
def test_a_setting_that_is_changed_before_training_takes_effect(name, value):
    model = Word2Vec(**SMALL)
    model.build_vocab(TINY)
    setattr(model, name, value)
    for each in (copy.deepcopy(model), model):
        train(each, TINY, epochs=2)
        assert_same_weights(each, Word2Vec(TINY, **SMALL, **{name: value}))


@pytest.mark.parametrize("order", [("wv", "syn1neg"), ("syn1neg", "wv")])
def test_vectors_and_output_weights_can_be_assigned_in_either_order(order):
    model, donor = Word2Vec(TINY, **SMALL), Word2Vec(TINY, sorted_vocab=0, sample=0, **SMALL)
    assert model.wv.index_to_key != donor.wv.index_to_key
    for name in order:
        setattr(model, name, getattr(donor, name))
    assert model.predict_output_word(["oak"]) == donor.predict_output_word(["oak"])
