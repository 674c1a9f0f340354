"""The labelled texts that commands read from a table."""

import json
import unicodedata
from dataclasses import dataclass
from typing import Any

import click

from .._support import meter
from ..corpus import composed
from ..formats import Table, read_table
from ..rnn import TextClassifier
from . import _options as options
from ._reporting import warn

_TEXTS_AT_ONCE = 2000

table_options = options.several(
    click.option("--text-column", default="text", help="The name of the column of texts."),
    click.option("--delimiter", help="By default a comma, a tab or a semicolon, whichever parts the header."),
    options.encoding,
)
labelled_table_options = options.several(
    click.argument("table", type=options.FILE),
    click.option("--label-column", default="label", help="The name of the column of labels."),
    table_options,
)


@dataclass
class Examples:
    """Made from the options above."""

    table: str
    text_column: str
    delimiter: str | None
    encoding: str
    label_column: str | None = None

    def __post_init__(self) -> None:
        titles = [title for title in (self.text_column, self.label_column) if title]
        delimiter = self.delimiter and options.delimiter_of(self.table, self.delimiter)
        self.content: Table = read_table(self.table, titles, self.encoding, delimiter)
        self.texts = [self._text(*cell) for cell in self.content.column(self.text_column)]
        if self.label_column:
            self.labels = [self._label(*cell) for cell in self.content.column(self.label_column)]
            if not self.labels:
                raise ValueError(f"{self.table} has no rows under its header")
            self._warn_of_slips()

    def _warn_of_slips(self) -> None:
        if empty := sum(not str(text or "").strip() for text in self.texts):
            warn(f"{empty:,} of the {len(self.texts):,} texts in {self.table} are empty")
        spellings: dict[str, str] = {}
        for label in dict.fromkeys(self.labels):
            if (
                earlier := spellings.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
            ) != label:
                warn(f"{earlier!r} and {label!r} in {self.table} count as two classes")

    def _text(self, line: int, cell: Any) -> Any:
        if isinstance(cell, str):
            return composed(cell)
        if isinstance(cell, list) and all(isinstance(token, str | int) for token in cell):
            return cell
        if not isinstance(cell, int | float):
            raise ValueError(
                f"{self.table}, line {line}: {self.text_column!r} must be a text, not {json.dumps(cell):.60}"
            )
        return json.dumps(cell)  # as a table's export writes a cell such as 2024

    def _label(self, line: int, cell: Any) -> str:
        """A string, so that the same table gives the same classifier in any format."""
        if cell is None or not str(cell).strip():
            raise ValueError(f"{self.table}, line {line}: {self.label_column!r} is empty; fill it in or drop the row")
        if isinstance(cell, list | dict):
            raise ValueError(f"{self.table}, line {line}: a label is one string or number, not {json.dumps(cell):.60}")
        return composed(str(cell).strip())

    def labels_for(self, classifier: TextClassifier) -> list[str]:
        """The labels as `str` writes the classes, which are numbers if the classifier was trained so from Python."""
        names = {spelling: str(each) for each in classifier.classes_.tolist() for spelling in _spellings(each)}
        if unknown := sorted(set(self.labels) - names.keys()):
            known = classifier.classes_.tolist()
            if not names.keys() & self.labels:
                raise ValueError(
                    f"no label in {self.table}, such as {unknown[0]!r}, is among the classes, {known!r:.200}"
                )
            warn(f"the classifier has never seen the labels {unknown!r:.200}")
        return [names.get(label, label) for label in self.labels]


def _spellings(label: Any) -> list[str]:
    if isinstance(label, str):
        return [composed(label)]
    return [str(label), str(label).upper(), str(int(label)), str(float(label))]


def predict(classifier: TextClassifier, texts: list[Any]) -> list[tuple[Any, float]]:
    """Each text's likeliest label, and its probability."""
    answers: list[tuple[Any, float]] = []
    with meter("Predicting", len(texts), " texts") as advance:
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            shares = classifier.predict_proba(texts[start : start + _TEXTS_AT_ONCE])
            answers += zip(
                classifier.classes_[shares.argmax(axis=1)].tolist(), shares.max(axis=1).tolist(), strict=True
            )
            advance(len(shares))
    return answers


def labels_and_predictions(model: str, **reading: Any) -> tuple[list[str], list[str]]:
    """Of a saved classifier on a table."""
    classifier, examples = TextClassifier.load(model), Examples(**reading)
    return examples.labels_for(classifier), [str(label) for label, _ in predict(classifier, examples.texts)]
