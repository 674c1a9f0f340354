"""Counts a classifier's answers for a confusion matrix."""

from typing import Any

import numpy as np

from ._columns import check_labels, numbered, paired

MAX_CLASSES = 10_000


def count_confusions(labels: Any, predicted: Any) -> tuple[list[Any], np.ndarray]:
    """Return the classes, sorted, and how often each true one (a row) got each answer (a column)."""
    labels, predicted = map(check_labels, paired(labels=labels, predictions=predicted))
    distinct = {*labels, *predicted}
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise ValueError("the labels and predictions mix strings and numbers")
    if len(distinct) > MAX_CLASSES:
        raise ValueError(f"there are {len(distinct):,} different labels, and the limit is {MAX_CLASSES:,}")
    classes, counts = np.array(sorted(distinct), object), np.zeros((len(distinct),) * 2, np.int64)
    np.add.at(counts, (numbered(labels, classes), numbered(predicted, classes)), 1)
    return classes.tolist(), counts
