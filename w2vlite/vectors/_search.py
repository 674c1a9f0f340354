"""Finding the rows that are nearest to one query, or to many."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._support import whole_number
from ._linalg import argsort, divide_by_norms
from ._store import VectorStore

Neighbours = list[tuple[Any, float]]

QUERIES_AT_ONCE = 512
_ROWS_AT_ONCE = 4096  # so that a block of scores stays in the cache while it is scanned


def unused_rows(store: VectorStore) -> np.ndarray:
    """The rows that no document has as its integer tag, which hold zeros."""
    return np.flatnonzero(store._norms()[: store._numbered_rows] == 0)


class Search:
    """The rows that a query searches. Make it under the store's lock; it then works while the store changes."""

    def __init__(
        self, store: VectorStore, restrict_vocab: int | None, clip_start: int = 0, clip_end: int | None = None
    ) -> None:
        store._check_rows()
        if restrict_vocab:
            clip_start, clip_end = 0, whole_number("restrict_vocab", restrict_vocab, 0)
        self.rows = range(len(store))[clip_start : clip_end or None]
        searched = slice(self.rows.start, self.rows.stop)
        self._vectors, self._norms = np.asarray(store.vectors[searched]), store._norms()[searched]
        self._index_to_key, self._key_rows = store.index_to_key, store._key_rows
        self._reserved_count = max(len(store) - len(self._key_rows), 0)
        unused = unused_rows(store)
        self._unused = unused[(unused >= self.rows.start) & (unused < self.rows.stop)] - self.rows.start

    def cosines(self, unit_vectors: np.ndarray) -> np.ndarray:
        """The similarity of a unit vector, or of each in a matrix, to each of the rows."""
        dtype = np.result_type(self._vectors, np.float32)
        return divide_by_norms(unit_vectors.astype(dtype, copy=False) @ self._vectors.T, self._norms)

    def best(self, scores: np.ndarray, own_rows: set[int], topn: int | None) -> Any:
        """The `topn` keys with the highest scores, without the query's own; or all scores, if `topn` is None."""
        if topn is None:
            return scores
        scores[self._unused] = -np.inf
        places = argsort(scores, int(topn) + len(own_rows) + self._reserved_count, reverse=True)
        return self._neighbours(places, scores[places], own_rows)[: int(topn)]

    def best_for_each(self, queries: np.ndarray, own_rows: Iterable[set[int]], topn: int) -> list[Neighbours]:
        """`best` for each of these unit vectors, in one pass over the rows."""
        norms = self._norms.copy() if len(self._unused) else self._norms
        norms[self._unused] = np.nan
        found = _best_rows(queries, self._vectors, norms, topn + max(map(len, own_rows)) + self._reserved_count)
        return [
            self._neighbours(places, cosines, own)[:topn] for places, cosines, own in zip(*found, own_rows, strict=True)
        ]

    def _neighbours(self, places: np.ndarray, scores: np.ndarray, own_rows: set[int]) -> Neighbours:
        return [
            (self._index_to_key[row], score)
            for row, score in zip((places + self.rows.start).tolist(), scores.tolist(), strict=True)
            if row not in own_rows and score != -np.inf and self._index_to_key[row] in self._key_rows
        ]


def cosmul(positive: Iterable[np.ndarray], negative: Iterable[np.ndarray]) -> np.ndarray:
    """Levy and Goldberg's 3CosMul, from each term's cosines."""
    numerator = np.prod([(1 + cosines) / 2 for cosines in positive], axis=0)
    return numerator / (np.prod([(1 + cosines) / 2 for cosines in negative], axis=0) + 1e-6)


def _best_rows(queries: np.ndarray, matrix: np.ndarray, norms: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each unit query, the `count` rows with the highest cosines, best first, and those cosines.

    Where NaN leaves too few, the rest have the cosine -inf.
    """
    count = min(count, len(matrix))
    rows, cosines = np.zeros((len(queries), count), np.int64), np.full((len(queries), count), -np.inf, queries.dtype)
    block_rows = max(_ROWS_AT_ONCE, count)
    for start in range(0, len(matrix), block_rows):
        block_norms = norms[start : start + block_rows]
        scores = queries @ matrix[start : start + block_rows].T
        scores /= np.where(block_norms == 0, 1, block_norms)
        # After the first block, few scores beat those in hand, so one comparison does most of the work.
        if start:
            hits = np.flatnonzero(scores > cosines[:, -1:])
        else:
            floor = np.partition(np.fmax(scores, -np.inf), -count, axis=1)[:, -count, np.newaxis]
            hits = np.flatnonzero(scores >= floor)
        hit_queries, hit_rows = np.divmod(hits, scores.shape[1])
        rows, cosines = _merged(rows, cosines, hit_queries, hit_rows + start, scores.ravel()[hits])
    return rows, cosines


def _merged(
    rows: np.ndarray, cosines: np.ndarray, queries: np.ndarray, new_rows: np.ndarray, new_cosines: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    query_count, count = rows.shape
    queries = np.concatenate([np.repeat(np.arange(query_count), count), queries])
    rows, cosines = np.append(rows, new_rows), np.append(cosines, new_cosines)
    order = np.lexsort([-cosines, queries])
    kept = order[np.searchsorted(queries[order], np.arange(query_count))[:, np.newaxis] + np.arange(count)]
    return rows[kept], cosines[kept]
