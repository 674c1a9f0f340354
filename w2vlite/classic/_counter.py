"""Counts words in sparse rows, for one-hot vectors and TF-IDF."""

import contextlib
import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from .._estimators import Estimator, TextTransformer
from .._native.text import number_words
from .._support import quoted, real_number, whole_number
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
    regroup,
    split_at_spaces,
    split_strings,
    splitter,
    tokens_of,
)
from ..formats import fields
from ..vectors import argsort

_TOKENS_AT_ONCE = 1 << 20
_SENTENCES_PER_REPORT = 100_000
_POWERS = {"l1": 1, "l2": 2}


def from_rows(values: np.ndarray, columns: np.ndarray, lengths: np.ndarray, width: int) -> Any:
    """Return a CSR array from the entries of all its rows, and the number in each."""
    starts = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32 if len(values) < 2**31 else np.int64)
    return sparse.csr_array((values, columns, starts), shape=(len(lengths), width))


def stack(parts: Iterable[tuple[np.ndarray, np.ndarray, np.ndarray]], width: int) -> Any:
    """Build one CSR array from several parts, each in the form that `from_rows` takes."""
    nothing = np.zeros(0), np.zeros(0, np.int32), np.zeros(0, np.int64)
    values, columns, lengths = map(np.concatenate, zip(nothing, *parts, strict=True))
    return from_rows(values, columns, lengths, width)


