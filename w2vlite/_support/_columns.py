"""The containers of pandas, NumPy, Arrow and Polars as plain values, without importing those libraries."""

from typing import Any

import numpy as np

_LIBRARIES = ("numpy", "pandas", "polars", "pyarrow")


def is_column(values: Any) -> bool:
    """Return whether one of those libraries holds the values, so that they are the same on every pass."""
    return type(values).__module__.partition(".")[0] in _LIBRARIES and hasattr(values, "__len__")


def only_column(name: str, values: Any) -> Any:
    """Return the column of a one-column table. Any value that is not a table is returned unchanged."""
    if isinstance(values, np.ndarray):  # a lone string or number in each row is a sentence of one token
        return values[:, 0] if values.shape[1:] == (1,) and len(values) and not np.isscalar(values[0, 0]) else values
    if not (hasattr(values, "shape") and (hasattr(values, "columns") or hasattr(values, "column_names"))):
        return values
    titles = list(values.column_names if hasattr(type(values), "column_names") else values.columns)
    if len(titles) != 1:
        raise ValueError(f"{name} must be one column, not a table of {titles!r:.200}; choose one, as in table[title]")
    return values[titles[0]]


def plain_value(value: Any) -> Any:
    """Return an Arrow scalar's Python value, which for a row of lists is a list. Anything else stays as it is."""
    return value.as_py() if hasattr(value, "as_py") else value


def as_list(values: Any) -> list[Any]:
    """Return the items of an array, a column or any other iterable, as Python's own values."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return getattr(values, method)()
    return list(values)


def is_missing(value: Any) -> bool:
    """Return whether this is None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")
