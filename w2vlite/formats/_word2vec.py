"""The vector files of the word2vec tool, GloVe and fastText."""

import contextlib
import itertools
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any

import numpy as np

from .._native.text import format_row, parse_row, split_records
from .._native.vectors import MAX_DIMENSIONS, MAX_WORDS
from .._support import (
    MODEL,
    PICKLE,
    Source,
    check_kind,
    decode_chunks,
    encoding_advice,
    error_of,
    meter,
    name_of,
    quoted,
    read_chunks,
    split_lines,
    unpacked_size,
)
from ._container import MAGIC
from ._facebook import is_facebook_model
from ._gensim import is_pickle

logger = logging.getLogger(__name__)

_MAX_KEY_BYTES = 4_000_000
_HEADER = re.compile(rb"\s*(-?\d{1,30})[ \t]+(-?\d{1,30})\s*")
_END_OF_KEY = re.compile(rb"(\s*[^\S ]) +\S")  # a key's own trailing white space, before the spaces that end it
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1b]")
_BINARY_CHUNK_BYTES = 1 << 20
_GLOVE_UNKNOWN = "<unk>"  # GloVe adds this row, and counts it neither in its header nor in its vocabulary file
_SHORTEST_CUT_KEY = 40  # bytes. Versions of word2vec.c cut at 48 to 99.
_CUT_KEY_ADVICE = "word2vec.c cuts long words within a character, so set unicode_errors='replace'"
_ROWS_PER_WRITE = 512


