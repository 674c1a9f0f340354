"""The base of the methods that have a column for each word."""

import contextlib
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._estimators import Configured
from .._native.text import number_words
from .._support import check_workers, thread_count, whole_number
from ..corpus import (
    Block,
    Corpus,
    IdCache,
    Split,
    by_count,
    choose_for_spaced,
    choose_tokenizer,
    count_words,
    first_strings,
    known_spelling,
    read_blocks,
    split_at_spaces,
    split_strings,
    splitter,
)
from ..formats import Stored, fields
from ._sparse import count_matrix

_SENTENCES_PER_REPORT = 100_000


class Lexicon(NamedTuple):
    """The words that get a column, with their counts, and the tokenizer that found them."""

    counts: dict[Any, int]
    tokenizer: Any


def _split_with(tokenizer: Any) -> Split:
    """Return the function that splits texts. Without a tokenizer, text is not normalised, like the fitted tokens."""
    return split_at_spaces if tokenizer is None else splitter(tokenizer)


@dataclass(kw_only=True, eq=False, repr=False)
class WordCounter(Configured, Stored):
    """These settings are common to `OneHot`, `Tfidf` and `Cooccurrence`.

    A corpus is a reader such as `TextsCorpus`, or any iterable of token lists or of strings. It is read only once.

    Args:
        min_count: Words that occur fewer times than this get no column.
        max_words: If given, only this many of the most frequent words get a column.
        tokenizer: A function that splits a string into tokens, or the name of a `Tokenizer`. None splits at white
            space, unless the texts are unsegmented Chinese.
        workers: The number of threads, or -1 for all cores.

    Attributes:
        words_: The word of each column, in descending order of count.
        vocabulary_: A dict from each word to its column.
        tokenizer_: The tokenizer in use.
    """

    min_count: int = 1
    max_words: int | None = None
    tokenizer: str | Callable[[str], Iterable[str]] | None = None
    workers: int = -1
    words_: list[Any] = field(init=False)
    vocabulary_: dict[Any, int] = field(init=False)

    _shared_settings = __doc__
    _saved_fields = Stored._saved_fields | fields("min_count max_words tokenizer workers words_ tokenizer_")
    _unsaved_fields = ("vocabulary_",)

    def _threads(self) -> int:
        return thread_count(check_workers(self.workers))

    @contextlib.contextmanager
    def _fitting(self, corpus: Corpus) -> Iterator[tuple[Lexicon, Iterator[Block]]]:
        """Yield the corpus's vocabulary, and its sentences as column numbers."""
        least = whole_number("min_count", self.min_count, 0)
        most = None if self.max_words is None else whole_number("max_words", self.max_words, 1)
        strings, corpus = first_strings(corpus)
        setting = choose_for_spaced(strings) if self.tokenizer is None and strings else self.tokenizer
        tokenizer = None if setting is None else choose_tokenizer(setting, strings)
        with contextlib.closing(IdCache()) as cache:
            sentences = split_strings(corpus, _split_with(tokenizer))
            counts, tokens, documents = count_words(sentences, self._threads(), _SENTENCES_PER_REPORT, cache)
            if tokens <= documents and sum(" " in str(word) for word in counts) > len(counts) / 2:
                warnings.warn("each text is a list of one token; pass the strings themselves", stacklevel=4)
            words = by_count({word: count for word, count in counts.items() if count >= least})
            if not words:
                raise ValueError(f"no word occurs min_count={least} times" if counts else "the corpus is empty")
            vocabulary = {word: column for column, word in enumerate(words[:most])}
            columns = number_words(cache.words, vocabulary, False)
            yield (
                Lexicon({word: counts[word] for word in vocabulary}, tokenizer),
                (Block(columns.take(ids), ends) for ids, ends in cache.read()),
            )

    def _adopt(self, lexicon: Lexicon, **learned: Any) -> None:
        """Set all that `fit` has learned in one step, so that an interrupted `fit` changes nothing."""
        vocabulary = {word: column for column, word in enumerate(lexicon.counts)}
        vars(self).update(learned, words_=list(vocabulary), vocabulary_=vocabulary, tokenizer_=lexicon.tokenizer)

    def _splitter(self) -> Split:
        self._check_fitted()
        return _split_with(vars(self).get("tokenizer_"))  # which the first release did not have

    def _count(self, corpus: Corpus) -> Any:
        sentences = split_strings(corpus, self._splitter())
        words: dict[Any, int] = {}
        blocks = list(read_blocks(sentences, words, self._threads(), grow=True))
        columns = self._columns_of(words)
        return count_matrix((Block(columns.take(ids), ends) for ids, ends in blocks), len(self.words_))

    def _columns_of(self, words: Iterable[Any]) -> np.ndarray:
        """Return each word's column, or -1.

        A tokenizer has normalised the vocabulary, so other tokens are normalised too.
        """
        if vars(self).get("tokenizer_") is not None:
            words = (known_spelling(word, self.vocabulary_) for word in words)
        return number_words(list(words), self.vocabulary_, False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the word of each column, as scikit-learn expects."""
        self._check_fitted()
        return np.fromiter(self.words_, object, len(self.words_))

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if "words_" in state:
            self.vocabulary_ = {word: column for column, word in enumerate(self.words_)}
