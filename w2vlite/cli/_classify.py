"""`w2vlite classify`."""

import itertools
from collections import Counter
from typing import Any

import click
import numpy as np

from .._estimators import count_confusions
from ..corpus import TOKENIZERS
from ..rnn import TextClassifier
from . import _options as options
from ._classify_predict import predict
from ._examples import ExampleTable, as_labels, label_separator, labelled_table_options, labels_and_predictions
from ._networks import fit_and_save, new_estimator, setting, take_settings, training_options
from ._printing import print_json, print_table
from ._reporting import reports


@click.group(commands=[predict])
def classify() -> None:
    """Train and use a text classifier.

    A TABLE is a CSV, TSV, JSON Lines or .xlsx file, or a file of fastText's `__label__x text` lines.
    """


@classify.command()
@labelled_table_options
@label_separator
@click.option("--weight-column", help="The column with each text's weight in the loss.")
@setting(TextClassifier, "tokenizer", "How texts are split.", type=click.Choice(["auto", *TOKENIZERS]))
@setting(
    TextClassifier, "pooling", "How the hidden states become one vector.", type=click.Choice(["max", "mean", "last"])
)
@setting(TextClassifier, "threshold", "In multi-label data, the probability at which a label is predicted.")
@training_options(TextClassifier)
@reports
def train(output: str, validation: str | None, as_json: bool, **given: Any) -> None:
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
    fit_and_save(classifier, data, validation_data, output, "texts", as_json)


@classify.command()
@options.model
@labelled_table_options
@label_separator
@click.option("--threshold", type=click.FloatRange(0, 1), help="Replace a multi-label model's threshold.")
@options.as_json
@reports
def evaluate(model: str, threshold: float | None, as_json: bool, **reading: Any) -> None:
    """Score a classifier on the labelled texts in TABLE.

    If texts have several labels, a text counts as correct only when all its labels are.
    """
    classifier = TextClassifier.load(model)
    if threshold is not None and not classifier.set_params(threshold=threshold).multi_label_:
        raise ValueError(f"--threshold is for several labels a text, but {model} gives each text one")
    labels, predicted = labels_and_predictions(classifier, **reading)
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
