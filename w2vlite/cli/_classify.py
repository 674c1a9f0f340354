"""`w2vlite classify`."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import click
import numpy as np

from .._estimators import count_confusions
from .._support import content_suffix, printable
from ..corpus import composed
from ..formats import JSON_SUFFIXES, TABLE_SUFFIXES, Row, Table, write_table
from ..rnn import TextClassifier
from . import _options as options
from ._classify_train import train
from ._examples import (
    Example,
    Examples,
    label_separator,
    labelled_table_options,
    labels_and_predictions,
    table_options,
)
from ._examples import predict as predict_texts
from ._outputs import check_name, check_outputs
from ._printing import print_json, print_table
from ._reporting import reports

_threshold = click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="With several labels for a text, the probability from which one is given.",
)


def _load(model: str, threshold: float | None) -> TextClassifier:
    classifier = TextClassifier.load(model)
    if threshold is not None and not classifier.multi_label_:
        raise ValueError(f"--threshold is for several labels a text, but {model} gives each text one")
    return classifier if threshold is None else classifier.set_params(threshold=threshold)


def _as_cell(values: Any) -> Any:
    return (
        ", ".join(f"{each:.3f}" if isinstance(each, float) else str(each) for each in values)
        if isinstance(values, list)
        else values
    )


@click.group(commands=[train])
def classify() -> None:
    """Train and use a text classifier.

    A TABLE is a CSV, TSV, JSON Lines or .xlsx file, or has fastText's lines of `__label__x text`.
    """


@classify.command()
@options.model
@click.argument("table", type=options.FILE, required=False)
@click.option("--text", "texts", multiple=True, help="A text to label, in place of a TABLE; may be repeated.")
@table_options
@_threshold
@options.output("Write the table with two more columns, as .csv, .tsv or .jsonl.", required=False)
@options.as_json
@reports
def predict(
    model: str,
    table: str | None,
    texts: tuple[str, ...],
    output: str | None,
    threshold: float | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Label the texts of TABLE, in their order."""
    if bool(table) == bool(texts):
        raise click.UsageError("give either a TABLE or --text")
    check_outputs([output], [model, table])
    check_name(output, "name it .csv, which spreadsheets open, or .tsv or .jsonl", allowed=TABLE_SUFFIXES)
    classifier, answers = _load(model, threshold), list[tuple[Any, Any]]()
    examples: Iterable[Example] = [Example(composed(text), "", Row(0, [], [text])) for text in texts]
    content = Table([reading["text_column"]], iter(()))
    if table:
        examples = in_table = Examples(table, **reading)
        content = in_table.content
    if output and not content.header:  # JSON Lines shows all its columns only at its end
        examples = list(examples)

    def labelled_rows(output: str) -> Iterator[list[Any]]:
        for example, label, share in predict_texts(classifier, examples):
            answers.append((label, share))
            cells = [label, np.round(share, 4).tolist()]
            yield [
                *content.whole(example.row),
                *(cells if content_suffix(output) in JSON_SUFFIXES else map(_as_cell, cells)),
            ]

    if output:
        write_table(output, [*content.header, "predicted", "probability"], labelled_rows(output))
    else:
        answers += ((label, share) for _, label, share in predict_texts(classifier, examples))
    if as_json:
        print_json([{"label": label, "probability": share} for label, share in answers])
    elif output:
        click.echo(printable(f"{len(answers):,} texts labelled, saved to {output}"))
    else:
        print_table(["Label", "Probability"], [(str(_as_cell(label)), _as_cell(share)) for label, share in answers])


@classify.command()
@options.model
@labelled_table_options
@label_separator
@_threshold
@options.as_json
@reports
def evaluate(model: str, threshold: float | None, as_json: bool, **reading: Any) -> None:
    """Score a classifier on the labelled texts of TABLE. With several labels, a text is right only if all are."""
    labels, predicted = labels_and_predictions(classifier := _load(model, threshold), **reading)
    hits = [set(true) & set(given) for true, given in zip(labels, predicted, strict=True)]
    counters = [Counter(itertools.chain.from_iterable(lists)) for lists in (hits, labels, predicted)]
    classes = sorted(counters[1] | counters[2])
    right, true, answered = (np.array([counter[name] for name in classes]) for counter in counters)
    columns = {
        "precision": right / np.maximum(answered, 1),
        "recall": right / np.maximum(true, 1),
        "f1": 2 * right / (true + answered),
        "texts": true,
    }
    rows = {name: {title: column[at].item() for title, column in columns.items()} for at, name in enumerate(classes)}
    accuracy = np.mean([set(true) == set(given) for true, given in zip(labels, predicted, strict=True)])
    macro_f1, micro_f1 = columns["f1"].mean(), 2 * right.sum() / (true.sum() + answered.sum())
    if as_json:
        result = {
            "accuracy": accuracy,
            "macro_f1": macro_f1,
            "micro_f1": micro_f1,
            "texts": len(labels),
            "classes": rows,
        }
        if not classifier.multi_label_:
            result["confusion"] = count_confusions(*map(itertools.chain.from_iterable, (labels, predicted)))[1]
        print_json(result)
        return
    print_table(["Class", *map(str.capitalize, columns)], [[name, *row.values()] for name, row in rows.items()])
    overall = f", micro-F1 {micro_f1:.3f}" if classifier.multi_label_ else ""
    click.echo(f"\nAccuracy {accuracy:.3f}{overall} and mean F1 {macro_f1:.3f}, on {len(labels):,} texts")
