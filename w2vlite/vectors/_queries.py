"""From the terms that users give to the vectors that are searched for."""

import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .._support import as_list, is_column, only_column, plain_value, quoted
from ._linalg import take_rows, unit_rows
from ._table import Table

Terms = list[tuple[Any, float]]  # keys or arrays, each with its weight


class Vectors(Protocol):
    """What queries need of `KeyedVectors`. A subclass of that may give vectors to keys that have no row."""

    vector_size: int
    vectors: Any

    @property
    def _key_table(self) -> Table: ...

    def get_vector(self, key: Any, norm: bool = False) -> np.ndarray: ...

    def get_index(self, key: Any, default: Any = None) -> int: ...

    def __contains__(self, key: Any) -> bool: ...

    def _overrides(self, name: str) -> bool: ...


def list_queries(queries: Any) -> Any:
    """Return a batch of queries as a list, or as the array that it is, which takes less memory."""
    queries = queries.values() if isinstance(queries, Mapping) else only_column("the queries", queries)
    return np.asarray(queries) if isinstance(queries, np.ndarray) else as_list(queries)


def list_terms(wv: Vectors, terms: Any) -> list[Any]:
    """Return one term or several as a list. An array is one vector, unless it holds integers and so do the keys."""
    if (terms := plain_value(terms)) is None:
        return []
    if isinstance(terms, np.ndarray):
        is_basket = terms.dtype.kind in "USO" or (terms.dtype.kind in "iu" and wv._key_table.takes_integers())
        return list(terms) if terms.ndim != 1 else terms.tolist() if is_basket else [terms]
    return [terms] if wv._key_table.is_one_key(terms) else as_list(terms) if is_column(terms) else list(terms)


def weigh_terms(wv: Vectors, positive: Any, negative: Any, ignore_missing: bool) -> Terms:
    """Return a query's terms. With `ignore_missing`, it has none left if all of its positive terms are unknown."""
    weighted = []
    for side, weight in ((positive, 1.0), (negative, -1.0)):
        given = list_terms(wv, side)
        for term in given:
            is_bare = isinstance(term, np.ndarray) or wv._key_table.is_one_key(term)
            if not is_bare and (len(term) != 2 or not isinstance(term[1], numbers.Real)):
                raise TypeError(f"a term must be a key, an array or a (term, weight) pair, not {quoted(term)}")
            pair = (term, weight) if is_bare else (term[0], term[1])
            if not ignore_missing or isinstance(pair[0], np.ndarray) or pair[0] in wv:
                weighted.append(pair)
            elif _in_other_type(pair[0]) in wv._key_table.rows:
                wv._key_table.check_key_type("the query", pair[0])
        if given and not weighted:
            break
    if not (weighted or ignore_missing):
        raise ValueError("cannot compute a mean with no input")
    return weighted


def _in_other_type(key: Any) -> Any:
    return int(key) if isinstance(key, str) and key.isdecimal() and len(key) < 100 else str(key)


def vector_of(wv: Vectors, term: Any, norm: bool) -> np.ndarray:
    """Return a key's vector, scaled to length 1 if `norm`, or an array as it is."""
    if not isinstance(term, np.ndarray):
        return wv.get_vector(term, norm)
    if term.shape != (wv.vector_size,):
        raise ValueError(f"expected a vector of size {wv.vector_size}, not an array of shape {term.shape}")
    return term


def check_finite(result: Any, terms: Any) -> Any:
    """Return what was worked out from a query's terms, unless it shows that one of them holds NaN or infinity."""
    if not np.isfinite(result).all():
        raise ValueError(f"a vector of the query {quoted(terms)} holds NaN or infinity, as after training has diverged")
    return result


def row_of(wv: Vectors, term: Any) -> int:
    """Return a key's row, or -1 for a term that has none."""
    return -1 if isinstance(term, np.ndarray) else wv.get_index(term, -1)


@dataclass(frozen=True)
class Queries:
    """Unit vectors to search for, and the rows that the answer to each must not have."""

    units: np.ndarray  # NaN for a query without terms
    excluded: np.ndarray  # (query << 32) + row, in ascending order

    @classmethod
    def of_terms(cls, wv: Vectors, queries: Sequence[Terms], excluded: Sequence[np.ndarray] = ()) -> "Queries":
        """Sum each query's terms. Its own keys are excluded, as well as its rows in `excluded`."""
        terms = [pair for query in queries for pair in query]
        owners = np.repeat(np.arange(len(queries), dtype=np.int64), list(map(len, queries)))
        rows = np.array([row_of(wv, term) for term, _ in terms], np.int64)
        sums = np.zeros((len(queries), wv.vector_size), np.result_type(wv._key_table.any_matrix, np.float32))
        is_stored = (rows >= 0) & (not wv._overrides("get_vector"))
        for place in np.flatnonzero(~is_stored).tolist():
            sums[owners[place]] += terms[place][1] * vector_of(wv, terms[place][0], True)
        vectors, stored = np.asarray(wv.vectors), rows[is_stored]
        weights = np.array([weight for _, weight in terms], sums.dtype)[is_stored]
        bounds = np.searchsorted(owners[is_stored], np.arange(len(queries) + 1)).tolist()
        with np.errstate(invalid="ignore"):
            for total, start, end in zip(sums, bounds, bounds[1:], strict=False):
                own = take_rows(vectors, stored[start:end])
                total += weights[start:end].dot(unit_rows(own))
        check_finite(sums, [term for term, _ in queries[int(np.isfinite(sums).all(axis=1).argmin())]])
        sums[[not query for query in queries]] = np.nan
        pairs = [((owners << 32) + rows)[rows >= 0], *(each + (query << 32) for query, each in enumerate(excluded))]
        return cls(unit_rows(sums), np.sort(np.concatenate(pairs)))

    def __len__(self) -> int:
        return len(self.units)

    def select(self, chosen: np.ndarray) -> "Queries":
        """Return the queries for which a mask is true."""
        owners, rows = np.divmod(self.excluded, 1 << 32)
        numbers = np.cumsum(chosen, dtype=np.int64) - 1
        return Queries(self.units[chosen], ((numbers[owners] << 32) + rows)[chosen[owners]])

    def excludes(self, rows: np.ndarray) -> np.ndarray:
        """Return whether each of these rows is excluded, given some rows for each query."""
        pairs = rows + (np.arange(len(self), dtype=np.int64) << 32)[:, np.newaxis]
        return self.excluded.searchsorted(pairs, "right") > self.excluded.searchsorted(pairs)
