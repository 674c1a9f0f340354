"""Writing a table as CSV, TSV or JSON Lines."""

import codecs
import csv
import itertools
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from .._support import Source, content_suffix, writing

# A sign is harmless before a number, however a spreadsheet or a program has written that.
_FORMULA = re.compile(r"(?! *[-+]?(?:[\d.,]+(?:e[-+]?\d+)?%?|inf(?:inity)?|nan) *\Z)(\s*[-=+@]|[\t\r])", re.IGNORECASE)


def write_json_lines(target: Source, rows: Iterable[dict[str, Any]]) -> None:
    """Write one object on each line."""
    with writing(target) as file:
        for row in rows:
            file.write(json.dumps(row, ensure_ascii=False).encode(errors="backslashreplace") + b"\n")


def write_table(target: Source, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write TSV or else CSV, as the name says. A cell that a spreadsheet would run gets an apostrophe."""
    with writing(target) as file:
        text = codecs.getwriter("utf-8")(file, "backslashreplace")
        text.write("\ufeff")  # without which Excel does not read UTF-8
        writer = csv.writer(text, delimiter="\t" if content_suffix(target) == ".tsv" else ",")
        writer.writerows(map(_inert, row) for row in itertools.chain([header], rows))


def _inert(cell: Any) -> Any:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
