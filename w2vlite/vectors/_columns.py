"""Per-word attributes: one array for each, as long as the vocabulary."""

from collections.abc import Sequence
from typing import Any

import numpy as np

Columns = dict[str, np.ndarray]
Write = tuple[Any, Any, Any]  # stands for ``container[index] = value``


def column_type(kind: Any) -> np.dtype:
    """Return the dtype for values of a type. Strings are objects, since a fixed width would cut longer ones."""
    dtype = np.dtype(kind) if isinstance(kind, np.dtype | str) or kind.__module__ in ("builtins", "numpy") else None
    return dtype if dtype is not None and dtype.kind in "biufc" else np.dtype(object)


def resized(column: np.ndarray, length: int, fill: Any = 0) -> np.ndarray:
    """Return the column cut or padded to `length`."""
    if len(column) == length:
        return column
    padding = np.full(max(length - len(column), 0), fill, column.dtype)
    return np.concatenate([column[:length], padding])


def _widened(dtype: np.dtype, value: Any) -> np.dtype:
    """Return the dtype itself if it can hold the value, and otherwise a wider one that can."""
    kind = column_type(type(value))
    if kind.kind == "O" or dtype.kind not in "biufc" or (type(value) is int and abs(value) >= 2**63):
        return np.dtype(object)
    if dtype.kind in "iu" and kind.kind in "iu":
        fits = np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
    else:
        fits = np.can_cast(kind, dtype, "same_kind")
    return dtype if fits else np.result_type(dtype, kind)


def with_values(column: np.ndarray | None, length: int, rows: Sequence[int], values: Sequence[Any]) -> Write:
    """Return a write of values into a column, or into a copy if the column is too short or too narrow."""
    column = np.zeros(0, column_type(type(values[0]))) if column is None else column
    dtype = column.dtype
    for value in values:
        dtype = _widened(dtype, value)
    column = resized(column, max(length, len(column))).astype(dtype, copy=not column.flags.writeable)
    return column, rows, np.fromiter(values, dtype, len(values))
