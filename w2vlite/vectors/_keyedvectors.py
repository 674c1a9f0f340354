"""`KeyedVectors`: gensim's methods for a table of keys and vectors."""

import copy
import functools
import itertools
import logging
import math
import operator
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any, ClassVar

import numpy as np

from .._native.vectors import MAX_DIMENSIONS, MAX_WORDS
from .._support import (
    Computed,
    Source,
    alias_of,
    also_accepts,
    base_name,
    check_targets,
    error_of,
    import_extra,
    matched,
    name_of,
    quoted,
    real_number,
    whole_number,
    writing,
)
from ..formats import (
    SaveLoad,
    encode_keys,
    fields,
    read_counts,
    read_token_table,
    read_vectors,
    upgrade,
    write_counts,
    write_rows,
)
from . import _evaluation
from ._columns import column_type, resized
from ._exact_search import Group, Search, answer, as_pairs, as_two_arrays, cosmul, group_size, unused_rows
from ._filters import Filter
from ._index import VectorIndex
from ._keys import PackedKeys, PackedRows, pack_keys
from ._linalg import prep_vectors, row_cosines, row_norms, unit_rows, unitvec
from ._ngrams import Ngrams, has_ngrams, is_foreign_matrix
from ._queries import Queries, check_finite, list_queries, list_terms, row_of, vector_of, weigh_terms
from ._table import FIELDS, Table, key_fields, writable
from ._views_38 import Vocab, VocabView, _Doctags

logger = logging.getLogger(__name__)


def table_field(name: str) -> Any:
    """Return a property for a field of the table. As in gensim, assigning to one field moves no other."""
    return property(
        operator.attrgetter(f"_key_table.{name}"),
        lambda wv, value: wv._key_table.change({name: value}),
        lambda wv: delattr(wv._key_table, name),
    )


