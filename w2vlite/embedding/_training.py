"""One call of `Word2Vec.train`."""

import contextlib
import itertools
import logging
import time
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from .._native.text import number_words
from ..corpus._cache import IdCache
from ..corpus._ids import Block, read_blocks
from ..corpus._sources import READ_ONCE, Corpus, is_same_each_pass
from ..utils._progress import Advance, meter
from ..utils._threads import map_in_order, single_threaded_blas, thread_count
from ._alignment import Alignment, align
from ._binding import check_finite, make_trainable
from ._callbacks import notify, watches_batches
from ._checkpoint import UNFINISHED_RUN, Checkpoint, Position
from ._kernels import BlockKernel, Job, Kernel
from ._raw_jobs import RawJobs
from ._replay import FileReplayKernel, ReplayKernel
from ._schedule import Schedule
from ._settings import check_settings, check_training_request
from ._softmax import SoftmaxKernel
from ._units import Planner, Unit

if TYPE_CHECKING:
    from ._word2vec import Word2Vec

logger = logging.getLogger(__name__)


@dataclass
class Training:
    """Runs the epochs. The calling thread reads the corpus and runs callbacks, while the workers train."""

    model: "Word2Vec"
    corpus: Corpus
    is_corpus_file: bool
    cache: IdCache | None
    schedule: Schedule
    checkpoint: Checkpoint | None
    callbacks: tuple[Any, ...]
    queue_factor: int
    report_delay: float

    def run(self) -> tuple[int, int]:
        """Train, and return how many words (survived sub-sampling, were read)."""
        model, started = self.model, time.perf_counter()
        self._at = at = self._starting_position()
        self._timed_until = started
        try:
            notify(self.callbacks, "on_train_begin", model)
            first_epoch = at.epoch
            with self._meter() as self._advance:
                while at.epoch < self.schedule.epochs and not model.stop_training:
                    self._save_checkpoint()
                    notify(self.callbacks, "on_epoch_begin", model)
                    if at.epoch == first_epoch or self.callbacks:  # a callback may have changed anything
                        self._prepare()
                    self._run_epoch()
                    notify(self.callbacks, "on_epoch_end", model)
        finally:
            model.wv.norms = None
            vars(model).pop("_raw_jobs", None)
            self._count_time()
        model.train_count += 1
        model.add_lifecycle_event("train", msg=_summary(at.raw_words, at.trained_words, time.perf_counter() - started))
        if self.checkpoint:
            self.checkpoint.save(model, None)
        notify(self.callbacks, "on_train_end", model)
        return at.trained_words, at.raw_words

    def _starting_position(self) -> Position:
        model = self.model
        position = self.checkpoint.resume(model, self.schedule.description()) if self.checkpoint else None
        vars(model).pop(UNFINISHED_RUN, None)
        model.stop_training = False
        if position:
            return position
        model.running_training_loss = 0.0
        return Position(seed=0 if model.kernel == "gensim" else int(model.random.randint(2**63, dtype=np.int64)))

    def _meter(self) -> contextlib.AbstractContextManager[Advance]:
        """In tokens, whose number in an epoch is taken from the vocabulary's corpus if only the sentences are given."""
        schedule, model = self.schedule, self.model
        is_counted = schedule.total_examples == model.corpus_count
        words = schedule.total_words or (model.corpus_total_words if is_counted else 0) or 0
        return meter("Training", words * schedule.epochs or None, " tokens", self._at.raw_words)

    def _count_time(self) -> None:
        now = time.perf_counter()
        self.model.total_train_time += now - self._timed_until
        self._timed_until = now

    def _save_checkpoint(self) -> None:
        if self.checkpoint:
            check_finite(self.model, self._at.epoch)
            self._count_time()
            self.checkpoint.save(self.model, self._at)

    def _prepare(self) -> None:
        model = self.model
        check_settings(model)
        check_training_request(model, self.schedule.epochs)
        align(model)
        make_trainable(model)
        model._alignment = Alignment(model)
        self._threads = thread_count(model.workers)
        if model._is_exact:
            self._threads = min(self._threads, SoftmaxKernel.most_threads)
        if self.cache is not None and not self.cache.complete:
            self.cache.words = list(model.wv.key_to_index)
        if self.cache is None or model._wants_raw_sentences():
            rows = np.arange(len(model.wv))
        else:
            rows = number_words(self.cache.words, model.wv.key_to_index, False)
        self._kernel = self._choose_kernel(rows)
        if model._wants_raw_sentences():
            self._kernel = model._raw_jobs = RawJobs(model, self._kernel)

    def _choose_kernel(self, rows: np.ndarray) -> Kernel:
        model = self.model
        by_batch = watches_batches(self.callbacks) or model._wants_raw_sentences()
        if model._is_exact:
            return SoftmaxKernel(model, rows, self._at.seed, by_batch)
        if model.kernel != "gensim":
            return BlockKernel(model, rows, self._threads, self._at.seed, by_batch)
        if self.is_corpus_file and self._threads == 1 and not by_batch and (self._at.carried or not self._at.unit):
            return FileReplayKernel(model, rows, self._at.carried)
        return ReplayKernel(model, rows)

    def _blocks(self) -> Iterable[Block]:
        if isinstance(self._kernel, RawJobs):
            return self._kernel.blocks(self.corpus)
        if self.cache is None:
            return read_blocks(self.corpus, self.model.wv.key_to_index, self._threads)
        if self.cache.complete:
            return self.cache
        numbers = {word: number for number, word in enumerate(self.cache.words)}
        return self.cache.record(read_blocks(self.corpus, numbers, self._threads))

    def _run_epoch(self) -> None:
        model, at, planner = self.model, self._at, self._kernel.planner()
        self._started = self._reported = time.perf_counter()
        loss_before = model.running_training_loss - at.epoch_loss
        with contextlib.closing(planner.plan(self._blocks())) as units:
            for done in itertools.islice(units, at.unit):  # before the checkpoint that this run resumes from
                self._kernel.skip(done)
                self._advance(int(done.ends[-1]))
            while self._train_until_pause(units) and not model.stop_training:
                at.epoch_loss = model.running_training_loss - loss_before
                self._save_checkpoint()
        if not model.stop_training:
            self._check_corpus(planner)
        check_finite(model, at.epoch)

        seconds = time.perf_counter() - self._started
        loss = model.running_training_loss - loss_before if model.compute_loss else None
        model.history.append({"loss": loss, "words": at.epoch_words, "seconds": seconds})
        logger.info("EPOCH %i: %s", at.epoch, _summary(planner.words, at.epoch_words, seconds))
        at.trained_words += at.epoch_words
        at.raw_words += planner.words
        at.epoch, at.unit, at.epoch_words, at.epoch_loss = at.epoch + 1, 0, 0, 0.0

    def _train_until_pause(self, units: Iterator[Unit]) -> bool:
        """Train until a checkpoint is due or a stop is asked for, and say so; or else to the epoch's end."""
        model, at, has_paused = self.model, self._at, False

        def jobs() -> Iterator[tuple[Unit, Job]]:
            nonlocal has_paused
            for unit in units:
                rates = self.schedule.batch_rates(unit, at.epoch, model.alpha, model.min_alpha)
                model.min_alpha_yet_reached = float(rates[-1])
                yield unit, self._kernel.job(unit, self.schedule.sentence_rates(unit, rates), at.epoch)
                if model.stop_training or (self.checkpoint and self.checkpoint.is_due()):
                    has_paused = True
                    return

        results = map_in_order(self._run_job, jobs(), self._threads, self.queue_factor, self._kernel.stop)
        with single_threaded_blas(self._kernel.uses_blas), contextlib.closing(results):
            for unit, words, loss in results:
                at.unit, at.epoch_words = unit.number + 1, at.epoch_words + words
                if loss:  # raw jobs add their own, on other threads
                    model.running_training_loss += loss
                self._report_progress(unit)
        return has_paused

    def _run_job(self, work: tuple[Unit, Job]) -> tuple[Unit, int, float]:
        unit, job = work
        if self.model.stop_training:
            return unit, 0, 0.0
        notify(self.callbacks, "on_batch_begin", self.model)
        words, loss = job()
        notify(self.callbacks, "on_batch_end", self.model)
        return unit, words, loss

    def _report_progress(self, unit: Unit) -> None:
        self._advance(int(unit.ends[-1]))
        if (now := time.perf_counter()) - self._reported >= self.report_delay:
            percent = 100 * unit.batch_progress(self.schedule.total_examples, self.schedule.total_words)[-1]
            speed = self._at.epoch_words / (now - self._started)
            logger.info("EPOCH %i - PROGRESS: at %.2f%%, %.0f words/s", self._at.epoch, percent, speed)
            self._reported = now

    def _check_corpus(self, read: Planner) -> None:
        epoch, schedule = self._at.epoch, self.schedule
        if not read.sentences:
            is_plainly_empty = is_same_each_pass(self.corpus, False) or (
                isinstance(self.corpus, Sized) and not len(self.corpus)
            )
            if (schedule.total_examples or schedule.total_words or self._at.raw_words) and not is_plainly_empty:
                raise TypeError(f"the corpus was empty in epoch {epoch}: {READ_ONCE}")
            logger.warning("EPOCH %i: the corpus is empty, so nothing was trained", epoch)
        schedule.check_sentence_count(read.sentences)
        for what, found, expected in (
            ("example", read.sentences, schedule.total_examples),
            ("raw word", read.words, schedule.total_words),
        ):
            if expected and found != expected:
                logger.warning(
                    "EPOCH %i: supplied %s count (%i) did not equal expected count (%i)", epoch, what, found, expected
                )


def _summary(raw_words: int, trained_words: int, seconds: float) -> str:
    return (
        f"training on {raw_words} raw words ({trained_words} effective words) took {seconds:.1f}s, "
        f"{trained_words / max(seconds, 1e-9):.0f} effective words/s"
    )
