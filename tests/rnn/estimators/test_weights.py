"""Class weights, sample weights and the validation set."""

import logging

import numpy as np
import pytest
import sklearn
from sklearn.metrics import accuracy_score, f1_score, log_loss
from sklearn.model_selection import cross_val_score

from tests.rnn.cases import KINDS, PETS, SMALL, ordered_texts
from tests.rnn.shapes import SHAPES
from w2vlite.rnn import SequenceTagger, TextClassifier
from w2vlite.rnn._loop import classification_scores

SAME, SKEWED = ["word"] * 40, ["common"] * 30 + ["rare"] * 10
SETTLED = SMALL | {"batch_size": 40, "epochs": 150}  # so that the probabilities reach the weighted shares


@pytest.mark.parametrize(
    ("class_weight", "sample_weight", "share"),
    [
        (None, None, 1 / 4),
        ("balanced", None, 1 / 2),
        ({"rare": 9}, None, 3 / 4),
        (None, [1] * 30 + [9] * 10, 3 / 4),
        (None, [0] * 20 + [1e300] * 20, 1 / 2),
        ({"rare": 3}, [1] * 30 + [3] * 10, 3 / 4),
        ("balanced", [1] * 30 + [9] * 10, 1 / 2),
    ],
)
@pytest.mark.parametrize("kind", [TextClassifier, SequenceTagger])
@pytest.mark.once
def test_weights_set_the_probabilities(kind, class_weight, sample_weight, share):
    texts, labels = [[word] for word in SAME], SKEWED if kind is TextClassifier else [[label] for label in SKEWED]
    model = kind(**SETTLED, class_weight=class_weight).fit(texts, labels, sample_weight)
    assert np.ravel(model.predict_proba([["word"]]))[1] == pytest.approx(share, abs=0.02)


def test_a_weight_of_zero_is_the_same_as_leaving_out():
    texts, labels = ordered_texts(200)
    settings = SMALL | {"epochs": 2, "validation_fraction": 0.2}
    weighted = TextClassifier(**settings).fit([*texts, "new words"], [*labels, "cat"], [2] * 200 + [0])
    plain = TextClassifier(**settings).fit(texts, labels)
    np.testing.assert_array_equal(weighted.predict_proba(texts), plain.predict_proba(texts))


@pytest.mark.parametrize("name", ["tagger", "captioner", "seq2seq"])
def test_other_shapes_take_weights_and_validation_data(name):
    shape = SHAPES[name]
    data, model = shape.data(60), shape.fit()
    plain, weighted = (
        model.fit(*data, weights, validation_data=shape.data(5, seed=1)).history_[0] for weights in (None, range(1, 61))
    )
    assert "held_out_macro_f1" in plain
    assert weighted["loss"] != plain["loss"]


@pytest.mark.parametrize("monitor", ["accuracy", "loss", "macro_f1"])
def test_the_monitor_chooses_the_epoch(monitor):
    texts, labels = ordered_texts(60)
    held, truth = ordered_texts(40, seed=1)
    truth[:12] = ["dog"] * 12
    settings = SMALL | {"monitor": monitor, "epochs": 30, "batch_size": 8}
    model = TextClassifier(**settings).fit(texts, labels, validation_data=(held, truth))
    scores = {
        "accuracy": model.score(held, truth),
        "loss": log_loss(truth, model.predict_proba(held)),
        "macro_f1": f1_score(truth, model.predict(held), average="macro"),
    }
    best = model.history_[model.best_epoch_ - 1]
    assert {name: best[f"held_out_{name}"] for name in scores} == pytest.approx(scores, rel=1e-4)
    figures = [epoch[f"held_out_{monitor}"] for epoch in model.history_]
    assert best[f"held_out_{monitor}"] == (min if monitor == "loss" else max)(figures)


@pytest.mark.parametrize("shape", [(50,), (50, 4)])
def test_scores_are_scikit_learns(shape):
    rng = np.random.default_rng(0)
    predicted, targets = rng.choice([0, 1, 3], (2, *shape)) if len(shape) == 1 else rng.random((2, *shape)) < 0.3
    weights = rng.random(50)
    expected = {
        "accuracy": accuracy_score(targets, predicted, sample_weight=weights),
        "macro_f1": f1_score(targets, predicted, average="macro", sample_weight=weights),
    }
    assert classification_scores(predicted, targets, weights) == pytest.approx(expected)


def test_a_class_that_is_never_predicted_is_named(caplog):
    with caplog.at_level(logging.WARNING):
        TextClassifier(**SMALL).fit(PETS, KINDS, validation_data=(PETS, KINDS))
        assert not caplog.text
        TextClassifier(**SMALL).fit(SAME, SKEWED, validation_data=(SAME, SKEWED))
    assert "never predicted on the held-out texts: ['rare']" in caplog.text


def test_scikit_learn_routes_the_weights():
    with sklearn.config_context(enable_metadata_routing=True):
        model = TextClassifier(**SETTLED).set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        scores = cross_val_score(model, SAME, SKEWED, cv=2, params={"sample_weight": [1] * 30 + [9] * 10})
    assert scores.tolist() == [1 / 4, 1 / 4]


@pytest.mark.parametrize(
    ("settings", "arguments", "message"),
    [
        ({}, {"sample_weight": [1, 2]}, "one number for each of the 40"),
        ({}, {"sample_weight": [1] * 39 + [-1]}, "-1.0 at position 39"),
        ({}, {"sample_weight": [np.nan] * 40}, "nan at position 0"),
        ({}, {"sample_weight": [0] * 40}, "zero for every example"),
        ({}, {"sample_weight": ["heavy"] * 40}, "must hold numbers"),
        ({"class_weight": {"0": 2}}, {}, "'0', which is not among the classes"),
        ({"class_weight": {0: -1}}, {}, r"class_weight\[0\] must be at least 0"),
        ({"class_weight": {0: 0, 1: 0}}, {}, "zero for every class"),
        ({"class_weight": "auto"}, {}, 'a dict, "balanced" or None'),
        ({"class_weight": [1, 2]}, {}, 'a dict, "balanced" or None'),
        ({"monitor": "f1"}, {}, "monitor must be one of"),
        ({}, {"validation_data": PETS}, "must be a pair"),
        ({}, {"validation_data": (PETS, [0])}, "40 validation texts but 1 validation labels"),
        ({}, {"validation_data": (["a"], [7])}, "7 is not among the classes"),
        ({}, {"validation_data": (["a"], [[0]])}, "these labels are lists"),
    ],
)
def test_bad_input_is_named(settings, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TextClassifier(**settings).fit(PETS, KINDS, **arguments)


@pytest.mark.parametrize("as_label", [int, lambda label: ["any", "rare"][: 1 + label]], ids=["single", "several"])
def test_class_weights_count_in_choosing_the_epoch(as_label):
    """A third of the texts with "odd" are rare ones, so plain accuracy is best if that class is never predicted."""
    texts, labels = ["usual"] * 440 + ["odd"] * 60, list(map(as_label, [0] * 480 + [1] * 20))
    settings = SMALL | {"class_weight": "balanced", "validation_fraction": 0.2, "learning_rate": 0.002}
    model = TextClassifier(**settings).fit(texts, labels)
    best = model.history_[model.best_epoch_ - 1]
    assert (
        best["held_out_weighted_accuracy"] == max(each["held_out_weighted_accuracy"] for each in model.history_) > 0.9
    )
    assert best["held_out_accuracy"] < min(0.96, best["held_out_weighted_accuracy"])
    assert list(model.predict(["odd", "usual"])) == [as_label(1), as_label(0)]
