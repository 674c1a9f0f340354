"""The labelled texts that commands read from a table."""

import ast
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._support import grouper, meter, name_of, quoted, real_number
from ..corpus import composed
from ..formats import Row, Table, TitleOr, labels_in, read_table, without_labels
from . import _options as options
from ._reporting import warn

if TYPE_CHECKING:
    from ..rnn import TextClassifier

_TEXTS_AT_ONCE = 2000
_LIST_ITEM = (
    r"""'(?:[^'\\\n]|\\['"\\]|\\u[0-9a-f]{4})*'|"(?:[^"\\\n]|\\['"\\]|\\u[0-9a-f]{4})*"|(?:0|-?[1-9]\d{0,17})\b"""
)
_LIST = re.compile(rf"\[\s*(?:(?:{_LIST_ITEM})[,\s]*)*\]")


class Example(NamedTuple):
    """A text, its label if the table has any, and the row that they came from."""

    text: Any
    label: Any  # a string, or a list of them
    row: Row
    weight: float = 1


@dataclass
class ExampleTable:
    """Reads the examples of a table once, as the command's options describe it."""

    table: Any  # its name, or an open file
    text_column: str
    delimiter: str | None
    encoding: str
    label_column: str | None = None
    label_separator: str | None = None
    weight_column: str | None = None
    allows_lists: bool = False  # whether a text may have several labels

    def __post_init__(self) -> None:
        titles = [title for title in (self.text_column, self.label_column, self.weight_column) if title]
        self.content: Table = read_table(self.table, titles, self.encoding, self.delimiter)
        self.table, self.label_counts = name_of(self.table), Counter[str]()

    def __iter__(self) -> Iterator[Example]:
        count = empty_texts = 0
        for row in self.content.rows:
            text, label = self._text(row.line, row.chosen[0]), ""
            if self.label_column:
                label = self._labels(row.line, row.chosen[1])
                self.label_counts.update(as_labels(label))
                empty_texts += not str(text or "").strip()
            count += 1
            yield Example(text, label, row, self._weight(row.line, row.chosen[2]) if self.weight_column else 1)
        if self.label_column:
            self._check_labels(count, empty_texts)

    def batches(self) -> Iterator[list[Example]]:
        return grouper(self, _TEXTS_AT_ONCE)

    def columns(self) -> tuple[list[Any], list[Any], list[float]]:
        """Return all the texts, their labels and their weights. If any text has a list of labels, all get one."""
        texts, labels, weights = map(list, zip(*((each.text, each.label, each.weight) for each in self), strict=True))
        return texts, list(map(as_labels, labels)) if list in map(type, labels) else labels, weights

    def _check_labels(self, count: int, empty_texts: int) -> None:
        if not (counts := self.label_counts):
            raise ValueError(f"{self.table} has no {'labels' if count else 'rows under its header'}")
        if empty_texts:
            warn(f"{empty_texts:,} of the {count:,} texts in {self.table} are empty")
        if not self.content.has_header and counts[first := next(iter(counts))] == 1 < counts.total() / len(counts) / 5:
            raise ValueError(
                f"only the first row of {self.table} has the label {first!r}; "
                "if that row is a header, give the columns by name, and otherwise move it down"
            )
        if len(strays := [label for label in counts if counts[label] == 1 and "," in label]) > max(count / 2, 10):
            raise ValueError(
                f"most labels in {self.table}, such as {quoted(strays[0])}, occur once and have a comma; "
                "put a space between a label and its text, or split several labels with --label-separator"
            )
        spellings: dict[str, str] = {}
        for label in counts:
            folded = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            if (earlier := spellings.setdefault(folded, label)) != label:
                warn(f"{earlier!r} and {label!r} in {self.table} count as two classes")

    def _text(self, line: int, cell: Any) -> Any:
        if isinstance(cell, str):
            return composed(cell)  # A classifier of 0.1.0 does not normalise texts itself.
        if isinstance(cell, list) and all(isinstance(token, str | int) for token in cell):
            return cell
        if not isinstance(cell, int | float):
            columns = f"; the columns are {quoted(self.content.header, 200)}" if cell is None else ""
            raise self._error(line, f"{self.text_column!r} must be a text, not {json.dumps(cell):.60}{columns}")
        return json.dumps(cell)  # as a table's export writes a cell such as 2024

    def _weight(self, line: int, cell: Any) -> float:
        try:
            return real_number("it", float(cell), 0)
        except (TypeError, ValueError):
            raise self._error(line, f"a weight is a number from 0 up, not {json.dumps(cell):.60}") from None

    def _labels(self, line: int, cell: Any) -> Any:
        cell = _unpacked(cell)
        if self.label_separator and not isinstance(cell, list | dict):
            cell = [part for part in str("" if cell is None else cell).split(self.label_separator) if part.strip()]
        if isinstance(cell, list) and self.allows_lists:
            return list(dict.fromkeys(self._label(line, _unpacked(each)) for each in cell))
        return self._label(line, cell)

    def _label(self, line: int, cell: Any) -> str:
        """Return a cell's label as a string, so that a table gives the same classifier in every file format."""
        if cell is None or not str(cell).strip():
            columns = f" (the columns are {quoted(self.content.header, 200)})" if cell is None else ""
            raise self._error(line, f"{self.label_column!r} is empty; fill it in or drop the row{columns}")
        if isinstance(cell, list | dict):
            raise self._error(line, f"a label is one string or number, not {json.dumps(cell):.60}")
        return composed(str(cell).strip())

    def _error(self, line: int, message: str) -> ValueError:
        return ValueError(f"{self.table}, line {line}: {message}")

    def class_names(self, classifier: "TextClassifier") -> dict[str, str]:
        """Map the labels of this table to the names of the classifier's classes, which may be numbers."""
        labels = self.label_counts.keys()
        names = {spelling: str(each) for each in classifier.classes_.tolist() for spelling in _spellings(each)}
        if unknown := sorted(labels - names.keys()):
            if not names.keys() & labels:
                known = quoted(classifier.classes_.tolist(), 200)
                raise ValueError(f"no label in {self.table}, such as {unknown[0]!r}, is among the classes, {known}")
            warn(f"the classifier has never seen the labels {quoted(unknown, 200)}")
        return names


