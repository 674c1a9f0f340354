"""What goes to standard error while a command works: progress and warnings."""

import contextlib
import functools
import logging
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import click
from tqdm import tqdm

from .._support import printable, showing_progress

SECONDS_BEFORE_PROGRESS, SECONDS_BETWEEN_LINES = 1.0, 10.0

_ARGUMENT = re.compile(
    r"\b(cache_dir|checkpoint|delimiter|embeddings_encoding|encoding|min_count|sample|text_column|token_column"
    r"|tokenizer|unicode_errors|vector_size)="
)
_OTHER_SPELLINGS = {
    "compute_loss=True": "--compute-loss",
    "TextsCorpus's ": "",
    "balanced class weights": "--class-weight balanced",
}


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
        layout = (
            "{desc}: {percentage:.0f}%, {rate_fmt}, {remaining} left" if total else "{desc}: {n_fmt}{unit}, {rate_fmt}"
        )
        self._describe = functools.partial(
            tqdm.format_meter, prefix=desc, unit=unit, unit_scale=unit_scale, initial=initial, bar_format=layout
        )
        self._title = desc

    def update(self, amount: float) -> None:
        self.n += amount
        if (seconds := time.perf_counter() - self._started) >= self._due:
            click.echo(self._describe(self.n, self.total, seconds), err=True)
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


@contextlib.contextmanager
def _reporting(is_quiet: bool) -> Iterator[None]:
    bar = functools.partial(tqdm, dynamic_ncols=True, delay=SECONDS_BEFORE_PROGRESS)
    logger, handler = logging.getLogger("w2vlite"), _Warnings(logging.WARNING)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings(), showing_progress(not is_quiet, bar if sys.stderr.isatty() else _LogLines):
            warnings.showwarning = warn  # type: ignore[assignment]
            yield
    finally:
        logger.removeHandler(handler)


def reports(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the option --quiet, and show its warnings and progress."""

    @click.option("--quiet", "-q", is_flag=True, help="Show no progress.")
    @functools.wraps(command)
    def run(quiet: bool, **options: Any) -> None:
        with _reporting(quiet):
            command(**options)

    return run
