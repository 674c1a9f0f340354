"""gensim's helpers, at gensim's paths."""

import itertools
import math
import pickle as pickling
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from ._native.text import letter_runs, without_marks
from ._support import Source, grouper, only_column, reading, writing
from ._support import open_file as open
from .compat import explain_missing
from .corpus import (
    RULE_DEFAULT,
    RULE_DISCARD,
    RULE_KEEP,
    any2unicode,
    any2utf8,
    keep_vocab_item,
    prune_vocab,
    sentences_of,
)
from .formats import SaveLoad

to_unicode = any2unicode
to_utf8 = any2utf8

__all__ = [
    "RULE_DEFAULT",
    "RULE_DISCARD",
    "RULE_KEEP",
    "ClippedCorpus",
    "RepeatCorpus",
    "RepeatCorpusNTimes",
    "SaveLoad",
    "any2unicode",
    "any2utf8",
    "deaccent",
    "grouper",
    "keep_vocab_item",
    "open",
    "pickle",
    "prune_vocab",
    "save_as_line_sentence",
    "simple_preprocess",
    "simple_tokenize",
    "to_unicode",
    "to_utf8",
    "tokenize",
    "unpickle",
]
__getattr__ = explain_missing(__name__)


def deaccent(text: str | bytes) -> str:
    """Return the text without its accents."""
    if (decoded := any2unicode(text)).isascii():
        return str(decoded)
    return unicodedata.normalize("NFC", without_marks(unicodedata.normalize("NFD", str(decoded))))


def simple_tokenize(text: str) -> Iterator[str]:
    """Return an iterator over the runs of letters and underscores."""
    return iter(letter_runs(text, 1, math.inf, False))


def tokenize(
    text: str | bytes,
    lowercase: bool = False,
    deacc: bool = False,
    encoding: str = "utf8",
    errors: str = "strict",
    to_lower: bool = False,
    lower: bool = False,
) -> Iterator[str]:
    """Yield a text's alphabetic tokens.

    Args:
        text: A string, or bytes to decode.
        lowercase: Whether to put the text in lower case.
        deacc: Whether to remove its accents.
        encoding: The encoding of bytes.
        errors: What to do with bytes that do not decode, as in `bytes.decode`.
        to_lower: The same as `lowercase`.
        lower: The same as `lowercase`.
    """
    decoded = any2unicode(text, encoding, errors)
    if lowercase or to_lower or lower:
        decoded = decoded.lower()
    return simple_tokenize(deaccent(decoded) if deacc else decoded)


def simple_preprocess(doc: str | bytes, deacc: bool = False, min_len: int = 2, max_len: int = 15) -> list[str]:
    """Return a text's lower-case tokens, except those that start with "_".

    Args:
        doc: A string, or bytes in UTF-8.
        deacc: Whether to remove accents.
        min_len: The length of the shortest token to keep.
        max_len: The length of the longest token to keep.
    """
    text = (doc if isinstance(doc, str) else str(doc, "utf8", "ignore")).lower()
    return letter_runs(deaccent(text) if deacc else text, min_len, max_len, True)


class RepeatCorpus:
    """A corpus of `reps` documents, which repeats `corpus` as often as needed."""

    def __init__(self, corpus: Iterable[Any], reps: int) -> None:
        self.corpus, self.reps = corpus, reps

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(itertools.cycle(self.corpus), self.reps)


class RepeatCorpusNTimes:
    """A corpus that repeats all of `corpus` `n` times."""

    def __init__(self, corpus: Iterable[Any], n: int) -> None:
        self.corpus, self.n = corpus, n

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(itertools.repeat(self.corpus, self.n))


class ClippedCorpus:
    """The first `max_docs` documents of `corpus`, or all if that is None."""

    def __init__(self, corpus: Any, max_docs: int | None = None) -> None:
        self.corpus, self.max_docs = corpus, max_docs

    def __iter__(self) -> Iterator[Any]:
        return itertools.islice(self.corpus, self.max_docs)

    def __len__(self) -> int:
        return len(self.corpus) if self.max_docs is None else min(self.max_docs, len(self.corpus))


def save_as_line_sentence(corpus: Iterable[Iterable[str]], filename: Source) -> None:
    """Write `corpus` to `filename` with one sentence a line, as `LineSentence` and `corpus_file=` read it."""
    with writing(filename) as file:
        for sentence in sentences_of(only_column("the corpus", corpus), may_be_iterators=True):
            file.write(" ".join(map(any2unicode, sentence)).encode() + b"\n")


def pickle(obj: Any, fname: Source, protocol: int = 4) -> None:
    """Pickle any object to the file `fname`, with that version of pickle's `protocol`."""
    with writing(fname) as file:
        pickling.dump(obj, file, protocol)


def unpickle(fname: Source) -> Any:
    """Load any pickle. Unlike a model's `load`, this runs whatever code the file asks for."""
    with reading(fname) as file:
        return pickling.load(file, encoding="latin1")
