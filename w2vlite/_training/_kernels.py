"""The interface of a kernel, which trains one unit of work at a time."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from ..corpus import MAX_SENTENCE_LENGTH
from ._state import ModelState
from ._units import UNIT_TOKENS, Planner, Unit

Job = Callable[[], tuple[int, float]]  # returns the words that survived sub-sampling, and the loss


class Kernel(Protocol):
    """A method of training units of work."""

    uses_blas: bool

    def planner(self) -> Planner:
        """Return the planner that divides an epoch into units."""

    def job(self, unit: Unit, rates: np.ndarray, epoch: int) -> Job:
        """Return a job that trains the unit, and that any thread may run.

        One thread calls this for each unit in turn.
        """

    def jobs(self, unit: Unit, rates: np.ndarray, epoch: int) -> list[Job]:
        """Return several jobs that together train the unit, for a runner whose threads can share one."""
        return [self.job(unit, rates, epoch)]

    def skip(self, unit: Unit) -> None:
        """Pass over a unit that was already trained before a checkpoint."""
        return

    def stop(self) -> None:
        """Make every running and later job return at once."""


class SeededKernel(Kernel):
    """A kernel in which each unit's random numbers depend only on the seed and the unit's position."""

    def __init__(self, state: ModelState, seed: int, unit_tokens: int) -> None:
        self._seed, self._unit_tokens = seed, unit_tokens
        self._batch_words = min(state.settings.batch_words, UNIT_TOKENS)

    def planner(self) -> Planner:
        """Return a planner that cuts very long sentences, so that threads share them and their learning rate decays."""
        return Planner(self._batch_words, MAX_SENTENCE_LENGTH, self._unit_tokens)

    def _seed_of(self, unit: Unit, epoch: int) -> int:
        return (self._seed + (epoch << 40) + unit.number) % 2**64
