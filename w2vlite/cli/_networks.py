"""What `classify train` and `tag train` share: their options, and fitting until done or interrupted."""

import os
import re
import time
from typing import Any

import click

from .._support import is_stream
from ..corpus import composed
from ..rnn import CELLS, MONITORS
from ..vectors import KeyedVectors
from . import _options as options
from ._files import check_name, check_outputs, model_files, open_vectors
from ._reporting import print_result, warn

_INTERRUPTED = 130  # the exit status that shells give for Ctrl-C


def setting(kind: Any, name: str, help: str, **details: Any) -> Any:
    """Return an option for one of an estimator's settings, with its default."""
    return click.option(f"--{name.replace('_', '-')}", default=getattr(kind, name), help=help, **details)


def _class_weight(ctx: click.Context, option: click.Parameter, values: tuple[str, ...]) -> Any:
    if values in ((), ("balanced",)):
        return values[0] if values else None
    try:
        return {composed(label.strip()): float(weight) for label, weight in (each.rsplit("=", 1) for each in values)}
    except ValueError:
        raise click.BadParameter('give "balanced", or LABEL=WEIGHT for each label that has its own weight') from None


def _is_model(name: str | None) -> bool:
    """Return whether this is a folder, or OWNER/NAME on the Hub. A mistyped path must not start a download."""
    parts = re.fullmatch(r"(\w[\w.-]*)/(?!.*\.[a-z]\w*$)[\w.-]+", name or "")
    return os.path.isdir(name or "") or bool(parts and not os.path.exists(parts[1]))


def training_options(kind: Any) -> Any:
    return options.several(
        options.output("The file to save the trained model to."),
        click.option(
            "--embeddings",
            callback=lambda context, option, given: given if _is_model(given) else options.FILE(given, option, context),
            help="Word vectors to start from: a file in any format, or a Hugging Face model's folder or name.",
        ),
        click.option("--embeddings-encoding", default="utf-8", help="The encoding of the --embeddings file."),
        options.unicode_errors,
        setting(kind, "freeze_embeddings", "Do not train the vectors from --embeddings.", is_flag=True),
        setting(kind, "cell", "The recurrent cell.", type=click.Choice(list(CELLS))),
        setting(kind, "hidden_size", "The size of the hidden state in each direction."),
        setting(kind, "num_layers", "How many recurrent layers are stacked."),
        setting(kind, "dropout", "The dropout rate."),
        setting(kind, "learning_rate", "Adam's learning rate. The default is from 0.0015 to 0.003.", type=float),
        setting(kind, "batch_size", "The number of examples in a batch."),
        setting(kind, "epochs", "The most passes over the examples.", type=int),
        setting(kind, "validation_fraction", "The share of the examples that is held out as a validation set."),
        click.option("--validation", type=options.FILE, help="A separate validation set, in the same format."),
        setting(kind, "monitor", "What chooses the best epoch. The default is accuracy.", type=click.Choice(MONITORS)),
        click.option(
            "--class-weight",
            multiple=True,
            callback=_class_weight,
            help='Weigh the classes: "balanced", or one LABEL=WEIGHT for each use of this option.',
        ),
        click.option("--warm-start", type=options.FILE, help="Continue from this trained model, with its settings."),
        setting(kind, "checkpoint", "Save each epoch to this file. Repeat the command to resume.", type=click.Path()),
        setting(kind, "seed", "The random seed. With the same threads, it gives the same model.", type=int),
        options.workers,
    )


def take_settings(kind: Any, given: dict[str, Any], output: str, inputs: list[str | None]) -> dict[str, Any]:
    """Check the files that will be written, and move the options for `new_estimator` out of `given`."""
    for target in (output, given["checkpoint"]):
        check_outputs([target], [*inputs, *model_files(given["embeddings"])])
        check_name(target, "a network is saved in w2vlite's own format, so name it .model")
    return {name: given.pop(name) for name in given.keys() & {*kind().get_params(), "embeddings_encoding"}}


def new_estimator(
    kind: Any, warm_start: str | None, embeddings: str | None, embeddings_encoding: str, **settings: Any
) -> Any:
    if warm_start:
        chosen = {name: value for name, value in settings.items() if options.is_given(name) or name == "checkpoint"}
        if embeddings or "tokenizer" in chosen:
            raise click.UsageError("--warm-start keeps that model's embeddings and tokenizer, so give no others")
        return kind.load(warm_start).set_params(**chosen, warm_start=True)
    if embeddings and _is_model(embeddings):
        return kind(KeyedVectors.from_pretrained(embeddings), **settings)
    try:
        return kind(open_vectors(embeddings, embeddings_encoding) if embeddings else None, **settings)
    except UnicodeDecodeError as error:
        error.reason = error.reason.replace("encoding=", "embeddings_encoding=")
        raise


def fit_and_save(estimator: Any, data: tuple[Any, ...], validation_data: Any, output: str, noun: str) -> None:
    """Fit the estimator and save it. After Ctrl-C, the best epoch so far is saved."""
    started, earlier_history, is_interrupted = time.perf_counter(), getattr(estimator, "history_", None), False
    estimator._keeps_interrupted_fit = True
    try:
        estimator.fit(*data, validation_data=validation_data)
    except KeyboardInterrupt:
        if getattr(estimator, "history_", None) is earlier_history:
            raise
        warn(f"interrupted, so epoch {estimator.best_epoch_} is kept, the best of {len(estimator.history_)}")
        is_interrupted = True
    seconds, checkpoint = time.perf_counter() - started, estimator.checkpoint
    if is_interrupted and checkpoint and os.path.realpath(checkpoint) == os.path.realpath(output):
        # The checkpoint has that epoch already, and must stay one to resume from.
        output = beside if os.path.exists(beside := f"{output}.unfinished") else output
    else:
        if is_interrupted and os.path.exists(output) and not is_stream(output):
            output += ".interrupted"  # only a finished model may replace another
        estimator.set_params(warm_start=False).save(output)

    classes, epochs, count = estimator.classes_, len(estimator.history_), len(data[0])
    best = estimator.history_[min(estimator.best_epoch_, epochs) - 1]
    accuracy, macro_f1 = best.get("held_out_accuracy"), best.get("held_out_macro_f1")
    figures = {"epochs": epochs, "seconds": seconds, "held_out_accuracy": accuracy, "held_out_macro_f1": macro_f1}
    held_out = "" if accuracy is None else f", held-out accuracy {accuracy:.3f} and macro-F1 {macro_f1:.3f}"
    summary = f"{count:,} {noun} in {len(classes)} classes: {epochs} epochs in {seconds:.1f} s{held_out}"
    print_result({"output": output, noun: count, "classes": classes, **figures}, f"{summary}, saved to {output}")
    if is_interrupted:
        raise click.exceptions.Exit(_INTERRUPTED)
