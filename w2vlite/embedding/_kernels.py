"""Chooses and sets up the routine that trains a unit of work."""

import contextlib
import os
from typing import TYPE_CHECKING, Any

import numpy as np

from .._native import train as native
from ..corpus._readers import MAX_SENTENCE_LENGTH
from ._binding import bind
from ._units import UNIT_TOKENS, Planner, Unit

if TYPE_CHECKING:
    from ._word2vec import Word2Vec

_HOT_ROWS = 1000
_USES_BETWEEN_MERGES = 128  # of one hot row, by all threads together


def choose_variant(kernel: str, dims: int) -> str:
    """The fastest implementation of a kernel for this processor. W2VLITE_VARIANT names another, for tests."""
    if kernel != "auto":
        return kernel
    variants = native.available_kernels()
    names = list(variants)
    first = os.environ.get("W2VLITE_VARIANT") or names[0]
    if first not in names:
        raise ValueError(f"W2VLITE_VARIANT must be one of {names} on this processor, not {first!r}")
    return next(name for name in names[names.index(first) :] if dims >= variants[name])


def single_threaded_blas(variant: str) -> contextlib.AbstractContextManager[Any]:
    """Keep BLAS from starting threads under ours."""
    if variant in native.available_kernels() and variant != "blas":
        return contextlib.nullcontext()
    from threadpoolctl import threadpool_limits

    from .._native import blas  # noqa: F401 - only a library that is loaded can be limited

    return threadpool_limits(1, "blas")


class BlockKernel:
    """Trains with a register tile or with BLAS, on blocks of rows."""

    def __init__(self, model: "Word2Vec", rows: np.ndarray, threads: int, seed: int) -> None:
        self.variant = choose_variant(model.kernel, model.vector_size)
        self._seed = seed
        self._batch_words = min(model.batch_words, UNIT_TOKENS)
        self._trainer = native.Trainer(
            bind(model, rows),
            self.variant,
            noise_weights=np.diff(np.asarray(model.cum_table, np.float64), prepend=0) if model.negative else None,
            hot_rows=_HOT_ROWS if threads > 1 else 0,
            merge_after=max(_USES_BETWEEN_MERGES // threads, 1),
            compute_loss=bool(model.compute_loss),
        )
        self.stop = self._trainer.stop

    def planner(self) -> Planner:
        """A very long sentence is cut, so that it too is shared among threads and sees the rate fall."""
        return Planner(self._batch_words, MAX_SENTENCE_LENGTH)

    def train(self, unit: Unit, rates: np.ndarray, epoch: int) -> tuple[int, float]:
        """Return the words that survived sub-sampling, and the loss."""
        return self._trainer.train(unit.ids, unit.ends, rates, (self._seed + (epoch << 40) + unit.number) % 2**64)
