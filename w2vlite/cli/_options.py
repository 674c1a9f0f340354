"""The options that several commands have."""

from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False)
FILE_OR_DASH = click.Path(exists=True, dir_okay=False, allow_dash=True)
COUNT = click.IntRange(min=1)

model = click.argument("model", type=FILE)
encoding = click.option("--encoding", default="utf-8", help="The encoding of the text that is read.")
workers = click.option("--workers", default=-1, help="The number of threads, or -1 for all cores.")
table_delimiter = click.option(
    "--delimiter",
    callback=lambda context, option, given: given and given.replace("\\t", "\t"),
    help="The table's delimiter. The default is whichever of comma, tab and semicolon splits the header.",
)
unicode_errors = click.option(
    "--unicode-errors",
    default="strict",
    type=click.Choice(["strict", "replace", "ignore"]),
    expose_value=False,  # `open_saved` looks it up.
    callback=lambda context, option, given: context.meta.update(unicode_errors=given),
    help="What to do with a vector file's words that do not decode.",
)
label_separator = click.option("--label-separator", help='What separates the labels in one cell, such as "," or "|".')


def output(what: str, required: bool = True) -> Any:
    return click.option("--output", "-o", required=required, type=click.Path(), help=what)


def several(*decorators: Any) -> Any:
    """Combine several options into one decorator, keeping their order."""

    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


vector_decoding = several(encoding, unicode_errors)
table_layout = several(
    click.option("--text-column", default="text", help="The name of the column of texts, or its number from 1."),
    table_delimiter,
    encoding,
)
labelled_table = several(
    click.argument("table", type=FILE),
    click.option("--label-column", default="label", help="The name of the column of labels, or its number."),
    table_layout,
)


def is_given(name: str) -> bool:
    """Return whether the user set this option of the running command."""
    return click.get_current_context().get_parameter_source(name) is not click.core.ParameterSource.DEFAULT
