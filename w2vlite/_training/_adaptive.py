"""Adaptive steps: a new row that will seldom be trained takes longer steps, so that it still learns enough.

Its learning rate is multiplied by sqrt(ENOUGH / n), kept between 1 and LARGEST_FACTOR, where n is the number of
predictions that it takes part in during the call. That is the rate at which Adagrad would arrive, known in advance.
"""

import math

import numpy as np

from ..corpus import lengths_of
from ..vectors import row_norms
from ._frequencies import ALWAYS_KEEP
from ._spans import Span
from ._state import Factors, ModelState, Settings, Vocabulary
from ._tree import Tree

ENOUGH = 10_000  # predictions. Half or twice as many hardly change the quality.
LARGEST_FACTOR = 8
# Sub-sampling keeps at least this many occurrences of a word. In a tiny corpus it would otherwise drop nearly all.
LEAST_KEPT = 100
# The factors are for this rate and so many epochs. A higher rate or a longer run does part of their work.
_USUAL_ALPHA, _USUAL_EPOCHS = 0.025, 5
_USUAL_NEGATIVE, _USUAL_CONTEXT = 5, 10
# The median word of a text occurs about so often in a run. Where it occurs more often, as in random walks, hardly any
# row lacks training, and longer steps would overfit.
_USUAL_MEDIAN = 50
_NEW_LENGTH = 0.5  # No initial vector is longer, and nearly every trained one is.
_OTHER_LENGTH = 3  # A corpus so many times as long or as short as the one that was counted is another corpus.
COUNTED_TOKENS = 1 << 22  # at the start of a corpus, if the counts are placeholders. They wait in memory meanwhile.
_ROWS_AT_ONCE = 4096


def are_placeholders(counts: np.ndarray) -> bool:
    """Return whether all counts are equal, as when `build_vocab` has seen each word once."""
    return not (len(counts) and np.ptp(counts))


def initial_gain(dims: int, counts: np.ndarray) -> float:
    """Return how much longer than word2vec's the initial vectors are. From its tiny ones, growth takes many steps.

    With placeholder counts there is no gain, as the steps may then be plain, and too short to move longer vectors.
    """
    return 1 if are_placeholders(counts) else _NEW_LENGTH * math.sqrt(dims)


def factors_for(predictions: np.ndarray, alpha: float, enough: float = ENOUGH) -> np.ndarray:
    """Return the factors of new rows that take part in so many predictions."""
    wanted = np.sqrt(enough / np.maximum(predictions, enough / LARGEST_FACTOR**2))
    return np.maximum(wanted * (_USUAL_ALPHA / max(alpha, _USUAL_ALPHA)), 1).astype(np.float32)


def suits_counts(vocabulary: Vocabulary, counted_tokens: int, tokens: float) -> bool:
    """Return whether the counts tell how often a call on so many tokens trains each row.

    They do not if they are placeholders, or if the call has only a few sentences of the corpus that was counted.
    """
    if _OTHER_LENGTH * tokens < min(counted_tokens or math.inf, len(vocabulary)):
        return False
    return tokens <= _OTHER_LENGTH * max(counted_tokens, vocabulary.counts.sum())


def estimated_counts(first_rows: np.ndarray, words: int, tokens: float) -> np.ndarray:
    """Estimate the counts in a corpus of so many tokens, from the rows of its first ones. No estimate is 0."""
    sample = first_rows[:COUNTED_TOKENS]
    return np.maximum(np.bincount(sample + 1, minlength=words + 1)[1:], 1) * (tokens / max(len(sample), 1))


