"""Reading and writing users' files: paths, URLs and open files, compressed or not."""

import codecs
import contextlib
import io
import lzma
import os
import shutil
import zlib
from collections.abc import Generator, Iterable, Iterator
from typing import IO, Any

import numpy as np

from ._progress import report_bytes

Source = str | os.PathLike[str] | IO[Any]

CHUNK_BYTES = 1 << 17


def is_path(source: object) -> bool:
    """Tell a file's name from an open file."""
    return isinstance(source, str | bytes | os.PathLike)


def is_url(source: object) -> bool:
    """Tell a remote file's name from anything else."""
    return isinstance(source, str) and "://" in source


def name_of(source: Any) -> str:
    """What to call a file in a message."""
    name = source if is_path(source) else getattr(source, "name", None)
    return os.fsdecode(name) if name and is_path(name) else "the open file"


def local_path(source: Any) -> str:
    """A file's name as the operating system takes it."""
    return os.path.expanduser(os.fsdecode(source))


def is_compressed(path: Any) -> bool:
    """Whether the name's suffix calls for compression."""
    from smart_open.compression import get_supported_extensions

    return os.path.splitext(os.fsdecode(path))[1].lower() in get_supported_extensions()


def content_suffix(source: Source) -> str:
    """The suffix in lower case, before any that names a compression."""
    stem, suffix = os.path.splitext(name_of(source).lower())
    return os.path.splitext(stem)[1] if is_compressed(name_of(source)) else suffix


def unpacked_size(sources: Iterable[Source]) -> int | None:
    """The bytes that reading all of them will give, if that can be told beforehand."""
    total = 0
    for source in sources:
        if not is_path(source) or is_compressed(source) or not os.path.isfile(local_path(source)):
            return None
        total += os.path.getsize(local_path(source))
    return total


def open_file(uri: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
    """Open a path or URL like the built-in `open`, with the compression that its suffix names."""
    import smart_open  # slow to import where the cloud libraries are installed

    return smart_open.open(os.fsdecode(uri) if is_path(uri) else uri, mode, *args, **kwargs)


def _borrow(file: Any, method: str) -> contextlib.AbstractContextManager[IO[Any]]:
    if not hasattr(file, method):
        raise TypeError(f"expected a path or an open file, not {file!r:.80}")
    return contextlib.nullcontext(file)


def reading(source: Source) -> contextlib.AbstractContextManager[IO[Any]]:
    """Open `source` for reading bytes. A file that is already open is left open."""
    return open_file(source, "rb") if is_path(source) else _borrow(source, "read")


@contextlib.contextmanager
def writing(target: Source, append: bool = False) -> Iterator[IO[bytes]]:
    """Open `target` for writing bytes. A local file takes its place only once it is complete."""
    if not is_path(target):
        with _borrow(target, "write") as file:
            yield file
    elif append or is_url(target) or (os.path.exists(local_path(target)) and not os.path.isfile(local_path(target))):
        with open_file(target, "ab" if append else "wb") as file:
            yield file
    else:
        with _replacing(local_path(target)) as draft, open_file(draft, "wb") as file:
            yield file


@contextlib.contextmanager
def _replacing(path: str) -> Iterator[str]:
    suffix = os.path.splitext(path)[1]  # which chooses the compression
    real_path = os.path.realpath(path)  # a link goes on pointing at the file
    draft = os.path.join(os.path.dirname(real_path), f".w2vlite-{os.urandom(6).hex()}{suffix}")
    try:
        yield draft
        with open(draft, "rb+") as file:
            os.fsync(file.fileno())
        if os.path.exists(real_path):
            shutil.copymode(real_path, draft)
        os.replace(draft, real_path)
    except OSError as error:
        if error.errno is None or error.filename not in (None, draft):
            raise
        raise OSError(error.errno, error.strerror, path) from error
    finally:
        with contextlib.suppress(OSError):
            os.remove(draft)


def read_chunks(source: Source, size: int = CHUNK_BYTES) -> Generator[Any, None, None]:
    """Yield a file's content in pieces: bytes, or strings if it was opened in text mode."""
    position = 0
    with reading(source) as file:
        try:
            while chunk := file.read(size):
                position += len(chunk)
                report_bytes(len(chunk))
                yield chunk
        except EOFError as error:
            raise EOFError(f"{name_of(source)} is cut off after unpacked byte {position}: {error}") from error
        except (OSError, zlib.error, lzma.LZMAError) as error:
            raise OSError(f"{name_of(source)} is damaged or unreadable after byte {position}: {error}") from error


def decode_chunks(chunks: Iterable[Any], name: str, encoding: str, errors: str = "strict") -> Iterator[str]:
    """Decode the pieces of a file, without its byte-order mark."""
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    line, at_start = 1, True
    try:
        for chunk in chunks:
            text = chunk if isinstance(chunk, str) else decoder.decode(chunk)
            if at_start and text:
                text, at_start = text.removeprefix("\ufeff"), False
                if text.count("\0") > len(text) / 4 > 1:
                    raise ValueError(f"{name} is full of NUL bytes, so it is not {encoding} text; set encoding=")
            if text:
                yield text
            if isinstance(chunk, bytes):
                line += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
        if text := decoder.decode(b"", final=True):
            yield text
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        error.reason += f" in {name}, line {line}; if the file is not {encoding}, name its encoding with encoding="
        raise


def read_text(source: Source, encoding: str) -> Iterator[str]:
    """Yield a file's text in pieces of bounded size, cut anywhere."""
    return decode_chunks(read_chunks(source), name_of(source), encoding)


def split_lines(pieces: Iterable[str], name: str, longest: int = 1 << 26) -> Iterator[str]:
    """Yield lines without their endings, which may be LF, CRLF or CR."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    unfinished: list[str] = []
    for piece in pieces:
        *lines, rest = newlines.decode(piece).split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            yield from lines
        unfinished.append(rest)
        if sum(map(len, unfinished)) > longest:
            raise ValueError(f"{name} has a line of more than {longest:,} characters")
    if last := "".join(unfinished):
        yield last


def read_lines(source: Source, encoding: str) -> Iterator[str]:
    """Yield a file's lines without their endings."""
    return split_lines(read_text(source, encoding), name_of(source))
