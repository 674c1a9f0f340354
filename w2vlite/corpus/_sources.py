"""What may be given as a corpus, and how each kind may be read."""

import inspect
import logging
import os
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from .._native.text import as_tokens
from .._support import is_path, local_path
from ._readers import BrownCorpus, LineSentence, PathLineSentences, Text8Corpus, TextsCorpus

logger = logging.getLogger(__name__)

Corpus = Iterable[Any]

# These exact types only: a subclass may change what is yielded, and differently on each pass.
_TEXT_READERS = (LineSentence, PathLineSentences, Text8Corpus, TextsCorpus)

READ_ONCE = "a second pass is needed, and this corpus can be read only once; pass a list or a re-iterable object"


class _MissingCorpusFile(FileNotFoundError, TypeError):
    """gensim raises TypeError here, and everyone else FileNotFoundError."""


def choose_corpus(iterable: Any, file: Any, passes: int) -> Corpus:
    """Return the one corpus that the two arguments name, if it can be read `passes` times."""
    if (iterable is None) == (file is None):
        raise TypeError("give exactly one corpus: either an iterable of sentences or corpus_file=")
    if file is not None:
        if not is_path(file):
            raise TypeError(f"corpus_file must be a path, not {file!r:.80}")
        if not os.path.isfile(local_path(file)):
            raise _MissingCorpusFile(f"corpus_file must name an existing file, and {local_path(file)!r} does not")
        return LineSentence(file)
    if is_path(iterable):
        raise TypeError(
            f"a corpus is an iterable of token lists, not {iterable!r:.80}; "
            "to read a file, pass LineSentence(path), TextsCorpus(path) or corpus_file=path"
        )
    if not isinstance(iterable, Iterable):
        raise TypeError(f"a corpus is an iterable of token lists, not {iterable!r:.80}")
    # A user's own iterator may rewind itself in __iter__. If it does not, its empty second pass gives it away.
    if passes > 1 and isinstance(iterable, Iterator) and not inspect.isfunction(type(iterable).__iter__):
        raise TypeError(f"{READ_ONCE}, not a {type(iterable).__name__}")
    return iterable


def is_plain_text(corpus: Corpus) -> bool:
    """Whether C can split the corpus's text in place of the reader."""
    return type(corpus) in _TEXT_READERS and getattr(corpus, "tokenizer", None) is None


def is_same_each_pass(corpus: Corpus, user_code_runs: bool) -> bool:
    """Whether one reading can stand for all. A callback might shuffle a list; any other iterable might itself."""
    return type(corpus) in (*_TEXT_READERS, BrownCorpus) or (type(corpus) in (list, tuple) and not user_code_runs)


def sentences_of(corpus: Corpus) -> Iterator[Any]:
    """Iterate over a corpus, with a warning if its sentences were never split into words."""
    warned = False
    for sentence in corpus:
        if isinstance(sentence, str | bytes) and not warned:
            message = (
                "Each 'sentences' item should be a list of words (usually unicode strings). "
                f"{sentence!r:.60} is one string, so its characters are taken as the words; try str.split."
            )
            logger.warning(message)
            warnings.warn(message, stacklevel=2)
            warned = True
        yield sentence


def tokens_of(sentence: Any) -> list[Any]:
    """A sentence's tokens. Where gensim's habits need not be kept, a string is split like a line of a file."""
    return sentence.removeprefix("\ufeff").split() if isinstance(sentence, str) else as_tokens(sentence)


def split_strings(corpus: Any) -> Corpus:
    """A corpus for one pass, whose sentences may be strings too."""
    corpus = choose_corpus(corpus, None, passes=1)
    return corpus if is_plain_text(corpus) else map(tokens_of, corpus)
