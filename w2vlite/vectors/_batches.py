"""Answering any number of queries a group at a time, so that memory stays bounded."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ._filters import Filter
from ._index import VectorIndex
from ._queries import Queries, weigh_terms
from ._row_numbers import is_integer
from ._search import Neighbours, Search
from ._store import VectorStore

Group = tuple[Sequence[Any], np.ndarray, np.ndarray]  # the store's keys, and a `Ranking` of some queries

_QUERIES_AT_ONCE = 1024
_ANSWERS_AT_ONCE = 1 << 20


def answer_in_groups(
    store: VectorStore,
    positive: Sequence[Any],
    negative: Sequence[Any],
    topn: int,
    restrict_vocab: int | None,
    filters: Filter,
    ignore_missing: bool,
    index: VectorIndex | None,
) -> Iterator[Group]:
    """Yield the answers for one group of queries at a time. Each group sees one consistent state of the store."""
    size = min(_QUERIES_AT_ONCE, _ANSWERS_AT_ONCE // max(min(topn, len(store)), 1) + 1)
    for start in range(0, len(positive), size):
        group = slice(start, start + size)
        with store._store_guard.lock:
            search = Search(store, restrict_vocab, allowed=filters.allowed())
            sides = zip(positive[group], negative[group], strict=True)
            terms = [weigh_terms(store, added, subtracted, ignore_missing) for added, subtracted in sides]
            queries = Queries.of_terms(store, terms, filters.excluded(group))
        yield answer(search, queries, topn, index)


def answer(search: Search, queries: Queries, topn: int, index: VectorIndex | None) -> Group:
    """Answer queries by exact search, or with the index if there is one."""
    if not isinstance(index, VectorIndex | None):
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
