"""The labelled texts that commands read from a table."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import click

from .._support import grouper, meter
from ..corpus import composed
from ..formats import Row, Table, read_table
from ..rnn import TextClassifier
from . import _options as options
from ._reporting import warn

_TEXTS_AT_ONCE = 2000

table_options = options.several(
    click.option("--text-column", default="text", help="The name of the column of texts, or its number from 1."),
    options.table_delimiter,
    options.encoding,
)
labelled_table_options = options.several(
    click.argument("table", type=options.FILE),
    click.option("--label-column", default="label", help="The name of the column of labels, or its number."),
    table_options,
)


class Example(NamedTuple):
    """A text, its label if the table has any, and the row that they came from."""

    text: Any
    label: str
    row: Row


@dataclass
class Examples:
    """One pass over a table, which the options above describe."""

    table: str
    text_column: str
    delimiter: str | None
    encoding: str
    label_column: str | None = None

    def __post_init__(self) -> None:
        titles = [title for title in (self.text_column, self.label_column) if title]
        self.content: Table = read_table(self.table, titles, self.encoding, self.delimiter)
        self.label_counts = Counter[str]()

    def __iter__(self) -> Iterator[Example]:
        empty_texts = 0
        for row in self.content.rows:
            text, label = self._text(row.line, row.chosen[0]), ""
            if self.label_column:
                self.label_counts[label := self._label(row.line, row.chosen[1])] += 1
                empty_texts += not str(text or "").strip()
            yield Example(text, label, row)
        if self.label_column:
            self._check_labels(empty_texts)

    def columns(self) -> tuple[list[Any], list[str]]:
        """All the texts, and their labels."""
        pairs = [example[:2] for example in self]
        return [text for text, _ in pairs], [label for _, label in pairs]

    def _check_labels(self, empty_texts: int) -> None:
        if not (counts := self.label_counts):
            raise ValueError(f"{self.table} has no rows under its header")
        if empty_texts:
            warn(f"{empty_texts:,} of the {counts.total():,} texts in {self.table} are empty")
        if not self.content.has_header and counts[first := next(iter(counts))] == 1 < counts.total() / len(counts) / 5:
            warn(f"only the first row has the label {first!r}; if that row is a header, give the columns by name")
        spellings: dict[str, str] = {}
        for label in counts:
            folded = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            if (earlier := spellings.setdefault(folded, label)) != label:
                warn(f"{earlier!r} and {label!r} in {self.table} count as two classes")

    def _text(self, line: int, cell: Any) -> Any:
        if isinstance(cell, str):
            return composed(cell)  # a classifier of the first release does not do that itself
        if isinstance(cell, list) and all(isinstance(token, str | int) for token in cell):
            return cell
        if not isinstance(cell, int | float):
            raise ValueError(
                f"{self.table}, line {line}: {self.text_column!r} must be a text, not {json.dumps(cell):.60}"
                + f"; the columns are {self.content.header!r:.200}" * (cell is None)
            )
        return json.dumps(cell)  # as a table's export writes a cell such as 2024

    def _label(self, line: int, cell: Any) -> str:
        """A string, so that the same table gives the same classifier in any format."""
        if cell is None or not str(cell).strip():
            raise ValueError(
                f"{self.table}, line {line}: {self.label_column!r} is empty; fill it in or drop the row"
                + f" (the columns are {self.content.header!r:.200})" * (cell is None)
            )
        if isinstance(cell, list | dict):
            raise ValueError(f"{self.table}, line {line}: a label is one string or number, not {json.dumps(cell):.60}")
        return composed(str(cell).strip())

    def as_classes(self, labels: list[str], classifier: TextClassifier) -> list[str]:
        """The labels as `str` writes the classes, which are numbers if the classifier was trained so from Python."""
        names = {spelling: str(each) for each in classifier.classes_.tolist() for spelling in _spellings(each)}
        if unknown := sorted(set(labels) - names.keys()):
            known = classifier.classes_.tolist()
            if not names.keys() & labels:
                raise ValueError(
                    f"no label in {self.table}, such as {unknown[0]!r}, is among the classes, {known!r:.200}"
                )
            warn(f"the classifier has never seen the labels {unknown!r:.200}")
        return [names.get(label, label) for label in labels]


def _spellings(label: Any) -> list[str]:
    if isinstance(label, str):
        return [composed(label), composed(label).removeprefix("__label__")]
    return [str(label), str(label).upper(), str(int(label)), str(float(label))]


def predict(classifier: TextClassifier, examples: Iterable[Example]) -> Iterator[tuple[Example, Any, float]]:
    """Yield each example with its likeliest label, and that label's probability."""
    with meter("Predicting", None, " texts") as advance:
        for batch in grouper(examples, _TEXTS_AT_ONCE):
            shares = classifier.predict_proba([example.text for example in batch])
            labels = classifier.classes_[shares.argmax(axis=1)].tolist()
            yield from zip(batch, labels, shares.max(axis=1).tolist(), strict=True)
            advance(len(batch))


def labels_and_predictions(model: str, **reading: Any) -> tuple[list[str], list[str]]:
    """The true labels in a table, and those that a saved classifier gives."""
    classifier, examples = TextClassifier.load(model), Examples(**reading)
    pairs = [(example.label, str(label)) for example, label, _ in predict(classifier, examples)]
    return examples.as_classes([label for label, _ in pairs], classifier), [label for _, label in pairs]
