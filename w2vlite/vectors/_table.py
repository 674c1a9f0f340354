"""Holds keys and their vectors, and looks them up."""

import itertools
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, cast

import numpy as np

from .._native.model import MAX_DIMENSIONS, MAX_WORDS
from .._support import Change, also_accepts, base_name, error_of, quoted, whole_number
from ..corpus import KEY_TYPES
from ..formats import SaveLoad, fields
from ._guard import Guard
from ._linalg import divide_by_norms, row_norms, unitvec
from ._packed_keys import PackedRows, UnpackedOnUse
from ._row_numbers import WithRowNumbers, count_numbered_rows, is_integer

version_numbers = itertools.count(1)  # shared by all stores, so that a version also tells one store from another
_INTEGER_AMONG_NUMERALS = (
    "these keys are numbers written as strings, so an integer is taken for a row and not for a key; "
    "look up str(key), or load the file with key_type=int"
)


def _is_numeral(key: Any) -> bool:
    return isinstance(key, str) and key.removeprefix("-").isdigit()


def _any_integers(keys: Iterable[Any]) -> bool:
    return any(issubclass(kind, int | np.integer) for kind in set(map(type, keys)))


def is_foreign_matrix(value: Any) -> bool:
    """Return whether this is a matrix of a program's own type, which only has a `shape` and gives its rows."""
    return hasattr(value, "shape") and hasattr(value, "__getitem__") and not hasattr(value, "__array__")


