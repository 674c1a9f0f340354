"""`w2vlite tag`."""

import contextlib
import itertools
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from .._support import grouper, meter, printable, quoted, writing
from ..corpus import composed
from ..formats import ConllReader, Sentence
from ..rnn import SequenceTagger, find_spans, marks_spans, span_report
from . import _options as options
from ._files import check_name, check_outputs
from ._networks import fit_and_save, new_estimator, take_settings, training_options
from ._reporting import print_json, print_table, reports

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


@click.group()
def tag() -> None:
    """Train and use a sequence tagger.

    A FILE is in the CoNLL format: each line has a token and its fields, and a blank line ends each sentence. The name -
    stands for standard input.
    """


def _reader(file: str, tagger: SequenceTagger, encoding: str, **columns: int | None) -> ConllReader:
    """Open a file. Where the user names no column, it is the one that `tagger` was trained on."""
    remembered = getattr(tagger, "_table_options", {})
    return ConllReader(
        sys.stdin.buffer if file == "-" else file,
        encoding,
        tuple(columns[name] for name in _COLUMNS if name in columns),
        tuple(map(remembered.get, _COLUMNS)),
    )


def _normalized(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    return (
        Sentence(list(map(composed, tokens)), list(map(composed, labels)), lines) for tokens, labels, lines in sentences
    )


def _columns(file: str, tagger: SequenceTagger, **reading: Any) -> tuple[list[list[str]], list[list[str]]]:
    if not (sentences := [each[:2] for each in _normalized(_reader(file, tagger, **reading)) if each.tokens]):
        raise ValueError(f"{file} has no sentences")
    return [tokens for tokens, _ in sentences], [labels for _, labels in sentences]


@tag.command()
@_token_options
@_label_column
@training_options(SequenceTagger)
@reports
def train(file: str, output: str, validation: str | None, as_json: bool, **given: Any) -> None:
    """Train a tagger on FILE. Ctrl-C ends training early, and saves the best epoch so far."""
    tagger = new_estimator(SequenceTagger, **take_settings(SequenceTagger, given, output, [file, validation]))
    data = _columns(file, tagger, **given)
    validation_data = _columns(validation, tagger, **given) if validation else None
    named = {name: given[name] for name in _COLUMNS if given[name]}
    tagger._table_options = getattr(tagger, "_table_options", {}) | named
    fit_and_save(tagger, data, validation_data, output, "sentences", as_json)


@tag.command()
@options.model
@_token_options
@options.output("The file to write, in place of standard output.", required=False)
@options.as_json
@reports
def predict(model: str, file: str, output: str | None, as_json: bool, **reading: Any) -> None:
    """Print FILE with each token's predicted label as one more column."""
    check_outputs([output], [model, file])
    check_name(output, "the result is in CoNLL's format, so name it .txt or .conll", allowed=[".tsv"])
    tagger, results = SequenceTagger.load(model), []
    has_spans, reader = marks_spans(tagger.classes_), _reader(file, tagger, **reading)
    with (
        writing(output) if output else contextlib.nullcontext() as target,
        meter("Tagging", None, " sentences") as advance,
    ):
        for batch in grouper(_normalized(reader), _SENTENCES_AT_ONCE):
            for sentence, labels in zip(batch, tagger.predict([each.tokens for each in batch]), strict=True):
                if as_json and labels:
                    results.append(
                        {
                            "tokens": sentence.tokens,
                            "labels": labels,
                            "spans": find_spans(labels) if has_spans else None,
                        }
                    )
                if target:
                    target.write(_with_labels(sentence, labels, reader.width).encode())
                elif not as_json:
                    click.echo(printable(_with_labels(sentence, labels, reader.width), keep="\t\n"), nl=False)
            advance(len(batch))
    if as_json:
        print_json(results)
    elif output:
        click.echo(printable(f"Saved to {output}"))


def _with_labels(sentence: Sentence, labels: list[Any], width: int) -> str:
    """Add a field to each line but the comments. conlleval wants as many on a -DOCSTART- line as on any other."""
    rest, gap = iter(labels), "\t" if any("\t" in line for line, _ in sentence.lines) else " "

    def added(line: str, is_token: bool) -> list[Any]:
        if is_token or line.startswith("#"):
            return [next(rest)] if is_token else []
        return ["O"] * max(width + 1 - len(line.split()), 1) if "-DOCSTART-" in line else ["_"]

    return (
        "".join(gap.join(map(str, [line, *added(line, is_token)])) + "\n" for line, is_token in sentence.lines) + "\n"
    )


@tag.command()
@options.model
@_token_options
@_label_column
@options.as_json
@reports
def evaluate(model: str, file: str, as_json: bool, **reading: Any) -> None:
    """Score a tagger on FILE.

    This gives the token accuracy and, if the labels mark spans, the precision, recall and F1 of each type of span.
    """
    sentences, labels = _columns(file, tagger := SequenceTagger.load(model), **reading)
    true, classes = list(itertools.chain(*labels)), list(map(str, tagger.classes_.tolist()))
    if set(classes).isdisjoint(true):
        raise ValueError(f"no label in {file}, such as {true[0]!r}, is among the classes, {quoted(classes, 200)}")
    predicted = [list(map(str, each)) for each in tagger.predict(sentences)]
    accuracy = sum(map(str.__eq__, itertools.chain(*predicted), true)) / len(true)
    report = span_report(predicted, labels) if marks_spans({*classes, *true}) else {}
    f1 = report["micro avg"]["f1-score"] if report else None
    if as_json:
        print_json(
            {"accuracy": accuracy, "span_f1": f1, "sentences": len(sentences), "tokens": len(true), "types": report}
        )
        return
    if report:
        print_table(
            ["Type", "Precision", "Recall", "F1", "Spans"], [[name, *row.values()] for name, row in report.items()]
        )
    spans = "" if f1 is None else f" and span F1 {f1:.3f}"
    click.echo("\n" * bool(report) + f"Accuracy {accuracy:.3f}{spans}, on {len(true):,} tokens")
