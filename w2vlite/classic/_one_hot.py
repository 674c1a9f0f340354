"""A word as a single 1 among zeros."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimators import TextTransformer
from .._support import also_accepts
from ..corpus import Corpus, tokens_of
from ._counter import WordCounter
from ._sparse import count_matrix, entries, from_rows


@dataclass(kw_only=True, eq=False, repr=False)
class OneHot(WordCounter, TextTransformer, saved_name="OneHot"):
    """Turns words into one-hot vectors, and sentences into binary bags of words."""

    __module__ = "w2vlite.classic"

    @also_accepts(X="corpus")
    def fit(self, corpus: Corpus, y: None = None) -> "OneHot":
        """Give each word of the corpus a column. `y` is ignored."""
        with self._fitting(corpus) as (lexicon, _):
            self._adopt(lexicon)
        return self

    def encode(self, tokens: Any) -> Any:
        """Return a one-hot row for each token of a word or a sentence. The row of an unknown word is all zeros."""
        self._check_fitted()
        is_one_word = isinstance(tokens, int | np.integer) or (isinstance(tokens, str) and tokens in self.vocabulary_)
        columns = self._columns_of([tokens] if is_one_word else tokens_of(tokens, self._splitter()))
        known = columns[columns >= 0]
        return from_rows(np.ones(len(known)), known, columns >= 0, len(self.words_))

    def decode(self, rows: Any) -> list[Any]:
        """Return the word of each one-hot row, or None for a row of zeros. This is the inverse of `encode`."""
        bags = self.inverse_transform(rows)
        if crowded := [row for row, bag in enumerate(bags) if len(bag) > 1]:
            raise ValueError(f"row {crowded[0]} has {len(bags[crowded[0]])} words; inverse_transform reads such rows")
        return [bag[0] if bag else None for bag in bags]

    @also_accepts(X="corpus")
    def transform(self, corpus: Corpus) -> Any:
        """Return a row for each sentence, with a 1 for each known word in it."""
        return self._as_output(self._count(corpus).sign(), corpus)

    @also_accepts(X="corpus")
    def fit_transform(self, corpus: Corpus, y: None = None) -> Any:
        """Fit and transform, reading the corpus only once."""
        with self._fitting(corpus) as (lexicon, blocks):
            bags = count_matrix(blocks, len(lexicon.counts)).sign()
        self._adopt(lexicon)
        return self._as_output(bags, corpus)

    def inverse_transform(self, rows: Any) -> list[list[Any]]:
        """Return the words of each row, in the order of the columns. The rows may be sparse or dense."""
        from scipy import sparse

        self._check_fitted()
        table = rows if sparse.issparse(rows) else np.asarray(rows, np.float64)
        if table.ndim not in (1, 2) or table.shape[-1] != len(self.words_):
            raise ValueError(f"the rows must have {len(self.words_)} columns, not the shape {table.shape}")
        marks = sparse.csr_array(table.reshape((-1, len(self.words_))) != 0).sorted_indices()
        return [[self.words_[column] for column in entries(marks, row)[0]] for row in range(marks.shape[0])]
