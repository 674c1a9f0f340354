"""The default way to train a unit of work: on runs of tokens, in vector registers or with BLAS."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._native import train as native
from .._support import usable_variants
from ._kernels import Job, SeededKernel
from ._rounds import merge_rule, round_ends
from ._settings import Settings
from ._state import HOT_OCCURRENCES, ModelState
from ._units import UNIT_TOKENS, Unit

# CBOW gains little speed from more, and loses accuracy. DBOW's output rows learn too slowly if their merges are damped.
_HOT_ROWS = {"skip-gram": 1000, "CBOW": 200, "DBOW": 0}
_HOT_NGRAMS = 1000
_CACHED_WORDS, _USES_OF_CACHED_WORD = 2000, 16  # with n-grams; more of either are no faster, and lose accuracy
_HOT_NODES = {"skip-gram": 4000, "CBOW": 800, "DBOW": 800}  # a word's path has a dozen nodes, so many more are hot
_HOT_NODE_BYTES = 1_600_000  # more would not stay in a core's cache
_USES_BETWEEN_MERGES = 128  # of one hot row, by all threads together. Twice as many lose 0.04 on analogies.
_GROUP_SIZES = {"skip-gram": 22, "CBOW": 16, "DBOW": 16}  # the most inputs that can share samples at no loss
_HALVED_LEVELS = 6  # of the tree; see csrc/train/tree.h
_SMALL_CORPUS, _LOW_EXPONENT = 10_000_000, 0.5  # tokens; `ns_exponent`

_UNITS_PER_EPOCH, _MOST_TOKENS_PER_THREAD = 10, 1_000_000  # Python's work is by the unit, and so is progress
_LAST_SLICE_TOKENS = 10_000
# Longer rounds are faster, and learn less. This is for two replicas, and falls with a power of the further ones.
_ROUND_TOKENS, _ROUND_EXPONENT = 1_000_000, 0.75
_FEWEST_REPLICA_TOKENS = 1000  # each slice cuts a sentence in two


class Workload(NamedTuple):
    """The size of the work that a kernel is about to do, with its threads and its seed."""

    tokens: int  # in an epoch; 0 if unknown
    threads: int
    seed: int
    unit_tokens: int
    tokens_done: Callable[[], int]  # before this epoch
    marks_rows: bool = False


def choose_variant(kernel: str, dims: int) -> str:
    """Return the implementation of a kernel for this processor."""
    if kernel != "auto":
        return kernel
    variants = native.available_kernels()
    return next(name for name in usable_variants(list(variants)) if dims >= variants[name])


def _architecture(state: ModelState) -> str:
    """DM counts as CBOW, and DBOW with `dbow_words` as skip-gram."""
    return "skip-gram" if state.settings.sg else "DBOW" if state.tags and state.tags.mode == "dbow" else "CBOW"


def group_size(state: ModelState, tokens: int) -> int:
    """Return how many inputs share their negative samples. Fewer are slower, but give more independent draws."""
    if state.settings.ns_exponent < _LOW_EXPONENT:
        return 4  # the samples are then mostly rare words, which learn from little else
    return 8 if tokens < _SMALL_CORPUS and not state.settings.sg else _GROUP_SIZES[_architecture(state)]


def unit_size(settings: Settings, tokens: int) -> int:
    """Return how many tokens of an epoch the threads share at a time."""
    return max(min(tokens // _UNITS_PER_EPOCH, _MOST_TOKENS_PER_THREAD * settings.planned_threads), UNIT_TOKENS)


def _count_common(state: ModelState, rows: int) -> int:
    """Return how many of the first rows occur so often that their updates can wait for a merge."""
    return rows and int(np.count_nonzero(state.vocabulary.kept_counts(slice(rows)) >= HOT_OCCURRENCES))


class TunedKernel(SeededKernel):
    """Threads take slices of each unit, and train one model without locks.

    Where each batch is a unit, user code runs between them. No thread then keeps rows to itself, so that it sees
    every update.
    """

    def __init__(self, state: ModelState, rows: np.ndarray, load: Workload) -> None:
        super().__init__(state, load.seed, load.unit_tokens)
        variant = choose_variant(state.settings.kernel, state.vectors.shape[1])
        self.uses_blas, self._load, self._replicas = variant == "blas", load, state.settings.planned_threads
        shares_rows = load.threads > 1 and load.unit_tokens > 1 and not state.settings.deterministic
        hot_rows, hot_nodes = (shares_rows * each[_architecture(state)] for each in (_HOT_ROWS, _HOT_NODES))
        row_bytes = state.objectives[0].weights[:1].nbytes
        merge_after = max(_USES_BETWEEN_MERGES // (load.threads if shares_rows else 1), 2)
        self.trainer = native.Trainer(
            state.bind(rows, _HOT_NGRAMS * (shares_rows and load.tokens > UNIT_TOKENS)),
            variant,
            hot_rows=_count_common(state, hot_rows),
            cached_words=_count_common(state, _CACHED_WORDS if state.ngrams else 0),
            hot_nodes=min(hot_nodes, max(hot_rows, _HOT_NODE_BYTES // row_bytes)),
            merge_after=min(merge_after, _USES_OF_CACHED_WORD) if state.ngrams else merge_after,
            group_size=group_size(state, load.tokens),
            halved_levels=_HALVED_LEVELS if load.tokens >= _SMALL_CORPUS else 0,
            compute_loss=state.settings.compute_loss,
            marks_rows=load.marks_rows,
        )
        if load.tokens >= _SMALL_CORPUS:
            native.release_free_memory()

    def job(self, unit: Unit, rates: np.ndarray, epoch: int) -> Job:
        return functools.partial(self.trainer.train, unit.ids, unit.ends, rates, self._seed_of(unit, epoch), unit.tags)

    def jobs(self, unit: Unit, rates: np.ndarray, epoch: int) -> list[Job]:
        """Return jobs that share the unit.

        Slices shrink towards the end of an epoch, so that threads finish together.
        """
        tokens, threads = len(unit.ids), self._load.threads
        left = self._load.tokens - unit.words_before
        if threads == 1 or left < tokens or self._load.tokens <= UNIT_TOKENS:
            left = 2**62
        cuts = [0]
        while tokens - cuts[-1] > (size := min((left - cuts[-1]) // threads // 2, UNIT_TOKENS)) + _LAST_SLICE_TOKENS:
            cuts.append(cuts[-1] + max(size, _LAST_SLICE_TOKENS))
        if len(cuts) == 1 or self._load.unit_tokens == 1:
            return [self.job(unit, rates, epoch)]
        starts = np.concatenate([[0], unit.ends.searchsorted(cuts[1:], "right"), [len(unit.ends)]])
        slices = native.Slices(self.trainer, unit.ids, unit.ends, rates, starts, self._seed_of(unit, epoch), unit.tags)
        return [slices.train] * min(threads, len(cuts))

    def stop(self) -> None:
        self.trainer.stop()


class RoundKernel(TunedKernel):
    """`deterministic=True`: each unit is some rounds, in which replicas train on a slice each and are then merged."""

    @functools.cached_property
    def _team(self) -> native.ReplicaTeam:
        return native.ReplicaTeam(self.trainer, self._replicas, self._load.threads)

    def jobs(self, unit: Unit, rates: np.ndarray, epoch: int) -> list[Job]:
        """Return a job for every thread. Each lasts until the unit is done, so that none starts the next unit early."""
        tokens, usual = max(len(unit.ids), 1), _ROUND_TOKENS / (self._replicas - 1) ** _ROUND_EXPONENT
        done = self._load.tokens_done() + unit.words_before
        bounds = np.array([0, *round_ends(tokens, done, _FEWEST_REPLICA_TOKENS, usual, self._replicas)])
        bounds *= tokens / bounds[-1]
        replicas = np.clip(np.diff(bounds) // _FEWEST_REPLICA_TOKENS, 1, self._replicas).astype(np.int64)
        round_starts = np.append(0, replicas.cumsum())
        # Sentences are cut, so that a round's slices take equally long.
        cuts = np.interp(np.arange(1, round_starts[-1]), round_starts, bounds).astype(np.int64)
        cut_sentences = unit.ends.searchsorted(cuts)
        ends, rates = np.insert(unit.ends, cut_sentences, cuts), np.insert(rates, cut_sentences, rates[cut_sentences])
        starts = np.concatenate([[0], cut_sentences + np.arange(1, len(cuts) + 1), [len(ends)]])
        tags = unit.tags and (np.insert(unit.tags[0], cut_sentences, unit.tags[0][cut_sentences], axis=0), unit.tags[1])
        slices = native.Slices(self.trainer, unit.ids, ends, rates, starts, self._seed_of(unit, epoch), tags)
        round_rates = np.maximum.reduceat(rates, starts[round_starts[:-1]])
        slices.set_rounds(self._team, round_starts, np.column_stack(np.broadcast_arrays(*merge_rule(round_rates))))
        return [slices.train] * self._load.threads


def tuned_kernel(state: ModelState, rows: np.ndarray, load: Workload) -> TunedKernel:
    """Return the kernel that the settings ask for."""
    settings = state.settings
    has_rounds = settings.deterministic and settings.planned_threads > 1 and load.unit_tokens > 1
    return (RoundKernel if has_rounds else TunedKernel)(state, rows, load)
