"""Which words are one another's context."""

from collections.abc import Iterable, Iterator
from typing import Any

from .._native.model import MAX_WINDOW
from .._support import quoted, whole_number
from ._sources import tokens_of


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

    Training uses only a sample of these pairs, because it sub-samples frequent words and shrinks each window at random.
    """
    (left, right), words = window_sides(window), tokens_of(tokens)
    return (
        (word, context)
        for at, word in enumerate(words)
        for context in (*words[max(at - left, 0) : at], *words[at + 1 : at + 1 + right])
    )
