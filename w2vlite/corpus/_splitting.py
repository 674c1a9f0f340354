"""Text to ids on many threads.

Each thread numbers words in its own way. Only the words that are new to a thread then get their common numbers, in the
order of the text, so that words are numbered as they first appear. No thread waits for that step before it goes on.
"""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from .._native import text as native
from .._support import map_in_order

_PIECES_AHEAD = 20  # enough to keep the threads busy while the table of common numbers grows


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """Return the array, with zeros added if it is shorter than `size`."""
    return array if size <= len(array) else np.concatenate([array, np.zeros(size, array.dtype)])


@dataclass
class _Numbering:
    """One thread's ids, until its splitter starts over."""

    splitter: native.WordSplitter
    counts: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    common_ids: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))
    size: int = 0  # of the part of `common_ids` that is filled


class _Piece(NamedTuple):
    ids: np.ndarray
    line_ends: np.ndarray
    numbering: _Numbering
    new_words: bytes


class TextSplitter:
    """Splits text into word ids on several threads.

    `number` takes UTF-8 words, each followed by a space, and returns their ids. An unknown word has the id -1.
    """

    def __init__(self, number: Callable[[bytes], np.ndarray], threads: int) -> None:
        self._number, self._threads = number, threads
        self._of_threads: dict[int, _Numbering] = {}
        self._uncounted: dict[native.WordSplitter, _Numbering] = {}
        self._counts = np.zeros(0, np.int64)

    def split(self, pieces: Iterable[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each piece's ids and line ends."""
        backlog = max(_PIECES_AHEAD // max(self._threads, 2), 2)
        with contextlib.closing(map_in_order(self._split, pieces, self._threads, backlog)) as split:
            yield from map_in_order(_translate, map(self._number_new_words, split), self._threads // 2)

    def counts(self) -> np.ndarray:
        """Return how often each id has occurred. The array may have extra zeros at its end."""
        while self._uncounted:
            self._collect_counts(self._uncounted.popitem()[1])
        return self._counts

    def _split(self, text: str) -> _Piece:
        if (own := self._of_threads.get(threading.get_ident())) is None:
            most_words = 1 << (18 if self._threads <= 2 else 17)  # the fewer the threads, the more each meets
            own = _Numbering(native.WordSplitter(most_words))
        ids, line_ends, first_new, new_words = own.splitter.split(text)
        own = self._of_threads[threading.get_ident()] = own if first_new else _Numbering(own.splitter)
        own.counts = with_room(own.counts, len(own.splitter))
        native.tally(own.counts, ids)
        return _Piece(ids, line_ends, own, new_words)

    def _number_new_words(self, piece: _Piece) -> _Piece:
        own, new_ids = piece.numbering, self._number(piece.new_words)
        if (earlier := self._uncounted.get(own.splitter, own)) is not own:
            self._collect_counts(earlier)
        self._uncounted[own.splitter] = own
        own.common_ids = with_room(own.common_ids, end := own.size + len(new_ids))
        own.common_ids[own.size : end], own.size = new_ids, end
        return piece

    def _collect_counts(self, own: _Numbering) -> None:
        ids, counts = own.common_ids[: own.size], own.counts[: own.size]
        self._counts = with_room(self._counts, int(ids.max(initial=-1)) + 1)
        self._counts[ids[ids >= 0]] += counts[ids >= 0]


def _translate(piece: _Piece) -> tuple[np.ndarray, np.ndarray]:
    native.translate(piece.ids, piece.numbering.common_ids)
    return piece.ids, piece.line_ends
