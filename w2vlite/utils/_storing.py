"""Small writers and readers under gensim's names."""

import pickle as pickling
from collections.abc import Iterable
from typing import Any

from .._support import Source, only_column, reading, writing
from ..corpus import sentences_of
from ._tokens import any2unicode


def save_as_line_sentence(corpus: Iterable[Iterable[str]], filename: Source) -> None:
    """Write one sentence a line, as `LineSentence` and `corpus_file=` read it."""
    with writing(filename) as file:
        for sentence in sentences_of(only_column("the corpus", corpus), may_be_iterators=True):
            file.write(" ".join(map(any2unicode, sentence)).encode() + b"\n")


def pickle(obj: Any, fname: Source, protocol: int = 4) -> None:
    """Pickle any object to a file."""
    with writing(fname) as file:
        pickling.dump(obj, file, protocol)


def unpickle(fname: Source) -> Any:
    """Load any pickle. Unlike a model's `load`, this runs whatever code the file asks for."""
    with reading(fname) as file:
        return pickling.load(file, encoding="latin1")