def word_factors(
    state: ModelState, epochs: int, alpha: float, are_new: bool = False, counts: np.ndarray | None = None
) -> Factors:
    """Return the factors of every matrix that the words train, by name. A matrix without new rows is left out.

    `counts` take the place of the vocabulary's.
    """
    counts = state.vocabulary.counts if counts is None else counts
    occurrences = counts * (state.vocabulary.keep_thresholds(slice(None)) / ALWAYS_KEEP) * min(epochs, _USUAL_EPOCHS)
    if not occurrences.any():
        return {}
    enough = ENOUGH * min(1, _USUAL_MEDIAN / float(np.median(occurrences[occurrences > 0])))
    if not are_new:  # The output weights of a pretrained word would soon pull it away from what it has learned.
        occurrences[~_are_new(state.vectors, np.arange(len(occurrences)))] = np.inf
    alpha, factors = alpha * max(epochs / _USUAL_EPOCHS, 1) * _unsteadiness(state), Factors()
    for name, predictions in _predictions(state, occurrences * _predictions_of_occurrence(state.settings)).items():
        matrix, wanted = state.matrices()[name], factors_for(predictions, alpha, enough)
        rows = np.flatnonzero((wanted > 1) & (predictions > 0))
        if len(rows := rows if are_new else rows[_are_new(matrix, rows)]):
            factors[name] = np.ones(len(matrix), np.float32)
            factors[name][rows] = wanted[rows]
    return factors


def _unsteadiness(state: ModelState) -> float:
    """Return how much more a step varies than with the defaults. It sums over all samples, and over CBOW's context."""
    context = sum(state.settings.window) / _USUAL_CONTEXT if state.architecture == "CBOW" else 1
    return math.sqrt(max(state.settings.negative / _USUAL_NEGATIVE, 1) * max(context, 1))


def _predictions_of_occurrence(settings: Settings) -> float:
    if not settings.sg:
        return 1
    return sum((side + 1) / 2 if settings.shrink_windows and side else side for side in settings.window)


def _predictions(state: ModelState, of_words: np.ndarray) -> dict[str, np.ndarray]:
    """Return the predictions of each matrix's rows. A node or an n-gram has those of all its words."""

    def summed(starts: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.bincount(rows, np.repeat(of_words, np.diff(starts)))

    predictions = {"syn1neg": of_words} if "syn1neg" in state.outputs else {}
    if "syn1" in state.outputs:
        # An output row also meets its negative samples, and a node meets none. The inputs meet a dozen nodes in each
        # prediction, so they are trained well enough.
        paths = Tree.of_words(state.vocabulary.columns, np.arange(len(of_words)))
        predictions["syn1"] = summed(*paths[:2]) / (1 + _USUAL_NEGATIVE)
    elif state.architecture != "DBOW":
        predictions["vectors"] = of_words
        if state.ngrams:
            predictions["ngrams"] = summed(*state.ngrams.buckets_of(state.vocabulary.keys))
    return predictions


def _are_new(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A row that is longer holds a pretrained vector, or has been trained by an earlier call."""
    parts = (rows[start : start + _ROWS_AT_ONCE] for start in range(0, len(rows) or 1, _ROWS_AT_ONCE))
    return np.concatenate([row_norms(matrix[part]) <= _NEW_LENGTH for part in parts])


def count_tags(predictions: np.ndarray, vectors: np.ndarray, span: Span, epochs: int) -> None:
    """Add a span to its tags' predictions. The first epoch counts these, because a vocabulary has no counts of tags.

    A tag has 0 until it occurs, and infinity if it was not new then.
    """
    (bounds, rows, _), lengths = span.tags, lengths_of(span.ends)
    entering, leaving = (np.bincount(side, lengths, len(rows) + 1) for side in bounds.T)
    unseen = rows[predictions[rows] == 0]
    predictions[unseen[~_are_new(vectors, unseen)]] = np.inf
    np.add.at(predictions, rows, (np.cumsum(entering - leaving)[:-1] * epochs).astype(np.float32))


def tag_factors(predictions: np.ndarray, alpha: float) -> np.ndarray:
    """Return the factors of tags. One that the first epoch lacked takes plain steps."""
    return factors_for(np.where(predictions > 0, predictions, np.inf), alpha)
