"""`w2vlite classify`."""

import itertools
import sys
from collections.abc import Iterable
from typing import Any

import click
import numpy as np

from .. import formats
from .._estimators import accuracy, count_confusions, score_classes
from .._support import arriving_lines, content_suffix, printable, quoted
from ..corpus import TOKENIZERS, composed
from ..rnn import TextClassifier
from . import _options as options
from ._examples import Answer, Example, ExampleTable, answer_batches, as_labels, remembered_columns, true_and_predicted
from ._files import check_name, check_outputs
from ._networks import fit_and_save, new_estimator, setting, take_settings, training_options
from ._reporting import as_json_text, print_result, reports, table_lines, wants_json

_SCORES = ("precision", "recall", "f1", "texts")


@click.command()
@options.labelled_table
@options.label_separator
@click.option("--weight-column", help="The column with each text's weight in the loss.")
@setting(TextClassifier, "tokenizer", "How texts are split.", type=click.Choice(["auto", *TOKENIZERS]))
@setting(TextClassifier, "pooling", "How the hidden states are pooled.", type=click.Choice(["max", "mean", "last"]))
@setting(TextClassifier, "threshold", "In multi-label data, the probability at which a label is predicted.")
@training_options(TextClassifier)
@reports
def train(output: str, validation: str | None, **given: Any) -> None:
    """Train a classifier on the labelled texts in TABLE.

    Ctrl-C ends training early, and saves the best epoch so far. A text may have several labels: as a list in JSON
    Lines, as several of fastText's labels, or in one cell with --label-separator.
    """
    settings = take_settings(TextClassifier, given, output, [given["table"], validation])
    texts, labels, weights = ExampleTable(**given, allows_lists=True).columns()
    reading: Any = given | {"table": validation, "weight_column": None}
    validation_data = ExampleTable(**reading, allows_lists=True).columns()[:2] if validation else None
    classifier = new_estimator(TextClassifier, **settings)
    if isinstance(labels[0], list) or (classifier.warm_start and classifier.multi_label_):
        labels = list(map(as_labels, labels))
        validation_data = validation_data and (validation_data[0], list(map(as_labels, validation_data[1])))
    classifier._table_options = {name: given[name] for name in ("text_column", "label_column", "label_separator")}
    data = texts, labels, weights if given["weight_column"] else None
    fit_and_save(classifier, data, validation_data, output, "texts")


@click.command()
@options.model
@options.labelled_table
@options.label_separator
@click.option("--threshold", type=click.FloatRange(0, 1), help="Replace a multi-label model's threshold.")
@reports
def evaluate(model: str, threshold: float | None, **reading: Any) -> None:
    """Score a classifier on the labelled texts in TABLE.

    If texts have several labels, a text counts as correct only when all its labels are.
    """
    classifier = TextClassifier.load(model)
    if threshold is not None and not classifier.set_params(threshold=threshold).multi_label_:
        raise ValueError(f"--threshold is for several labels a text, but {model} gives each text one")
    labels, predicted = true_and_predicted(classifier, **reading)
    answers = ({(at, label) for at, each in enumerate(lists) for label in each} for lists in (labels, predicted))
    by_class, averages = score_classes(*answers)
    rows = {name: dict(zip(_SCORES, row.values(), strict=True)) for name, row in by_class.items()}
    share = accuracy(map(set, labels), map(set, predicted))
    macro_f1, micro_f1 = averages["macro avg"]["f1-score"], averages["micro avg"]["f1-score"]
    result = {"accuracy": share, "macro_f1": macro_f1, "micro_f1": micro_f1, "texts": len(labels), "classes": rows}
    if wants_json() and not classifier.multi_label_:
        result["confusion"] = count_confusions(*map(itertools.chain.from_iterable, (labels, predicted)))[1]
    table = table_lines(["Class", *map(str.capitalize, _SCORES)], ([name, *row.values()] for name, row in rows.items()))
    overall = f", micro-F1 {micro_f1:.3f}" if classifier.multi_label_ else ""
    summary = f"Accuracy {share:.3f}{overall} and mean F1 {macro_f1:.3f}, on {len(labels):,} texts"
    print_result(result, *table, "", summary)


