"""`w2vlite classify train`."""

import os
import time
from typing import Any

import click
from click.core import ParameterSource

from .._support import printable
from ..corpus import TOKENIZERS, composed
from ..rnn import CELLS, MONITORS, TextClassifier
from . import _options as options
from ._examples import Examples, as_labels, label_separator, labelled_table_options
from ._models import open_vectors
from ._outputs import check_name, check_outputs, model_files
from ._printing import print_json
from ._reporting import reports, warn

_INTERRUPTED = 130  # the exit status that shells give for Ctrl-C
_DEFAULTS = TextClassifier().get_params()


def _setting(name: str, help: str, **details: Any) -> Any:
    return click.option(f"--{name.replace('_', '-')}", default=_DEFAULTS[name], help=help, **details)


def _class_weight(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    if values in ((), ("balanced",)):
        return values[0] if values else None
    try:
        return {composed(label.strip()): float(weight) for label, weight in (each.rsplit("=", 1) for each in values)}
    except ValueError:
        raise click.BadParameter(
            'give "balanced", or LABEL=WEIGHT for each label that is to count differently'
        ) from None


@click.command()
@labelled_table_options
@label_separator
@click.option("--weight-column", help="The column that says how much each text counts.")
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
@click.option("--validation", type=options.FILE, help="A table like TABLE, in place of that share.")
@_setting("monitor", "What chooses the best epoch; by default, the accuracy.", type=click.Choice(MONITORS))
@click.option(
    "--class-weight", multiple=True, callback=_class_weight, help='"balanced", or LABEL=WEIGHT; may be repeated.'
)
@_setting("threshold", "With several labels for a text, the probability from which one is predicted.")
@click.option("--warm-start", "earlier", type=options.FILE, help="A classifier to go on from, with its settings.")
@_setting("checkpoint", "A file to save after each epoch. The same command resumes from it.", type=click.Path())
@options.workers
@options.as_json
@reports
def train(output: str, validation: str | None, earlier: str | None, as_json: bool, **given: Any) -> None:
    """Train a classifier on the labelled texts of TABLE. Ctrl-C ends training early, and saves the best epoch so far.

    A text may have several labels: as a list in JSON Lines, as in fastText, or parted by --label-separator.
    """
    for target in (output, given["checkpoint"]):
        check_outputs([target], [given["table"], validation, *model_files(given["embeddings"])])
        check_name(target, "a classifier is saved in w2vlite's own format, so name it .model")
    settings = {name: given.pop(name) for name in given.keys() & {*_DEFAULTS, "embeddings_encoding"}}
    texts, labels, weights = Examples(**given, allows_lists=True).columns()
    validation_data = None
    if validation:
        reading: Any = given | {"table": validation, "weight_column": None}
        validation_data = Examples(**reading, allows_lists=True).columns()[:2]
    classifier = _to_train(earlier, **settings)
    if isinstance(labels[0], list) or (earlier and classifier.multi_label_):
        labels = list(map(as_labels, labels))
        validation_data = validation_data and (validation_data[0], list(map(as_labels, validation_data[1])))

    started, earlier_history, is_interrupted = time.perf_counter(), getattr(classifier, "history_", None), False
    classifier._keeps_interrupted_fit = True
    try:
        classifier.fit(texts, labels, weights if given["weight_column"] else None, validation_data=validation_data)
    except KeyboardInterrupt:
        if getattr(classifier, "history_", None) is earlier_history:
            raise
        warn(f"interrupted, so epoch {classifier.best_epoch_} is kept, the best of {len(classifier.history_)}")
        is_interrupted = True
    seconds = time.perf_counter() - started
    # A checkpoint that is also the output has that epoch already, and must stay one to resume from.
    if not (
        is_interrupted
        and classifier.checkpoint
        and os.path.exists(output)
        and os.path.samefile(classifier.checkpoint, output)
    ):
        classifier.set_params(checkpoint=None, warm_start=False).save(output)
    _report(classifier, output, len(texts), seconds, as_json)
    if is_interrupted:
        raise click.exceptions.Exit(_INTERRUPTED)


def _to_train(earlier: str | None, embeddings: str | None, embeddings_encoding: str, **settings: Any) -> TextClassifier:
    if earlier:
        source_of = click.get_current_context().get_parameter_source
        chosen = {name: value for name, value in settings.items() if source_of(name) is not ParameterSource.DEFAULT}
        if embeddings or "tokenizer" in chosen:
            raise click.UsageError("--warm-start keeps that classifier's embeddings and tokenizer, so give no others")
        return TextClassifier.load(earlier).set_params(
            **chosen | {"warm_start": True, "checkpoint": settings["checkpoint"]}
        )
    try:
        return TextClassifier(open_vectors(embeddings, embeddings_encoding) if embeddings else None, **settings)
    except UnicodeDecodeError as error:
        error.reason = error.reason.replace("encoding=", "embeddings_encoding=")
        raise


def _report(classifier: TextClassifier, output: str, count: int, seconds: float, as_json: bool) -> None:
    classes, epochs = classifier.classes_, len(classifier.history_)
    best = classifier.history_[min(classifier.best_epoch_, epochs) - 1]
    accuracy, macro_f1 = best.get("held_out_accuracy"), best.get("held_out_macro_f1")
    if as_json:
        figures = {"epochs": epochs, "seconds": seconds, "held_out_accuracy": accuracy, "held_out_macro_f1": macro_f1}
        print_json({"output": output, "texts": count, "classes": classes, **figures})
        return
    held_out = "" if accuracy is None else f", held-out accuracy {accuracy:.3f} and macro-F1 {macro_f1:.3f}"
    summary = f"{count:,} texts in {len(classes)} classes: {epochs} epochs in {seconds:.1f} s{held_out}"
    click.echo(printable(f"{summary}, saved to {output}"))
