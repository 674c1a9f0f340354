"""CoNLL files: a token with its fields on each line, and a blank line after each sentence."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from .._support import Source, content_suffix, name_of, quoted, read_lines

# "#" is also a token, so other comments are known by their form: "# text = ...", or with nothing but "newdoc".
_NO_TOKEN = re.compile(r" *(-DOCSTART-|# *(\w+ = |new(doc|par)\b))")
_NO_TOKEN_IN_CONLLU = re.compile(r"#|\d+[-.]\d+\t")  # also words that stand for several tokens, or for none
_FIRST_LINE_OF_CONLLU = re.compile(r"(1|1-\d+|0\.1)(\t[^\t]+){9}")
_SHORTEST_NUMBERING = 3  # tokens, below which "1" and "2" may well be words

Columns = tuple[int | None, ...]  # the column of the tokens and, if they are wanted, that of the labels


class Sentence(NamedTuple):
    """A sentence's tokens and labels, with its original lines and whether each of those holds a token."""

    tokens: list[str]
    labels: list[str]
    lines: list[tuple[str, bool]]


class ConllReader:
    """Yields a file's sentences once. Columns count from 1, and default to the first and last (CoNLL-U: FORM and UPOS).

    `usual_columns` replace those defaults, unless the file holds nothing but tokens.
    """

    def __init__(self, source: Source, encoding: str, columns: Columns, usual_columns: Columns = (None, None)) -> None:
        self._name, self._lines = name_of(source), enumerate(read_lines(source, encoding), 1)
        self._given, self._usual = columns, usual_columns
        self._is_conllu = content_suffix(source) == ".conllu"
        self.width = 0  # the fields on a line, once there has been one

    def __iter__(self) -> Iterator[Sentence]:
        is_doubtful = not (self._given[0] or self._usual[0])
        for is_filled, lines in itertools.groupby(self._lines, lambda pair: bool(pair[1].strip(" \t"))):
            if not is_filled:
                continue
            sentence = self._sentence([(number, line.rstrip(" \t")) for number, line in lines])
            if is_doubtful and len(sentence.tokens) >= _SHORTEST_NUMBERING:
                is_doubtful = False
                self._check_not_numbered(sentence.tokens)
            yield sentence

    def _sentence(self, lines: list[tuple[int, str]]) -> Sentence:
        if not self.width:
            first = next((line for _, line in lines if not line.startswith("#")), "")
            self._is_conllu |= bool(_FIRST_LINE_OF_CONLLU.fullmatch(first))
        sentence, no_token = Sentence([], [], []), _NO_TOKEN_IN_CONLLU if self._is_conllu else _NO_TOKEN
        for number, line in lines:
            sentence.lines.append((line, is_token := not no_token.match(line)))
            if is_token:
                for values, field in zip(sentence[:2], self._chosen_fields(number, line), strict=False):
                    values.append(field)
        return sentence

    def _chosen_fields(self, number: int, line: str) -> list[str]:
        token_column = self._given[0] or self._usual[0] or 1 + self._is_conllu
        fields = _split(line, token_column)
        self.width = self.width or len(fields)
        if len(fields) != self.width:
            raise ValueError(
                f"{self._name}, line {number}: there are {len(fields)} fields, but earlier lines have {self.width}"
            )
        columns = [1 if self.width == 1 and not self._given[0] else token_column]
        columns += [given or self._usual[1] or (4 if self._is_conllu else self.width) for given in self._given[1:]]
        if max(columns) > self.width or len(set(columns)) < len(columns):
            wanted = "a token and a label, in different columns" if columns[1:] else f"a token in column {columns[0]}"
            raise ValueError(f"{self._name}, line {number}: expected {wanted}, not {quoted(line)}")
        return [fields[column - 1] for column in columns]

    def _check_not_numbered(self, tokens: list[str]) -> None:
        counting = [list(map(str, range(first, first + len(tokens)))) for first in (0, 1)]
        if tokens in counting and self.width > 1 and not self._is_conllu:
            raise ValueError(f"the first column of {self._name} numbers the words; name theirs with token_column=2")


def _split(line: str, token_column: int) -> list[str]:
    """Split at tabs, or else at spaces. Only the token can be white space; other blank fields are padding."""
    if "\t" not in line:
        return [field for field in line.split(" ") if field]
    fields: list[str] = []
    for field in line.split("\t"):
        if field.strip(" ") or (field and len(fields) + 1 == token_column):
            fields.append(field.strip(" ") or field)
    return fields
