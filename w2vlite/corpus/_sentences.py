"""Checks that each sentence is a list of valid tokens."""

import logging
import numbers
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sized
from typing import Any

from .._native.text import has_plain_tokens
from .._support import as_list, is_missing, plain_value, quoted

logger = logging.getLogger(__name__)


def as_tokens(sentence: Any, place: int | None = None, noun: str = "sentence", may_be_iterator: bool = False) -> Any:
    """Return a list of plain, hashable values. An error names the sentence's `place` among the others."""
    if type(sentence) is list and has_plain_tokens(sentence):
        return sentence
    what = f"a {noun}" if place is None else f"the {noun} at position {place}"
    if is_missing(sentence := plain_value(sentence)):
        raise _NotTokens(f"{what} must be a list of tokens, but is missing ({sentence}); drop or fill that row")
    is_record = isinstance(sentence, Mapping) and not all(isinstance(each, numbers.Real) for each in sentence.values())
    is_sequence = isinstance(sentence, Sized) or (may_be_iterator and isinstance(sentence, Iterable))
    is_flat = isinstance(sentence, str | bytes) or getattr(sentence, "ndim", 1) == 1
    if is_record or not (is_sequence and is_flat):
        raise TypeError(f"{what} must be a list of tokens, but found {quoted(sentence)}")
    tokens = list(sentence) if isinstance(sentence, str | bytes) else as_list(sentence)
    return tokens if has_plain_tokens(tokens) else [_checked(plain_value(each), what) for each in tokens]


class _NotTokens(TypeError, ValueError):
    """The error for a missing sentence. It is both gensim's TypeError and our estimators' ValueError."""


def _checked(token: Any, what: str) -> Any:
    if is_missing(token):
        raise _NotTokens(f"{what} has a missing value ({token}) as a token; drop any padding, and ids that are missing")
    try:
        hash(token)
    except TypeError:
        raise TypeError(
            f"a token must be hashable, such as a string or an integer, but {what} has {quoted(token)}"
        ) from None
    return token


def sentences_of(corpus: Iterable[Any], may_be_iterators: bool = False) -> Iterator[list[Any]]:
    """Yield each sentence's tokens, with a warning if it was never split into words."""
    has_warned = False
    for place, sentence in enumerate(corpus):
        if type(sentence) is list and has_plain_tokens(sentence):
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
