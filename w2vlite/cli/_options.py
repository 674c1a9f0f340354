"""The options that several commands have."""

from typing import Any

import click

from .._support import content_suffix

FILE = click.Path(exists=True, dir_okay=False)
FILE_OR_DASH = click.Path(exists=True, dir_okay=False, allow_dash=True)
COUNT = click.IntRange(min=1)

model = click.argument("model", type=FILE)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
encoding = click.option("--encoding", default="utf-8", help="The encoding of the text that is read.")
workers = click.option("--workers", default=-1, help="The most threads to use; -1 for all cores.")
pairs = click.option(
    "--pairs", multiple=True, type=FILE, help="Lines of two words and a rating; may be repeated. By default, gensim's."
)
delimiter = click.option("--delimiter", help="What parts the fields. By default a comma in a .csv file, or else a tab.")
table_delimiter = click.option(
    "--delimiter",
    callback=lambda context, option, given: given and given.replace("\\t", "\t"),
    help="A table's; by default a comma, a tab or a semicolon, whichever parts the header.",
)
unicode_errors = click.option(
    "--unicode-errors",
    default="strict",
    type=click.Choice(["strict", "replace", "ignore"]),
    expose_value=False,  # every command that opens vectors does so through `open_saved`, which looks it up
    callback=lambda context, option, given: context.meta.update(unicode_errors=given),
    help="What to do with a vector file's words that do not decode.",
)


def output(what: str, required: bool = True) -> Any:
    """The option that names the file to write."""
    return click.option("--output", "-o", required=required, type=click.Path(), help=what)


def several(*decorators: Any) -> Any:
    """These options as one, in their order."""

    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


vector_decoding = several(encoding, unicode_errors)


def delimiter_of(path: str, given: str | None) -> str:
    """The --delimiter, or what the file's name calls for."""
    return given.replace("\\t", "\t") if given else "," if content_suffix(path) == ".csv" else "\t"
