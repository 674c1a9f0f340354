"""The recurrent layers against the reference, and the reference against finite differences."""

import copy
import os
import pickle
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rnn.cases import CELLS, Problem, assert_close, assert_same_results
from w2vlite import rnn
from w2vlite._native import networks as native
from w2vlite._native.networks import Batch
from w2vlite.rnn._recurrent import Sweeps

each_cell = pytest.mark.parametrize("cell", CELLS)


@each_cell
@pytest.mark.once
def test_reference_matches_finite_differences(cell):
    problem = Problem.random(cell, 2, 3, layers=2, bidirectional=True, lengths=(3, 1))
    weights, expected = problem.weights(), problem.by_reference()

    def loss():
        results = problem.by_reference(weights=weights)
        of_state = np.vdot(results["state"], problem.public(problem.d_state))
        return np.vdot(results["outputs"], np.concatenate(problem.d_outputs)) + of_state

    def slopes(array):
        found = np.zeros_like(array)
        for place in np.ndindex(array.shape):
            array[place] += 1e-6
            above = loss()
            array[place] -= 2e-6
            found[place] = (above - loss()) / 2e-6
            array[place] += 1e-6
        return found

    for name, values in weights.items():
        assert_close(expected[name], slopes(values), name)
    assert_close(expected["d_inputs"], np.concatenate([slopes(inputs) for inputs in problem.inputs]))
    assert_close(expected["d_state"], problem.public(slopes(problem.state)))


@each_cell
@pytest.mark.parametrize("variant", native.available_kernels())
@pytest.mark.parametrize(
    ("dims", "hidden", "layers"), [(3, 1, 1), (7, 19, 3), (100, 128, 1), (33, 150, 1), (5, 342, 1)]
)
def test_each_variant_matches_the_reference(monkeypatch, cell, variant, dims, hidden, layers):
    monkeypatch.setenv("W2VLITE_VARIANT", variant)
    problem = Problem.random(cell, dims, hidden, layers, bidirectional=True)
    assert_same_results(problem.by_layer(), problem.by_reference())


@each_cell
@pytest.mark.parametrize("variant", native.available_kernels())
@pytest.mark.parametrize("lengths", [(128,), (100, 29), (150, 70, 60, 0)])
def test_gradients_add_up_over_several_passes_of_tokens(monkeypatch, cell, variant, lengths):
    monkeypatch.setenv("W2VLITE_VARIANT", variant)
    problem = Problem.random(cell, lengths=lengths)
    assert_same_results(problem.by_layer(), problem.by_reference())


@given(
    st.sampled_from(CELLS),
    st.tuples(st.integers(1, 20), st.integers(2, 40), st.integers(1, 2), st.booleans()),
    st.lists(st.integers(0, 12), min_size=1, max_size=20),
    st.none() | st.integers(1, 5),
)
def test_any_shape_and_window_matches_the_reference(cell, shape, lengths, window):
    problem = Problem.random(cell, *shape, lengths=lengths)
    assert_same_results(problem.by_layer(window), problem.by_reference(window))


@given(st.sampled_from(CELLS), st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.booleans()), min_size=1))
def test_sequences_without_a_gradient_match_the_reference(cell, sequences):
    lengths, in_outputs, in_state = zip(*sequences, strict=True)
    problem = Problem.random(cell, layers=2, bidirectional=True, lengths=lengths)
    problem.d_outputs = [d * has_any for d, has_any in zip(problem.d_outputs, in_outputs, strict=True)]
    problem.d_state *= np.array(in_state)[:, None]
    assert_same_results(problem.by_layer(), problem.by_reference())


