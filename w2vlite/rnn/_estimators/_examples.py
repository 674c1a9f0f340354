"""The labelled examples of a fit: their weights, and which of them are held out for validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._estimators import paired
from ..._support import in_order_of, quoted

# A smaller validation set would choose the epoch by chance.
MIN_HELD_OUT = 10


@dataclass(frozen=True)
class Examples:
    """The inputs and outputs that `fit` was given, followed by those of any `validation_data`."""

    inputs: list[Any]
    outputs: list[Any]
    given_count: int
    weights: np.ndarray | None

    @classmethod
    def read(cls, sample_weight: Any, validation_data: Any, **columns: Any) -> "Examples":
        """Read the examples of a fit. The keywords give the inputs and the outputs, under the names that errors use."""
        inputs, outputs = paired(**columns)
        sample_weight = in_order_of("weights", sample_weight, next(iter(columns.values())))
        count, weights = len(inputs), None if sample_weight is None else _read_weights(sample_weight, len(inputs))
        if validation_data is not None:
            names = (f"validation {name}" for name in columns)
            more_inputs, more_outputs = paired(**dict(zip(names, as_pair(validation_data), strict=True)))
            inputs, outputs = inputs + more_inputs, outputs + more_outputs
            weights = None if weights is None else np.append(weights, np.ones(len(more_inputs), np.float32))
        return cls(inputs, outputs, count, weights)

    def split(self, strata: np.ndarray, fraction: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return the numbers of the training examples, and of those for validation.

        Without `validation_data`, the same fraction of each stratum is held out, but never a whole one. An example
        whose weight is 0, or whose stratum is -1, is left out.
        """
        usable = np.flatnonzero((strata >= 0) & (self.weights is None or self.weights > 0))
        if self.given_count < len(self.inputs):
            return usable[usable < self.given_count], usable[usable >= self.given_count]
        shuffled, counts = rng.permutation(usable), np.bincount(strata[usable])
        ordered = shuffled[np.argsort(strata[shuffled], kind="stable")]
        ranks = np.arange(len(usable)) - np.repeat(np.cumsum(counts) - counts, counts)
        is_held = ranks < np.repeat(np.minimum(np.round(fraction * counts), counts - 1), counts)
        is_held &= is_held.sum() >= MIN_HELD_OUT
        return ordered[~is_held], ordered[is_held]


def as_pair(validation_data: Any) -> Any:
    """Return `validation_data`, if it has two parts."""
    if not isinstance(validation_data, tuple | list) or len(validation_data) != 2:
        raise TypeError(f"validation_data must be a pair like fit's own arguments, not {quoted(validation_data)}")
    return validation_data


def count_trained_steps(count: int, fraction: float, rounds_up: bool = False) -> int:
    """Return how many of a stream's targets are for training. The rest are the validation set."""
    held = min(round(fraction * count), count - 1)
    if rounds_up and fraction and count >= 4 * MIN_HELD_OUT:
        held = max(held, MIN_HELD_OUT)
    return count - held * (held >= MIN_HELD_OUT)


def _read_weights(sample_weight: Any, count: int) -> np.ndarray:
    """Check the weights, and scale the non-zero ones to a mean of 1, because only their ratios matter."""
    try:
        weights = np.array(sample_weight, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}") from None
    if weights.shape not in ((), (count,)):
        raise ValueError(
            f"sample_weight must have one number for each of the {count:,} examples, not the shape {weights.shape}"
        )
    weights = np.broadcast_to(weights, count)
    if not (is_valid := np.isfinite(weights) & (weights >= 0)).all():
        place = is_valid.argmin()
        raise ValueError(f"sample_weight must be finite and not negative, but has {weights[place]} at position {place}")
    if not weights.any():
        raise ValueError("sample_weight is zero for every example")
    weights = weights / weights.max()
    return (weights / weights[weights > 0].mean()).astype(np.float32)
