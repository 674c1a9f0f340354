"""Going on from a checkpoint, and from an earlier fit."""

import numpy as np
import pytest

from tests.helpers import random_vectors
from tests.rnn.cases import KINDS, PETS, SMALL, ordered_texts, pet_vectors
from tests.rnn.shapes import SHAPES
from w2vlite import rnn
from w2vlite.rnn._loop import TrainingRun

TEXTS, LABELS = ordered_texts(200)


@pytest.fixture
def epochs_run(monkeypatch):
    """Counts the epochs, and interrupts the third."""
    started, train_epoch = [], TrainingRun._train_epoch

    def counted(*arguments):
        figures = train_epoch(*arguments)
        started.append(1)
        if len(started) == 3:
            raise KeyboardInterrupt
        return figures

    monkeypatch.setattr(TrainingRun, "_train_epoch", counted)
    return started


@pytest.mark.parametrize("fraction", [0, 0.2])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_a_resumed_fit_has_the_same_bits(shape, fraction, epochs_run, tmp_path):
    settings = {"epochs": 4, "dropout": 0.2, "validation_fraction": fraction, "checkpoint": tmp_path / "checkpoint"}
    with pytest.raises(KeyboardInterrupt):
        shape.fit(**settings)
    resumed = shape.fit(**settings)
    assert (len(epochs_run), len(resumed.history_)) == (3 + 2, 4)
    for other in (shape.fit(**settings | {"checkpoint": None}), type(resumed).load(tmp_path / "checkpoint")):
        np.testing.assert_array_equal(shape.fingerprint(other), shape.fingerprint(resumed))


def test_an_unfinished_checkpoint_predicts_and_belongs_to_its_fit(epochs_run, tmp_path):
    settings = SMALL | {"seed": None, "validation_fraction": 0.2, "epochs": 5, "checkpoint": tmp_path / "checkpoint"}
    with pytest.raises(KeyboardInterrupt):
        rnn.TextClassifier(**settings).fit(TEXTS, LABELS)
    with pytest.warns(UserWarning, match="unfinished fit, with the best of 2 epochs"):
        partial = rnn.TextClassifier.load(tmp_path / "checkpoint")
    assert len(partial.predict(TEXTS)) == len(TEXTS)
    for changes, labels, name in [({"hidden_size": 3}, LABELS, "hidden_size"), ({}, LABELS[::-1], "its data")]:
        with pytest.raises(ValueError, match=f"unfinished fit that differs in {name}"):
            rnn.TextClassifier(**settings | changes).fit(TEXTS, labels)
    assert rnn.TextClassifier(**settings | {"workers": 2}).fit(TEXTS, LABELS).history_[:2] == partial.history_


def test_a_checkpoint_overwrites_no_other_file(write, tmp_path):
    random_vectors().save(tmp_path / "vectors")
    for path, message in [(write("my notes"), "no run to resume"), (tmp_path / "vectors", "overwrite a saved Keyed")]:
        with pytest.raises(ValueError, match=message):
            rnn.TextClassifier(checkpoint=path).fit(PETS, KINDS)


@pytest.mark.parametrize("embeddings", [None, pet_vectors()])
def test_a_warm_start_keeps_what_was_learned_and_adds_words_and_classes(embeddings, tmp_path):
    rnn.TextClassifier(embeddings, **SMALL, warm_start=True).fit(PETS, ["c", "d"] * 20).save(tmp_path / "model")
    model = rnn.TextClassifier.load(tmp_path / "model")
    before = model.predict_proba(["my cat", "my dog", "kitten"])
    model.set_params(learning_rate=0).fit(["my ant", "my cat", "my dog"], list("acd"))
    after = model.predict_proba(["my cat", "my dog", "kitten"])[:, 1:]
    np.testing.assert_allclose(after / after.sum(axis=1, keepdims=True), before, atol=1e-5)
    model.set_params(learning_rate=0.02).fit(["my ant", "my bee", "my cat", "my dog"] * 20, list("abcd") * 20)
    assert model.classes_.tolist() == list("abcd")
    assert model.predict(["my ant", "my bee", "my cat"]).tolist() == list("abc")


@pytest.mark.parametrize("knows_its_examples", [True, False])
def test_a_warm_start_never_validates_on_what_it_has_learned(tmp_path, knows_its_examples):
    texts, labels = [f"w{at}" for at in range(1200)], np.random.default_rng(0).integers(2, size=1200)
    model = rnn.TextClassifier(**SMALL, warm_start=True).fit(texts[:900], labels[:900])
    assert model.score(texts[:900], labels[:900]) > 0.95
    (model if knows_its_examples else model.compress()).save(tmp_path / "model")
    model = rnn.TextClassifier.load(tmp_path / "model").set_params(validation_fraction=0.2, epochs=2, seed=None)
    for _ in range(2):
        first = model.fit(texts, labels).history_[0]
        assert first["held_out_accuracy"] < 0.75 if knows_its_examples else "held_out_accuracy" not in first


def test_a_warm_start_may_lack_a_very_rare_class():
    model = rnn.TextClassifier(**SMALL | {"epochs": 1}, warm_start=True).fit([*PETS * 5, "ant"], [*KINDS * 5, 2])
    assert model.fit(PETS, KINDS).classes_.tolist() == [0, 1, 2]


def test_a_tagger_starts_warm():
    tagger = rnn.SequenceTagger(**SMALL, warm_start=True).fit([["Oak", "grows"]] * 20, [["N", "V"]] * 20)
    tagger.fit([["very", "Elm"], ["grows"]] * 20, [["A", "N"], ["V"]] * 20)
    assert (tagger.classes_.tolist(), tagger.predict([["very", "Oak"]])) == (["A", "N", "V"], [["A", "N"]])


@pytest.mark.parametrize(
    ("changes", "labels", "message"),
    [
        ({"hidden_size": 3}, KINDS, "hidden_size=16, so that cannot change"),
        ({"cell": "gru"}, KINDS, "cell='lstm'"),
        ({}, [1, 2] * 20, r"no example of the classes \[0\]"),
        ({}, [[0]] * 40, "these labels are lists"),
        ({}, ["a"] * 40, "mix strings and numbers"),
        ({"optimizer": "sgd", "learning_rate": 1e38, "clip_norm": None}, KINDS[::-1], "no longer finite"),
    ],
)
def test_a_failed_warm_start_leaves_the_earlier_fit(changes, labels, message):
    model = rnn.TextClassifier(**SMALL, warm_start=True).fit(PETS, KINDS)
    before = model.predict_proba(PETS)
    with pytest.raises((ValueError, FloatingPointError), match=message):
        model.set_params(**changes).fit(PETS, labels)
    np.testing.assert_array_equal(model.predict_proba(PETS), before)