class _Rows:
    """The rows read so far. It grows with the data, so a header's claim alone allocates nothing."""

    def __init__(self, source: Source, limit: int | None, dtype: Any) -> None:
        self.name, self.limit = name_of(source), limit
        self._dtype, self._file_bytes = dtype, unpacked_size([source]) or 0
        self.keys: list[Any] = []

    def expect(self, dims: int, rows: int | None) -> None:
        self._most_rows = MAX_WORDS if rows is None else rows + 1
        self.vectors = np.empty((min(rows or 0, self._file_bytes // (2 * dims)), dims), self._dtype)

    def reserve(self, rows: int) -> None:
        """Make room for more rows. No view of `vectors` may outlive this call."""
        needed = len(self.keys) + rows
        if needed > len(self.vectors):
            self.vectors.resize((min(needed + needed // 4, self._most_rows), self.vectors.shape[1]), refcheck=False)

    def finish(self, key_type: Callable[[str], Any]) -> tuple[list[Any], np.ndarray]:
        """Return the keys and the rows, of which the first wins where a key is repeated."""
        if key_type is not str:
            self.keys = [_typed(key, key_type, f"{self.name}, row {row}") for row, key in enumerate(self.keys, 1)]
        self.vectors.resize((len(self.keys), self.vectors.shape[1]), refcheck=False)
        if len(set(self.keys)) == len(self.keys):
            return self.keys, self.vectors
        first_rows: dict[Any, int] = {}
        repeats = [key for row, key in enumerate(self.keys) if first_rows.setdefault(key, row) != row]
        message = "%s has %i duplicate words, such as %r; the first of each is kept"
        logger.warning(message, self.name, len(repeats), repeats[0])
        return list(first_rows), self.vectors[list(first_rows.values())]


def _typed(key: str, key_type: Callable[[str], Any], place: str) -> Any:
    try:
        return key_type(key)
    except ValueError as error:
        raise ValueError(f"{place}: key_type= cannot convert the key {quoted(key)} ({error})") from error


def read_vectors(
    source: Source,
    *,
    binary: bool,
    encoding: str,
    errors: str,
    limit: int | None,
    dtype: Any,
    no_header: bool,
    key_type: Callable[[str], Any],
) -> tuple[list[Any], np.ndarray]:
    """Return a file's keys and vectors, or its first `limit`."""
    name = name_of(source)
    chunks = read_chunks(source, _BINARY_CHUNK_BYTES, binary)
    start = next(chunks, b"")
    if isinstance(start, bytes):
        check_kind(start, name, "a vector file")
    read = _Rows(source, limit, dtype)
    if binary:
        _read_binary(read, start, chunks, encoding, errors)
        return read.finish(key_type)
    try:
        _read_text(read, _lines(itertools.chain([start], chunks), name, encoding, errors), no_header)
    except ValueError as error:
        header, _, body = start.partition(b"\n") if isinstance(start, bytes) else (b"", b"", b"")
        if _HEADER.fullmatch(header) and _CONTROL_BYTE.search(body[:4096]):
            advice = f"{name} looks like a binary file, so pass binary=True"
            if not isinstance(error, UnicodeDecodeError):
                raise error_of(advice, ValueError, UnicodeDecodeError) from error
            error.reason = advice
        raise
    return read.finish(key_type)


def _lines(chunks: Iterator[Any], name: str, encoding: str, errors: str) -> Iterator[str]:
    """Yield a file's lines. If it has line feeds, a lone CR is part of a key, as gensim sometimes writes it."""
    pieces = decode_chunks(chunks, name, encoding, errors)
    try:
        first = next(pieces, "")
        yield from split_lines(itertools.chain([first], pieces), name, at_cr="\n" not in first)
    except UnicodeDecodeError as error:
        if _is_cut_key(error):
            error.reason = f"{error.reason.rpartition('; ')[0]}; {_CUT_KEY_ADVICE}"
        raise


def _is_cut_key(error: UnicodeDecodeError) -> bool:
    key = error.object[error.object.rfind(b"\n", 0, error.start) + 1 : error.end]
    return len(key) >= _SHORTEST_CUT_KEY and error.object[error.end : error.end + 1] in (b"", b" ")


def detect_format(source: Source, encoding: str) -> str:
    """Return a file's format: "w2vlite", "gensim", "fasttext", "word2vec", "word2vec-binary" or "glove"."""
    with contextlib.closing(read_chunks(source, _BINARY_CHUNK_BYTES)) as chunks:
        start = next(chunks, b"")
    if is_facebook_model(start):
        return "fasttext"
    check_kind(start, name_of(source), "a model or a vector file", allowed=[MODEL, PICKLE])
    if start.startswith(MAGIC) or is_pickle(start):
        return "gensim" if is_pickle(start) else "w2vlite"
    lines = start.decode(encoding, "replace").lstrip("\ufeff \r\n").encode().splitlines()
    if not lines or not (header := _HEADER.fullmatch(lines[0])):
        return "glove"
    first_row = next(filter(bytes.strip, lines[1:]), None)
    if first_row is None or (numbers := _count_numbers(first_row)) >= int(header[2]):
        return "word2vec"
    return "word2vec-binary" if not numbers or _CONTROL_BYTE.search(start[:4096]) else "word2vec"


def _parse_header(line: bytes, name: str) -> tuple[int, int] | None:
    match = _HEADER.fullmatch(line)
    if not match:
        return None
    rows, dims = int(match[1]), int(match[2])
    if not (0 <= rows <= MAX_WORDS and 0 < dims <= MAX_DIMENSIONS):
        raise ValueError(
            f"{name}, line 1: the header claims {rows:,} rows of {dims:,} numbers; "
            f"the limits are 0 to {MAX_WORDS:,} rows of 1 to {MAX_DIMENSIONS:,}"
        )
    return rows, dims


def _is_number(field: bytes) -> bool:
    try:
        float(field)
    except ValueError:
        return False
    return True


def _count_numbers(line: bytes) -> int:
    """Return how many numbers end the line, after at least one field of key."""
    return sum(1 for _ in itertools.takewhile(_is_number, reversed(line.split()[1:])))


def _parse_any_row(line: bytes, row: np.ndarray, place: str) -> bytes:
    """Fill `row` from the line's last fields, and return the rest as the key. The reference for `parse_row`."""
    fields = line.rsplit(None, len(row))
    if len(fields) == len(row) and line[:1].isspace():  # the key is empty or itself a space
        fields.insert(0, line[: len(line) - len(line.lstrip()) - 1])
    elif fields and (ending := _END_OF_KEY.match(line, len(fields[0]))):
        fields[0] += b"" if b"\t" in line[ending.end() :].rstrip() else ending[1]  # unless tabs separate the fields
    expected = f"{place}: expected a word and {len(row)} numbers"
    if len(fields) <= len(row):
        raise ValueError(f"{expected}, but found {len(fields) - 1} after the word")
    try:
        row[:] = [float(field) for field in fields[1:]]
    except ValueError:
        bad = next(field for field in fields[1:] if not _is_number(field)).decode(errors="replace")
        raise ValueError(f"{expected}, but {quoted(bad)} is not a number") from None
    return fields[0]


def _read_text(read: _Rows, lines: Iterator[str], no_header: bool) -> None:
    name, limit = read.name, read.limit
    encoded = (line.encode("utf-8", "surrogatepass") for line in lines)
    numbered = ((number, line) for number, line in enumerate(encoded, 1) if line and not line.isspace())
    number, line = first = next(numbered, (0, b""))
    if not line:
        raise error_of(f"{name} is empty", EOFError, TypeError if no_header else ValueError)
    header = None if no_header else _parse_header(line, name)
    count, dims = header or (None, _count_numbers(line))
    if not 0 < dims <= MAX_DIMENSIONS:
        raise ValueError(
            f"{name}, line {number}: expected a header, or a word and its numbers, but found {quoted(line)}"
        )

    read.expect(dims, count if count is None or not limit else min(count, limit))
    is_float32 = read.vectors.dtype == np.float32
    lines_with_spare_numbers, claimed = [], MAX_WORDS if count is None else count
    for number, line in itertools.islice(numbered if header else itertools.chain([first], numbered), limit or None):
        if len(read.keys) >= claimed and (len(read.keys) > claimed or line.split()[0] != _GLOVE_UNKNOWN.encode()):
            raise ValueError(f"{name}, line {number}: there are more rows than the {count} that the header claims")
        read.reserve(1)
        key = parse_row(line, read.vectors[len(read.keys)]) if is_float32 else None
        if key is None:
            key = _parse_any_row(line, read.vectors[len(read.keys)], f"{name}, line {number}")
            if _count_numbers(key):
                lines_with_spare_numbers.append(number)
        read.keys.append(key.decode("utf-8", "surrogatepass"))

    if lines_with_spare_numbers and len(lines_with_spare_numbers) >= len(read.keys) - (header is None):
        raise ValueError(
            f"{name}, line {lines_with_spare_numbers[0]}: every row has more than {dims} numbers, "
            + ("so the header is wrong" if header else "unlike the first line; is that a header?")
        )
    if count is not None and len(read.keys) < min(count, limit or count):
        raise EOFError(f"{name} ends at line {number}, after {len(read.keys)} of the {count} rows in its header")


def _read_binary(read: _Rows, start: bytes, chunks: Iterator[bytes], encoding: str, errors: str) -> None:
    name, limit = read.name, read.limit
    line, _, data = start.partition(b"\n")
    header = _parse_header(line.removeprefix(b"\xef\xbb\xbf"), name)
    first_row = data.lstrip().partition(b"\n")[0]
    if header is None or (_count_numbers(first_row) >= header[1] and not _CONTROL_BYTE.search(data[:4096])):
        message = f"{name} is not a binary word2vec file; if it is text, pass binary=False"
        raise error_of(message, ValueError, EOFError, UnicodeDecodeError)  # gensim's error depends on the text
    count, dims = header
    wanted = min(count, limit or count)
    read.expect(dims, wanted)
    while True:
        keys, rows, data = split_records(data, 4 * dims, wanted - len(read.keys))
        read.reserve(len(keys))
        read.vectors[len(read.keys) : len(read.keys) + len(keys)] = np.frombuffer(rows, "<f4").reshape(-1, dims)
        try:
            for key in keys:
                read.keys.append(key.decode(encoding, errors))
        except UnicodeDecodeError as error:
            advice = _CUT_KEY_ADVICE if _is_cut_key(error) else encoding_advice(b"", encoding)
            error.reason += f" in {name}, row {len(read.keys) + 1}; {advice}"
            raise
        if len(read.keys) == wanted:
            break
        if len(data) > _MAX_KEY_BYTES + 4 * dims:
            raise ValueError(f"{name}, row {len(read.keys) + 1}: the word is longer than {_MAX_KEY_BYTES:,} bytes")
        if not (chunk := next(chunks, b"")):
            raise EOFError(f"{name} ends after {len(read.keys)} of the {count} rows in its header")
        data += chunk
    if wanted != limit and any(chunk.strip() for chunk in itertools.chain([data], chunks)):
        raise ValueError(f"{name}, row {count + 1}: there is more data than the {count} rows that the header claims")


def read_counts(source: Source, encoding: str, errors: str, key_type: Callable[[str], Any]) -> dict[Any, int]:
    """Read a vocabulary file: a word and its count on each line."""
    name = name_of(source)
    counts: dict[Any, int] = {}
    for number, line in enumerate(_lines(read_chunks(source), name, encoding, errors), 1):
        if line.strip():
            match = re.fullmatch(r"(.*?)(?: +|[ \t]*\t)(\d{1,18})\s*", line)
            if not match:
                raise ValueError(f"{name}, line {number}: expected a word and its count, but found {quoted(line)}")
            counts.setdefault(_typed(match[1], key_type, f"{name}, line {number}"), int(match[2]))
    counts.setdefault(_GLOVE_UNKNOWN, 0)
    return counts


def encode_keys(keys: Iterable[str], binary: bool) -> list[bytes]:
    """Return the keys as UTF-8, if each would read back as itself."""
    encoded = [key.encode() for key in keys]
    for key in encoded:
        if binary:
            unreadable = b" " in key or key.startswith(b"\n")
        else:
            unreadable = b"\n" in key or (key.endswith(b" ") and not key.isspace())
        if unreadable:
            raise ValueError(
                f"the word2vec {'binary' if binary else 'text'} format cannot hold the key {quoted(key.decode())}, "
                "because of its white space; rename it, or use save()"
            )
    if encoded and not binary and all(map(_count_numbers, encoded)):
        raise ValueError(
            f"the word2vec text format cannot hold the key {encoded[0].decode()!r} and only others like it, "
            "whose numbers would pass for part of the vectors; rename them, or use save()"
        )
    return encoded


def format_any_row(row: np.ndarray) -> bytes:
    """Return each value after a space, in NumPy's shortest form. The reference for `format_row`."""
    return "".join(" " + str(value) for value in row).encode()


def write_rows(file: IO[bytes], keys: Sequence[bytes], vectors: np.ndarray, order: np.ndarray, binary: bool) -> None:
    """Write ``keys[i]`` and ``vectors[order[i]]`` for each i."""
    with meter("Writing", len(keys), " words") as advance:
        for start in range(0, len(keys), _ROWS_PER_WRITE):
            rows = np.ascontiguousarray(vectors[order[start : start + _ROWS_PER_WRITE]], "<f4" if binary else None)
            if binary:
                texts = [b" " + row.tobytes() for row in rows]
            elif rows.dtype == np.float32:
                texts = [(format_row(row) or format_any_row(row)) + b"\n" for row in rows]
            else:
                texts = [format_any_row(row) + b"\n" for row in rows]
            file.write(b"".join(map(bytes.__add__, keys[start : start + _ROWS_PER_WRITE], texts)))
            advance(len(rows))


def write_counts(file: IO[bytes], keys: Iterable[bytes], counts: Iterable[int]) -> None:
    file.writelines(b"%s %d\n" % pair for pair in zip(keys, counts, strict=True))
