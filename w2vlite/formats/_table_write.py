"""Writing a table as CSV, TSV or JSON Lines."""

import codecs
import csv
import itertools
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from .._support import Source, content_suffix, writing
from ._table_read import JSON_SUFFIXES

_FORMULA = re.compile(r"(?![-+]?[\d.]+\Z)(\s*[-=+@]|[\t\r])")


def write_table(target: Source, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write JSON Lines, TSV or else CSV, as the name says. A cell that a spreadsheet would run gets an apostrophe."""
    suffix = content_suffix(target)
    if suffix in JSON_SUFFIXES and len(set(header)) < len(header):
        raise ValueError(f"JSON cannot hold two columns of one name, as in {list(header)!r:.200}; write CSV")
    with writing(target) as file:
        text = codecs.getwriter("utf-8")(file, "backslashreplace")
        if suffix in JSON_SUFFIXES:
            for row in rows:
                text.write(json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) + "\n")
        else:
            text.write("\ufeff")  # without which Excel does not read UTF-8
            writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
            writer.writerows(map(_inert, row) for row in itertools.chain([header], rows))


def _inert(cell: Any) -> Any:
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
