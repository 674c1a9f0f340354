"""Sentences as lists of tokens: what a token may be, the one check of a sentence, and the windows within it."""

import itertools
import logging
import numbers
import warnings
from collections.abc import Iterable, Iterator, Mapping, Set, Sized
from typing import Any

import numpy as np

from .._native.text import has_plain_tokens
from .._native.vectors import MAX_WINDOW
from .._support import as_list, is_missing, plain_value, quoted, whole_number
from ._tokenizers import Split, run_tokenizer, split_at_spaces

logger = logging.getLogger(__name__)

KEY_TYPES = (str, bytes, int, np.integer)
MAX_TEXT_TOKENS = 1_000_000


def any2unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    """Decode bytes, and leave a string as it is."""
    return text if isinstance(text, str) else str(text, encoding, errors)


def any2utf8(text: str | bytes, errors: str = "strict", encoding: str = "utf8") -> bytes:
    """Return a string, or bytes in `encoding`, as UTF-8."""
    return any2unicode(text, encoding, errors).encode()


def by_count(counts: Mapping[Any, int]) -> list[Any]:
    """Return the tokens by descending count. Ties go by spelling, as their order in the text would reveal it."""
    return sorted(sorted(counts, key=str, reverse=True), key=counts.__getitem__, reverse=True)


def as_tokens(sentence: Any, place: int | None = None, noun: str = "sentence", may_be_iterator: bool = False) -> Any:
    """Return a list of plain, hashable values. An error names the sentence's `place` among the others."""
    if type(sentence) is list and has_plain_tokens(sentence):
        return sentence
    what = f"a {noun}" if place is None else f"the {noun} at position {place}"
    if is_missing(sentence := plain_value(sentence)):
        raise TypeError(f"{what} must be a list of tokens, but is missing ({sentence}); drop or fill that row")
    if isinstance(sentence, str | bytes):  # gensim takes the characters for words
        return list(sentence)
    is_record = isinstance(sentence, Mapping) and not all(isinstance(each, numbers.Real) for each in sentence.values())
    is_sequence = isinstance(sentence, Sized) or (may_be_iterator and isinstance(sentence, Iterable))
    if is_record or not is_sequence or getattr(sentence, "ndim", 1) != 1:
        raise TypeError(f"{what} must be a list of tokens, but found {quoted(sentence)}")
    tokens = as_list(sentence)
    return tokens if has_plain_tokens(tokens) else [_checked_token(plain_value(each), what) for each in tokens]


def _checked_token(token: Any, what: str) -> Any:
    if is_missing(token):
        raise TypeError(f"{what} has a missing value ({token}) as a token; drop any padding, and ids that are missing")
    try:
        hash(token)
    except TypeError:
        raise TypeError(f"a token must be hashable, as strings are, but {what} has {quoted(token)}") from None
    return token


def sentences_of(corpus: Iterable[Any], may_be_iterators: bool = False) -> Iterator[list[Any]]:
    """Yield each sentence's tokens, with a warning if it was never split into words."""
    has_warned = False
    for place, sentence in enumerate(corpus):
        if type(sentence) is list and has_plain_tokens(sentence):  # most are, so they are spared two calls
            yield sentence
            continue
        if isinstance(sentence := plain_value(sentence), str | bytes) and not has_warned:
            warn_of_unsplit(sentence)
            has_warned = True
        yield as_tokens(sentence, place, may_be_iterator=may_be_iterators)


def warn_of_unsplit(sentence: str | bytes, what: str = "'sentences' item") -> None:
    """Log gensim's warning about a sentence that is a string, and not a list of tokens."""
    message = (
        f"Each {what} should be a list of words (usually unicode strings). "
        f"{quoted(sentence)} is one string, so its characters are taken as the words; try str.split."
    )
    logger.warning(message)
    warnings.warn(message, stacklevel=3)


def tokens_of(sentence: Any, split: Split = split_at_spaces, place: int | None = None) -> list[Any]:
    """Return the tokens of a sentence that may also be a string, which is then split."""
    if isinstance(sentence := plain_value(sentence), bytes):
        raise TypeError(f"a text must be a string or a list of tokens, not {quoted(sentence)}; decode it")
    return as_tokens(list(run_tokenizer(split, sentence)) if isinstance(sentence, str) else sentence, place)


def split_texts(texts: list[Any], split: Split, limit: int = MAX_TEXT_TOKENS) -> list[list[Any]]:
    """Return the tokens of each string. Lists of tokens stay as they are."""
    sequences = (run_tokenizer(split, text) if isinstance(text, str) else text for text in texts)
    return _key_lists(sequences, limit, "text", "a string or a list of tokens")


def read_token_lists(noun: str, column: list[Any], limit: int = MAX_TEXT_TOKENS) -> list[list[Any]]:
    """Read sequences that must already be lists of tokens, because labels or outputs line up with those tokens."""
    return _key_lists(column, limit, noun, "a list of tokens, such as text.split() or list(text)")


def _key_lists(sequences: Iterable[Any], limit: int, noun: str, wanted: str) -> list[list[Any]]:
    """Add what estimators need to `as_tokens`: tokens have an order, a limit, and types that can be saved as keys."""
    checked = []
    for place, tokens in enumerate(sequences):
        if not (type(tokens) is list and has_plain_tokens(tokens)):
            what, tokens = f"the {noun} at position {place}", plain_value(tokens)
            if isinstance(tokens, str | bytes | Mapping | Set) or not isinstance(tokens, Iterable):
                raise TypeError(f"{what} must be {wanted}, not {quoted(tokens)}")
            if not isinstance(tokens, Sized):  # it may never end
                tokens = list(itertools.islice(tokens, limit + 1))
            tokens = as_tokens(tokens, place, noun)
            if odd := [token for token in tokens if not isinstance(token, KEY_TYPES)]:
                raise TypeError(f"a token is a string or an integer, but {what} has {quoted(odd[0])}")
        checked.append(within_limit(limit, tokens, noun, place))
    return checked


def within_limit(limit: int, sequence: Any, noun: str, place: int) -> Any:
    if len(sequence) > limit:
        raise ValueError(f"the {noun} at position {place} has more than {limit:,} tokens, the limit")
    return sequence


def window_sides(window: Any, least: int = 1) -> tuple[int, int]:
    """Return how many words to the left and to the right are context."""
    if not isinstance(window, tuple | list):
        size = whole_number("window", window, least, MAX_WINDOW)
        return size, size
    if len(window) != 2 or not any(window):
        raise ValueError(f"window must be a number, or a pair (left, right) that is not (0, 0), not {quoted(window)}")
    left, right = (whole_number("each side of window", side, 0, MAX_WINDOW) for side in window)
    return left, right


def skipgram_pairs(tokens: Iterable[Any], window: int | tuple[int, int] = 5) -> Iterator[tuple[Any, Any]]:
    """Yield the (word, context word) pairs of one sentence, in order. A string is split at white space.

    `window` is the number of `tokens` on each side that are context, or a pair of numbers for the left and the right.
    Training uses only a sample of these pairs, because it sub-samples frequent words and shrinks each window at random.
    """
    (left, right), words = window_sides(window), tokens_of(tokens)
    return (
        (word, context)
        for at, word in enumerate(words)
        for context in (*words[max(at - left, 0) : at], *words[at + 1 : at + 1 + right])
    )