def _unpacked(cell: Any) -> Any:
    """Return the labels in a cell that holds fastText's, or a list as pandas writes one, or else the cell itself."""
    if isinstance(cell, str) and _LIST.fullmatch(cell.strip()):
        return [ast.literal_eval(item) for item in re.findall(_LIST_ITEM, cell)]
    if isinstance(cell, str) and (labels := labels_in(cell)) and not without_labels(cell).strip(" ,;|"):
        return labels if len(labels) > 1 else labels[0]
    return cell


def as_labels(label: Any) -> list[Any]:
    return label if isinstance(label, list) else [label]


def _spellings(label: Any) -> list[str]:
    if isinstance(label, str):
        return [composed(label), composed(label).removeprefix("__label__")]
    return [str(label), str(label).upper(), str(int(label)), str(float(label))]


def remembered_columns(reading: dict[str, Any], classifier: "TextClassifier") -> dict[str, Any]:
    """Where the user named no column, look first for the one that `classify train` read, then for the usual one."""
    reading = dict(reading)
    for name, value in getattr(classifier, "_table_options", {}).items():
        if name in reading and not options.is_given(name) and value and not value.isdecimal():
            usual, reading[name] = reading[name], TitleOr(value)
            reading[name].fallback = usual
    return reading


class Answer(NamedTuple):
    """An example's label and its probability, or a list of each. Both are None if no label is likely enough."""

    example: Example
    label: Any
    probability: Any


def answer_batches(
    classifier: "TextClassifier", batches: Iterable[list[Example]], top: int | None, threshold: float | None
) -> Iterator[list[Answer]]:
    """Yield the answers for each batch. They hold lists if `top` is given or the classifier is multi-label."""
    has_lists = classifier.multi_label_ or top is not None
    least = threshold if threshold is not None else classifier.threshold if classifier.multi_label_ and not top else 0

    def answer(example: Example, shares: np.ndarray) -> Answer:
        ranked = np.argsort(-shares, kind="stable")[:top] if has_lists else shares.argmax(0, keepdims=True)
        chosen = ranked[shares[ranked] >= least]
        lists = classifier.classes_[chosen].tolist(), shares[chosen].tolist()
        return Answer(example, *(each if has_lists else next(iter(each), None) for each in lists))

    with meter("Predicting", None, " texts") as advance:
        for batch in batches:
            yield list(map(answer, batch, classifier.predict_proba([each.text for each in batch])))
            advance(len(batch))


def true_and_predicted(classifier: "TextClassifier", **reading: Any) -> tuple[list[list[str]], list[list[str]]]:
    """Return each text's true labels in a table, and those that the classifier gives it."""
    examples = ExampleTable(**remembered_columns(reading, classifier), allows_lists=classifier.multi_label_)
    batches = answer_batches(classifier, examples.batches(), None, None)
    pairs = [(as_labels(each.example.label), as_labels(each.label)) for batch in batches for each in batch]
    names = examples.class_names(classifier)
    labels = [[names.get(each, each) for each in true] for true, _ in pairs]
    return labels, [list(map(str, given)) for _, given in pairs]
