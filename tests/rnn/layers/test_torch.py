"""Against PyTorch. `make test-torch` runs this."""

import importlib

import numpy as np
import pytest

from tests.rnn.cases import CELLS, RAGGED, Problem, assert_close, assert_same_results
from w2vlite import rnn
from w2vlite.rnn._tape import Tape

pytestmark = pytest.mark.torch
each_cell = pytest.mark.parametrize("cell", CELLS)
each_depth = pytest.mark.parametrize("layers", [1, 2, 3])
each_direction = pytest.mark.parametrize("bidirectional", [False, True])


@pytest.fixture
def torch():
    torch = importlib.import_module("torch")
    torch.manual_seed(0)  # its modules' first weights would otherwise differ in every run
    return torch


def run(torch, module, sequences, state=None):
    """The outputs of each sequence, and the final state."""
    outputs, state = module(torch.nn.utils.rnn.pack_sequence(sequences, enforce_sorted=False), state)
    return torch.nn.utils.rnn.unpack_sequence(outputs), state


@each_cell
@each_depth
@each_direction
@pytest.mark.parametrize(("dims", "hidden"), [(7, 19), (100, 128)])
def test_outputs_and_gradients(torch, cell, layers, bidirectional, dims, hidden):
    problem = Problem.random(cell, dims, hidden, layers, bidirectional)
    module = problem.layer.to_torch().double()
    inputs = [torch.tensor(sequence, requires_grad=True) for sequence in problem.inputs]
    state = torch.tensor(problem.state, requires_grad=True)
    outputs, final = run(torch, module, inputs, problem.public(state))
    outputs, final = torch.cat(outputs), torch.stack(final) if cell == "LSTM" else final
    slopes = np.concatenate(problem.d_outputs), np.array(problem.public(problem.d_state))
    torch.autograd.backward([outputs, final], [torch.tensor(slope) for slope in slopes])
    expected = {
        "outputs": outputs.detach().numpy(),
        "state": final.detach().numpy(),
        "d_inputs": np.concatenate([sequence.grad.numpy() for sequence in inputs]),
        "d_state": problem.public(state.grad.numpy()),
        **{name: values.grad.numpy() for name, values in module.named_parameters()},
    }
    assert_same_results(problem.by_layer(), expected)


@each_cell
@each_depth
@each_direction
@pytest.mark.parametrize("name", ["SGD", "Adam"])
def test_ten_optimiser_steps(torch, cell, layers, bidirectional, name):
    rng, recurrent = np.random.default_rng(0), getattr(rnn, cell)(6, 10, layers, bidirectional=bidirectional, seed=0)
    ours = [rnn.Embedding(5, 6, seed=0), recurrent, rnn.Linear(recurrent.output_size, 3, seed=0)]
    theirs = torch.nn.ModuleList(
        [torch.nn.Embedding(5, 6), recurrent.to_torch(), torch.nn.Linear(recurrent.output_size, 3)]
    )
    for layer, module in zip(ours, theirs, strict=True):
        layer.set_weights(module.state_dict())
    theirs.double()
    starts = [{key: values.copy() for key, values in layer.weights.items()} for layer in ours]
    rate, options = (0.3, {"momentum": 0.9}) if name == "SGD" else (0.01, {"eps": 1e-6})
    our_optimizer = getattr(rnn, name)(rate, **options, clip_norm=0.2)
    their_optimizer = getattr(torch.optim, name)(theirs.parameters(), rate, **options)

    for _ in range(10):  # every batch uses every id, since ours moves only the rows that are used
        ids, targets = [rng.integers(5, size=length) for length in RAGGED], rng.integers(3, size=len(RAGGED))
        traces = []
        for layer in (ours[0], ours[1], rnn.Pooling("mean"), ours[2]):
            traces.append(layer.forward(traces[-1].outputs if traces else ids))
        (loss, d_scores), gradients = rnn.cross_entropy(traces[-1].outputs, targets), []
        for trace in reversed(traces):
            gradients.append(trace.backward(gradients[-1].inputs if gradients else d_scores))

        states, _ = run(torch, theirs[1], [theirs[0](torch.tensor(sequence)) for sequence in ids])
        scores = theirs[2](torch.stack([sequence.mean(0) for sequence in states]))
        their_loss = torch.nn.functional.cross_entropy(scores, torch.tensor(targets))
        their_optimizer.zero_grad()
        their_loss.backward()
        their_norm = torch.nn.utils.clip_grad_norm_(theirs.parameters(), 0.2)
        their_optimizer.step()
        assert loss == pytest.approx(their_loss.item(), rel=1e-5)
        assert our_optimizer.step(gradients) == pytest.approx(their_norm.item(), rel=1e-4)

    for layer, module, start in zip(ours, theirs, starts, strict=True):
        for key, values in module.state_dict().items():
            change = values.numpy() - start[key]
            np.testing.assert_allclose(layer.weights[key] - start[key], change, atol=1e-3 * np.abs(change).max())


@each_cell
@pytest.mark.parametrize("bias", [True, False])
def test_weights_come_from_torch(torch, cell, bias):
    module = getattr(torch.nn, cell)(4, 5, 2, bias=bias, bidirectional=True, batch_first=True)
    inputs = torch.randn(3, 6, 4)
    outputs, _ = getattr(rnn, cell).from_torch(module)(inputs)
    assert_close(np.array(outputs), module(inputs)[0].detach().numpy())


def test_modules_that_compute_something_else_are_refused(torch):
    for kind, module in [
        (rnn.RNN, torch.nn.RNN(2, 3, nonlinearity="relu")),
        (rnn.LSTM, torch.nn.LSTM(2, 3, proj_size=2)),
        (rnn.LSTM, torch.nn.GRU(2, 3)),
    ]:
        with pytest.raises(ValueError, match="expected a torch"):
            kind.from_torch(module)


@pytest.mark.parametrize("has_several_labels", [False, True])
def test_weighted_losses(torch, has_several_labels):
    rng, layer = np.random.default_rng(0), rnn.Linear(6, 70, seed=0)
    rows, weights, class_weights = np.float32(rng.normal(0, 9, (20, 6))), np.float32(rng.random(20)), rng.random(70)
    targets = rng.random((20, 70)) < 0.2 if has_several_labels else rng.integers(70, size=20)
    tape, losses = Tape(rng, target_weights=weights), torch.nn.functional
    leaves = [torch.tensor(each, dtype=torch.double, requires_grad=True) for each in (rows, *layer.weights.values())]
    scores, their_targets, their_weights = losses.linear(*leaves), torch.tensor(targets), torch.tensor(class_weights)
    if has_several_labels:
        ours = tape.binary_cross_entropy(tape.linear(layer, rows), targets, class_weights)
        each = losses.binary_cross_entropy_with_logits(
            scores, their_targets.double(), pos_weight=their_weights, reduction="none"
        ).sum(1)
    else:
        ours = tape.cross_entropy(layer, rows, targets, class_weights)
        each = losses.cross_entropy(scores, their_targets, their_weights, reduction="none")
    (loss := each @ torch.tensor(weights).double()).backward()
    (gradient,) = tape.backward()
    assert ours.loss == pytest.approx(loss.item(), rel=1e-5)
    for actual, leaf in zip((tape._d_matrices[id(rows)], *gradient.weights.values()), leaves, strict=True):
        assert_close(actual, leaf.grad.numpy())
