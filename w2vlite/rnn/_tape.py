"""Losses and automatic differentiation, so that each network is written once for prediction and training."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax

from .._native import networks as native
from ._layers import Dropout, Embedding, Gradient, Linear, Pooling, Runner, Sequences, run_serially
from ._optimizers import group_by_layer, sum_gradients
from ._recurrent import Recurrent, Sweeps, fastest_variant


@dataclass(frozen=True)
class Regularization:
    """The rates of dropout in a training pass, and the window that backpropagation is truncated to."""

    dropout: float = 0.0
    word_dropout: float = 0.0
    window: int | None = None


class BatchLoss(NamedTuple):
    """The loss, summed over the targets. Outside training, a network that classifies also says what it predicted."""

    loss: float
    predicted: Any = None  # the number of a class for each target, or a boolean matrix (targets, labels)
    targets: Any = None  # likewise


def join_losses(parts: Sequence[BatchLoss]) -> BatchLoss:
    losses, predicted, targets = zip(*parts, strict=True)
    return BatchLoss(sum(losses), *(() if predicted[0] is None else map(np.concatenate, (predicted, targets))))


class Tape:
    """Runs operations on matrices of rows. Given an `rng`, it is in training, and records them for backpropagation.

    The gradients are those of `scale` times the loss, in which any `target_weights` multiply the targets' terms. A
    matrix is recognised by its identity, so one that needs a gradient must be passed between operations unchanged.
    `run` may give each direction of a recurrent layer its own thread.
    """

    def __init__(
        self,
        rng: Any = None,
        regularization: Regularization | None = None,
        scale: float = 1.0,
        target_weights: np.ndarray | None = None,
        run: Runner = run_serially,
    ) -> None:
        self.rng, self.regularization = rng, regularization or Regularization()
        self._scale, self._target_weights, self._run = scale, target_weights, run
        self._records: list[tuple[np.ndarray, Sequence[Any], Callable[..., Sequence[Any]]]] = []
        self._d_matrices: dict[int, np.ndarray] = {}  # the gradient of each matrix, by its identity
        self._gradients: list[Gradient] = []

    def backward(self) -> list[Gradient]:
        """Backpropagate, and return the gradients of the layers' weights."""
        while self._records:
            result, operands, differentiate = self._records.pop()
            for operand, d_operand in zip(operands, differentiate(self._d_matrices.pop(id(result))), strict=True):
                if isinstance(d_operand, Gradient):
                    self._gradients.append(d_operand)
                else:
                    earlier = self._d_matrices.get(id(operand))
                    self._d_matrices[id(operand)] = d_operand if earlier is None else earlier + d_operand
        return self._gradients

    def branch(self, seed: int, targets: slice = slice(None)) -> "Tape":
        """Return a tape of its own for some of the work. Branches with the same seed draw the same dropout."""
        weights = None if self._target_weights is None else self._target_weights[targets]
        return Tape(self.rng and np.random.default_rng(seed), self.regularization, self._scale, weights, self._run)

    def absorb(self, branch: "Tape") -> None:
        """Backpropagate through a branch now and keep only its weights' gradients, which frees its memory."""
        self._gradients = sum_gradients(group_by_layer([*self._gradients, *branch.backward()]))

    def recompute(self, functions: Sequence[tuple[int, Callable[["Tape"], np.ndarray]]]) -> np.ndarray:
        """Stack the rows of these (seed, function) pairs. Each runs again in `backward`, so that nothing is stored."""

        def differentiate(d: np.ndarray) -> list[Any]:
            for row, (seed, function) in enumerate(functions):
                result = function(branch := self.branch(seed))
                branch._d_matrices[id(result)] = d[row : row + 1]
                self.absorb(branch)
            return []

        return self._record(np.vstack([function(self.branch(seed)) for seed, function in functions]), [], differentiate)

    def _record(self, result: np.ndarray, operands: Sequence[Any], differentiate: Callable[..., Any]) -> np.ndarray:
        """Record an operation. `differentiate` takes the result's gradient, and returns one for each matrix or layer.

        On a branch it must not refer to the tape, or a branch that is dropped would wait for the garbage collector.
        """
        if self.rng is not None:
            self._records.append((result, operands, differentiate))
        return result

    def look_up(self, table: Embedding, ids: np.ndarray, fixed: np.ndarray | None = None) -> np.ndarray:
        """Return rows of the table. The ids past its end take the `fixed` vectors, in their order."""
        vectors = table._block.take(ids, axis=0, mode="clip")
        trained: Any = slice(None)
        if fixed is not None:
            trained = ids < table.num_embeddings
            vectors[~trained] = fixed
        rows = np.ascontiguousarray(ids[trained])
        return self._record(vectors, [table], lambda d: [Gradient(table, None, _values=d[trained], _rows=rows)])

    def linear(self, layer: Linear, rows: np.ndarray) -> np.ndarray:
        def differentiate(d: np.ndarray) -> list[Any]:
            gradient = trace.backward(d)
            return [gradient, gradient.inputs]

        trace = layer.forward(rows)
        return self._record(trace.outputs, [layer, rows], differentiate)

    def drop(self, rows: np.ndarray) -> np.ndarray:
        if not self.regularization.dropout:
            return rows
        trace = Dropout(self.regularization.dropout).forward(rows, seed=self.rng)
        return self._record(trace.outputs, [rows], lambda d: [trace.backward(d).inputs])

    def thin(self, rows: np.ndarray) -> np.ndarray:
        """Return the rows unchanged, and skip at random the backward pass of those whose gradient is small.

        A row's chance is its gradient's norm over the root mean square of all. Dividing by it keeps the estimate
        unbiased, and adds at most a quarter to its mean square. The sample is systematic, so its size hardly varies,
        and threads finish together.
        """

        def differentiate(d: np.ndarray) -> list[np.ndarray]:
            norms = [math.sqrt(square) for square in np.einsum("ij,ij->i", d, d, dtype=np.float64).tolist()]
            usual = math.hypot(*norms) / math.sqrt(len(norms)) or 1
            due, factors = self.rng.random(), np.zeros((len(d), 1), np.float32)
            for row, norm in enumerate(norms):
                chance = min(1, norm / usual)  # which is 1 for NaN, so that divergence shows
                if (due := due + chance) >= 1:
                    due, factors[row] = due - 1, 1 / chance
            return [d * factors]

        return self._record(rows.view(), [rows], differentiate)

    def tanh(self, rows: np.ndarray) -> np.ndarray:
        result = np.tanh(rows)
        return self._record(result, [rows], lambda d: [d * (1 - result * result)])

    def multiply(self, rows: np.ndarray, factor: float) -> np.ndarray:
        return self._record(rows * factor, [rows], lambda d: [d * factor])

    def join(self, *parts: np.ndarray) -> np.ndarray:
        """Put matrices side by side."""
        edges = np.cumsum([part.shape[1] for part in parts[:-1]])
        return self._record(np.hstack(parts), parts, lambda d: list(map(np.ascontiguousarray, np.hsplit(d, edges))))

    def pool(self, pooling: Pooling, sequences: Sequences) -> np.ndarray:
        trace = pooling.forward(sequences)
        return self._record(trace.outputs, [sequences.rows], lambda d: [trace.backward(d).inputs.rows])

    def attend(self, queries: Sequences, memory: Sequences) -> np.ndarray:
        """For each query, return a mean of its sequence's memory, weighted by the softmax of their dot products."""
        attention = native.Attention(fastest_variant(), queries.rows, queries._batch, memory.rows, memory._batch)
        return self._record(attention.contexts, [queries.rows, memory.rows], attention.backward)

    def recur(
        self, layer: Recurrent, inputs: Sequences, start: Any = None, vectors: np.ndarray | None = None
    ) -> tuple[Sequences, np.ndarray]:
        """Return the outputs, and the final state, which passes no gradient. A state has a row for each sequence.

        With `vectors`, the inputs are numbers of its rows. Tokens that share a row share its work in the first layer.
        """
        vectors, input_rows = (inputs.rows, None) if vectors is None else (vectors, inputs.rows)
        states, window = layer._own_states("state", None, len(inputs)), self.regularization.window
        by_sequence, shape = states.transpose(2, 1, 0, 3), (len(inputs), layer._state_width)
        if start is not None:
            by_sequence[:] = start.reshape(by_sequence.shape)
        seeds = self.rng and layer._draw_seeds(self.rng)
        sweeps = Sweeps(layer, inputs._batch, vectors, states, seeds, input_rows, self._run)

        def differentiate(d: np.ndarray) -> list[Any]:
            d_states = np.zeros(states.shape, np.float32)
            d_vectors, d_block, _ = sweeps.backward(d, d_states, window)
            d_start = [] if start is None else [d_states.transpose(2, 1, 0, 3).reshape(shape)]
            return [Gradient(layer, None, _values=d_block), d_vectors, *d_start]

        self._record(sweeps.outputs, [layer, vectors] if start is None else [layer, vectors, start], differentiate)
        return inputs._with_rows(sweeps.outputs), by_sequence.reshape(shape)

    def read(self, table: Embedding, layer: Recurrent, ids: Sequences, start: Any) -> tuple[Sequences, np.ndarray]:
        """Run `recur` on the ids' vectors, with dropout."""
        return self.recur(layer, ids._with_rows(self.drop(self.look_up(table, ids.rows))), start)

    def cross_entropy(
        self, output: Linear, rows: np.ndarray, targets: np.ndarray, class_weights: Any = None, sampling: float = 0
    ) -> BatchLoss:
        """End a pass with the loss of the softmax of the layer's scores. `sampling` is as in csrc/rnn/output.h."""
        weights = self._weights(len(targets)) * (1 if class_weights is None else class_weights[targets])
        scale, seed = (None, 0) if self.rng is None else (self._scale, int(self.rng.integers(2**63)) if sampling else 0)
        arguments = output._block, rows, targets, weights.astype(np.float32), scale, sampling, seed
        loss, other = native.output_loss(fastest_variant(), *arguments)
        if scale is None:
            return BatchLoss(loss, other, targets)
        self._gradients.append(Gradient(output, None, _values=other[0]))
        self._d_matrices[id(rows)] = other[1]
        return BatchLoss(loss)

    def binary_cross_entropy(self, scores: np.ndarray, targets: np.ndarray, positive_weights: Any = None) -> BatchLoss:
        """End a pass with the loss of a sigmoid for each label. `targets` is a boolean matrix shaped like `scores`."""
        weights = self._weights(len(targets))[:, np.newaxis]
        weights = weights if positive_weights is None else weights * np.where(targets, positive_weights, 1)
        self._d_matrices[id(scores)] = self._scale * weights * (sigmoid(scores) - targets)
        loss = np.sum(weights * np.logaddexp(0, np.where(targets, -scores, scores)), dtype=np.float64)
        return BatchLoss(float(loss), scores >= 0, targets)

    def crf_loss(self, layer: Linear, gain: float, scores: Sequences, targets: np.ndarray, weight: float) -> BatchLoss:
        """End a training pass with each token's cross-entropy, and add the gradient of `weight` times a CRF's loss.

        The CRF's transition scores are `gain` times the layer's weights.
        """
        weights, right = self._weights(len(targets)), (np.arange(len(targets)), targets)
        emitted, scales = softmax(scores.rows.astype(np.float64)), weights * self._scale
        d_scores, d_transitions = crf_gradients(
            scores._with_rows(emitted), targets, gain * layer._block, weight * scales
        )
        loss = -float(weights @ np.log(emitted[right]))
        emitted[right] -= 1
        self._d_matrices[id(scores.rows)] = (d_scores + emitted * scales[:, np.newaxis]).astype(np.float32)
        self._gradients.append(Gradient(layer, None, _values=(gain * d_transitions).astype(np.float32)))
        return BatchLoss(loss)

    def squared_error(self, rows: np.ndarray, targets: np.ndarray, is_scored: np.ndarray) -> BatchLoss:
        """End a pass with the mean squared error of each row that is scored."""
        errors = (rows - targets) * is_scored[:, None]
        self._d_matrices[id(rows)] = errors * (2 * self._scale / rows.shape[1])
        return BatchLoss(float(np.square(errors, dtype=np.float64).sum()) / rows.shape[1])

    def _weights(self, count: int) -> np.ndarray:
        return np.ones(count, np.float32) if self._target_weights is None else self._target_weights


