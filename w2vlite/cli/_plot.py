"""`w2vlite plot`."""

import functools
import os
from collections.abc import Callable
from typing import Any

import click

from .. import plot as pictures
from . import _options as options
from ._examples import ExampleTable, remembered_columns, true_and_predicted
from ._files import check_outputs, find_key, model_files, open_saved, open_vectors
from ._reporting import print_result, reports

_MOST_TEXTS_FOR_GRADIENTS = 500


@click.group()
def plot() -> None:
    """Plot word vectors, training curves and a classifier's results."""


def _draws(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the option --output, which is checked before it runs and announced afterwards."""

    @options.output("The picture to write: .png, .svg or .pdf.")
    @reports
    @functools.wraps(command)
    def run(model: str, output: str, **given: Any) -> None:
        check_outputs([output], [*model_files(model), given.get("table")])
        pictures.picture_format(output)
        command(model, output, **given)
        print_result({"output": output}, f"Saved to {output}")

    return run


def _load_classifier(path: str) -> Any:
    from ..rnn import TextClassifier  # This imports scikit-learn, which plots of word vectors do not need.

    return TextClassifier.load(path)


@plot.command()
@options.model
@click.argument("words", nargs=-1, required=True)
@click.option("--topn", "-n", default=8, type=click.IntRange(min=0), help="How many neighbours to show for each word.")
@options.vector_decoding
@_draws
def words(model: str, output: str, words: tuple[str, ...], topn: int, encoding: str) -> None:
    """Plot WORDS and their nearest neighbours in two dimensions."""
    wv = open_vectors(model, encoding)
    pictures.word_map(wv, [find_key(wv, word) for word in words], topn, path=output)


@plot.command()
@options.model
@_draws
def curves(model: str, output: str) -> None:
    """Plot the loss of a model or a network for each epoch."""
    pictures.training_curves(open_saved(model, "utf-8")[0], path=output)


@plot.command()
@options.model
@options.labelled_table
@_draws
def gradients(model: str, output: str, **reading: Any) -> None:
    """Plot a classifier's gradient norm at each time step.

    It uses up to 500 texts, spread evenly over TABLE.
    """
    classifier = _load_classifier(model)
    examples = ExampleTable(**remembered_columns(reading, classifier))
    classes = {str(each): each for each in classifier.classes_.tolist()}
    (all_texts, all_labels, _), names = examples.columns(), examples.class_names(classifier)
    known = [(text, classes[names[label]]) for text, label in zip(all_texts, all_labels, strict=True) if label in names]
    texts, labels = zip(*known[:: -(-len(known) // _MOST_TEXTS_FOR_GRADIENTS)], strict=True)
    pictures.gradient_norms(classifier, texts, labels, path=output)


@plot.command()
@options.model
@options.labelled_table
@_draws
def confusion(model: str, output: str, **reading: Any) -> None:
    """Plot a classifier's confusion matrix on TABLE."""
    if (classifier := _load_classifier(model)).multi_label_:
        raise ValueError(f"{model} gives each text several labels, so it has no confusion matrix")
    columns = ([label for (label,) in column] for column in true_and_predicted(classifier, **reading))
    pictures.confusion_matrix(*columns, path=output)


@plot.command()
@options.model
@click.argument("text")
@_draws
def explanation(model: str, output: str, text: str) -> None:
    """Plot how much each token of TEXT contributes to a prediction."""
    pictures.explanation(_load_classifier(model), text, path=output)


@plot.command()
@options.model
@options.output("The folder to write, for `tensorboard --logdir`.")
@click.option("--limit", default=10_000, type=options.COUNT, help="Export only this many of the first words.")
@options.vector_decoding
@reports
def projector(model: str, output: str, limit: int, encoding: str) -> None:
    """Export vectors for TensorBoard's embedding projector."""
    if os.path.isdir(output):
        check_outputs([os.path.join(output, name) for name in pictures.FILES], model_files(model))
    elif os.path.exists(output):
        raise ValueError(f"{output} is a file; name a folder to write")
    pictures.export_projector(open_vectors(model, encoding), output, limit)
    print_result({"output": output}, f"Saved to {output}")
