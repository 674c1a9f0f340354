"""Reading users' files: paths, URLs and open files, compressed or not."""

import codecs
import contextlib
import io
import itertools
import os
import re
import tempfile
from collections.abc import Collection, Generator, Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from ._messages import advance_bytes, error_of, quoted
from ._paths import Source, compression_of, is_path, is_plain_file, is_url, local_path, name_of

CHUNK_BYTES = 1 << 17

_LONGEST_LINE = 1 << 26
_CODEC_ERRORS = ("BadGzipFile", "LZMAError", "error")  # by name, as a Python may lack some codecs
_UNICODE_MARKS = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


class Kind(NamedTuple):
    """A kind of file, how it starts, and what to tell someone who gave it in place of another."""

    signature: bytes
    description: str
    advice: str


_ZIP, _LOAD = rb"PK\x03\x04", "open it with Word2Vec.load, KeyedVectors.load or `w2vlite info`"
_AS_TEXT, _UNPACK = "save it as plain text", "unpack it first"
_AS_LISTS = "read it with pandas and pass one column, or save it as CSV"

MODEL = Kind(_ZIP + rb".{26}w2vlite\.json", "a saved model", _LOAD)
PICKLE = Kind(rb"\x80([\x02\x03]c|[\x04\x05]\x95)", "a saved model or another pickle", _LOAD)
FASTTEXT = Kind(rb"\xba\x16\x4f\x2f", "a fastText model", "open it with load_facebook_vectors or `w2vlite info`")
WORKBOOK = Kind(
    _ZIP + rb"(.*" + _ZIP + rb")?.{26}xl/",
    "an Excel workbook",
    "save its sheet as CSV or, to train on it, set text_column=",
)
PARQUET = Kind(rb"PAR1\x15", "a Parquet table", "to train on it, read it with TextsCorpus and text_column=")
WAITING_SUFFIX = ".w2vlite-saving"
INTERRUPTED_SAVE = Kind(
    b"w2vlite was stopped while it was saving this file; ",
    "what an interrupted save has left",
    f"to finish it, move the files from the folder whose name adds {WAITING_SUFFIX} up into this file's folder",
)

