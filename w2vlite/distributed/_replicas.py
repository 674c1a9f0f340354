"""On a worker: its replicas, which train and are merged. Nothing here knows of Dask.

A replica does not wait for a round's merge. It starts the next round from the weights that were agreed before, plus a
share of its own last changes.
"""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._native import changes as native
from .._support import map_in_order
from .._training import BlockTrainer, ModelState, merge_rule
from ..corpus import Block
from ._buffers import Buffers

# With all of its last changes, a replica would undo their noise in each round, and that correction would never die out.
_OWN_SHARE = float(__import__("os").environ.get("OWN", 0.7))

Changes = tuple[np.ndarray, np.ndarray]  # the rows of a stripe, and their changes in bfloat16
Stripes = list[list[Changes]]  # for each worker, its stripe of each matrix


class Slice(NamedTuple):
    """One replica's work in one round."""

    blocks: list[Block]
    rates: tuple[float, float]  # the first and the last
    number: int  # which no other slice of the run has
    done: int  # the tokens of all earlier rounds


class Replicas:
    """They take turns at one copy of the weights. Each matrix has a stripe for each of so many `workers` to merge."""

    def __init__(self, state: ModelState, seed: int, workers: int, threads: int) -> None:
        self.agreed, trained = state.copy(), state.copy()
        self._trained = trained.matrices()
        settings = state.settings
        if not settings.deterministic:
            settings = dataclasses.replace(
                settings, workers=threads if settings.workers == -1 else min(settings.workers, threads)
            )
        self._trainer = BlockTrainer(dataclasses.replace(trained, settings=settings), seed)
        self._threads, self._buffers = threads, Buffers()
        self._bounds = [len(state.vectors) * k // workers for k in range(workers + 1)]
        self._last: dict[int, Stripes] = {}  # by turn: the changes that have not been merged yet
        self.stop = self._trainer.stop

    def train(
        self, slices: list[Slice], last_merge: Callable[[], Stripes | None]
    ) -> tuple[list[Stripes], list[tuple[int, float]]]:
        """Return each slice's changes, and its (words, loss). `last_merge` waits for that of the round before."""
        totals = []
        for turn, work in enumerate(slices):
            totals.append(self._trainer.train(*work))
            following = self._last.get((turn + 1) % len(slices))
            merged = last_merge() if turn == len(slices) - 1 else None
            self._last[turn] = self._turn(self._last.get(turn), merged, following, len(slices) == 1)
        return list(self._last.values()), totals

    def catch_up(self, merged: Stripes) -> None:
        """Take the last round's merge at once, so that the next round starts from the agreed weights alone."""
        self._turn(self._last[0], merged, None)
        self._last = {}

    def merge(self, worker: int, parts: list[list[Changes]], rate: float) -> list[Changes]:
        """One worker's stripes, from each replica's changes to them."""
        merged = [native.merge(self._room(worker), each, *merge_rule(rate)) for each in zip(*parts, strict=True)]
        if None in merged:
            raise FloatingPointError(f"training diverged; start again with an alpha below {rate}")
        return [changes for changes in merged if changes]

    def _room(self, worker: int) -> np.ndarray:
        shape = self._bounds[worker + 1] - self._bounds[worker], self.agreed.vectors.shape[1]
        return self._buffers.take(shape, np.uint16)

    def _turn(
        self, started: Stripes | None, merged: Stripes | None, following: Stripes | None, follows_itself: bool = False
    ) -> Stripes:
        def turn(worker: int) -> list[Changes]:
            rows, found = slice(*self._bounds[worker : worker + 2]), []
            for k, (name, agreed) in enumerate(self.agreed.matrices().items()):
                arrays = self._room(worker), agreed[rows], self._trained[name][rows], self._trainer.touched[name][rows]
                before, common, after = (each[worker][k] if each else None for each in (started, merged, following))
                found.append(native.turn(*arrays, before, common, "found" if follows_itself else after, _OWN_SHARE))
            return found

        return list(map_in_order(turn, range(len(self._bounds) - 1), self._threads if self._threads > 1 else 0))
