"""Building and reading sparse rows."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._support import whole_number
from ..corpus import Block, regroup
from ..vectors import argsort

_TOKENS_AT_ONCE = 1 << 20


def from_rows(values: np.ndarray, columns: np.ndarray, lengths: np.ndarray, width: int) -> Any:
    """Return a CSR array from its rows' entries, end to end."""
    from scipy import sparse  # slow to import

    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32 if len(values) < 2**31 else np.int64)
    return sparse.csr_array((values, columns, starts), shape=(len(lengths), width))


def stack(parts: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]], width: int) -> Any:
    """Build one CSR array from several parts, each in the form that `from_rows` takes."""
    nothing = np.zeros(0), np.zeros(0, np.int32), np.zeros(0, np.int64)
    values, columns, lengths = map(np.concatenate, zip(nothing, *parts, strict=True))
    return from_rows(values, columns, lengths, width)


def count_matrix(blocks: Iterable[Block], width: int) -> Any:
    """Return how often each word occurs in each sentence."""

    def count(block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        known = np.flatnonzero(block.ids >= 0)
        rows = from_rows(
            np.ones(len(known)), block.ids[known], np.diff(known.searchsorted(block.ends), prepend=0), width
        )
        rows.sum_duplicates()
        return rows.data, rows.indices, np.diff(rows.indptr)

    return stack(map(count, regroup(blocks, _TOKENS_AT_ONCE)), width)


def entries(matrix: Any, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a row's columns and values."""
    part = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[part], matrix.data[part]


def largest(matrix: Any, row: int, words: list[Any], topn: int | None) -> list[tuple[Any, float]]:
    """Return a row's largest entries, as (word, value)."""
    columns, values = entries(matrix, row)
    order = argsort(values, None if topn is None else whole_number("topn", topn, 0), reverse=True)
    return [(words[columns[at]], float(values[at])) for at in order]
