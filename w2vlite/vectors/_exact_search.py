"""Exact search for the rows that are nearest to one query, or to many in groups that bound the memory."""

import threading
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from .._native.vectors import highest, keep_best
from .._support import blas_threads, map_in_order, single_threaded_blas, whole_number
from ._keys import is_integer
from ._linalg import row_cosines, row_norms, take_rows
from ._queries import Queries, Vectors

Neighbours = list[tuple[Any, float]]
Ranking = tuple[np.ndarray, np.ndarray]  # each query's best rows and their cosines, filled up with -1 and -inf
Group = tuple[Sequence[Any], np.ndarray, np.ndarray]  # the table's keys, and a `Ranking` of some queries

_PRODUCTS_AT_ONCE = 1 << 19  # so that a block stays in the cache until it is ranked
_VALUES_AT_ONCE = 1 << 19  # so that a block's rows stay in the cache between their norms and their products
_VALUES_FOR_A_THREAD = 1 << 19
_PRODUCTS_FOR_A_THREAD = 1 << 21
# What a row costs, counted in products within a large batch: reading it in order, and copying it out of its place.
_READING_COST, _COPYING_COST = 14, 70
_QUERIES_AT_ONCE = 1024
_ANSWERS_AT_ONCE = 1 << 20


class Index(Protocol):
    """An approximate way to do what `Search.rank` does."""

    def _rank(self, search: "Search", queries: Queries, count: int) -> Ranking: ...


def unused_rows(wv: Vectors) -> np.ndarray:
    """Return the rows that no document has as its integer tag, which hold zeros."""
    return np.flatnonzero(row_norms(np.asarray(wv.vectors[: wv._key_table.numbered])) == 0)


