"""Keys, their vectors and their attributes.

Every change first builds what it needs, and then commits it in one step under the store's lock.
"""

import copy
import itertools
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, cast

import numpy as np

from .._native.model import MAX_DIMENSIONS, MAX_WORDS
from .._support import Change, also_accepts, whole_number
from ..corpus import KEY_TYPES
from ..formats import SaveLoad, fields
from ._attributes import column_type, resized, with_values
from ._guard import Guard
from ._initial import prep_vectors
from ._linalg import divide_by_norms, row_norms
from ._ngrams import Ngrams
from ._packed_keys import PackedKeys, PackedRows, UnpackedOnUse, pack_keys
from ._row_numbers import WithRowNumbers, count_numbered_rows, is_integer

_version_numbers = itertools.count(1)  # shared by all stores, so that a version also tells one store from another
_INTEGER_AMONG_NUMERALS = (
    "these keys are numbers written as strings, so an integer is taken for a row and not for a key; "
    "look up str(key), or load the file with key_type=int"
)


def _is_numeral(key: Any) -> bool:
    return isinstance(key, str) and key.removeprefix("-").isdigit()


def _any_integers(keys: Iterable[Any]) -> bool:
    return any(issubclass(kind, int | np.integer) for kind in set(map(type, keys)))


def key_tables(keys: list[Any]) -> dict[str, Any]:
    """The attributes of a store whose rows have these keys."""
    return {
        "index_to_key": keys,
        "key_to_index": dict(zip(keys, range(len(keys)), strict=True)),
        "next_index": len(keys),
    }


