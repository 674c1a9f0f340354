"""What every way to train a unit of work has in common."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ..corpus import MAX_SENTENCE_LENGTH
from ._state import ModelState
from ._units import UNIT_TOKENS, Planner, Unit

Job = Callable[[], tuple[int, float]]  # returns the words that survived sub-sampling, and the loss


class Kernel(Protocol):
    """A way to train."""

    uses_blas: bool

    def planner(self) -> Planner:
        """What divides an epoch into units."""

    def job(self, unit: Unit, rates: np.ndarray, epoch: int) -> Job:
        """Called for each unit in turn, on one thread. Any thread may then run the job."""

    def jobs(self, unit: Unit, rates: np.ndarray, epoch: int) -> list[Job]:
        """Called in place of `job` by a runner whose threads can share a unit. Their results add up."""
        return [self.job(unit, rates, epoch)]

    def skip(self, unit: Unit) -> None:
        """Called in place of `job` for a unit that was trained before a checkpoint."""
        return

    def stop(self) -> None:
        """Make every running and later job return at once."""


class SeededKernel(Kernel):
    """Each unit draws from the seed and its place."""

    def __init__(self, state: ModelState, seed: int, unit_tokens: int) -> None:
        self._seed, self._unit_tokens = seed, unit_tokens
        self._batch_words = min(state.settings.batch_words, UNIT_TOKENS)

    def planner(self) -> Planner:
        """A very long sentence is cut, so that it too is shared among threads and sees the rate fall."""
        return Planner(self._batch_words, MAX_SENTENCE_LENGTH, self._unit_tokens)

    def _seed_of(self, unit: Unit, epoch: int) -> int:
        return (self._seed + (epoch << 40) + unit.number) % 2**64
