"""A corpus's ids, kept so that its text is read only once."""

import contextlib
import os
import tempfile
from collections.abc import Generator, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .._native.text import number_words
from .._support import map_in_order
from ._ids import Block, decoded

_MAX_BYTES_IN_MEMORY = 1 << 24
_TOKENS_PER_BLOCK = 1 << 20  # large, because each block costs time in Python in every epoch
_TOKENS_WITHOUT_WRITER = 1 << 18


class LeftOut(NamedTuple):
    """What is kept of rare words, if a list of words leaves them out."""

    listed_ids: np.ndarray  # of the words in the list
    id_count: int
    spellings: bytes  # the word of each id, in UTF-8, with a space after it

    def first_words(self, count: int) -> list[str]:
        """Return the words of the first ids, whether they are listed or not."""
        return [decoded(word) for word in self.spellings.split(b" ", count)[:-1]]


class IdCache:
    """Blocks of ids in memory, or when they grow large, in a nameless temporary file in `folder`."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._folder = None if folder is None else os.path.expanduser(folder)
        self._ids = tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY, dir=self._folder)  # noqa: SIM115
        self._ends = tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY // 4, dir=self._folder)  # noqa: SIM115
        self.tokens = 0
        self._sizes: list[tuple[int, int]] = []
        self.words: list[Any] = []  # what each id stands for
        self.numbered_by: object = None  # in place of `words`: the identity of a vocabulary whose rows are the ids
        self.left_out: LeftOut | None = None  # with it, `words` has only some of the ids
        self.complete = False

    @property
    def sentences(self) -> int:
        return sum(sentences for _, sentences in self._sizes)

    def rows_in(self, vocabulary: dict[Any, int]) -> np.ndarray:
        """Return each id's row in a vocabulary, or -1."""
        rows = number_words(self.words, vocabulary, False)
        if not self.left_out:
            return rows
        if np.count_nonzero(rows >= 0) < len(vocabulary):  # it may have gained a rare word
            self.words, self.left_out = self.left_out.first_words(self.left_out.id_count), None
            return self.rows_in(vocabulary)
        all_rows = np.full(self.left_out.id_count, -1, np.int32)
        all_rows[self.left_out.listed_ids] = rows
        return all_rows

    def clear(self) -> None:
        """Forget the blocks, so that they can be recorded again."""
        self._ids.seek(0)
        self._ends.seek(0)
        self._sizes, self.tokens, self.complete = [], 0, False

    def record(self, blocks: Iterable[Block], text_bytes: int = 0) -> Generator[Block, None, None]:
        """Pass blocks through, and keep them. Those of a long text go straight to the file, not first to memory."""
        if text_bytes > 4 * _MAX_BYTES_IN_MEMORY:
            with self._explaining_errors():
                self._ids.rollover()
        for block in (rest := iter(blocks)):
            yield self._write(block)
            if self.tokens > _TOKENS_WITHOUT_WRITER:  # a long corpus is written by a thread of its own
                yield from map_in_order(self._write, rest, threads=1)
        self.complete = True

    def _write(self, block: Block) -> Block:
        if not self._sizes or max(self._sizes[-1]) >= _TOKENS_PER_BLOCK:
            self._sizes.append((0, 0))
        tokens, sentences = self._sizes[-1]
        with self._explaining_errors():
            for file, array in ((self._ids, block.ids), (self._ends, block.ends + tokens)):
                file.write(np.ascontiguousarray(array).data)
                file.flush()
        self._sizes[-1] = tokens + len(block.ids), sentences + len(block.ends)
        self.tokens += len(block.ids)
        return block

    @contextlib.contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise OSError(
                error.errno,
                f"{error.strerror} while caching the corpus; choose another cache_dir=, or pass cache=False",
                self._folder or tempfile.gettempdir(),
            ) from error

    def read(self) -> Generator[Block, None, None]:
        """Yield the blocks that were kept. A large corpus is memory-mapped, so the threads that use ids read them."""
        start, is_large = 0, 4 * self.tokens > _MAX_BYTES_IN_MEMORY
        self._ids.seek(0)
        self._ends.seek(0)
        for tokens, sentences in self._sizes:
            if is_large and tokens:
                ids = np.asarray(np.memmap(self._ids, np.int32, "r", 4 * start, (tokens,)))
            else:
                ids = np.frombuffer(self._ids.read(4 * tokens), np.int32)
            yield Block(ids, np.frombuffer(self._ends.read(8 * sentences), np.int64))
            start += tokens

    def close(self) -> None:
        for file in (self._ids, self._ends):
            with contextlib.suppress(OSError):  # a full disk, which `record` has already reported
                file.close()
