"""Exact search for the rows that are nearest to one query, or to many."""

import threading
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._native.ranking import keep_best
from .._support import blas_threads, map_in_order, single_threaded_blas, whole_number
from ._linalg import argsort, divide_by_norms, take_rows
from ._queries import Queries
from ._store import VectorStore

Neighbours = list[tuple[Any, float]]
Ranking = tuple[np.ndarray, np.ndarray]  # each query's best rows and their cosines, filled up with -1 and -inf

_PRODUCTS_AT_ONCE = 1 << 19  # so that a block stays in the cache until it is ranked
_VALUES_COPIED_AT_ONCE = 1 << 17
_PRODUCTS_FOR_A_THREAD = 1 << 21
# What a row costs, counted in products within a large batch: reading it in order, and copying it out of its place.
_READING_COST, _COPYING_COST = 14, 70


@dataclass
class _Facts:
    """Cached results of a pass over all rows. They are valid while the store has the same `norms` and keys."""

    norms: np.ndarray
    keys_version: Any
    searchable: np.ndarray | None  # None if every row is
    checksum: int | None = None


def unused_rows(store: VectorStore) -> np.ndarray:
    """Return the rows that no document has as its integer tag, which hold zeros."""
    return np.flatnonzero(store._norms()[: store._numbered_rows] == 0)


def _facts_of(store: VectorStore) -> _Facts:
    facts, norms = store._search_facts, store._norms()
    if facts is None or facts.norms is not norms or facts.keys_version != store._keys_version:
        searchable = None
        if len(unused := unused_rows(store)) or len(store._key_rows) < len(store):
            searchable = np.zeros(len(store), bool)
            searchable[store._filled_rows()] = True
            searchable[unused] = False
        facts = store._search_facts = _Facts(norms, store._keys_version, searchable)
    return facts


