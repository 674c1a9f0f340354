"""The habits that all shapes of network share."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone

from tests.rnn.shapes import SHAPES
from w2vlite import KeyedVectors, rnn
from w2vlite.rnn._estimator import NetworkEstimator
from w2vlite.rnn._tape import Tape

pytestmark = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


@pytest.mark.once
def test_the_defaults_learn_a_small_task(shape):
    model = getattr(rnn, shape.kind)(seed=0).fit(*shape.data(300))
    assert model.score(*shape.data(100, seed=1)) >= shape.good_score


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_the_whole_gradient_by_finite_differences(shape, cell, monkeypatch):
    tasks, rng = [], np.random.default_rng(0)
    monkeypatch.setattr(NetworkEstimator, "_train", lambda self, task, *_, **fitted: tasks.append(task))
    shape.fit(cell=cell, num_layers=2, dropout=0)
    (task,), part = tasks, np.arange(1 if shape.kind == "LanguageModel" else 4)
    for layer in task.network.layers:
        for values in layer.weights.values():
            values += rng.normal(0, 0.4, values.shape)
    tape = Tape(rng)
    task.loss_of(tape, part)
    gradients = tape.backward()
    for layer in task.network.layers:
        for name, values in layer.weights.items():
            gradient = sum(own.weights[name] for own in gradients if own.layer is layer)
            direction = rng.normal(size=values.shape) / values.size**0.5 + gradient / np.linalg.norm(gradient)
            start, losses = values.copy(), []
            for change in (0.005, -0.005, 0):
                values[:] = start + change * direction
                losses.append(task.loss_of(Tape(), part).loss)
            derivative = (losses[0] - losses[1]) / 0.01
            assert derivative == pytest.approx(np.vdot(gradient, direction), rel=0.01, abs=2e-5 * losses[2]), (
                layer,
                name,
            )


def test_a_seed_repeats_its_bits(shape):
    first, again, other = (shape.fingerprint(shape.fit(400, seed=seed, workers=2)) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_saving_and_pickling(shape, tmp_path):
    model = shape.fit()
    model.save(tmp_path / "model")
    pickled = pickle.dumps(model)
    assert b"w2vlite.rnn._" not in pickled
    for other in (type(model).load(tmp_path / "model"), pickle.loads(pickled), clone(model).fit(*shape.data(60))):
        np.testing.assert_array_equal(shape.fingerprint(other), shape.fingerprint(model))
        assert other.get_params() == model.get_params()


def test_each_attribute_is_declared_as_saved(shape, tmp_path):
    model = shape.fit(checkpoint=tmp_path / "checkpoint")
    for owner in (model, *model._network.layers):
        assert vars(owner).keys() <= {*owner._saved_fields.values(), "_integer_weights"}


def test_training_stops_when_the_held_out_data_no_longer_gains(shape):
    history = shape.fit(200, learning_rate=0, epochs=500, batch_size=2, patience=2).history_
    assert len(history) < 20
    assert "held_out_loss" in history[-1]


def test_before_fit(shape):
    with pytest.raises(rnn.NotFittedError, match="call fit first"):
        getattr(rnn, shape.kind)().score(*shape.data(10))


def test_a_failed_fit_leaves_the_earlier_one(shape):
    model = shape.fit()
    before = shape.fingerprint(model)
    with pytest.raises(ValueError, match="cell must be one of"):
        model.set_params(cell="lsmt").fit(*shape.data(60))
    with pytest.raises(ValueError, match=r"no |at least"):
        model.set_params(cell="gru").fit(*shape.data(0))
    np.testing.assert_array_equal(shape.fingerprint(model), before)


def test_words_start_from_the_embeddings(shape):
    vectors = KeyedVectors(3)
    words = [*"abcde", "the", "sat", "on", "north"]
    vectors.add_vectors(words, [[1, 2, 3]] * len(words))
    if shape.kind == "Forecaster":
        with pytest.raises(TypeError, match="embeddings"):
            shape.fit(embeddings=vectors)
        return
    network = shape.fit(embeddings=vectors, learning_rate=0)._network
    owner = network.encoder.words if hasattr(network, "encoder") else getattr(network, "decoder", network)
    rows = owner.table.weights["weight"]
    assert any(np.allclose(3 * row, row[2] * np.array([1, 2, 3])) for row in rows if row.any())
