"""Cuts a corpus into spans of work, and gives each sentence its learning rate.

A span consists of whole batches, and the sentences of a batch share one rate. Both depend only on the lengths of the
sentences, so a corpus trains the same however it is read.
"""

import zlib
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._native.text import batch_bounds
from .._support import real_number
from ..corpus import Block, cut_sentences, lengths_of

SPAN_TOKENS = 100_000  # some tens of milliseconds of work for one thread
UNCUT = 2**62  # a length that no sentence reaches


class Span(NamedTuple):
    """Consecutive sentences, which are trained as one step."""

    number: int  # within the epoch
    ids: np.ndarray
    ends: np.ndarray
    batch_starts: np.ndarray  # the first sentence of each batch
    places: np.ndarray  # where each sentence starts in the corpus, in sentences; a fraction for a later piece
    words_before: int
    tags: Any = None  # for documents: (bounds, rows, factors), of which sentence i has ``slice(*bounds[i])``
    sentences: Any = None  # as they came, for a subclass that wants them

    def batches(self) -> Iterator[tuple[np.ndarray, np.ndarray, slice]]:
        """Yield each batch's ids, its sentence ends, and which of the span's sentences it has."""
        offset = 0
        for first, last in zip(self.batch_starts, [*self.batch_starts[1:], len(self.ends)], strict=True):
            yield self.ids[offset : self.ends[last - 1]], self.ends[first:last] - offset, slice(first, last)
            offset = self.ends[last - 1]

    def batch_progress(self, total_examples: int | None, total_words: int | None) -> np.ndarray:
        """Return the share of the corpus that lies before each batch."""
        if total_examples:
            return self.places[self.batch_starts] / total_examples
        words = self.words_before + np.concatenate([[0], self.ends])[self.batch_starts]
        return words / total_words if total_words else np.zeros(len(words))

    def for_each_sentence(self, batch_rates: np.ndarray) -> np.ndarray:
        """Repeat each batch's learning rate for its sentences."""
        return np.repeat(batch_rates, lengths_of(np.append(self.batch_starts[1:], len(self.ends))))


class Cutter:
    """Cuts one pass over a corpus into spans, and counts what it has read.

    Sentences past `longest` tokens are cut into pieces. `size` gives a span's tokens from those before it.
    """

    def __init__(self, batch_words: int, longest: int, size: Callable[[int], int]) -> None:
        self._batch_words, self._longest, self._size = min(batch_words, UNCUT), longest, size
        self.sentences = self.words = 0
        self._spans = self._words_cut = 0
        self._ids: deque[np.ndarray] = deque()  # which have been read, and are in no span yet
        self._ends = [np.zeros(0, np.int64)]  # of those sentences, within the whole corpus
        self._places = [np.zeros(0)]

    def spans(self, blocks: Iterable[Block]) -> Generator[Span, None, None]:
        """Yield the spans of these blocks."""
        for block in blocks:
            ends, starts = cut_sentences(block.ends, self._longest)
            self._ids.append(block.ids)
            self._ends.append(ends + self.words)
            self._places.append(starts + self.sentences)
            self.sentences += len(block.ends)
            self.words += len(block.ids)
            if self.words - self._words_cut > self._size(self._words_cut) + self._batch_words:
                yield from self._whole_spans(is_last=False)
        yield from self._whole_spans(is_last=True)

    def _whole_spans(self, is_last: bool) -> Iterator[Span]:
        ends, places = np.concatenate(self._ends) - self._words_cut, np.concatenate(self._places)
        origin, first = self._words_cut, 0
        while first < len(ends):
            bounds = batch_bounds(ends, first, self._batch_words, self._size(self._words_cut))
            if (last := bounds[-1]) == len(ends) and not is_last:  # sentences that are yet to come might belong to it
                break
            its_ends = ends[first:last] - (self._words_cut - origin)
            ids, starts = self._take_ids(int(its_ends[-1])), np.array(bounds[:-1]) - first
            yield Span(self._spans, ids, its_ends, starts, places[first:last], self._words_cut)
            self._spans += 1
            self._words_cut += len(ids)
            first = last
        self._ends, self._places = [ends[first:] + origin], [places[first:]]

    def _take_ids(self, count: int) -> np.ndarray:
        """Take the next ids, and copy them only if they lie in several blocks."""
        parts = []
        while count > len(self._ids[0]):
            parts.append(self._ids.popleft())
            count -= len(parts[-1])
        parts.append(self._ids[0][:count])
        self._ids[0] = self._ids[0][count:]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


@dataclass
class Schedule:
    """The learning rate: a linear decay, in one step for each batch, which is best on a tiny corpus.

    The decay starts after `held_epochs`, which must be fewer than `epochs`.
    """

    epochs: int
    total_examples: int | None
    total_words: int | None
    weights: np.ndarray | None = None
    held_epochs: float = 0

    def __post_init__(self) -> None:
        if self.total_examples is None and self.total_words is None:
            raise ValueError("train needs total_examples= or total_words=, usually total_examples=model.corpus_count")
        real_number("total_examples", self.total_examples or 0, 0)
        real_number("total_words", self.total_words or 0, 0)
        if self.weights is not None:
            self.weights = check_sentence_weights(self.weights)
            self.check_sentence_count(self.total_examples or len(self.weights))
        self._highest_weight = 1.0 if self.weights is None else float(self.weights.max(initial=0))

    def rate(self, epochs_done: Any, first: float, last: float) -> Any:
        """Return the rate after so many epochs, which may be fractions."""
        progress = np.maximum(epochs_done - self.held_epochs, 0) / (self.epochs - self.held_epochs)
        return np.maximum(last, first - (first - last) * progress)

    def highest_rate(self, first: float, last: float) -> float:
        """Return the highest rate that any sentence gets."""
        return max(first, last) * self._highest_weight

    def sentence_rates(self, span: Span, batch_rates: np.ndarray) -> np.ndarray:
        """Return the rate of each sentence's batch, times its weight."""
        rates = span.for_each_sentence(batch_rates)
        if self.weights is not None:
            if span.places[-1] >= len(self.weights):
                raise ValueError(f"the corpus has more sentences than the {len(self.weights)} sentence_weights")
            rates = rates * self.weights[span.places.astype(np.int64)]
        return rates.astype(np.float32)

    def check_sentence_count(self, count: int) -> None:
        """Raise an error unless there is one weight for each sentence, or none at all."""
        if self.weights is not None and len(self.weights) != count:
            raise ValueError(f"there are {len(self.weights)} sentence_weights for {count} sentences")

    def description(self) -> dict[str, Any]:
        """Return what a resumed run must have in common with this one."""
        weights = None if self.weights is None else zlib.crc32(self.weights.tobytes())
        return {"total_examples": self.total_examples, "total_words": self.total_words, "sentence_weights": weights}


def check_sentence_weights(weights: Any) -> np.ndarray:
    """Return the weights as an array of their own, if they are numbers from 0 up."""
    array = np.asarray(weights)
    if array.ndim != 1 or array.dtype.kind not in "biuf" or not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError("sentence_weights must be a list of finite numbers, none below 0")
    return array.astype(np.float32)
