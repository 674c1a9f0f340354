"""Rows of cells under a header: CSV, TSV and Excel's workbooks."""

import contextlib
import csv
import functools
import itertools
import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._support import Source, import_extra, name_of, open_seekable, quoted

Record = tuple[int, list[str]]  # the line on which it starts, and its cells
Lines = Iterator[tuple[int, str]]  # each with its number

_HEADER_WITHIN_LINES = 20
_DELIMITERS = ",\t;"
_EXCEL_HINT = re.compile(r"sep=(.)")
_COMMENT = re.compile(r"[#%]*(\s*$)|[#%]+\s")  # A hashtag is no comment.
_LONGEST_CELL = 1 << 26
_MOST_BYTES_IN_MEMORY = 1 << 24
_MOST_ROWS = 1 << 20  # Excel's own limit
_SPARE_COLUMNS = 100  # a stray cell further right would make every row slow to read
_MOST_EXPANSION = 200  # real workbooks unpack to about ten times their size
_ESCAPES = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")  # of UTF-16 units, so an emoji takes two


class Row(NamedTuple):
    line: int
    chosen: list[Any]  # a cell for each title that was asked for
    cells: list[str] | dict[str, Any]  # all of them. The last ones may be missing.


@dataclass
class Table:
    """A table whose rows can be read once. With JSON Lines, `header` grows as the rows are read."""

    header: list[str]
    rows: Iterator[Row]
    has_header: bool = True  # or else `header` holds the columns' numbers

    def whole(self, row: Row) -> list[Any]:
        """Return a cell for each column of the header."""
        if isinstance(row.cells, dict):
            return list(map(row.cells.get, self.header))
        if _is_filled(row.cells[len(self.header) :]):
            raise ValueError(f"row {row.line} has a cell beyond the table's {len(self.header)} columns; move it")
        return [*row.cells, *[""] * len(self.header)][: len(self.header)]


class MissingColumn(ValueError):
    """The error for a table that lacks a column."""


class TitleOr(str):
    """A column's title, with another that serves in a table that lacks it."""

    fallback = ""


def _is_filled(cells: Iterable[str]) -> bool:
    return any(map(str.strip, cells))


def places_of(title: str, header: Sequence[str]) -> list[int]:
    """Return the columns with this title, or else this number. Case matters only if two titles differ by it alone."""
    exact = [at for at, name in enumerate(header) if name.strip() == title]
    alike = exact or [at for at, name in enumerate(header) if name.strip().casefold() == title.casefold()]
    if not alike and isinstance(title, TitleOr):
        return places_of(title.fallback, header)
    return alike or ([int(title) - 1] if _is_number(title, header) else [])


def _is_number(title: str, header: Sequence[str]) -> bool:
    return title.isdecimal() and 1 <= int(title) <= len(header)


def _lacks_header(head: list[list[str]], titles: Sequence[str]) -> bool:
    """Return whether the titles are columns' numbers. A header may have such titles too, with text below them."""
    first, *others = head
    if not all(_is_number(title, first) for title in titles):
        return False
    named = [at for at, cell in enumerate(first) if cell.strip() in titles]
    below = (cells[at].strip() for cells in others for at in named if at < len(cells))
    return len(named) < len(titles) or all(cell.isdecimal() for cell in below)


def place_of(title: str, header: Sequence[str], name: str) -> int:
    """Return the one column that `title` stands for."""
    if len(places := places_of(title, header)) == 1:
        return places[0]
    shown = quoted(list(header), 300)
    if title.isdecimal() and not places:
        raise ValueError(f"{name} has no column {title}; they count from 1, and its first row is {shown}")
    count = "more than one column" if places else "no column"
    raise (ValueError if places else MissingColumn)(
        f"{name} has {count} named {title!r}; its header is {shown}. "
        "If that is split wrongly, set delimiter=; if it is no header, give every column by its number, from 1"
    )


def _is_header(cells: list[str], above: list[str], titles: Sequence[str]) -> bool:
    """Return whether a line is the header: it has all the titles, and more cells than the line above it."""
    filled = [sum(bool(cell.strip()) for cell in each) for each in (above, cells)]
    return filled[0] < filled[1] and all(places_of(title, cells) for title in titles)


def from_records(records: Iterable[Record], titles: Sequence[str], name: str, delimiter: str | None = None) -> Table:
    """Make a table from records. The first is the header, unless all the titles are column numbers."""
    rows: Iterator[Record] = (record for record in records if _is_filled(record[1]))
    if not (head := list(itertools.islice(rows, _HEADER_WITHIN_LINES))):
        raise ValueError(f"{name} is empty")
    header, has_header = head[0][1], not _lacks_header([cells for _, cells in head], titles)
    if not has_header:
        header = [str(at + 1) for at in range(len(header))]
    places, rows = [place_of(title, header, name) for title in titles], itertools.chain(head[has_header:], rows)

    def checked(line: int, cells: list[str]) -> Row:
        if delimiter and _is_filled(cells[len(header) :]):
            raise ValueError(
                f"{name}, line {line}: there are {len(cells)} fields under a header of {len(header)}, "
                f"{quoted(header)}; a text that has {delimiter!r} in it needs quotation marks around it"
            )
        return Row(line, [cells[at] if at < len(cells) else "" for at in places], cells)

    return Table(header, itertools.starmap(checked, rows), has_header)


