"""On a worker: its replicas, which train and are merged. Nothing here knows of Dask.

A worker does not wait for a round's merge. It trains on with its own last changes, and later puts the merged ones in
their place.
"""

import dataclasses

import numpy as np

from .._native import changes as native
from .._support import map_in_order
from .._training import BlockTrainer, ModelState, merge_rule
from ._buffers import Buffers

Changes = tuple[np.ndarray, np.ndarray]  # the rows of a stripe, and their changes as 8-bit numbers
Stripes = list[list[Changes]]  # for each worker, its stripe of each matrix


class Replicas:
    """A worker's replicas, which take turns on one copy of the weights.

    Each of `workers` merges a stripe of the rows.
    """

    def __init__(self, state: ModelState, seed: int, workers: int, threads: int) -> None:
        self.agreed, trained = state.copy(), state.copy()
        settings = state.settings
        if not settings.deterministic:
            settings = dataclasses.replace(
                settings, workers=threads if settings.workers == -1 else min(settings.workers, threads)
            )
        self._trainer = BlockTrainer(dataclasses.replace(trained, settings=settings), seed)
        self.train, self.stop = self._trainer.train, self._trainer.stop
        self._threads, self._buffers = threads if threads > 1 else 0, Buffers()
        self._stripes: list[list[native.Stripe]] = [[] for _ in range(workers)]
        for name, agreed in self.agreed.matrices().items():
            arrays = agreed, trained.matrices()[name], self._trainer.touched[name]
            for stripes, *parts in zip(self._stripes, *(np.array_split(each, workers) for each in arrays), strict=True):
                stripes.append(native.Stripe(*parts))

    def take_changes(self, keeps: bool) -> Stripes:
        """End a replica's slice, and return its changes. With `keeps`, they stay in the weights until `apply`."""

        def take(worker: int) -> list[Changes]:
            return [each.take_changes(self._room(each), keeps) for each in self._stripes[worker]]

        self._last = list(map_in_order(take, range(len(self._stripes)), self._threads))
        return self._last

    def apply(self, merged: Stripes) -> None:
        """Apply the last round's merged changes. This must happen before any slice of the current round ends."""

        def apply(worker: int) -> None:
            for stripe, common, kept in zip(self._stripes[worker], merged[worker], self._last[worker], strict=True):
                stripe.apply(common, kept)

        list(map_in_order(apply, range(len(self._stripes)), self._threads))
        self._last = []

    def merge(self, worker: int, parts: list[list[Changes]], rate: float) -> list[Changes]:
        """Merge all replicas' changes to one worker's stripes."""
        by_matrix = zip(self._stripes[worker], *parts, strict=True)
        merged = [native.merge(self._room(stripe), each, *merge_rule(rate)) for stripe, *each in by_matrix]
        if None in merged:
            raise FloatingPointError(f"training diverged; start again with an alpha below {rate}")
        return [changes for changes in merged if changes]

    def _room(self, stripe: native.Stripe) -> np.ndarray:
        return self._buffers.take(stripe.room_shape, np.int8)