@given(
    st.sampled_from(CELLS),
    st.sampled_from(native.available_kernels()),
    st.lists(st.tuples(st.lists(st.integers(0, 5), max_size=6), st.booleans()), min_size=1),
)
def test_tokens_that_share_inputs_match_the_reference(cell, variant, sequences):
    texts, have_gradients = zip(*sequences, strict=True)
    problem = Problem.random(cell, layers=2, bidirectional=True, lengths=list(map(len, texts)))
    vectors = np.random.default_rng(0).standard_normal((6, 7), np.float32)
    rows = np.int64([row for text in texts for row in text])
    problem.inputs = [vectors[text] for text in texts]
    problem.d_outputs = [d * has_any for d, has_any in zip(problem.d_outputs, have_gradients, strict=True)]
    problem.state[:] = problem.d_state[:] = 0
    states, d_states = (problem.layer._own_states("state", None, len(texts)) for _ in range(2))
    with mock.patch.dict(os.environ, W2VLITE_VARIANT=variant):
        sweeps = Sweeps(problem.layer, Batch(map(len, texts)), vectors, states, [], rows)
    d_vectors, d_block, norms = sweeps.backward(np.float32(np.concatenate(problem.d_outputs)), d_states, None)
    expected = problem.by_reference()
    assert_close(d_vectors, np.eye(6)[rows].T @ expected["d_inputs"])
    assert_same_results(expected, {"outputs": sweeps.outputs, "norms": norms.T, **problem.layer._named(d_block)})


@pytest.mark.parametrize(
    ("rows", "message"), [([0, 1], "must have the shape"), ([2], "no input 2"), ([-1], "no input")]
)
def test_the_binding_checks_the_rows_of_shared_inputs(rows, message):
    vectors, states = np.ones((2, 3), np.float32), np.zeros((1, 1, 1, 4), np.float32)
    with pytest.raises((IndexError, ValueError), match=message):
        Sweeps(rnn.GRU(3, 4), Batch([1]), vectors, states, None, np.int64(rows))


@each_cell
def test_prediction_is_the_forward_pass_whatever_the_batch(cell):
    problem = Problem.random(cell, layers=2, bidirectional=True)
    outputs, _ = problem.layer(problem.inputs)
    np.testing.assert_array_equal(outputs.rows, problem.layer.forward(problem.inputs).outputs.rows)
    for inputs, together in zip(problem.inputs, outputs, strict=True):
        np.testing.assert_array_equal(problem.layer([inputs])[0][0], together)


@each_cell
def test_a_window_is_the_same_as_carrying_the_state_between_calls(cell):
    problem = Problem.random(cell, layers=2, lengths=(12, 7, 2))
    whole = problem.layer.forward(problem.inputs)
    truncated, state, outputs, gradients = whole.backward(problem.d_outputs, window=4), None, [], []
    for start in (0, 4, 8):
        trace = problem.layer.forward([inputs[start : start + 4] for inputs in problem.inputs], state)
        gradients.append(trace.backward([d[start : start + 4] for d in problem.d_outputs]).weights)
        state = trace.state
        outputs.append(trace.outputs[0])
    np.testing.assert_array_equal(np.concatenate(outputs), whole.outputs[0])
    np.testing.assert_array_equal(state, whole.state)
    assert_same_results(truncated.weights, {name: sum(part[name] for part in gradients) for name in gradients[0]})
    full = problem.layer.forward(problem.inputs).backward(problem.d_outputs)
    assert not np.allclose(full.weights["weight_hh_l0"], truncated.weights["weight_hh_l0"], rtol=0.01)


@pytest.mark.parametrize("gain", [0.5, 1.5])
def test_step_norms_show_gradients_vanish_and_explode(gain):
    layer = rnn.RNN(1, 4)
    layer.weights["weight_hh_l0"][:] = gain * np.eye(4)
    gradient = layer.forward(np.zeros((1, 100, 1))).backward(d_state=np.full((1, 1, 4), 0.5))
    np.testing.assert_allclose(gradient.step_norms[0][::-1, 0], gain ** np.arange(100), rtol=1e-4)


def test_dropout_between_layers_has_its_gradient():
    problem = Problem.random("GRU", layers=3, dropout=0.4)
    layer, d_outputs = problem.layer, np.concatenate(problem.d_outputs)
    trace = layer.forward(problem.inputs, seed=1)
    assert not np.allclose(trace.outputs.rows, layer(problem.inputs)[0].rows)
    d_inputs = trace.backward(problem.d_outputs).inputs
    moved = [[x + sign * 1e-3 * d for x, d in zip(problem.inputs, d_inputs, strict=True)] for sign in (1, -1)]
    above, below = (np.vdot(layer.forward(inputs, seed=1).outputs.rows, d_outputs) for inputs in moved)
    assert (above - below) / 2e-3 == pytest.approx(np.sum(d_inputs.rows**2), rel=1e-2)


