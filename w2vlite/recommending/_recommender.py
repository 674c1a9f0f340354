"""`Recommender` trains CBOW on sessions, and ranks items by their output vectors' dot products with a history."""

import collections
import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimators import Estimator
from .._support import grouper, whole_number
from ..embedding import Word2Vec
from ..formats import fields
from ..vectors import (
    Filter,
    Group,
    Queries,
    Search,
    VectorIndex,
    answer,
    as_pairs,
    as_two_arrays,
    group_size,
    list_sessions,
    score_answers,
    unit_rows,
)
from ._baselines import Counts
from ._sessions import Sessions, history_matrix, pairs_of, presence_matrix, read_sessions

logger = logging.getLogger(__name__)

# With evenly drawn negative samples, a product estimates an item's log probability, which includes its popularity.
_TRAINING: dict[str, Any] = {"cbow_corrected": True, "negative": 30, "ns_exponent": 0, "sample": 0}
_DECAYS = (0.7, 1.0)  # of the co-occurrence baseline: for sessions whose order matters, and for others
_DIMENSIONS_AT_ONCE = 16


@dataclass(kw_only=True, eq=False, repr=False)
class Recommender(Estimator, saved_name="Recommender"):
    """Predicts a user's next item from the items before it. Ids may be integers or strings.

    Args:
        vector_size: The size of an item's two vectors. 256 is a little better, and takes twice the memory and time.
        window: How many earlier and later items predict an item in training. One number stands for both.
        epochs: The number of passes over the sessions.
        min_count: An item that occurs less often is left out.
        seed: The random seed.
        workers: The number of threads for training, or -1 for all cores.
        deterministic: Whether the same `seed` and `workers` give the same model in every run, as in `Word2Vec`.
        progress: Whether to show a progress bar.

    Attributes:
        wv_: The items' input vectors, as `KeyedVectors`. Their `most_similar` finds similar items.
    """

    vector_size: int = 128
    window: int | tuple[int, int] = (10, 2)
    epochs: int = 50
    min_count: int = 1
    seed: int | None = 1
    workers: int = -1
    deterministic: bool = False
    progress: bool = False

    __module__ = "w2vlite"
    _saved_fields = Estimator._saved_fields | fields(
        "vector_size window epochs min_count seed workers deterministic progress wv_", outputs="_outputs"
    )

    def fit(self, sessions: Any, *, user: Any = "user", item: Any = "item", time: Any = "time") -> "Recommender":
        """Learn from a list of ids for each user or session, with the oldest first, or from a table of events.

        Args:
            sessions: The lists, or a table with a row for each event.
            user: The title of the table's column of users or sessions.
            item: The title of its column of items.
            time: The title of its column of times. None means that the rows are already in order.
        """
        sessions = read_sessions(sessions, user, item, time)
        if all(len(each) < 2 for each in sessions):
            raise ValueError("no session has two items, so there is nothing to learn")
        shuffled = [sessions[at] for at in np.random.default_rng(self.seed).permutation(len(sessions)).tolist()]
        model = Word2Vec(shuffled, **self.get_params(), **_TRAINING)
        wv, present = model.wv, presence_matrix(sessions, model.wv.key_to_index)
        for vectors in (wv.vectors, model.syn1neg):
            _add_neighbours(vectors, present)
        wv.unit_normalize_all()
        model.syn1neg -= model.syn1neg.mean(axis=0, dtype=np.float64)  # This changes no ranking, and suits the index.
        self.wv_, self._outputs = wv, model.syn1neg
        return self

    def recommend(
        self,
        histories: Any,
        topn: int = 10,
        *,
        allow: Any = None,
        exclude: Any = None,
        include_seen: bool = False,
        as_arrays: bool = False,
        indexer: VectorIndex | None = None,
    ) -> Any:
        """Return a list of (item, score) pairs for each history, with the best first.

        Args:
            histories: A list of ids for each user, with the oldest first. Unknown ids are skipped. A history without a
                known id gets the most popular items, scored by their share of all events.
            topn: How many items to return for each history.
            allow: The items that an answer may contain, in any form that `KeyedVectors.most_similar` takes.
            exclude: The items that it must not contain. It may also hold a list for each history.
            include_seen: Whether a history's own items may be recommended.
            as_arrays: Whether to return an array of items and one of scores, as `most_similar_batch` does.
            indexer: An index from `build_index`, which makes the search approximate and much faster.
        """
        self._check_fitted()
        listed, topn = list(list_sessions(histories)), whole_number("topn", topn, 1)
        filters = Filter(self.wv_, allow, exclude, True, (histories, len(listed)))
        groups = self._answers(listed, topn, filters, include_seen, indexer)
        if as_arrays:
            return as_two_arrays(groups, (len(listed), topn), self.wv_._key_table.takes_integers())
        return as_pairs(groups)

    def evaluate(
        self,
        sessions: Any,
        topn: int = 20,
        *,
        include_seen: bool = False,
        indexer: VectorIndex | None = None,
        user: Any = "user",
        item: Any = "item",
        time: Any = "time",
    ) -> dict[str, dict[str, float]]:
        """Predict each session's last item from the others. The model must not have been trained on those last items.

        `sessions`, `user`, `item` and `time` work as in `fit`. `topn`, `include_seen` and `indexer` work as in
        `recommend`.

        Returns:
            The "hit_rate", the mean reciprocal rank ("mrr") and the "coverage" of the "model", of "popularity" and of
            "cooccurrence". The last two count these sessions without their last items. Co-occurrence is tried with
            more weight on recent items and without, and the better result is given.
        """
        self._check_fitted()
        sessions, topn = read_sessions(sessions, user, item, time), whole_number("topn", topn, 1)
        if not (usable := [each for each in sessions if len(each) > 1]):
            raise ValueError("no session has two items, so there is nothing to predict")
        self._warn_if_trained_on(sessions)
        histories, wanted = [each[:-1] for each in usable], [each[-1] for each in usable]
        counts = Counts(histories, topn, include_seen)
        catalogue = len(self.wv_) + sum(key not in self.wv_._key_table.rows for key in counts.items)
        groups = self._answers(histories, topn, Filter(self.wv_, None, None, True), include_seen, indexer)
        answers = ([key for key, _ in pairs] for group in groups for pairs in as_pairs([group]))
        trials = [score_answers(zip(counts.cooccurring(decay), wanted, strict=True), catalogue) for decay in _DECAYS]
        return {
            "model": score_answers(zip(answers, wanted, strict=True), catalogue),
            "popularity": score_answers(zip(counts.popular(), wanted, strict=True), catalogue),
            "cooccurrence": max(trials, key=lambda scores: scores["hit_rate"]),
        }

    def build_index(self, recall: float = 0.97) -> VectorIndex:
        """Build an index to pass as `indexer`. It needs the extra "faiss".

        The index is tuned until it finds the share `recall` of the ten best items after a history of one item.
        """
        self._check_fitted()
        return VectorIndex(self.wv_, recall, _outputs=self._outputs)

    def _answers(
        self, histories: Sessions, topn: int, filters: Filter, include_seen: bool, index: VectorIndex | None
    ) -> Iterator[Group]:
        wv, table, size = self.wv_, self.wv_._key_table, group_size(topn, len(self.wv_))
        search = Search(wv, allowed=filters.allowed(), outputs=self._outputs)
        for number, some in enumerate(grouper(histories, size)):
            for key in {type(key): key for history in some for key in history}.values():
                if key not in table.rows:
                    table.check_key_type("a history", key)
            weights = history_matrix(some, table.rows, lambda ages: 1 / (1 + ages))
            pairs = [np.zeros(0, np.int64) if include_seen else pairs_of(weights)]
            excluded = filters.excluded(slice(number * size, (number + 1) * size))
            pairs += [rows + (query << 32) for query, rows in enumerate(excluded)]
            units, is_empty = unit_rows(weights @ wv.vectors), np.diff(weights.indptr) == 0
            units[is_empty] = np.nan
            keys, rows, scores = answer(search, queries := Queries(units, np.sort(np.concatenate(pairs))), topn, index)
            if is_empty.any():
                shares = (wv.expandos["count"] / wv.expandos["count"].sum()).astype(np.float32)[:, np.newaxis]
                anyone = Queries(np.ones((is_empty.sum(), 1)), queries.select(is_empty).excluded)
                by_popularity = Search(wv, allowed=filters.allowed(), outputs=shares)
                rows[is_empty], scores[is_empty] = by_popularity.rank(anyone, topn)
            yield keys, rows, scores

    def _warn_if_trained_on(self, sessions: Sessions) -> None:
        counts = collections.Counter(itertools.chain.from_iterable(sessions))
        known = self.wv_.expandos["count"].tolist()
        if all(counts[key] == count for key, count in zip(self.wv_._key_table.keys, known, strict=True)):
            logger.warning("the model was trained on these last items, so its scores are too high; fit without them")


def _add_neighbours(vectors: np.ndarray, present: Any) -> None:
    """Add to each item's vector the mean of its sessions' means. A rare item's own vector is mostly noise."""
    session_sizes, item_counts = (np.maximum(present.sum(axis=axis), 1)[:, np.newaxis] for axis in (1, 0))
    for first in range(0, vectors.shape[1], _DIMENSIONS_AT_ONCE):
        part = vectors[:, first : first + _DIMENSIONS_AT_ONCE]
        part += present.T @ (present @ part / session_sizes) / item_counts
