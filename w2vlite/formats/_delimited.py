"""CSV and TSV, as programs and spreadsheets save them."""

import csv
import itertools
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence

from .._support import quoted
from ._table_columns import HEADER_WITHIN_LINES, Record, Table, from_records, is_header, places_of

Lines = Iterator[tuple[int, str]]  # each with its number

_DELIMITERS = ",\t;"
_EXCEL_HINT = re.compile(r"sep=(.)")
_LONGEST_CELL = 1 << 26
_MOST_BYTES_IN_MEMORY = 1 << 24


def read_delimited(lines: Lines, titles: Sequence[str], name: str, suffix: str, delimiter: str | None) -> Table:
    """Read a CSV or TSV table. The default delimiter is the one that splits the header into the wanted titles."""
    head = list(itertools.islice(lines, HEADER_WITHIN_LINES + 1))
    if len(head) > 1 and (hint := _EXCEL_HINT.fullmatch(head[0][1])):
        delimiter, head = delimiter or hint[1], head[1:]
    if delimiter is not None and len(delimiter) != 1:
        raise ValueError(f"a delimiter is one character, not {quoted(delimiter)}")
    choices = delimiter or ("," if suffix == ".csv" else "\t") + _DELIMITERS
    texts = [line for _, line in head[:HEADER_WITHIN_LINES]]
    is_numbered = all(map(str.isdecimal, titles))
    start, delimiter = (0, _steady_delimiter(texts, choices)) if is_numbered else _find_header(texts, titles, choices)
    lines = itertools.chain(head[start:], lines)
    records = _split_at_tabs(lines, name) if delimiter == "\t" else _split_quoted(lines, name, delimiter)
    return from_records(records, titles, name, delimiter)


def _parse(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[tuple[list[str], int]]:
    """Yield each record, and how many lines have been read."""
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, strict=strict)
    while True:
        earlier_limit = csv.field_size_limit(_LONGEST_CELL)  # the whole process shares this setting
        try:
            cells = next(reader, None)
        finally:
            csv.field_size_limit(earlier_limit)
        if cells is None:
            return
        yield cells, reader.line_num


def _find_header(lines: list[str], titles: Sequence[str], delimiters: str) -> tuple[int, str]:
    """Find the first line that one of the `delimiters` splits into all the titles, or else take the very first."""

    def cells(line: str, delimiter: str) -> list[str]:
        return next(_parse([line], delimiter))[0]

    def best_delimiter(line: str) -> str:
        parted = {delimiter: cells(line, delimiter) for delimiter in delimiters}
        return max(parted, key=lambda each: (titles_in(parted[each]), len(parted[each])))

    def titles_in(header: list[str]) -> int:
        return sum(bool(places_of(title, header)) for title in titles)

    for at, line in enumerate(lines):
        if titles_in(header := cells(line, delimiter := best_delimiter(line))) == len(titles):
            if is_header(header, cells(lines[at - 1], delimiter) if at else [], titles):
                return at, delimiter
            break
    return 0, best_delimiter(lines[0])


def _steady_delimiter(lines: list[str], delimiters: str) -> str:
    """Return the first delimiter that gives every line as many cells. The last record may be unfinished."""
    for delimiter in delimiters:
        widths = [len(cells) for cells, _ in _parse(lines, delimiter) if "".join(cells).strip()]
        if len(set(widths[: max(len(widths) - (len(lines) == HEADER_WITHIN_LINES), 1)])) == 1 and widths[0] > 1:
            return delimiter
    return delimiters[0]


def _split_quoted(lines: Lines, name: str, delimiter: str) -> Iterator[Record]:
    first, line = next(lines)
    start = first
    try:
        for cells, lines_read in _parse(itertools.chain([line], (line for _, line in lines)), delimiter, strict=True):
            yield start, cells
            start = first + lines_read
    except csv.Error as error:
        raise ValueError(f"{name}, line {start}: a quotation mark is unclosed or out of place ({error})") from None


def _split_at_tabs(lines: Lines, name: str) -> Iterator[Record]:
    """Split TSV lines into cells. Spreadsheets quote cells, but other programs write quotation marks as plain text.

    Only the whole file shows which kind it is, so it is read from a temporary copy.
    """
    first, header = next(lines)
    tabs = {header.count("\t")}
    with tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as copy:
        for _, line in itertools.chain([(first, header)], lines):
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
    """Return whether a quoted cell may really be several unquoted rows.

    A doubled quotation mark would rule that out.
    """
    return "\t" in cell and "\n" in cell and '"' not in cell