def softmax(scores: Any) -> np.ndarray:
    """Turn an array of `scores` into probabilities, which sum to 1 along the last axis."""
    scores = np.asarray(scores)
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -scores))


def cross_entropy(scores: Any, targets: Any) -> tuple[float, np.ndarray]:
    """Return the mean cross-entropy of `scores` (n, classes) for the n class numbers `targets`, and its gradient."""
    scores, targets = np.asarray(scores), np.asarray(targets)
    if scores.ndim != 2 or targets.shape != scores.shape[:1] or not scores.size:
        raise ValueError(f"expected scores (n, classes) and n targets, not shapes {scores.shape} and {targets.shape}")
    if targets.dtype.kind not in "iu" or targets.min() < 0 or targets.max() >= scores.shape[1]:
        raise ValueError(f"targets must be integers from 0 to {scores.shape[1] - 1}")
    logs, right = log_softmax(scores, axis=1), (np.arange(len(targets)), targets)
    d_scores = np.exp(logs)
    d_scores[right] -= 1
    return -float(logs[right].sum()) / len(targets), d_scores / len(targets)


def crf_gradients(
    emitted: Sequences, targets: np.ndarray, transitions: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the gradients of the negative log-likelihood, for the scores behind `emitted` and for `transitions`.

    Each token has its sequence's weight. ``transitions[i, j]`` scores label j after label i, and the last row a
    sequence's first label.
    """
    moves = np.exp(transitions.astype(np.float64))
    forward, backward = native.forward_backward(emitted.rows, moves, emitted._batch)
    firsts, previous = emitted._starts[:-1][np.diff(emitted._starts) > 0], np.roll(targets, 1)
    d_scores, before = forward * backward * weights[:, np.newaxis], np.roll(forward, 1, axis=0)
    ahead = emitted.rows * backward
    ahead *= (weights / np.einsum("ij,ij->i", before @ moves[:-1], ahead))[:, np.newaxis]
    ahead[firsts], previous[firsts] = 0, -1
    d_transitions = np.vstack([before.T @ ahead * moves[:-1], d_scores[firsts].sum(axis=0)])
    np.subtract.at(d_transitions, (previous, targets), weights)
    d_scores[np.arange(len(targets)), targets] -= weights
    return d_scores, d_transitions
