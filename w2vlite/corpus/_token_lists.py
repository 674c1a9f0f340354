"""Each item of a column of texts as a list of tokens."""

import itertools
from collections.abc import Iterable, Mapping, Set, Sized
from typing import Any

from .._native.text import has_plain_tokens
from .._support import plain_value, quoted
from ._sentences import as_tokens
from ._tokenizers import Split
from ._tokens import KEY_TYPES

MAX_TEXT_TOKENS = 1_000_000

_UNORDERED_OR_TEXT = (str, bytes, Mapping, Set)


def run_tokenizer(split: Split, text: str) -> Iterable[Any]:
    """Return the tokens that a tokenizer, which may be the user's, gives for a string."""
    tokens = split(text)
    if type(tokens) is not list and (isinstance(tokens, str | bytes) or not isinstance(tokens, Iterable)):
        raise TypeError(f"the tokenizer must return a list of tokens, not {quoted(tokens)}")
    return tokens


def split_texts(texts: list[Any], split: Split, limit: int = MAX_TEXT_TOKENS) -> list[list[Any]]:
    """Return the tokens of each string. Lists of tokens stay as they are."""
    wanted = "a string or a list of tokens"
    return [
        _tokens(run_tokenizer(split, text) if isinstance(text, str) else text, limit, "text", place, wanted)
        for place, text in enumerate(texts)
    ]


def read_token_lists(noun: str, column: list[Any], limit: int = MAX_TEXT_TOKENS) -> list[list[Any]]:
    """Read sequences that must already be lists of tokens, because labels or outputs line up with those tokens."""
    wanted = "a list of tokens, such as text.split() or list(text)"
    return [_tokens(tokens, limit, noun, place, wanted) for place, tokens in enumerate(column)]


def within_limit(limit: int, sequence: Any, noun: str, place: int) -> Any:
    """Return the sequence, unless it is too long."""
    if len(sequence) > limit:
        raise ValueError(f"the {noun} at position {place} has more than {limit:,} tokens, the limit")
    return sequence


def _tokens(tokens: Any, limit: int, noun: str, place: int, wanted: str) -> list[Any]:
    """Check tokens more strictly than `as_tokens`: they must be ordered, and be keys that can be saved."""
    if not (type(tokens) is list and has_plain_tokens(tokens)):
        if isinstance(tokens := plain_value(tokens), _UNORDERED_OR_TEXT) or not isinstance(tokens, Iterable):
            raise TypeError(f"the {noun} at position {place} must be {wanted}, not {quoted(tokens)}")
        tokens = as_tokens(
            tokens if isinstance(tokens, Sized) else list(itertools.islice(tokens, limit + 1)), place, noun
        )
        if odd := [token for token in tokens if not isinstance(token, KEY_TYPES)]:
            raise TypeError(
                f"a token is a string or an integer, but the {noun} at position {place} has {quoted(odd[0])}"
            )
    return within_limit(limit, tokens, noun, place)
