"""The output layer with its cross-entropy."""

import numpy as np
import pytest

from tests.rnn import reference
from tests.rnn.cases import assert_close, slopes
from w2vlite._native.networks import available_kernels, output_loss

pytestmark = pytest.mark.parametrize("variant", available_kernels())


def ones(count):
    return np.ones(count, np.float32)


def problem(tokens, dims, classes):
    rng = np.random.default_rng(0)
    weights, inputs = (np.float32(rng.normal(size=shape)) for shape in ((dims + 1, classes), (tokens, dims)))
    return weights, inputs, rng.integers(classes, size=tokens)


@pytest.mark.parametrize("shape", [(1, 1, 1), (0, 3, 4), (7, 19, 2), (13, 16, 64), (700, 5, 131), (30, 33, 1100)])
def test_matches_the_reference(variant, shape):
    weights, inputs, targets = problem(*shape)
    token_weights = np.float32(np.arange(len(targets)) % 3)
    loss, gradients = output_loss(variant, weights, inputs, targets, token_weights, 0.5)
    copies = np.arange(len(targets)).repeat(np.int64(token_weights))  # a weight of 2 is the same as two copies
    expected, d_weights, d_copies = reference.output_loss(np.float64(weights), inputs[copies], targets[copies])
    np.add.at(d_inputs := np.zeros(inputs.shape), copies, d_copies)
    assert loss == pytest.approx(expected, rel=1e-5, abs=1e-6)
    for actual, wanted in zip(gradients, (d_weights, d_inputs), strict=True):
        assert_close(actual, 0.5 * wanted)
    same_loss, predicted = output_loss(variant, weights, inputs, targets, token_weights)
    assert (same_loss, predicted.tolist()) == (loss, (inputs @ weights[:-1] + weights[-1]).argmax(axis=1).tolist())


def test_finite_differences(variant):
    weights, inputs, targets = problem(5, 3, 70)
    d_weights, d_inputs = output_loss(variant, weights, inputs, targets, ones(5), 1)[1]
    assert_close(d_weights, slopes(lambda moved: reference.output_loss(moved, inputs, targets)[0], weights))
    assert_close(d_inputs, slopes(lambda moved: reference.output_loss(weights, moved, targets)[0], inputs))


def test_extreme_scores(variant):
    weights, inputs = np.zeros((2, 200), np.float32), np.ones((1, 1), np.float32)
    weights[0, 150] = 1e4
    assert output_loss(variant, weights, inputs, np.int64([3]), ones(1))[0] == pytest.approx(1e4)
    weights[0, 70] = np.nan
    assert np.isnan(output_loss(variant, weights, inputs, np.int64([3]), ones(1))[0])


def test_the_binding_checks_its_arguments(variant):
    weights, inputs, targets = problem(4, 3, 5)
    targets = targets.astype(np.int64)
    for arguments in [
        (weights[1:], inputs, targets, ones(4)),
        (weights, inputs, targets[1:], ones(4)),
        (weights, inputs, targets, ones(3)),
    ]:
        with pytest.raises(ValueError, match="must have the shape"):
            output_loss(variant, *arguments)
    for target in (-1, 5):
        with pytest.raises(IndexError, match="there is no class"):
            output_loss(variant, weights, inputs, np.full(4, target, np.int64), ones(4))


def test_the_sampled_gradient_is_unbiased(variant):
    weights, inputs, targets = problem(9, 3, 400)
    loss, exact = output_loss(variant, weights, inputs, targets, ones(9), 1)
    losses, samples = zip(
        *(output_loss(variant, weights, inputs, targets, ones(9), 1, 3, seed) for seed in range(400)), strict=True
    )
    assert set(losses) == {loss}
    for wanted, estimates in zip(exact, zip(*samples, strict=True), strict=True):
        error_of_one, error_of_mean = (
            np.linalg.norm(each - wanted) for each in (estimates[0], np.mean(estimates, axis=0))
        )
        assert 0 < error_of_mean < error_of_one / 8
