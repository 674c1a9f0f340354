"""Trains on tagged documents. Their words are read as sentences, and each unit of work gets its tags."""

import warnings
import zlib
from collections.abc import Generator
from typing import Any

import numpy as np

from .._support import quoted
from ..corpus import Block, Corpus, DocumentReader
from ._driver import Driver
from ._state import ModelState
from ._threads import ThreadRunner, check_finite
from ._units import Unit


class DocumentRunner(ThreadRunner):
    """A `ThreadRunner` whose corpus holds documents."""

    _read_for: ModelState | None = None
    _documents_read, _has_warned = 0, False

    def checksum(self, state: ModelState) -> list[int]:
        """Return checksums of the documents' words and of their tags."""
        of_text = super().checksum(state)
        documents = self.cache.sentences if self.cache else len(self._reader.lengths)
        return of_text + [zlib.crc32(part.data) for part in self._reader.tags_of(0, documents)]

    def _read(self, state: ModelState, may_be_ranges: bool = False) -> Generator[Block, None, None]:
        if state.tags and state is not self._read_for:
            self._read_for, self._tag_rows = state, state.tags.rows
            self._reader = DocumentReader(self.corpus, self._row_of, state.tags.numbered)
        return super()._read(state, may_be_ranges)

    def _sentences(self) -> Corpus:
        return self._reader.sentences

    def _row_of(self, tag: Any) -> int | None:
        if (row := self._tag_rows.get(tag)) is None and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"tags that have no vector, such as {quoted(tag)}, are not trained; "
                "add them with build_vocab(documents, update=True), and use no negative integers",
                stacklevel=2,
            )
        return row

    def _completed(self, unit: Unit) -> Unit:
        documents = unit.places.astype(np.int64)
        first, self._documents_read = int(documents[0]), int(documents[-1]) + 1
        starts, rows = self._reader.tags_of(first, self._documents_read)
        spans = np.column_stack([starts[documents - first], starts[documents - first + 1]])
        return super()._completed(unit)._replace(tags=(spans, rows))

    def _check_weights(self, driver: Driver, state: ModelState, rows: np.ndarray | None) -> None:
        """Check the tags' vectors too, because DBOW does not train the words' vectors and only tags show divergence."""
        check_finite(driver, state, rows, None if rows is None else self._reader.tags_of(0, self._documents_read)[1])
