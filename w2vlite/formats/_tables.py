"""Reading and writing a table of any kind: a spreadsheet, Parquet, JSON Lines, or fastText's labelled lines."""

import codecs
import csv
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._support import (
    CHUNK_BYTES,
    PARQUET,
    WORKBOOK,
    Source,
    content_suffix,
    decode_chunks,
    import_extra,
    kind_of,
    name_of,
    open_seekable,
    quoted,
    read_chunks,
    split_lines,
    writing,
)
from ._spreadsheets import Lines, Row, Table, from_records, place_of, places_of, read_delimited, sheet_records

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)
_PARQUET_SUFFIXES, _PARQUET_ROWS = (".parquet", ".pq"), 4096
LABEL = "__label__"  # as in fastText's line "__label__good a fine film"

# A label may come in the quotation marks and brackets of a table's cell or a Python list.
_LABELS = re.compile(rf"""(?<!\S)[\["']*({LABEL}\S*)""")
# A sign is harmless before a number, however a spreadsheet or a program has written that.
_FORMULA = re.compile(r"(?! *[-+]?(?:[\d.,]+(?:e[-+]?\d+)?%?|inf(?:inity)?|nan) *\Z)(\s*[-=+@]|[\t\r])", re.IGNORECASE)


def is_named_like_table(source: Source) -> bool:
    return content_suffix(source) in (*TABLE_SUFFIXES, ".xlsx", *_PARQUET_SUFFIXES)


def read_table(
    source: Source, titles: Sequence[str], encoding: str, delimiter: str | None = None, only_chosen: bool = False
) -> Table:
    """Open a table for one pass over the columns of these `titles`, or of these numbers from 1.

    With `only_chosen`, a row may lack its other cells. Without titles, any header of a text file is its first row,
    and comments above that are skipped.
    """
    name, suffix = name_of(source), content_suffix(source)
    chunks: Iterator[Any] = read_chunks(source)
    start = next(chunks, b"")
    chunks = itertools.chain([start], chunks)
    if isinstance(start, bytes) and (kind_of(start) is WORKBOOK or (suffix == ".xlsx" and start.startswith(b"PK"))):
        return from_records(sheet_records(source, chunks, titles), titles, name)
    if isinstance(start, bytes) and (kind_of(start) is PARQUET or suffix in _PARQUET_SUFFIXES):
        return _read_parquet(source, chunks, titles, only_chosen)
    lines: Lines = enumerate(split_lines(decode_chunks(chunks, name, encoding), name), 1)
    if (first := next((each for each in lines if each[1].strip()), None)) is None:
        raise ValueError(f"{name} is empty")
    lines = itertools.chain([first], lines)
    if (first[1].lstrip().startswith("{") and not all(map(str.isdecimal, titles))) or suffix in JSON_SUFFIXES:
        return _read_json_lines(lines, titles, name)
    if titles and is_labelled(first[1]) and suffix != ".csv" and not delimiter:
        return _read_labelled_lines(lines, titles, name)
    return read_delimited(lines, titles, name, suffix, delimiter)


def _read_parquet(source: Source, chunks: Iterator[bytes], titles: Sequence[str], only_chosen: bool) -> Table:
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    name = name_of(source)
    header: list[str] = []

    def rows() -> Iterator[Any]:
        with open_seekable(source, chunks) as file:
            try:
                table = parquet.ParquetFile(file, buffer_size=CHUNK_BYTES, pre_buffer=False)
                header.extend(table.schema_arrow.names)
                chosen = [header[place_of(title, header, name)] for title in titles]
                yield None
                batches = table.iter_batches(_PARQUET_ROWS, columns=chosen if only_chosen else None, use_threads=False)
                for number, cells in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
                    yield Row(number, [cells[title] for title in chosen], cells)
            except (arrow.ArrowException, OSError, OverflowError, UnicodeDecodeError) as error:
                raise ValueError(f"{name} is damaged, cut off or not a Parquet table: {error}") from error

    next(unread := rows())  # which reads the header
    return Table(header, unread)


def _read_labelled_lines(lines: Lines, titles: Sequence[str], name: str) -> Table:
    """Read fastText's labelled lines. A label may be anywhere in its line, and several labels give a list."""
    header = ["label", "text"]
    places = [place_of(title, header, name) for title in titles]

    def row(number: int, line: str) -> Row:
        labels, text = labels_in(line), " ".join(without_labels(line).split())
        cells: list[Any] = [labels if len(labels) > 1 else "".join(labels), text]
        return Row(number, [cells[at] for at in places], cells)

    return Table(header, (row(number, line) for number, line in lines if line.strip()))


def _read_json_lines(lines: Lines, titles: Sequence[str], name: str) -> Table:
    header: list[str] = []

    def rows() -> Iterator[Row]:
        known: set[str] = set()
        keys: list[str | None] = [None] * len(titles)  # as the file spells the titles
        for number, line in lines:
            if not line.strip():
                continue
            value = _parse_object(line, f"{name}, line {number}")
            if new := [key for key in value if key not in known]:
                known.update(new)
                header.extend(new)
                found = (new[place_of(each, new, name)] if places_of(each, new) else None for each in titles)
                keys = [key or new_key for key, new_key in zip(keys, found, strict=True)]
            yield Row(number, [value.get(key) for key in keys], value)
        for title in titles:
            place_of(title, header, name)

    return Table(header, rows())


def _parse_object(line: str, place: str) -> dict[Any, Any]:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{place}: expected one JSON object on each line ({getattr(error, 'msg', error)})") from None
    if not isinstance(value, dict):
        raise ValueError(f"{place}: expected one JSON object on each line, not {quoted(line)}")
    return value


def is_labelled(line: str) -> bool:
    """Return whether a line starts or ends with a label."""
    words = line.split()
    return any(map(_LABELS.match, words[:1] + words[-1:]))


def labels_in(line: str) -> list[str]:
    """Return a line's labels, without their prefix and without any commas or quotation marks around them."""
    labels = (label for word in _LABELS.findall(line) for label in word.split(LABEL)[1:])
    return [label.rstrip(",;|\"'" + "]" * ("[" not in label)) or label for label in labels]


def without_labels(text: str) -> str:
    return _LABELS.sub("", text) if LABEL in text else text


def write_json_lines(target: Source, rows: Iterable[dict[str, Any]]) -> None:
    with writing(target) as file:
        for row in rows:
            file.write(json.dumps(row, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n")


def write_table(target: Source, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write TSV or else CSV, as the name says. A cell that a spreadsheet would run gets an apostrophe."""
    with writing(target) as file:
        text = codecs.getwriter("utf-8")(file, "backslashreplace")
        text.write("\ufeff")  # without which Excel does not read UTF-8
        writer = csv.writer(text, delimiter="\t" if content_suffix(target) == ".tsv" else ",")
        writer.writerows(map(_inert, row) for row in itertools.chain([header], rows))


def _inert(cell: Any) -> Any:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
