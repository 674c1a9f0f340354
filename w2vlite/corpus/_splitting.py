"""Text to ids on many threads.

Each thread numbers words in its own way, and asks for the common number only of those that are new to it. The threads
ask in the order of the text, so that words can be numbered as they first appear. That is their only serial step.
"""

import itertools
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from .._native import text as native
from .._support import map_in_order


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """Return the array, with zeros added if it is shorter than `size`."""
    return array if size <= len(array) else np.concatenate([array, np.zeros(size, array.dtype)])


@dataclass
class _Numbering:
    """One thread's words."""

    splitter: native.WordSplitter
    size: int = 0
    common_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))


class TextSplitter:
    """Splits text into word ids on several threads.

    `number` takes UTF-8 words, each followed by a space, and returns their ids. An unknown word has the id -1.
    """

    def __init__(self, number: Callable[[bytes], np.ndarray], threads: int) -> None:
        self._number, self._threads = number, threads
        self._numberings: dict[int, _Numbering] = {}
        self._counts = np.zeros(0, np.int64)

    def split(self, pieces: Iterable[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each piece's ids and line ends."""
        turns = itertools.pairwise(itertools.chain([None], iter(threading.Event, None)))
        return map_in_order(self._split, zip(pieces, turns, strict=False), self._threads, backlog=2)

    def counts(self) -> np.ndarray:
        """Return how often each id has occurred. The array may have extra zeros at its end."""
        for own in self._numberings.values():
            self._collect_counts(own)
        return self._counts

    def _split(self, work: tuple[str, tuple]) -> tuple[np.ndarray, np.ndarray]:
        piece, (earlier_turn, turn) = work
        try:
            try:
                if (own := self._numberings.get(threading.get_ident())) is None:
                    most_words = 1 << (18 if self._threads <= 2 else 17)  # the fewer the threads, the more each meets
                    own = self._numberings[threading.get_ident()] = _Numbering(native.WordSplitter(most_words))
                ids, line_ends, first_new, spellings = own.splitter.split(piece)
            finally:
                if earlier_turn:
                    earlier_turn.wait()
            if first_new < own.size:  # the splitter has started over
                self._collect_counts(own)
            new_ids = self._number(spellings)
        finally:
            turn.set()
        own.size = first_new + len(new_ids)
        own.common_ids, own.counts = with_room(own.common_ids, own.size), with_room(own.counts, own.size)
        own.common_ids[first_new : own.size] = new_ids
        native.tally(own.counts, ids)
        native.translate(ids, own.common_ids)
        return ids, line_ends

    def _collect_counts(self, own: _Numbering) -> None:
        ids, counts = own.common_ids[: own.size], own.counts[: own.size]
        self._counts = with_room(self._counts, int(ids.max(initial=-1)) + 1)
        self._counts[ids[ids >= 0]] += counts[ids >= 0]
        counts[:] = 0
