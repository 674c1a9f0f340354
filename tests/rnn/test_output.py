"""The output layer with its cross-entropy."""

import numpy as np
import pytest

from tests.rnn import reference
from tests.rnn.cases import assert_close, slopes
from w2vlite._native.recurrent import available_kernels, output_loss

pytestmark = pytest.mark.parametrize("variant", available_kernels())


def problem(tokens, dims, classes):
    rng = np.random.default_rng(0)
    weights, inputs = (np.float32(rng.normal(size=shape)) for shape in ((dims + 1, classes), (tokens, dims)))
    return weights, inputs, rng.integers(classes, size=tokens)


@pytest.mark.parametrize("shape", [(1, 1, 1), (0, 3, 4), (7, 19, 2), (13, 16, 64), (700, 5, 131), (30, 33, 1100)])
def test_matches_the_reference(variant, shape):
    weights, inputs, targets = problem(*shape)
    loss, right, gradients = output_loss(variant, weights, inputs, targets, 0.5)
    expected, *expected_gradients = reference.output_loss(np.float64(weights), inputs, targets)
    assert loss == pytest.approx(expected, rel=1e-5, abs=1e-6)
    assert right == np.sum((inputs @ weights[:-1] + weights[-1]).argmax(axis=1) == targets)
    for actual, wanted in zip(gradients, expected_gradients, strict=True):
        assert_close(actual, 0.5 * wanted)
    assert output_loss(variant, weights, inputs, targets) == (loss, right, None)


def test_finite_differences(variant):
    weights, inputs, targets = problem(5, 3, 70)
    d_weights, d_inputs = output_loss(variant, weights, inputs, targets, 1)[2]
    assert_close(d_weights, slopes(lambda moved: reference.output_loss(moved, inputs, targets)[0], weights))
    assert_close(d_inputs, slopes(lambda moved: reference.output_loss(weights, moved, targets)[0], inputs))


def test_extreme_scores(variant):
    weights, inputs = np.zeros((2, 200), np.float32), np.ones((1, 1), np.float32)
    weights[0, 150] = 1e4
    assert output_loss(variant, weights, inputs, np.int64([3]))[0] == pytest.approx(1e4)
    weights[0, 70] = np.nan
    assert np.isnan(output_loss(variant, weights, inputs, np.int64([3]))[0])


def test_the_binding_checks_its_arguments(variant):
    weights, inputs, targets = problem(4, 3, 5)
    for arguments in [(weights[1:], inputs, targets), (weights, inputs, targets[1:])]:
        with pytest.raises(ValueError, match="must have the shape"):
            output_loss(variant, *arguments)
    for target in (-1, 5):
        with pytest.raises(IndexError, match="there is no class"):
            output_loss(variant, weights, inputs, np.full(4, target))
