"""The layers around a recurrent one. Calling a layer predicts, and its `forward` is the training pass."""

from typing import Any

import numpy as np

from ..._native.dropout import dropout as drop
from ..._native.model import MAX_DIMENSIONS, MAX_WORDS
from ..._native.recurrent import POOLING_MODES, Pool
from ..._support import fraction, one_of, whole_number
from ._base import Gradient, Trace, WeightedLayer, aligned_zeros, xavier
from ._sequences import Sequences, as_floats, as_sequences, as_vectors


def _rows_of(name: str, values: Any, shape: tuple[int | None, int | None]) -> np.ndarray:
    return as_floats(name, values.rows if isinstance(values, Sequences) else values, shape)


def _like(values: Any, rows: np.ndarray) -> Any:
    return values._with_rows(rows) if isinstance(values, Sequences) else rows


class Embedding(WeightedLayer, saved_name="Embedding"):
    """Maps sequences of ids to sequences of vectors. An optimiser updates only the rows that a batch used."""

    __module__ = "w2vlite.rnn"

    def __init__(self, num_embeddings: int, embedding_dim: int, *, seed: Any = None) -> None:
        self.num_embeddings = whole_number("num_embeddings", num_embeddings, 1, MAX_WORDS)
        self.embedding_dim = whole_number("embedding_dim", embedding_dim, 1, MAX_DIMENSIONS)
        self._block = aligned_zeros(self._block_shape())
        # One row is read at a time, so the fan-in is 1 however many there are.
        self._block[:] = xavier(np.random.default_rng(seed), self._block.shape, 1, self.embedding_dim)

    def __call__(self, ids: Any) -> Sequences:
        return self.forward(ids).outputs

    def forward(self, ids: Any) -> Trace:
        """Look up the ids' vectors, and return a trace for backpropagation."""
        ids = as_sequences(ids, ())
        rows = ids.rows
        if rows.dtype.kind not in "iu" or rows.ndim != 1:
            raise TypeError(f"ids must be single integers, not {rows.dtype} of shape {rows.shape}")
        if len(rows) and not 0 <= rows.min() <= rows.max() < self.num_embeddings:
            raise IndexError(f"ids must be from 0 to {self.num_embeddings - 1}, not {rows.min()} to {rows.max()}")

        def backward(d_outputs: Any) -> Gradient:
            values = as_vectors("d_outputs", d_outputs, self.embedding_dim, ids).rows
            return Gradient(self, None, _values=values, _rows=rows.astype(np.int64))

        return Trace(ids._with_rows(self._block[rows]), backward)

    def _block_shape(self) -> tuple[int, int]:
        return self.num_embeddings, self.embedding_dim

    def _named(self, block: np.ndarray) -> dict[str, np.ndarray]:
        return {"weight": block}

    def _settings(self) -> dict[str, Any]:
        return {"num_embeddings": self.num_embeddings, "embedding_dim": self.embedding_dim}


class Linear(WeightedLayer, saved_name="Linear"):
    """A fully connected layer, which computes W x + b for each row of a matrix or of `Sequences`."""

    __module__ = "w2vlite.rnn"

    def __init__(self, in_features: int, out_features: int, *, seed: Any = None) -> None:
        self.in_features = whole_number("in_features", in_features, 1, MAX_DIMENSIONS)
        self.out_features = whole_number("out_features", out_features, 1, MAX_WORDS)
        self._block = aligned_zeros(self._block_shape())
        weight = self.weights["weight"]
        weight[:] = xavier(np.random.default_rng(seed), weight.shape, self.in_features, self.out_features)

    def __call__(self, inputs: Any) -> Any:
        return _like(
            inputs, _rows_of("the inputs", inputs, (None, self.in_features)) @ self._block[:-1] + self._block[-1]
        )

    def forward(self, inputs: Any) -> Trace:
        """Apply the layer, and return a trace for backpropagation."""
        rows = _rows_of("the inputs", inputs, (None, self.in_features))

        def backward(d_outputs: Any) -> Gradient:
            d_rows = _rows_of("d_outputs", d_outputs, (len(rows), self.out_features))
            d_block = np.empty_like(self._block)
            np.matmul(rows.T, d_rows, out=d_block[:-1])
            d_rows.sum(axis=0, out=d_block[-1])
            return Gradient(self, _like(inputs, d_rows @ self._block[:-1].T), _values=d_block)

        return Trace(self(_like(inputs, rows)), backward)

    def _block_shape(self) -> tuple[int, int]:
        return self.in_features + 1, self.out_features

    def _named(self, block: np.ndarray) -> dict[str, np.ndarray]:
        return {"weight": block[:-1].T, "bias": block[-1]}

    def _settings(self) -> dict[str, Any]:
        return {"in_features": self.in_features, "out_features": self.out_features}


class Dropout:
    """Dropout for a matrix or `Sequences`. Training zeroes a share of the values, and scales up the others."""

    __module__ = "w2vlite.rnn"

    def __init__(self, rate: float) -> None:
        self.rate = fraction("rate", rate)

    def __call__(self, inputs: Any) -> Any:
        return inputs

    def forward(self, inputs: Any, *, seed: Any = None) -> Trace:
        """Apply dropout, with `seed` choosing the values, and return a trace for backpropagation."""
        if not self.rate:
            return Trace(inputs, lambda d_outputs: Gradient(self, d_outputs))
        rows, mask = _rows_of("the inputs", inputs, (None, None)), int(np.random.default_rng(seed).integers(2**63))
        shape, rate = (len(rows), rows.shape[1]), self.rate

        def backward(d_outputs: Any) -> Gradient:
            return Gradient(self, _like(inputs, drop(_rows_of("d_outputs", d_outputs, shape), rate, mask)))

        return Trace(_like(inputs, drop(rows, rate, mask)), backward)


class Pooling:
    """Turns each sequence into one vector: the "max" or "mean" of its vectors, or the "last" of them.

    An empty sequence gives zeros. With `bidirectional`, "last" takes the backward half from the first token.
    """

    __module__ = "w2vlite.rnn"

    def __init__(self, mode: str, *, bidirectional: bool = False) -> None:
        self.mode, self.bidirectional = one_of("pooling", mode, POOLING_MODES), bidirectional

    def __call__(self, sequences: Any) -> np.ndarray:
        return self.forward(sequences).outputs

    def forward(self, sequences: Any) -> Trace:
        """Pool each sequence, and return a trace for backpropagation."""
        inputs = as_vectors("the inputs", sequences, None)
        pool = Pool(self.mode, self.bidirectional, inputs.rows, inputs._batch)

        def backward(d_outputs: Any) -> Gradient:
            return Gradient(
                self, inputs._with_rows(pool.backward(as_floats("d_outputs", d_outputs, pool.pooled.shape)))
            )

        return Trace(pool.pooled, backward)
