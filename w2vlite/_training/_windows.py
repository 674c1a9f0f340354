"""Sub-sampling and context windows in NumPy, for code in which they are not the bottleneck."""

import numpy as np

from ._state import ModelState


class Windows:
    """The words of some sentences that survive sub-sampling, each with its window. `rows` has -1 for an unknown one.

    Both queries take places in `words`, and give pairs: an index into those places, and the row of the other word.
    """

    def __init__(self, state: ModelState, rows: np.ndarray, ends: np.ndarray, rng: np.random.Generator) -> None:
        kept = np.flatnonzero(
            (rows >= 0) & (state.vocabulary.keep_thresholds(rows) >= rng.integers(2**32, size=len(rows)))
        )
        self.words, self.sentences = rows[kept], ends.searchsorted(kept, "right")
        shrink = rng.random(len(kept)) * state.settings.shrink_windows
        left, right = state.settings.window
        self._left, self._right = (side - (shrink * side).astype(np.int64) for side in (left, right))
        farthest = int(np.diff(ends, prepend=0).max(initial=0))
        self._offsets = np.concatenate([np.arange(-min(left, farthest), 0), np.arange(1, min(right, farthest) + 1)])

    def contexts_of(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the pairs of each of these positions with the words in its window."""
        contexts = places[:, None] + self._offsets
        return self._pairs(places[:, None], contexts, contexts)

    def centres_around(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the pairs of each of these positions with the words whose windows contain it."""
        centres = places[:, None] - self._offsets
        return self._pairs(centres, places[:, None], centres)

    def _pairs(self, centres: np.ndarray, contexts: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        is_pair = (others >= 0) & (others < len(self.words))
        is_pair &= self.sentences.take(centres, mode="clip") == self.sentences.take(contexts, mode="clip")
        is_pair &= -self._offsets <= self._left.take(centres, mode="clip")
        is_pair &= self._offsets <= self._right.take(centres, mode="clip")
        return is_pair.nonzero()[0], self.words[others[is_pair]]
