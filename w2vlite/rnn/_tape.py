"""Lets each network be written once, forwards, for both prediction and training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._native import recurrent as native
from ._feedforward import Dropout, Embedding, Linear, Pooling
from ._layer import Gradient, Trace
from ._recurrent import Recurrent, fastest_variant
from ._sequences import Sequences


@dataclass(frozen=True)
class Handicap:
    """What a training pass suffers, and a prediction does not."""

    dropout: float = 0.0
    word_dropout: float = 0.0
    window: int | None = None


class Outcome(NamedTuple):
    """The loss, summed over the targets, and how many of them were predicted, where that is worth knowing."""

    loss: float
    right: int | None = None


class Tape:
    """Runs operations on matrices of rows. Given an `rng`, it is training, and notes how to differentiate them.

    The gradients are of `scale` times the loss. A matrix is known by its identity, so one that needs a gradient must
    go from operation to operation as it is.
    """

    def __init__(self, rng: Any = None, handicap: Handicap | None = None, scale: float = 1.0) -> None:
        self.rng, self.handicap, self._scale = rng, handicap or Handicap(), scale
        self._notes: list[tuple[np.ndarray, Sequence[Any], Callable[..., Sequence[Any]]]] = []
        self._slopes: dict[int, np.ndarray] = {}
        self._gradients: list[Gradient] = []

    def backward(self) -> list[Gradient]:
        """The gradients of the layers' weights."""
        while self._notes:
            result, operands, differentiate = self._notes.pop()
            for operand, slope in zip(operands, differentiate(self._slopes.pop(id(result))), strict=True):
                earlier = self._slopes.get(id(operand))
                self._slopes[id(operand)] = slope if earlier is None else earlier + slope
        return self._gradients

    def _note(self, result: np.ndarray, operands: Sequence[Any], differentiate: Callable[..., Any]) -> np.ndarray:
        """`differentiate` takes the result's gradient, and returns one for each operand."""
        if self.rng is not None:
            self._notes.append((result, operands, differentiate))
        return result

    def _keep(self, gradient: Gradient) -> Gradient:
        self._gradients.append(gradient)
        return gradient

    def _follow(self, trace: Trace, rows: np.ndarray) -> np.ndarray:
        return self._note(trace.outputs, [rows], lambda d: [self._keep(trace.backward(d)).inputs])

    def look_up(self, table: Embedding, ids: np.ndarray, fixed: np.ndarray | None = None) -> np.ndarray:
        """Rows of the table. The ids past its end take the `fixed` vectors, in their order."""
        vectors = table._block.take(ids, axis=0, mode="clip")
        trained: Any = slice(None)
        if fixed is not None:
            trained = ids < table.num_embeddings
            vectors[~trained] = fixed

        def differentiate(d: np.ndarray) -> list[Any]:
            self._keep(Gradient(table, None, _values=d[trained], _rows=np.ascontiguousarray(ids[trained])))
            return []

        return self._note(vectors, [], differentiate)

    def linear(self, layer: Linear, rows: np.ndarray) -> np.ndarray:
        """Apply the layer."""
        return self._follow(layer.forward(rows), rows)

    def drop(self, rows: np.ndarray) -> np.ndarray:
        """Dropout."""
        rate = self.handicap.dropout
        return self._follow(Dropout(rate).forward(rows, seed=self.rng), rows) if rate else rows

    def tanh(self, rows: np.ndarray) -> np.ndarray:
        """Of each value."""
        result = np.tanh(rows)
        return self._note(result, [rows], lambda d: [d * (1 - result * result)])

    def join(self, *parts: np.ndarray) -> np.ndarray:
        """Side by side."""
        edges = np.cumsum([part.shape[1] for part in parts[:-1]])
        return self._note(np.hstack(parts), parts, lambda d: list(map(np.ascontiguousarray, np.hsplit(d, edges))))

    def pool(self, pooling: Pooling, sequences: Sequences) -> np.ndarray:
        """A row for each sequence."""
        trace = pooling.forward(sequences)
        return self._note(trace.outputs, [sequences.rows], lambda d: [trace.backward(d).inputs.rows])

    def attend(self, queries: Sequences, memory: Sequences) -> np.ndarray:
        """For each query, a mean of its sequence's memory, weighted by the softmax of their dot products."""
        attention = native.Attention(fastest_variant(), queries.rows, queries._batch, memory.rows, memory._batch)
        return self._note(attention.contexts, [queries.rows, memory.rows], attention.backward)

    def recur(self, layer: Recurrent, inputs: Sequences, start: Any = None) -> tuple[Sequences, np.ndarray]:
        """The outputs, and the final state, which passes no gradient. A state has a row for each sequence."""
        state = None if start is None else layer._state_from_rows(start)
        if self.rng is None:
            outputs, final = layer(inputs, state)
            return outputs, layer._state_as_rows(final)
        trace = layer.forward(inputs, state, seed=self.rng)

        def differentiate(d: np.ndarray) -> list[np.ndarray]:
            gradient = self._keep(trace.backward(inputs._with_rows(d), window=self.handicap.window))
            return [gradient.inputs.rows] + ([] if start is None else [layer._state_as_rows(gradient.state)])

        self._note(trace.outputs.rows, [inputs.rows] + ([] if start is None else [start]), differentiate)
        return trace.outputs, layer._state_as_rows(trace.state)

    def cross_entropy(self, output: Linear, rows: np.ndarray, targets: np.ndarray) -> Outcome:
        """The loss of the layer's scores. Ends a pass."""
        scale = None if self.rng is None else self._scale
        loss, right, gradients = native.output_loss(fastest_variant(), output._block, rows, targets, scale)
        if gradients:
            self._keep(Gradient(output, None, _values=gradients[0]))
            self._slopes[id(rows)] = gradients[1]
        return Outcome(loss, right)

    def squared_error(self, rows: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> Outcome:
        """Each row that `counts` adds the mean of its squared errors. Ends a pass."""
        errors = (rows - targets) * counts[:, None]
        self._slopes[id(rows)] = errors * (2 * self._scale / rows.shape[1])
        return Outcome(float(np.square(errors, dtype=np.float64).sum()) / rows.shape[1])
