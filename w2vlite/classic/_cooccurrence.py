"""Represents a word by the counts of the words near it."""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse.linalg import svds

from .._native.text import Neighbours
from .._support import map_in_order, one_of, quoted, real_number, whole_number
from ..corpus import Block, Corpus, regroup, window_sides
from ..formats import fields
from ..vectors import KeyedVectors
from ._counter import WordCounter, from_rows, largest, stack

_WEIGHTS = {
    "plain": lambda distances, reach: np.ones_like(distances),
    "harmonic": lambda distances, reach: 1 / distances,
    "linear": lambda distances, reach: (reach + 1 - distances) / max(reach, 1),
}
_TOKENS_AT_ONCE = 1 << 25  # counting takes about 16 bytes for each
_ENTRIES_AT_ONCE = 1 << 22
# Up to this size a full SVD is quick, and unlike ARPACK it copes with a matrix of low rank.
_DENSE_WORDS = 500


@dataclass(kw_only=True, eq=False, repr=False)
class Cooccurrence(WordCounter, saved_name="Cooccurrence"):
    """Counts how often words occur near each other in a sentence.

    A word that is too rare to get a column still counts towards the distance between other words.

    Args:
        window: The number of context words on each side, or a pair (left, right).
        weighting: How much a neighbour at distance d counts. "plain" counts 1, "harmonic" counts 1 / d as in GloVe,
            and "linear" counts (window + 1 - d) / window, which matches word2vec's shrinking windows.

    Attributes:
        matrix_: The counts, with a row for each word and a column for each context word. The matrix is symmetric
            if both sides of the window are equal.
        word_counts_: How often each word in `words_` occurs.
    """

    window: int | tuple[int, int] = field(default=5, kw_only=False)
    weighting: str = "plain"

    __module__ = "w2vlite.classic"
    _saved_fields = WordCounter._saved_fields | fields("window weighting matrix_ word_counts_")

    def fit(self, corpus: Corpus, y: None = None) -> "Cooccurrence":
        """Count the co-occurrences in a corpus. `y` is ignored, and exists for scikit-learn's pipelines."""
        sides, weigh = window_sides(self.window), _WEIGHTS[one_of("weighting", self.weighting, _WEIGHTS)]
        with self._fitting(corpus) as (counts, blocks, learned):
            total = None
            for block in regroup(blocks, _TOKENS_AT_ONCE):
                farthest = int(np.diff(block.ends, prepend=0).max())
                left, right = (weigh(np.arange(1.0, min(reach, farthest) + 1), reach) for reach in sides)
                counted = _count_block(block, len(counts), left, right, self._threads())
                total = counted if total is None else total + counted
            learned.update(matrix_=total, word_counts_=np.array(list(counts.values()), np.int64))
        return self

    def count(self, word: Any, context: Any) -> float:
        """Return the weighted count of `context` near `word`."""
        row, column = self._column_of(word), self._column_of(context)
        return float(self.matrix_[row, column])

    def neighbours(self, word: Any, topn: int | None = 10) -> list[tuple[Any, float]]:
        """Return the `topn` most frequent context words of `word`, or with None all, as (word, count) pairs."""
        row = self._column_of(word)
        return largest(self.matrix_, row, self.words_, topn)

    def ppmi(self, smoothing: float = 1.0) -> Any:
        """Return the matrix of positive pointwise mutual information (PPMI).

        Each cell is log(P(word, context) / (P(word) P(context))), or 0 if that is negative. The context counts are
        first raised to the power `smoothing`; a value below 1 lowers the scores of rare context words.
        """
        self._check_fitted()
        counts, contexts = self.matrix_, self.matrix_.sum(axis=0)
        contexts = np.where(contexts > 0, contexts ** real_number("smoothing", smoothing, 0, 1), 0)
        scores = counts.copy()
        scores.data *= contexts.sum()
        scores.data /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        scores.data /= contexts[counts.indices]
        np.log(np.maximum(scores.data, 1, out=scores.data), out=scores.data)
        scores.eliminate_zeros()
        return scores

    def to_vectors(self, vector_size: int = 100, *, smoothing: float = 0.75, power: float = 0.5) -> KeyedVectors:
        """Return dense word vectors, from a truncated SVD of the PPMI matrix.

        Args:
            vector_size: The number of dimensions to keep.
            smoothing: The power that the context counts are raised to, as in `ppmi`.
            power: The vectors are the left singular vectors, scaled by the singular values raised to this power.
        """
        size, power = whole_number("vector_size", vector_size, 1), real_number("power", power, 0, 1)
        self._check_fitted()
        if size > len(self.words_):
            raise ValueError(f"vector_size={size} is more than the {len(self.words_)} words can fill")
        directions, strengths = _leading_components(self.ppmi(smoothing), size)
        vectors = KeyedVectors._from_rows(list(self.words_), np.ascontiguousarray(directions * strengths**power))
        vectors.expandos["count"] = self.word_counts_.copy()
        return vectors

    def _column_of(self, word: Any) -> int:
        self._check_fitted()
        if (column := int(self._columns_of([word])[0])) < 0:
            raise KeyError(f"{quoted(word)} is not in the vocabulary")
        return column

    def _saved_state(self) -> dict[str, Any]:
        state = super()._saved_state()
        if "matrix_" in state:
            state["matrix_"] = self.matrix_.data, self.matrix_.indices, np.diff(self.matrix_.indptr)
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if "matrix_" in state:
            values, columns, lengths = vars(self)["matrix_"]
            self.matrix_ = from_rows(values, columns, lengths, len(self.words_))
            self.matrix_.check_format()  # SciPy trusts its indices


def _count_block(block: Block, words: int, left: np.ndarray, right: np.ndarray, threads: int) -> Any:
    neighbours = Neighbours(*block, words, left, right)
    parts = np.cumsum(neighbours.most_entries(0, words)) // _ENTRIES_AT_ONCE
    bounds = itertools.pairwise([0, *(np.flatnonzero(np.diff(parts)) + 1).tolist(), words])
    return stack(map_in_order(lambda rows: neighbours.rows(*rows), bounds, threads, 64, neighbours.stop), words)


def _leading_components(matrix: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a square matrix's first left singular vectors, as columns, and their singular values."""
    if not matrix.nnz:
        raise ValueError("no two words meet more often than by chance, so there is nothing to make vectors of")
    matrix, size = matrix.astype(np.float32), matrix.shape[0]
    if size <= max(_DENSE_WORDS, 2 * count):
        directions, strengths, _ = np.linalg.svd(matrix.toarray())
    else:
        start = np.random.default_rng(0).normal(size=size).astype(np.float32)
        directions, strengths, _ = svds(matrix, count, v0=start, tol=1e-2)  # svds squares the tolerance
    order = np.argsort(-strengths, kind="stable")[:count]
    return directions[:, order], strengths[order]
