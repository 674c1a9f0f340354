"""Divides a corpus into batches, which share a learning rate, and units of work, which are counted as one step.

Both depend on the lengths of the sentences alone. So a corpus trains the same however it is read.
"""

import itertools
from collections.abc import Generator, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .._native.text import batch_bounds
from ..corpus import Block, cut_sentences, join

# Some tens of milliseconds of work, for one thread. A corpus below this size has no use for more.
UNIT_TOKENS = 100_000
UNCUT = 2**62  # a length that no sentence reaches


class Unit(NamedTuple):
    """A unit of work, which consists of whole batches of sentences."""

    number: int  # within the epoch
    ids: Any  # an array, or a range of a cache
    ends: np.ndarray
    batch_starts: np.ndarray  # the first sentence of each batch
    places: np.ndarray  # where each sentence starts in the corpus, in sentences; a fraction for a later piece
    words_before: int
    tags: Any = None  # for documents: (spans, rows), with ``rows[slice(*spans[i])]`` for sentence i

    def batches(self) -> Iterator[tuple[np.ndarray, np.ndarray, slice]]:
        """Yield each batch's ids, its sentence ends, and which of the unit's sentences it has."""
        offset = 0
        for first, last in zip(self.batch_starts, [*self.batch_starts[1:], len(self.ends)], strict=True):
            yield self.ids[offset : self.ends[last - 1]], self.ends[first:last] - offset, slice(first, last)
            offset = self.ends[last - 1]

    def batch_progress(self, total_examples: int | None, total_words: int | None) -> np.ndarray:
        """Return the share of the epoch that lies before each batch."""
        if total_examples:
            return self.places[self.batch_starts] / total_examples
        words = self.words_before + np.concatenate([[0], self.ends])[self.batch_starts]
        return words / total_words if total_words else np.zeros(len(words))


def renumber_if_short(blocks: Iterator[Block], words: int) -> tuple[Iterable[Block], np.ndarray | None]:
    """If a corpus has fewer tokens than the vocabulary has `words`, number its own words from 0.

    Tables then need entries for those words alone, so that a small call costs little however large the model is.
    Returns the blocks, and the old id of each new one; or None, if the corpus is long and keeps its ids.
    """
    head, size = [], 0
    for block in blocks:
        head.append(block)
        size += len(block.ids) + len(block.ends)
        if size >= words:
            return itertools.chain(head, blocks), None
    old_ids = np.unique(np.concatenate([np.zeros(0, np.int32), *(block.ids for block in head)]))
    return [Block(old_ids.searchsorted(ids).astype(np.int32), ends) for ids, ends in head], old_ids


class Planner:
    """Plans one epoch, and counts what it read. Sentences past `longest` tokens are cut into pieces."""

    def __init__(self, batch_words: int, longest: int, unit_tokens: int = UNIT_TOKENS) -> None:
        self._batch_words, self._longest, self._unit_tokens = batch_words, longest, unit_tokens
        self._units = self._planned_words = 0
        self.sentences = self.words = 0

    def plan(self, blocks: Iterable[Block]) -> Generator[Unit, None, None]:
        """Yield the units of these blocks."""
        held: list[Block] = []
        places: list[np.ndarray] = []
        for block in blocks:
            ends, starts = cut_sentences(block.ends, self._longest)
            held.append(Block(block.ids, ends))
            places.append(starts + self.sentences)
            self.sentences += len(block.ends)
            self.words += len(block.ids)
            if self.words - self._planned_words > self._unit_tokens + self._batch_words:
                yield from self._take_units(held, places, is_last=False)
        if held:
            yield from self._take_units(held, places, is_last=True)

    def _take_units(self, held: list[Block], places: list[np.ndarray], is_last: bool) -> Iterator[Unit]:
        """Yield the complete units, and leave the remainder in the two lists."""
        (ids, ends), all_places = join(held), np.concatenate(places)
        first = offset = 0
        while bounds := self._next_batches(ends, first, is_last):
            last, end = bounds[-1], int(ends[bounds[-1] - 1])
            starts = np.array(bounds[:-1]) - first
            yield Unit(
                self._units,
                ids[offset:end],
                ends[first:last] - offset,
                starts,
                all_places[first:last],
                self._planned_words,
            )
            self._units += 1
            self._planned_words += end - offset
            first, offset = last, end
        held[:], places[:] = [Block(ids[offset:], ends[first:] - offset)], [all_places[first:]]

    def _next_batches(self, ends: np.ndarray, first: int, is_last: bool) -> list[int]:
        """Return the bounds of the next unit's batches, or nothing if sentences yet to come might belong to it."""
        bounds = batch_bounds(ends, first, min(self._batch_words, UNCUT), self._unit_tokens)
        return bounds if len(bounds) > 1 and (is_last or bounds[-1] < len(ends)) else []