@click.command()
@options.model
@click.argument("table", type=options.FILE_OR_DASH, required=False)
@click.option("--text", "texts", multiple=True, help="A text to label, in place of a TABLE. You can give several.")
@click.option("--lines", is_flag=True, help="Read each line as one text, even if the file is named like a table.")
@options.table_layout
@click.option("--top", type=options.COUNT, help="Give each text up to this many labels, the likeliest first.")
@click.option("--threshold", type=click.FloatRange(0, 1), help="Give only labels of at least this probability.")
@options.output("Write the table with two more columns, as .csv, .tsv or .jsonl.", required=False)
@reports
def predict(model: str, table: str | None, texts: tuple[str, ...], output: str | None, **details: Any) -> None:
    """Predict a label for each text in TABLE.

    Without TABLE, or with -, the texts come from standard input. Input is a table if it has a table's suffix, or if you
    give --text-column or --delimiter. Otherwise each line is a text, and is answered as it arrives, with the label, the
    probability and the text, separated by tabs.
    """
    if (table and texts) or (not table and not texts and sys.stdin.isatty()):
        raise click.UsageError("give either a TABLE or --text, or pipe texts in")
    check_outputs([output], [model, table])
    check_name(output, "name it .csv, which spreadsheets open, or .tsv or .jsonl", allowed=formats.TABLE_SUFFIXES)
    lines, top, threshold = map(details.pop, ("lines", "top", "threshold"))
    classifier = TextClassifier.load(model)
    details = remembered_columns(details, classifier)
    has_columns = options.is_given("text_column") or options.is_given("delimiter")
    is_stream = not texts and (lines or not (has_columns or formats.is_named_like_table(table or "-")))
    source: Any = sys.stdin.buffer if table in (None, "-") and not texts else table
    if texts or is_stream:
        groups: Any = [texts] if texts else arriving_lines(source, details["encoding"])
        content = formats.Table([details["text_column"]], iter(()))
        batches: Iterable[list[Example]] = map(_as_examples, groups)
    else:
        examples = ExampleTable(source, **details)
        content, batches = examples.content, examples.batches()
    if output and not content.header:  # JSON Lines shows all its columns only at its end.
        batches = list(batches)
    answers: Iterable[list[Answer]] = answer_batches(classifier, batches, top, threshold)
    if output:
        answers = list(answers) if wants_json() else answers
        count = _write(output, content, itertools.chain.from_iterable(answers))
    if wants_json():
        _print_as_json(answers)
    elif output:
        click.echo(printable(f"{count:,} texts labelled, saved to {output}"))
    elif is_stream:
        for batch in answers:
            click.echo("".join("\t".join(map(printable, _cells(each))) + "\n" for each in batch), nl=False)
    else:
        rows = (_cells(each) for batch in answers for each in batch)
        click.echo("\n".join(table_lines(["Label", "Probability", "Text"], rows, text_columns=(0, 2))))


def _as_examples(lines: Iterable[str]) -> list[Example]:
    texts = (formats.without_labels(line).strip() if formats.is_labelled(line) else line for line in lines)
    return [Example(composed(text), "", formats.Row(0, [], [text])) for text in texts]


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


def _write(output: str, content: formats.Table, answers: Iterable[Answer]) -> int:
    """Write the table with our columns, replacing those of an earlier run. Any other clash of names gets a number."""
    endings = itertools.chain([""], map("_{}".format, itertools.count(2)))
    pairs = ([f"predicted{end}", f"probability{end}"] for end in endings)
    ours = next(pair for pair in pairs if (pair[0] in content.header) == (pair[1] in content.header))
    is_json, counter = content_suffix(output) in formats.JSON_SUFFIXES, itertools.count()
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
        formats.write_json_lines(output, map(as_object, answers))
    else:
        rows = ([*itertools.compress(content.whole(each.example.row), kept), *our_cells(each)] for each in answers)
        formats.write_table(output, [*itertools.compress(content.header, kept), *ours], rows)
    return next(counter)


COMMANDS = train, predict, evaluate
