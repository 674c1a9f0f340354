"""How far a reading of a corpus has come."""

import contextlib
from collections.abc import Iterator

from .._support import Advance, byte_meter, meter, unpacked_size
from ._readers import _TextReader
from ._sources import Corpus, is_plain_text


@contextlib.contextmanager
def reading_meter(title: str, corpus: Corpus) -> Iterator[Advance]:
    """Yield a function to call with each number of sentences. Files are measured in bytes, whose total is known."""
    if isinstance(corpus, _TextReader):
        with byte_meter(title, unpacked_size(corpus._files())):
            yield lambda sentences: None
    else:
        with meter(title, len(corpus) if isinstance(corpus, list | tuple) else None, " sentences") as advance:
            yield advance


def bytes_to_read(corpus: Corpus) -> int:
    """Return the size of a corpus that is whole files of plain text, and 0 for any other."""
    if isinstance(corpus, _TextReader) and is_plain_text(corpus) and corpus.limit is None:
        return unpacked_size(corpus._files()) or 0
    return 0
