"""On a worker: its replicas, which train and are merged. Nothing here knows of Dask.

A worker does not wait for a round's merge. It trains on with its own last changes, and later puts the merged ones in
their place.
"""

import dataclasses
import weakref
from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

import numpy as np

from .._native import vectors as native
from .._support import map_in_order
from .._training import ModelState, Workload, fast_kernel, merge_rule, threads_for, train_spans
from ..corpus import Block

Changes = tuple[np.ndarray, np.ndarray]  # the rows of a stripe, and their changes as 8-bit numbers
Stripes = list[list[Changes]]  # for each worker, its stripe of each matrix

_MOST_SPARE = 32  # of one size


class Buffers:
    """Hands out matrices, and takes each back once nothing refers to it.

    Allocating them afresh in every round can take longer than the merge itself.
    """

    def __init__(self) -> None:
        self._spare: dict[int, deque[np.ndarray]] = defaultdict(lambda: deque(maxlen=_MOST_SPARE))

    def __reduce__(self) -> Any:
        return Buffers, ()

    def take(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        """Return a matrix. It is not cleared, and holds whatever was last written to it."""
        spare = self._spare[size := shape[0] * shape[1] * np.dtype(dtype).itemsize]
        try:
            memory = spare.pop()
        except IndexError:
            memory = np.empty(size, np.uint8)
        # Every view keeps this array alive, as its own base is no array.
        loan = np.frombuffer(memory.data, dtype)
        weakref.finalize(loan, spare.append, memory)
        return loan.reshape(shape)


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
        self._training_threads, self._tokens_done = threads_for(settings), 0
        tokens = int(state.vocabulary.counts.sum())
        load = Workload(tokens, self._training_threads, seed, lambda: self._tokens_done, marks_rows=True)
        rows = np.arange(len(state.vocabulary))
        self._kernel = fast_kernel(dataclasses.replace(trained, settings=settings), rows, load)
        self.stop = self._kernel.stop
        self._threads, self._buffers = threads if threads > 1 else 0, Buffers()
        self._stripes: list[list[native.Stripe]] = [[] for _ in range(workers)]
        for name, agreed in self.agreed.matrices().items():
            arrays = agreed, trained.matrices()[name], self._kernel.trainer.touched[name]
            for stripes, *parts in zip(self._stripes, *(np.array_split(each, workers) for each in arrays), strict=True):
                stripes.append(native.Stripe(*parts))

    def train(self, blocks: list[Block], rate: Callable[[Any], Any], number: int, done: int) -> tuple[int, float]:
        """Train on a slice of text, and return (words, loss). `rate` gives the learning rate at any share of it.

        `number` gives the call randomness of its own, and the model has been trained on `done` tokens before.
        """
        self._tokens_done, tokens = done, sum(len(block.ids) for block in blocks)
        spans = self._kernel.cutter(tokens, self._training_threads).spans(block for block in blocks if len(block.ids))
        work = (
            (span, span.for_each_sentence(rate(span.batch_progress(None, tokens)).astype(np.float32))) for span in spans
        )
        totals = [(step.words, step.loss) for step in train_spans(self._kernel, work, number, self._training_threads)]
        return sum(words for words, _ in totals), sum(loss for _, loss in totals)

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
