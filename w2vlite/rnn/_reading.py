"""Each item of a column as a sequence: a list of tokens, or a table of feature vectors."""

import itertools
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from ..corpus._tokenizers import TOKENIZERS
from ..vectors._store import KEY_TYPES
from ._features import as_table

MAX_TEXT_TOKENS = 1_000_000


def split_texts(texts: list[Any], tokenizer: Any, limit: int = MAX_TEXT_TOKENS) -> list[list[Any]]:
    """The tokens of each string. Lists of tokens stay as they are."""
    split, token_lists = TOKENIZERS.get(tokenizer) if isinstance(tokenizer, str) else None, []
    for place, text in enumerate(texts):
        if not isinstance(text, str):
            tokens = _tokens(text, limit, f"the text at position {place} must be a string or a list of tokens")
        elif split:
            tokens = split(text)
        else:
            tokens = _tokens(tokenizer(text), limit, "the tokenizer must return a list of tokens")
        token_lists.append(_within(limit, tokens, "text", place))
    return token_lists


def read_token_lists(noun: str, column: list[Any], limit: int = MAX_TEXT_TOKENS) -> list[list[Any]]:
    """For sequences whose tokens must line up with others, or come back out. How to split a string would be a guess."""
    complaint = "the {} at position {} must be a list of tokens, such as text.split() or list(text)"
    return [
        _within(limit, _tokens(tokens, limit, complaint.format(noun, place)), noun, place)
        for place, tokens in enumerate(column)
    ]


def holds_vectors(column: list[Any]) -> bool:
    """Whether the first token in the column is a vector or a float, neither of which can be a word."""
    for sequence in column:
        if not isinstance(sequence, list | tuple) and not np.ndim(sequence):
            return False
        if len(sequence):
            first = np.asarray(sequence[:1] if isinstance(sequence, list | tuple) else sequence)
            return first.dtype.kind == "f" or (first.ndim > 1 and first.dtype.kind not in "SU")
    return False


def read_tables(noun: str, column: list[Any], width: int | None = None) -> list[np.ndarray]:
    """Tables (length, width). The width defaults to the first one's."""
    tables = []
    for place, rows in enumerate(column):
        table = as_table(f"the {noun} at position {place}", rows, width)
        tables.append(_within(MAX_TEXT_TOKENS, table, noun, place))
        width = table.shape[1] if len(table) else width
    return [table if len(table) else np.empty((0, width or 1)) for table in tables]


def _within(limit: int, sequence: Any, noun: str, place: int) -> Any:
    if len(sequence) > limit:
        raise ValueError(f"the {noun} at position {place} has more than {limit:,} tokens, the limit")
    return sequence


def _tokens(tokens: Any, limit: int, complaint: str) -> list[Any]:
    if type(tokens) is not list:
        tokens = tokens.tolist() if isinstance(tokens, np.ndarray) else tokens
        if isinstance(tokens, str | bytes | Mapping | Set) or not isinstance(tokens, Iterable):
            raise TypeError(f"{complaint}, not {tokens!r:.80}")
        tokens = list(itertools.islice(tokens, limit + 1))
    for kind in set(map(type, tokens)):
        if not issubclass(kind, KEY_TYPES):
            raise TypeError(f"{complaint}, and a token is a string or an integer, not a {kind.__name__}")
    return tokens
