"""What may be given as a corpus, and how each kind may be read."""

import abc
import inspect
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeGuard

import numpy as np

from .._support import error_of, is_column, is_path, is_pipe, local_path, only_column, plain_value, quoted
from ._documents import TaggedBrownCorpus, TaggedLineDocument
from ._readers import (
    BrownCorpus,
    LineSentence,
    PathLineSentences,
    Text8Corpus,
    TextReader,
    TextsCorpus,
    TextsInMemory,
    WholeLines,
)
from ._sentences import tokens_of
from ._tokenizers import Split, Tokenizer

Corpus = Iterable[Any]

# These exact types only: a subclass may change what is yielded, and differently on each pass.
_TEXT_READERS = (LineSentence, PathLineSentences, Text8Corpus, TextsCorpus, TextsInMemory, WholeLines)
_FILE_READERS = (*_TEXT_READERS, BrownCorpus, TaggedBrownCorpus, TaggedLineDocument)
_FIRST_SENTENCES = 10_000

READ_ONCE = "a second pass is needed, and this corpus can be read only once; pass a list or a re-iterable object"


class Numbered(abc.ABC):
    """A corpus that can give its ids more quickly than its sentences."""

    _is_text = True  # False for a corpus whose ids are quicker to make again than to read from a cache

    @abc.abstractmethod
    def _blocks(self, numbers: dict[Any, int], threads: int, grow: bool) -> Iterator[Any] | None:
        """Return what `read_blocks` would yield, or None if the sentences have to be read after all."""

    @abc.abstractmethod
    def _is_same_each_pass(self, user_code_runs: bool) -> bool:
        """Answer for `is_same_each_pass`."""


def choose_corpus(iterable: Any, file: Any, passes: int, file_reader: Callable[[Any], Corpus] = LineSentence) -> Corpus:
    """Return the one corpus that the two arguments name, if it can be read `passes` times."""
    if (iterable is None) == (file is None):
        raise TypeError("give exactly one corpus: either an iterable of sentences or corpus_file=")
    if file is not None:
        if not is_path(file):
            raise TypeError(f"corpus_file must be a path, not {quoted(file)}")
        if not os.path.isfile(path := local_path(file)):
            message = f"corpus_file must name an existing file, and {path!r} does not"
            if is_pipe(file):
                message = f"{path} is a pipe, and no corpus_file; pass {file_reader.__name__}(path)"
            raise error_of(message, FileNotFoundError, TypeError)  # gensim raises the second
        return file_reader(file)
    if is_path(iterable):
        readers = f"{file_reader.__name__}(path)" + ", TextsCorpus(path)" * (file_reader is LineSentence)
        advice = f"to read a file, pass {readers} or corpus_file=path"
        raise TypeError(f"a corpus is an iterable of token lists, not {quoted(iterable)}; {advice}")
    if isinstance(iterable, Mapping) and isinstance(key := next(iter(iterable), None), str):
        raise TypeError(f"a dict would give its keys, such as {quoted(key)}; pass its values, or one of them")
    if not isinstance(iterable := only_column("the corpus", iterable), Iterable):
        raise TypeError(f"a corpus is an iterable of token lists, not {quoted(iterable)}")
    # A user's own iterator may rewind itself in __iter__. If it does not, its empty second pass gives it away.
    if passes > 1 and isinstance(iterable, Iterator) and not inspect.isfunction(type(iterable).__iter__):
        raise TypeError(f"{READ_ONCE}, not a {type(iterable).__name__}")
    return iterable


def is_text(corpus: Corpus) -> bool:
    return not isinstance(corpus, Numbered) or corpus._is_text


def is_plain_text(corpus: Corpus) -> TypeGuard[TextReader]:
    """Return whether C can split the corpus's text in place of the reader."""
    tokenizer = getattr(corpus, "tokenizer", None) if type(corpus) in _TEXT_READERS else False
    return type(tokenizer) in (type(None), str, Tokenizer)


def is_same_each_pass(corpus: Corpus, user_code_runs: bool) -> bool:
    """Return whether the corpus is sure to be the same on every pass. A callback, for example, might shuffle a list."""
    if isinstance(corpus, Numbered):
        return corpus._is_same_each_pass(user_code_runs)
    is_in_memory = type(corpus) in (list, tuple) or is_column(corpus)
    return type(corpus) in _FILE_READERS or (is_in_memory and not user_code_runs)


def _texts(corpus: Any) -> Corpus:
    """Flatten an array of the shape (n, 1), which is how scikit-learn passes on a column of texts."""
    is_one_column = isinstance(corpus, np.ndarray) and corpus.shape[1:] == (1,)
    if is_one_column and all(isinstance(each, str) for each in corpus[:, 0]):
        return corpus[:, 0]
    return choose_corpus(corpus, None, passes=1)


def split_strings(corpus: Any, split: Split) -> Corpus:
    """Return a corpus for one pass, whose sentences may be strings too."""
    corpus = _texts(corpus)
    return corpus if is_plain_text(corpus) else (tokens_of(each, split, at) for at, each in enumerate(corpus))


def first_strings(corpus: Any) -> tuple[list[str], Corpus]:
    """Return the strings among a corpus's first sentences, and that corpus for one whole pass."""
    if type(corpus := _texts(corpus)) in _TEXT_READERS:
        return [], corpus
    rest = iter(corpus)
    first = list(map(plain_value, itertools.islice(rest, _FIRST_SENTENCES)))
    return [each for each in first if isinstance(each, str)], itertools.chain(first, rest)
