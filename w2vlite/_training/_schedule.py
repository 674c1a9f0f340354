"""The learning rate of each sentence."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support import real_number
from ._units import Unit


@dataclass
class Schedule:
    """The learning rate schedule: a linear decay, in one step for each batch, which is best on a tiny corpus.

    The decay starts after `held_epochs`, which must be fewer than `epochs`.
    """

    epochs: int
    total_examples: int | None
    total_words: int | None
    weights: np.ndarray | None = None
    held_epochs: float = 0

    def __post_init__(self) -> None:
        if self.total_examples is None and self.total_words is None:
            raise ValueError("train needs total_examples= or total_words=, usually total_examples=model.corpus_count")
        real_number("total_examples", self.total_examples or 0, 0)
        real_number("total_words", self.total_words or 0, 0)
        if self.weights is not None:
            self.weights = check_sentence_weights(self.weights)
            self.check_sentence_count(self.total_examples or len(self.weights))

    def batch_rates(self, unit: Unit, epoch: int, first: float, last: float) -> np.ndarray:
        """Return the rate of each of the unit's batches."""
        done = epoch + unit.batch_progress(self.total_examples, self.total_words)
        progress = np.maximum(done - self.held_epochs, 0) / (self.epochs - self.held_epochs)
        return np.maximum(last, first - (first - last) * progress)

    def sentence_rates(self, unit: Unit, batch_rates: np.ndarray) -> np.ndarray:
        """Return the rate of each sentence's batch, times its weight."""
        rates = np.repeat(batch_rates, np.diff(unit.batch_starts, append=len(unit.ends)))
        if self.weights is not None:
            if unit.places[-1] >= len(self.weights):
                raise ValueError(f"the corpus has more sentences than the {len(self.weights)} sentence_weights")
            rates = rates * self.weights[unit.places.astype(np.int64)]
        return rates.astype(np.float32)

    def check_sentence_count(self, count: int) -> None:
        """Raise an error unless there is one weight for each sentence, or none at all."""
        if self.weights is not None and len(self.weights) != count:
            raise ValueError(f"there are {len(self.weights)} sentence_weights for {count} sentences")

    def description(self) -> dict[str, Any]:
        """Return what a resumed run must have in common with this one."""
        weights = None if self.weights is None else zlib.crc32(self.weights.tobytes())
        return {"total_examples": self.total_examples, "total_words": self.total_words, "sentence_weights": weights}


def check_sentence_weights(weights: Any) -> np.ndarray:
    """Return the weights as an array of their own, if they are numbers from 0 up."""
    array = np.asarray(weights)
    if array.ndim != 1 or array.dtype.kind not in "biuf" or not (np.isfinite(array) & (array >= 0)).all():
        raise ValueError("sentence_weights must be a list of finite numbers, none below 0")
    return array.astype(np.float32)
