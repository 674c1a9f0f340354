"""`allow` and `exclude`: from keys or masks to rows."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from .._support import as_list, is_missing, is_only_numbered, labels_of, matched, only_column, plain_value, quoted
from ._queries import Vectors


class KeySet:
    """Many `keys`, to pass to query after query as `allow` or `exclude`. Only the first query has to look them up.

    It works with any vectors or recommender, and looks the keys up again when those have changed.
    """

    __module__ = "w2vlite"

    def __init__(self, keys: Iterable[Any]) -> None:
        self._keys = [keys] if isinstance(keys, str | bytes) else as_list(only_column("keys", keys))
        if isinstance(keys, Mapping) or any(isinstance(key, bool) for key in self._keys):
            raise TypeError("a KeySet takes a list of keys, not a mask or a dict")
        self._last: tuple[Any, bool, Any] = None, False, None  # `key_facts`, `ignore_missing`, and the mask for those

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys)


class Filter:
    """Reads both arguments once. With a `batch` of queries and its size, `exclude` may have an entry for each."""

    def __init__(
        self, wv: Vectors, allow: Any, exclude: Any, ignore_missing: bool, batch: tuple[Any, int] | None = None
    ) -> None:
        self._wv, self._table = wv, wv._key_table
        self._ignore_missing, self._for_each = ignore_missing, []
        if batch and labels_of(exclude) is not None and self._has_lists(list(_values_of("exclude", exclude))):
            self._for_each, exclude = list(_values_of("exclude", matched("exclude", exclude, batch[0]))), None
        self._allow, self._exclude = self._read("allow", allow), self._read("exclude", exclude)
        if batch and isinstance(self._exclude, list) and self._has_lists(self._exclude):
            self._exclude, self._for_each = None, self._exclude
        if batch and self._for_each and len(self._for_each) != batch[1]:
            raise ValueError(f"exclude has {len(self._for_each)} lists for {batch[1]} queries")
        self._mask: tuple[Any, np.ndarray | None] = None, None  # with the `key_facts` of the keys that it is for

    def allowed(self) -> np.ndarray | None:
        """Return a mask of the rows that any answer may have, or None if it may have all."""
        if self._mask[0] is not self._table.key_facts:
            mask = None if self._allow is None else self._as_mask("allow", self._allow)
            if self._exclude is not None:
                kept = ~self._as_mask("exclude", self._exclude)
                mask = kept if mask is None else mask & kept
            self._mask = self._table.key_facts, mask
        return self._mask[1]

    def excluded(self, queries: slice) -> list[np.ndarray]:
        """Return the rows that each of these queries excludes for itself."""
        return [self._own_rows(plain_value(entry)) for entry in self._for_each[queries]]

    def _own_rows(self, entry: Any) -> np.ndarray:
        if is_missing(entry):  # as pandas has for a user without purchases
            return np.zeros(0, np.int64)
        if self._table.is_one_key(entry):
            raise TypeError(
                f"exclude must hold either keys or a list for each query, but has {quoted(entry)} among lists"
            )
        values = self._read("exclude", entry)
        if isinstance(values, list):
            return self._rows("exclude", values)
        return np.flatnonzero(self._as_mask("exclude", values))

    def _read(self, name: str, given: Any) -> Any:
        """Read a filter as None, a boolean array, a `KeySet` or a list of keys."""
        if given is None or isinstance(given, KeySet):
            return given
        if isinstance(given, bool | np.bool_) or callable(given) or hasattr(given, "tocsr"):
            raise TypeError(f"{name} must be keys, or a boolean mask over the rows, not {quoted(given)}")
        if self._table.is_one_key(given):
            return [given]
        given = only_column(name, given)
        if getattr(given, "ndim", 1) > 1:
            return list(given)
        if getattr(getattr(given, "dtype", None), "type", None) is np.bool_ and not hasattr(given.dtype, "na_value"):
            return self._chosen(name, given, np.ascontiguousarray(given))
        values = as_list(_values_of(name, given))
        if values and all(isinstance(value, bool | np.bool_) for value in values):
            return self._chosen(name, given, np.array(values))
        if isinstance(given, Mapping):
            if all(value is None for value in values):  # an ordered set, from dict.fromkeys
                return list(given)
            raise TypeError(
                f"{name} is a dict, so it must hold True or False for each key; for all its keys, use list()"
            )
        is_like_mask = len(values) == len(self._table) or (hasattr(given, "iloc") and not is_only_numbered(given))
        is_like_mask &= len(values) > 2 and all(is_missing(v) or (np.isscalar(v) and v in (0, 1)) for v in values)
        if is_like_mask or any(isinstance(value, bool | np.bool_) for value in values):
            raise TypeError(f"{name} looks like a mask, but has other values than True and False; use astype(bool)")
        return values

    def _chosen(self, name: str, given: Any, mask: np.ndarray) -> Any:
        """Return the labels for which a mask is true or, if it has no labels that could be keys, the mask itself."""
        table = self._table
        if is_only_numbered(given) and not (table.takes_integers() and len(mask) != len(table)):
            if not table.takes_integers() or not all(map(table.rows.__contains__, range(len(mask)))):
                return mask
            if any(table.rows[row] != row for row in range(len(mask))):
                raise ValueError(
                    f"{name} has the index 0, 1, 2 ..., which could be its keys or the rows; "
                    f"pass {name}.index[{name}] for the keys, or {name}.to_numpy() for the rows"
                )
        if (labels := labels_of(given)) is None:
            return mask
        table.check_key_type(name, next(iter(labels), None))
        return list(itertools.compress(labels, mask.tolist()))

    def _has_lists(self, values: list[Any]) -> bool:
        kinds = set(map(type, values))  # which spares a long list of plain keys the slower test
        has_collections = any(issubclass(kind, Iterable) and not issubclass(kind, str | bytes) for kind in kinds)
        return has_collections and not all(map(self._table.is_one_key, values))

    def _as_mask(self, name: str, values: Any) -> np.ndarray:
        if isinstance(values, KeySet):
            facts, ignored_missing, mask = values._last
            if facts is not self._table.key_facts or ignored_missing != self._ignore_missing:
                mask = self._as_mask(name, values._keys)
                values._last = self._table.key_facts, self._ignore_missing, mask
        elif isinstance(values, list):
            mask = np.zeros(len(self._table), bool)
            mask[self._rows(name, values)] = True
        elif len(mask := values) != len(self._table):
            raise ValueError(f"{name} is a mask of {len(mask):,} values, but there are {len(self._table):,} rows")
        return mask

    def _rows(self, name: str, keys: list[Any]) -> np.ndarray:
        table = self._table
        try:
            rows = np.fromiter(map(table.rows.get, keys, itertools.repeat(-1)), np.int64, len(keys))
        except TypeError as error:
            hint = "only exclude, in most_similar_batch, can have a list for each query"
            raise TypeError(f"{name} must hold keys ({error}); {hint}") from None
        unknown = [keys[place] for place in np.flatnonzero(rows < 0).tolist()]
        for key in {type(key): key for key in unknown}.values():
            table.check_key_type(name, key)
        for key in () if self._ignore_missing else unknown:
            if key not in self._wv:
                raise KeyError(f"{name} has the unknown key {quoted(key)}; ignore_missing=True skips such keys")
        return rows[rows >= 0]


def _values_of(name: str, given: Any) -> Any:
    return given.values() if isinstance(given, Mapping) else only_column(name, given)