def read_delimited(lines: Lines, titles: Sequence[str], name: str, suffix: str, delimiter: str | None) -> Table:
    """Read a CSV or TSV table. The default delimiter is the one that splits the header into the wanted titles."""
    lines = lines if titles else itertools.dropwhile(lambda each: _COMMENT.match(each[1]), lines)
    head = list(itertools.islice(lines, _HEADER_WITHIN_LINES + 1))
    if len(head) > 1 and (hint := _EXCEL_HINT.fullmatch(head[0][1])):
        delimiter, head = delimiter or hint[1], head[1:]
    if delimiter is not None and len(delimiter) != 1:
        raise ValueError(f"a delimiter is one character, not {quoted(delimiter)}")
    if not titles:
        return _read_untitled(itertools.chain(head, lines), head[0][1] if head else "", name, delimiter)
    choices = delimiter or ("," if suffix == ".csv" else "\t") + _DELIMITERS
    texts = [line for _, line in head[:_HEADER_WITHIN_LINES]]
    is_numbered = all(map(str.isdecimal, titles))
    start, delimiter = (0, _steady_delimiter(texts, choices)) if is_numbered else _find_header(texts, titles, choices)
    return from_records(_split(itertools.chain(head[start:], lines), name, delimiter), titles, name, delimiter)


def _read_untitled(lines: Lines, first: str, name: str, delimiter: str | None) -> Table:
    """Read rows of short cells, as in a list of edges. Without a delimiter in the first row, spaces separate them."""
    delimiter = delimiter or next((each for each in "\t;," if len(next(_parse([first], each))) > 1), None)
    records = _split(lines, name, delimiter) if delimiter else ((number, line.split()) for number, line in lines)
    return Table([], (Row(number, [], cells) for number, cells in records if "".join(cells).strip()), has_header=False)


def _split(lines: Lines, name: str, delimiter: str) -> Iterator[Record]:
    return _split_at_tabs(lines, name) if delimiter == "\t" else _split_quoted(lines, name, delimiter)


def _parse(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[list[str]]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, strict=strict)
    while True:
        earlier_limit = csv.field_size_limit(_LONGEST_CELL)  # the whole process shares this setting
        try:
            cells = next(reader, None)
        finally:
            csv.field_size_limit(earlier_limit)
        if cells is None:
            return
        yield cells


def _find_header(lines: list[str], titles: Sequence[str], delimiters: str) -> tuple[int, str]:
    """Find the first line that one of the `delimiters` splits into all the titles, or else take the very first."""

    def cells(line: str, delimiter: str) -> list[str]:
        return next(_parse([line], delimiter))

    def best_delimiter(line: str) -> str:
        return max(delimiters, key=lambda each: (titles_in(cells(line, each)), len(cells(line, each))))

    def titles_in(header: list[str]) -> int:
        return sum(bool(places_of(title, header)) for title in titles)

    for at, line in enumerate(lines):
        if titles_in(header := cells(line, delimiter := best_delimiter(line))) == len(titles):
            if _is_header(header, cells(lines[at - 1], delimiter) if at else [], titles):
                return at, delimiter
            break
    return 0, best_delimiter(lines[0])


def _steady_delimiter(lines: list[str], delimiters: str) -> str:
    """Return the first delimiter that gives every line as many cells. The last record may be unfinished."""
    for delimiter in delimiters:
        widths = [len(cells) for cells in _parse(lines, delimiter) if "".join(cells).strip()]
        if len(set(widths[: max(len(widths) - (len(lines) == _HEADER_WITHIN_LINES), 1)])) == 1 and widths[0] > 1:
            return delimiter
    return delimiters[0]


def _split_quoted(lines: Lines, name: str, delimiter: str) -> Iterator[Record]:
    """Split lines into cells. Only a record with a quotation mark needs the parser, which takes its further lines."""
    opening: list[str] = []
    records = _parse(iter(lambda: opening.pop() if opening else next(lines)[1], None), delimiter, strict=True)
    for number, line in lines:
        if '"' not in line:
            yield number, line.split(delimiter)
            continue
        opening.append(line)
        try:
            yield number, next(records)
        except csv.Error as error:
            raise ValueError(f"{name}, line {number}: a quotation mark is unclosed or out of place ({error})") from None


