"""`w2vlite classify predict`."""

import contextlib
import io
import itertools
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click
import numpy as np

from .._support import (
    CHUNK_BYTES,
    content_suffix,
    decode_chunks,
    grouper,
    kind_of,
    line_batches,
    name_of,
    printable,
    reading,
)
from ..corpus import composed
from ..formats import JSON_SUFFIXES, TABLE_SUFFIXES, Row, Table, places_of, write_table
from ..rnn import TextClassifier
from . import _options as options
from ._examples import (
    TEXTS_AT_ONCE,
    Answer,
    Example,
    ExampleTable,
    answer_batches,
    table_options,
    with_remembered_columns,
)
from ._networks import is_given
from ._outputs import check_name, check_outputs
from ._printing import as_json_text, print_table
from ._reporting import reports

_NO_DELIMITED_TABLE = re.compile(r"\{.*\}$|__label__|.* __label__\S+$|sep=.$")  # but JSON Lines, fastText's or Excel's


@click.command()
@options.model
@click.argument("table", type=options.FILE_OR_DASH, required=False)
@click.option("--text", "texts", multiple=True, help="A text to label, in place of a TABLE. You can give several.")
@click.option("--lines", is_flag=True, help="Read each line as one text, even if the first looks like a header.")
@table_options
@click.option("--top", type=options.COUNT, help="Give each text up to this many labels, the likeliest first.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="Give only labels of at least this probability.")
@options.output("Write the table with two more columns, as .csv, .tsv or .jsonl.", required=False)
@options.as_json
@reports
def predict(
    model: str,
    table: str | None,
    texts: tuple[str, ...],
    lines: bool,
    top: int | None,
    threshold: float | None,
    output: str | None,
    as_json: bool,
    **details: Any,
) -> None:
    """Predict a label for each text in TABLE.

    Without TABLE, or with -, the texts come from standard input. Input that has neither a table's suffix nor its header
    is read as one text on each line. Each line is then answered as it arrives, with the label, the probability and the
    text, separated by tabs.
    """
    if (table and texts) or not (table or texts or not sys.stdin.isatty()):
        raise click.UsageError("give either a TABLE or --text, or pipe texts in")
    check_outputs([output], [model, table])
    check_name(output, "name it .csv, which spreadsheets open, or .tsv or .jsonl", allowed=TABLE_SUFFIXES)
    classifier = TextClassifier.load(model)
    details = with_remembered_columns(details, classifier)
    with contextlib.ExitStack() as stack:
        content, batches, is_stream = Table([details["text_column"]], iter(())), iter([_as_examples(texts)]), False
        if not texts:
            content, batches, is_stream = _open(table or "-", lines, details, stack)
        if output and not content.header:  # JSON Lines shows all its columns only at its end
            batches = iter(list(batches))
        answers: Iterable[list[Answer]] = answer_batches(classifier, batches, top, threshold)
        if output:
            answers = list(answers) if as_json else answers
            count = _write(output, content, itertools.chain.from_iterable(answers))
        if as_json:
            _print_as_json(answers)
        elif output:
            click.echo(printable(f"{count:,} texts labelled, saved to {output}"))
        elif is_stream:
            for batch in answers:
                click.echo("".join("\t".join(map(printable, _cells(each))) + "\n" for each in batch), nl=False)
        else:
            rows = [_cells(each) for batch in answers for each in batch]
            print_table(["Label", "Probability", "Text"], rows, text_columns=(0, 2))


def _as_examples(texts: Iterable[str]) -> list[Example]:
    return [Example(composed(text), "", Row(0, [], [text])) for text in texts]


def _open(
    path: str, lines: bool, details: dict[str, Any], stack: contextlib.ExitStack
) -> tuple[Table, Iterator[list[Example]], bool]:
    """Return the input as a table, its examples in batches, and whether it is plain lines."""
    source: Any = sys.stdin.buffer if path == "-" else path
    is_table = content_suffix(path) in (*TABLE_SUFFIXES, ".xlsx") or is_given("text_column") or is_given("delimiter")
    if lines or not is_table:
        source = stack.enter_context(reading(source))
        source = source if hasattr(source, "peek") else io.BufferedReader(source)
        if lines or not _starts_like_a_table(source.peek(CHUNK_BYTES), details):
            chunks = iter(lambda: source.read1(CHUNK_BYTES), b"")  # whatever has arrived, so that a pipe never waits
            batches = line_batches(decode_chunks(chunks, name_of(source), details["encoding"]), name_of(source))
            return Table([details["text_column"]], iter(())), map(_as_examples, batches), True
    examples = ExampleTable(source, **details)
    return examples.content, grouper(examples, TEXTS_AT_ONCE), False


def _starts_like_a_table(start: bytes, details: dict[str, Any]) -> bool:
    """Return whether the input starts with a table's header. A title may stand above a tab-separated header."""
    lines = start.decode(details["encoding"], "ignore").removeprefix("\ufeff").strip().splitlines()[:20] or [""]
    headers = [re.split("[,;\t]", lines[0]), *(line.split("\t") for line in lines if "\t" in line)]
    has_header = any(places_of(details["text_column"], [cell.strip('"') for cell in cells]) for cells in headers)
    return bool(has_header or kind_of(start) or _NO_DELIMITED_TABLE.match(lines[0].strip()))


def _as_cell(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_as_cell, value))
    return f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)


def _cells(answer: Answer) -> list[str]:
    text = answer.example.text
    label = str(answer.label) if isinstance(answer.label, float) else _as_cell(answer.label)
    return [label, _as_cell(answer.probability), text if isinstance(text, str) else " ".join(map(str, text))]


def _print_as_json(batches: Iterable[list[Answer]]) -> None:
    """Print the answers as one JSON list, a batch at a time."""
    before = "["
    for batch in filter(None, batches):
        items = ({"label": each.label, "probability": each.probability, "text": each.example.text} for each in batch)
        click.echo(before + ", ".join(map(as_json_text, items)), nl=False)
        before = ", "
    click.echo("[]" if before == "[" else "]")


def _write(output: str, content: Table, answers: Iterable[Answer]) -> int:
    """Write the table with our columns, replacing those of an earlier run. Any other clash of names gets a number."""
    pairs = (
        [f"predicted{end}", f"probability{end}"] for end in itertools.chain([""], map("_{}".format, itertools.count(2)))
    )
    ours = next(pair for pair in pairs if (pair[0] in content.header) == (pair[1] in content.header))
    kept, counter = [name not in ours for name in content.header], itertools.count()

    def row(answer: Answer) -> list[Any]:
        next(counter)
        cells = [answer.label, None if answer.probability is None else np.round(answer.probability, 4).tolist()]
        if isinstance(answer.label, list) and content_suffix(output) not in JSON_SUFFIXES:
            cells = list(map(_as_cell, cells))
        return [*itertools.compress(content.whole(answer.example.row), kept), *cells]

    write_table(output, [*itertools.compress(content.header, kept), *ours], map(row, answers))
    return next(counter)
