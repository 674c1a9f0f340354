"""Beam search, for many sequences at once."""

from collections.abc import Callable

import numpy as np

BOUNDARY = 0

# From each hypothesis's last id, its state and the number of its sequence, to log-probabilities and the next state.
Step = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def beam_search(step: Step, states: np.ndarray, width: int, max_length: int) -> list[list[int]]:
    """For each first state, return the likeliest ids up to a boundary. A width of 1 is greedy search.

    A hypothesis that has ended keeps its place in the beam. As scores only fall, none can overtake it once it leads.
    """
    results: list[list[int]] = [[] for _ in states]
    owners, scores = np.arange(len(states)), np.zeros((len(states), 1))
    paths = np.full((len(states), 1, 1), BOUNDARY, np.int64)  # (sequences, hypotheses, ids)
    for length in range(1, max_length + 1):
        count, beam = scores.shape
        last = paths[:, :, -1].ravel()
        logs, states = step(last, states, np.repeat(owners, beam))
        has_ended = (last == BOUNDARY) & (length > 1)
        logs[has_ended], logs[has_ended, BOUNDARY] = -np.inf, 0

        totals = (scores.reshape(-1, 1) + logs).reshape(count, -1)
        chosen = _best_columns(totals, width)
        parents, ids = np.divmod(chosen, logs.shape[1])
        rows = np.arange(count)[:, None]
        scores, paths = totals[rows, chosen], np.dstack([paths[rows, parents], ids])

        goes_on = (ids[:, 0] != BOUNDARY) & (length < max_length)
        for owner, path in zip(owners[~goes_on], paths[~goes_on, 0], strict=True):
            results[owner] = path[path != BOUNDARY].tolist()
        if not goes_on.any():
            break
        states = states[(rows * beam + parents)[goes_on].ravel()]
        owners, scores, paths = owners[goes_on], scores[goes_on], paths[goes_on]
    return results


def _best_columns(totals: np.ndarray, width: int) -> np.ndarray:
    """Return the columns of each row's highest totals, best first."""
    best = np.argpartition(-totals, min(width, totals.shape[1]) - 1, axis=1)[:, :width]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(totals, best, axis=1), axis=1), axis=1)
