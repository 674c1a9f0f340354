"""The table that owns the keys, and everything that has a row for each key."""

import itertools
import operator
import os
import threading
import warnings
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import Any, Protocol, TypeVar

import numpy as np

from .._support import error_of, in_one_step, quoted
from ..corpus import KEY_TYPES
from ._columns import Columns, Write, resized, with_values
from ._keys import PackedRows, WithRowNumbers, count_numbered_rows, is_integer

Result = TypeVar("Result")

_KEYS, _MATRICES = {"index_to_key", "key_to_index"}, {"vectors", "vectors_vocab", "vectors_ngrams"}
FIELDS = {*_KEYS, *_MATRICES, "vector_size", "next_index", "expandos", "vectors_lockf", "vectors_ngrams_lockf"}

_INTEGER_AMONG_NUMERALS = (
    "these keys are numbers written as strings, so an integer is taken for a row and not for a key; "
    "look up str(key), or load the file with key_type=int"
)

_all_tables: weakref.WeakSet["Table"] = weakref.WeakSet()


class Attached(Protocol):
    """Weights that have a row for each key, but that only one model uses."""

    def moved(self, earlier_length: int, sources: np.ndarray, keys: list[Any], columns: Columns) -> tuple[Any, Columns]:
        """Return new attributes for this object, and any new columns. Row i was ``sources[i]``, or is new if -1."""


def key_fields(keys: list[Any]) -> dict[str, Any]:
    """Return the fields of a table whose rows have these keys."""
    return {"index_to_key": keys, "key_to_index": dict(zip(keys, itertools.count())), "next_index": len(keys)}


