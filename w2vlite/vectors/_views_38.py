"""The views of a table that gensim 3.8 had: `wv.vocab` and `docvecs.doctags`."""

from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._support import alias_of
from ._columns import with_values
from ._queries import Vectors
from ._table import Table


class Vocab:
    """A word's attributes, such as `index` and `count`."""

    __slots__ = ("__dict__", "__weakref__", "_place")
    _place: tuple[Any, ...]  # once it is in a table: that table, its key, its row, and the table's `row_order` then

    def __init__(self, **kwargs: Any) -> None:
        self.count = 0
        vars(self).update(kwargs)

    def __lt__(self, other: "Vocab") -> bool:
        return self.count < other.count

    def __str__(self) -> str:
        return f"Vocab({', '.join(f'{name}:{value!r}' for name, value in sorted(_attributes_of(self).items()))})"


class _LiveVocab(Vocab):
    """An entry of `wv.vocab`. A change to it is a change to the vectors' attributes."""

    def __init__(self, table: Table, key: Any) -> None:
        row = table.key_to_index[key]
        values = {attr: column[row] for attr, column in table.expandos.items() if row < len(column)}
        plain = {attr: value.item() if isinstance(value, np.generic) else value for attr, value in values.items()}
        vars(self).update({"count": 0} | plain, index=row)
        _bind(self, table, key)

    def __setattr__(self, name: str, value: Any) -> None:
        table, key, row, order = self._place
        if table.row_order is order and name == "index":
            table.key_to_index[key] = value
        elif table.row_order is order:
            table.set_attributes(row, {name: value})
        vars(self)[name] = value

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocab, (), _attributes_of(self)


def _bind(entry: Any, table: Table, key: Any) -> None:
    """Make an entry write through to the table, because a program may go on changing one that it has put there."""
    if type(entry) in (Vocab, _LiveVocab):
        object.__setattr__(entry, "__class__", _LiveVocab)
        object.__setattr__(entry, "_place", (table, key, table.key_to_index[key], table.row_order))


def _attributes_of(entry: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(entry).items() if not name.startswith("_")}


class VocabView(MutableMapping[Any, Vocab]):
    """`wv.vocab`."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table.key_to_index)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._table.key_to_index)

    def __contains__(self, key: Any) -> bool:
        return key in self._table.key_to_index

    def __getitem__(self, key: Any) -> Vocab:
        return _LiveVocab(self._table, key)

    def __setitem__(self, key: Any, entry: Vocab) -> None:
        attributes = _attributes_of(entry)
        row = attributes.pop("index", self._table.key_to_index.get(key, len(self)))
        self._table.set_attributes(row, attributes, new_rows={key: row})
        _bind(entry, self._table, key)

    def __delitem__(self, key: Any) -> None:
        del self._table.key_to_index[key]

    def __repr__(self) -> str:
        return repr(self.copy())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)

    def copy(self) -> dict[Any, Vocab]:
        """Return the entries in a plain dict."""
        return dict(self)

    def replace(self, entries: Mapping[Any, Vocab]) -> None:
        """Replace all entries."""
        table, columns = self._table, {}
        attributes = {key: _attributes_of(entry) for key, entry in entries.items()}
        rows = {key: values.pop("index") for key, values in attributes.items()}
        size = max(rows.values(), default=-1) + 1
        for attr in dict.fromkeys(attr for values in attributes.values() for attr in values):
            cells = {rows[key]: values[attr] for key, values in attributes.items() if attr in values}
            blank = np.zeros(size, table.expandos[attr].dtype if attr in table.expandos else np.int64)
            columns[attr], places, values = with_values(blank, size, list(cells), list(cells.values()))
            columns[attr][places] = values
        table.change({"key_to_index": rows, "expandos": columns, "row_order": object()})
        for key, entry in entries.items() if isinstance(entries, dict) else ():
            _bind(entry, table, key)


@dataclass
class Doctag:
    """What gensim 4 notes of a tag while it counts."""

    doc_count: int
    index: int
    word_count: int

    count = alias_of("doc_count")


class _OldDoctag(NamedTuple):
    offset: int
    word_count: int
    doc_count: int


class _Doctags(Mapping[Any, _OldDoctag]):
    """`docvecs.doctags`."""

    def __init__(self, dv: Vectors) -> None:
        self._dv = dv

    def __getitem__(self, tag: Any) -> _OldDoctag:
        row, columns = self._dv._key_table.key_to_index[tag], self._dv._key_table.expandos
        counts = (int(columns[name][row]) if name in columns else 0 for name in _OldDoctag._fields[1:])
        return _OldDoctag(row - self._dv._key_table.numbered, *counts)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._dv._key_table.key_to_index)

    def __len__(self) -> int:
        return len(self._dv._key_table.key_to_index)