def count_matrix(blocks: Iterable[Block], width: int) -> Any:
    """Return how often each word occurs in each sentence."""

    def count(block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        known = np.flatnonzero(block.ids >= 0)
        lengths = np.diff(known.searchsorted(block.ends), prepend=0)
        rows = from_rows(np.ones(len(known)), block.ids[known], lengths, width)
        rows.sum_duplicates()
        return rows.data, rows.indices, np.diff(rows.indptr)

    return stack(map(count, regroup(blocks, _TOKENS_AT_ONCE)), width)


def entries(matrix: Any, row: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a row's columns and values."""
    part = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[part], matrix.data[part]


def largest(matrix: Any, row: int, words: list[Any], topn: int | None) -> list[tuple[Any, float]]:
    """Return a row's largest entries, as (word, value)."""
    columns, values = entries(matrix, row)
    order = argsort(values, None if topn is None else whole_number("topn", topn, 0), reverse=True)
    return [(words[columns[at]], float(values[at])) for at in order]


def _split_with(tokenizer: Any) -> Split:
    """Return the function that splits texts. Without a tokenizer, text is not normalised, like the fitted tokens."""
    return split_at_spaces if tokenizer is None else splitter(tokenizer)


@dataclass(kw_only=True, eq=False, repr=False)
class WordCounter(Estimator):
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

    _shared_settings = __doc__
    _saved_fields = Estimator._saved_fields | fields("min_count max_words tokenizer workers words_ tokenizer_")
    _unsaved_fields = ("vocabulary_",)

    @contextlib.contextmanager
    def _fitting(self, corpus: Corpus) -> Iterator[tuple[dict[Any, int], Iterator[Block], dict[str, Any]]]:
        """Yield the counts of the columns' words, the sentences as column numbers, and a dict for what is learned.

        The attributes in that dict are set in one step at the end, so that an interrupted `fit` changes nothing.
        """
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
            words = by_count({word: count for word, count in counts.items() if count >= least})[:most]
            if not words:
                raise ValueError(f"no word occurs min_count={least} times" if counts else "the corpus is empty")
            vocabulary = {word: column for column, word in enumerate(words)}
            learned = {"words_": words, "vocabulary_": vocabulary, "tokenizer_": tokenizer}
            columns = number_words(cache.words, vocabulary, False)
            blocks = (Block(columns.take(ids), ends) for ids, ends in cache.read())
            yield {word: counts[word] for word in words}, blocks, learned
        self.__dict__.update(learned)

    def _count(self, corpus: Corpus) -> Any:
        self._check_fitted()
        sentences = split_strings(corpus, _split_with(self.tokenizer_))
        words: dict[Any, int] = {}
        blocks = list(read_blocks(sentences, words, self._threads(), grow=True))
        columns = self._columns_of(words)
        return count_matrix((Block(columns.take(ids), ends) for ids, ends in blocks), len(self.words_))

    def _columns_of(self, words: Iterable[Any]) -> np.ndarray:
        """Return each word's column, or -1. If a tokenizer normalised the vocabulary, the words are normalised too."""
        if self.tokenizer_ is not None:
            words = (known_spelling(word, self.vocabulary_) for word in words)
        return number_words(list(words), self.vocabulary_, False)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the word of each column, as scikit-learn expects. `input_features` is ignored."""
        self._check_fitted()
        return np.fromiter(self.words_, object, len(self.words_))

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if "words_" in state:
            self.vocabulary_ = {word: column for column, word in enumerate(self.words_)}


@dataclass(kw_only=True, eq=False, repr=False)
class OneHot(WordCounter, TextTransformer, saved_name="OneHot"):
    """Turns words into one-hot vectors, and sentences into binary bags of words."""

    __module__ = "w2vlite.classic"

    def fit(self, corpus: Corpus, y: None = None) -> "OneHot":
        """Give each word of the corpus a column. `y` is ignored."""
        with self._fitting(corpus):
            return self

    def encode(self, tokens: Any) -> Any:
        """Return a one-hot row for each token of a word or a sentence. The row of an unknown word is all zeros."""
        self._check_fitted()
        is_one_word = isinstance(tokens, int | np.integer) or (isinstance(tokens, str) and tokens in self.vocabulary_)
        columns = self._columns_of([tokens] if is_one_word else tokens_of(tokens, _split_with(self.tokenizer_)))
        known = columns[columns >= 0]
        return from_rows(np.ones(len(known)), known, columns >= 0, len(self.words_))

    def decode(self, rows: Any) -> list[Any]:
        """Return the word of each one-hot row, or None for a row of zeros. This is the inverse of `encode`."""
        bags = self.inverse_transform(rows)
        if crowded := [row for row, bag in enumerate(bags) if len(bag) > 1]:
            raise ValueError(f"row {crowded[0]} has {len(bags[crowded[0]])} words; inverse_transform reads such rows")
        return [bag[0] if bag else None for bag in bags]

    def transform(self, corpus: Corpus) -> Any:
        """Return a row for each sentence, with a 1 for each known word in it."""
        return self._as_output(self._count(corpus).sign(), corpus)

    def fit_transform(self, corpus: Corpus, y: None = None) -> Any:
        """Fit and transform, reading the corpus only once. `y` is ignored."""
        with self._fitting(corpus) as (words, blocks, _):
            bags = count_matrix(blocks, len(words)).sign()
        return self._as_output(bags, corpus)

    def inverse_transform(self, rows: Any) -> list[list[Any]]:
        """Return the words of each row, in the order of the columns. The rows may be sparse or dense."""
        self._check_fitted()
        table = rows if sparse.issparse(rows) else np.asarray(rows, np.float64)
        if table.ndim not in (1, 2) or table.shape[-1] != len(self.words_):
            raise ValueError(f"the rows must have {len(self.words_)} columns, not the shape {table.shape}")
        marks = sparse.csr_array(table.reshape((-1, len(self.words_))) != 0).sorted_indices()
        return [[self.words_[column] for column in entries(marks, row)[0]] for row in range(marks.shape[0])]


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

    __module__ = "w2vlite.classic"
    _saved_fields = WordCounter._saved_fields | fields("smooth add base norm idf_")

    def fit(self, corpus: Corpus, y: None = None) -> "Tfidf":
        """Learn the words and their weights. Each sentence of the corpus is a document. `y` is ignored."""
        self._fit(corpus)
        return self

    def transform(self, corpus: Corpus) -> Any:
        """Return a row for each document. Unknown words are left out."""
        return self._as_output(self._weigh(self._count(corpus)), corpus)

    def fit_transform(self, corpus: Corpus, y: None = None) -> Any:
        """Fit and transform, reading the corpus only once. `y` is ignored."""
        return self._as_output(self._weigh(self._fit(corpus)), corpus)

    def top_words(self, document: Any, topn: int | None = 10) -> list[tuple[Any, float]]:
        """Return one document's `topn` words with the highest weights, or with None all, as (word, weight) pairs."""
        return largest(self._weigh(self._count([document])), 0, self.words_, topn)

    def _fit(self, corpus: Corpus) -> Any:
        extra, add = real_number("smooth", self.smooth, 0), real_number("add", self.add)
        if real_number("base", self.base) <= 1:
            raise ValueError(f"base must be above 1, not {self.base}")
        self._power()  # This checks `norm` before the corpus is read.
        with self._fitting(corpus) as (words, blocks, learned):
            counts = count_matrix(blocks, len(words))
            documents = np.bincount(counts.indices, minlength=len(words))
            learned["idf_"] = np.log((counts.shape[0] + extra) / (documents + extra)) / math.log(self.base) + add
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
