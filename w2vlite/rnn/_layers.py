"""Batches of sequences, what all layers share, and the layers around a recurrent one."""

import copy
import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimators import copy_with
from .._native.networks import POOLING_MODES, Batch, Pool
from .._native.networks import dropout as drop
from .._native.vectors import MAX_DIMENSIONS, MAX_WORDS
from .._support import fraction, one_of, whole_number
from ..formats import Stored, fields

# A runner is like `itertools.starmap`, but returns a list, and may use several threads.
Runner = Callable[[Callable[..., Any], list[Any]], list[Any]]


class Sequences(Sequence[np.ndarray]):
    """A batch of sequences of any lengths. It reads like a list of arrays, but stores them end to end.

    Args:
        rows: An array with a row for each token of all the sequences.
        lengths: The number of tokens in each sequence.
    """

    def __init__(self, rows: Any, lengths: Iterable[int]) -> None:
        self.rows, self._batch = np.asarray(rows), Batch(lengths)
        if self.rows.shape[:1] != (self._batch.tokens,):
            raise ValueError(f"the lengths add up to {self._batch.tokens}, but the rows have shape {self.rows.shape}")

    @property
    def lengths(self) -> list[int]:
        """The number of tokens in each sequence."""
        return self._batch.lengths

    @functools.cached_property
    def _starts(self) -> np.ndarray:
        return np.cumsum([0, *self.lengths])

    def __len__(self) -> int:
        return self._batch.count

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[one] for one in chosen]
        return self.rows[self._starts[chosen] : self._starts[chosen + 1]]

    def __repr__(self) -> str:
        return f"Sequences<{len(self)} sequences, rows of shape {self.rows.shape}>"

    def _with_rows(self, rows: np.ndarray) -> "Sequences":
        other = object.__new__(Sequences)
        other.rows, other._batch = rows, self._batch
        return other


def lengths_of(sequences: list[Any]) -> np.ndarray:
    return np.fromiter(map(len, sequences), np.int64)


def concatenate(arrays: Sequence[np.ndarray]) -> Sequences:
    """Join one or more arrays of the same type and width."""
    return Sequences(np.concatenate(arrays), map(len, arrays))


def ranges(starts: np.ndarray, lengths: np.ndarray) -> Sequences:
    """For each start and length, return the sequence ``range(start, start + length)``."""
    return Sequences(np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths), lengths)


def as_sequences(sequences: Any, token_shape: tuple[int, ...]) -> Sequences:
    """Join a list of sequences, or the slices of an array. `token_shape` serves if they hold no token."""
    if isinstance(sequences, Sequences):
        return sequences
    arrays = [np.asarray(sequence) for sequence in sequences]
    if any(array.size and array.ndim != len(token_shape) + 1 for array in arrays):
        shape = "(length, features)" if token_shape else "(length,)"
        raise ValueError(f"expected a batch of sequences, each of shape {shape}; put a single sequence in a list")
    filled = [array for array in arrays if len(array)] or [np.zeros((0, *token_shape), np.int64)]
    return Sequences(np.concatenate(filled), map(len, arrays))


def as_floats(name: str, values: Any, shape: tuple[int | None, ...]) -> np.ndarray:
    """Return the values as a contiguous float32 array of this shape, in which None stands for any size."""
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.shape != shape and (
        array.ndim != len(shape) or any(size not in (None, got) for size, got in zip(shape, array.shape, strict=True))
    ):
        raise ValueError(f"{name} must have the shape {str(shape).replace('None', 'any')}, not {array.shape}")
    return np.ascontiguousarray(array, np.float32)


def as_vectors(name: str, sequences: Any, width: int | None, like: Sequences | None = None) -> Sequences:
    """Convert a batch to sequences of float32 vectors. They must have the lengths of `like`, if that is given."""
    joined = as_sequences(sequences, (width or 0,))
    if like is not None and joined._batch is not like._batch and joined.lengths != like.lengths:
        raise ValueError(f"{name} must have the lengths {like.lengths!s:.80}, not {joined.lengths!s:.80}")
    return joined._with_rows(as_floats(f"the rows of {name}", joined.rows, (joined._batch.tokens, width)))


def run_serially(function: Callable[..., Any], calls: list[Any]) -> list[Any]:
    return [function(*call) for call in calls]


@dataclass(eq=False)
class Gradient:
    """The result of a layer's backward pass. Pass it to an optimiser, and pass its `inputs` to the layer before.

    Attributes:
        layer: The layer that it belongs to.
        inputs: The gradient of the layer's inputs.
        state: For a recurrent layer, the gradient of the initial state.
        step_norms: For a recurrent layer, the norm of the gradient of each hidden state, as an array (length,
            layers * directions) for each sequence.
    """

    layer: Any
    inputs: Any
    state: Any = None
    step_norms: Any = None
    _values: np.ndarray | None = None  # shaped like the layer's block of weights, unless `_rows` lists their rows
    _rows: np.ndarray | None = None

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """The gradients of the layer's weights, under their names."""
        if self._values is None:
            return {}
        if self._rows is None:
            return self.layer._named(self._values)
        block = np.zeros_like(self.layer._block)
        np.add.at(block, self._rows, self._values)
        return self.layer._named(block)


