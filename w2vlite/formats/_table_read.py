"""Opening a table of any kind: CSV, TSV, JSON Lines, a workbook, or fastText's labelled lines."""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import Any

from .._support import (
    WORKBOOK,
    Source,
    content_suffix,
    decode_chunks,
    kind_of,
    name_of,
    quoted,
    read_chunks,
    split_lines,
)
from ._delimited import Lines, read_delimited
from ._labelled_lines import is_labelled, labels_in, without_labels
from ._table_columns import Row, Table, from_records, place_of, places_of
from ._workbook import sheet_records

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)


def is_named_like_table(source: Source) -> bool:
    """Return whether the file has the suffix of a table."""
    return content_suffix(source) in (*TABLE_SUFFIXES, ".xlsx")


def read_table(source: Source, titles: Sequence[str], encoding: str, delimiter: str | None = None) -> Table:
    """Open a table for one pass over the columns of these `titles`, or of these numbers from 1."""
    name, suffix = name_of(source), content_suffix(source)
    chunks: Iterator[Any] = read_chunks(source)
    start = next(chunks, b"")
    chunks = itertools.chain([start], chunks)
    if isinstance(start, bytes) and (kind_of(start) is WORKBOOK or (suffix == ".xlsx" and start.startswith(b"PK"))):
        return from_records(sheet_records(source, chunks, titles), titles, name)
    lines: Lines = enumerate(split_lines(decode_chunks(chunks, name, encoding), name), 1)
    if (first := next((each for each in lines if each[1].strip()), None)) is None:
        raise ValueError(f"{name} is empty")
    lines = itertools.chain([first], lines)
    if (first[1].lstrip().startswith("{") and not all(map(str.isdecimal, titles))) or suffix in JSON_SUFFIXES:
        return _read_json_lines(lines, titles, name)
    if is_labelled(first[1]) and suffix != ".csv" and not delimiter:
        return _read_labelled_lines(lines, titles, name)
    return read_delimited(lines, titles, name, suffix, delimiter)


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
