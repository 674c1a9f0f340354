"""What a token may be, and how gensim turns bytes into one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

KEY_TYPES = (str, bytes, int, np.integer)


def any2unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    """Decode bytes, and leave a string as it is."""
    return text if isinstance(text, str) else str(text, encoding, errors)


def any2utf8(text: str | bytes, errors: str = "strict", encoding: str = "utf8") -> bytes:
    """Return a string, or bytes in `encoding`, as UTF-8."""
    return any2unicode(text, encoding, errors).encode()


def by_count(counts: Mapping[Any, int]) -> list[Any]:
    """Return the tokens by descending count. Ties go by spelling, as first-seen order would give the text away."""
    return sorted(sorted(counts, key=str, reverse=True), key=counts.__getitem__, reverse=True)