@dataclass(eq=False)
class Trace:
    """The result of a layer's forward pass.

    Attributes:
        outputs: What the layer computed.
        backward: A function that takes the gradient of `outputs`, and returns a `Gradient`.
        state: For a recurrent layer, the final state.
    """

    outputs: Any
    backward: Callable[..., Gradient]
    state: Any = None


class WeightedLayer(Stored):
    """Keeps all its weights in one block, so that clipping and an optimiser's step are single passes."""

    _block: np.ndarray
    _bits: int | None = None  # the bits of each weight in a file, if the layer is quantised
    _rounds_states = False  # whether a quantised recurrent layer may also predict in integers
    # A subclass adds its settings.
    _saved_fields = Stored._saved_fields | fields("_bits _rounds_states", weights="_block")

    def _named(self, block: np.ndarray) -> dict[str, np.ndarray]:
        """Return views of a block, with PyTorch's names and shapes."""
        raise NotImplementedError

    @classmethod
    def _settings_of(cls, layer: Any) -> dict[str, Any]:
        """Return the constructor's arguments, from one of our layers or from PyTorch's."""
        return {name: getattr(layer, name) for name in cls._saved_fields if name not in WeightedLayer._saved_fields}

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """The weights, with PyTorch's names and shapes. Writing into these arrays changes the layer."""
        return self._named(self._block)

    def set_weights(self, weights: Mapping[str, Any]) -> None:
        """Copy in all weights, from a dict of arrays or from the `state_dict()` of the matching PyTorch module."""
        own = self.weights
        if set(weights) != set(own):
            raise ValueError(f"expected the weights {list(own)}, not {list(weights)}")
        arrays = {name: w.detach().cpu().float() if hasattr(w, "detach") else w for name, w in weights.items()}
        checked = {name: as_floats(name, arrays[name], own[name].shape).copy() for name in own}
        for name, values in checked.items():
            own[name][:] = values

    def __repr__(self) -> str:
        settings = (f"{name}={value!r}" for name, value in self._settings_of(self).items())
        return f"{type(self).__name__}({', '.join(settings)})"

    def _saved_state(self) -> dict[str, Any]:
        # Files hold the weights by name, which leaves the block's layout free to change.
        weights = {name: quantize(each, self._bits) if self._bits else each for name, each in self.weights.items()}
        return super()._saved_state() | {"weights": weights}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._allocate()
        self.set_weights({name: dequantize(**each) if self._bits else each for name, each in state["weights"].items()})

    def _quantized(self, bits: int | None) -> Any:
        """Return a copy whose weights are rounded to this many bits, or with None are free to take any value again."""
        return copy.deepcopy(copy_with(self, _bits=bits))

    def _block_shape(self) -> tuple[int, int]:
        raise NotImplementedError

    def _allocate(self) -> None:
        self._block = aligned_zeros(self._block_shape())


def aligned_zeros(shape: tuple[int, ...]) -> np.ndarray:
    """Return zeros of float32 that start on a cache line."""
    room = np.zeros(math.prod(shape) + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + math.prod(shape)].reshape(shape)


def xavier(rng: np.random.Generator, shape: tuple[int, ...], fan_in: int, fan_out: int) -> np.ndarray:
    """Draw Xavier (Glorot) uniform weights, which keep the variances of activations and gradients alike."""
    limit = math.sqrt(6 / (fan_in + fan_out))
    return rng.uniform(-limit, limit, shape)


def quantize(values: np.ndarray, bits: int) -> dict[str, Any]:
    """Round values to this many bits, as plain data for `dequantize`. Rounding them again changes nothing."""
    scales, top = np.abs(values).max(axis=-1, keepdims=True), 2 ** (bits - 1) - 1
    levels = (np.rint(values / np.where(scales, scales, 1) * top) + top).astype(np.uint8)
    packed = np.packbits(np.unpackbits(levels.reshape(-1, 1), axis=1)[:, -bits:])
    return {"bits": bits, "width": values.shape[-1], "scales": scales, "packed": packed}


def dequantize(bits: int, width: int, scales: np.ndarray, packed: np.ndarray) -> np.ndarray:
    top, digits = 2 ** (bits - 1) - 1, np.unpackbits(packed)[: scales.size * width * bits].reshape(-1, bits)
    levels = (np.packbits(digits, axis=1) >> 8 - bits).reshape(*scales.shape[:-1], width).astype(np.float32)
    return (levels - top) / np.float32(top) * scales