class Search:
    """The rows that a query searches. Make it while the table is held; it then works while the table changes.

    It caches no norms, so an answer is right even after a program has written into the vectors. With `outputs`, those
    rows are searched in place of the table's, and are not scaled: each "cosine" is then an inner product.
    """

    def __init__(
        self,
        wv: Vectors,
        restrict_vocab: int | None = None,
        clip_start: int = 0,
        clip_end: int | None = None,
        allowed: np.ndarray | None = None,
        outputs: np.ndarray | None = None,
    ) -> None:
        table = wv._key_table
        table.check_rows()
        if restrict_vocab:
            clip_start, clip_end = 0, whole_number("restrict_vocab", restrict_vocab, 0)
        self.rows = range(len(table))[clip_start : clip_end or None]
        self._span, self._numbered = slice(self.rows.start, self.rows.stop), table.numbered
        self.keys, self._derived, self.by_product = table.keys, table.derived, outputs is not None
        self.vectors = np.asarray(wv.vectors if outputs is None else outputs)
        if outputs is not None and len(outputs) != len(table):
            raise ValueError("keys have been added or removed since the output vectors were trained")
        self._derived.setdefault("norms", None)  # gensim's programs may read `norms` after a query
        self.dtype = np.float32 if np.can_cast(self.vectors.dtype, np.float32) else np.float64
        filled = table.filled_mask()
        self._allowed = filled if allowed is None else allowed if filled is None else allowed & filled

    @property
    def checksum(self) -> int:
        """The CRC-32 of all the table's vectors, as they were when it was first asked for after a change."""
        if (name := "checksum of outputs" if self.by_product else "checksum") not in self._derived:
            self._derived[name] = zlib.crc32(np.ascontiguousarray(self.vectors).data)
        return self._derived[name]

    def mask(self) -> np.ndarray | None:
        """Return whether each of the table's rows may be in an answer, or None if all may."""
        if len(self.rows) == len(self.vectors):
            return self._allowed
        mask = np.zeros(len(self.vectors), bool)
        mask[self._span] = True if self._allowed is None else self._allowed[self._span]
        return mask

    def cosines(self, unit: np.ndarray) -> np.ndarray:
        """Return the similarity of a unit vector to each of `rows`."""
        vectors = self.vectors[self._span]
        threads = vectors.size // _VALUES_FOR_A_THREAD
        return row_cosines(vectors, unit, min(threads, blas_threads()) if threads > 1 else 1)

    def best(self, scores: np.ndarray, own_rows: set[int], topn: int | None) -> Any:
        """Return the `topn` keys with the highest scores, without the query's own; or all scores, if `topn` is None."""
        if topn is None:
            return scores
        if self._allowed is not None:
            scores[~self._allowed[self._span]] = -np.inf
        first, count = self.rows.start, min(int(topn) + len(own_rows), len(scores))
        found = highest(scores, count)
        if self._numbered and np.isnan(self._norms(np.array([first + place for place, _ in found], int))).any():
            scores[np.isnan(self._norms(np.asarray(self.rows), self.vectors[self._span]))] = -np.inf
            found = highest(scores, count)
        pairs = [(self.keys[first + place], score) for place, score in found if first + place not in own_rows]
        return pairs[: int(topn)]

    def _norms(self, rows: np.ndarray, vectors: np.ndarray | None = None) -> np.ndarray:
        """Return these rows' lengths. A row that no document has gets NaN, so that it is near to nothing."""
        if self.by_product:
            return np.ones(len(rows), self.dtype)
        norms = row_norms(take_rows(self.vectors, rows) if vectors is None else vectors)
        if self._numbered:
            norms[(norms == 0) & (rows < self._numbered)] = np.nan
        return norms

    def reads_every_row(self, queries: int) -> bool:
        """Return whether so many rows are allowed that reading all is quicker than picking those out."""
        allowed = len(self.rows) if self._allowed is None else int(np.count_nonzero(self._allowed[self._span]))
        return allowed * (queries + _READING_COST + _COPYING_COST) >= len(self.rows) * (queries + _READING_COST)

    def rank(self, queries: Queries, count: int) -> Ranking:
        """Return the `count` nearest rows of each query, in one pass over the rows. A row of NaN is near to nothing."""
        rows: Any = self.rows
        if self._allowed is not None and not self.reads_every_row(len(queries)):
            rows = np.flatnonzero(self._allowed[self._span]) + rows.start
        shares = (len(queries) + _READING_COST) * len(rows) // _PRODUCTS_FOR_A_THREAD if len(queries) > 1 else 0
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
        width = min(width, _VALUES_AT_ONCE // (units.shape[1] + 1) + 1)
        room = np.empty(len(queries) * width, self.dtype)
        for start in range(0, len(rows), width):
            if stop.is_set():
                break
            vectors, numbers, norms, allowed = self._block(rows[start : start + width])
            with np.errstate(invalid="ignore", over="ignore"):
                products = np.matmul(units, vectors.T, out=room[: len(units) * len(vectors)].reshape(len(units), -1))
            keep_best(best_cosines, best_rows, products, numbers, norms, allowed, queries.excluded)
        return best_rows, best_cosines

    def _block(self, rows: range | np.ndarray) -> tuple[np.ndarray, ...]:
        """Return these rows' vectors, numbers, norms and allowed flags, in the types that `keep_best` takes."""
        allowed = np.ones(len(rows), bool)
        if isinstance(rows, range):
            span, rows = slice(rows.start, rows.stop), np.arange(rows.start, rows.stop)
            vectors, allowed = self.vectors[span], allowed if self._allowed is None else self._allowed[span]
        else:
            vectors = take_rows(self.vectors, rows)
        vectors, rows = vectors.astype(self.dtype, copy=False), np.asarray(rows, np.int64)
        return vectors, rows, self._norms(rows, vectors), allowed.view(np.uint8)


def best_first(rows: np.ndarray, cosines: np.ndarray, count: int) -> Ranking:
    """Sort each query's rows, and keep the first `count`. Of equal cosines, the lower row comes first."""
    order = np.arange(len(rows))[:, np.newaxis], np.lexsort((rows, -cosines))[:, :count]
    return rows[order], cosines[order]


def best_of_scores(scores: np.ndarray, excluded: np.ndarray, count: int) -> np.ndarray:
    """Return the best columns in each row of a matrix of scores, filled up with -1. `excluded` is as in `Queries`."""
    width = scores.shape[1]
    best = np.full((len(scores), min(count, width)), -np.inf, scores.dtype)
    columns, ones = np.full(best.shape, -1, np.int64), np.ones(width, scores.dtype)
    keep_best(best, columns, scores, np.arange(width, dtype=np.int64), ones, ones.astype(np.uint8), excluded)
    return best_first(columns, best, count)[0]


def cosmul(positive: Iterable[np.ndarray], negative: Iterable[np.ndarray]) -> np.ndarray:
    """Return Levy and Goldberg's 3CosMul, from each term's cosines."""
    numerator = np.prod([(1 + cosines) / 2 for cosines in positive], axis=0)
    return numerator / (np.prod([(1 + cosines) / 2 for cosines in negative], axis=0) + 1e-6)


def group_size(topn: int, rows: int) -> int:
    """Return how many queries to answer at once."""
    return min(_QUERIES_AT_ONCE, _ANSWERS_AT_ONCE // max(min(topn, rows), 1) + 1)


def answer(search: Search, queries: Queries, topn: int, index: Index | None) -> Group:
    """Answer queries by exact search, or with the index if there is one."""
    if index is not None and not hasattr(index, "_rank"):
        raise TypeError(f"batches and filters need an indexer from build_index(), not a {type(index).__name__}")
    return search.keys, *(search.rank(queries, topn) if index is None else index._rank(search, queries, topn))


def as_pairs(groups: Iterable[Group]) -> list[Neighbours]:
    """Return a list of (key, similarity) pairs for each query."""
    return [
        [(keys[row], cosine) for row, cosine in zip(its_rows, its_cosines, strict=True) if row >= 0]
        for keys, rows, cosines in groups
        for its_rows, its_cosines in zip(rows.tolist(), cosines.tolist(), strict=True)
    ]


def as_two_arrays(groups: Iterable[Group], shape: tuple[int, int], has_integers: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the keys and the similarities, with a row for each query."""
    found, similarities = np.empty(shape, np.int64 if has_integers else object), np.full(shape, np.nan, np.float32)
    end = 0
    for keys, rows, cosines in groups:
        start, end, is_found = end, end + len(rows), rows >= 0
        distinct, places = np.unique(rows[is_found], return_inverse=True)
        its_keys = [keys[row] for row in distinct.tolist()]
        if found.dtype != object and not all(is_integer(key) and abs(int(key)) < 2**63 for key in its_keys):
            found = found.astype(object)
        part = slice(start, end), slice(rows.shape[1])
        found[part][is_found] = np.fromiter(its_keys, found.dtype, len(its_keys))[places]
        similarities[part][is_found] = cosines[is_found]
    found[np.isnan(similarities)] = None if found.dtype == object else -1
    return found, similarities