def test_first_weights_are_xavier():
    weights = rnn.LSTM(100, 200, seed=0).weights
    assert weights["weight_ih_l0"].var() == pytest.approx(2 / (100 + 200), rel=0.02)
    assert weights["weight_hh_l0"].var() == pytest.approx(2 / (200 + 200), rel=0.02)
    assert (weights["bias_ih_l0"] + weights["bias_hh_l0"]).tolist() == [0] * 200 + [1] * 200 + [0] * 400


@each_cell
def test_nan_shows_in_its_own_sequence_only(cell):
    inputs = np.ones((2, 3, 4))
    inputs[0, 1, 0] = np.nan
    outputs, _ = getattr(rnn, cell)(4, 20)(inputs)
    assert (
        np.isnan(outputs.rows).all(axis=1).tolist() == np.isnan(outputs.rows).any(axis=1).tolist() == [0, 1, 1, 0, 0, 0]
    )


@pytest.mark.parametrize("batch", [[], [[], []]])
def test_batches_without_tokens(batch):
    trace = rnn.LSTM(3, 4, bidirectional=True).forward(batch)
    assert (len(trace.outputs), trace.outputs.rows.shape) == (len(batch), (0, 8))
    assert not any(values.any() for values in trace.backward().weights.values())


@pytest.mark.parametrize("way", ["file", "pickle", "deepcopy"])
def test_layers_are_saved_and_copied(tmp_path, way):
    problem = Problem.random("LSTM", layers=2, bidirectional=True)
    problem.layer.save(tmp_path / "layer")
    other = {
        "file": lambda: rnn.LSTM.load(tmp_path / "layer", mmap="r"),
        "pickle": lambda: pickle.loads(pickle.dumps(problem.layer)),
        "deepcopy": lambda: copy.deepcopy(problem.layer),
    }[way]()
    np.testing.assert_array_equal(other(problem.inputs)[0].rows, problem.layer(problem.inputs)[0].rows)
    with pytest.raises(ValueError, match="holds a LSTM, not a GRU"):
        rnn.GRU.load(tmp_path / "layer")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda layer: layer(np.ones((5, 3))), "put a single sequence in a list"),
        (lambda layer: layer([np.ones((5, 2))]), r"must have the shape \(5, 3\)"),
        (lambda layer: layer([[["a", "b", "c"]]]), "real numbers"),
        (lambda layer: layer(np.ones((2, 5, 3)), np.ones((1, 2, 4))), r"the pair \(h, c\)"),
        (lambda layer: layer(np.ones((2, 5, 3)), (np.ones((1, 3, 4)),) * 2), r"shape \(1, 2, 4\)"),
        (lambda layer: layer.forward(np.ones((2, 2, 3))).backward([np.ones((n, 4)) for n in (1, 3)]), "lengths"),
        (lambda layer: layer.forward(np.ones((2, 2, 3))).backward(window=0), "window must be at least 1"),
        (lambda layer: layer.set_weights({"weight": 1}), "expected the weights"),
        (lambda layer: layer.set_weights(rnn.GRU(3, 4).weights), "must have the shape"),
        (lambda layer: rnn.Sequences(np.ones((3, 3)), [4, -1]), "negative"),
        (lambda layer: rnn.Sequences(np.ones((3, 3)), [4]), "add up to 4"),
        (lambda layer: rnn.GRU(3, 0), "hidden_size must be at least 1"),
        (lambda layer: rnn.GRU(3, 4, dropout=1), "dropout must be below 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(rnn.LSTM(3, 4))


def test_backward_runs_once():
    trace = rnn.GRU(3, 4).forward(np.ones((1, 2, 3)))
    trace.backward()
    with pytest.raises(RuntimeError, match="only once"):
        trace.backward()


@pytest.mark.parametrize("wrong", range(9))
def test_the_binding_checks_every_shape(wrong):
    weights = native.weights_shape("lstm", 3, 4)
    shapes = [weights, (5, 3), (5, 4), (2, 2, 4), (5, 4), (2, 2, 4), weights, (5, 3), (5,)]
    arrays = [np.zeros((shape[0] - (at == wrong), *shape[1:]), np.float32) for at, shape in enumerate(shapes)]
    with pytest.raises(ValueError, match="must have the shape"):
        native.Sweep("blas", "lstm", *arrays[:2], Batch([2, 3]), *arrays[2:4], False, True).backward(*arrays[4:], 1)
