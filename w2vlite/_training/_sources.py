"""Sources of ids. Training reads every corpus through one of these, once in each epoch."""

import itertools
import warnings
import zlib
from collections.abc import Generator, Iterable, Iterator
from typing import Any

import numpy as np

from .._support import quoted
from ..corpus import Block, Corpus, DocumentReader, IdCache, read_blocks
from ._spans import Span
from ._state import ModelState, Vocabulary


class Source:
    """A corpus of sentences, as blocks of ids. With a `cache`, its text is read only once."""

    def __init__(self, corpus: Corpus, cache: IdCache | None) -> None:
        self.corpus, self.cache = corpus, cache

    def blocks(self, state: ModelState, threads: int) -> Generator[Block, None, None]:
        """Yield the whole corpus once."""
        cache, vocabulary = self.cache, state.vocabulary
        if cache is not None and cache.numbered_by not in (None, vocabulary.identity):  # a callback changed the words
            cache.clear()
        if cache is not None and cache.complete:
            return cache.read()
        blocks = read_blocks(self._sentences(), vocabulary.rows, threads)
        if cache is None:
            return blocks
        cache.numbered_by = vocabulary.identity
        return cache.record(blocks)

    def rows(self, vocabulary: Vocabulary) -> np.ndarray | None:
        """Return the row of each id, with -1 for an unknown word. None means that the ids are the rows."""
        return None if self.cache is None or self.cache.numbered_by else self.cache.rows_in(vocabulary.rows)

    def completed(self, span: Span) -> Span:
        """Add what else the kernel needs to a span. This is called for each span in turn."""
        return span

    def tag_rows(self) -> np.ndarray | None:
        """Return the rows of the tags in the last pass, if the corpus has tags."""
        return None

    def checksum(self, state: ModelState, threads: int) -> list[int]:
        """Return numbers that tell this corpus from another with the same words. Reading it fills the cache."""
        blocks, rows = self.blocks(state, threads), self.rows(state.vocabulary)
        rows = None if rows is None else np.append(rows, np.int32(-1))
        of_words = of_lengths = 0
        for ids, ends in blocks:
            of_words = zlib.crc32((ids if rows is None else rows[ids]).data, of_words)
            of_lengths = zlib.crc32(np.diff(ends, prepend=0).data, of_lengths)
        return [of_words, of_lengths]

    def _sentences(self) -> Corpus:
        return self.corpus


class DocumentSource(Source):
    """Tagged documents. Their words are read as sentences, and each span then gets its tags."""

    _read_for: ModelState | None = None
    _documents_read, _has_warned = 0, False

    def blocks(self, state: ModelState, threads: int) -> Generator[Block, None, None]:
        if state.tags and state is not self._read_for:
            self._read_for, self._tags = state, state.tags
            self._reader = DocumentReader(self.corpus, self._row_of, state.tags.numbered)
        return super().blocks(state, threads)

    def completed(self, span: Span) -> Span:
        documents = span.places.astype(np.int64)
        first, self._documents_read = int(documents[0]), int(documents[-1]) + 1
        starts, rows = self._reader.tags_of(first, self._documents_read)
        bounds = np.column_stack([starts[documents - first], starts[documents - first + 1]])
        return span._replace(tags=(bounds, rows, self._tags.lock_factors(rows)))

    def tag_rows(self) -> np.ndarray:
        return self._reader.tags_of(0, self._documents_read)[1]

    def checksum(self, state: ModelState, threads: int) -> list[int]:
        of_text = super().checksum(state, threads)
        documents = self.cache.sentences if self.cache else len(self._reader.lengths)
        return of_text + [zlib.crc32(part.data) for part in self._reader.tags_of(0, documents)]

    def _sentences(self) -> Corpus:
        return self._reader.sentences

    def _row_of(self, tag: Any) -> int | None:
        if (row := self._tags.rows.get(tag)) is None and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"tags that have no vector, such as {quoted(tag)}, are not trained; "
                "add them with build_vocab(documents, update=True), and use no negative integers",
                stacklevel=2,
            )
        return row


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
