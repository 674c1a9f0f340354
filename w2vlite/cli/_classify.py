"""`w2vlite classify`."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

import click
import numpy as np

from .._estimators import count_confusions
from .._support import printable
from ..corpus import TOKENIZERS, composed
from ..formats import TABLE_SUFFIXES, Row, Table, write_table
from ..rnn import CELLS, TextClassifier
from . import _options as options
from ._examples import Example, Examples, labelled_table_options, labels_and_predictions, table_options
from ._examples import predict as predict_texts
from ._models import open_vectors
from ._outputs import check_name, check_outputs, model_files
from ._printing import print_json, print_table
from ._reporting import reports

_DEFAULTS = TextClassifier().get_params()


def _setting(name: str, help: str, **details: Any) -> Any:
    return click.option(f"--{name.replace('_', '-')}", default=_DEFAULTS[name], help=help, **details)


@click.group()
def classify() -> None:
    """Train and use a text classifier.

    A TABLE is a CSV, TSV, JSON Lines or .xlsx file, or has fastText's lines of `__label__x text`.
    """


@classify.command()
@labelled_table_options
@options.output("The file to save the classifier to.")
@click.option("--embeddings", type=options.FILE, help="Word vectors to start from, in any format.")
@click.option("--embeddings-encoding", default="utf-8", help="The encoding of that file.")
@options.unicode_errors
@_setting("freeze_embeddings", "Keep those vectors as they are.", is_flag=True)
@_setting("tokenizer", "How texts are split.", type=click.Choice(["auto", *TOKENIZERS]))
@_setting("cell", "The recurrent cell.", type=click.Choice(list(CELLS)))
@_setting("hidden_size", "The size of each direction's state.")
@_setting("num_layers", "How many recurrent layers are stacked.")
@_setting("pooling", "What stands for a text.", type=click.Choice(["max", "mean", "last"]))
@_setting("dropout", "The share of values dropped in training.")
@_setting("learning_rate", "By default, 0.002.", type=float)
@_setting("batch_size", "The texts in each step.")
@_setting("epochs", "The most passes over the texts.")
@_setting("validation_fraction", "The share held out for early stopping.")
@_setting("seed", "With the same threads, a seed gives the same classifier.", type=int)
@options.workers
@options.as_json
@reports
def train(output: str, embeddings: str | None, embeddings_encoding: str, as_json: bool, **given: Any) -> None:
    """Train a classifier on the labelled texts of TABLE."""
    check_outputs([output], [given["table"], *model_files(embeddings)])
    check_name(output, "a classifier is saved in w2vlite's own format, so name it .model")
    settings = {name: given.pop(name) for name in given.keys() & _DEFAULTS.keys()}
    texts, labels = Examples(**given).columns()
    try:
        vectors = open_vectors(embeddings, embeddings_encoding) if embeddings else None
    except UnicodeDecodeError as error:
        error.reason = error.reason.replace("encoding=", "embeddings_encoding=")
        raise
    started = time.perf_counter()
    classifier = TextClassifier(vectors, **settings).fit(texts, labels)
    seconds, history = time.perf_counter() - started, classifier.history_
    classifier.save(output)

    count, classes = len(texts), classifier.classes_
    accuracy = max(epoch["held_out_accuracy"] for epoch in history) if "held_out_accuracy" in history[0] else None
    if as_json:
        figures = {"epochs": len(history), "seconds": seconds, "held_out_accuracy": accuracy}
        print_json({"output": output, "texts": count, "classes": classes, **figures})
        return
    held_out = "" if accuracy is None else f", held-out accuracy {accuracy:.3f}"
    summary = f"{count:,} texts in {len(classes)} classes: {len(history)} epochs in {seconds:.1f} s{held_out}"
    click.echo(printable(f"{summary}, saved to {output}"))


@classify.command()
@options.model
@click.argument("table", type=options.FILE, required=False)
@click.option("--text", "texts", multiple=True, help="A text to label, in place of a TABLE; may be repeated.")
@table_options
@options.output("Write the table with two more columns, as .csv, .tsv or .jsonl.", required=False)
@options.as_json
@reports
def predict(
    model: str, table: str | None, texts: tuple[str, ...], output: str | None, as_json: bool, **reading: Any
) -> None:
    """Label the texts of TABLE, in their order."""
    if bool(table) == bool(texts):
        raise click.UsageError("give either a TABLE or --text")
    check_outputs([output], [model, table])
    check_name(output, "name it .csv, which spreadsheets open, or .tsv or .jsonl", allowed=TABLE_SUFFIXES)
    classifier, answers = TextClassifier.load(model), list[tuple[Any, float]]()
    examples: Iterable[Example] = [Example(composed(text), "", Row(0, [], [text])) for text in texts]
    content = Table([reading["text_column"]], iter(()))
    if table:
        examples = in_table = Examples(table, **reading)
        content = in_table.content
    if output and not content.header:  # JSON Lines shows all its columns only at its end
        examples = list(examples)

    def labelled_rows() -> Iterator[list[Any]]:
        for example, label, share in predict_texts(classifier, examples):
            answers.append((label, share))
            yield [*content.whole(example.row), label, round(share, 4)]

    if output:
        write_table(output, [*content.header, "predicted", "probability"], labelled_rows())
    else:
        answers += ((label, share) for _, label, share in predict_texts(classifier, examples))
    if as_json:
        print_json([{"label": label, "probability": share} for label, share in answers])
    elif output:
        click.echo(printable(f"{len(answers):,} texts labelled, saved to {output}"))
    else:
        print_table(["Label", "Probability"], [(str(label), share) for label, share in answers])


@classify.command()
@options.model
@labelled_table_options
@options.as_json
@reports
def evaluate(model: str, as_json: bool, **reading: Any) -> None:
    """Score a classifier on the labelled texts of TABLE."""
    classes, counts = count_confusions(*labels_and_predictions(model, **reading))
    right, true, answered = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    columns = {
        "precision": right / np.maximum(answered, 1),
        "recall": right / np.maximum(true, 1),
        "f1": 2 * right / (true + answered),
        "texts": true,
    }
    rows = {name: {title: column[at].item() for title, column in columns.items()} for at, name in enumerate(classes)}
    accuracy, macro_f1 = right.sum() / true.sum(), columns["f1"].mean()
    if as_json:
        print_json(
            {"accuracy": accuracy, "macro_f1": macro_f1, "texts": true.sum(), "classes": rows, "confusion": counts}
        )
        return
    print_table(["Class", *map(str.capitalize, columns)], [[name, *row.values()] for name, row in rows.items()])
    click.echo(f"\nAccuracy {accuracy:.3f} and mean F1 {macro_f1:.3f}, on {true.sum():,} texts")
