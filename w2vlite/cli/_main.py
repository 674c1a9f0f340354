"""The top-level command, which turns users' mistakes into one-line messages."""

import binascii
import contextlib
import csv
import dis
import functools
import importlib
import io
import pickle
import sys
from collections.abc import Iterator
from typing import Any

import click

from .._support import printable
from .._version import __version__
from ..compat import run_patched
from ._files import analogy, convert, info, similar
from ._measuring import compare, demo, evaluate, scaling
from ._plot import plot
from ._reporting import in_terms_of_options
from ._train import train

# These come from the user's files, numbers and machine, wherever they are raised.
_OUTSIDE_CAUSES = (
    *(EOFError, OSError, UnicodeError, binascii.Error, csv.Error, pickle.UnpicklingError),
    *(FloatingPointError, ImportError, MemoryError, OverflowError, RecursionError),
)


@click.command(
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False, "help_option_names": ["--help"]}
)
@click.argument("program", nargs=-1, required=True, type=click.UNPROCESSED, metavar="(SCRIPT | -m MODULE) [ARGS]...")
@click.option("--adaptive/--no-adaptive", default=True, help="Give rare words longer steps, or gensim's plain ones.")
@click.pass_context
def run(context: click.Context, program: tuple[str, ...], adaptive: bool) -> None:
    """Run a gensim program on w2vlite, without changing it.

    When the program, or a Python process that it starts, imports Word2Vec, FastText, Doc2Vec, KeyedVectors or Phrases
    from gensim, it gets w2vlite's class. The last line on standard error says which models were trained.
    """
    if program[0] == "-h":  # If -h were an option, click would also find it in a name such as -mhttp.server.
        click.echo(context.get_help())
    elif program[0].startswith("-") and program[0][:2] not in ("-", "-m", "-c"):
        raise click.UsageError(f"{program[0]} is no script; of Python's options, only -m and -c can be given")
    else:
        run_patched(program, adaptive)


def _is_users_mistake(error: Exception) -> bool:
    """Tell a user's mistake from a bug of ours, which must keep its traceback.

    The type cannot tell, because our checks raise the same built-in types as gensim's. But a check raises its error on
    purpose, while a bug fails in the middle of some other operation.
    """
    if isinstance(error, _OUTSIDE_CAUSES) or type(error) is LookupError:  # as for an unknown encoding
        return True
    origin: Any = error.__traceback__
    while origin.tb_next:
        origin = origin.tb_next
    code = origin.tb_frame.f_code
    if not (code.co_filename.endswith(".pyx") or code.co_code[origin.tb_lasti] == dis.opmap["RAISE_VARARGS"]):
        return False
    # Other libraries refuse the user's values too, but a wrong type or key can reach them only through a bug.
    is_ours = origin.tb_frame.f_globals.get("__name__", "").startswith("w2vlite.")
    return isinstance(error, ValueError | RuntimeError) or (is_ours and isinstance(error, TypeError | LookupError))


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
    except Exception as error:
        if not _is_users_mistake(error):
            raise
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}"
        else:
            message = in_terms_of_options(str(error.args[0] if isinstance(error, KeyError) and error.args else error))
        raise click.ClickException(printable(message or type(error).__name__)) from error


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def make_context(self, *args: Any, **kwargs: Any) -> click.Context:
        if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would redirect it in an encoding that lacks most words
            encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
            sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
        with _one_line_errors():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with _one_line_errors():
            return super().invoke(ctx)


class _NetworkCommands(click.Group):
    """A group that imports its commands when they are needed, because the networks import scikit-learn."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        del self.commands

    @functools.cached_property
    def commands(self) -> dict[str, click.Command]:  # type: ignore[override]
        return {command.name: command for command in importlib.import_module(f"._{self.name}", __package__).COMMANDS}


@click.group(cls=_NetworkCommands)
def classify() -> None:
    """Train and use a text classifier.

    A TABLE is a CSV, TSV, JSON Lines, Parquet or .xlsx file, or a file of fastText's `__label__x text` lines.
    """


@click.group(cls=_NetworkCommands)
def tag() -> None:
    """Train and use a sequence tagger.

    A FILE is in the CoNLL format: each line has a token and its fields, and a blank line ends each sentence. The name -
    stands for standard input.
    """


@click.group(
    cls=_Commands,
    commands=[demo, run, train, similar, analogy, evaluate, convert, info, plot, classify, tag, compare, scaling],
    context_settings={"show_default": True, "max_content_width": 110, "help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="w2vlite")
def main() -> None:
    """Train and use word vectors, text classifiers and taggers."""
