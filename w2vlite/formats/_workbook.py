"""Excel's .xlsx files, through openpyxl."""

import contextlib
import itertools
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._support import Source, import_extra, name_of, open_seekable
from ._table_columns import HEADER_WITHIN_LINES, Record, is_filled, is_header

_MOST_ROWS = 1 << 20  # Excel's own limit
_SPARE_COLUMNS = 100  # a stray cell further right would make every row slow to read
_MOST_EXPANSION = 200  # real workbooks unpack to about ten times their size


def sheet_records(source: Source, chunks: Iterable[Any], titles: Sequence[str]) -> Iterator[Record]:
    """Yield the rows of the first sheet that has these titles, from its header on. Cells are text, as in a CSV file."""
    name = name_of(source)
    with open_seekable(source, chunks) as file, contextlib.closing(_open(file, name)) as workbook:
        heads = [(sheet, list(itertools.islice(_rows(sheet, name), HEADER_WITHIN_LINES))) for sheet in workbook]
        if not (heads := [(sheet, head) for sheet, head in heads if head and sheet.sheet_state == "visible"]):
            return
        headers = (
            (sheet, head[at])
            for sheet, head in heads
            for at in range(len(head))
            if is_header(head[at][1], head[at - 1][1] if at else [], titles)
        )
        sheet, (start, header) = next(headers, (heads[0][0], heads[0][1][0]))
        if len(heads) > 1:
            warnings.warn(f"{name} has {len(heads)} sheets, of which only {sheet.title!r} is read", stacklevel=2)
        yield from _rows(sheet, name, min_row=start, max_col=len(header) + _SPARE_COLUMNS)


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile, the XML parser and openpyxl each fail in their own ways
        raise ValueError(f"{name} is damaged, cut off or not an .xlsx workbook: {error}") from error


def _open(file: Any, name: str) -> Any:
    openpyxl = import_extra("openpyxl", "excel")
    with _blaming(name), warnings.catch_warnings():
        members = zipfile.ZipFile(file).infolist()
        if sum(each.file_size for each in members) > _MOST_EXPANSION * max(file.seek(0, 2), 1 << 19):
            raise ValueError(f"it unpacks to more than {_MOST_EXPANSION} times its size")
        warnings.simplefilter("ignore")  # of styles and extensions, which are not read
        return openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)


def _rows(sheet: Any, name: str, min_row: int = 1, max_col: int | None = None) -> Iterator[Record]:
    """Yield the rows that are not empty, without their empty last cells."""
    unescape = import_extra("openpyxl.utils.escape", "excel").unescape
    with _blaming(name):
        sheet.reset_dimensions()  # many programs write wrong ones
        for number, values in enumerate(sheet.iter_rows(min_row, _MOST_ROWS, 1, max_col, values_only=True), min_row):
            if values.count(None) < len(values) and is_filled(cells := [unescape(_text(each)) for each in values]):
                yield number, cells[: max(at for at, cell in enumerate(cells, 1) if cell)]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
