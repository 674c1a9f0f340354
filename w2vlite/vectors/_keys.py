"""Keys that are not held in a list and a dict.

Saved files pack their keys into arrays, which processes can share, and which need no time to load. As in gensim, each
of Doc2Vec's integer tags is the key of the row with that number, and is not in `key_to_index`.
"""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .._native.text import StringTable, pack_strings

_FEWEST_KEYS = 1000  # fewer cost nothing as JSON, where people can read them
_NUMPY_TYPES = (np.str_, np.int16, np.int32, np.int64, np.uint16, np.uint32, np.uint64)
_KEY_TYPES: dict[str, Any] = {kind.__name__: kind for kind in (str, int, *_NUMPY_TYPES)}


def pack_keys(keys: list[Any], numbered: int) -> list[Any] | None:
    """Return the arguments of `PackedKeys`, or None unless the named keys are all strings or all integers."""
    named = keys[numbered:]
    kind, *others = set(map(type, named)) or {str}
    if len(keys) < _FEWEST_KEYS or others or kind not in _KEY_TYPES.values():
        return None
    return [numbered, kind.__name__, *pack_strings(map(str, named))]


class PackedKeys(Sequence[Any]):
    """Reads like `index_to_key`. Doc2Vec's numbered rows take no room, and other integers are held as their digits."""

    def __init__(self, numbered: int, type_name: str, *arrays: np.ndarray) -> None:
        self.numbered, self.key_type = numbered, _KEY_TYPES[type_name]
        self.table = StringTable(*(np.require(array, array.dtype.newbyteorder("="), ["C", "A"]) for array in arrays))
        self.are_integers = not issubclass(self.key_type, str)
        self._rows = range(numbered + len(self.table))

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, row: Any) -> Any:
        row = self._rows[row]
        return row if row < self.numbered else self.key_type(self.table[row - self.numbered])

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain(range(self.numbered), map(self.key_type, self.table))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class PackedRows(Mapping[Any, int]):
    """Reads like `key_to_index`."""

    def __init__(self, keys: PackedKeys) -> None:
        self.packed = keys

    def get(self, key: Any, default: Any = None) -> Any:
        """Return the key's row. As in a dict, 7.0 finds the key 7, and "7" does not."""
        keys = self.packed
        if not keys.are_integers and isinstance(key, str):
            number = keys.table.find(key)
        else:
            hash(key)  # refuses what a dict refuses
            is_whole = is_integer(key) or (isinstance(key, (float, np.floating)) and key.is_integer())
            number = keys.table.find(str(int(key))) if is_whole and keys.are_integers else -1
        return default if number < 0 else keys.numbered + number

    def __getitem__(self, key: Any) -> int:
        if (row := self.get(key)) is None:
            raise KeyError(key)
        return row

    def __iter__(self) -> Iterator[Any]:
        return map(self.packed.key_type, self.packed.table)

    def __len__(self) -> int:
        return len(self.packed.table)


def is_integer(key: Any) -> bool:
    """Return whether a key is one of Python's integers or NumPy's."""
    return isinstance(key, (int, np.integer))


def count_numbered_rows(index_to_key: Sequence[Any], key_to_index: Mapping[Any, int]) -> int:
    """Return how many rows have their own numbers as keys. They come first, and leave no room for reserved rows."""
    count = len(index_to_key) - len(key_to_index)
    last = index_to_key[count - 1] if count > 0 else None
    return count if is_integer(last) and last == count - 1 and last not in key_to_index else 0


class WithRowNumbers(Mapping[Any, int]):
    """The row of every key, in a store whose first rows are numbered."""

    def __init__(self, key_to_index: Mapping[Any, int], numbered: int) -> None:
        self._key_to_index, self._numbered = key_to_index, numbered

    def __getitem__(self, key: Any) -> int:
        return int(key) if is_integer(key) and 0 <= key < self._numbered else self._key_to_index[key]

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain(range(self._numbered), self._key_to_index)

    def __len__(self) -> int:
        return self._numbered + len(self._key_to_index)
