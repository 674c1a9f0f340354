"""Reading users' files: paths, URLs and open files, compressed or not."""

import codecs
import contextlib
import io
import os
import tempfile
from collections.abc import Generator, Iterable, Iterator
from typing import IO, Any

import numpy as np

from ._errors import error_of
from ._kinds import check_kind
from ._paths import Source, compression_of, is_path, is_plain_file, is_url, local_path, name_of
from ._printable import quoted
from ._progress import report_bytes

CHUNK_BYTES = 1 << 17

_CODEC_ERRORS = ("BadGzipFile", "LZMAError", "error")  # by name, as a Python may lack some codecs
_UNICODE_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


def open_file(uri: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
    """Open a path or URL like the built-in `open`, with the compression that its suffix names."""
    import smart_open  # slow to import where the cloud libraries are installed

    if is_path(uri):
        uri = os.fsdecode(uri) if is_url(uri) else local_path(uri)
        kwargs.setdefault("compression", compression_of(uri) or "disable")  # smart_open would take a query for a suffix
    with naming_missing_codec(uri):
        return smart_open.open(uri, mode, *args, **kwargs)


@contextlib.contextmanager
def naming_missing_codec(source: Any) -> Iterator[None]:
    """Say what to install for a compression that Python itself lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (extra := name_of(source).lower().rpartition(".")[2]) in ("zst", "lz4"):
            message = f'.{extra} files need a codec; install it with: pip install "smart_open[{extra}]"'
            raise ModuleNotFoundError(message, name=error.name) from error
        raise


def borrow(file: Any, method: str) -> contextlib.AbstractContextManager[IO[Any]]:
    """Use a caller's open file, and leave it open."""
    if not hasattr(file, method):
        raise TypeError(f"expected a path or an open file, not {quoted(file)}")
    return contextlib.nullcontext(file)


def reading(source: Source) -> contextlib.AbstractContextManager[IO[Any]]:
    """Open `source` for reading bytes. A file that is already open is left open."""
    return open_file(source, "rb") if is_path(source) else borrow(source, "read")


def read_chunks(source: Source, size: int = CHUNK_BYTES) -> Generator[Any, None, None]:
    """Yield a file's content in pieces: bytes, or strings if it was opened in text mode."""
    position = 0
    with reading(source) as file:
        while True:
            try:
                chunk = file.read(size)
            except EOFError as error:
                raise EOFError(f"{name_of(source)} is cut off after unpacked byte {position}: {error}") from error
            except (MemoryError, ValueError):
                raise
            except Exception as error:  # each codec has an exception of its own
                message = f"{name_of(source)} is damaged or unreadable after byte {position}: {error}"
                raise error_of(
                    message, OSError, type(error) if type(error).__name__ in _CODEC_ERRORS else OSError
                ) from error
            if not chunk:
                return
            position += len(chunk)
            report_bytes(len(chunk))
            yield chunk


@contextlib.contextmanager
def open_seekable(source: Source, chunks: Iterable[Any] | None = None) -> Iterator[IO[bytes]]:
    """Open a file for random access. Unless it is a plain local one, its `chunks` go through a temporary copy."""
    if is_plain_file(source):
        with open(local_path(source), "rb") as file:
            yield file
        return
    with tempfile.SpooledTemporaryFile(1 << 26) as copy:
        for chunk in chunks or read_chunks(source, 1 << 22):
            if isinstance(chunk, str):
                raise TypeError(f"{name_of(source)} is open in text mode; open it with 'rb'")
            copy.write(chunk)
        copy.seek(0)
        yield copy._file


def decode_chunks(chunks: Iterable[Any], name: str, encoding: str, errors: str = "strict") -> Iterator[str]:
    """Decode the pieces of a file, without its byte-order mark."""
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    line, at_start, start = 1, True, b""
    try:
        for chunk in chunks:
            if isinstance(chunk, bytes) and not start:
                check_kind(start := chunk, name, "text")
            text = chunk if isinstance(chunk, str) else decoder.decode(chunk)
            if at_start and text:
                text, at_start = text.removeprefix("\ufeff"), False
                if text.count("\0") > len(text) / 4 > 1:
                    raise ValueError(f"{name} is full of NUL bytes; {encoding_advice(start, encoding)}")
            if text:
                yield text
            if isinstance(chunk, bytes):
                line += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
        if text := decoder.decode(b"", final=True):
            yield text
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        error.reason += f" in {name}, line {line}; {encoding_advice(start, encoding)}"
        raise


def encoding_advice(start: bytes, encoding: str) -> str:
    """Return advice for the error message about a file that starts with these bytes and does not decode."""
    if marked := next((name for mark, name in _UNICODE_MARKS.items() if start.startswith(mark)), None):
        return f"it has the byte-order mark of {marked}, so set encoding={marked!r}"
    if b"\0" in start:
        return "it is not text, unless it needs encoding='utf-16-le' or the like"
    return (
        f"if the file is not {encoding}, name its encoding, "
        "such as encoding='gb18030' for Chinese or encoding='cp1252' for Western European text"
    )


def read_text(source: Source, encoding: str, size: int = CHUNK_BYTES) -> Iterator[str]:
    """Yield a file's text in pieces of bounded size, cut anywhere."""
    return decode_chunks(read_chunks(source, size), name_of(source), encoding)


def split_lines(pieces: Iterable[str], name: str, longest: int = 1 << 26, at_cr: bool = True) -> Iterator[str]:
    """Yield lines without their endings, which may be LF, CRLF or CR. Without `at_cr`, every CR stays in its line."""
    for batch in line_batches(pieces, name, longest, at_cr):
        yield from batch


def line_batches(pieces: Iterable[str], name: str, longest: int = 1 << 26, at_cr: bool = True) -> Iterator[list[str]]:
    """Split lines as `split_lines` does, but yield a list of the lines that each piece completes."""
    newlines = io.IncrementalNewlineDecoder(None, translate=at_cr)
    unfinished: list[str] = []
    for piece in pieces:
        *lines, rest = newlines.decode(piece).split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            yield lines
        unfinished.append(rest)
        if sum(map(len, unfinished)) > longest:
            raise ValueError(f"{name} has a line of more than {longest:,} characters")
    if last := "".join(unfinished):
        yield [last]


def read_lines(source: Source, encoding: str) -> Iterator[str]:
    """Yield a file's lines without their endings."""
    return split_lines(read_text(source, encoding), name_of(source))
