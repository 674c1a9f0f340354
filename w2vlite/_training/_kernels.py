"""The default way to train a unit of work: on runs of tokens, in vector registers or with BLAS."""

import functools
from collections.abc import Callable
from typing import Protocol

import numpy as np

from .._native import train as native
from .._support import usable_variants
from ..corpus import MAX_SENTENCE_LENGTH
from ._settings import Settings
from ._state import ModelState
from ._units import UNIT_TOKENS, Planner, Unit

_HOT_ROWS = {"skip-gram": 1000, "CBOW": 200}  # CBOW gains little speed from more, and loses accuracy
_HOT_OCCURRENCES = 1000  # a rarer word learns too much from each occurrence to wait for a merge
_HOT_NODES_PER_ROW = 4  # a word's path has a dozen nodes, so many more nodes than words are hot
_HOT_NODE_BYTES = 1_600_000  # more would not stay in a core's cache
_USES_BETWEEN_MERGES = 128  # of one hot row, by all threads together
_GROUP_SIZES = {"skip-gram": 22, "CBOW": 16}  # the most inputs that can meet the same noise words at no loss
_SMALL_CORPUS, _LOW_EXPONENT = 10_000_000, 0.5  # tokens; `ns_exponent`

Job = Callable[[], tuple[int, float]]  # returns the words that survived sub-sampling, and the loss


class Kernel(Protocol):
    """A way to train."""

    uses_blas: bool

    def planner(self) -> Planner:
        """What divides an epoch into units."""

    def job(self, unit: Unit, rates: np.ndarray, epoch: int) -> Job:
        """Called for each unit in turn, on one thread. Any thread may then run the job."""

    def skip(self, unit: Unit) -> None:
        """Called in place of `job` for a unit that was trained before a checkpoint."""
        return

    def stop(self) -> None:
        """Make every running and later job return at once."""


def choose_variant(kernel: str, dims: int) -> str:
    """The implementation of a kernel for this processor."""
    if kernel != "auto":
        return kernel
    variants = native.available_kernels()
    return next(name for name in usable_variants(list(variants)) if dims >= variants[name])


def group_size(settings: Settings, tokens: int) -> int:
    """How many inputs meet the same noise words. Fewer are slower, but give each word more independent draws."""
    if settings.ns_exponent < _LOW_EXPONENT:  # most noise words are then rare words, which learn from little else
        return 4
    return 8 if tokens < _SMALL_CORPUS and not settings.sg else _GROUP_SIZES["skip-gram" if settings.sg else "CBOW"]


class SeededKernel(Kernel):
    """Each unit draws from the seed and its place. With `by_batch`, user code runs between batches, so each is one."""

    def __init__(self, state: ModelState, seed: int, by_batch: bool) -> None:
        self._seed = seed
        self._batch_words = min(state.settings.batch_words, UNIT_TOKENS)
        self._unit_tokens = 1 if by_batch else UNIT_TOKENS

    def planner(self) -> Planner:
        """A very long sentence is cut, so that it too is shared among threads and sees the rate fall."""
        return Planner(self._batch_words, MAX_SENTENCE_LENGTH, self._unit_tokens)

    def _seed_of(self, unit: Unit, epoch: int) -> int:
        return (self._seed + (epoch << 40) + unit.number) % 2**64


class TunedKernel(SeededKernel):
    """The default kernel, for a corpus of about so many `tokens`.

    With `by_batch`, no thread keeps rows to itself, so that user code sees every update.
    """

    def __init__(
        self, state: ModelState, rows: np.ndarray, tokens: int, threads: int, seed: int, by_batch: bool
    ) -> None:
        super().__init__(state, seed, by_batch)
        variant = choose_variant(state.settings.kernel, state.vectors.shape[1])
        self.uses_blas = variant == "blas"
        hot_rows = _HOT_ROWS["skip-gram" if state.settings.sg else "CBOW"] if threads > 1 and not by_batch else 0
        row_bytes = state.vectors.shape[1] * state.vectors.itemsize
        self._trainer = native.Trainer(
            state.bind(rows),
            variant,
            hot_rows=hot_rows and int(np.count_nonzero(state.vocabulary.kept_counts(hot_rows) >= _HOT_OCCURRENCES)),
            hot_nodes=min(hot_rows * _HOT_NODES_PER_ROW, max(hot_rows, _HOT_NODE_BYTES // row_bytes)),
            merge_after=max(_USES_BETWEEN_MERGES // threads, 1),
            group_size=group_size(state.settings, tokens),
            compute_loss=state.settings.compute_loss,
        )

    def job(self, unit: Unit, rates: np.ndarray, epoch: int) -> Job:
        return functools.partial(self._trainer.train, unit.ids, unit.ends, rates, self._seed_of(unit, epoch))

    def stop(self) -> None:
        self._trainer.stop()