def _split_at_tabs(lines: Lines, name: str) -> Iterator[Record]:
    """Split TSV lines into cells. Spreadsheets quote cells, but other programs write quotation marks as plain text.

    Only the whole file shows which kind it is, so from its first quotation mark on, it is read from a temporary copy.
    """
    first, header = next(lines)
    tabs = {header.count("\t")}
    for first, line in itertools.chain([(first, header)], lines):  # noqa: B020
        if '"' in line:
            break
        yield first, line.split("\t")
    else:
        return
    with tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as copy:
        for _, line in itertools.chain([(first, line)], lines):  # noqa: B020
            copy.write(f"{line}\n".encode(errors="surrogatepass"))
            if line.strip():
                tabs.add(line.count("\t"))

        def again() -> Lines:
            copy.seek(0)
            return enumerate((line[:-1].decode(errors="surrogatepass") for line in copy), first)

        try:
            doubtful = [start for start, cells in _split_quoted(again(), name, "\t") if any(map(_may_be_rows, cells))]
        except ValueError:
            if min(tabs) < header.count("\t"):  # so some text does run over several lines
                raise
            yield from ((number, line.split("\t")) for number, line in again())
            return
        if doubtful and len(tabs) == 1:  # so every line could be a row
            raise ValueError(
                f"{name}, line {doubtful[0]}: a quotation mark opens either one text of several lines, or the first of "
                "several rows; remove it, or save the table as CSV"
            )
        yield from _split_quoted(again(), name, "\t")


def _may_be_rows(cell: str) -> bool:
    """Return whether a quoted cell may really be several unquoted rows. A doubled quotation mark rules that out."""
    return "\t" in cell and "\n" in cell and '"' not in cell


def sheet_records(source: Source, chunks: Iterable[Any], titles: Sequence[str]) -> Iterator[Record]:
    """Yield the rows of the one sheet that has these titles, from its header on. Cells are text, as in a CSV file."""
    name = name_of(source)
    with open_seekable(source, chunks) as file, contextlib.closing(_open(file, name)) as workbook:
        heads = [(sheet, list(itertools.islice(_rows(sheet, name), _HEADER_WITHIN_LINES))) for sheet in workbook]
        if not (heads := [(sheet, head) for sheet, head in heads if head and sheet.sheet_state == "visible"]):
            return
        headers = {
            sheet: head[at]
            for sheet, head in heads
            for at in reversed(range(len(head)))
            if _is_header(head[at][1], head[at - 1][1] if at else [], titles)
        }
        if len(headers) > 1:
            raise ValueError(
                f"{name} has these columns on the sheets {quoted([sheet.title for sheet in headers])}; "
                "put all the rows on one sheet, or hide the sheets that are not to be read"
            )
        sheet, (start, header) = next(iter(headers.items()), (heads[0][0], heads[0][1][0]))
        yield from _rows(sheet, name, min_row=start, max_col=len(header) + _SPARE_COLUMNS)


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile, the XML parser and openpyxl each fail in their own ways
        raise ValueError(f"{name} is damaged, cut off or not an .xlsx workbook: {error}") from error


def _open(file: Any, name: str) -> Any:
    excel = import_extra("openpyxl.reader.excel", "excel")
    with _blaming(name), warnings.catch_warnings():
        members = zipfile.ZipFile(file).infolist()
        if sum(each.file_size for each in members) > _MOST_EXPANSION * max(file.seek(0, 2), 1 << 19):
            raise ValueError(f"it unpacks to more than {_MOST_EXPANSION} times its size")
        warnings.simplefilter("ignore")  # of styles and extensions, which are not read
        reader = excel.ExcelReader(file, read_only=True, data_only=True, keep_links=False)
        reader.read_strings = functools.partial(_read_shared_strings, reader)
        reader.read()
        return reader.wb


def _read_shared_strings(reader: Any) -> None:
    """Read the strings unchanged. openpyxl would undo one kind of escape, and make plain text look like the others."""
    from openpyxl.cell.text import Text
    from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
    from openpyxl.xml.functions import iterparse

    if part := reader.package.find(SHARED_STRINGS):
        with reader.archive.open(part.PartName[1:]) as file:
            for _, node in iterparse(file):
                if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                    reader.shared_strings.append(Text.from_tree(node).content)
                    node.clear()


def _rows(sheet: Any, name: str, min_row: int = 1, max_col: int | None = None) -> Iterator[Record]:
    """Yield the rows that are not empty, without their empty last cells."""
    with _blaming(name):
        sheet.reset_dimensions()  # many programs write wrong ones
        for number, values in enumerate(sheet.iter_rows(min_row, _MOST_ROWS, 1, max_col, values_only=True), min_row):
            if values.count(None) < len(values) and _is_filled(cells := list(map(_text, values))):
                yield number, cells[: max(at for at, cell in enumerate(cells, 1) if cell)]


def _text(value: Any) -> str:
    if isinstance(value, str):
        return _ESCAPES.sub(_unescape, value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def _unescape(found: re.Match[str]) -> str:
    return bytes.fromhex(found[0].replace("_x", "").replace("_", "")).decode("utf-16-be", "replace")