# Where a signature is printable, it is long enough that no real text starts with it.
_KINDS = (
    MODEL,
    PICKLE,
    WORKBOOK,
    INTERRUPTED_SAVE,
    Kind(_ZIP + rb"(.*" + _ZIP + rb")?.{26}word/", "a Word document", _AS_TEXT),
    Kind(_ZIP + rb".{26}(mimetype|Index/)", "an OpenDocument or iWork file", "save it as CSV or as plain text"),
    Kind(rb"\xd0\xcf\x11\xe0", "an old or encrypted Office file", "save it as .xlsx, CSV or plain text"),
    Kind(_ZIP, "a zip archive", _UNPACK),
    Kind(rb".{257}ustar[\x00 ][0 ][0\x00]", "a tar archive", _UNPACK),
    Kind(rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive", _UNPACK),
    Kind(rb"\x1f\x8b\x08", "compressed with gzip", "add .gz to its name, or unpack it"),
    Kind(rb"BZh\d1AY&SY", "compressed with bzip2", "add .bz2 to its name, or unpack it"),
    Kind(rb"\xfd7zXZ", "compressed with xz", "add .xz to its name, or unpack it"),
    Kind(rb"\x28\xb5\x2f\xfd", "compressed with Zstandard", "add .zst to its name, or unpack it"),
    Kind(
        FASTTEXT.signature + rb".{32}\x03\x00{3}",
        "a supervised fastText classifier",
        "only the fasttext package can run it",
    ),
    FASTTEXT,
    Kind(rb"\x93NUMPY", "a NumPy array", "if it is a side file of gensim's, open the model beside it"),
    PARQUET,
    Kind(rb"ARROW1\x00", "an Arrow table", _AS_LISTS),
    Kind(rb"SQLite format 3\x00", "an SQLite database", _AS_LISTS),
    Kind(rb"%PDF-\d\.\d|\{\\rtf1", "a PDF or RTF document", _AS_TEXT),
    Kind(rb"\x89PNG\r\n|\xff\xd8\xff", "a picture", "leave it out"),
    Kind(rb"\x00\x00\x00\x01Bud1|\x00\x05\x16\x07", "a hidden file of macOS", "leave it out"),
    Kind(rb"version https://git-lfs\.github\.com/spec/", "a Git LFS pointer", "fetch the file with `git lfs pull`"),
)
_SIGNATURE_BYTES = 1 << 16  # A workbook's first member under "xl/" may come this late.


def kind_of(start: bytes) -> Kind | None:
    """Return the kind of file that starts with these bytes, or None for text and anything unknown."""
    return next((kind for kind in _KINDS if re.match(kind.signature, start[:_SIGNATURE_BYTES], re.DOTALL)), None)


def check_kind(
    start: bytes, name: str, wanted: str, allowed: Collection[Kind] = (), also: type[Exception] = UnicodeDecodeError
) -> None:
    """Raise a ValueError if the file is plainly something other than what is `wanted`, such as "text".

    The error is `also` of the type that gensim raises.
    """
    if (kind := kind_of(start)) and kind not in allowed:
        raise error_of(f"{name} is {kind.description}, not {wanted}; {kind.advice}", ValueError, also) from None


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


def reading(source: Source) -> contextlib.AbstractContextManager[IO[Any]]:
    """Open `source` for reading bytes. A file that is already open is left open."""
    return open_file(source, "rb") if is_path(source) else borrow(source, "read")


def borrow(file: Any, method: str) -> contextlib.AbstractContextManager[IO[Any]]:
    if not hasattr(file, method):
        raise TypeError(f"expected a path or an open file, not {quoted(file)}")
    return contextlib.nullcontext(file)


def read_chunks(source: Source, size: int = CHUNK_BYTES, is_binary: bool = False) -> Generator[Any, None, None]:
    """Yield a file's content in pieces: bytes, or strings if it was opened in text mode and is not binary."""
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
                own_type = type(error) if type(error).__name__ in _CODEC_ERRORS else OSError
                raise error_of(message, OSError, own_type) from error
            if not chunk:
                return
            if is_binary and isinstance(chunk, str):
                raise TypeError(f"{name_of(source)} is open in text mode; open it with 'rb'")
            position += len(chunk)
            advance_bytes.get()(len(chunk))
            yield chunk


@contextlib.contextmanager
def open_seekable(source: Source, chunks: Iterable[Any] | None = None) -> Iterator[IO[bytes]]:
    """Open a file for random access. Unless it is a plain local one, its `chunks` go through a temporary copy."""
    if is_plain_file(source):
        with open(local_path(source), "rb") as file:
            yield file
        return
    with tempfile.SpooledTemporaryFile(1 << 26) as copy:
        for chunk in chunks or read_chunks(source, 1 << 22, is_binary=True):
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


def split_lines(pieces: Iterable[str], name: str, at_cr: bool = True) -> Iterator[str]:
    """Yield lines without their endings, which may be LF, CRLF or CR. Without `at_cr`, every CR stays in its line."""
    return itertools.chain.from_iterable(_line_batches(pieces, name, at_cr))


def arriving_lines(source: Source, encoding: str) -> Iterator[list[str]]:
    """Yield lists of whichever lines have arrived, so that a reader of a pipe never waits for more."""
    with reading(source) as file:
        read, name = getattr(file, "read1", file.read), name_of(source)
        yield from _line_batches(decode_chunks(iter(lambda: read(CHUNK_BYTES), b""), name, encoding), name)


def _line_batches(pieces: Iterable[str], name: str, at_cr: bool = True) -> Iterator[list[str]]:
    """Yield a list of the lines that each piece completes."""
    newlines = io.IncrementalNewlineDecoder(None, translate=at_cr)
    unfinished: list[str] = []
    for piece in pieces:
        *lines, rest = newlines.decode(piece).split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            yield lines
        unfinished.append(rest)
        if sum(map(len, unfinished)) > _LONGEST_LINE:
            raise ValueError(f"{name} has a line of more than {_LONGEST_LINE:,} characters")
    if last := "".join(unfinished):
        yield [last]


def read_lines(source: Source, encoding: str) -> Iterator[str]:
    """Yield a file's lines without their endings."""
    return split_lines(read_text(source, encoding), name_of(source))
