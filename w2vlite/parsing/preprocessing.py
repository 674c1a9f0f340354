"""gensim's text filters. The stop list, the stemmer and the default filters, which use both, come from gensim."""

import functools
import re
import string
import sys
from collections.abc import Callable, Container, Iterable
from typing import Any

from ..compat import explain_missing
from ..corpus import any2unicode

__all__ = [
    "preprocess_documents",
    "preprocess_string",
    "remove_short_tokens",
    "remove_stopword_tokens",
    "remove_stopwords",
    "split_alphanum",
    "stem_text",
    "strip_multiple_whitespaces",
    "strip_non_alphanum",
    "strip_numeric",
    "strip_punctuation",
    "strip_short",
    "strip_tags",
]
__getattr__ = explain_missing(__name__)

_REMEMBERED_STEMS = 1 << 17


def strip_tags(s: str | bytes) -> str:
    """Return the text without anything in angle brackets."""
    text = any2unicode(s)
    end = text.rfind(">") + 1  # past it, each "<" would start a search to the end of the text
    return re.sub("<[^>]+>", "", text[:end]) + text[end:]


def strip_punctuation(s: str | bytes) -> str:
    """Return the text with a space for each run of ASCII punctuation."""
    return re.sub(f"[{re.escape(string.punctuation)}]+", " ", any2unicode(s))


def strip_numeric(s: str | bytes) -> str:
    """Return the text without the digits 0 to 9."""
    return re.sub("[0-9]+", "", any2unicode(s))


def strip_non_alphanum(s: str | bytes) -> str:
    """Return the text with a space for each character that is no letter, digit or underscore."""
    return re.sub(r"\W", " ", any2unicode(s))


def strip_multiple_whitespaces(s: str | bytes) -> str:
    """Return the text with one space for each run of white space."""
    return " ".join(f".{any2unicode(s)}.".split())[1:-1]  # The dots keep a space at either end.


def split_alphanum(s: str | bytes) -> str:
    """Return the text with a space wherever a digit meets one of the letters a to z."""
    return re.sub("(?<=[a-z])(?=[0-9])|(?<=[0-9])(?=[a-z])", " ", any2unicode(s))


def remove_short_tokens(tokens: Iterable[str], minsize: int = 3) -> list[str]:
    """Return the tokens that have at least `minsize` characters."""
    return [token for token in tokens if len(token) >= minsize]


def strip_short(s: str | bytes, minsize: int = 3) -> str:
    """Remove the tokens that have fewer than `minsize` characters from a text."""
    return " ".join(remove_short_tokens(any2unicode(s).split(), minsize))


def remove_stopword_tokens(tokens: Iterable[str], stopwords: Container[str] | None = None) -> list[str]:
    """Return the tokens that are not among `stopwords`, which by default are gensim's."""
    unwanted = sys.modules[__name__].STOPWORDS if stopwords is None else stopwords  # a program may have assigned them
    return [token for token in tokens if token not in unwanted]


def remove_stopwords(s: str | bytes, stopwords: Container[str] | None = None) -> str:
    """Remove the stop words from a text. The default stop words are gensim's."""
    return " ".join(remove_stopword_tokens(any2unicode(s).split(), stopwords))


def stem_text(text: str | bytes) -> str:
    """Return the text in lower case, with each word stemmed by gensim's `PorterStemmer`."""
    return " ".join(map(_stem, any2unicode(text).split()))


@functools.lru_cache(_REMEMBERED_STEMS)
def _stem(word: str) -> str:
    return _stemmer_class()().stem(word)  # A stemmer has state, so threads cannot share one.


@functools.cache
def _stemmer_class() -> Any:
    return sys.modules[__name__].PorterStemmer


def preprocess_string(s: str | bytes, filters: Iterable[Callable[[str], str]] | None = None) -> list[str]:
    """Return the tokens of a text after each of `filters`, which by default are gensim's."""
    text = any2unicode(s)
    for apply in sys.modules[__name__].DEFAULT_FILTERS if filters is None else filters:
        text = apply(text)
    return text.split()


def preprocess_documents(docs: Iterable[str | bytes]) -> list[list[str]]:
    """Apply `preprocess_string` to each text, and return the lists of tokens."""
    return list(map(preprocess_string, docs))
