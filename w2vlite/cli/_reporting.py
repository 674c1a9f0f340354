"""What a command prints: its result on standard output, and its progress and warnings on standard error."""

import functools
import json
import logging
import math
import re
import sys
import time
import unicodedata
import warnings
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any

import click
import numpy as np
from tqdm import tqdm

from .._support import printable, showing_progress

_WIDEST_COLUMN = 80  # a longer cell sticks out, so that it does not pad every other row
SECONDS_BEFORE_PROGRESS, SECONDS_BETWEEN_LINES = 1.0, 10.0
# A Python argument in one of the library's messages. It must follow a space, so that "runs/sample=2/a.txt" is none.
_ARGUMENT = re.compile(
    r"(?<![^ ])(checkpoint|delimiter|embeddings_encoding|encoding|min_count|sample|text_column|token_column|tokenizer"
    r"|unicode_errors|vector_size)="
)
_OTHER_SPELLINGS = {
    "compute_loss=True": "--compute-loss",
    "weighted=False": "--no-weighted",
    "set header=": "pass --header or --no-header",
    "TextsCorpus's ": "",
    "balanced class weights": "--class-weight balanced",
}


def wants_json() -> bool:
    return click.get_current_context().params["as_json"]


def print_result(result: Any, *lines: str) -> None:
    """Print the lines or, with --json, the result as one line."""
    click.echo(as_json_text(result) if wants_json() else "\n".join(map(printable, lines)))


def as_json_text(value: Any) -> str:
    """Return a value as strict JSON. It may contain NumPy's values."""
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype.kind == "i":
        return "[" + ", ".join(map(_counts_as_json, value)) + "]"
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(str(key))}: {as_json_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(as_json_text, value)) + "]"
    if isinstance(value, float):
        return json.dumps(value if math.isfinite(value) else None)
    return json.dumps(value if isinstance(value, str | int | None) else str(value))


def _counts_as_json(counts: np.ndarray) -> str:
    """Return a row of a confusion matrix as JSON. It is nearly all zeros, so each run of them is written at once."""
    places = np.flatnonzero(counts)
    runs = zip(np.diff(places, prepend=-1).tolist(), counts[places].tolist(), strict=True)
    cells = "".join("0, " * (gap - 1) + f"{count}, " for gap, count in runs)
    return f"[{(cells + '0, ' * (len(counts) - 1 - places.max(initial=-1)))[:-2]}]"


def table_lines(header: Sequence[Any], rows: Iterable[Sequence[Any]], text_columns: Container[int] = (0,)) -> list[str]:
    """Return an aligned Markdown table. Columns outside `text_columns` hold numbers, and None is shown as a dash."""
    cells = [[_cell(value) for value in row] for row in (header, *rows)]
    widths = [min(max(2, *map(_width, column)), _WIDEST_COLUMN) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * (width - 1) + ("-" if at in text_columns else ":") for at, width in enumerate(widths)])

    def padded(at: int, cell: str) -> str:
        gap = " " * (widths[at] - _width(cell))
        return cell + gap if at in text_columns else gap + cell

    return [f"| {' | '.join(padded(at, cell) for at, cell in enumerate(row))} |" for row in cells]


def _cell(value: Any) -> str:
    if isinstance(value, int | float):
        return f"{value:,}" if isinstance(value, int) else f"{value:.3f}"
    return "-" if value is None else printable(value).replace("|", "\\|")


def _width(text: str) -> int:
    spacing = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in spacing)


def in_terms_of_options(message: str) -> str:
    """Rewrite a message so that it names the command's options in place of Python's arguments."""
    for ours, theirs in _OTHER_SPELLINGS.items():
        message = message.replace(ours, theirs)
    return _ARGUMENT.sub(lambda found: f"--{found[1].replace('_', '-')} ", message).strip()


class _LogLines:
    """Reports progress as lines, when standard error is a file or a pipe."""

    def __init__(self, desc: str, total: float | None, initial: float, unit: str, unit_scale: bool, **_: Any) -> None:
        self.n, self.total, self._started = initial, total, time.perf_counter()
        self._due, self._has_spoken = SECONDS_BEFORE_PROGRESS, False
        layout = "{percentage:.0f}%, {rate_fmt}, {remaining} left" if total else "{n_fmt}{unit}, {rate_fmt}"
        self._style = {"unit": unit, "unit_scale": unit_scale, "initial": initial, "bar_format": layout}
        self._title = desc

    def update(self, amount: float) -> None:
        self.n += amount
        if (seconds := time.perf_counter() - self._started) >= self._due:
            click.echo(f"{self._title}: {tqdm.format_meter(self.n, self.total, seconds, **self._style)}", err=True)
            self._due, self._has_spoken = seconds + SECONDS_BETWEEN_LINES, True

    def __enter__(self) -> "_LogLines":
        return self

    def __exit__(self, error: Any, *_: Any) -> None:
        if self._has_spoken and not error:
            click.echo(f"{self._title}: done in {tqdm.format_interval(time.perf_counter() - self._started)}", err=True)


def warn(message: Any, *_: Any) -> None:
    """Print a warning on one line, above any progress bar."""
    tqdm.write(f"Warning: {printable(in_terms_of_options(str(message)))}", sys.stderr)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(record.getMessage())


def shows_progress(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the option --quiet, and show its warnings and progress."""

    @click.option("--quiet", "-q", is_flag=True, help="Show no progress.")
    @functools.wraps(command)
    def run(quiet: bool, as_json: bool = False, **options: Any) -> None:  # `wants_json` reads `as_json`.
        bar = functools.partial(tqdm, dynamic_ncols=True, delay=SECONDS_BEFORE_PROGRESS)
        logger, handler = logging.getLogger("w2vlite"), _Warnings(logging.WARNING)
        logger.addHandler(handler)
        try:
            with warnings.catch_warnings(), showing_progress(not quiet, bar if sys.stderr.isatty() else _LogLines):
                warnings.showwarning = warn  # type: ignore[assignment]
                command(**options)
        finally:
            logger.removeHandler(handler)

    return run


def reports(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options --json, for `print_result`, and --quiet."""
    return click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")(shows_progress(command))
