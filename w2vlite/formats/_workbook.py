"""Excel's .xlsx files, through openpyxl."""

import contextlib
import functools
import itertools
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._support import Source, import_extra, name_of, open_seekable, quoted
from ._table_columns import HEADER_WITHIN_LINES, Record, is_filled, is_header

_MOST_ROWS = 1 << 20  # Excel's own limit
_SPARE_COLUMNS = 100  # a stray cell further right would make every row slow to read
_MOST_EXPANSION = 200  # real workbooks unpack to about ten times their size
_ESCAPES = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")  # of UTF-16 units, so an emoji takes two


def sheet_records(source: Source, chunks: Iterable[Any], titles: Sequence[str]) -> Iterator[Record]:
    """Yield the rows of the one sheet that has these titles, from its header on. Cells are text, as in a CSV file."""
    name = name_of(source)
    with open_seekable(source, chunks) as file, contextlib.closing(_open(file, name)) as workbook:
        heads = [(sheet, list(itertools.islice(_rows(sheet, name), HEADER_WITHIN_LINES))) for sheet in workbook]
        if not (heads := [(sheet, head) for sheet, head in heads if head and sheet.sheet_state == "visible"]):
            return
        headers = {
            sheet: head[at]
            for sheet, head in heads
            for at in reversed(range(len(head)))
            if is_header(head[at][1], head[at - 1][1] if at else [], titles)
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
    """Read them as they are. openpyxl would undo one kind of escape, after which text looks like the others."""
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
            if values.count(None) < len(values) and is_filled(cells := list(map(_text, values))):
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
