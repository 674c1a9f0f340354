"""Sessions as users hold them, as lists of items, and as sparse matrices."""

import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from .._native.text import number_words
from .._support import as_list, column_titles, is_missing, quoted
from ..vectors import list_sessions

Sessions = list[list[Any]]


def read_sessions(given: Any, user: Any, item: Any, time: Any) -> Sessions:
    """Return each user's items in the order of time. Events at the same time keep the table's order."""
    if (titles := column_titles(given)) is None or len(titles) == 1:
        return list(list_sessions(given))
    for name, title in {"user": user, "item": item, "time": time}.items():
        if title not in titles and not (name == "time" and time is None):
            raise ValueError(f"the table has no column {quoted(title)}; set {name}= to one of {quoted(titles, 200)}")
    users, (items, ids) = _numbered(given[user], user)[0], _numbered(given[item], item)
    order = np.lexsort([users] if time is None else [_times(given[time], time), users])
    ordered = np.fromiter(ids, object, len(ids))[items[order]].tolist()
    return [ordered[start:end] for start, end in itertools.pairwise([0, *np.bincount(users).cumsum().tolist()])]


def _numbered(column: Any, title: Any) -> tuple[np.ndarray, list[Any]]:
    numbers: dict[Any, int] = {}
    numbered = number_words(as_list(column), numbers, True)
    _check_complete(np.fromiter(map(is_missing, numbers), bool)[numbered], title)
    return numbered, list(numbers)


def _times(column: Any, title: Any) -> np.ndarray:
    has_zone = getattr(getattr(column, "dtype", None), "tz", None)  # for which pandas would make an object of each time
    times = np.asarray(column.dt.tz_convert(None) if has_zone else column)
    if times.dtype.kind in "OUT":
        _check_complete(np.fromiter(map(is_missing, times), bool), title)
        if any(isinstance(each, str) for each in times):  # which would be sorted by their letters
            try:
                times = times.astype(object).astype("datetime64")
            except ValueError as error:
                raise ValueError(f"the column {quoted(title)} has text; parse it as times first ({error})") from None
    _check_complete(times != times, title)
    return times


def _check_complete(is_absent: np.ndarray, title: Any) -> None:
    if is_absent.any():
        raise ValueError(f"the column {quoted(title)} has no value at position {is_absent.argmax()}")


def history_matrix(histories: Sessions, rows: Mapping[Any, int], weigh: Callable[[np.ndarray], np.ndarray]) -> Any:
    """Return a row of weights for each history, with a column for each known item. The latest item has the age 0."""
    found = np.fromiter(map(rows.get, itertools.chain.from_iterable(histories), itertools.repeat(-1)), np.int32)
    bounds = np.flatnonzero(found >= 0).searchsorted(np.cumsum([0, *map(len, histories)]))
    ages = np.repeat(bounds[1:] - 1, np.diff(bounds)) - np.arange(bounds[-1])
    return sparse.csr_array((weigh(ages).astype(np.float32), found[found >= 0], bounds), (len(histories), len(rows)))


def presence_matrix(sessions: Sessions, rows: Mapping[Any, int]) -> Any:
    """Return a matrix that has 1 where a session has an item, however often."""
    matrix = history_matrix(sessions, rows, np.ones_like)
    matrix.sum_duplicates()
    matrix.data[:] = 1
    return matrix


def pairs_of(matrix: Any) -> np.ndarray:
    """Return ``(row << 32) + column`` for each entry, sorted. That is how the search takes the pairs to exclude."""
    rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int64), np.diff(matrix.indptr))
    return np.sort((rows << 32) + matrix.indices)
