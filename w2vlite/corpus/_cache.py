"""A corpus's ids, kept so that its text is read only once."""

import contextlib
import os
import tempfile
from collections.abc import Generator, Iterable
from typing import Any

import numpy as np

from ._ids import Block, regroup

_MAX_BYTES_IN_MEMORY = 1 << 24
_TOKENS_PER_BLOCK = 1 << 17  # each epoch pays some Python for each block


class IdCache:
    """Blocks of ids in memory, or when they grow large, in a nameless temporary file in `folder`."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self._folder = None if folder is None else os.path.expanduser(folder)
        self._file = tempfile.SpooledTemporaryFile(_MAX_BYTES_IN_MEMORY, dir=self._folder)  # noqa: SIM115
        self._sizes: list[tuple[int, int]] = []
        self.words: list[Any] = []  # what each id stands for
        self.has_every_word = True  # or else the others have the id -1
        self.complete = False

    def lacks_words_of(self, vocabulary: list[Any]) -> bool:
        """Whether some of these words may have been kept as unknown."""
        return not (self.has_every_word or vocabulary is self.words or set(vocabulary) <= set(self.words))

    def clear(self) -> None:
        """Forget the blocks, so that they can be recorded again."""
        self._file.seek(0)
        self._sizes, self.complete = [], False

    def record(self, blocks: Iterable[Block]) -> Generator[Block, None, None]:
        """Pass blocks through, and keep them."""
        for block in regroup(blocks, _TOKENS_PER_BLOCK):
            try:
                for array in block:
                    self._file.write(np.ascontiguousarray(array).data)
                self._file.flush()
            except OSError as error:
                raise OSError(
                    error.errno,
                    f"{error.strerror} while caching the corpus; choose another cache_dir=, or pass cache=False",
                    self._folder or tempfile.gettempdir(),
                ) from error
            self._sizes.append((len(block.ids), len(block.ends)))
            yield block
        self.complete = True

    def read(self) -> Generator[Block, None, None]:
        """Yield the blocks that were kept."""
        self._file.seek(0)
        for tokens, sentences in self._sizes:
            ids = np.frombuffer(self._file.read(4 * tokens), np.int32)
            yield Block(ids, np.frombuffer(self._file.read(8 * sentences), np.int64))

    def close(self) -> None:
        """Free the memory or the file."""
        with contextlib.suppress(OSError):  # a full disk, which `record` has already reported
            self._file.close()