class Search:
    """The rows that a query searches. Make it under the store's lock; it then works while the store changes."""

    def __init__(
        self,
        store: VectorStore,
        restrict_vocab: int | None = None,
        clip_start: int = 0,
        clip_end: int | None = None,
        allowed: np.ndarray | None = None,
    ) -> None:
        store._check_rows()
        if restrict_vocab:
            clip_start, clip_end = 0, whole_number("restrict_vocab", restrict_vocab, 0)
        self.rows = range(len(store))[clip_start : clip_end or None]
        self._span, self._facts = slice(self.rows.start, self.rows.stop), _facts_of(store)
        self.keys, self.vectors, self.norms = store._row_keys, np.asarray(store.vectors), self._facts.norms
        self.dtype = np.float32 if np.can_cast(self.vectors.dtype, np.float32) else np.float64
        searchable = self._facts.searchable
        self._allowed = searchable if allowed is None else allowed if searchable is None else allowed & searchable

    @property
    def checksum(self) -> int:
        """The CRC-32 of all the store's vectors."""
        if self._facts.checksum is None:
            self._facts.checksum = zlib.crc32(np.ascontiguousarray(self.vectors).data)
        return self._facts.checksum

    def mask(self) -> np.ndarray | None:
        """Return whether each of the store's rows may be in an answer, or None if all may."""
        if len(self.rows) == len(self.vectors):
            return self._allowed
        mask = np.zeros(len(self.vectors), bool)
        mask[self._span] = True if self._allowed is None else self._allowed[self._span]
        return mask

    def cosines(self, unit_vectors: np.ndarray) -> np.ndarray:
        """Return the similarity of a unit vector, or of each in a matrix, to each of `rows`."""
        products = unit_vectors.astype(self.dtype, copy=False) @ self.vectors[self._span].T
        return divide_by_norms(products, self.norms[self._span])

    def best(self, scores: np.ndarray, own_rows: set[int], topn: int | None) -> Any:
        """Return the `topn` keys with the highest scores, without the query's own; or all scores, if `topn` is None."""
        if topn is None:
            return scores
        if self._allowed is not None:
            scores[~self._allowed[self._span]] = -np.inf
        places = argsort(scores, int(topn) + len(own_rows), reverse=True)
        found = zip((places + self.rows.start).tolist(), scores[places].tolist(), strict=True)
        return [(self.keys[row], score) for row, score in found if row not in own_rows and score != -np.inf][
            : int(topn)
        ]

    def rank(self, queries: Queries, count: int) -> Ranking:
        """Return the `count` nearest rows of each query, in one pass over the rows. A row of NaN is near to nothing."""
        rows: Any = self.rows
        if self._allowed is not None:
            allowed, cost = self._allowed[self._span], len(queries) + _READING_COST
            if np.count_nonzero(allowed) * (cost + _COPYING_COST) < len(rows) * cost:
                rows = np.flatnonzero(allowed) + rows.start
        shares = len(queries) * len(rows) // _PRODUCTS_FOR_A_THREAD if len(queries) > 1 else 0
        threads, stop = min(shares, blas_threads()) if shares > 1 else 1, threading.Event()
        if threads == 1:
            return best_first(*self._scan(queries, count, rows, stop), count)
        parts = [rows[len(rows) * part // threads : len(rows) * (part + 1) // threads] for part in range(threads)]
        with single_threaded_blas():  # so that each thread ranks the products that it has just made
            heaps = list(map_in_order(lambda part: self._scan(queries, count, part, stop), parts, threads, 0, stop.set))
        found, cosines = map(np.hstack, zip(*heaps, strict=True))
        return best_first(found, cosines, count)

    def _scan(self, queries: Queries, count: int, rows: range | np.ndarray, stop: threading.Event) -> Ranking:
        shape, units = (len(queries), max(min(count, len(rows)), 1)), queries.units.astype(self.dtype, copy=False)
        best_rows, best_cosines = np.full(shape, -1, np.int64), np.full(shape, -np.inf, self.dtype)
        width = min(_PRODUCTS_AT_ONCE // len(queries), len(rows)) or 1
        if not isinstance(rows, range) or self.vectors.dtype != self.dtype:
            width = min(width, _VALUES_COPIED_AT_ONCE // (units.shape[1] + 1) + 1)
        room = np.empty(len(queries) * width, self.dtype)
        for start in range(0, len(rows), width):
            if stop.is_set():
                break
            vectors, numbers, norms, allowed = self._block(rows[start : start + width])
            products = np.matmul(units, vectors.T, out=room[: len(units) * len(vectors)].reshape(len(units), -1))
            keep_best(best_cosines, best_rows, products, numbers, norms, allowed, queries.excluded)
        return best_rows, best_cosines

    def _block(self, rows: range | np.ndarray) -> tuple[np.ndarray, ...]:
        """Return these rows' vectors, numbers, norms and allowed flags, in the types that `keep_best` takes."""
        allowed = np.ones(len(rows), bool)
        if isinstance(rows, range):
            span, rows = slice(rows.start, rows.stop), np.arange(rows.start, rows.stop)
            vectors, norms = self.vectors[span], self.norms[span]
            allowed = allowed if self._allowed is None else self._allowed[span]
        else:
            vectors, norms = take_rows(self.vectors, rows), self.norms[rows]
        norms, rows = np.ascontiguousarray(norms, self.dtype), np.asarray(rows, np.int64)
        return vectors.astype(self.dtype, copy=False), rows, norms, allowed.view(np.uint8)


def best_first(rows: np.ndarray, cosines: np.ndarray, count: int) -> Ranking:
    """Sort each query's rows, and keep the first `count`. Of equal cosines, the lower row comes first."""
    order = np.arange(len(rows))[:, np.newaxis], np.lexsort((rows, -cosines))[:, :count]
    return rows[order], cosines[order]


def cosmul(positive: Iterable[np.ndarray], negative: Iterable[np.ndarray]) -> np.ndarray:
    """Return Levy and Goldberg's 3CosMul, from each term's cosines."""
    numerator = np.prod([(1 + cosines) / 2 for cosines in positive], axis=0)
    return numerator / (np.prod([(1 + cosines) / 2 for cosines in negative], axis=0) + 1e-6)
