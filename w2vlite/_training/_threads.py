"""Trains on this machine. The calling thread reads the corpus and plans units of work, and a pool of threads trains."""

import contextlib
import functools
import itertools
import math
import time
import zlib
from collections.abc import Generator, Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support import map_in_order, single_threaded_blas, thread_count
from ..corpus import READ_ONCE, Block, Corpus, IdCache, is_same_each_pass, read_blocks
from ._driver import Driver, logger
from ._kernels import Job, Kernel
from ._replay import FileReplayKernel, ReplayKernel
from ._schedule import Schedule
from ._settings import Settings
from ._softmax import SoftmaxKernel
from ._state import ModelState
from ._tuned import Workload, tuned_kernel, unit_size
from ._units import UNIT_TOKENS, Planner, Unit, renumber_if_short

_BRIEF_SECONDS = 0.02  # Ctrl-C can wait so long


@dataclass
class ThreadRunner:
    """A `Runner` whose threads share one copy of the weights."""

    corpus: Corpus
    is_corpus_file: bool
    cache: IdCache | None
    schedule: Schedule
    queue_factor: int
    by_batch: bool  # whether user code runs around each batch

    def __post_init__(self) -> None:
        self._bound_state: ModelState | None = None  # the state for which `_kernel` has all the words
        self._epoch_seconds = math.inf  # of the last epoch

    def run_epoch(self, driver: Driver) -> dict[str, Any]:
        """Read the corpus once, and train on it."""
        driver.owner.while_training(functools.partial(self._run_epoch, driver))
        return {}

    def prepare_to_save(self, driver: Driver) -> None:
        """Keep weights that have diverged out of the checkpoint."""
        driver.owner.while_training(functools.partial(check_finite, driver))

    def checksum(self, state: ModelState) -> list[int]:
        """Return checksums that tell this corpus from another with the same words. Reading it fills the cache."""
        self._threads, of_words, of_lengths, rows = thread_count(state.settings.workers), 0, 0, None
        blocks = self._read(state)
        if self.cache is not None and self.cache.words is not state.vocabulary.keys:
            rows = np.append(self.cache.rows_in(state.vocabulary.rows), np.int32(-1))
        for ids, ends in blocks:
            of_words = zlib.crc32((ids if rows is None else rows[ids]).data, of_words)
            of_lengths = zlib.crc32(np.diff(ends, prepend=0).data, of_lengths)
        return [of_words, of_lengths]

    def _run_epoch(self, driver: Driver, state: ModelState) -> None:
        started, self._threads = time.perf_counter(), threads_for(state.settings, self.by_batch)
        self._busy_threads = 0 if self._repeats_brief_job(state) else self._threads
        with contextlib.closing(self._read(state, may_be_ranges=True)) as reading:
            blocks, short_rows = self._start_kernel(driver, state, reading)
            planner = self._kernel.planner()
            units = map(self._completed, planner.plan(blocks))
            for done in itertools.islice(units, driver.position.unit):  # before the checkpoint that this run resumes
                self._kernel.skip(done)
                driver.count_tokens(len(done.ids))
            while self._train_until_pause(driver, units) and not driver.owner.should_stop():
                driver.save_checkpoint()
        if not driver.owner.should_stop():
            self._check_corpus(driver, planner)
        self._check_weights(driver, state, short_rows)
        self._epoch_seconds = time.perf_counter() - started

    def _repeats_brief_job(self, state: ModelState) -> bool:
        """Return whether this epoch is the same single job as the last, which was too brief to be worth a thread."""
        is_one_job = self.cache is not None and self.cache.tokens <= UNIT_TOKENS and not state.settings.deterministic
        return is_one_job and state is self._bound_state and not self.by_batch and self._epoch_seconds < _BRIEF_SECONDS

    def _check_weights(self, driver: Driver, state: ModelState, rows: np.ndarray | None) -> None:
        check_finite(driver, state, rows)

    def _sentences(self) -> Corpus:
        return self.corpus

    def _read(self, state: ModelState, may_be_ranges: bool = False) -> Generator[Block, None, None]:
        if self.cache is not None and self.cache.lacks_words_of(state.vocabulary.keys):  # a callback has added some
            self.cache.clear()
        if self.cache is not None and self.cache.complete:
            return self.cache.read(as_ranges=may_be_ranges and self.cache.tokens >= len(state.vocabulary))
        blocks = read_blocks(self._sentences(), state.vocabulary.rows, self._threads)
        if self.cache is not None:
            self.cache.words, self.cache.has_every_word = state.vocabulary.keys, False
            blocks = self.cache.record(blocks)
        return blocks

    def _completed(self, unit: Unit) -> Unit:
        return unit._replace(ids=self.cache.ids(unit.ids)) if self.cache and isinstance(unit.ids, range) else unit

    def _start_kernel(
        self, driver: Driver, state: ModelState, blocks: Iterator[Block]
    ) -> tuple[Iterable[Block], np.ndarray | None]:
        """Return the blocks in the kernel's ids and, if the corpus is short, the rows of its words."""
        vocabulary = state.vocabulary
        renumbered, ids = renumber_if_short(blocks, len(vocabulary))
        if ids is None and state is self._bound_state:
            return renumbered, None
        if self.cache is None or self.cache.words is vocabulary.keys:  # then each id is its own row
            rows = np.arange(len(vocabulary)) if ids is None else ids
        else:
            rows = self.cache.rows_in(vocabulary.rows)
            rows = rows if ids is None else np.append(rows, -1)[ids]
        if ids is not None and not self.by_batch:
            tokens = sum(len(block.ids) for block in renumbered)
            self._busy_threads = 0 if state.is_quick(tokens) else self._threads
        self._kernel = self._new_kernel(driver, state, rows)
        self._bound_state = state if ids is None else None
        return renumbered, None if ids is None else rows[rows >= 0]

    def _new_kernel(self, driver: Driver, state: ModelState, rows: np.ndarray) -> Kernel:
        position = driver.position
        if state.settings.softmax:
            return SoftmaxKernel(state, rows, position.seed, self.by_batch)
        if state.settings.kernel != "gensim":
            tokens, threads = driver.epoch_tokens or 0, max(self._busy_threads, 1)
            # A checkpoint counts units, so they keep their size. Version 1 had only one size, and did not save it.
            size = position.carried.setdefault(
                "unit_tokens", UNIT_TOKENS if position.unit else unit_size(state.settings, tokens)
            )
            load = Workload(tokens, threads, position.seed, 1 if self.by_batch else size, lambda: position.raw_words)
            return tuned_kernel(state, rows, load)
        if self.is_corpus_file and self._threads == 1 and not self.by_batch and (position.carried or not position.unit):
            return FileReplayKernel(state, rows, position.carried)
        return ReplayKernel(state, rows)

    def _train_until_pause(self, driver: Driver, units: Iterator[Unit]) -> bool:
        """Train until a checkpoint is due or a stop is asked for, and return True; or else to the end of the epoch."""
        owner, schedule, epoch, has_paused = driver.owner, self.schedule, driver.position.epoch, False

        def jobs() -> Iterator[tuple[Job, Unit | None, float]]:
            """Yield the jobs. The last job of each unit is paired with that unit."""
            nonlocal has_paused
            for unit in units:
                rates = schedule.batch_rates(unit, epoch, *owner.learning_rates())
                *others, last = self._kernel.jobs(unit, schedule.sentence_rates(unit, rates), epoch)
                yield from ((job, None, 0.0) for job in others)
                yield last, unit, float(rates[-1])
                if owner.should_stop() or driver.is_checkpoint_due():
                    has_paused = True
                    return

        def run(work: tuple[Job, Unit | None, float]) -> tuple[int, float, Unit | None, float]:
            job, unit, rate = work
            if owner.should_stop():
                return 0, 0.0, unit, rate
            owner.notify("on_batch_begin")
            words, loss = job()
            owner.notify("on_batch_end")
            return words, loss, unit, rate

        results = map_in_order(run, jobs(), self._busy_threads, self.queue_factor, self._kernel.stop)
        words, loss = 0, 0.0
        with single_threaded_blas(self._kernel.uses_blas), contextlib.closing(results):
            for more_words, more_loss, unit, rate in results:
                words, loss = words + more_words, loss + more_loss
                if unit is not None:
                    share = unit.batch_progress(schedule.total_examples, schedule.total_words)[-1]
                    driver.finish_step(len(unit.ids), words, loss, rate, share)
                    words, loss = 0, 0.0
        return has_paused

    def _amount_trained(self, read: Planner) -> tuple[int, int]:
        return read.sentences, read.words

    def _check_corpus(self, driver: Driver, read: Planner) -> None:
        epoch, schedule = driver.position.epoch, self.schedule
        if not read.sentences:
            is_plainly_empty = is_same_each_pass(self.corpus, False) or (
                isinstance(self.corpus, Sized) and not len(self.corpus)
            )
            if (schedule.total_examples or schedule.total_words or driver.position.raw_words) and not is_plainly_empty:
                raise TypeError(f"the corpus was empty in epoch {epoch}: {READ_ONCE}")
            logger.warning("EPOCH %i: the corpus is empty, so nothing was trained", epoch)
        schedule.check_sentence_count(read.sentences)
        if not epoch:
            driver.owner.record_corpus(*self._amount_trained(read))
        for what, found, expected in (
            ("example", read.sentences, schedule.total_examples),
            ("raw word", read.words, schedule.total_words),
        ):
            if expected and found != expected:
                logger.warning(
                    "EPOCH %i: supplied %s count (%i) did not equal expected count (%i)", epoch, what, found, expected
                )


def threads_for(settings: Settings, by_batch: bool = False) -> int:
    """Return the number of training threads. A kernel without rounds is deterministic only on one thread."""
    if settings.deterministic and (settings.softmax or settings.kernel == "gensim" or by_batch):
        return 1
    most = SoftmaxKernel.most_threads if settings.softmax else settings.planned_threads
    return min(thread_count(settings.workers), most)


def check_finite(driver: Driver, state: ModelState, *rows: np.ndarray | None) -> None:
    """Raise an error if training has diverged. `rows` are as for `diverged_matrix`."""
    if name := state.diverged_matrix(*rows):
        raise FloatingPointError(
            f"training diverged: {name} holds NaN or infinity in epoch {driver.position.epoch}; "
            f"start again with an alpha below {driver.owner.learning_rates()[0]}"
        )
