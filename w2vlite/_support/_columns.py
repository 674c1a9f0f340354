"""The containers of pandas, NumPy, Arrow and Polars as plain values, without importing those libraries."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ._checks import whole_number
from ._messages import quoted

_LIBRARIES = ("numpy", "pandas", "polars", "pyarrow")


def is_column(values: Any) -> bool:
    """Return whether one of those libraries holds the values, so that they are the same on every pass."""
    return type(values).__module__.partition(".")[0] in _LIBRARIES and hasattr(values, "__len__")


def column_titles(values: Any) -> list[Any] | None:
    """Return the titles of a table's columns, or None for any other value."""
    if not (hasattr(values, "shape") and (hasattr(values, "columns") or hasattr(values, "column_names"))):
        return None
    return list(values.column_names if hasattr(type(values), "column_names") else values.columns)


def only_column(name: str, values: Any) -> Any:
    """Return the column of a one-column table. Any value that is not a table is returned unchanged."""
    if isinstance(values, np.ndarray):  # a lone string or number in each row is a sentence of one token
        return values[:, 0] if values.shape[1:] == (1,) and len(values) and not np.isscalar(values[0, 0]) else values
    if (titles := column_titles(values)) is None:
        return values
    if len(titles) != 1:
        raise ValueError(f"{name} must be one column, not a table of {quoted(titles, 200)}; choose one: table[title]")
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


def labels_of(values: Any) -> list[Any] | None:
    """Return the keys of a dict or the index of a pandas object, or None for values that have no labels."""
    if isinstance(values, Mapping):
        return list(values)
    return values.index.tolist() if hasattr(values, "iloc") else None


def is_only_numbered(values: Any) -> bool:
    """Return whether a pandas object has the index 0, 1, 2 ... that it gets by default, which may mean nothing."""
    index: Any = getattr(values, "index", None)
    return type(index).__name__ == "RangeIndex" and (index.start, index.step, index.name) == (0, 1, None)


def matched(name: str, values: Any, to: Any) -> Any:
    """Return the values in the order of `to`, if both have labels. A label of `to` that they lack gets None."""
    own, wanted = labels_of(values), labels_of(to)
    if wanted is None and isinstance(values, Mapping):
        raise TypeError(f"{name} is a dict, but what it goes with has no labels; pass both as dicts, or both as lists")
    if own is None or wanted is None or own == wanted:
        return values
    column = values.values() if isinstance(values, Mapping) else only_column(name, values)
    by_label = dict(zip(own, column, strict=True))
    lacking = [label for label in wanted if label not in by_label]
    if len(by_label) < len(own):
        raise ValueError(f"{name} has a label more than once, so it cannot be matched by its labels")
    if own and lacking and (len(lacking) == len(wanted) or is_only_numbered(values) or is_only_numbered(to)):
        raise ValueError(
            f"{name} is matched by its labels, such as {quoted(own[0])}, and has none for {quoted(lacking[0])}; "
            "to match by position, pass lists"
        )
    return list(map(by_label.get, wanted))


def in_order_of(name: str, values: Any, to: Any) -> Any:
    """Return a pandas object in the order of another that has the same labels. Otherwise rows match by position."""
    if not (hasattr(values, "iloc") and hasattr(to, "iloc")) or len(values) != len(to) or values.index.equals(to.index):
        return values
    if not (values.index.is_unique and to.index.is_unique and values.index.isin(to.index).all()):
        return values
    if is_only_numbered(values) or is_only_numbered(to):
        raise ValueError(
            f"the {name} have the same index as their examples, but in another order; "
            "match them by it with .loc, or by position with .tolist()"
        )
    return values.loc[to.index]


def grouper(
    iterable: Iterable[Any], chunksize: int, as_numpy: bool = False, dtype: Any = np.float32
) -> Iterator[list[Any]]:
    """Yield lists of `chunksize` items, and a last one with the rest. With `as_numpy`, each item becomes an array."""
    items, size = iter(iterable), whole_number("chunksize", chunksize, 1)
    while chunk := list(itertools.islice(items, size)):
        yield [np.array(item, dtype) for item in chunk] if as_numpy else chunk
