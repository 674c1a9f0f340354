"""Texts and labels, from whatever holds them: lists, arrays, generators and pandas columns."""

import numbers
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np


def as_column(name: str, values: Any) -> list[Any]:
    """The values in their order, of which none may be missing."""
    if type(values) is not list:
        if isinstance(values, str | bytes):
            raise TypeError(f"{name} must be a list, not a single string; put it in a list")
        if hasattr(values, "columns"):
            if len(values.columns) != 1:
                raise ValueError(f"{name} must be one column, not a table of {list(values.columns)!r:.200}")
            values = values[values.columns[0]]
        if isinstance(values, Mapping | Set) or not isinstance(values, Iterable) or hasattr(values, "nnz"):
            raise TypeError(f"{name} must be a list, an array or a column, not {type(values).__name__}")
        if isinstance(values, np.ndarray):
            values = (values[:, 0] if values.shape[1:] == (1,) else values).tolist()
        values = list(values)
    for place, value in enumerate(values):
        if type(value) not in (str, list) and _is_missing(value):
            raise ValueError(f"{name} has a missing value ({value}) at position {place}; drop or fill that row")
    return values


def _is_missing(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")  # pandas' own, without importing it


def paired(texts: Any, labels: Any) -> tuple[list[Any], list[Any]]:
    """Both as columns, with one label for each of at least one text."""
    texts, labels = as_column("texts", texts), as_column("labels", labels)
    if len(texts) != len(labels):
        raise ValueError(f"there are {len(texts):,} texts but {len(labels):,} labels")
    if not texts:
        raise ValueError("there are no texts")
    for place, label in enumerate(labels):
        if not isinstance(label, str | numbers.Real | np.bool_) or (not isinstance(label, str) and label % 1 != 0):
            raise ValueError(f"a label must be one string or whole number, not {label!r:.80} at position {place}")
    return texts, labels


def find_classes(labels: list[Any]) -> np.ndarray:
    """The distinct labels, sorted."""
    distinct = set(labels)
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise ValueError("the labels mix strings and numbers")
    if len(distinct) < 2:
        raise ValueError(f"every label is {labels[0]!r}, but a classifier needs at least two classes")
    classes = np.array(sorted(distinct))
    return classes if set(classes.tolist()) == distinct else np.array(sorted(distinct), object)  # such as huge integers
