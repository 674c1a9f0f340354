"""How often each word is kept in the text, and how often it is drawn as noise."""

import math

import numpy as np

NOISE_DOMAIN = 2**31 - 1
ALWAYS_KEEP = 2**32 - 1


def keep_probabilities(counts: np.ndarray, sample: float | None) -> np.ndarray:
    """The chance that an occurrence of each word survives sub-sampling.

    A `sample` below 1 is a share of the corpus. From 1 up, it is the count at which thinning starts.
    """
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum().item() if sample < 1 else int(sample * (3 + math.sqrt(5)) / 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmin(1, (np.sqrt(counts / threshold) + 1) * (threshold / counts))


def keep_thresholds(probabilities: np.ndarray) -> np.ndarray:
    """The probabilities in the form of `sample_int`, to compare with 32-bit draws."""
    return (probabilities * ALWAYS_KEEP).astype(np.uint32)


def cumulative_table(counts: np.ndarray, exponent: float, domain: int = NOISE_DOMAIN) -> np.ndarray:
    """The running share of ``count ** exponent``, scaled to end at `domain`."""
    with np.errstate(over="ignore"):
        weights = np.where(counts > 0, counts, 1).astype(np.float64) ** float(exponent)
    running = np.cumsum(weights * (counts > 0) if counts.any() else weights)  # a word never seen is no noise
    if len(running) and not 0 < running[-1] < math.inf:
        raise ValueError(f"ns_exponent={exponent} is too extreme for these word counts")
    return np.rint(running / running[-1:] * domain).astype(np.uint32)