class VectorTable(SaveLoad):
    """The attributes of a `VectorStore`, and the methods that read them."""

    _saved_fields = SaveLoad._saved_fields | fields(
        "vector_size mapfile_path vectors index_to_key key_to_index next_index expandos vectors_lockf"
    )
    _unsaved_fields: ClassVar[tuple[str, ...]] = (
        "norms",
        "_store_guard",
        "_keys_version_number",
        "_integer_keys",
        "_assigned_units",
        "_packed_rows",
        "_derived",
        "_filled",
        "_compressed_vectors",
    )

    index_to_key: list[Any] = cast(Any, UnpackedOnUse())
    key_to_index: dict[Any, int] = cast(Any, UnpackedOnUse())
    vectors_lockf: np.ndarray  # only within a model: scales each word's updates, and repeats if it is short
    _keys_version_number = 0
    _integer_keys: tuple[Any, bool] = (None, False)  # a version, and whether any of its keys is an integer
    _packed_rows: PackedRows | None = None  # in a mapped store, stands for whichever table has not been unpacked
    _filled: tuple[Any, Any] = (None, None)  # a version, and its `_filled_mask`

    def __init__(self, vector_size: int, count: int = 0, dtype: Any = np.float32, mapfile_path: Any = None) -> None:
        self.vector_size = whole_number("vector_size", vector_size, 0, MAX_DIMENSIONS)
        count = whole_number("count", count, 0, MAX_WORDS)
        if mapfile_path is not None:
            warnings.warn("mapfile_path has no effect; use save(), then load(..., mmap='r')", stacklevel=2)
        self.mapfile_path = mapfile_path and base_name(mapfile_path)
        self.vectors = np.zeros((count, self.vector_size), dtype)
        self.index_to_key = [None] * count  # None marks a reserved row
        self.key_to_index = {}
        self.next_index = 0
        self.expandos: dict[str, np.ndarray] = {}

    @property
    def vectors(self) -> np.ndarray:
        """One row for each key."""
        vectors = vars(self).get("vectors")
        return self._make_vectors() if vectors is None else vectors

    @vectors.setter
    def vectors(self, vectors: Any) -> None:
        matrix = np.asanyarray(vectors[np.arange(vectors.shape[0])] if is_foreign_matrix(vectors) else vectors)
        matrix = matrix.view(np.ndarray) if isinstance(matrix, np.matrix) else matrix
        if matrix.dtype.kind not in "biuf" or (matrix.ndim != 2 and matrix.size):
            raise ValueError(f"vectors must be a matrix of real numbers, not {matrix.dtype} of shape {matrix.shape}")
        matrix = matrix if matrix.ndim == 2 else matrix.reshape(0, self.vector_size)
        with self._store_guard.lock:
            if matrix is vars(self).get("vectors"):  # as after ``wv.vectors *= 2``
                vars(self)["_derived"] = {}
            else:
                self._begin_replacement(vector_size=matrix.shape[1]).assign(self, vectors=matrix).commit()
            if is_foreign_matrix(vectors):
                self._compressed_vectors = matrix, vectors

    @vectors.deleter
    def vectors(self) -> None:
        self._store_guard.check_not_training()
        del vars(self)["vectors"]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("index_to_key", "key_to_index"):
            self._store_guard.check_not_training()
            self._keys_version_number = next(version_numbers)
        super().__setattr__(name, value)

    @property
    def norms(self) -> np.ndarray | None:
        """Each vector's length, after `fill_norms` or a query. It is for gensim's programs, and no query reads it."""
        derived = self._derived
        if derived.get("norms", 0) is None:
            derived["norms"] = row_norms(self.vectors)
        return derived.get("norms")

    @norms.setter
    def norms(self, norms: np.ndarray | None) -> None:
        vars(self)["_derived"] = {} if norms is None else {"norms": norms}

    @property
    def _derived(self) -> dict[str, Any]:
        """What has been worked out from the vectors. Each method that changes them replaces it with an empty dict."""
        return vars(self).setdefault("_derived", {})

    @property
    def _store_guard(self) -> Guard:
        """The store's lock. It is made at first use, because loading and unpickling do not call the constructor."""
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
        """A value that differs whenever the keys change. The sizes also catch a program that appends by hand."""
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
        """Whether there are any vectors. A model's store gets its keys before it gets its vectors."""
        return len(self._held_rows) > 0

    def __str__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __len__(self) -> int:
        return len(self._row_keys)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.get_vector, filter(self._key_rows.__contains__, self._row_keys))

    def __contains__(self, key: Any) -> bool:
        return self.has_index_for(key)

    def get_index(self, key: Any, default: Any = None) -> int:
        """Return the key's row. An integer stands for a row itself, but only if no key is an integer."""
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
        """Return whether the key has a row."""
        return self.get_index(key, -1) >= 0

    @also_accepts(word="key", entity="key", use_norm="norm")
    def get_vector(self, key: Any, norm: bool = False) -> np.ndarray:
        """Return the key's read-only vector, scaled to length 1 if `norm` is true.

        Every method that takes keys gets their vectors from here, so a subclass can give vectors to unknown keys.
        """
        with self._store_guard.lock:
            vector = self._rows(self.get_index(key))
        return self._as_answer(vector, norm)

    def get_normed_vectors(self) -> np.ndarray:
        """Return a copy of all vectors, each scaled to length 1."""
        vectors = self.vectors
        return divide_by_norms(vectors, row_norms(vectors)[:, np.newaxis])

    def fill_norms(self, force: bool = False) -> None:
        """Compute `norms`, the length of each vector, unless it is known."""
        with self._store_guard.lock:
            if force or self.norms is None:
                self.norms = row_norms(self.vectors)

    def get_vecattr(self, key: Any, attr: str) -> Any:
        """Return one of the key's attributes, such as its "count"."""
        with self._store_guard.lock:
            return self.expandos[attr][self.get_index(key)]

    def _begin_replacement(self, **attributes: Any) -> Change:
        """Begin a change that gives the store other keys or another matrix."""
        self._store_guard.check_not_training()
        if "index_to_key" in attributes:
            attributes["_keys_version_number"] = next(version_numbers)
        change = Change()
        if "vectors" in attributes and type(self).vectors is not VectorTable.vectors:  # a subclass's own property
            change.call(setattr, self, "vectors", attributes.pop("vectors"))
        return change.assign(self, _derived={}, **attributes)

    def _next_version(self, new_keys: Collection[Any], length: int) -> dict[str, Any]:
        """Return the attributes that mark an addition.

        What is known of the keys is kept, so that no look-up scans them.
        """
        number, (version, has_integers) = next(version_numbers), self._integer_keys
        if version != self._keys_version:
            return {"_keys_version_number": number}
        version = number, length, len(self.key_to_index) + len(new_keys)
        return {"_keys_version_number": number, "_integer_keys": (version, has_integers or _any_integers(new_keys))}

    def _as_keys(self, keys: Any) -> list[Any]:
        return [keys] if self._is_one_key(keys) else keys.tolist() if isinstance(keys, np.ndarray) else list(keys)

    def _filled_rows(self) -> np.ndarray:
        if len(self._key_rows) >= len(self):
            return np.arange(len(self))
        return np.flatnonzero([key in self.key_to_index for key in self.index_to_key])

    def _filled_mask(self) -> np.ndarray | None:
        """Return whether each row has a key, or None if all have."""
        if len(self._key_rows) >= len(self):
            return None
        if self._filled[0] != self._keys_version:
            self._filled = self._keys_version, np.isin(np.arange(len(self)), self._filled_rows())
        return self._filled[1]

    def _check_rows(self) -> None:
        if len(self._held_rows) != len(self):
            raise ValueError(f"there are {len(self._held_rows)} vectors for {len(self)} keys")

    def _rows(self, rows: int | list[int]) -> np.ndarray:
        try:
            return np.asarray(self.vectors[rows])
        except IndexError:
            self._check_rows()
            raise

    @staticmethod
    def _as_answer(vector: np.ndarray, norm: bool) -> np.ndarray:
        if norm:
            vector = unitvec(vector.astype(np.result_type(vector, np.float32), copy=False))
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

    def _check_key_type(self, name: str, key: Any) -> None:
        """Refuse an unknown key of another type than all that are known, such as "7" for 7, before it is skipped."""
        if is_integer(key):
            is_like_some = self._takes_integers()
        else:
            kind = next((kind for kind in (str, bytes) if isinstance(key, kind)), None)
            is_like_some = not kind or any(isinstance(each, kind) for each in self._named_rows)
        if not is_like_some and len(self._key_rows):
            example = quoted(next(iter(self._key_rows)))
            message = f"{name} has {quoted(key)}, but the keys are of another type, such as {example}; convert it"
            raise error_of(message, TypeError, KeyError, ValueError)

    def _takes_integers(self) -> bool:
        """Return whether integers are keys here, be they ids or Doc2Vec's tags."""
        return self._has_integer_keys() or bool(self._numbered_rows)

    # Vectors that are computed from other weights, as FastText's are, override the methods from here on.

    def _make_vectors(self) -> Any:
        if "vectors" not in vars(self):
            raise AttributeError("the vectors have been deleted")

    @property
    def _held_rows(self) -> np.ndarray:
        """A matrix with the shape and the type of `vectors`, which takes no time to get."""
        return self.vectors
