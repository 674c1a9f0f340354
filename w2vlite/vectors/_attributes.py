"""Per-word attributes: one array for each, as long as the vocabulary."""

from typing import Any

import numpy as np


def column_type(kind: Any) -> np.dtype:
    """The dtype for values of a type. Strings are objects, since a fixed width would cut longer ones."""
    dtype = np.dtype(kind) if isinstance(kind, np.dtype | str) or kind.__module__ in ("builtins", "numpy") else None
    return dtype if dtype is not None and dtype.kind in "biufc" else np.dtype(object)


def resized(column: np.ndarray, length: int, fill: Any = 0) -> np.ndarray:
    """The column cut or padded to `length`."""
    if len(column) == length:
        return column
    padding = np.full(max(length - len(column), 0), fill, column.dtype)
    return np.concatenate([column[:length], padding])


def with_value(column: np.ndarray, row: int, value: Any) -> np.ndarray:
    """Store a value, in a wider copy of the column if this one would change it."""
    kind = column_type(type(value))
    if column.dtype.kind == "O":
        wide = column.dtype
    elif kind.kind == "O" or column.dtype.kind not in "biufc" or (type(value) is int and abs(value) >= 2**63):
        wide = np.dtype(object)
    elif column.dtype.kind in "iu" and kind.kind in "iu":
        limits = np.iinfo(column.dtype)
        wide = column.dtype if limits.min <= value <= limits.max else np.result_type(column.dtype, kind)
    else:
        wide = column.dtype if np.can_cast(kind, column.dtype, "same_kind") else np.result_type(column.dtype, kind)
    column = column.astype(wide, copy=not column.flags.writeable)
    column[row] = value
    return column
