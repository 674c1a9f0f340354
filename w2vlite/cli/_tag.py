"""`w2vlite tag`."""

import contextlib
import itertools
import sys
from typing import Any

import click

from .._estimators import accuracy
from .._support import grouper, meter, printable, quoted, writing
from ..corpus import composed
from ..formats import ConllReader, Sentence
from ..rnn import SequenceTagger, find_spans, marks_spans, span_report
from . import _options as options
from ._files import check_name, check_outputs
from ._networks import fit_and_save, new_estimator, take_settings, training_options
from ._reporting import print_result, reports, table_lines, wants_json

_SENTENCES_AT_ONCE = 2000
_COLUMNS = "token_column", "label_column"

_token_options = options.several(
    click.argument("file", type=options.FILE_OR_DASH),
    click.option(
        "--token-column",
        type=options.COUNT,
        help="The column of the tokens, counting from 1. The default is the model's, or else the first.",
    ),
    options.encoding,
)
_label_column = click.option(
    "--label-column", type=options.COUNT, help="The column of the labels. The default is the model's, or else the last."
)


def _reader(file: str, tagger: SequenceTagger, encoding: str, **columns: int | None) -> ConllReader:
    """Open a file. Where the user names no column, it is the one that `tagger` was trained on."""
    named = tuple(columns[name] for name in _COLUMNS if name in columns)
    remembered = tuple(map(getattr(tagger, "_table_options", {}).get, _COLUMNS))
    return ConllReader(sys.stdin.buffer if file == "-" else file, encoding, named, remembered)


def _normalized(sentence: Sentence) -> Sentence:
    return Sentence(list(map(composed, sentence.tokens)), list(map(composed, sentence.labels)), sentence.lines)


def _columns(file: str, tagger: SequenceTagger, **reading: Any) -> tuple[list[list[str]], list[list[str]]]:
    if not (sentences := [each[:2] for each in map(_normalized, _reader(file, tagger, **reading)) if each.tokens]):
        raise ValueError(f"{file} has no sentences")
    return [tokens for tokens, _ in sentences], [labels for _, labels in sentences]


@click.command()
@_token_options
@_label_column
@training_options(SequenceTagger)
@reports
def train(file: str, output: str, validation: str | None, **given: Any) -> None:
    """Train a tagger on FILE. Ctrl-C ends training early, and saves the best epoch so far."""
    tagger = new_estimator(SequenceTagger, **take_settings(SequenceTagger, given, output, [file, validation]))
    data = _columns(file, tagger, **given)
    validation_data = _columns(validation, tagger, **given) if validation else None
    named = {name: given[name] for name in _COLUMNS if given[name]}
    tagger._table_options = getattr(tagger, "_table_options", {}) | named
    fit_and_save(tagger, data, validation_data, output, "sentences")


@click.command()
@options.model
@_token_options
@options.output("The file to write, in place of standard output.", required=False)
@reports
def predict(model: str, file: str, output: str | None, **reading: Any) -> None:
    """Print FILE with each token's predicted label as one more column."""
    check_outputs([output], [model, file])
    check_name(output, "the result is in CoNLL's format, so name it .txt or .conll", allowed=[".tsv"])
    tagger, as_json, results = SequenceTagger.load(model), wants_json(), []
    has_spans, reader = marks_spans(tagger.classes_), _reader(file, tagger, **reading)
    with (
        writing(output) if output else contextlib.nullcontext() as target,
        meter("Tagging", None, " sentences") as advance,
    ):
        for batch in grouper(map(_normalized, reader), _SENTENCES_AT_ONCE):
            for sentence, labels in zip(batch, tagger.predict([each.tokens for each in batch]), strict=True):
                if as_json and labels:
                    spans = find_spans(labels) if has_spans else None
                    results.append({"tokens": sentence.tokens, "labels": labels, "spans": spans})
                if target:
                    target.write(_with_labels(sentence, labels, reader.width).encode())
                elif not as_json:
                    click.echo(printable(_with_labels(sentence, labels, reader.width), keep="\t\n"), nl=False)
            advance(len(batch))
    if as_json or output:
        print_result(results, f"Saved to {output}")


def _with_labels(sentence: Sentence, labels: list[Any], width: int) -> str:
    """Add a field to each line but the comments. conlleval wants as many on a -DOCSTART- line as on any other."""
    rest, gap = iter(labels), "\t" if any("\t" in line for line, _ in sentence.lines) else " "

    def added(line: str, is_token: bool) -> list[Any]:
        if is_token or line.startswith("#"):
            return [next(rest)] if is_token else []
        return ["O"] * max(width + 1 - len(line.split()), 1) if "-DOCSTART-" in line else ["_"]

    lines = (gap.join(map(str, [line, *added(line, is_token)])) for line, is_token in sentence.lines)
    return "".join(f"{line}\n" for line in lines) + "\n"


@click.command()
@options.model
@_token_options
@_label_column
@reports
def evaluate(model: str, file: str, **reading: Any) -> None:
    """Score a tagger on FILE.

    This gives the token accuracy and, if the labels mark spans, the precision, recall and F1 of each type of span.
    """
    sentences, labels = _columns(file, tagger := SequenceTagger.load(model), **reading)
    true, classes = list(itertools.chain(*labels)), list(map(str, tagger.classes_.tolist()))
    if set(classes).isdisjoint(true):
        raise ValueError(f"no label in {file}, such as {true[0]!r}, is among the classes, {quoted(classes, 200)}")
    predicted = [list(map(str, each)) for each in tagger.predict(sentences)]
    share = accuracy(true, itertools.chain(*predicted))
    report = span_report(predicted, labels) if marks_spans({*classes, *true}) else {}
    f1 = report["micro avg"]["f1-score"] if report else None
    result = {"accuracy": share, "span_f1": f1, "sentences": len(sentences), "tokens": len(true), "types": report}
    rows = ([name, *row.values()] for name, row in report.items())
    table = [*table_lines(["Type", "Precision", "Recall", "F1", "Spans"], rows), ""] if report else []
    spans = "" if f1 is None else f" and span F1 {f1:.3f}"
    print_result(result, *table, f"Accuracy {share:.3f}{spans}, on {len(true):,} tokens")


COMMANDS = train, predict, evaluate
