"""What the representations with a column for each word share."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._estimators import Configured
from .._native.text import number_words
from .._support import check_workers, thread_count, whole_number
from ..corpus import Block, Corpus, IdCache, count_words, read_blocks, split_strings
from ..formats import Stored, fields
from ._sparse import count_matrix

_SENTENCES_PER_REPORT = 100_000

SHARED_SETTINGS = """
A corpus is a reader, or any iterable of token lists or of strings, which are split at white space. It is read once.

The settings of every counting method:
    min_count: Rarer words get no column.
    max_words: Only so many of the commonest words get one.
    workers: The most threads to use; -1 for all cores.

After `fit`, `words_` lists the columns' words by falling count, and `vocabulary_` maps each to its column.
"""


@dataclass(kw_only=True, eq=False, repr=False)
class WordCounter(Configured, Stored):
    """Chooses the words, and reads corpora as their columns."""

    min_count: int = 1
    max_words: int | None = None
    workers: int = -1
    words_: list[Any] = field(init=False)
    vocabulary_: dict[Any, int] = field(init=False)

    _shared_settings = SHARED_SETTINGS
    _saved_fields = Stored._saved_fields | fields("min_count max_words workers words_")
    _unsaved_fields = ("vocabulary_",)

    def _threads(self) -> int:
        return thread_count(check_workers(self.workers))

    @contextlib.contextmanager
    def _fitting(self, corpus: Corpus) -> Iterator[tuple[dict[Any, int], Iterator[Block]]]:
        """Give the corpus's words with their counts, and its sentences as columns."""
        least = whole_number("min_count", self.min_count, 0)
        most = None if self.max_words is None else whole_number("max_words", self.max_words, 1)
        with contextlib.closing(IdCache()) as cache:
            counts = count_words(split_strings(corpus), self._threads(), _SENTENCES_PER_REPORT, cache).counts
            words = sorted((word for word in counts if counts[word] >= least), key=counts.__getitem__, reverse=True)
            if not words:
                raise ValueError(f"no word occurs min_count={least} times" if counts else "the corpus is empty")
            vocabulary = {word: column for column, word in enumerate(words[:most])}
            columns = number_words(cache.words, vocabulary, False)
            yield (
                {word: counts[word] for word in vocabulary},
                (Block(columns.take(ids), ends) for ids, ends in cache.read()),
            )

    def _adopt(self, words: dict[Any, int], **learned: Any) -> None:
        """Set all that `fit` has learned in one step, so that an interrupted `fit` changes nothing."""
        vars(self).update(learned, words_=list(words), vocabulary_=dict(zip(words, range(len(words)), strict=True)))

    def _count(self, corpus: Corpus) -> Any:
        self._check_fitted()
        return count_matrix(read_blocks(split_strings(corpus), self.vocabulary_, self._threads()), len(self.words_))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """`words_`, as scikit-learn asks for them."""
        self._check_fitted()
        return np.fromiter(self.words_, object, len(self.words_))

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if "words_" in state:
            self.vocabulary_ = {word: column for column, word in enumerate(self.words_)}
