"""A document as its words' counts, weighted by how few documents have them."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._estimators import TextTransformer
from .._support import also_accepts, quoted, real_number
from ..corpus import Corpus
from ..formats import fields
from ._counter import WordCounter
from ._sparse import count_matrix, largest

_POWERS = {"l1": 1, "l2": 2}


@dataclass(kw_only=True, eq=False, repr=False)
class Tfidf(WordCounter, TextTransformer, saved_name="Tfidf"):
    """Turns documents into TF-IDF vectors.

    A word's count in a document is multiplied by idf = log(N / df), where df of the N documents contain the word. To
    match gensim's defaults, pass ``base=2, norm="l2"``. To match scikit-learn's, pass ``smooth=True, add=1,
    norm="l2"``.

    Args:
        smooth: Whether to add 1 to both N and df, as if one more document contained every word.
        add: A constant that is added to idf. With 0, a word that is in every document gets the weight 0.
        base: The base of the logarithm.
        norm: "l2" or "l1" scales each document's vector to length 1.

    Attributes:
        idf_: The weight of each word in `words_`.
    """

    smooth: bool = False
    add: float = 0.0
    base: float = math.e
    norm: str | None = None
    idf_: np.ndarray = field(init=False)

    __module__ = "w2vlite.classic"
    _saved_fields = WordCounter._saved_fields | fields("smooth add base norm idf_")

    @also_accepts(X="corpus")
    def fit(self, corpus: Corpus, y: None = None) -> "Tfidf":
        """Learn the words and their weights. Each sentence of the corpus is a document. `y` is ignored."""
        self._fit(corpus)
        return self

    @also_accepts(X="corpus")
    def transform(self, corpus: Corpus) -> Any:
        """Return a row for each document. Unknown words are left out."""
        return self._as_output(self._weigh(self._count(corpus)), corpus)

    @also_accepts(X="corpus")
    def fit_transform(self, corpus: Corpus, y: None = None) -> Any:
        """Fit and transform, reading the corpus only once."""
        return self._as_output(self._weigh(self._fit(corpus)), corpus)

    def top_words(self, document: Any, topn: int | None = 10) -> list[tuple[Any, float]]:
        """Return the words with the highest weights in one document, as (word, weight) pairs."""
        return largest(self._weigh(self._count([document])), 0, self.words_, topn)

    def _fit(self, corpus: Corpus) -> Any:
        extra, add = real_number("smooth", self.smooth, 0), real_number("add", self.add)
        if real_number("base", self.base) <= 1:
            raise ValueError(f"base must be above 1, not {self.base}")
        self._power()
        with self._fitting(corpus) as (lexicon, blocks):
            counts = count_matrix(blocks, len(lexicon.counts))
            documents = np.bincount(counts.indices, minlength=len(lexicon.counts))
        self._adopt(lexicon, idf_=np.log((counts.shape[0] + extra) / (documents + extra)) / math.log(self.base) + add)
        return counts

    def _power(self) -> int | None:
        if self.norm not in (None, *_POWERS):
            raise ValueError(f"norm must be None, 'l1' or 'l2', not {quoted(self.norm)}")
        return _POWERS[self.norm] if self.norm else None

    def _weigh(self, counts: Any) -> Any:
        counts.data *= self.idf_[counts.indices]
        counts.eliminate_zeros()
        if power := self._power():
            counts.data /= np.repeat(abs(counts).power(power).sum(axis=1) ** (1 / power), np.diff(counts.indptr))
        return counts
