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

    def __init__(self, **kwargs: Any) -> None:
        self.count = 0
        vars(self).update(kwargs)

    def __lt__(self, other: "Vocab") -> bool:
        return self.count < other.count

    def __str__(self) -> str:
        return f"Vocab({', '.join(f'{name}:{value!r}' for name, value in sorted(_attributes_of(self).items()))})"


class _LiveVocab(Vocab):
    """An entry of `wv.vocab`. A change to it is a change to the vectors' attributes."""

    __slots__ = ("_columns", "_key", "_owner", "_row")
    _columns: dict[str, np.ndarray]
    _key: Any
    _owner: KeyedVectors
    _row: int

    def __init__(self, owner: KeyedVectors, key: Any) -> None:
        row, columns = owner.key_to_index[key], owner.expandos
        for name, value in {"_owner": owner, "_key": key, "_row": row, "_columns": columns}.items():
            object.__setattr__(self, name, value)
        values = {attr: column[row] for attr, column in columns.items() if row < len(column)}
        super().__init__(
            **{attr: value.item() if isinstance(value, np.generic) else value for attr, value in values.items()}
        )
        vars(self)["index"] = row

    def __setattr__(self, name: str, value: Any) -> None:
        is_current = "index" in vars(self) and self._owner.expandos is self._columns
        if is_current and name == "index":
            self._owner.key_to_index[self._key] = value
        elif is_current:
            self._owner._setting_attributes(self._row, {name: value}).commit()
        vars(self)[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocab, (), dict(vars(self))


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
        row = attributes.pop("index")
        self._owner._setting_attributes(row, attributes).update(self._owner.key_to_index, {key: row}).commit()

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
    _unit_vectors: tuple[Any, Any] = (None, None)  # the norms that they were made with, and the vectors

    syn0 = alias_of("vectors")
    syn0norm = alias_of("vectors_norm")
    index2entity = alias_of("index2word")

    @property
    def wv(self) -> Any:
        """These same vectors."""
        return self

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

    @property
    def vectors_norm(self) -> np.ndarray | None:
        """The vectors at length 1; None until `init_sims` or a query."""
        norms = self.norms
        if norms is not None and self._unit_vectors[0] is not norms:
            self._unit_vectors = (self._norms(), self.get_normed_vectors())
        return None if norms is None else self._unit_vectors[1]

    @vectors_norm.setter
    def vectors_norm(self, unit_vectors: np.ndarray | None) -> None:
        """Note whether unit vectors exist. Their values are ignored, because they follow from `vectors`."""
        self.norms, self._unit_vectors = None, (None, None)
        if unit_vectors is not None:
            self.fill_norms()

    def init_sims(self, replace: bool = False) -> None:
        """Compute the norms. With `replace`, first scale all vectors to length 1."""
        if replace:
            self.unit_normalize_all()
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
