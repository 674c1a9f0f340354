"""Adds, removes and saves keys, with their vectors and attributes.

Every change first builds what it needs, and then commits it in one step under the store's lock.
"""

import copy
import itertools
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._support import Change
from ._attributes import column_type, resized, with_values
from ._initial import prep_vectors
from ._linalg import divide_by_norms, row_norms
from ._ngrams import Ngrams
from ._packed_keys import PackedKeys, PackedRows, pack_keys
from ._table import VectorTable, version_numbers


def key_tables(keys: list[Any]) -> dict[str, Any]:
    """Return the attributes of a store whose rows have these keys."""
    return {
        "index_to_key": keys,
        "key_to_index": dict(zip(keys, range(len(keys)), strict=True)),
        "next_index": len(keys),
    }


class VectorStore(VectorTable):
    """A mapping from keys to vectors, without the similarity queries of `KeyedVectors`."""

    def __getitem__(self, key_or_keys: Any) -> np.ndarray:
        if self._is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        keys = list(key_or_keys)
        with self._store_guard.lock:
            if keys and self._overrides("get_vector"):
                return np.array([self.get_vector(key) for key in keys])
            return self._rows([self.get_index(key) for key in keys])  # the same result, ten times as fast

    def __setitem__(self, keys: Any, weights: Any) -> None:
        self.add_vectors(keys, weights, replace=True)

    def __delitem__(self, keys: Any) -> None:
        self.remove_words(keys)

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1, in place."""
        with self._store_guard.lock:
            self._begin_normalizing().commit()

    def set_vecattr(self, key: Any, attr: str, val: Any) -> None:
        """Set one of the key's attributes. A new attribute is 0 for all other keys."""
        with self._store_guard.lock:
            self._setting_attributes(self.get_index(key), {attr: val}).commit()

    def allocate_vecattrs(self, attrs: Sequence[str] | None = None, types: Sequence[Any] | None = None) -> None:
        """Make the named attributes, by default all, exist for every key."""
        if attrs is not None and (types is None or len(types) != len(attrs)):
            raise TypeError("allocate_vecattrs needs one type for each attribute")
        empty = {attr: np.zeros(0, column_type(kind)) for attr, kind in zip(attrs or (), types or (), strict=True)}
        with self._store_guard.lock:
            columns = self.expandos if attrs is None else {attr: self.expandos.get(attr, empty[attr]) for attr in empty}
            self.expandos.update({attr: resized(column, len(self)) for attr, column in columns.items()})

    def resize_vectors(self, seed: Any = 0) -> None:
        """Give random vectors to the keys that have none yet."""
        with self._store_guard.lock:
            if self.vectors.shape == (len(self), self.vector_size):
                self.allocate_vecattrs()
                return
            vectors = prep_vectors((len(self), self.vector_size), self.vectors[: len(self)], seed)
            change = self._begin_replacement(vectors=vectors, **self._grown_locks(len(self)))
            change.update(self.expandos, self._attribute_columns(len(self))).commit()

    def sort_by_descending_frequency(self) -> None:
        """Order the keys by falling count; among equal counts, the last comes first."""
        with self._store_guard.lock:
            if len(self):
                if "count" not in self.expandos:
                    raise KeyError("these keys have no counts to sort by; give them some with set_vecattr")
                self._keep_rows(np.argsort(resized(self.expandos["count"], len(self)), kind="stable")[::-1])

    def add_vector(self, key: Any, vector: Any) -> int:
        """Store one vector, in a reserved row if there is one, and return its row."""
        with self._store_guard.lock:
            if key not in (rows := self._key_rows):
                if len(rows) >= len(self):
                    warnings.warn(
                        "Adding vectors one at a time copies all of them each time; "
                        "use add_vectors, or reserve rows with KeyedVectors(vector_size, count=...).",
                        stacklevel=2,
                    )
                elif not self._overrides("add_vectors") and self._fill_next_row(key, vector):
                    return self.key_to_index[key]
            self.add_vectors([key], [vector], replace=True)
            return self._key_rows[key]

    def add_vectors(
        self, keys: Any, weights: Any, extras: Mapping[str, Sequence[Any]] | None = None, replace: bool = False
    ) -> None:
        """Store vectors, with any attributes from `extras`.

        Existing keys are left unchanged unless `replace` is true.
        """
        self._add_with_locks(self._as_keys(keys), weights, extras or {}, replace)

    def remove_words(self, words: Any) -> None:
        """Remove keys with their vectors and attributes.

        The other keys keep their order, and reserved rows are dropped.
        """
        words = self._as_keys(words)
        with self._store_guard.lock:
            stays = np.ones(len(self), bool)
            stays[[self.get_index(word) for word in words]] = False
            self._keep_rows(np.flatnonzero(stays))

    def _begin_write(self, vectors: np.ndarray, rows: Any, keys: Sequence[Any], values: np.ndarray) -> Change:
        """Begin a change that writes these keys' vectors into their rows of the matrix from `_writable_vectors`."""
        is_same = vectors is self.vectors
        change = Change().assign(self, _derived={}) if is_same else self._begin_replacement(vectors=vectors)
        return change.write(vectors, rows, values)

    def _begin_normalizing(self) -> Change:
        vectors = self._writable_vectors(len(self.vectors))
        units = divide_by_norms(vectors, row_norms(vectors)[:, np.newaxis])
        return self._begin_write(vectors, slice(None), self.index_to_key, units)

    def _writable_vectors(self, length: int) -> np.ndarray:
        """Return the matrix itself, or a copy if it needs more rows or floating-point values."""
        vectors = self.vectors
        if length > len(vectors):
            vectors = np.concatenate([vectors, np.zeros((length - len(vectors), self.vector_size), vectors.dtype)])
        if not vectors.flags.writeable:
            raise ValueError("the vectors are read-only; load them without mmap='r' to change them")
        return vectors if vectors.dtype.kind == "f" else vectors.astype(np.float32)

    def _add_with_locks(
        self,
        keys: list[Any],
        weights: Any,
        extras: Mapping[str, Sequence[Any]],
        replace: bool,
        lock_factors: Mapping[Any, float] | None = None,
    ) -> None:
        """Add vectors as `add_vectors` does, and set the lock factors of any keys in the same step."""
        weights = self._as_rows(weights, len(keys))
        if any(len(values) != len(keys) for values in extras.values()):
            raise ValueError(f"each of extras must have one value for each of the {len(keys)} keys")
        with self._store_guard.lock:
            positions: dict[Any, int] = {}  # where in `keys` each key that is to be stored has its data
            known = self._key_rows
            for position, key in enumerate(keys):
                if replace or (key not in positions and key not in known):
                    positions[key] = position
            if not positions and not lock_factors:
                return
            self._check_rows()
            new_rows = self._free_rows([key for key in positions if key not in known])
            length = max(len(self), max(new_rows.values(), default=-1) + 1)

            def rows_of(keys: Iterable[Any]) -> list[int]:
                return [new_rows[key] if key in new_rows else known[key] for key in keys]

            rows, vectors = rows_of(positions), self._writable_vectors(length)
            change = self._begin_write(vectors, rows, list(positions), weights[list(positions.values())])
            if new_rows:
                self._add_keys(change, new_rows, length)
            for attr, values in extras.items():
                chosen = list(map(list(values).__getitem__, positions.values()))
                change.update(self.expandos, {attr: with_values(change, self.expandos.get(attr), length, rows, chosen)})
            if lock_factors:
                self._set_locks(change, length, rows_of(lock_factors), lock_factors)
            change.commit()

    def _set_locks(self, change: Change, length: int, rows: list[int], factors: Mapping[Any, float]) -> None:
        locks = self._lock_for_each_word(length)
        change.write(locks, rows, np.array(list(factors.values()), np.float32)).assign(self, vectors_lockf=locks)

    def _take_over(self, keys: list[Any], weights: np.ndarray, lock_factors: dict[Any, float]) -> None:
        """Store vectors and set lock factors, in one step unless a subclass has its own way to store them."""
        if lock_factors:
            self._store_guard.check_not_training()  # the kernel has its own copy of them
        if self._overrides("add_vectors"):
            self.add_vectors(keys, weights, replace=True)
            keys, weights = [], weights[:0]
        self._add_with_locks(keys, weights, {}, True, lock_factors)

    def _begin_adopting(self, other: "VectorStore") -> Change:
        """Begin a change that gives this store all that another holds."""
        return self._begin_replacement(
            **{name: value for name, value in other.__getstate__().items() if name != "norms"}
        )

    def _overrides(self, name: str) -> bool:
        return vars(self).get(name, getattr(type(self), name)) is not getattr(VectorStore, name)

    def _fill_next_row(self, key: Any, vector: Any) -> bool:
        """Store a vector quickly in the usual case of `add_vector`. Return False if this is another case."""
        keys, vectors, row = self.index_to_key, self.vectors, self.next_index
        is_free = row == len(self.key_to_index) and keys[row] is None and None not in self.key_to_index
        is_plain = type(vector) is np.ndarray and (vector.dtype, vector.shape) == (vectors.dtype, vectors.shape[1:])
        if not (is_free and is_plain and len(vectors) == len(keys) and vectors.flags.writeable):
            return False
        change = Change().extend(self.key_to_index, {key: row}).write(keys, row, key).write(vectors, row, vector)
        change.assign(self, _derived={}, next_index=row + 1, **self._next_version([key], len(keys))).commit()
        return True

    def _free_rows(self, keys: list[Any]) -> dict[Any, int]:
        """Return a row for each of these new keys: first the reserved rows, and then rows past the end."""
        size, first = len(self), min(self.next_index, len(self.key_to_index), len(self))
        reserved = (
            row
            for row in itertools.chain(range(first, size), range(first))
            if self.index_to_key[row] is None and self.key_to_index.get(None) != row
        )
        rows = itertools.chain(itertools.islice(reserved, max(size - len(self._key_rows), 0)), itertools.count(size))
        return dict(zip(keys, rows, strict=False))

    def _add_keys(self, change: Change, new_rows: dict[Any, int], length: int) -> None:
        self._store_guard.check_not_training()
        size = len(self)
        change.extend(self.key_to_index, new_rows)
        change.assign(self, next_index=next(reversed(new_rows.values())) + 1, **self._next_version(new_rows, length))
        for key, row in itertools.takewhile(lambda item: item[1] < size, new_rows.items()):
            change.write(self.index_to_key, row, key)
        if length > size:
            change.extend(self.index_to_key, list(new_rows)[size - length :])
            change.assign(self, **self._grown_locks(length)).update(self.expandos, self._attribute_columns(length))

    def _keep_rows(self, rows: np.ndarray) -> None:
        """Keep only these rows, in this order, and no reserved ones."""
        rows = rows[np.isin(rows, self._filled_rows())]
        kept = key_tables([self.index_to_key[row] for row in rows.tolist()])
        kept["expandos"] = {attr: column[rows] for attr, column in self._attribute_columns(len(self)).items()}
        if self._has_vectors:  # a vocabulary is sorted before it has vectors
            self._check_rows()
            kept |= self._matrices_of(rows)
        if np.size(getattr(self, "vectors_lockf", ())) > 1:
            kept["vectors_lockf"] = np.resize(self.vectors_lockf, len(self))[rows]
        self._begin_replacement(**kept).commit()

    def _setting_attributes(self, row: int, values: Mapping[str, Any]) -> Change:
        change, length = Change(), max(len(self), row + 1)
        columns = {attr: with_values(change, self.expandos.get(attr), length, [row], [values[attr]]) for attr in values}
        return change.update(self.expandos, columns)

    def _attribute_columns(self, length: int) -> dict[str, np.ndarray]:
        """Return the per-word attributes, each cut or padded to `length`."""
        return {attr: resized(column, length) for attr, column in self.expandos.items()}

    def _grown_locks(self, length: int) -> dict[str, np.ndarray]:
        """Return `vectors_lockf` for a longer matrix, if it has a factor for each row. New words are not locked."""
        if 1 < np.size(getattr(self, "vectors_lockf", ())) == len(self._held_rows):
            return {"vectors_lockf": resized(np.asarray(self.vectors_lockf), length, fill=1)}
        return {}

    def _lock_for_each_word(self, length: int) -> np.ndarray:
        """Return `vectors_lockf` as a writable array of this length, which is a copy only if it has to be."""
        locks = np.asarray(
            self._grown_locks(length).get("vectors_lockf", getattr(self, "vectors_lockf", 1)), np.float32
        )
        return locks if locks.shape == (length,) and locks.flags.writeable else np.resize(locks, length)

    def _as_rows(self, weights: Any, count: int) -> np.ndarray:
        rows = np.asarray(weights, np.result_type(self._held_rows, np.float16))
        if rows.shape != (count, self.vector_size) and not (count <= 1 and rows.shape == (count * self.vector_size,)):
            raise ValueError(f"expected {count} vectors of size {self.vector_size}, not an array of shape {rows.shape}")
        return rows.reshape(count, self.vector_size)

    # A store whose vectors are made of other weights, as FastText's are, overrides the methods from here on.

    def _take_pretrained(self, source: Any, keys: list[Any], weights: np.ndarray, locks: dict[Any, float]) -> None:
        self._take_over(keys, weights, locks)

    def _matrices_of(self, rows: np.ndarray) -> dict[str, Any]:
        return {"vectors": self.vectors[rows]}

    def _without_vectors(self, vector_size: int) -> dict[str, Any]:
        """Return the attributes of a store whose keys have yet to get their weights."""
        return {"vector_size": vector_size, "vectors": np.zeros((0, vector_size), np.float32)}

    def _blank(self, vector_size: int) -> Any:
        return type(self)(vector_size)

    def _trained_weights(self) -> tuple[np.ndarray, Ngrams | None]:
        """Return what training writes into."""
        return self.vectors, None

    def _begin_weights(self, matrices: Mapping[str, np.ndarray]) -> Change:
        """Begin a change that replaces `_trained_weights`, which are named as in the engine."""
        return self._begin_replacement(vectors=matrices["vectors"])

    def _note_training(self) -> None:
        """Forget what follows from `_trained_weights`. The lock waits for any query that is working it out."""
        with self._store_guard.lock:
            vars(self).update(_derived={}, _assigned_units=None)

    def _while_saving(self) -> Any:
        return self._store_guard.lock

    def _saved_state(self) -> dict[str, Any]:
        keys, rows, numbered = self.index_to_key, self.key_to_index, self._numbered_rows
        state = super()._saved_state()
        if len(rows) == len(keys) - numbered and rows == dict(zip(keys[numbered:], itertools.count(numbered))):
            if keys[:numbered] == list(range(numbered)) and (packed := pack_keys(keys, numbered)):
                state["_packed_keys"] = packed
                del state["index_to_key"], state["key_to_index"]
            elif not numbered:
                del state["key_to_index"]
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        if "index_to_key" in state:
            keys = state["index_to_key"]
            self.__setstate__(({"next_index": len(keys)} if "key_to_index" in state else key_tables(keys)) | state)
            return
        packed = PackedKeys(*(parts := state.pop("_packed_keys")))
        # A subclass with its own way to pickle may look for the tables in `__dict__`.
        if isinstance(parts[-1], np.memmap) and not (
            self._overrides("__getstate__") or self._overrides("__setstate__")
        ):
            self._packed_rows = PackedRows(packed)
        else:
            keys, numbered = list(packed), packed.numbered
            state |= {"index_to_key": keys, "key_to_index": dict(zip(keys[numbered:], itertools.count(numbered)))}
        self.__setstate__(state)
        self._integer_keys = self._keys_version, packed.are_integers

    def _gensim_state(self) -> dict[str, Any]:
        return self.__getstate__() | {"expandos": self._attribute_columns(len(self))}

    def __getstate__(self) -> dict[str, Any]:
        """Return the state for pickling. The tables are copied, because `add_vectors` extends them in place."""
        with self._store_guard.lock:
            tables = {name: copy.copy(getattr(self, name)) for name in ("index_to_key", "key_to_index", "expandos")}
            return super()._saved_state() | tables | {"norms": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self._keys_version_number = next(version_numbers)
