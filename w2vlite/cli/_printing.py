"""Results, as text for people or JSON for scripts."""

import json
import math
import unicodedata
from collections.abc import Container, Sequence
from typing import Any

import click
import numpy as np

from .._support import printable

_WIDEST_COLUMN = 80  # a longer cell sticks out, so that it does not pad every other row


def print_json(result: Any) -> None:
    """Print a result as one line of strict JSON."""
    click.echo(as_json_text(result))


def as_json_text(value: Any) -> str:
    """Return a value as strict JSON. It may contain NumPy's values."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(str(key))}: {as_json_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind == "i":
        return "[" + ", ".join(map(_counts_as_json, value)) + "]"
    return json.dumps(_plain(value))


def _counts_as_json(counts: np.ndarray) -> str:
    """Return a row of a confusion matrix as JSON. It is nearly all zeros, so each run of them is written at once."""
    places = np.flatnonzero(counts)
    runs = zip(np.diff(places, prepend=-1).tolist(), counts[places].tolist(), strict=True)
    cells = "".join("0, " * (gap - 1) + f"{count}, " for gap, count in runs)
    return f"[{(cells + '0, ' * (len(counts) - 1 - places.max(initial=-1)))[:-2]}]"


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


def print_table(header: Sequence[Any], rows: Sequence[Sequence[Any]], text_columns: Container[int] = (0,)) -> None:
    """Print an aligned Markdown table. Columns outside `text_columns` hold numbers, and None is shown as a dash."""
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [min(max(2, *map(_width, column)), _WIDEST_COLUMN) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * (width - 1) + ("-" if at in text_columns else ":") for at, width in enumerate(widths)])
    for row in cells:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (cell + gaps[at] if at in text_columns else gaps[at] + cell for at, cell in enumerate(row))
        click.echo(f"| {' | '.join(padded)} |")


def _cell(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
    return "-" if value is None else printable(value).replace("|", "\\|")


def _width(text: str) -> int:
    spacing = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in spacing)
