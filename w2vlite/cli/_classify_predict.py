"""`w2vlite classify predict`."""

import contextlib
import itertools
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
    line_batches,
    name_of,
    printable,
    quoted,
    reading,
)
from ..corpus import composed
from ..formats import (
    JSON_SUFFIXES,
    TABLE_SUFFIXES,
    Row,
    Table,
    is_labelled,
    is_named_like_table,
    without_labels,
    write_json_lines,
    write_table,
)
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


@click.command()
@options.model
@click.argument("table", type=options.FILE_OR_DASH, required=False)
@click.option("--text", "texts", multiple=True, help="A text to label, in place of a TABLE. You can give several.")
@click.option("--lines", is_flag=True, help="Read each line as one text, even if the file is named like a table.")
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

    Without TABLE, or with -, the texts come from standard input. Input is a table if it has a table's suffix, or if you
    give --text-column or --delimiter. Otherwise each line is a text, and is answered as it arrives, with the label, the
    probability and the text, separated by tabs.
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
    return [Example(composed(text), "", Row(0, [], [text])) for text in map(_unlabelled, texts)]


def _unlabelled(line: str) -> str:
    return without_labels(line).strip() if is_labelled(line) else line


def _open(
    path: str, lines: bool, details: dict[str, Any], stack: contextlib.ExitStack
) -> tuple[Table, Iterator[list[Example]], bool]:
    """Return the input as a table, its examples in batches, and whether it is plain lines."""
    source: Any = sys.stdin.buffer if path == "-" else path
    if not lines and (is_named_like_table(path) or is_given("text_column") or is_given("delimiter")):
        examples = ExampleTable(source, **details)
        return examples.content, grouper(examples, TEXTS_AT_ONCE), False
    file: Any = stack.enter_context(reading(source))
    read = getattr(file, "read1", file.read)  # whatever has arrived, so that a pipe never waits
    pieces = decode_chunks(iter(lambda: read(CHUNK_BYTES), b""), name_of(source), details["encoding"])
    return Table([details["text_column"]], iter(())), map(_as_examples, line_batches(pieces, name_of(source))), True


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
    is_json, counter = content_suffix(output) in JSON_SUFFIXES, itertools.count()
    kept = [name not in ours for name in content.header]
    if is_json and len(set(content.header)) < len(content.header):
        raise ValueError(f"JSON cannot hold two columns of one name, as in {quoted(content.header, 200)}; write CSV")

    def our_cells(answer: Answer) -> list[Any]:
        next(counter)
        cells = [answer.label, None if answer.probability is None else np.round(answer.probability, 4).tolist()]
        return list(map(_as_cell, cells)) if isinstance(answer.label, list) and not is_json else cells

    def as_object(answer: Answer) -> dict[str, Any]:
        row = answer.example.row
        own = row.cells if isinstance(row.cells, dict) else dict(zip(content.header, content.whole(row), strict=True))
        return {key: own[key] for key in own if key not in ours} | dict(zip(ours, our_cells(answer), strict=True))

    if is_json:
        write_json_lines(output, map(as_object, answers))
    else:
        rows = ([*itertools.compress(content.whole(each.example.row), kept), *our_cells(each)] for each in answers)
        write_table(output, [*itertools.compress(content.header, kept), *ours], rows)
    return next(counter)