class Table:
    """Keys with their vectors, counts, lock factors, tree paths and output weights, under gensim's names.

    Every method that alters the table builds its new arrays first, and then calls `change`.
    """

    vector_size: int
    next_index: int  # where to look first for a reserved row, whose key is None
    vectors: Any
    expandos: Columns
    vectors_lockf: Any  # only within a model: scales each word's updates, and repeats if it is short
    vectors_ngrams_lockf: Any

    # In FastText, either `vectors` or `vectors_vocab` may be None, until it is computed from the other.
    vectors_vocab: Any = None
    vectors_ngrams: Any = None

    packed: Any = None  # the `PackedRows` of a mapped file, which stand for the keys until those are unpacked
    row_order: object = None  # is replaced whenever rows move
    assigned_units: Any = None  # gensim 3.8's `vectors_norm`, if a program has assigned it

    def __init__(self, fields: Mapping[str, Any]) -> None:
        vars(self).update(fields)
        self.derived: dict[str, Any] = {}  # from the vectors; it is replaced whenever they change
        self._key_facts: dict[str, Any] = {}
        # These are weak, so that a program which keeps `model.wv` and drops the model frees the output weights.
        self.attached: weakref.WeakSet[Attached] = weakref.WeakSet()
        self._reset_locks()
        _all_tables.add(self)

    def _reset_locks(self) -> None:
        self._lock, self._counting_lock = threading.RLock(), threading.RLock()
        self._epochs: list[Any] = []  # a lock for each epoch, which is held while it is being trained

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, (self.fields(),)

    def fields(self) -> dict[str, Any]:
        """Return those of `FIELDS` that the table has."""
        return {name: getattr(self, name) for name in sorted(FIELDS) if name in _KEYS or name in vars(self)}

    def attach(self, weights: Attached, replaced: Attached | None = None) -> None:
        """Let these weights move with the rows from now on."""
        self.attached = weakref.WeakSet({*self.attached, weights} - {replaced})  # a new set, so that it can be undone

    def held(self) -> AbstractContextManager[Any]:
        """Return a context in which no other thread can change the table."""
        return self._lock

    def counting(self) -> AbstractContextManager[Any]:
        """Return a context in which no other thread counts words for the table. Queries go on meanwhile."""
        return self._counting_lock

    # Keys

    @cached_property
    def index_to_key(self) -> list[Any]:
        """Each row's key."""
        return list(self.packed.packed)

    @cached_property
    def key_to_index(self) -> dict[Any, int]:
        """Each key's row."""
        return dict(zip(self.packed, itertools.count(self.packed.packed.numbered)))

    @property
    def keys(self) -> Sequence[Any]:
        """`index_to_key`, for reading. Queries use this and `named_rows`, which unpack nothing."""
        return self.index_to_key if self.packed is None else vars(self).get("index_to_key", self.packed.packed)

    @property
    def named_rows(self) -> Mapping[Any, int]:
        """`key_to_index`, for reading."""
        return self.key_to_index if self.packed is None else vars(self).get("key_to_index", self.packed)

    @property
    def numbered(self) -> int:
        """How many of the first rows belong to Doc2Vec's integer tags."""
        return count_numbered_rows(self.keys, self.named_rows)

    @property
    def rows(self) -> Mapping[Any, int]:
        """`key_to_index`, with any of Doc2Vec's integer tags."""
        return WithRowNumbers(self.named_rows, numbered) if (numbered := self.numbered) else self.named_rows

    @property
    def key_facts(self) -> dict[str, Any]:
        """A cache of what follows from the keys. It is replaced whenever they change, or a program appends by hand."""
        sizes = len(self.keys), len(self.named_rows)
        if self._key_facts.get("sizes") != sizes:
            self._key_facts = {"sizes": sizes}
        return self._key_facts

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, key: Any) -> int | None:
        """Return the key's row, or None. An integer stands for a row itself, but only if no key is an integer."""
        row = self.named_rows.get(key)
        if row is not None or not is_integer(key):
            return row
        if 0 <= key < self.numbered:
            return int(key)
        if not len(self) or self.has_integer_keys():
            return None
        if all(_is_numeral(self.keys[row]) for row in (0, len(self) // 2, -1)):
            warnings.warn(_INTEGER_AMONG_NUMERALS, stacklevel=3)
        return int(key) if 0 <= key < len(self) else None

    def is_one_key(self, value: Any) -> bool:
        """Return whether a value is meant as one key, and not as a collection of them."""
        if isinstance(value, tuple | frozenset):
            try:
                return value in self.named_rows
            except TypeError:
                return False
        return isinstance(value, KEY_TYPES) or not isinstance(value, Iterable)

    def as_keys(self, keys: Any) -> list[Any]:
        """Return one key or several as a list."""
        return [keys] if self.is_one_key(keys) else keys.tolist() if isinstance(keys, np.ndarray) else list(keys)

    def has_integer_keys(self) -> bool:
        """Return whether `key_to_index` has an integer."""
        with self._lock:
            facts = self.key_facts
            if "has_integers" not in facts:
                is_packed = isinstance(self.named_rows, PackedRows)
                facts["has_integers"] = self.packed.packed.are_integers if is_packed else _any_integers(self.named_rows)
            return facts["has_integers"]

    def takes_integers(self) -> bool:
        """Return whether integers are keys here, be they ids or Doc2Vec's tags."""
        return self.has_integer_keys() or bool(self.numbered)

    def check_key_type(self, name: str, key: Any) -> None:
        """Refuse an unknown key of another type than all that are known, such as "7" for 7, before it is skipped."""
        if is_integer(key):
            is_like_some = self.takes_integers()
        else:
            kind = next((kind for kind in (str, bytes) if isinstance(key, kind)), None)
            is_like_some = not kind or any(isinstance(each, kind) for each in self.named_rows)
        if not is_like_some and len(self.rows):
            example = quoted(next(iter(self.rows)))
            message = f"{name} has {quoted(key)}, but the keys are of another type, such as {example}; convert it"
            raise error_of(message, TypeError, KeyError, ValueError)

    def filled_mask(self) -> np.ndarray | None:
        """Return whether each row has a key, or None if no row is reserved."""
        if len(self.rows) >= len(self):
            return None
        facts = self.key_facts
        if "filled" not in facts:
            facts["filled"] = np.array([key in self.key_to_index for key in self.index_to_key])
        return facts["filled"]

    def filled_rows(self) -> np.ndarray:
        """Return the rows that have a key."""
        mask = self.filled_mask()
        return np.arange(len(self)) if mask is None else np.flatnonzero(mask)

    # Rows

    @property
    def any_matrix(self) -> np.ndarray:
        """A matrix with the shape and the type of `vectors`, which never has to be computed."""
        return self.vectors_vocab if self.vectors is None else self.vectors

    @property
    def has_vectors(self) -> bool:
        """Whether there are any vectors. A model's table gets its keys before it gets its vectors."""
        return len(self.any_matrix) > 0

    def check_rows(self) -> None:
        """Raise an error unless there is one vector for each key."""
        if len(self.any_matrix) != len(self):
            raise ValueError(f"there are {len(self.any_matrix)} vectors for {len(self)} keys")

    def columns(self, length: int | None = None) -> Columns:
        """Return the keys' attributes, each cut or padded to `length`, which defaults to the number of keys."""
        length = len(self) if length is None else length
        return {name: resized(column, length) for name, column in self.expandos.items()}

    def counts(self) -> np.ndarray:
        """Return each key's count, or 0 where it is unknown."""
        return resized(self.expandos.get("count", np.zeros(0, np.int64)), len(self))

    def lock_factors(self, length: int) -> np.ndarray:
        """Return `vectors_lockf` with a factor for each of so many rows. It is a copy only if it has to be."""
        locks = np.asarray(getattr(self, "vectors_lockf", 1), np.float32)
        if 1 < locks.size == len(self.any_matrix):
            locks = resized(locks, length, fill=1)  # new words are not locked
        return locks if locks.shape == (length,) and locks.flags.writeable else np.resize(locks, length)

    def grown_to(self, length: int) -> dict[str, Any]:
        """Return the attributes and the lock factors for a matrix of more rows."""
        has_many_locks = 1 < np.size(getattr(self, "vectors_lockf", ())) == len(self.any_matrix)
        locks = {"vectors_lockf": self.lock_factors(length)} if has_many_locks else {}
        return {"expandos": self.columns(length), **locks}

    # Changes

    def change(
        self,
        fields: dict[str, Any],
        sources: np.ndarray | None = None,
        writes: Iterable[Write] = (),
        new_rows: dict[Any, int] | None = None,
    ) -> None:
        """Replace fields in one step, which neither Ctrl-C, a MemoryError nor another thread can leave half done.

        Args:
            fields: The new values, by name.
            sources: If rows come, go or move: the earlier number of each row, or -1. Attached weights move with them.
            writes: Assignments into existing arrays and lists.
            new_rows: Keys to add. As in gensim, `key_to_index` and `index_to_key` then stay the same objects.
        """
        with self._lock:
            dropped: dict[str, Any] = {}  # what was computed from the old values
            if new_rows or not _KEYS.isdisjoint(fields):
                dropped["_key_facts"] = {}
            if not _MATRICES.isdisjoint(fields):
                dropped["derived"] = {}
            if "vectors" in fields and self.vectors_vocab is not None:
                dropped["vectors_vocab"] = None
            fields = dropped | fields
            if self._epochs and (new_rows or any(map(self._replaces, fields.items()))):
                self.check_not_training()
            steps = [partial(operator.setitem, *write) for write in writes]
            if sources is not None:
                columns = fields["expandos"]
                for weights in self.attached:
                    attributes, its_columns = weights.moved(len(self), sources, fields["index_to_key"], columns)
                    fields["expandos"] = fields["expandos"] | its_columns
                    steps.append(partial(vars(weights).update, attributes))
            if new_rows and "index_to_key" in fields:
                steps.insert(0, partial(operator.setitem, self.index_to_key, slice(None), fields.pop("index_to_key")))
            if new_rows:
                steps.insert(0, partial(self.key_to_index.update, new_rows))
            try:
                in_one_step(*steps, partial(vars(self).update, fields))
            except MemoryError:  # only the two steps that add keys take memory, and they come first
                for key in new_rows or ():
                    self.key_to_index.pop(key, None)
                raise

    def _replaces(self, field: tuple[str, Any]) -> bool:
        name, value = field
        return name in _KEYS | _MATRICES and value is not vars(self).get(name)

    def put(
        self,
        keys: list[Any],
        values: Mapping[str, np.ndarray],
        extras: Mapping[str, Sequence[Any]],
        locks: Mapping[Any, float],
        fields: dict[str, Any],
    ) -> None:
        """Write distinct keys' rows, given by matrix in `values`, their attributes, and any keys' lock factors.

        New keys fill the reserved rows first. `fields` holds the matrices to write into, and any other changes.
        """
        self.check_rows()
        known, size = self.rows, len(self)
        new_rows = self._free_rows([key for key in keys if key not in known])
        length = max(size, max(new_rows.values(), default=-1) + 1)

        def rows_of(keys: Iterable[Any]) -> list[int]:
            return [new_rows[key] if key in new_rows else known[key] for key in keys]

        rows, writes = rows_of(keys), list[Write]()
        fields = fields | (self.grown_to(length) if length > size else {})
        for name, its_values in values.items():
            fields[name] = writable(fields[name], length)
            writes.append((fields[name], rows, its_values))
        for name, column in extras.items():
            writes.append(with_values(self.expandos.get(name), length, rows, column))
            fields["expandos"] = fields.get("expandos", self.expandos) | {name: writes[-1][0]}
        if locks:
            self.check_not_training()  # the kernel has its own copy of them
            fields["vectors_lockf"] = self.lock_factors(length)
            writes.append((fields["vectors_lockf"], rows_of(locks), np.array(list(locks.values()), np.float32)))
        fields |= self._facts_with(new_rows, length) if new_rows else {}
        if not new_rows or len(known) + len(new_rows) < size:  # no row comes, or some reserved ones remain
            writes += [(self.index_to_key, row, key) for key, row in new_rows.items()]
            self.change(fields, None, writes, new_rows)
            return
        all_keys = self.index_to_key + [None] * (length - size)
        for key, row in new_rows.items():
            all_keys[row] = key
        fields = {"index_to_key": all_keys, "expandos": self.expandos} | fields
        self.change(fields, resized(np.arange(size), length, fill=-1), writes, new_rows)

    def fill_next_row(self, key: Any, vector: Any) -> bool:
        """Store a vector quickly in the usual case of `add_vector`. Return False if this is another case."""
        keys, vectors, row = self.index_to_key, self.vectors, self.next_index
        is_free = row == len(self.key_to_index) < len(keys) - 1 and keys[row] is None and None not in self.key_to_index
        is_plain = type(vector) is np.ndarray and (vector.dtype, vector.shape) == (vectors.dtype, vectors.shape[1:])
        if not (is_free and is_plain and len(vectors) == len(keys) and vectors.flags.writeable):
            return False
        fields = {"vectors": vectors, **self._facts_with({key: row}, len(keys))}
        self.change(fields, writes=[(keys, row, key), (vectors, row, vector)], new_rows={key: row})
        return True

    def _free_rows(self, keys: list[Any]) -> dict[Any, int]:
        """Return a row for each of these new keys: first the reserved rows, and then rows past the end."""
        if not keys:
            return {}
        size, first = len(self), min(self.next_index, len(self.key_to_index), len(self))
        reserved = (
            row
            for row in itertools.chain(range(first, size), range(first))
            if self.index_to_key[row] is None and self.key_to_index.get(None) != row
        )
        rows = itertools.chain(itertools.islice(reserved, max(size - len(self.rows), 0)), itertools.count(size))
        return dict(zip(keys, rows, strict=False))

    def _facts_with(self, new_rows: dict[Any, int], length: int) -> dict[str, Any]:
        """Return `next_index` and `key_facts` after adding keys. Updating the facts spares a scan of all keys."""
        facts: dict[str, Any] = {"sizes": (length, len(self.key_to_index) + len(new_rows))}
        if (has_integers := self.key_facts.get("has_integers")) is not None:
            facts["has_integers"] = has_integers or _any_integers(new_rows)
        return {"_key_facts": facts, "next_index": next(reversed(new_rows.values())) + 1}

    def set_attributes(self, row: int, values: Mapping[str, Any], new_rows: dict[Any, int] | None = None) -> None:
        """Set one row's attributes."""
        length = max(len(self), row + 1)
        writes = {name: with_values(self.expandos.get(name), length, [row], [values[name]]) for name in values}
        columns = self.expandos | {name: write[0] for name, write in writes.items()}
        self.change({"expandos": columns}, writes=writes.values(), new_rows=new_rows)

    def set_columns(self, columns: Columns) -> None:
        """Add or replace whole attributes."""
        with self._lock:
            self.change({"expandos": self.expandos | columns})

    def keep_rows(self, rows: np.ndarray) -> None:
        """Keep only these rows, in this order, and no reserved ones."""
        rows = rows[np.isin(rows, self.filled_rows())]
        fields = key_fields([self.index_to_key[row] for row in rows.tolist()]) | {"row_order": object()}
        fields["expandos"] = {name: np.asarray(column)[rows] for name, column in self.columns().items()}
        if self.has_vectors:  # a vocabulary is sorted before it has vectors
            self.check_rows()
            matrices = {"vectors": self.vectors, "vectors_vocab": self.vectors_vocab}
            fields |= {name: matrix[rows] for name, matrix in matrices.items() if matrix is not None}
        if np.size(getattr(self, "vectors_lockf", ())) > 1:
            fields["vectors_lockf"] = np.resize(self.vectors_lockf, len(self))[rows]
        self.change(fields, rows)

    def start_again(self, keys: list[Any], columns: Columns, vector_size: int) -> None:
        """Replace the keys with these, which have no vectors yet."""
        fields = key_fields(keys) | {"expandos": columns, "row_order": object(), "vector_size": vector_size}
        fields["vectors"] = np.zeros((0, vector_size), np.float32)
        if self.vectors_ngrams is not None and self.has_vectors:  # or else a program has assigned them in advance
            fields["vectors_ngrams"] = None
        if np.size(getattr(self, "vectors_lockf", ())) != 1:
            fields["vectors_lockf"] = np.ones(1, np.float32)
        self.change(fields, np.full(len(keys), -1))

    def add_counts(self, counts: Mapping[Any, int], kept: Iterable[Any]) -> None:
        """Append those of the `kept` keys that are new, without vectors, and add `counts` to every key's count."""
        with self._lock:
            keys = [*self.index_to_key, *(key for key in kept if key not in self.key_to_index)]
            columns = self.columns(len(keys))
            columns["count"] = columns.get("count", 0) + np.array([counts.get(key, 0) for key in keys], np.int64)
            self.change(key_fields(keys) | {"expandos": columns}, resized(np.arange(len(self)), len(keys), fill=-1))

    def all_or_nothing(self, work: Callable[[], Result], others: Collection[object]) -> Result:
        """Do work that makes several changes. If it fails, put back this table's attributes and those of `others`.

        The work must replace arrays, and not write into them.
        """
        with self._lock:
            undo: list[partial[Any]] = []
            for owner in (self, *self.attached, *others):
                undo += [partial(vars(owner).clear), partial(vars(owner).update, dict(vars(owner)))]
            try:
                return work()
            except BaseException:
                in_one_step(*undo)
                raise

    # Training

    def guard_while(self, running: Any) -> None:
        """Refuse to replace any array for as long as this lock is held, because a kernel is writing into them."""
        self._epochs = [running, *(each for each in self._epochs if each.locked())]

    def note_writes(self) -> None:
        """Drop whatever was computed from weights that have since been written into."""
        with self._lock:
            composed = {} if self.vectors_vocab is None else {"vectors": None}
            vars(self).update(composed, derived={}, assigned_units=None)

    def check_not_training(self) -> None:
        """Refuse a change after which the kernel would go on training arrays that the model no longer has."""
        if any(each.locked() for each in self._epochs):
            raise RuntimeError(
                "the vocabulary and the weight matrices cannot be replaced while an epoch is being trained; "
                "make this change in on_epoch_end, or after train returns"
            )


def writable(matrix: np.ndarray, length: int) -> np.ndarray:
    """Return the matrix itself, or a copy if it needs more rows or floating-point values."""
    if length > len(matrix):
        matrix = np.concatenate([matrix, np.zeros((length - len(matrix), matrix.shape[1]), matrix.dtype)])
    if not matrix.flags.writeable:
        raise ValueError("the vectors are read-only; load them without mmap='r' to change them")
    return matrix if matrix.dtype.kind == "f" else matrix.astype(np.float32)


def _is_numeral(key: Any) -> bool:
    return isinstance(key, str) and key.removeprefix("-").isdigit()


def _any_integers(keys: Iterable[Any]) -> bool:
    return any(issubclass(kind, int | np.integer) for kind in set(map(type, keys)))


def _reset_all_locks() -> None:
    """The threads that held the locks do not exist in a forked child."""
    for table in _all_tables:
        table._reset_locks()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all_locks)
