"""Each item of a column of texts as a list of tokens."""

import itertools
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from ._tokenizers import TOKENIZERS
from ._tokens import KEY_TYPES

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
        token_lists.append(within_limit(limit, tokens, "text", place))
    return token_lists


def read_token_lists(noun: str, column: list[Any], limit: int = MAX_TEXT_TOKENS) -> list[list[Any]]:
    """For sequences whose tokens must line up with others, or come back out. How to split a string would be a guess."""
    complaint = "the {} at position {} must be a list of tokens, such as text.split() or list(text)"
    return [
        within_limit(limit, _tokens(tokens, limit, complaint.format(noun, place)), noun, place)
        for place, tokens in enumerate(column)
    ]


def within_limit(limit: int, sequence: Any, noun: str, place: int) -> Any:
    """Return the sequence, unless it is too long."""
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
