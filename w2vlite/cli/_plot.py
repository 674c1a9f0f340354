"""`w2vlite plot`."""

import os
from typing import Any

import click

from .. import plot as pictures
from .._support import printable
from ..plot import FILES, picture_format
from ..rnn import TextClassifier
from . import _options as options
from ._examples import ExampleTable, labelled_table_options, labels_and_predictions, with_remembered_columns
from ._files import check_outputs, find_key, model_files, open_saved, open_vectors
from ._reporting import print_json, reports

_MOST_TEXTS_FOR_GRADIENTS = 500

_picture = options.output("The picture to write: .png, .svg or .pdf.")


def _check_picture(output: str, inputs: list[str]) -> None:
    check_outputs([output], inputs)
    picture_format(output)


@click.group()
def plot() -> None:
    """Plot word vectors, training curves and a classifier's results."""


def _announce(output: str, as_json: bool) -> None:
    if as_json:
        print_json({"output": output})
    else:
        click.echo(printable(f"Saved to {output}"))


@plot.command()
@options.model
@click.argument("words", nargs=-1, required=True)
@_picture
@click.option("--topn", "-n", default=8, type=click.IntRange(min=0), help="How many neighbours to show for each word.")
@options.vector_decoding
@options.as_json
@reports
def words(model: str, words: tuple[str, ...], output: str, topn: int, encoding: str, as_json: bool) -> None:
    """Plot WORDS and their nearest neighbours in two dimensions."""
    _check_picture(output, model_files(model))
    wv = open_vectors(model, encoding)
    pictures.word_map(wv, [find_key(wv, word) for word in words], topn, path=output)
    _announce(output, as_json)


@plot.command()
@options.model
@_picture
@options.as_json
@reports
def curves(model: str, output: str, as_json: bool) -> None:
    """Plot the loss of a model or a network for each epoch."""
    _check_picture(output, model_files(model))
    pictures.training_curves(open_saved(model, "utf-8")[0], path=output)
    _announce(output, as_json)


@plot.command()
@options.model
@labelled_table_options
@_picture
@options.as_json
@reports
def gradients(model: str, output: str, as_json: bool, **reading: Any) -> None:
    """Plot a classifier's gradient norm at each time step.

    It uses up to 500 texts, spread evenly over TABLE.
    """
    _check_picture(output, [model, reading["table"]])
    classifier = TextClassifier.load(model)
    examples = ExampleTable(**with_remembered_columns(reading, classifier))
    classes = {str(each): each for each in classifier.classes_.tolist()}
    (all_texts, all_labels, _), names = examples.columns(), examples.class_names(classifier)
    known = [(text, classes[names[label]]) for text, label in zip(all_texts, all_labels, strict=True) if label in names]
    texts, labels = zip(*known[:: -(-len(known) // _MOST_TEXTS_FOR_GRADIENTS)], strict=True)
    pictures.gradient_norms(classifier, texts, labels, path=output)
    _announce(output, as_json)


@plot.command()
@options.model
@labelled_table_options
@_picture
@options.as_json
@reports
def confusion(model: str, output: str, as_json: bool, **reading: Any) -> None:
    """Plot a classifier's confusion matrix on TABLE."""
    _check_picture(output, [model, reading["table"]])
    if (classifier := TextClassifier.load(model)).multi_label_:
        raise ValueError(f"{model} gives each text several labels, so it has no confusion matrix")
    columns = ([label for (label,) in column] for column in labels_and_predictions(classifier, **reading))
    pictures.confusion_matrix(*columns, path=output)
    _announce(output, as_json)


@plot.command()
@options.model
@click.argument("text")
@_picture
@options.as_json
@reports
def explanation(model: str, text: str, output: str, as_json: bool) -> None:
    """Plot how much each token of TEXT contributes to a prediction."""
    _check_picture(output, [model])
    pictures.explanation(TextClassifier.load(model), text, path=output)
    _announce(output, as_json)


@plot.command()
@options.model
@options.output("The folder to write, for `tensorboard --logdir`.")
@click.option("--limit", default=10_000, type=options.COUNT, help="Export only this many of the first words.")
@options.vector_decoding
@options.as_json
@reports
def projector(model: str, output: str, limit: int, encoding: str, as_json: bool) -> None:
    """Export vectors for TensorBoard's embedding projector."""
    if os.path.isdir(output):
        check_outputs([os.path.join(output, name) for name in FILES], model_files(model))
    elif os.path.exists(output):
        raise ValueError(f"{output} is a file; name a folder to write")
    pictures.export_projector(open_vectors(model, encoding), output, limit)
    _announce(output, as_json)
