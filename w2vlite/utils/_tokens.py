"""gensim's tokenizers."""

import re
import unicodedata
from collections.abc import Iterator

from ..corpus import any2unicode, any2utf8  # noqa: F401 - released pickles name both in this module

_LETTERS = re.compile(r"[^\W\d]+")


def deaccent(text: str | bytes) -> str:
    """Return the text without its accents."""
    parts = unicodedata.normalize("NFD", any2unicode(text))
    return unicodedata.normalize("NFC", "".join(part for part in parts if unicodedata.category(part) != "Mn"))


def simple_tokenize(text: str) -> Iterator[str]:
    """Yield each run of letters and underscores."""
    yield from _LETTERS.findall(text)


def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    """Yield a text's alphabetic tokens, after decoding it and optionally lowering its case and removing its accents."""
    decoded = any2unicode(text, encoding, errors)
    if lowercase or to_lower or lower:
        decoded = decoded.lower()
    return simple_tokenize(deaccent(decoded) if deacc else decoded)


def simple_preprocess(doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15) -> list[str]:
    """Return a text's lower-case tokens of `min_len` to `max_len` characters, except those that start with "_"."""
    tokens = tokenize(doc, lowercase=True, deacc=deacc, errors="ignore")
    return [token for token in tokens if min_len <= len(token) <= max_len and token[0] != "_"]
