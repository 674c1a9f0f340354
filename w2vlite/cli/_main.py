"""The top-level command, which turns errors into one-line messages."""

import contextlib
import csv
import io
import pickle
import sys
from collections.abc import Iterator
from typing import Any

import click

from .._support import printable
from .._version import __version__
from ._classify import classify
from ._compare import compare
from ._convert import convert
from ._demo import demo
from ._evaluate import evaluate
from ._info import info
from ._plot import plot
from ._queries import analogy, similar
from ._reporting import in_terms_of_options
from ._run import run
from ._scaling import scaling
from ._tag import tag
from ._train import train

_USERS_ERRORS = (
    *(ArithmeticError, EOFError, ImportError, LookupError, MemoryError, OSError, RuntimeError, TypeError, ValueError),
    *(csv.Error, pickle.UnpicklingError),
)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    message = str(error.args[0] if isinstance(error, KeyError) and error.args else error) or type(error).__name__
    return in_terms_of_options(message)


@contextlib.contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except (BrokenPipeError, click.exceptions.Exit, click.Abort):
        raise
    except click.UsageError as error:
        if error.ctx and error.format_message() == error.ctx.get_help():  # a group without its command
            raise
        raise click.UsageError(printable(" ".join(error.format_message().split()))) from error
    except _USERS_ERRORS as error:
        raise click.ClickException(printable(_describe(error))) from error


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would redirect it in an encoding that lacks most words
            sys.stdout.reconfigure(
                encoding=sys.stdout.encoding if sys.stdout.isatty() else "utf-8", errors="backslashreplace"
            )
        with _one_line_errors():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with _one_line_errors():
            return super().invoke(ctx)


@click.group(
    cls=_Commands,
    commands=[demo, run, train, similar, analogy, evaluate, convert, info, plot, classify, tag, compare, scaling],
    context_settings={"show_default": True, "max_content_width": 110, "help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="w2vlite")
def main() -> None:
    """Train and use word vectors, text classifiers and taggers."""