class VectorStore(SaveLoad):
    """A mapping from keys to vectors, without the similarity queries of `KeyedVectors`."""

    _saved_fields = SaveLoad._saved_fields | fields(
        "vector_size mapfile_path vectors index_to_key key_to_index next_index expandos vectors_lockf"
    )
    _unsaved_fields: ClassVar[tuple[str, ...]] = (
        "norms",
        "_store_guard",
        "_keys_version_number",
        "_integer_keys",
        "_unit_vectors",
        "_packed_rows",
        "_search_facts",
    )

    index_to_key: list[Any] = cast(Any, UnpackedOnUse())
    key_to_index: dict[Any, int] = cast(Any, UnpackedOnUse())
    vectors_lockf: np.ndarray  # only within a model: scales each word's updates, and repeats if it is short
    norms: np.ndarray | None = None
    _keys_version_number = 0
    _integer_keys: tuple[Any, bool] = (None, False)  # a version, and whether any of its keys is an integer
    _packed_rows: PackedRows | None = None  # in a mapped store, stands for whichever table has not been unpacked
    _search_facts: Any = None

    def __init__(self, vector_size: int, count: int = 0, dtype: Any = np.float32, mapfile_path: Any = None) -> None:
        self.vector_size = whole_number("vector_size", vector_size, 0, MAX_DIMENSIONS)
        count = whole_number("count", count, 0, MAX_WORDS)
        if mapfile_path is not None:
            warnings.warn("mapfile_path has no effect; use save(), then load(..., mmap='r')", stacklevel=2)
        self.mapfile_path = mapfile_path
        self.vectors = np.zeros((count, self.vector_size), dtype)
        self.index_to_key = [None] * count  # None marks a reserved row
        self.key_to_index = {}
        self.next_index = 0
        self.expandos: dict[str, np.ndarray] = {}

    @property
    def vectors(self) -> np.ndarray:
        """One row for each key. After writing into it, call ``fill_norms(force=True)``."""
        vectors = vars(self).get("vectors")
        return self._make_vectors() if vectors is None else vectors

    @vectors.setter
    def vectors(self, vectors: Any) -> None:
        matrix = np.asanyarray(vectors).view(np.ndarray) if isinstance(vectors, np.matrix) else np.asanyarray(vectors)
        if matrix.dtype.kind not in "biuf" or (matrix.ndim != 2 and matrix.size):
            raise ValueError(f"vectors must be a matrix of real numbers, not {matrix.dtype} of shape {matrix.shape}")
        matrix = matrix if matrix.ndim == 2 else matrix.reshape(0, self.vector_size)
        with self._store_guard.lock:
            if matrix is vars(self).get("vectors"):  # as after ``wv.vectors *= 2``
                self.norms = None
            else:
                self._begin_replacement(vector_size=matrix.shape[1]).assign(self, vectors=matrix).commit()

    @vectors.deleter
    def vectors(self) -> None:
        self._store_guard.check_not_training()
        del vars(self)["vectors"]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("index_to_key", "key_to_index"):
            self._store_guard.check_not_training()
            self._keys_version_number = next(_version_numbers)
        super().__setattr__(name, value)

    @property
    def _store_guard(self) -> Guard:
        """Made at first use, because loading and unpickling do not call the constructor."""
        return vars(self).get("_store_guard") or vars(self).setdefault("_store_guard", Guard())

    @property
    def _row_keys(self) -> Sequence[Any]:
        """`index_to_key`, for reading. Queries use this and `_named_rows`, which unpack nothing."""
        return (
            self.index_to_key if self._packed_rows is None else vars(self).get("index_to_key", self._packed_rows.packed)
        )

    @property
    def _named_rows(self) -> Mapping[Any, int]:
        """`key_to_index`, for reading."""
        return self.key_to_index if self._packed_rows is None else vars(self).get("key_to_index", self._packed_rows)

    @property
    def _keys_version(self) -> tuple[int, int, int]:
        """Differs whenever the keys change. The sizes also catch a program that appends by hand."""
        return self._keys_version_number, len(self._row_keys), len(self._named_rows)

    @property
    def _numbered_rows(self) -> int:
        return count_numbered_rows(self._row_keys, self._named_rows)

    @property
    def _key_rows(self) -> Mapping[Any, int]:
        """`key_to_index`, with any of Doc2Vec's integer tags."""
        return WithRowNumbers(self._named_rows, numbered) if (numbered := self._numbered_rows) else self._named_rows

    @property
    def _has_vectors(self) -> bool:
        """A model's store has its keys first."""
        return len(self._held_rows) > 0

    def __str__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __len__(self) -> int:
        return len(self._row_keys)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.get_vector, filter(self._key_rows.__contains__, self._row_keys))

    def __contains__(self, key: Any) -> bool:
        return self.has_index_for(key)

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

    def get_index(self, key: Any, default: Any = None) -> int:
        """The key's row. An integer stands for a row itself, but only if no key is an integer."""
        row = self._named_rows.get(key)
        if row is not None:
            return row
        if is_integer(key) and 0 <= key < self._numbered_rows:
            return int(key)
        if is_integer(key) and len(self) and not self._has_integer_keys():
            if all(_is_numeral(self._row_keys[row]) for row in (0, len(self) // 2, -1)):
                warnings.warn(_INTEGER_AMONG_NUMERALS, stacklevel=2)
            if 0 <= key < len(self):
                return int(key)
        if default is not None:
            return default
        raise KeyError(f"Key '{key}' not present")

    def has_index_for(self, key: Any) -> bool:
        """Whether the key has a row."""
        return self.get_index(key, -1) >= 0

    @also_accepts(word="key", entity="key", use_norm="norm")
    def get_vector(self, key: Any, norm: bool = False) -> np.ndarray:
        """The key's vector, read-only; scaled to length 1 if `norm`.

        Every method that takes keys finds their vectors here, so a subclass can give vectors to unknown keys.
        """
        with self._store_guard.lock:
            vector = self._rows(self.get_index(key))
        return self._as_answer(vector, norm)

    def get_normed_vectors(self) -> np.ndarray:
        """A copy of all vectors, each scaled to length 1."""
        with self._store_guard.lock:
            vectors, norms = self.vectors, self._norms()
        return divide_by_norms(vectors, norms[:, np.newaxis])

    def fill_norms(self, force: bool = False) -> None:
        """Compute `norms`, the length of each vector, unless it is known."""
        with self._store_guard.lock:
            if force or self.norms is None:
                self.norms = row_norms(self.vectors)

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1, in place."""
        with self._store_guard.lock:
            self._begin_normalizing().commit()

    def get_vecattr(self, key: Any, attr: str) -> Any:
        """One of the key's attributes, such as its "count"."""
        with self._store_guard.lock:
            return self.expandos[attr][self.get_index(key)]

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
        """Store vectors, and their attributes from `extras`. Known keys stay as they are unless `replace`."""
        self._add_with_locks(self._as_keys(keys), weights, extras or {}, replace)

    def remove_words(self, words: Any) -> None:
        """Delete keys with their vectors and attributes. The others keep their order, and reserved rows go."""
        words = self._as_keys(words)
        with self._store_guard.lock:
            stays = np.ones(len(self), bool)
            stays[[self.get_index(word) for word in words]] = False
            self._keep_rows(np.flatnonzero(stays))

    def _begin_replacement(self, **attributes: Any) -> Change:
        """Begin a change that gives the store other keys or another matrix."""
        self._store_guard.check_not_training()
        if "index_to_key" in attributes:
            attributes["_keys_version_number"] = next(_version_numbers)
        change = Change()
        if "vectors" in attributes and type(self).vectors is not VectorStore.vectors:  # a subclass's own property
            change.call(setattr, self, "vectors", attributes.pop("vectors"))
        return change.assign(self, norms=None, **attributes)

    def _begin_write(self, vectors: np.ndarray, rows: Any, keys: Sequence[Any], values: np.ndarray) -> Change:
        """Begin a change that writes these keys' vectors into their rows of the matrix from `_writable_vectors`."""
        is_same = vectors is self.vectors
        change = Change().assign(self, norms=None) if is_same else self._begin_replacement(vectors=vectors)
        return change.write(vectors, rows, values)

    def _begin_normalizing(self) -> Change:
        vectors = self._writable_vectors(len(self.vectors))
        units = divide_by_norms(vectors, row_norms(vectors)[:, np.newaxis])
        return self._begin_write(vectors, slice(None), self.index_to_key, units)

    def _writable_vectors(self, length: int) -> np.ndarray:
        """The matrix itself, or a copy if it needs more rows or floating-point values."""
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
        """`add_vectors`, which can set the lock factors of any keys in the same step."""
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

    def _overrides(self, name: str) -> bool:
        return vars(self).get(name, getattr(type(self), name)) is not getattr(VectorStore, name)

    def _fill_next_row(self, key: Any, vector: Any) -> bool:
        """The usual case of `add_vector`, which programs call in a loop. Returns False if this is not that case."""
        keys, vectors, row = self.index_to_key, self.vectors, self.next_index
        is_free = row == len(self.key_to_index) and keys[row] is None and None not in self.key_to_index
        is_plain = type(vector) is np.ndarray and (vector.dtype, vector.shape) == (vectors.dtype, vectors.shape[1:])
        if not (is_free and is_plain and len(vectors) == len(keys) and vectors.flags.writeable):
            return False
        change = Change().extend(self.key_to_index, {key: row}).write(keys, row, key).write(vectors, row, vector)
        change.assign(self, norms=None, next_index=row + 1, **self._next_version([key], len(keys))).commit()
        return True

    def _next_version(self, new_keys: Collection[Any], length: int) -> dict[str, Any]:
        """The attributes that mark an addition. What is known of the keys is kept, so that no look-up scans them."""
        number, (version, has_integers) = next(_version_numbers), self._integer_keys
        if version != self._keys_version:
            return {"_keys_version_number": number}
        version = number, length, len(self.key_to_index) + len(new_keys)
        return {"_keys_version_number": number, "_integer_keys": (version, has_integers or _any_integers(new_keys))}

    def _free_rows(self, keys: list[Any]) -> dict[Any, int]:
        """A row for each of these new keys: first the reserved rows, and then rows past the end."""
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
        """The per-word attributes, each cut or padded to `length`."""
        return {attr: resized(column, length) for attr, column in self.expandos.items()}

    def _grown_locks(self, length: int) -> dict[str, np.ndarray]:
        """`vectors_lockf` for a longer matrix, if it has a factor for each row. New words are free to learn."""
        if 1 < np.size(getattr(self, "vectors_lockf", ())) == len(self._held_rows):
            return {"vectors_lockf": resized(np.asarray(self.vectors_lockf), length, fill=1)}
        return {}

    def _lock_for_each_word(self, length: int) -> np.ndarray:
        """`vectors_lockf` if it is a writable array of this length, and otherwise such an array of its values."""
        locks = np.asarray(
            self._grown_locks(length).get("vectors_lockf", getattr(self, "vectors_lockf", 1)), np.float32
        )
        return locks if locks.shape == (length,) and locks.flags.writeable else np.resize(locks, length)

    def _as_keys(self, keys: Any) -> list[Any]:
        return [keys] if self._is_one_key(keys) else keys.tolist() if isinstance(keys, np.ndarray) else list(keys)

    def _as_rows(self, weights: Any, count: int) -> np.ndarray:
        rows = np.asarray(weights, np.result_type(self._held_rows, np.float16))
        if rows.shape != (count, self.vector_size) and not (count <= 1 and rows.shape == (count * self.vector_size,)):
            raise ValueError(f"expected {count} vectors of size {self.vector_size}, not an array of shape {rows.shape}")
        return rows.reshape(count, self.vector_size)

    def _filled_rows(self) -> np.ndarray:
        if len(self._key_rows) >= len(self):
            return np.arange(len(self))
        return np.flatnonzero([key in self.key_to_index for key in self.index_to_key])

    def _check_rows(self) -> None:
        if len(self._held_rows) != len(self):
            raise ValueError(f"there are {len(self._held_rows)} vectors for {len(self)} keys")

    def _norms(self) -> np.ndarray:
        norms = self.norms  # read once, because another thread may set it to None
        if norms is None or len(norms) != len(self.vectors):
            norms = self.norms = row_norms(self.vectors)
        return norms

    def _rows(self, rows: int | list[int]) -> np.ndarray:
        try:
            return np.asarray(self.vectors[rows])
        except IndexError:
            self._check_rows()
            raise

    @staticmethod
    def _as_answer(vector: np.ndarray, norm: bool) -> np.ndarray:
        if norm:
            vector = divide_by_norms(vector, row_norms(vector[np.newaxis]))
        vector.flags.writeable = False
        return vector

    def _is_one_key(self, value: Any) -> bool:
        if isinstance(value, tuple | frozenset):
            try:
                return value in self._named_rows
            except TypeError:
                return False
        return isinstance(value, KEY_TYPES) or not isinstance(value, Iterable)

    def _has_integer_keys(self) -> bool:
        version, has_integers = self._integer_keys
        if version != self._keys_version:
            with self._store_guard.lock:
                has_integers = _any_integers(self.key_to_index)
                self._integer_keys = (self._keys_version, has_integers)
        return has_integers

    def _takes_integers(self) -> bool:
        """Whether integers are keys here, be they ids or Doc2Vec's tags."""
        return self._has_integer_keys() or bool(self._numbered_rows)

    # A store whose vectors are made of other weights, as FastText's are, overrides the methods from here on.

    def _make_vectors(self) -> Any:
        if "vectors" not in vars(self):
            raise AttributeError("the vectors have been deleted")

    @property
    def _held_rows(self) -> np.ndarray:
        """A matrix with the shape and the type of `vectors`, which takes no time to get."""
        return self.vectors

    def _matrices_of(self, rows: np.ndarray) -> dict[str, Any]:
        return {"vectors": self.vectors[rows]}

    def _without_vectors(self, vector_size: int) -> dict[str, Any]:
        """The attributes of a store whose keys have yet to get their weights."""
        return {"vector_size": vector_size, "vectors": np.zeros((0, vector_size), np.float32)}

    def _blank(self, vector_size: int) -> Any:
        return type(self)(vector_size)

    def _trained_weights(self) -> tuple[np.ndarray, Ngrams | None]:
        """What training writes into."""
        return self.vectors, None

    def _begin_weights(self, matrices: Mapping[str, np.ndarray]) -> Change:
        """Begin a change that replaces `_trained_weights`, which are named as in the engine."""
        return self._begin_replacement(vectors=matrices["vectors"])

    def _note_training(self) -> None:
        """Forget what follows from `_trained_weights`. The lock waits for any query that is working it out."""
        with self._store_guard.lock:
            self.norms = None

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
        """The tables are copied, because `add_vectors` extends them in place."""
        with self._store_guard.lock:
            tables = {name: copy.copy(getattr(self, name)) for name in ("index_to_key", "key_to_index", "expandos")}
            return super()._saved_state() | tables | {"norms": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.norms, self._keys_version_number = None, next(_version_numbers)
