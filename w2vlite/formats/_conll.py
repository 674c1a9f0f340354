"""CoNLL files: a token with its fields on each line, and a blank line after each sentence."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from .._support import Source, content_suffix, name_of, read_lines

# "#" is also a token, so other comments are known by their form: "# text = ...", or with nothing but "newdoc".
_NO_TOKEN = re.compile(r"-DOCSTART-|# *(\w+ = |new(doc|par)\b)")
_NO_TOKEN_IN_CONLLU = re.compile(r"#|\d+[-.]\d+\t")  # also words that stand for several tokens, or for none


class Sentence(NamedTuple):
    """A sentence's tokens and labels, with its original lines and whether each of those holds a token."""

    tokens: list[str]
    labels: list[str]
    lines: list[tuple[str, bool]]


def read_conll(
    source: Source, encoding: str, token_column: int | None, label_column: int | None, is_labelled: bool
) -> Iterator[Sentence]:
    """Yield a file's sentences. Columns count from 1, and default to the first and last (in .conllu, FORM and UPOS)."""
    name, is_conllu, width = name_of(source), content_suffix(source) == ".conllu", 0
    no_token = _NO_TOKEN_IN_CONLLU if is_conllu else _NO_TOKEN
    numbered = enumerate((line.strip(" \t") for line in read_lines(source, encoding)), 1)
    for is_filled, lines in itertools.groupby(numbered, lambda pair: bool(pair[1])):
        sentence = Sentence([], [], [])
        for number, line in lines if is_filled else ():
            sentence.lines.append((line, is_token := not no_token.match(line)))
            if not is_token:
                continue
            fields = re.split(r" *\t[ \t]*" if "\t" in line else " +", line)
            columns = [token_column or 1 + is_conllu, label_column or (4 if is_conllu else len(fields))][
                : 1 + is_labelled
            ]
            if len(fields) != (width := width or len(fields)):
                raise ValueError(
                    f"{name}, line {number}: there are {len(fields)} fields, but earlier lines have {width}"
                )
            if max(columns) > width or len(set(columns)) < len(columns):
                wanted = (
                    "a token and a label, in different columns" if is_labelled else f"a token in column {columns[0]}"
                )
                raise ValueError(f"{name}, line {number}: expected {wanted}, not {line!r:.60}")
            for values, column in zip((sentence.tokens, sentence.labels), columns, strict=False):
                values.append(fields[column - 1])
        if is_filled:
            yield sentence
