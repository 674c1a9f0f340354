"""A linear-chain conditional random field: a score for each label at each token, and for each pair of neighbours."""

import numpy as np

from ._losses import softmax


def crf_gradients(
    scores: np.ndarray, lengths: np.ndarray, targets: np.ndarray, transitions: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the gradients of the negative log-likelihood, for `scores` (tokens, labels) and for `transitions`.

    The sequences lie end to end, and each token has its sequence's weight. ``transitions[i, j]`` scores label j after
    label i, and the last row a sequence's first label. The forward-backward algorithm runs on all sequences at once.
    """
    firsts, ascending = (np.cumsum(lengths) - lengths)[np.argsort(-lengths)], np.sort(lengths)
    steps = [firsts[: len(lengths) - ascending.searchsorted(at, "right")] + at for at in range(ascending[-1])]
    emitted, moves = softmax(scores.astype(np.float64)), np.exp(transitions.astype(np.float64))
    forward, backward, d_transitions = np.empty_like(emitted), np.ones_like(emitted), np.zeros_like(moves)
    for at, rows in enumerate(steps):
        reached = (forward[rows - 1] @ moves[:-1] if at else moves[-1]) * emitted[rows]
        forward[rows] = reached / reached.sum(axis=1, keepdims=True)
    for rows in steps[:0:-1]:
        before, ahead = forward[rows - 1], emitted[rows] * backward[rows]
        totals = (before * (onward := ahead @ moves[:-1].T)).sum(axis=1, keepdims=True)
        d_transitions[:-1] += (before * (weights[rows, np.newaxis] / totals)).T @ ahead * moves[:-1]
        backward[rows - 1] = onward / totals  # so that forward * backward is each label's probability

    d_scores, previous = forward * backward * weights[:, np.newaxis], np.roll(targets, 1)
    for rows in steps[:1]:
        d_transitions[-1], previous[rows] = d_scores[rows].sum(axis=0), -1
    np.subtract.at(d_transitions, (previous, targets), weights)
    d_scores[np.arange(len(targets)), targets] -= weights
    return d_scores, d_transitions
