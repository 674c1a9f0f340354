"""Reads texts and labels from lists, arrays, generators and columns, and scores predicted labels."""

import numbers
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from sklearn import metrics

from .._support import as_list, in_order_of, is_missing, only_column, plain_value, quoted

MAX_CLASSES = 10_000  # of a confusion matrix
_AVERAGES = ("micro avg", "macro avg", "weighted avg")


def as_column(name: str, values: Any) -> list[Any]:
    """Return the values as a list, and raise an error if one is missing."""
    if type(values) is not list:
        if isinstance(values, str | bytes):
            raise TypeError(f"{name} must be a list, not a single string; put it in a list")
        values = only_column(name, values)
        if isinstance(values, Mapping | Set) or not isinstance(values, Iterable) or hasattr(values, "nnz"):
            raise TypeError(f"{name} must be a list, an array or a column, not {type(values).__name__}")
        if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
            values = values[:, 0]
        values = list(values) if getattr(values, "ndim", 1) > 1 else as_list(values)
    if values and hasattr(values[0], "as_py"):
        values = list(map(plain_value, values))
    for place, value in enumerate(values):
        if type(value) not in (str, list) and is_missing(value):
            raise ValueError(f"{name} has a missing value ({value}) at position {place}; drop or fill that row")
    return values


def paired(**columns: Any) -> tuple[list[Any], list[Any]]:
    """Return two columns as lists, and raise an error if they are empty or differ in length."""
    (name, first), (other_name, second) = columns.items()
    first, second = as_column(name, first), as_column(other_name, in_order_of(other_name, second, first))
    if len(first) != len(second):
        raise ValueError(f"there are {len(first):,} {name} but {len(second):,} {other_name}")
    if not first:
        raise ValueError(f"there are no {name}")
    return first, second


def check_labels(labels: list[Any], where: str = "") -> list[Any]:
    """Return the labels, if each can name a class."""
    for place, label in enumerate(labels):
        if not isinstance(label, str | numbers.Real | np.bool_) or (not isinstance(label, str) and label % 1 != 0):
            raise ValueError(
                f"a label must be one string or whole number, not {quoted(label)} at position {place}{where}"
            )
    return labels


def check_same_type(labels: list[Any], classes: np.ndarray) -> None:
    """Refuse labels of another type than the classes. They would match no prediction, and silently score 0."""
    if {isinstance(label, str) for label in labels} != {isinstance(classes[0], str)}:
        raise ValueError(f"the labels are not of the same type as the classes, {quoted(classes.tolist())}")


def find_classes(labels: list[Any]) -> np.ndarray:
    """Return the distinct labels, sorted."""
    distinct = set(labels)
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise ValueError("the labels mix strings and numbers")
    if len(distinct) < 2:
        raise ValueError(f"every label is {labels[0]!r}, but there must be at least two classes")
    classes = np.array(sorted(distinct))
    return classes if set(classes.tolist()) == distinct else np.array(sorted(distinct), object)  # such as huge integers


def numbered(labels: list[Any], classes: np.ndarray) -> np.ndarray:
    """Return the place of each label among the classes."""
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    if unknown := set(labels) - numbers.keys():
        raise ValueError(f"the label {unknown.pop()!r} is not among the classes, {quoted(list(numbers), 200)}")
    return np.array([numbers[label] for label in labels], np.int64)


def accuracy(right: Iterable[Any], predicted: Iterable[Any], weights: Any = None) -> float:
    """Return the share of exact answers. They may be lists or sets, which scikit-learn's function refuses."""
    return float(np.average([ours == theirs for ours, theirs in zip(predicted, right, strict=True)], weights=weights))


def score_classes(right: set[Any], predicted: set[Any]) -> tuple[dict[Any, Any], dict[str, Any]]:
    """Return scikit-learn's precision, recall, F1 and support for each class, and their averages.

    An answer is a tuple that ends in its class, such as (text, label) or (sequence, start, stop, type).
    """
    answers = list(right | predicted)
    numbers = {name: at for at, name in enumerate(sorted({answer[-1] for answer in answers}))}
    # -1 stands for no answer. One more of them on both sides makes the report always have its micro average.
    columns = [[*(numbers[each[-1]] if each in side else -1 for each in answers), -1] for side in (right, predicted)]
    report = metrics.classification_report(*columns, labels=range(len(numbers) or 1), output_dict=True, zero_division=0)
    rows = {title: row | {"support": int(row["support"])} for title, row in report.items()}
    return {name: rows[str(at)] for name, at in numbers.items()}, {title: rows[title] for title in _AVERAGES}


def count_confusions(labels: Any, predicted: Any) -> tuple[list[Any], np.ndarray]:
    """Return the classes, sorted, and how often each true one (a row) got each answer (a column)."""
    labels, predicted = map(check_labels, paired(labels=labels, predictions=predicted))
    distinct = {*labels, *predicted}
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise ValueError("the labels and predictions mix strings and numbers")
    if len(distinct) > MAX_CLASSES:
        raise ValueError(f"there are {len(distinct):,} different labels, and the limit is {MAX_CLASSES:,}")
    classes = np.array(sorted(distinct), object)
    # scikit-learn warns of a matrix with one cell, so this asks for a spare class.
    columns, size = (numbered(labels, classes), numbered(predicted, classes)), len(classes)
    return classes.tolist(), metrics.confusion_matrix(*columns, labels=range(size + 1))[:size, :size]
