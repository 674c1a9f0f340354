"""The public class: a store of vectors with its similarity queries, evaluations and vector files."""

import logging
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._support import Source, also_accepts, base_name, error_of, matched, name_of, real_number, whole_number
from ..formats import read_counts, read_vectors
from . import _evaluation
from ._alignment import aligned
from ._batches import answer, answer_in_groups, as_pairs, as_two_arrays
from ._export import write_word2vec_format
from ._filters import Filter
from ._index import VectorIndex
from ._linalg import row_cosines, unitvec
from ._movers import movers_distance
from ._queries import Queries, check_finite, list_queries, list_terms, row_of, vector_of, weigh_terms
from ._search import Search, cosmul, unused_rows
from ._sessions import evaluate_sessions
from ._store import VectorStore, key_tables

logger = logging.getLogger(__name__)


class KeyedVectors(VectorStore, saved_name="KeyedVectors"):
    """A mapping from keys, usually words, to vectors, with similarity queries.

    Similarity always means cosine similarity, and is 0 for a zero vector. `count` reserves rows for `add_vector`.
    """

    __module__ = "w2vlite.models.keyedvectors"  # the path that pickles name, so that this module is free to move
    log_accuracy = staticmethod(_evaluation.log_accuracy)
    log_evaluate_word_pairs = staticmethod(_evaluation.log_word_pairs)

    @classmethod
    def _from_rows(cls, keys: list[Any], vectors: np.ndarray) -> Any:
        """Make a store of these rows. Their counts are unknown, so they get falling ones, which keep their order."""
        built = cls(vectors.shape[1], 0, dtype=vectors.dtype)
        built._begin_replacement(vectors=vectors, **key_tables(keys)).commit()
        built.expandos["count"] = np.arange(len(keys), 0, -1, dtype=np.int64)
        return built

    def vectors_for_all(self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False) -> Any:
        """Return new `KeyedVectors` with only the known ones of `keys`, in that order.

        With `allow_inference`, a key also counts as known if a vector can be computed for it, as in FastText, or if it
        is a row number.
        """
        keys = dict.fromkeys(keys)
        with self._store_guard.lock:
            known = [key for key in keys if key in (self if allow_inference else self._key_rows)]
            subset = KeyedVectors._from_rows(known, self[known])
            if copy_vecattrs:
                rows = [self.get_index(key, len(self)) for key in known]  # past the end, every attribute is 0
                columns = self._attribute_columns(len(self) + (len(self) in rows))
                subset.expandos.update({attr: column[rows] for attr, column in columns.items()})
        return subset

    def get_mean_vector(
        self,
        keys: Any,
        weights: Any = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """Return the weighted mean of some keys' vectors or plain arrays.

        It divides by the sum of the absolute weights.
        """
        if len(keys) == 0:
            raise ValueError("cannot compute a mean with no input")
        if isinstance(weights, Mapping):
            weights = [weights[key] for key in keys]
        weights = [1.0] * len(keys) if weights is None else list(map(np.float64, weights))
        if len(weights) != len(keys):
            raise ValueError(f"there are {len(weights)} weights for {len(keys)} keys")
        mean = np.zeros(self.vector_size, np.result_type(self._held_rows, np.float32))
        total_weight = 0.0
        for key, weight in zip(keys, weights, strict=True):
            if isinstance(key, np.ndarray) or key in self or not ignore_missing:
                mean += weight * vector_of(self, key, pre_normalize)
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
        *,
        allow: Any = None,
        exclude: Any = None,
        ignore_missing: bool = False,
    ) -> Any:
        """Return the keys that are most similar to the sum of `positive` minus the sum of `negative`.

        Args:
            positive: One term or a list of terms. A term is a key, an array, or a (term, weight) pair. The query's own
                keys are left out of the answer. If the keys are integers, an array of integers is a list of keys.
            negative: Terms to subtract.
            topn: How many results to return. With None, the result is an array of all similarities.
            clip_start: The first row to search.
            clip_end: The row at which the search ends.
            restrict_vocab: Search only this many of the first rows, which are usually the most frequent words.
            indexer: An index from `build_index`, which makes the search approximate and much faster.
            allow: The keys that the answer may contain. It may also be a boolean mask over the rows, or a Series or a
                dict that has a boolean for each key.
            exclude: The keys that the answer must not contain, in any of those forms.
            ignore_missing: Whether to skip unknown keys in the query and the filters, instead of raising `KeyError`.
                A query with no positive term left has an empty answer.

        Returns:
            A list of (key, similarity) pairs, with the most similar first.
        """
        is_filtered = allow is not None or exclude is not None
        if topn is None and is_filtered:
            raise ValueError("topn=None gives every row's similarity, so it cannot go with allow or exclude")
        if topn is not None and whole_number("topn", topn) < 1:
            return []
        with self._store_guard.lock:
            allowed = Filter(self, allow, exclude, ignore_missing).allowed() if is_filtered else None
            if not (weighted := weigh_terms(self, positive, negative, ignore_missing)):
                return []
            terms, weights = map(list, zip(*weighted, strict=True))
            query = check_finite(self.get_mean_vector(terms, weights, post_normalize=True, ignore_missing=False), terms)
            is_foreign = not (topn is None or is_filtered or isinstance(indexer, VectorIndex | None))  # such as Annoy
            search = None if is_foreign else Search(self, restrict_vocab, clip_start, clip_end, allowed)
            own_rows = {row_of(self, term) for term in terms} - {-1}
        if search is None:
            return indexer.most_similar(query, topn)
        if topn is None or (indexer is None and (allowed is None or search.reads_every_row(1))):
            return search.best(search.cosines(query), own_rows, topn)
        queries = Queries(query[np.newaxis], np.array(sorted(own_rows), np.int64))
        return as_pairs([answer(search, queries, int(topn), indexer)])[0]

    def most_similar_batch(
        self,
        positive: Iterable[Any],
        negative: Iterable[Any] | None = None,
        topn: int = 10,
        restrict_vocab: int | None = None,
        indexer: VectorIndex | None = None,
        *,
        allow: Any = None,
        exclude: Any = None,
        ignore_missing: bool = False,
        as_arrays: bool = False,
    ) -> Any:
        """Answer many `most_similar` queries at once, which is many times faster than a loop.

        Query i is ``most_similar(positive[i], negative[i], ...)``. So `positive` may be a list of keys, a matrix with
        one query in each row, or a list of lists of terms. `exclude` may also hold one list of keys for each query.
        If the queries are a Series or a dict, a Series or a dict of `negative` or `exclude` is matched by its labels.

        With `as_arrays`, the result is an array of keys and an array of similarities, each of the shape (queries,
        `topn`). A short answer is padded with the similarity NaN, and with the key -1 (for integer keys) or None.
        """
        if self._is_one_key(positive) or (negative is not None and self._is_one_key(negative)):
            raise TypeError("most_similar_batch takes lists of queries; for one query, use most_similar")
        labelled, positive = positive, list_queries(positive)
        negative = [None] * len(positive) if negative is None else list_queries(matched("negative", negative, labelled))
        if len(negative) != len(positive):
            raise ValueError(f"there are {len(negative)} negative queries for {len(positive)} positive ones")
        topn = max(whole_number("topn", topn), 0)
        filters = Filter(self, allow, exclude, ignore_missing, (labelled, len(positive)))
        groups = answer_in_groups(self, positive, negative, topn, restrict_vocab, filters, ignore_missing, indexer)
        if as_arrays:
            return as_two_arrays(groups if topn else (), (len(positive), topn), self._takes_integers())
        return as_pairs(groups) if topn else [[] for _ in positive]

    def build_index(self, recall: float = 0.97) -> VectorIndex:
        """Build an index for approximate search, to pass to `most_similar` or `most_similar_batch` as `indexer`.

        The index is tuned until it finds the share `recall` of a key's ten nearest keys. It needs the extra "faiss".
        """
        return VectorIndex(self, recall)

    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: int | None = 10, restrict_vocab: int | None = None
    ) -> Any:
        """Like `most_similar`, but with Levy and Goldberg's 3CosMul, in which no single term dominates."""
        if topn is not None and whole_number("topn", topn) < 1:
            return []
        positive, negative = list_terms(self, positive), list_terms(self, negative)
        if not positive:
            raise ValueError("cannot compute a similarity with no positive input")
        with self._store_guard.lock:
            sides = [
                [check_finite(vector_of(self, term, True), [term]) for term in each] for each in (positive, negative)
            ]
            search, own_rows = Search(self, restrict_vocab), {row_of(self, term) for term in positive + negative}
        return search.best(cosmul(*(map(search.cosines, vectors) for vectors in sides)), own_rows, topn)

    def similar_by_word(self, word: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        """Return the (key, similarity) pairs that are most similar to one word."""
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_key(self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        """Return the (key, similarity) pairs that are most similar to one key."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_vector(self, vector: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        """Return the (key, similarity) pairs that are most similar to one vector."""
        return self.most_similar([np.asarray(vector)], topn=topn, restrict_vocab=restrict_vocab)

    @also_accepts(entity1="w1", entity2="w2")
    def similarity(self, w1: Any, w2: Any) -> Any:
        """Return the similarity of two keys."""
        return check_finite(np.dot(unitvec(self[w1]), unitvec(self[w2])), [w1, w2])

    @also_accepts(entity1="w1", entity2="w2")
    def distance(self, w1: Any, w2: Any) -> Any:
        """Return one minus the similarity of two keys."""
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Iterable[Any] = ()) -> np.ndarray:
        """Return the distance from a key or a vector to each of `other_words`, or to every key."""
        is_key = self._is_one_key(word_or_vector)
        vector = vector_of(self, word_or_vector if is_key else np.asarray(word_or_vector), False)
        others = list(other_words)
        check_finite(vector, [word_or_vector])
        return 1 - self.cosine_similarities(vector, self[others] if others else self.vectors)

    @staticmethod
    def cosine_similarities(vector_1: Any, vectors_all: Any) -> np.ndarray:
        """Return the similarity of one vector to each row of a matrix."""
        matrix, unit = np.asarray(vectors_all), unitvec(np.asarray(vector_1))
        return row_cosines(matrix.astype(np.result_type(matrix, unit), copy=False), unit)

    def n_similarity(self, ws1: Sequence[Any], ws2: Sequence[Any]) -> Any:
        """Return the similarity of the mean vectors of two lists of keys. Unknown keys are skipped."""
        if len(ws1) == 0 or len(ws2) == 0:
            raise ZeroDivisionError("at least one of the lists is empty")
        means = (self.get_mean_vector(keys, pre_normalize=False, post_normalize=True) for keys in (ws1, ws2))
        return check_finite(np.dot(*means), [ws1, ws2])

    @also_accepts(entity1="key1", entity2="key2")
    def closer_than(self, key1: Any, key2: Any) -> list[Any]:
        """Return the keys that are closer to `key1` than `key2` is."""
        with self._store_guard.lock:
            distances, rows = self.distances(key1), np.setdiff1d(self._filled_rows(), unused_rows(self), True)
            limit = distances[self.get_index(key2)] if self.has_index_for(key2) else self.distance(key1, key2)
            closer = rows[(distances[rows] < check_finite(limit, [key2])) & (rows != self.get_index(key1, -1))]
            return [self.index_to_key[row] for row in closer]

    @also_accepts(entity1="key1", entity2="key2")
    def rank(self, key1: Any, key2: Any) -> int:
        """Return the rank of `key2` among the neighbours of `key1`. The nearest has the rank 1."""
        return len(self.closer_than(key1, key2)) + 1

    @also_accepts(entity1="key1", entities_list="keys_list")
    def most_similar_to_given(self, key1: Any, keys_list: Iterable[Any]) -> Any:
        """Return the one of `keys_list` that is nearest to `key1`."""
        keys = list(keys_list)
        return keys[np.nanargmin(self.distances(key1, keys) if keys else [])]

    def rank_by_centrality(self, words: Iterable[Any], use_norm: bool = True) -> list[tuple[Any, Any]]:
        """Return (score, word) pairs, ordered by similarity to the words' mean. Unknown words are skipped."""
        words = list(words)
        known = [word for word in words if word in self]
        if len(known) < len(words):
            logger.warning("ignoring words that have no vector: %s", [word for word in words if word not in self])
        if not known:
            raise ValueError("cannot select a word from an empty list")
        vectors = check_finite(np.array([self.get_vector(word, use_norm) for word in known], np.float32), known)
        pairs = list(zip(vectors @ self.get_mean_vector(vectors, post_normalize=True), known, strict=True))
        return sorted(pairs, key=lambda pair: (pair[0], str(pair[1])), reverse=True)

    def doesnt_match(self, words: Iterable[Any]) -> Any:
        """Return the word that is least like the others."""
        return self.rank_by_centrality(words)[-1][1]

    def relative_cosine_similarity(self, wa: Any, wb: Any, topn: int = 10) -> float:
        """Return the similarity of two words, divided by the summed similarities of `wa`'s nearest neighbours."""
        neighbours = self.similar_by_word(wa, topn)
        if not neighbours:
            raise ValueError(f"{wa!r} has no neighbours to compare with")
        return float(self.similarity(wa, wb)) / sum(similarity for _, similarity in neighbours)

    def wmdistance(self, document1: Iterable[Any], document2: Iterable[Any], norm: bool = True) -> float:
        """Return the word mover's distance of two lists of words, ignoring unknown ones. It needs the extra "wmd"."""
        return movers_distance(self, document1, document2, norm)

    def evaluate_word_analogies(
        self,
        analogies: Source,
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
        similarity_function: str = "most_similar",
        *,
        encoding: str = "utf-8",
    ) -> tuple[float, list[dict[str, Any]]]:
        """Answer a file of questions like "Athens Greece Oslo Norway", under headers like ": capitals".

        Returns the accuracy, and each section's correct and incorrect questions, with the total last. A question
        with a word outside the first `restrict_vocab` is skipped, or counted as wrong if `dummy4unknown`.
        """
        questions = _evaluation.read_questions(analogies, encoding)
        return _evaluation.evaluate_analogies(
            self, questions, restrict_vocab, case_insensitive, dummy4unknown, similarity_function
        )

    def evaluate_word_pairs(
        self,
        pairs: Source,
        delimiter: str = "\t",
        encoding: str = "utf8",
        restrict_vocab: int | None = 300000,
        case_insensitive: bool = True,
        dummy4unknown: bool = False,
    ) -> tuple[Any, Any, float]:
        """Correlate the model's similarities with a file of rated word pairs.

        Returns Pearson's correlation, Spearman's correlation, and the percentage of pairs with an unknown word. Such a
        pair is skipped, or gets the similarity 0 if `dummy4unknown` is true.
        """
        rated = _evaluation.read_pairs(pairs, encoding, delimiter)
        return _evaluation.correlate_pairs(self, rated, name_of(pairs), restrict_vocab, case_insensitive, dummy4unknown)

    def evaluate_sessions(
        self, sessions: Iterable[Any], topn: int = 20, history: str = "last", *, indexer: VectorIndex | None = None
    ) -> dict[str, float]:
        """Score how well the nearest keys predict the last item of each session.

        The query is the item before it or, with ``history="all"``, all the items before it. The result is a dict. Its
        "hit_rate" is how often the last item is among the `topn` nearest keys, "mrr" is the mean reciprocal rank, and
        "coverage" is the share of all keys that were recommended at least once.

        Sessions of one item are skipped. A last item counts as a miss if it is unknown, or is one of the query's items.
        """
        return evaluate_sessions(self, sessions, topn, history, indexer=indexer)

    def align_to(self, other: Any) -> Any:
        """Return a copy that is rotated so that its keys lie as close as they can to the same keys of `other`.

        Separate runs of training give vectors that cannot be compared until one is aligned to the other. The rotation
        solves the orthogonal Procrustes problem for the shared keys' unit vectors, and changes no similarity.
        """
        return aligned(self, other)

    def save_word2vec_format(
        self,
        fname: Source,
        fvocab: Source | None = None,
        binary: bool = False,
        total_vec: int | None = None,
        write_header: bool = True,
        prefix: str = "",
        append: bool = False,
        sort_attr: str = "count",
    ) -> None:
        """Save the vectors in the word2vec format, in descending order of the attribute `sort_attr`.

        If `fvocab` is given, each key's value of that attribute is written to that file. `total_vec` is the number of
        rows for the header, in case you will append more to the file.
        """
        write_word2vec_format(self, fname, fvocab, binary, total_vec, write_header, prefix, append, sort_attr)

    @classmethod
    def load_word2vec_format(
        cls,
        fname: Source,
        fvocab: Source | None = None,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        limit: int | None = None,
        datatype: Any = np.float32,
        no_header: bool = False,
        *,
        key_type: Callable[[str], Any] = str,
    ) -> Any:
        """Load vectors in the word2vec format, or in GloVe's, which has no header. `limit` reads only the first rows.

        These formats hold every key as text. Pass ``key_type=int`` to restore keys that were integers.
        """
        if binary and no_header:
            raise NotImplementedError("a binary file cannot be read without its header")
        limit = whole_number("limit", limit, 0) if limit else None
        keys, vectors = read_vectors(
            fname,
            binary=binary,
            encoding=encoding,
            errors=unicode_errors,
            limit=limit,
            dtype=datatype,
            no_header=no_header,
            key_type=key_type,
        )
        loaded = cls._from_rows(keys, vectors)
        if fvocab is not None:
            counts = read_counts(fvocab, encoding, unicode_errors, key_type)
            if missing := [key for key in keys if key not in counts]:
                message = f"{name_of(fvocab)} has no count for {len(missing)} words, such as {missing[0]!r}"
                raise error_of(message, ValueError, TypeError)
            loaded.expandos["count"] = np.array([counts[key] for key in keys], np.int64)
        loaded.add_lifecycle_event(
            "load_word2vec_format",
            msg=f"loaded {vectors.shape} from {base_name(fname)}",
            binary=binary,
            encoding=encoding,
        )
        return loaded

    def intersect_word2vec_format(
        self,
        fname: Source,
        lockf: float = 0.0,
        binary: bool = False,
        encoding: str = "utf8",
        unicode_errors: str = "strict",
        *,
        key_type: Callable[[str], Any] = str,
    ) -> None:
        """Replace the vectors of the words that are also in a word2vec file.

        Later training scales their updates by `lockf`, so 0 freezes them and 1 trains them as usual.
        """
        other = KeyedVectors.load_word2vec_format(fname, None, binary, encoding, unicode_errors, key_type=key_type)
        if other.vector_size != self.vector_size:
            raise ValueError(f"those vectors have size {other.vector_size}, and these {self.vector_size}")
        with self._store_guard.lock:
            spellings = {key: key if key in other.key_to_index else str(key) for key in self.key_to_index}
            shared = [key for key, spelling in spellings.items() if spelling in other.key_to_index]
            locks = dict.fromkeys(shared, real_number("lockf", lockf))
            self._take_over(shared, other[[spellings[key] for key in shared]], locks)
        if self.key_to_index and not shared:
            warnings.warn(f"{name_of(fname)} has none of these keys, so no vector was taken", stacklevel=2)
        self.add_lifecycle_event(
            "intersect_word2vec_format", msg=f"merged {len(shared)} vectors from {base_name(fname)}"
        )
