"""Integrated gradients (Sundararajan, Taly and Yan, 2017): how much each token adds to a class's log-odds."""

from typing import Any

import numpy as np

from .._inputs import UNKNOWN
from .._layers import Tape, softmax
from .._training import MAX_PART_TOKENS

_STEPS = 64  # along the straight line from the baseline to the text


def contributions(network: Any, sequence: Any, target: int, is_multi_label: bool) -> np.ndarray:
    """Return each token's contribution. They sum to the text's log-odds minus those of a text of unknown words.

    That is the baseline because training teaches the network to read the unknown word as missing. For feature vectors,
    the baseline is their mean.
    """
    encoder = network.encoder
    vectors = encoder.inputs.vectors(Tape(), encoder.inputs.encode(sequence))
    baseline = encoder.words.table.weights["weight"][UNKNOWN] if encoder.words else np.float32(0)
    shares, total = (np.arange(_STEPS, dtype=np.float32) + 0.5) / _STEPS, np.zeros(vectors.shape)
    for part in np.array_split(shares, min(_STEPS * len(vectors) // MAX_PART_TOKENS + 1, _STEPS)):
        texts = baseline + part[:, np.newaxis, np.newaxis] * (vectors - baseline)

        def d_log_odds(scores: np.ndarray) -> np.ndarray:
            is_target = np.arange(scores.shape[1]) == target
            return is_target - (
                np.zeros_like(scores) if is_multi_label else softmax(np.where(is_target, -np.inf, scores))
            )

        total += network.backpropagate(texts, d_log_odds).inputs.rows.reshape(texts.shape).sum(axis=0)
    return ((vectors - baseline) * total).sum(axis=1) / _STEPS
