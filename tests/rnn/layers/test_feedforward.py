"""The layers around the recurrent one, and the loss."""

import numpy as np
import pytest

from tests.rnn.cases import assert_close, slopes
from w2vlite import rnn

RNG = np.random.default_rng(0)
BATCH = [RNG.normal(size=(length, 22)).astype(np.float32) for length in (3, 0, 1, 6, 0)]
POOLED = {
    ("max", False): lambda rows: rows.max(axis=0),
    ("mean", False): lambda rows: rows.mean(axis=0),
    ("last", False): lambda rows: rows[-1],
    ("last", True): lambda rows: np.append(rows[-1, :11], rows[0, 11:]),
}


@pytest.mark.parametrize(("mode", "bidirectional"), POOLED)
def test_pooling(mode, bidirectional):
    reference, d_pooled = POOLED[mode, bidirectional], RNG.normal(size=(len(BATCH), 22))
    trace = rnn.Pooling(mode, bidirectional=bidirectional).forward(BATCH)
    assert_close(trace.outputs, [reference(rows) if len(rows) else np.zeros(22) for rows in BATCH])
    for rows, d_rows, d in zip(BATCH, trace.backward(d_pooled).inputs, d_pooled, strict=True):
        assert d_rows.shape == rows.shape
        if len(rows):
            assert_close(d_rows, slopes(lambda moved, d=d: reference(moved) @ d, np.float64(rows), 1e-7))


def test_max_pooling_keeps_nan():
    assert np.isnan(rnn.Pooling("max")([[[np.nan, 1], [2, np.nan], [3, 3]]])).all()


def test_linear():
    layer, d_outputs = rnn.Linear(22, 3, seed=0), RNG.normal(size=(6, 3))
    layer.weights["bias"][:] = [1, 2, 3]
    (weight, bias), rows = map(np.float64, layer.weights.values()), np.float64(BATCH[3])
    trace = layer.forward(rows)
    gradient = trace.backward(d_outputs)
    assert_close(trace.outputs, rows @ weight.T + bias)
    assert_close(gradient.inputs, slopes(lambda moved: np.vdot(moved @ weight.T, d_outputs), rows))
    assert_close(gradient.weights["weight"], slopes(lambda moved: np.vdot(rows @ moved.T, d_outputs), weight))
    assert_close(gradient.weights["bias"], d_outputs.sum(axis=0))
    assert layer(rnn.Sequences(rows, [4, 2])).lengths == [4, 2]


def test_embedding_sums_the_gradients_of_a_repeated_id():
    layer = rnn.Embedding(4, 2, seed=0)
    trace = layer.forward([[3, 1], [], [3]])
    np.testing.assert_array_equal(trace.outputs.rows, layer.weights["weight"][[3, 1, 3]])
    gradient = trace.backward([[[1, 2], [3, 4]], [], [[5, 6]]])
    assert gradient.weights["weight"].tolist() == [[0, 0], [3, 4], [0, 0], [6, 8]]


@pytest.mark.parametrize("ids", [[[4]], [[-1]], [[0.5]], [0, 1]])
def test_embedding_refuses_what_is_no_id(ids):
    with pytest.raises((IndexError, TypeError, ValueError), match=r"ids must be|a batch of sequences"):
        rnn.Embedding(4, 2)(ids)


@pytest.mark.parametrize("rate", [0, 0.3, 0.9])
def test_dropout_keeps_the_mean_and_masks_the_gradient_alike(rate):
    layer, ones = rnn.Dropout(rate), np.ones((999, 101))
    trace = layer.forward(ones, seed=0)
    assert np.mean(trace.outputs == 0) == pytest.approx(rate, abs=0.005)
    assert trace.outputs[trace.outputs > 0] == pytest.approx(1 / (1 - rate), rel=1e-3)
    np.testing.assert_array_equal(trace.backward(2 * ones).inputs, 2 * trace.outputs)
    assert np.mean((trace.outputs == 0) & (layer.forward(ones, seed=1).outputs == 0)) == pytest.approx(
        rate**2, abs=0.005
    )
    assert layer(ones) is ones


def test_cross_entropy():
    scores, targets = RNG.normal(size=(5, 3)), [0, 2, 2, 1, 0]
    assert_close(
        rnn.cross_entropy(scores, targets)[1], slopes(lambda moved: rnn.cross_entropy(moved, targets)[0], scores)
    )
    assert rnn.cross_entropy([[0.0, 0, 0, 0], [1e4, 0, 0, 0]], [1, 1])[0] == pytest.approx((np.log(4) + 1e4) / 2)
    with pytest.raises(ValueError, match="from 0 to 2"):
        rnn.cross_entropy(scores, [0, 0, 0, 0, -1])
