"""Similarity queries."""

import logging
import numbers
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..utils._aliases import also_accepts
from ..utils._checks import whole_number
from ..utils._iteration import grouper
from ..utils._linalg import argsort, divide_by_norms, row_norms, unitvec
from ._search import QUERIES_AT_ONCE, best_rows
from ._store import VectorStore

logger = logging.getLogger(__name__)

Neighbours = list[tuple[Any, float]]


def cosmul(positive: Iterable[np.ndarray], negative: Iterable[np.ndarray]) -> np.ndarray:
    """Levy and Goldberg's 3CosMul, from each term's cosines."""
    numerator = np.prod([(1 + cosines) / 2 for cosines in positive], axis=0)
    return numerator / (np.prod([(1 + cosines) / 2 for cosines in negative], axis=0) + 1e-6)


class SimilarityQueries(VectorStore):
    """The part of `KeyedVectors` that compares vectors. Similarity means cosine, and is 0 for a zero vector."""

    def get_mean_vector(
        self,
        keys: Any,
        weights: Any = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """The weighted sum of keys' vectors and plain arrays, divided by the sum of the absolute weights."""
        if len(keys) == 0:
            raise ValueError("cannot compute a mean with no input")
        weights = np.ones(len(keys)) if weights is None else np.asarray(list(weights), np.float64)
        if len(weights) != len(keys):
            raise ValueError(f"there are {len(weights)} weights for {len(keys)} keys")
        mean = np.zeros(self.vector_size, np.result_type(self.vectors, np.float32))
        total_weight = 0.0
        for key, weight in zip(keys, weights, strict=True):
            if isinstance(key, np.ndarray) or key in self or not ignore_missing:
                mean += weight * self._vector_of(key, pre_normalize)
                total_weight += abs(float(weight))
        mean /= total_weight or 1
        return unitvec(mean) if post_normalize else mean

    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: int | None = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
    ) -> Any:
        """The `topn` (key, similarity) pairs nearest to the sum of `positive` less the sum of `negative`.

        Each term is a key, an array or a (term, weight) pair, and the keys are left out of the answer. Only
        rows `clip_start` to `clip_end`, or the first `restrict_vocab`, are searched. With ``topn=None`` the
        result is the array of all their similarities.
        """
        if topn is not None and whole_number("topn", topn) < 1:
            return []
        query, own_rows = self._query(positive, negative)
        if indexer is not None and topn is not None:
            return indexer.most_similar(query, topn)
        rows = self._searched_rows(restrict_vocab, clip_start, clip_end)
        return self._best(self._cosines(query, rows), rows, own_rows, topn)

    def most_similar_batch(
        self,
        positive: Iterable[Any],
        negative: Iterable[Any] | None = None,
        topn: int = 10,
        restrict_vocab: int | None = None,
    ) -> list[Neighbours]:
        """``most_similar(positive[i], negative[i], ...)`` for each i, many times faster than a loop.

        So `positive` may be a list of keys, a matrix with a query in each row, or a list of lists of terms.
        """
        if self._is_one_key(positive) or (negative is not None and self._is_one_key(negative)):
            raise TypeError("most_similar_batch takes lists of queries; for one query, use most_similar")
        positive = list(positive)
        negative = [None] * len(positive) if negative is None else list(negative)
        if len(negative) != len(positive):
            raise ValueError(f"there are {len(negative)} negative queries for {len(positive)} positive ones")
        topn, searched = whole_number("topn", topn), len(self._searched_rows(restrict_vocab))
        if topn < 1 or not searched:
            return [[] for _ in positive]
        answers = []
        for group in grouper(map(self._query, positive, negative), QUERIES_AT_ONCE):
            queries, own_rows = zip(*group, strict=True)
            wanted = topn + max(map(len, own_rows)) + self._unlisted_rows()
            found = best_rows(np.array(queries), np.asarray(self.vectors[:searched]), self._norms()[:searched], wanted)
            for rows, cosines, own in zip(*found, own_rows, strict=True):
                answers.append(self._neighbours(rows[cosines > -np.inf], cosines[cosines > -np.inf], own)[:topn])
        return answers

    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """Like `most_similar`, but multiplies and divides similarities, so that no one term dominates."""
        if topn is not None and whole_number("topn", topn) < 1:
            return []
        positive, negative = self._terms(positive), self._terms(negative)
        if not positive:
            raise ValueError("cannot compute a similarity with no positive input")
        rows = self._searched_rows(restrict_vocab)
        scores = cosmul(*([self._cosines(self._vector_of(t, True), rows) for t in ts] for ts in (positive, negative)))
        return self._best(scores, rows, self._rows_of(positive + negative), topn)

    def similar_by_word(self, word: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        """`most_similar` for one word."""
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_key(self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        """`most_similar` for one key."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_vector(self, vector: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        """`most_similar` for one vector."""
        return self.most_similar([np.asarray(vector)], topn=topn, restrict_vocab=restrict_vocab)

    @also_accepts(entity1="w1", entity2="w2")
    def similarity(self, w1: Any, w2: Any) -> Any:
        """The similarity of two keys."""
        return np.dot(unitvec(self[w1]), unitvec(self[w2]))

    @also_accepts(entity1="w1", entity2="w2")
    def distance(self, w1: Any, w2: Any) -> Any:
        """One minus the similarity of two keys."""
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Iterable[Any] = ()) -> np.ndarray:
        """The distance from a key or a vector to each of `other_words`, or to every key."""
        is_key = self._is_one_key(word_or_vector)
        vector = self._vector_of(word_or_vector if is_key else np.asarray(word_or_vector), False)
        others = list(other_words)
        return 1 - self.cosine_similarities(vector, self[others] if others else self.vectors)

    @staticmethod
    def cosine_similarities(vector_1: Any, vectors_all: Any) -> np.ndarray:
        """The similarity of one vector to each row of a matrix."""
        matrix = np.asarray(vectors_all)
        return divide_by_norms(matrix @ unitvec(np.asarray(vector_1)), row_norms(matrix))

    def n_similarity(self, ws1: Sequence[Any], ws2: Sequence[Any]) -> Any:
        """The similarity of the mean vectors of two lists of keys. Unknown keys are skipped."""
        if len(ws1) == 0 or len(ws2) == 0:
            raise ZeroDivisionError("at least one of the lists is empty")
        return np.dot(*(self.get_mean_vector(keys, pre_normalize=False, post_normalize=True) for keys in (ws1, ws2)))

    @also_accepts(entity1="key1", entity2="key2")
    def closer_than(self, key1: Any, key2: Any) -> list[Any]:
        """The keys that are closer to `key1` than `key2` is."""
        distances, own_row = self.distances(key1), self.get_index(key1)
        rows = self._filled_rows()
        closer = rows[(distances[rows] < distances[self.get_index(key2)]) & (rows != own_row)]
        return [self.index_to_key[row] for row in closer]

    @also_accepts(entity1="key1", entity2="key2")
    def rank(self, key1: Any, key2: Any) -> int:
        """The place of `key2` among the neighbours of `key1`, from 1."""
        return len(self.closer_than(key1, key2)) + 1

    @also_accepts(entity1="key1", entities_list="keys_list")
    def most_similar_to_given(self, key1: Any, keys_list: Iterable[Any]) -> Any:
        """The one of `keys_list` that is nearest to `key1`."""
        return max(keys_list, key=lambda key: self.similarity(key1, key))

    def rank_by_centrality(self, words: Iterable[Any], use_norm: bool = True) -> list[tuple[Any, Any]]:
        """(score, word) pairs, from the most to the least like the words' mean. Unknown words are skipped."""
        words = list(words)
        known = [word for word in words if word in self]
        if len(known) < len(words):
            logger.warning("ignoring words that have no vector: %s", [word for word in words if word not in self])
        if not known:
            raise ValueError("cannot select a word from an empty list")
        vectors = np.array([self.get_vector(word, use_norm) for word in known], np.float32)
        pairs = list(zip(vectors @ self.get_mean_vector(vectors, post_normalize=True), known, strict=True))
        return sorted(pairs, key=lambda pair: (pair[0], str(pair[1])), reverse=True)

    def doesnt_match(self, words: Iterable[Any]) -> Any:
        """The word that is least like the others."""
        return self.rank_by_centrality(words)[-1][1]

    def relative_cosine_similarity(self, wa: Any, wb: Any, topn: int = 10) -> float:
        """The similarity of two words, divided by the summed similarities of `wa`'s nearest neighbours."""
        neighbours = self.similar_by_word(wa, topn)
        if not neighbours:
            raise ValueError(f"{wa!r} has no neighbours to compare with")
        return float(self.similarity(wa, wb)) / sum(similarity for _, similarity in neighbours)

    def _terms(self, terms: Any) -> list[Any]:
        if terms is None:
            return []
        is_vector = isinstance(terms, np.ndarray) and terms.ndim == 1 and terms.dtype.kind not in "USO"
        return [terms] if is_vector or self._is_one_key(terms) else list(terms)

    def _vector_of(self, term: Any, norm: bool) -> np.ndarray:
        if not isinstance(term, np.ndarray):
            return self.get_vector(term, norm)
        if term.shape != (self.vector_size,):
            raise ValueError(f"expected a vector of size {self.vector_size}, not an array of shape {term.shape}")
        return term

    def _rows_of(self, terms: Iterable[Any]) -> set[int]:
        return {self.get_index(term) for term in terms if not isinstance(term, np.ndarray)}

    def _query(self, positive: Any, negative: Any) -> tuple[np.ndarray, set[int]]:
        """The unit vector to search for, and the rows of the keys that it was made from."""
        terms, weights = [], []
        for side, weight in ((positive, 1.0), (negative, -1.0)):
            for term in self._terms(side):
                is_bare = isinstance(term, np.ndarray) or self._is_one_key(term)
                if not is_bare and (len(term) != 2 or not isinstance(term[1], numbers.Real)):
                    raise TypeError(f"a term must be a key, an array or a (term, weight) pair, not {term!r:.80}")
                terms.append(term if is_bare else term[0])
                weights.append(weight if is_bare else term[1])
        return self.get_mean_vector(terms, weights, post_normalize=True, ignore_missing=False), self._rows_of(terms)

    def _searched_rows(self, restrict_vocab: int | None, clip_start: int = 0, clip_end: int | None = None) -> range:
        self._check_rows()
        if restrict_vocab:
            return range(len(self))[: whole_number("restrict_vocab", restrict_vocab, 0)]
        return range(len(self))[clip_start : clip_end or None]

    def _cosines(self, unit_vectors: np.ndarray, rows: range) -> np.ndarray:
        """The similarity of a unit vector, or of each in a matrix, to each of these rows."""
        searched = slice(rows.start, rows.stop)
        dtype = np.result_type(self.vectors, np.float32)
        products = unit_vectors.astype(dtype, copy=False) @ np.asarray(self.vectors[searched]).T
        return divide_by_norms(products, self._norms()[searched])

    def _best(self, scores: np.ndarray, rows: range, own_rows: set[int], topn: int | None) -> Any:
        if topn is None:
            return scores
        places = argsort(scores, int(topn) + len(own_rows) + self._unlisted_rows(), reverse=True)
        return self._neighbours(places + rows.start, scores[places], own_rows)[: int(topn)]

    def _unlisted_rows(self) -> int:
        return max(len(self) - len(self.key_to_index), 0)

    def _neighbours(self, rows: np.ndarray, scores: np.ndarray, own_rows: set[int]) -> Neighbours:
        keys = self.index_to_key
        return [
            (keys[row], score)
            for row, score in zip(rows.tolist(), scores.tolist(), strict=True)
            if row not in own_rows and keys[row] in self.key_to_index
        ]
