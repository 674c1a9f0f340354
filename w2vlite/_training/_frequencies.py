"""How often each word is kept in the text, and how often it is drawn as a negative sample."""

import math
from typing import Any

import numpy as np

from .._native.vectors import Noise

NOISE_DOMAIN = 2**31 - 1
ALWAYS_KEEP = 2**32 - 1


def keep_probabilities(counts: np.ndarray, sample: float | None) -> np.ndarray:
    """Return the chance that an occurrence of each word survives sub-sampling.

    A `sample` below 1 is a share of the corpus. From 1 up, it is the count at which thinning starts.
    """
    if not sample:
        return np.ones(len(counts))
    threshold = sample * counts.sum().item() if sample < 1 else int(sample * (3 + math.sqrt(5)) / 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmin(1, (np.sqrt(counts / threshold) + 1) * (threshold / counts))


def keep_thresholds(counts: np.ndarray, sample: float | None) -> np.ndarray:
    """Return `keep_probabilities` as gensim's "sample_int", which is compared with 32-bit random numbers."""
    return (keep_probabilities(counts, sample) * ALWAYS_KEEP).astype(np.uint32)


def cumulative_table(counts: np.ndarray, exponent: float, domain: int = NOISE_DOMAIN) -> np.ndarray:
    """Return the running share of ``count ** exponent``, scaled to end at `domain`."""
    with np.errstate(over="ignore"):
        weights = np.where(counts > 0, counts, 1).astype(np.float64) ** float(exponent)
    running = np.cumsum(weights * (counts > 0) if counts.any() else weights)  # a word never seen is never drawn
    if len(running) and not 0 < running[-1] < math.inf:
        raise ValueError(f"ns_exponent={exponent} is too extreme for these word counts")
    return np.rint(running / running[-1:] * domain).astype(np.uint32)


def check_cumulative_table(table: Any) -> np.ndarray:
    """Return a table, which may be the user's, as an array."""
    table = np.asanyarray(table)
    steps = np.diff(table.astype(np.float64), prepend=0) if table.dtype.kind in "biuf" else None
    if steps is None or (len(steps) and not (steps.min() >= 0 and 0 < steps.sum() < 2**32)):
        raise ValueError("cum_table must be numbers that rise from 0 or more; make_cum_table() builds it anew")
    return table


class NoiseTable:
    """A cumulative table, with its native form, which costs more to make than a small call does."""

    def __init__(self, table: Any, is_shared: bool = False) -> None:
        self.table = table
        self.is_shared = is_shared  # with the user, who may write into it
        self._made: tuple[Any, Noise] | None = None  # a copy of the table, and what was made of it

    def __reduce__(self) -> tuple[Any, ...]:
        return NoiseTable, (self.table,)

    def native(self) -> Noise:
        """Return the tables that the kernels draw negative samples from."""
        if self._made is None or (self.is_shared and not np.array_equal(self.table, self._made[0])):
            copy = check_cumulative_table(self.table).copy()
            self._made = copy, Noise(copy)
        return self._made[1]
