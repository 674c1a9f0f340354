"""Training on sentences that are in memory, as a Dask worker does in each round."""

import numpy as np

from .._support import map_in_order, single_threaded_blas
from ..corpus import Block
from ._schedule import Schedule
from ._state import ModelState
from ._threads import threads_for
from ._tuned import Workload, tuned_kernel, unit_size


class BlockTrainer:
    """Trains a model on blocks whose ids are its rows, and marks the rows that it uses."""

    def __init__(self, state: ModelState, seed: int) -> None:
        self._threads, self._tokens_done = threads_for(state.settings), 0
        tokens = int(state.vocabulary.counts.sum())
        unit_tokens = unit_size(state.settings, tokens)
        load = Workload(tokens, self._threads, seed, unit_tokens, lambda: self._tokens_done, marks_rows=True)
        self._kernel = tuned_kernel(state, np.arange(len(state.vocabulary)), load)
        self.stop = self._kernel.stop

    @property
    def touched(self) -> dict[str, np.ndarray]:
        """For each matrix, an array with one byte for each row, which is set when the row is trained."""
        return self._kernel.trainer.touched

    @property
    def shared_writes(self) -> int:
        """How many rows have been written where other threads see them."""
        return self._kernel.trainer.shared_writes

    def train(self, blocks: list[Block], rates: tuple[float, float], number: int, done: int) -> tuple[int, float]:
        """Train once, as the learning rate decays between two `rates`, and return (words, loss).

        `number` gives the call randomness of its own, and the model has been trained on `done` tokens before.
        """
        kernel, schedule = self._kernel, Schedule(1, None, sum(len(block.ids) for block in blocks))
        self._tokens_done = done
        jobs = (
            job
            for unit in kernel.planner().plan(block for block in blocks if len(block.ids))
            for job in kernel.jobs(unit, schedule.sentence_rates(unit, schedule.batch_rates(unit, 0, *rates)), number)
        )
        with single_threaded_blas(kernel.uses_blas):
            results = list(map_in_order(lambda job: job(), jobs, self._threads, abort=kernel.stop))
        return sum(words for words, _ in results), sum(loss for _, loss in results)