def _rows_of(name: str, values: Any, shape: tuple[int | None, int | None]) -> np.ndarray:
    return as_floats(name, values.rows if isinstance(values, Sequences) else values, shape)


def _like(values: Any, rows: np.ndarray) -> Any:
    return values._with_rows(rows) if isinstance(values, Sequences) else rows


class Embedding(WeightedLayer, saved_name="Embedding"):
    """Maps sequences of ids to sequences of vectors. An optimiser updates only the rows that a batch used.

    Args:
        num_embeddings: The number of ids, which count from 0.
        embedding_dim: The size of each vector.
        seed: An integer or a NumPy `Generator`, for the initial weights.
    """

    _saved_fields = WeightedLayer._saved_fields | fields("num_embeddings embedding_dim")

    def __init__(self, num_embeddings: int, embedding_dim: int, *, seed: Any = None) -> None:
        self.num_embeddings = whole_number("num_embeddings", num_embeddings, 1, MAX_WORDS)
        self.embedding_dim = whole_number("embedding_dim", embedding_dim, 1, MAX_DIMENSIONS)
        self._allocate()
        # One row is read at a time, so the fan-in is 1 however many there are.
        self._block[:] = xavier(np.random.default_rng(seed), self._block.shape, 1, self.embedding_dim)

    def __call__(self, ids: Any) -> Sequences:
        return self.forward(ids).outputs

    def forward(self, ids: Any) -> Trace:
        """Look up the vectors of `ids`, a list of sequences of integers, and return a trace for backpropagation."""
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


class Linear(WeightedLayer, saved_name="Linear"):
    """A fully connected layer, which computes W x + b for each row of a matrix or of `Sequences`.

    Args:
        in_features: The size of each input row.
        out_features: The size of each output row.
        seed: An integer or a NumPy `Generator`, for the initial weights.
    """

    _saved_fields = WeightedLayer._saved_fields | fields("in_features out_features")

    def __init__(self, in_features: int, out_features: int, *, seed: Any = None) -> None:
        self.in_features = whole_number("in_features", in_features, 1, MAX_DIMENSIONS)
        self.out_features = whole_number("out_features", out_features, 1, MAX_WORDS)
        self._allocate()
        weight = self.weights["weight"]
        weight[:] = xavier(np.random.default_rng(seed), weight.shape, self.in_features, self.out_features)

    def __call__(self, inputs: Any) -> Any:
        rows = _rows_of("the inputs", inputs, (None, self.in_features))
        return _like(inputs, rows @ self._block[:-1] + self._block[-1])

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


class Dropout:
    """Dropout for a matrix or `Sequences`. Training zeroes the share `rate` of the values, and scales up the rest."""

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
    """Turns each sequence into one vector. An empty sequence gives zeros.

    Args:
        mode: Whether to take the "max" or the "mean" of a sequence's vectors, or the "last" of them.
        bidirectional: Whether the inputs have two directions. "last" then reads the backward one at the first token.
    """

    def __init__(self, mode: str, *, bidirectional: bool = False) -> None:
        self.mode, self.bidirectional = one_of("pooling", mode, POOLING_MODES), bidirectional

    def __call__(self, sequences: Any) -> np.ndarray:
        return self.forward(sequences).outputs

    def forward(self, sequences: Any) -> Trace:
        """Pool each sequence, and return a trace for backpropagation."""
        inputs = as_vectors("the inputs", sequences, None)
        pool = Pool(self.mode, self.bidirectional, inputs.rows, inputs._batch)

        def backward(d_outputs: Any) -> Gradient:
            d_pooled = as_floats("d_outputs", d_outputs, pool.pooled.shape)
            return Gradient(self, inputs._with_rows(pool.backward(d_pooled)))

        return Trace(pool.pooled, backward)


class Composite:
    """A network, or a part of one. Its dataclass fields are layers, other composites and plain data."""

    @property
    def layers(self) -> list[WeightedLayer]:
        """The layers that have weights, in the order of the fields. Checkpoints depend on that order."""
        parts = [part for part in vars(self).values() if isinstance(part, Composite | WeightedLayer)]
        return [layer for part in parts for layer in (part.layers if isinstance(part, Composite) else [part])]

    def saved(self: Any) -> Any:
        """Return plain data and public layers, because files and pickles must not name anything private."""
        parts = {each.name: getattr(self, each.name) for each in dataclasses.fields(self)}
        saved = {name: part.saved() if isinstance(part, Composite) else part for name, part in parts.items()}
        return saved.pop("encoder", {}) | saved  # Files hold an encoder's fields beside the network's own.

    @classmethod
    def from_saved(cls: Any, saved: Any) -> Any:
        parts = {}
        for each in dataclasses.fields(cls):
            part = saved if each.name == "encoder" else saved[each.name]
            parts[each.name] = each.type.from_saved(part) if hasattr(each.type, "from_saved") else part
        return cls(**parts)
