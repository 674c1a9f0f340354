"""`softmax=True`: the objective that the tree and negative sampling approximate. A batch takes three BLAS products."""

import functools
import logging
import warnings

import numpy as np

from ..corpus import MAX_SENTENCE_LENGTH
from ._scheduler import Kernel, Task, seed_of
from ._spans import SPAN_TOKENS, Cutter, Span
from ._state import OUTPUT_BIAS, ModelState

logger = logging.getLogger("w2vlite.embedding.training")

PRACTICAL_WORDS = 20_000
_LARGEST_BATCH = 128
# A batch's steps all start from the same weights. More of them on the commonest word's row would overshoot.
_STALE_STEPS = 6


def warn_of_cost(words: int, dims: int) -> None:
    """Warn if the vocabulary is so large that the exact softmax is impractical."""
    if words > PRACTICAL_WORDS:
        message = (
            f"softmax=True scores all {words:,} words for each token, which takes {6e-6 * words * dims:,.0f} trillion "
            f"operations for a million tokens; set max_final_vocab={PRACTICAL_WORDS} or less, or use hs=1"
        )
        logger.warning(message)
        warnings.warn(message, RuntimeWarning, stacklevel=6)


def softmax_loss(
    hidden: np.ndarray, weights: np.ndarray, bias: np.ndarray, owners: np.ndarray, targets: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return the loss when ``hidden[owners[i]]`` predicts ``targets[i]``, and the gradient of the scores.

    A row with n targets has the gradient n * probabilities - their one-hot vectors, so it is scored only once.
    """
    scores = hidden @ weights.T
    scores += bias
    scores -= scores.max(axis=1, keepdims=True)
    chosen = scores[owners, targets]
    totals = np.exp(scores, out=scores).sum(axis=1)
    scores *= (np.bincount(owners, minlength=len(hidden)) / totals).astype(scores.dtype)[:, None]
    np.subtract.at(scores, (owners, targets), scores.dtype.type(1))
    return float((np.log(totals)[owners] - chosen).sum(dtype=np.float64)), scores


class Windows:
    """The words of some sentences that survive sub-sampling, each with its window. `rows` has -1 for an unknown one.

    Both queries take places in `words`, and give pairs: an index into those places, and the row of the other word.
    """

    def __init__(self, state: ModelState, rows: np.ndarray, ends: np.ndarray, rng: np.random.Generator) -> None:
        survives = state.vocabulary.keep_thresholds(rows) >= rng.integers(2**32, size=len(rows))
        kept = np.flatnonzero((rows >= 0) & survives)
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


class SoftmaxKernel(Kernel):
    """Trains the exact softmax, as skip-gram or as CBOW."""

    most_threads = 4  # every step writes all the output weights, so more would mostly train on stale ones

    def __init__(self, state: ModelState, rows: np.ndarray, seed: int, by_batch: bool) -> None:
        self._seed, self._span_tokens = seed, 1 if by_batch else SPAN_TOKENS
        self._state, self._rows, self._has_stopped = state, np.append(rows, np.int64(-1)), False
        self._vectors, self._weights = state.vectors, state.outputs["syn1neg"]
        self._bias = state.vocabulary.columns[OUTPUT_BIAS]
        self._locks = state.lock_factors(np.arange(len(state.vectors)))
        context = sum(state.settings.window) / (2 if state.settings.shrink_windows else 1)
        steps_on_top_row = context * state.vocabulary.kept_shares().max()
        self._batch_size = int(np.clip(_STALE_STEPS / steps_on_top_row, 1, _LARGEST_BATCH))

    def cutter(self, tokens: int, threads: int) -> Cutter:
        batch_words = min(self._state.settings.batch_words, SPAN_TOKENS)
        return Cutter(batch_words, MAX_SENTENCE_LENGTH, lambda _: self._span_tokens)

    def stages(self, span: Span, rates: np.ndarray, epoch: int) -> list[list[Task]]:
        return [[functools.partial(self._train, span, rates, seed_of(self._seed, epoch, span))]]

    def stop(self) -> None:
        self._has_stopped = True

    def _train(self, span: Span, rates: np.ndarray, seed: int) -> tuple[int, float]:
        windows = Windows(self._state, self._rows[span.ids], span.ends, np.random.default_rng(seed))
        count, loss = len(windows.words), 0.0
        steps = -(-count // self._batch_size)
        with np.errstate(all="ignore"):  # divergence is reported at the epoch's end
            for first in range(steps):
                if self._has_stopped:
                    break
                places = np.arange(first, count, steps)  # far apart, as neighbours would pull on the same rows
                loss += self._step(windows, places, rates[windows.sentences[places], None])
        return count, loss if self._state.settings.compute_loss else 0.0

    def _step(self, windows: Windows, places: np.ndarray, rates: np.ndarray) -> float:
        settings = self._state.settings
        if settings.sg:
            inputs, (owners, targets) = windows.words[places], windows.centres_around(places)
            hidden = self._vectors[inputs]
        else:
            members, inputs = windows.contexts_of(places)
            membership = (members == np.arange(len(places))[:, None]).astype(np.float32)
            sizes = membership.sum(axis=1, keepdims=True)
            means, owners = membership / np.maximum(sizes, 1), np.flatnonzero(sizes)
            hidden = (means if settings.cbow_mean else membership) @ self._vectors[inputs]
            targets = windows.words[places[owners]]

        loss, d_scores = softmax_loss(hidden, self._weights, self._bias, owners, targets)
        changes = rates * (d_scores @ self._weights)
        self._weights -= d_scores.T @ (rates * hidden)
        self._bias -= rates[:, 0] @ d_scores
        if not settings.sg:
            changes = (means if settings.divides_error else membership).T @ changes
        if self._locks is not None:
            changes *= self._locks[inputs, None]
        cells = inputs[:, None].astype(np.int64) * changes.shape[1] + np.arange(changes.shape[1])
        np.subtract.at(self._vectors.reshape(-1), cells.ravel(), changes.ravel())  # far quicker than by rows
        return loss