class KeyedVectors(SaveLoad, saved_name="KeyedVectors"):
    """A mapping from keys, usually words, to vectors, with similarity queries.

    Similarity always means cosine similarity, and is 0 for a zero vector.

    Args:
        vector_size: The number of dimensions.
        count: The number of rows to reserve for `add_vector`.
        dtype: The NumPy type of the vectors' values.
        mapfile_path: Accepted for gensim's sake. It has no effect.

    Attributes:
        index_to_key: The keys, in the order of the rows.
        key_to_index: A dict with each key's row.
    """

    __module__ = "w2vlite.models.keyedvectors"  # the path that pickles name, so that this module is free to move
    _saved_fields = SaveLoad._saved_fields | fields(
        "vector_size mapfile_path vectors index_to_key key_to_index next_index expandos vectors_lockf"
    )
    _unsaved_fields: ClassVar[tuple[str, ...]] = ("norms", "_key_table", "_compressed_vectors")

    index_to_key: list[Any] = table_field("index_to_key")
    key_to_index: dict[Any, int] = table_field("key_to_index")
    vector_size: int = table_field("vector_size")
    next_index: int = table_field("next_index")
    expandos: dict[str, np.ndarray] = table_field("expandos")
    vectors_lockf: np.ndarray = table_field("vectors_lockf")

    log_accuracy = staticmethod(_evaluation.log_accuracy)
    log_evaluate_word_pairs = staticmethod(_evaluation.log_word_pairs)

    def __init__(self, vector_size: int, count: int = 0, dtype: Any = np.float32, mapfile_path: Any = None) -> None:
        vector_size = whole_number("vector_size", vector_size, 0, MAX_DIMENSIONS)
        count = whole_number("count", count, 0, MAX_WORDS)
        if mapfile_path is not None:
            warnings.warn("mapfile_path has no effect; use save(), then load(..., mmap='r')", stacklevel=2)
        self.mapfile_path = mapfile_path and base_name(mapfile_path)
        reserved = {"index_to_key": [None] * count, "vectors": np.zeros((count, vector_size), dtype)}
        self._key_table.change(key_fields([]) | reserved | {"vector_size": vector_size, "expandos": {}})

    @functools.cached_property
    def _key_table(self) -> Table:
        """The owner of the keys and the rows. It takes any fields that a subclass's `__setstate__` has left here."""
        upgrade(self._saved_name, vars(self))
        return Table({name: vars(self).pop(name) for name in FIELDS & vars(self).keys()})

    @classmethod
    def _from_rows(cls, keys: list[Any], vectors: np.ndarray) -> Any:
        """Make vectors of these rows. Their counts are unknown, so they get falling ones, which keep their order."""
        built = cls(vectors.shape[1], 0, dtype=vectors.dtype)
        counts = np.arange(len(keys), 0, -1, dtype=np.int64)
        built._key_table.change(key_fields(keys) | {"vectors": vectors, "expandos": {"count": counts}})
        return built

    def _overrides(self, name: str) -> bool:
        return vars(self).get(name, getattr(type(self), name)) is not getattr(KeyedVectors, name)

    # Looking up

    @property
    def vectors(self) -> np.ndarray:
        """One row for each key."""
        vectors = self._key_table.vectors
        return self._composed_vectors() if vectors is None else vectors

    @vectors.setter
    def vectors(self, vectors: Any) -> None:
        matrix = np.asanyarray(vectors[np.arange(vectors.shape[0])] if is_foreign_matrix(vectors) else vectors)
        matrix = matrix.view(np.ndarray) if isinstance(matrix, np.matrix) else matrix
        if matrix.dtype.kind not in "biuf" or (matrix.ndim != 2 and matrix.size):
            raise ValueError(f"vectors must be a matrix of real numbers, not {matrix.dtype} of shape {matrix.shape}")
        matrix = matrix if matrix.ndim == 2 else matrix.reshape(0, self.vector_size)
        self._key_table.change({"vectors": matrix, "vector_size": matrix.shape[1]})
        if is_foreign_matrix(vectors):
            self._compressed_vectors = matrix, vectors

    @vectors.deleter
    def vectors(self) -> None:
        self._key_table.check_not_training()
        if self._key_table.vectors_vocab is None:
            del self._key_table.vectors
        self._key_table.note_writes()  # FastText composes them again when they are next read

    @property
    def norms(self) -> np.ndarray | None:
        """Each vector's length, after `fill_norms` or a query. It is for gensim's programs, and no query reads it."""
        derived = self._key_table.derived
        if derived.get("norms", 0) is None:
            derived["norms"] = row_norms(self.vectors)
        return derived.get("norms")

    @norms.setter
    def norms(self, norms: np.ndarray | None) -> None:
        self._key_table.change({"derived": {} if norms is None else {"norms": norms}})

    def __str__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __len__(self) -> int:
        return len(self._key_table.keys)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.get_vector, filter(self._key_table.rows.__contains__, self._key_table.keys))

    def __contains__(self, key: Any) -> bool:
        return self.has_index_for(key)

    def __getitem__(self, key_or_keys: Any) -> np.ndarray:
        if self._key_table.is_one_key(key_or_keys):
            return self.get_vector(key_or_keys)
        keys = list(key_or_keys)
        with self._key_table.held():
            if keys and self._overrides("get_vector"):
                return np.array([self.get_vector(key) for key in keys])
            return self._rows([self.get_index(key) for key in keys])  # the same result, ten times as fast

    def get_index(self, key: Any, default: Any = None) -> int:
        """Return the key's row, or any `default` if it is unknown. An integer means a row, unless keys are integers."""
        row = self._key_table.find(key)
        if row is None and default is None:
            raise KeyError(f"Key '{key}' not present")
        return default if row is None else row

    def has_index_for(self, key: Any) -> bool:
        """Return whether the key has a row."""
        return self.get_index(key, -1) >= 0

    @also_accepts(word="key", entity="key", use_norm="norm")
    def get_vector(self, key: Any, norm: bool = False) -> np.ndarray:
        """Return the key's read-only vector, scaled to length 1 if `norm` is true.

        Every method that takes keys gets their vectors from here, so a subclass can give vectors to unknown keys.
        """
        with self._key_table.held():
            vector = self._rows(self.get_index(key))
        return self._as_answer(vector, norm)

    @staticmethod
    def _as_answer(vector: np.ndarray, norm: bool) -> np.ndarray:
        if norm:
            vector = unitvec(vector.astype(np.result_type(vector, np.float32), copy=False))
        vector.flags.writeable = False
        return vector

    def get_normed_vectors(self) -> np.ndarray:
        """Return a copy of all vectors, each scaled to length 1."""
        return unit_rows(self.vectors)

    def fill_norms(self, force: bool = False) -> None:
        """Compute `norms`, the length of each vector, if it is not known yet or if `force` is true."""
        with self._key_table.held():
            if force or self.norms is None:
                self.norms = row_norms(self.vectors)

    def get_vecattr(self, key: Any, attr: str) -> Any:
        """Return the key's attribute `attr`, such as "count"."""
        with self._key_table.held():
            return self.expandos[attr][self.get_index(key)]

    # Changing

    def __setitem__(self, keys: Any, weights: Any) -> None:
        self.add_vectors(keys, weights, replace=True)

    def __delitem__(self, keys: Any) -> None:
        self.remove_words(keys)

    def add_vector(self, key: Any, vector: Any) -> int:
        """Store one vector, in a reserved row if there is one, and return its row."""
        table = self._key_table
        with table.held():
            if key not in (rows := table.rows):
                if len(rows) >= len(table):
                    warnings.warn(
                        "Adding vectors one at a time copies all of them each time; "
                        "use add_vectors, or reserve rows with KeyedVectors(vector_size, count=...).",
                        stacklevel=2,
                    )
                elif not any(map(self._overrides, ("add_vectors", "_store"))) and table.fill_next_row(key, vector):
                    return table.key_to_index[key]
            self.add_vectors([key], [vector], replace=True)
            return table.rows[key]

    def add_vectors(
        self, keys: Any, weights: Any, extras: Mapping[str, Sequence[Any]] | None = None, replace: bool = False
    ) -> None:
        """Store a row of `weights` for each of `keys`.

        `extras` maps an attribute's name to a value for each key. Existing keys change only if `replace` is true.
        """
        table, extras = self._key_table, extras or {}
        keys, size = table.as_keys(keys), self.vector_size
        rows = np.asarray(weights, np.result_type(table.any_matrix, np.float16))
        if rows.shape != (len(keys), size) and not (len(keys) <= 1 and rows.shape == (len(keys) * size,)):
            raise ValueError(f"expected {len(keys)} vectors of size {size}, not an array of shape {rows.shape}")
        if any(len(values) != len(keys) for values in extras.values()):
            raise ValueError(f"each of extras must have one value for each of the {len(keys)} keys")
        with table.held():
            positions: dict[Any, int] = {}  # where in `keys` each key that is to be stored has its data
            known = table.rows
            for position, key in enumerate(keys):
                if replace or (key not in positions and key not in known):
                    positions[key] = position
            if chosen := list(positions.values()):
                extras = {name: list(map(list(values).__getitem__, chosen)) for name, values in extras.items()}
                self._store(list(positions), rows.reshape(len(keys), size)[chosen], extras, {})

    def remove_words(self, words: Any) -> None:
        """Remove one key or several, with their vectors and attributes, and any reserved rows. The order stays."""
        words = self._key_table.as_keys(words)
        with self._key_table.held():
            stays = np.ones(len(self), bool)
            stays[[self.get_index(word) for word in words]] = False
            self._key_table.keep_rows(np.flatnonzero(stays))

    def sort_by_descending_frequency(self) -> None:
        """Order the keys by descending count. Keys with equal counts end up in reverse order."""
        table = self._key_table
        with table.held():
            if len(self):
                if "count" not in self.expandos:
                    raise KeyError("these keys have no counts to sort by; give them some with set_vecattr")
                table.keep_rows(np.argsort(table.counts(), kind="stable")[::-1])

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1, in place."""
        with self._key_table.held():
            vectors = writable(self.vectors, 0)
            self._key_table.change({"vectors": vectors}, writes=[(vectors, slice(None), unit_rows(vectors))])

    def set_vecattr(self, key: Any, attr: str, val: Any) -> None:
        """Set the key's attribute `attr` to `val`. A new attribute is 0 for all other keys."""
        with self._key_table.held():
            self._key_table.set_attributes(self.get_index(key), {attr: val})

    def allocate_vecattrs(self, attrs: Sequence[str] | None = None, types: Sequence[Any] | None = None) -> None:
        """Give every key the attributes `attrs`, by default all. `types` has a type for each, such as int."""
        if attrs is not None and (types is None or len(types) != len(attrs)):
            raise TypeError("allocate_vecattrs needs one type for each attribute")
        empty = {attr: np.zeros(0, column_type(kind)) for attr, kind in zip(attrs or (), types or (), strict=True)}
        with self._key_table.held():
            columns = self.expandos if attrs is None else {attr: self.expandos.get(attr, empty[attr]) for attr in empty}
            self._key_table.set_columns({attr: resized(column, len(self)) for attr, column in columns.items()})

    def resize_vectors(self, seed: Any = 0) -> None:
        """Give random vectors, drawn with `seed`, to the keys that have none yet."""
        table, shape = self._key_table, (len(self), self.vector_size)
        with table.held():
            earlier = self.vectors if self.vectors.shape == shape else self.vectors[: len(self)]
            table.change({"vectors": prep_vectors(shape, earlier, seed)} | table.grown_to(len(self)))

    # Queries, evaluations and vector files

    def vectors_for_all(self, keys: Iterable[Any], allow_inference: bool = True, copy_vecattrs: bool = False) -> Any:
        """Return new `KeyedVectors` with only the known ones of `keys`, in that order.

        With `allow_inference`, a key also counts as known if a vector can be computed for it, as in FastText, or if it
        is a row number. With `copy_vecattrs`, the keys keep their attributes, such as their counts.
        """
        keys = dict.fromkeys(keys)
        with self._key_table.held():
            known = [key for key in keys if key in (self if allow_inference else self._key_table.rows)]
            subset = KeyedVectors._from_rows(known, self[known])
            if copy_vecattrs:
                rows = [self.get_index(key, len(self)) for key in known]  # past the end, every attribute is 0
                columns = self._key_table.columns(len(self) + (len(self) in rows))
                subset._key_table.set_columns({attr: column[rows] for attr, column in columns.items()})
        return subset

    def get_mean_vector(
        self,
        keys: Any,
        weights: Any = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> np.ndarray:
        """Return the weighted sum of some vectors, divided by the sum of the absolute weights.

        Args:
            keys: Keys or plain arrays.
            weights: A weight for each key, in a list or a dict. By default, each is 1.
            pre_normalize: Whether to scale each key's vector to length 1 first.
            post_normalize: Whether to scale the result to length 1.
            ignore_missing: Whether to skip unknown keys, instead of raising `KeyError`.
        """
        if len(keys) == 0:
            raise ValueError("cannot compute a mean with no input")
        if isinstance(weights, Mapping):
            weights = [weights[key] for key in keys]
        weights = [1.0] * len(keys) if weights is None else list(map(np.float64, weights))
        if len(weights) != len(keys):
            raise ValueError(f"there are {len(weights)} weights for {len(keys)} keys")
        mean = np.zeros(self.vector_size, np.result_type(self._key_table.any_matrix, np.float32))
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
            allow: The keys that the answer may contain. It may also be a `KeySet`, a boolean mask over the rows, or a
                Series or a dict that has a boolean for each key.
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
        with self._key_table.held():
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
        The other arguments of `most_similar` apply to every query.

        With `as_arrays`, the result is an array of keys and an array of similarities, each of the shape (queries,
        `topn`). A short answer is padded with the similarity NaN, and with the key -1 (for integer keys) or None.
        """
        if self._key_table.is_one_key(positive) or (negative is not None and self._key_table.is_one_key(negative)):
            raise TypeError("most_similar_batch takes lists of queries; for one query, use most_similar")
        added = list_queries(positive)
        subtracted = [None] * len(added) if negative is None else list_queries(matched("negative", negative, positive))
        if len(subtracted) != len(added):
            raise ValueError(f"there are {len(subtracted)} negative queries for {len(added)} positive ones")
        topn = max(whole_number("topn", topn), 0)
        filters = Filter(self, allow, exclude, ignore_missing, (positive, len(added)))
        size = group_size(topn, len(self._key_table))

        def answer_group(start: int) -> Group:
            group = slice(start, start + size)
            with self._key_table.held():  # so that each group sees one consistent state of the table
                search = Search(self, restrict_vocab, allowed=filters.allowed())
                sides = zip(added[group], subtracted[group], strict=True)
                terms = [weigh_terms(self, plus, minus, ignore_missing) for plus, minus in sides]
                queries = Queries.of_terms(self, terms, filters.excluded(group))
            return answer(search, queries, topn, indexer)

        groups = map(answer_group, range(0, len(added), size))
        if as_arrays:
            return as_two_arrays(groups if topn else (), (len(added), topn), self._key_table.takes_integers())
        return as_pairs(groups) if topn else [[] for _ in added]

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
        with self._key_table.held():
            units = [check_finite(vector_of(self, term, True), [term]) for term in positive + negative]
            search, own_rows = Search(self, restrict_vocab), {row_of(self, term) for term in positive + negative}
        added, subtracted = units[: len(positive)], units[len(positive) :]
        return search.best(cosmul(map(search.cosines, added), map(search.cosines, subtracted)), own_rows, topn)

    def similar_by_word(self, word: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        """Return the (key, similarity) pairs nearest to one word. The other arguments are `most_similar`'s."""
        return self.similar_by_key(word, topn, restrict_vocab)

    def similar_by_key(self, key: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        """Return the (key, similarity) pairs nearest to one key. The other arguments are `most_similar`'s."""
        return self.most_similar([key], topn=topn, restrict_vocab=restrict_vocab)

    def similar_by_vector(self, vector: Any, topn: int | None = 10, restrict_vocab: int | None = None) -> Any:
        """Return the (key, similarity) pairs nearest to one vector. The other arguments are `most_similar`'s."""
        return self.most_similar([np.asarray(vector)], topn=topn, restrict_vocab=restrict_vocab)

    @also_accepts(entity1="w1", entity2="w2")
    def similarity(self, w1: Any, w2: Any) -> Any:
        """Return the similarity of the keys `w1` and `w2`."""
        return check_finite(np.dot(unitvec(self[w1]), unitvec(self[w2])), [w1, w2])

    @also_accepts(entity1="w1", entity2="w2")
    def distance(self, w1: Any, w2: Any) -> Any:
        """Return one minus the similarity of the keys `w1` and `w2`."""
        return 1 - self.similarity(w1, w2)

    def distances(self, word_or_vector: Any, other_words: Iterable[Any] = ()) -> np.ndarray:
        """Return the distance from a key or a vector to each of `other_words`, or to every key."""
        is_key = self._key_table.is_one_key(word_or_vector)
        vector = vector_of(self, word_or_vector if is_key else np.asarray(word_or_vector), False)
        others = list(other_words)
        check_finite(vector, [word_or_vector])
        return 1 - self.cosine_similarities(vector, self[others] if others else self.vectors)

    @staticmethod
    def cosine_similarities(vector_1: Any, vectors_all: Any) -> np.ndarray:
        """Return the similarity of `vector_1` to each row of the matrix `vectors_all`."""
        matrix, unit = np.asarray(vectors_all), unitvec(np.asarray(vector_1))
        return row_cosines(matrix.astype(np.result_type(matrix, unit), copy=False), unit)

    def n_similarity(self, ws1: Sequence[Any], ws2: Sequence[Any]) -> Any:
        """Return the similarity of the mean vectors of the lists of keys `ws1` and `ws2`. Unknown keys are skipped."""
        if len(ws1) == 0 or len(ws2) == 0:
            raise ZeroDivisionError("at least one of the lists is empty")
        means = (self.get_mean_vector(keys, pre_normalize=False, post_normalize=True) for keys in (ws1, ws2))
        return check_finite(np.dot(*means), [ws1, ws2])

    @also_accepts(entity1="key1", entity2="key2")
    def closer_than(self, key1: Any, key2: Any) -> list[Any]:
        """Return the keys that are closer to `key1` than `key2` is."""
        with self._key_table.held():
            distances, rows = self.distances(key1), np.setdiff1d(self._key_table.filled_rows(), unused_rows(self), True)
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
        """Return (score, word) pairs, ordered by similarity to the words' mean. Unknown words are skipped.

        With `use_norm`, each word's vector is first scaled to length 1.
        """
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
        """Return the similarity of `wa` and `wb`, divided by the sum of those of `wa` and its `topn` nearest keys."""
        neighbours = self.similar_by_word(wa, topn)
        if not neighbours:
            raise ValueError(f"{wa!r} has no neighbours to compare with")
        return float(self.similarity(wa, wb)) / sum(similarity for _, similarity in neighbours)

    def wmdistance(self, document1: Iterable[Any], document2: Iterable[Any], norm: bool = True) -> float:
        """Return the word mover's distance of two lists of words, ignoring unknown ones. It needs the extra "wmd".

        With `norm`, each word's vector is first scaled to length 1.
        """
        from scipy.spatial.distance import cdist  # slow to import

        transport = import_extra("ot", "wmd")
        bags = [Counter(word for word in document if word in self) for document in (document1, document2)]
        if not all(bags):
            logger.warning("a document has no word with a vector, so the distance is infinite")
            return math.inf
        if len(bags[0] | bags[1]) == 1:
            return 0.0
        costs = cdist(*([self.get_vector(word, norm) for word in bag] for bag in bags))
        if check_finite(costs, list(bags[0] | bags[1])).sum() < 1e-8:
            logger.warning("all these words have the same vector, so the distance is taken to be infinite")
            return math.inf
        return float(transport.emd2(*(np.array(list(bag.values())) / bag.total() for bag in bags), costs))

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
        """Return the accuracy on analogies, and each section's correct and incorrect questions, with the total last.

        Args:
            analogies: A file of questions like "Athens Greece Oslo Norway", under headers like ": capitals".
            restrict_vocab: Only this many of the first keys count as known, and can be answers.
            case_insensitive: Whether to ignore case. Of keys that differ only in case, the first is used.
            dummy4unknown: Whether a question with an unknown word counts as wrong, instead of being skipped.
            similarity_function: The query that answers: "most_similar" or "most_similar_cosmul".
            encoding: The file's encoding.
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
        """Return Pearson's and Spearman's correlation with human ratings, and the percentage of unknown pairs.

        Args:
            pairs: A file with two words and a rating of their similarity on each line.
            delimiter: What separates those three.
            encoding: The file's encoding.
            restrict_vocab: Only this many of the first keys count as known.
            case_insensitive: Whether to ignore case. Of keys that differ only in case, the first is used.
            dummy4unknown: Whether a pair with an unknown word gets the similarity 0, instead of being skipped.
        """
        rated = _evaluation.read_pairs(pairs, encoding, delimiter)
        return _evaluation.correlate_pairs(self, rated, name_of(pairs), restrict_vocab, case_insensitive, dummy4unknown)

    def evaluate_sessions(
        self, sessions: Iterable[Any], topn: int = 20, history: str = "last", *, indexer: VectorIndex | None = None
    ) -> dict[str, float]:
        """Score how well the nearest keys predict the last item of each session.

        The query is the item before it or, with ``history="all"``, all the items before it. The result is a dict. Its
        "hit_rate" is how often the last item is among the `topn` nearest keys, "mrr" is the mean reciprocal rank, and
        "coverage" is the share of all keys that were recommended at least once. An `indexer` speeds up the search.

        Sessions of one item are skipped. A last item counts as a miss if it is unknown, or is one of the query's items.
        """
        return _evaluation.evaluate_sessions(self, sessions, topn, history, indexer)

    def align_to(self, other: Any) -> Any:
        """Return a copy that is rotated so that its keys lie as close as they can to the same keys of `other`.

        Separate runs of training give vectors that cannot be compared until one is aligned to the other. The rotation
        solves the orthogonal Procrustes problem for the shared keys' unit vectors, and changes no similarity.
        """
        from scipy.linalg import orthogonal_procrustes  # slow to import

        other = getattr(other, "wv", other)
        if not hasattr(other, "key_to_index"):
            raise TypeError(f"align_to takes KeyedVectors or a model, not {quoted(other)}")
        if other.vector_size != self.vector_size:
            raise ValueError(f"those vectors have size {other.vector_size}, and these {self.vector_size}")
        with self._key_table.held():
            rotated = copy.deepcopy(self)
        our_rows = rotated._key_table.rows
        their_rows = other._key_table.rows if isinstance(other, KeyedVectors) else other.key_to_index
        shared = np.array([(row, their_rows[key]) for key, row in our_rows.items() if key in their_rows])
        if not len(shared):
            raise ValueError("the two sets of vectors share no key, so nothing shows how to align them")
        if len(shared) < min(self.vector_size, len(our_rows) + has_ngrams(self)):  # other keys could end up anywhere
            raise ValueError(f"{len(shared)} shared keys cannot fix a rotation in {self.vector_size} dimensions")
        ours, theirs = shared.T
        rotation, _ = orthogonal_procrustes(unit_rows(rotated.vectors[ours]), unit_rows(other.vectors[theirs]))
        own_rows, ngrams = rotated._trained_weights()
        matrices = {"vectors": own_rows} | ({"ngrams": ngrams.vectors} if ngrams else {})
        rotated._replace_weights(
            {name: np.asarray(each @ rotation, np.result_type(each, np.float16)) for name, each in matrices.items()}
        )
        return rotated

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
        """Save the vectors in the word2vec format.

        Args:
            fname: A path, a URL or an open file.
            fvocab: A second file, for each key's value of `sort_attr`.
            binary: Whether to write the binary format, instead of text.
            total_vec: The number of rows for the header, in case you will append more to the file.
            write_header: Whether to start with the number of rows and their size.
            prefix: A string to write before each key.
            append: Whether to add to the files, instead of replacing them.
            sort_attr: The keys are written in descending order of this attribute, if they have it.
        """
        if fvocab is not None:
            check_targets([fname, fvocab])
        table = self._key_table
        with table.held():
            table.check_rows()
            order, all_keys, vectors = table.filled_rows(), self.index_to_key, self.vectors
            counts, numbered = self.expandos.get(sort_attr), table.numbered
        if counts is not None:
            backwards = order[numbered:][::-1]  # so that the sort falls, yet keeps ties in their order
            order[numbered:] = backwards[np.argsort(counts[backwards], kind="stable")[::-1]]
        elif fvocab is not None:
            raise ValueError(f"cannot write fvocab, as the words have no attribute {sort_attr!r}")
        keys = encode_keys((f"{prefix}{all_keys[row]}" for row in order.tolist()), binary)
        count = len(keys) if total_vec is None else whole_number("total_vec", total_vec, 0)
        with writing(fname, append) as file:
            if write_header:
                file.write(b"%d %d\n" % (count, self.vector_size))
            write_rows(file, keys, vectors, order, binary)
            if fvocab is not None and counts is not None:
                with writing(fvocab, append) as counts_file:
                    write_counts(counts_file, keys, counts[order].tolist())
        logger.info("stored %ix%i vectors in %s", len(keys), self.vector_size, name_of(fname))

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
        """Load vectors in the word2vec format, or in GloVe's.

        Args:
            fname: A path, a URL or an open file.
            fvocab: A second file, with each key's count.
            binary: Whether the file has the binary format, instead of text.
            encoding: The keys' encoding.
            unicode_errors: What to do with bytes that do not decode: "strict", "ignore" or "replace".
            limit: The most rows to read.
            datatype: The NumPy type for the vectors' values.
            no_header: Whether the file starts without the number of rows and their size, as GloVe's do.
            key_type: A function that converts each key's text. Pass `int` to restore keys that were integers.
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
        message = f"loaded {vectors.shape} from {base_name(fname)}"
        loaded.add_lifecycle_event("load_word2vec_format", msg=message, binary=binary, encoding=encoding)
        return loaded

    @classmethod
    def from_pretrained(cls, name_or_folder: str | os.PathLike[str]) -> Any:
        """Return the vectors of the whole words in a model's table of tokens. It needs the extra "hub".

        Give the name of a model on the Hugging Face Hub, which is downloaded and cached, or a folder that holds one.
        It may be a static model, such as model2vec's, or a transformer, such as BERT. None of its code is run.
        """
        return cls._from_rows(*read_token_table(name_or_folder))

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

        Later training scales their updates by `lockf`, so 0 freezes them and 1 trains them as usual. The other
        arguments are as for `load_word2vec_format`.
        """
        other = KeyedVectors.load_word2vec_format(fname, None, binary, encoding, unicode_errors, key_type=key_type)
        if other.vector_size != self.vector_size:
            raise ValueError(f"those vectors have size {other.vector_size}, and these {self.vector_size}")
        with self._key_table.held():
            spellings = {key: key if key in other.key_to_index else str(key) for key in self.key_to_index}
            shared = [key for key, spelling in spellings.items() if spelling in other.key_to_index]
            locks = dict.fromkeys(shared, real_number("lockf", lockf))
            self._store(shared, other[[spellings[key] for key in shared]], {}, locks)
        if self.key_to_index and not shared:
            warnings.warn(f"{name_of(fname)} has none of these keys, so no vector was taken", stacklevel=2)
        message = f"merged {len(shared)} vectors from {base_name(fname)}"
        self.add_lifecycle_event("intersect_word2vec_format", msg=message)

    # Saving

    def _while_saving(self) -> Any:
        return self._key_table.held()

    def _saved_state(self) -> dict[str, Any]:
        keys, rows, numbered = self.index_to_key, self.key_to_index, self._key_table.numbered
        state = super()._saved_state() | self._key_table.fields()
        if len(rows) == len(keys) - numbered and rows == dict(zip(keys[numbered:], itertools.count(numbered))):
            if keys[:numbered] == list(range(numbered)) and (packed := pack_keys(keys, numbered)):
                state["_packed_keys"] = packed
                del state["index_to_key"], state["key_to_index"]
            elif not numbered:
                del state["key_to_index"]
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        state.pop("_key_table", None)  # only a pickle can hold one
        if "index_to_key" in state:
            keys = state["index_to_key"]
            self.__setstate__(({"next_index": len(keys)} if "key_to_index" in state else key_fields(keys)) | state)
            return
        parts = state.pop("_packed_keys")
        table = Table({"packed": PackedRows(PackedKeys(*parts))})
        if isinstance(parts[-1], np.memmap) and not self._overrides("__setstate__"):
            self._key_table = table
        else:
            state |= table.fields()
        self.__setstate__(state)

    def _gensim_state(self) -> dict[str, Any]:
        return self.__getstate__() | {"expandos": self._key_table.columns()}

    def __getstate__(self) -> dict[str, Any]:
        """Return the state for pickling. The keys are copied, because reserved rows are filled in place."""
        with self._key_table.held():
            keys = {name: copy.copy(getattr(self, name)) for name in ("index_to_key", "key_to_index", "expandos")}
            return super()._saved_state() | self._key_table.fields() | keys | {"norms": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_key_table" in state:  # from a subclass whose __getstate__ returns its __dict__
            state = state | state["_key_table"].fields()
        super()._restore({name: value for name, value in state.items() if name not in FIELDS})
        self._key_table.change({name: state[name] for name in FIELDS & state.keys()})

    # FastText's vectors are made of other weights, so its class overrides the methods from here to the next heading.

    def _composed_vectors(self) -> Any:
        return None

    def _rows(self, rows: int | list[int]) -> np.ndarray:
        try:
            return np.asarray(self.vectors[rows])
        except IndexError:
            self._key_table.check_rows()
            raise

    def _store(
        self,
        keys: list[Any],
        weights: np.ndarray,
        extras: Mapping[str, Any],
        locks: dict[Any, float],
        source: Any = None,
    ) -> None:
        """Store distinct keys' vectors and attributes, and any keys' lock factors. They come from `source`."""
        self._key_table.put(keys, {"vectors": weights}, extras, locks, {"vectors": self.vectors})

    def _blank(self, vector_size: int) -> Any:
        return type(self)(vector_size)

    def _trained_weights(self) -> tuple[np.ndarray, Ngrams | None]:
        """Return what training writes into."""
        return self.vectors, None

    def _replace_weights(self, matrices: Mapping[str, np.ndarray]) -> None:
        """Replace `_trained_weights` with the matrices "vectors" and "ngrams"."""
        self._key_table.change({"vectors": matrices["vectors"]})

    # gensim 3.8's names

    syn0 = vectors_docs = doctag_syn0 = alias_of("vectors")
    syn0norm = alias_of("vectors_norm")
    index2entity = alias_of("index2word")
    vectors_docs_norm = doctag_syn0norm = Computed(lambda dv: dv.get_normed_vectors())
    count = Computed(len)
    doctags = Computed(_Doctags)
    offset2doctag = Computed(lambda dv: dv.index_to_key[dv.max_rawint + 1 :] if dv.max_rawint >= 0 else dv.index_to_key)
    max_rawint = Computed(lambda dv: dv._key_table.numbered - 1)

    @property
    def wv(self) -> Any:
        """These same vectors, unless a program has assigned others."""
        return vars(self).get("wv", self)

    @wv.setter
    def wv(self, vectors: Any) -> None:
        vars(self).pop("wv", None)
        vars(self).update({} if vectors is self else {"wv": vectors})

    @property
    def index2word(self) -> list[Any]:
        """The same as `index_to_key`."""
        return self.index_to_key

    @index2word.setter
    def index2word(self, keys: Any) -> None:
        self.index_to_key = keys.tolist() if isinstance(keys, np.ndarray) else keys

    @property
    def vocab(self) -> MutableMapping[Any, Vocab]:
        """Each key's `Vocab`, in the order of `key_to_index`."""
        return VocabView(self._key_table)

    @vocab.setter
    def vocab(self, entries: Mapping[Any, Vocab]) -> None:
        VocabView(self._key_table).replace(entries)

    @property
    def vectors_norm(self) -> np.ndarray | None:
        """The vectors at length 1, or whatever a program has assigned. It is None until `init_sims` or a query."""
        assigned, derived = self._key_table.assigned_units, self._key_table.derived
        if assigned is None and "norms" in derived and "units" not in derived:
            derived["units"] = self.get_normed_vectors()
        return derived.get("units") if assigned is None else assigned

    @vectors_norm.setter
    def vectors_norm(self, unit_vectors: np.ndarray | None) -> None:
        self._key_table.change({"derived": {}, "assigned_units": unit_vectors})

    def init_sims(self, replace: bool = False) -> None:
        """Compute the norms. With `replace`, first scale all vectors to length 1."""
        if replace:
            self.unit_normalize_all()
            self.vectors_norm = None
        self.fill_norms()

    def word_vec(self, *args: Any, **kwargs: Any) -> np.ndarray:
        """The same as `get_vector`."""
        return self.get_vector(*args, **kwargs)

    @also_accepts(w1="word1", w2="word2")
    def words_closer_than(self, word1: Any, word2: Any) -> list[Any]:
        """The same as `closer_than`."""
        return self.closer_than(word1, word2)

    def index_to_doctag(self, i_index: int) -> Any:
        """The same as ``index_to_key[i_index]``."""
        return self.index_to_key[i_index]

    def add(self, entities: Any, weights: Any, replace: bool = False) -> None:
        """Like `add_vectors`, but new words get the count 1."""
        table = self._key_table
        keys = table.as_keys(entities)
        with table.held():
            rows, counts = [self.key_to_index.get(key) for key in keys], table.counts()
            kept = [1 if row is None else counts[row] for row in rows]
            self.add_vectors(keys, weights, extras={"count": kept} if None in rows else None, replace=replace)

    def accuracy(
        self,
        questions: Source,
        restrict_vocab: int | None = 30000,
        most_similar: Any = "most_similar",
        case_insensitive: bool = True,
    ) -> list[dict[str, Any]]:
        """Return the sections of `evaluate_word_analogies`, of which the last is named "total"."""
        read = _evaluation.read_questions(questions, "utf-8")
        _, sections = _evaluation.evaluate_analogies(self, read, restrict_vocab, case_insensitive, method=most_similar)
        sections[-1]["section"] = "total"
        return sections

    def similarity_unseen_docs(self, model: Any = None, *args: Any, **kwargs: Any) -> Any:
        """The same as ``model.similarity_unseen_docs``."""
        if not hasattr(model, "infer_vector"):
            raise NotImplementedError("call similarity_unseen_docs on the Doc2Vec model")
        return model.similarity_unseen_docs(*args, **kwargs)
