"""`allow` and `exclude`: from keys or masks to rows."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._support import as_list, is_missing, only_column, plain_value
from ._store import VectorStore


class Filter:
    """Reads both arguments once. With `query_count`, `exclude` may have an entry for each of that many queries."""

    def __init__(
        self, store: VectorStore, allow: Any, exclude: Any, ignore_missing: bool, query_count: int | None = None
    ) -> None:
        self._store, self._ignore_missing = store, ignore_missing
        self._allow, self._exclude, self._for_each = self._read("allow", allow), self._read("exclude", exclude), []
        if query_count is not None and isinstance(self._exclude, list) and self._has_lists(self._exclude):
            self._exclude, self._for_each = None, self._exclude
            if len(self._for_each) != query_count:
                raise ValueError(f"exclude has {len(self._for_each)} lists for {query_count} queries")
        self._mask: tuple[Any, np.ndarray | None] = None, None  # with the version of the keys that it is for

    def allowed(self) -> np.ndarray | None:
        """Return a mask of the rows that any answer may have, or None if it may have all."""
        if self._mask[0] != self._store._keys_version:
            mask = None if self._allow is None else self._as_mask("allow", self._allow)
            if self._exclude is not None:
                kept = ~self._as_mask("exclude", self._exclude)
                mask = kept if mask is None else mask & kept
            self._mask = self._store._keys_version, mask
        return self._mask[1]

    def excluded(self, queries: slice) -> list[np.ndarray]:
        """Return the rows that each of these queries excludes for itself."""
        return [self._own_rows(plain_value(entry)) for entry in self._for_each[queries]]

    def _own_rows(self, entry: Any) -> np.ndarray:
        if is_missing(entry):  # as pandas has for a user without purchases
            return np.zeros(0, np.int64)
        if self._store._is_one_key(entry):
            raise TypeError(
                f"exclude must hold either keys or a list for each query, but has {entry!r:.60} among lists"
            )
        values = self._read("exclude", entry)
        return (
            self._rows("exclude", values) if isinstance(values, list) else self._checked("exclude", values).nonzero()[0]
        )

    def _read(self, name: str, given: Any) -> Any:
        """Read a filter as None, a boolean array or a list of keys."""
        if given is None:
            return None
        if isinstance(given, bool | np.bool_) or callable(given) or hasattr(given, "tocsr"):
            raise TypeError(f"{name} must be keys, or a boolean mask over the rows, not {given!r:.80}")
        if self._store._is_one_key(given):
            return [given]
        given = only_column(name, given)
        if getattr(given, "ndim", 1) > 1:
            return list(given)
        if getattr(getattr(given, "dtype", None), "type", None) is np.bool_ and not hasattr(given.dtype, "na_value"):
            return np.ascontiguousarray(given)
        values = as_list(given)
        if values and all(isinstance(value, bool | np.bool_) for value in values):
            return np.array(values)
        if len(values) == len(self._store) > 2 and all(
            (np.isscalar(value) and value in (0, 1)) or is_missing(value) for value in values
        ):
            raise TypeError(f"{name} looks like a mask, but has other values than True and False; use astype(bool)")
        return values

    def _has_lists(self, values: list[Any]) -> bool:
        kinds = {
            kind for kind in set(map(type, values)) if issubclass(kind, Iterable) and not issubclass(kind, str | bytes)
        }
        return bool(kinds) and not all(map(self._store._is_one_key, values))

    def _as_mask(self, name: str, values: Any) -> np.ndarray:
        if not isinstance(values, list):
            return self._checked(name, values)
        mask = np.zeros(len(self._store), bool)
        mask[self._rows(name, values)] = True
        return mask

    def _checked(self, name: str, mask: np.ndarray) -> np.ndarray:
        if len(mask) != len(self._store):
            raise ValueError(f"{name} is a mask of {len(mask):,} values, but there are {len(self._store):,} rows")
        return mask

    def _rows(self, name: str, keys: list[Any]) -> np.ndarray:
        store = self._store
        try:
            rows = np.fromiter(map(store._key_rows.get, keys, itertools.repeat(-1)), np.int64, len(keys))
        except TypeError as error:
            hint = "only exclude, in most_similar_batch, can have a list for each query"
            raise TypeError(f"{name} must hold keys ({error}); {hint}") from None
        for place in np.flatnonzero(rows < 0).tolist():
            rows[place] = store.get_index(key := keys[place], -1)
            if not (self._ignore_missing or key in store):
                raise KeyError(f"{name} has the unknown key {key!r:.80}; ignore_missing=True skips such keys")
        return rows[rows >= 0]
