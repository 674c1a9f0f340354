"""Keys, their vectors and their attributes."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._native.model import MAX_DIMENSIONS, MAX_WORDS
from ..formats._saveload import SaveLoad
from ..utils._aliases import also_accepts
from ..utils._checks import whole_number
from ..utils._linalg import divide_by_norms, row_norms
from ..utils._tokens import KEY_TYPES
from ._attributes import column_type, resized, with_value
from ._initial import prep_vectors


class VectorStore(SaveLoad):
    """The part of `KeyedVectors` that holds and changes data."""

    vectors_lockf: np.ndarray  # only within a model: scales each word's updates, and repeats if it is short
    _integer_keys: tuple[tuple[int, int], bool] | None = None

    def __init__(self, vector_size: int, count: int = 0, dtype: Any = np.float32, mapfile_path: Any = None) -> None:
        self.vector_size = whole_number("vector_size", vector_size, 0, MAX_DIMENSIONS)
        count = whole_number("count", count, 0, MAX_WORDS)
        if mapfile_path is not None:
            warnings.warn("mapfile_path has no effect; use save(), then load(..., mmap='r')", stacklevel=2)
        self.mapfile_path = mapfile_path
        self.vectors = np.zeros((count, self.vector_size), dtype)
        self.index_to_key: list[Any] = [None] * count  # None marks a reserved row
        self.key_to_index: dict[Any, int] = {}
        self.next_index = 0
        self.expandos: dict[str, np.ndarray] = {}

    @property
    def vectors(self) -> np.ndarray:
        """One row for each key. After writing into it, call ``fill_norms(force=True)``."""
        return vars(self)["vectors"]

    @vectors.setter
    def vectors(self, vectors: Any) -> None:
        matrix = np.asanyarray(vectors).view(np.ndarray) if isinstance(vectors, np.matrix) else np.asanyarray(vectors)
        if matrix.dtype.kind not in "biuf" or (matrix.ndim != 2 and matrix.size):
            raise ValueError(f"vectors must be a matrix of real numbers, not {matrix.dtype} of shape {matrix.shape}")
        vars(self)["vectors"] = matrix if matrix.ndim == 2 else matrix.reshape(0, self.vector_size)
        self.vector_size = self.vectors.shape[1]
        self.norms: np.ndarray | None = None

    @vectors.deleter
    def vectors(self) -> None:
        del vars(self)["vectors"]

    def __str__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self._row(row) for row in self._filled_rows())

    def __contains__(self, key: Any) -> bool:
        return self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> np.ndarray:
        if self._is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        return self._rows([self.get_index(key) for key in key_or_keys])

    def __setitem__(self, keys: Any, weights: Any) -> None:
        self.add_vectors(keys, weights, replace=True)

    def __delitem__(self, keys: Any) -> None:
        self.remove_words(keys)

    def get_index(self, key: Any, default: Any = None) -> int:
        """The key's row. An integer stands for a row itself, but only if no key is an integer."""
        row = self.key_to_index.get(key)
        if row is not None:
            return row
        if isinstance(key, int | np.integer) and 0 <= key < len(self) and not self._has_integer_keys():
            return int(key)
        if default is not None:
            return default
        raise KeyError(f"Key '{key}' not present")

    def has_index_for(self, key: Any) -> bool:
        """Whether the key has a row."""
        return self.get_index(key, -1) >= 0

    @also_accepts(word="key", entity="key", use_norm="norm")
    def get_vector(self, key: Any, norm: bool = False) -> np.ndarray:
        """The key's vector, read-only; scaled to length 1 if `norm`."""
        return self._row(self.get_index(key), norm)

    def get_normed_vectors(self) -> np.ndarray:
        """A copy of all vectors, each scaled to length 1."""
        return divide_by_norms(self.vectors, self._norms()[:, np.newaxis])

    def fill_norms(self, force: bool = False) -> None:
        """Compute `norms`, the length of each vector, unless it is known."""
        if force or self.norms is None:
            self.norms = row_norms(self.vectors)

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1, in place."""
        vectors = self._writable_vectors()
        vectors[:] = divide_by_norms(vectors, row_norms(vectors)[:, np.newaxis])

    def get_vecattr(self, key: Any, attr: str) -> Any:
        """One of the key's attributes, such as its "count"."""
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Any, attr: str, val: Any) -> None:
        """Set one of the key's attributes. A new attribute is 0 for all other keys."""
        self._set_row_attribute(self.get_index(key), attr, val)

    def allocate_vecattrs(self, attrs: Sequence[str] | None = None, types: Sequence[Any] | None = None) -> None:
        """Make the named attributes, by default all, exist for every key."""
        if attrs is not None and (types is None or len(types) != len(attrs)):
            raise TypeError("allocate_vecattrs needs one type for each attribute")
        for attr, kind in zip(attrs or (), types or (), strict=True):
            self.expandos.setdefault(attr, np.zeros(0, column_type(kind)))
        for attr in self.expandos if attrs is None else attrs:
            self.expandos[attr] = resized(self.expandos[attr], len(self))

    def resize_vectors(self, seed: Any = 0) -> None:
        """Give random vectors to the keys that have none yet."""
        self._grow_locks(len(self.vectors))
        self.vectors = prep_vectors((len(self), self.vector_size), self.vectors[: len(self)], seed)
        self.allocate_vecattrs()

    def sort_by_descending_frequency(self) -> None:
        """Order the keys by falling count; among equal counts, the last comes first."""
        if len(self):
            if "count" not in self.expandos:
                raise KeyError("these keys have no counts to sort by; give them some with set_vecattr")
            self.allocate_vecattrs()
            self._keep_rows(np.argsort(self.expandos["count"], kind="stable")[::-1])

    def add_vector(self, key: Any, vector: Any) -> int:
        """Store one vector, in a reserved row if there is one, and return its row."""
        if key not in self.key_to_index and len(self.key_to_index) >= len(self):
            warnings.warn(
                "Adding vectors one at a time copies all of them each time; "
                "use add_vectors, or reserve rows with KeyedVectors(vector_size, count=...).",
                stacklevel=2,
            )
        self.add_vectors([key], [vector], replace=True)
        return self.key_to_index[key]

    def add_vectors(
        self, keys: Any, weights: Any, extras: Mapping[str, Sequence[Any]] | None = None, replace: bool = False
    ) -> None:
        """Store vectors, and their attributes from `extras`. Known keys stay as they are unless `replace`."""
        keys = self._as_keys(keys)
        weights = self._as_rows(weights, len(keys))
        if any(len(values) != len(keys) for values in (extras or {}).values()):
            raise ValueError(f"each of extras must have one value for each of the {len(keys)} keys")
        sources: dict[Any, int] = {}
        for position, key in enumerate(keys):
            if replace or (key not in sources and key not in self.key_to_index):
                sources[key] = position
        if not sources:
            return

        self._check_rows()
        self._add_keys([key for key in sources if key not in self.key_to_index])
        self._writable_vectors()[[self.key_to_index[key] for key in sources]] = weights[list(sources.values())]
        for attr, values in (extras or {}).items():
            for key, value in zip(sources, map(list(values).__getitem__, sources.values()), strict=True):
                self.set_vecattr(key, attr, value)

    def remove_words(self, words: Any) -> None:
        """Delete keys with their vectors and attributes. The others keep their order, and reserved rows go."""
        stays = np.ones(len(self), bool)
        stays[[self.get_index(word) for word in self._as_keys(words)]] = False
        self._keep_rows(np.flatnonzero(stays))

    def _as_keys(self, keys: Any) -> list[Any]:
        return [keys] if self._is_one_key(keys) else keys.tolist() if isinstance(keys, np.ndarray) else list(keys)

    def _set_row_attribute(self, row: int, attr: str, value: Any) -> None:
        column = self.expandos.get(attr, np.zeros(0, column_type(type(value))))
        self.expandos[attr] = with_value(resized(column, max(len(self), len(column), row + 1)), row, value)

    def _locks_for_each_word(self) -> np.ndarray:
        locks = np.asarray(getattr(self, "vectors_lockf", 1), np.float32)
        self.vectors_lockf = (
            locks if locks.shape == (len(self),) and locks.flags.writeable else np.resize(locks, len(self))
        )
        return self.vectors_lockf

    def _as_rows(self, weights: Any, count: int) -> np.ndarray:
        rows = np.asarray(weights, np.result_type(self.vectors, np.float16))
        if rows.shape != (count, self.vector_size) and not (count <= 1 and rows.shape == (count * self.vector_size,)):
            raise ValueError(f"expected {count} vectors of size {self.vector_size}, not an array of shape {rows.shape}")
        return rows.reshape(count, self.vector_size)

    def _add_keys(self, keys: list[Any]) -> None:
        reserved = min(len(keys), len(self) - len(self.key_to_index))
        if (extra := len(keys) - reserved) > 0:
            self.vectors = np.concatenate([self.vectors, np.zeros((extra, self.vector_size), self.vectors.dtype)])
            self.index_to_key.extend([None] * extra)
            self._grow_locks(len(self) - extra)
            self.allocate_vecattrs()
        self._writable_vectors()
        row = min(self.next_index, len(self.key_to_index))
        for key in keys:
            while self.index_to_key[row] is not None or self.key_to_index.get(None) == row:
                row = (row + 1) % len(self)
            self.index_to_key[row], self.key_to_index[key] = key, row
            self.next_index = row + 1

    def _grow_locks(self, old_length: int) -> None:
        """New words are free to learn, whichever old ones are locked."""
        if 1 < np.size(getattr(self, "vectors_lockf", ())) == old_length:
            self.vectors_lockf = resized(np.asarray(self.vectors_lockf), len(self), fill=1)

    def _set_keys(self, keys: list[Any]) -> None:
        self.index_to_key = keys
        self.key_to_index = dict(zip(keys, range(len(keys)), strict=True))
        self.next_index = len(keys)
        self._integer_keys = None

    def _keep_rows(self, rows: np.ndarray) -> None:
        """Keep only these rows, in this order, and no reserved ones."""
        rows = rows[np.isin(rows, self._filled_rows())]
        self.allocate_vecattrs()
        if len(self.vectors):  # a vocabulary is sorted before it has vectors
            self._check_rows()
            self.vectors = self.vectors[rows]
        if np.size(getattr(self, "vectors_lockf", ())) > 1:
            self.vectors_lockf = np.resize(self.vectors_lockf, len(self))[rows]
        self.expandos = {attr: column[rows] for attr, column in self.expandos.items()}
        self._set_keys([self.index_to_key[row] for row in rows.tolist()])

    def _filled_rows(self) -> np.ndarray:
        if len(self.key_to_index) >= len(self):
            return np.arange(len(self))
        return np.flatnonzero([key in self.key_to_index for key in self.index_to_key])

    def _check_rows(self) -> None:
        if len(self.vectors) != len(self):
            raise ValueError(f"there are {len(self.vectors)} vectors for {len(self)} keys")

    def _writable_vectors(self) -> np.ndarray:
        """The vectors, for a change that makes the norms stale."""
        if not self.vectors.flags.writeable:
            raise ValueError("the vectors are read-only; load them without mmap='r' to change them")
        if self.vectors.dtype.kind != "f":
            self.vectors = self.vectors.astype(np.float32)
        self.norms = None
        return self.vectors

    def _norms(self) -> np.ndarray:
        norms = self.norms  # read once: another thread may reset it
        if norms is None or len(norms) != len(self.vectors):
            norms = self.norms = row_norms(self.vectors)
        return norms

    def _rows(self, rows: int | list[int]) -> np.ndarray:
        try:
            return np.asarray(self.vectors[rows])
        except IndexError:
            self._check_rows()
            raise

    def _row(self, row: int, norm: bool = False) -> np.ndarray:
        vector = self._rows(row)
        if norm:
            vector = divide_by_norms(vector, row_norms(vector[np.newaxis]))
        vector.flags.writeable = False
        return vector

    def _is_one_key(self, value: Any) -> bool:
        if isinstance(value, tuple | frozenset):
            try:
                return value in self.key_to_index
            except TypeError:
                return False
        return isinstance(value, KEY_TYPES) or not isinstance(value, Iterable)

    def _has_integer_keys(self) -> bool:
        stamp = (id(self.key_to_index), len(self.key_to_index))
        if self._integer_keys is None or self._integer_keys[0] != stamp:
            found = any(issubclass(kind, int | np.integer) for kind in set(map(type, self.key_to_index)))
            self._integer_keys = (stamp, found)
        return self._integer_keys[1]

    def _saved_state(self) -> dict[str, Any]:
        state = self.__getstate__()
        del state["norms"]
        if self.key_to_index == dict(zip(self.index_to_key, range(len(self)), strict=True)):
            del state["key_to_index"]
        return state

    def _gensim_state(self) -> dict[str, Any]:
        columns = {attr: resized(column, len(self)) for attr, column in self.expandos.items()}
        return self.__getstate__() | {"expandos": columns}

    def __getstate__(self) -> dict[str, Any]:
        caches = ("_integer_keys", "_unit_vectors")
        return {name: value for name, value in vars(self).items() if name not in caches} | {"norms": None}

    def _restore(self, state: dict[str, Any]) -> None:
        self._set_keys(state["index_to_key"])
        vars(self).update(state, norms=None)
