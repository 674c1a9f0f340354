"""Iterating in batches."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ._checks import whole_number


def grouper(
    iterable: Iterable[Any], chunksize: int, as_numpy: bool = False, dtype: Any = np.float32
) -> Iterator[list[Any]]:
    """Yield lists of `chunksize` items, and a last one with the rest. With `as_numpy`, each item becomes an array."""
    items, size = iter(iterable), whole_number("chunksize", chunksize, 1)
    while chunk := list(itertools.islice(items, size)):
        yield [np.array(item, dtype) for item in chunk] if as_numpy else chunk
