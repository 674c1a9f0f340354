"""What counting alone recommends. A model is worth serving only if it does better."""

import collections
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..vectors import best_of_scores
from ._sessions import Sessions, history_matrix, pairs_of, presence_matrix

_SCORES_AT_ONCE = 1 << 22


class Counts:
    """Recommends items for each history, from counts over them all. A tie goes to the more popular item."""

    def __init__(self, histories: Sessions, topn: int, include_seen: bool) -> None:
        self._histories, self._topn, self._include_seen = histories, topn, include_seen
        self.items = [item for item, _ in collections.Counter(itertools.chain.from_iterable(histories)).most_common()]
        self._rows = dict(zip(self.items, itertools.count()))

    def popular(self) -> Iterator[list[Any]]:
        """Yield the most frequent items."""
        for history in self._histories:
            seen = set() if self._include_seen else set(history)
            yield list(itertools.islice(itertools.filterfalse(seen.__contains__, self.items), self._topn))

    def cooccurring(self, decay: float) -> Iterator[list[Any]]:
        """Yield the items that share the most sessions with a history's. Each step back multiplies by `decay`."""
        sessions = presence_matrix(self._histories, self._rows)
        of_items, size = sessions.T.tocsr(), _SCORES_AT_ONCE // len(self.items) + 1
        for start in range(0, len(self._histories), size):
            weights = history_matrix(self._histories[start : start + size], self._rows, lambda ages: decay**ages)
            used = np.unique(weights.indices)  # The counts of all pairs might not fit in memory.
            scores = (weights[:, used] @ (of_items[used] @ sessions)).toarray()
            seen = np.zeros(0, np.int64) if self._include_seen else pairs_of(weights)
            for rows in best_of_scores(scores, seen, self._topn).tolist():
                yield [self.items[row] for row in rows if row >= 0]
