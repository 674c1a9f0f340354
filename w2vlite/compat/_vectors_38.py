"""gensim 3.8's spellings on `KeyedVectors`."""

from collections.abc import Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

import numpy as np

from .._support import Change, Source, alias_of, also_accepts
from ..vectors import KeyedVectors, evaluate_analogies, read_questions, with_values
from ._members import adds_to

if TYPE_CHECKING:
    _Typed = KeyedVectors
else:
    _Typed = object


class Vocab:
    """A word's attributes, such as `index` and `count`."""

    __slots__ = ("__dict__", "__weakref__", "_place")
    _place: tuple[Any, ...]  # once it is in a store: that store, its key, its row, and the store's columns then

    def __init__(self, **kwargs: Any) -> None:
        self.count = 0
        vars(self).update(kwargs)

    def __lt__(self, other: "Vocab") -> bool:
        return self.count < other.count

    def __str__(self) -> str:
        return f"Vocab({', '.join(f'{name}:{value!r}' for name, value in sorted(_attributes_of(self).items()))})"


class _LiveVocab(Vocab):
    """An entry of `wv.vocab`. A change to it is a change to the vectors' attributes."""

    def __init__(self, owner: KeyedVectors, key: Any) -> None:
        row = owner.key_to_index[key]
        values = {attr: column[row] for attr, column in owner.expandos.items() if row < len(column)}
        plain = {attr: value.item() if isinstance(value, np.generic) else value for attr, value in values.items()}
        vars(self).update({"count": 0} | plain, index=row)
        _bind(self, owner, key)

    def __setattr__(self, name: str, value: Any) -> None:
        owner, key, row, columns = self._place
        if owner.expandos is columns and name == "index":
            owner.key_to_index[key] = value
        elif owner.expandos is columns:
            owner._setting_attributes(row, {name: value}).commit()
        vars(self)[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocab, (), _attributes_of(self)


def _bind(entry: Any, owner: KeyedVectors, key: Any) -> None:
    """Make an entry write through to the store, because a program may go on changing one that it has put there."""
    if type(entry) in (Vocab, _LiveVocab):
        object.__setattr__(entry, "__class__", _LiveVocab)
        object.__setattr__(entry, "_place", (owner, key, owner.key_to_index[key], owner.expandos))


def _attributes_of(entry: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(entry).items() if not name.startswith("_")}


class _VocabView(MutableMapping[Any, Vocab]):
    """`wv.vocab`."""

    def __init__(self, owner: KeyedVectors) -> None:
        self._owner = owner

    def __len__(self) -> int:
        return len(self._owner.key_to_index)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._owner.key_to_index)

    def __contains__(self, key: Any) -> bool:
        return key in self._owner.key_to_index

    def __getitem__(self, key: Any) -> Vocab:
        return _LiveVocab(self._owner, key)

    def __setitem__(self, key: Any, entry: Vocab) -> None:
        attributes = _attributes_of(entry)
        row = attributes.pop("index", self._owner.key_to_index.get(key, len(self)))
        self._owner._setting_attributes(row, attributes).update(self._owner.key_to_index, {key: row}).commit()
        _bind(entry, self._owner, key)

    def __delitem__(self, key: Any) -> None:
        del self._owner.key_to_index[key]

    def __repr__(self) -> str:
        return repr(self.copy())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)

    def copy(self) -> dict[Any, Vocab]:
        """Return the entries in a plain dict."""
        return dict(self)


@adds_to(KeyedVectors)
class _Spellings(_Typed):
    _assigned_units: Any = None

    syn0 = alias_of("vectors")
    syn0norm = alias_of("vectors_norm")
    index2entity = alias_of("index2word")

    @property
    def wv(self) -> Any:
        """These same vectors, unless a program has assigned others."""
        return vars(self).get("wv", self)

    @wv.setter
    def wv(self, vectors: Any) -> None:
        vars(self).pop("wv", None)
        vars(self).update({} if vectors is self else {"wv": vectors})

    @property
    def index2word(self) -> list[Any]:
        """The same as `index_to_key`."""
        return self.index_to_key

    @index2word.setter
    def index2word(self, keys: Any) -> None:
        self.index_to_key = keys.tolist() if isinstance(keys, np.ndarray) else keys

    @property
    def vocab(self) -> MutableMapping[Any, Vocab]:
        """Each key's `Vocab`, in the order of `key_to_index`."""
        return _VocabView(self)

    @vocab.setter
    def vocab(self, entries: Mapping[Any, Vocab]) -> None:
        attributes = {key: _attributes_of(entry) for key, entry in entries.items()}
        rows = {key: values.pop("index") for key, values in attributes.items()}
        size, change, columns = max(rows.values(), default=-1) + 1, Change(), {}
        for attr in dict.fromkeys(attr for values in attributes.values() for attr in values):
            cells = {rows[key]: values[attr] for key, values in attributes.items() if attr in values}
            blank = np.zeros(size, self.expandos[attr].dtype if attr in self.expandos else np.int64)
            columns[attr] = with_values(change, blank, size, list(cells), list(cells.values()))
        change.commit()
        with self._store_guard.lock:
            self._begin_replacement(index_to_key=self.index_to_key, key_to_index=rows, expandos=columns).commit()
        for key, entry in entries.items() if isinstance(entries, dict) else ():
            _bind(entry, self, key)

    @property
    def vectors_norm(self) -> np.ndarray | None:
        """The vectors at length 1, or whatever a program has assigned. It is None until `init_sims` or a query."""
        derived = self._derived
        if self._assigned_units is None and "norms" in derived and "units" not in derived:
            derived["units"] = self.get_normed_vectors()
        return derived.get("units") if self._assigned_units is None else self._assigned_units

    @vectors_norm.setter
    def vectors_norm(self, unit_vectors: np.ndarray | None) -> None:
        self.norms, self._assigned_units = None, unit_vectors

    def init_sims(self, replace: bool = False) -> None:
        """Compute the norms. With `replace`, first scale all vectors to length 1."""
        if replace:
            self.unit_normalize_all()
            self._assigned_units = None
        self.fill_norms()

    def word_vec(self, *args: Any, **kwargs: Any) -> np.ndarray:
        """The same as `get_vector`."""
        return self.get_vector(*args, **kwargs)

    @also_accepts(w1="word1", w2="word2")
    def words_closer_than(self, word1: Any, word2: Any) -> list[Any]:
        """The same as `closer_than`."""
        return self.closer_than(word1, word2)

    def add(self, entities: Any, weights: Any, replace: bool = False) -> None:
        """Like `add_vectors`, but new words get the count 1."""
        keys = self._as_keys(entities)
        with self._store_guard.lock:
            rows, counts = [self.key_to_index.get(key) for key in keys], self._attribute_columns(len(self)).get("count")
            kept = [1 if row is None else 0 if counts is None else counts[row] for row in rows]
            self.add_vectors(keys, weights, extras={"count": kept} if None in rows else None, replace=replace)

    def accuracy(
        self,
        questions: Source,
        restrict_vocab: int | None = 30000,
        most_similar: Any = "most_similar",
        case_insensitive: bool = True,
    ) -> list[dict[str, Any]]:
        """Return the sections of `evaluate_word_analogies`, of which the last is named "total"."""
        written = read_questions(questions, "utf-8")
        _, sections = evaluate_analogies(self, written, restrict_vocab, case_insensitive, method=most_similar)
        sections[-1]["section"] = "total"
        return sections
