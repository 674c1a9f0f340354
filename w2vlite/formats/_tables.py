"""Tables with named columns: CSV and TSV as spreadsheets save them, and JSON Lines."""

import csv
import functools
import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from .._support import Source, content_suffix, name_of, read_lines, writing

Record = tuple[int, list[Any]]  # the line on which it starts, and its cells

_DELIMITERS = ",\t;"
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_EXCEL_HINT = re.compile(r"sep=(.)")
_FORMULA = re.compile(r"(?![-+]?[\d.]+\Z)(\s*[-=+@]|[\t\r])")
_LONGEST_CELL = 1 << 26
_HEADER_WITHIN_LINES = 20


@dataclass
class Table:
    """All rows are as long as the header."""

    name: str
    header: list[str]
    records: list[Record]

    def column(self, title: str) -> list[tuple[int, Any]]:
        """Each row's line and its cell. The title's case matters only if two columns differ by it."""
        places = _places(self.header, title)
        if len(places) != 1:
            count = "more than one column" if places else "no column"
            raise ValueError(f"{self.name} has {count} named {title!r}; its header is {self.header!r:.300}")
        return [(line, cells[places[0]]) for line, cells in self.records]


def _places(header: Sequence[str], title: str) -> list[int]:
    exact = [at for at, name in enumerate(header) if name.strip() == title]
    return exact or [at for at, name in enumerate(header) if name.strip().casefold() == title.casefold()]


def read_table(source: Source, titles: Sequence[str], encoding: str, delimiter: str | None = None) -> Table:
    """Read a whole file, from the header that has these `titles`. Unless given, the delimiter is the one there."""
    name, suffix = name_of(source), content_suffix(source)
    if suffix in (".xls", ".xlsx", ".ods", ".numbers"):
        raise ValueError(f"{name} is a workbook; save its sheet as CSV")
    lines = list(enumerate(read_lines(source, encoding), 1))
    lines = lines[next((at for at, (_, line) in enumerate(lines) if line.strip()), len(lines)) :]
    if not lines:
        raise ValueError(f"{name} is empty")
    if lines[0][1].lstrip().startswith("{") or suffix in _JSON_SUFFIXES:
        return _read_json_lines(lines, name)
    if len(lines) > 1 and (hint := _EXCEL_HINT.fullmatch(lines[0][1])):
        delimiter, lines = delimiter or hint[1], lines[1:]
    if delimiter is not None and len(delimiter) != 1:
        raise ValueError(f"a delimiter is one character, not {delimiter!r:.40}")
    earlier_limit = csv.field_size_limit(_LONGEST_CELL)
    try:
        start, delimiter = _find_header(lines, titles, delimiter or ("," if suffix == ".csv" else "\t") + _DELIMITERS)
        return _read_delimited(lines[start:], name, delimiter)
    finally:
        csv.field_size_limit(earlier_limit)


def _find_header(lines: list[tuple[int, str]], titles: Sequence[str], delimiters: str) -> tuple[int, str]:
    """The first line that one of the `delimiters` parts into all the titles, or else the first that is not blank."""

    def fitness(line: str, delimiter: str) -> tuple[int, int]:
        header = next(csv.reader([line], delimiter=delimiter))
        return sum(bool(_places(header, title)) for title in titles), len(header)

    choices = []
    for at, (_, line) in enumerate(lines[:_HEADER_WITHIN_LINES]):
        choices.append(delimiter := max(delimiters, key=functools.partial(fitness, line)))
        if fitness(line, delimiter)[0] == len(titles):
            if at and _is_a_row(lines[at - 1][1], line, delimiter):
                break
            return at, delimiter
    return 0, choices[0]


def _is_a_row(line: str, header: str, delimiter: str) -> bool:
    """Unlike a title, it fills as many cells as the header. So that header is just a row with the word "text" in it."""
    filled = [
        sum(bool(cell.strip()) for cell in next(csv.reader([each], delimiter=delimiter))) for each in (line, header)
    ]
    return filled[0] >= filled[1]


def _read_delimited(lines: list[tuple[int, str]], name: str, delimiter: str) -> Table:
    records = _split_at_tabs(lines, name) if delimiter == "\t" else _split_quoted(lines, name, delimiter)
    if not (records := [(line, cells) for line, cells in records if any(map(str.strip, cells))]):
        raise ValueError(f"{name} is empty")
    (_, header), *rows = records
    for line, cells in rows:
        if any(map(str.strip, cells[len(header) :])):
            raise ValueError(
                f"{name}, line {line}: there are {len(cells)} fields under a header of {len(header)}, {header!r:.100}; "
                f"a text that has {delimiter!r} in it needs quotation marks around it"
            )
        cells[:] = [*cells, *[""] * len(header)][: len(header)]
    return Table(name, header, rows)


def _split_quoted(lines: list[tuple[int, str]], name: str, delimiter: str) -> list[Record]:
    reader = csv.reader((line + "\n" for _, line in lines), delimiter=delimiter, strict=True)
    records, start = [], lines[0][0]
    try:
        for cells in reader:
            records.append((start, cells))
            start = lines[0][0] + reader.line_num
    except csv.Error as error:
        raise ValueError(f"{name}, line {start}: a quotation mark is unclosed or out of place ({error})") from None
    return records


def _split_at_tabs(lines: list[tuple[int, str]], name: str) -> list[Record]:
    """Spreadsheets quote between tabs, but most programs do not, and their texts may start with a quotation mark."""
    plain = [(number, line.split("\t")) for number, line in lines]
    tabs = {line.count("\t") for _, line in lines if line.strip()}
    try:
        quoted = _split_quoted(lines, name, "\t")
    except ValueError:
        if min(tabs) < lines[0][1].count("\t"):  # so some text does run over several lines
            raise
        return plain
    if len(tabs) == 1:  # so every line could be a row
        for start, cells in quoted:
            # A mark that is left in a cell was doubled, which only a writer that quotes does.
            if any("\t" in cell and "\n" in cell and '"' not in cell for cell in cells):
                raise ValueError(
                    f"{name}, line {start}: a quotation mark opens either one text of several lines, or the first of "
                    "several rows; remove it, or save the table as CSV"
                )
    return quoted


def _read_json_lines(lines: list[tuple[int, str]], name: str) -> Table:
    objects = []
    for number, line in lines:
        if line.strip():
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                raise ValueError(f"{name}, line {number}: expected one JSON object on each line ({cause})") from None
            if not isinstance(value, dict):
                raise ValueError(f"{name}, line {number}: expected one JSON object on each line, not {line!r:.60}")
            objects.append((number, value))
    header = list(dict.fromkeys(key for _, value in objects for key in value))
    return Table(name, header, [(number, list(map(value.get, header))) for number, value in objects])


def write_table(target: Source, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write JSON Lines, TSV or else CSV, as the name says. A cell that a spreadsheet would run gets an apostrophe."""
    suffix, text = content_suffix(target), io.StringIO()
    if suffix in _JSON_SUFFIXES:
        if len(set(header)) < len(header):
            raise ValueError(f"JSON cannot hold two columns of one name, as in {list(header)!r:.200}; write CSV")
        text.writelines(json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) + "\n" for row in rows)
    else:
        text.write("\ufeff")  # without which Excel does not read UTF-8
        writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
        writer.writerows(map(_inert, row) for row in (header, *rows))
    with writing(target) as file:
        file.write(text.getvalue().encode(errors="backslashreplace"))


def _inert(cell: Any) -> Any:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
