"""Doc2Vec's integer tags. As in gensim, each is the key of the row with that number, and not in `key_to_index`."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np


def is_integer(key: Any) -> bool:
    """Return whether a key is one of Python's integers or NumPy's."""
    return isinstance(key, (int, np.integer))


def count_numbered_rows(index_to_key: Sequence[Any], key_to_index: Mapping[Any, int]) -> int:
    """Return how many rows have such keys. They come first, and leave no room for reserved rows."""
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
