"""Losses, with their gradients."""

from typing import Any

import numpy as np


def log_softmax(scores: np.ndarray) -> np.ndarray:
    """Return log-probabilities along the last axis."""
    shifted = scores - scores.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def softmax(scores: Any) -> np.ndarray:
    """Return probabilities along the last axis."""
    scores = np.asarray(scores)
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    """Return each score's own probability."""
    return np.exp(-np.logaddexp(0, -scores))


def cross_entropy(scores: Any, targets: Any) -> tuple[float, np.ndarray]:
    """Return the mean cross-entropy of scores (n, classes) for the n correct classes, and its gradient."""
    scores, targets = np.asarray(scores), np.asarray(targets)
    if scores.ndim != 2 or targets.shape != scores.shape[:1] or not scores.size:
        raise ValueError(f"expected scores (n, classes) and n targets, not shapes {scores.shape} and {targets.shape}")
    if targets.dtype.kind not in "iu" or targets.min() < 0 or targets.max() >= scores.shape[1]:
        raise ValueError(f"targets must be integers from 0 to {scores.shape[1] - 1}")
    logs, right = log_softmax(scores), (np.arange(len(targets)), targets)
    d_scores = np.exp(logs)
    d_scores[right] -= 1
    return -float(logs[right].sum()) / len(targets), d_scores / len(targets)
