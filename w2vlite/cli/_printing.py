"""Results, as text for people or JSON for scripts."""

import json
import math
import unicodedata
from collections.abc import Sequence
from typing import Any

import click

from .._support import printable


def print_json(result: Any) -> None:
    """One line of strict JSON."""
    click.echo(json.dumps(_plain(result)))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)


def print_table(header: Sequence[Any], rows: Sequence[Sequence[Any]]) -> None:
    """In Markdown, lined up. All columns but the first are for numbers, and None leaves a dash."""
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [max(2, *map(_width, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    for row in cells:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        click.echo(f"| {' | '.join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])])} |")


def _cell(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
    return "-" if value is None else printable(value).replace("|", "\\|")


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
