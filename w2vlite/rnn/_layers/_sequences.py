"""Batches of sequences without padding."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..._native.batch import Batch


class Sequences(Sequence[np.ndarray]):
    """A batch of sequences of any lengths. It reads like a list of arrays, and stores them end to end in `rows`."""

    __module__ = "w2vlite.rnn"

    def __init__(self, rows: Any, lengths: Iterable[int]) -> None:
        self.rows, self._batch = np.asarray(rows), Batch(lengths)
        if self.rows.shape[:1] != (self._batch.tokens,):
            raise ValueError(
                f"the lengths add up to {self._batch.tokens}, but the rows have the shape {self.rows.shape}"
            )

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
        """Return sequences of the same lengths, with other rows."""
        other = object.__new__(Sequences)
        other.rows, other._batch = rows, self._batch
        return other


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
