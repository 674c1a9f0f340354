"""One call of `Word2Vec.train`."""

import contextlib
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
from ..utils._threads import map_in_order, thread_count
from ._alignment import Alignment, align
from ._binding import make_trainable, weights_in_use
from ._callbacks import notify
from ._kernels import BlockKernel, single_threaded_blas
from ._settings import check_settings
from ._units import Planner, Unit

if TYPE_CHECKING:
    from ._word2vec import Word2Vec

logger = logging.getLogger(__name__)


@dataclass
class Training:
    """Runs the epochs. The calling thread reads the corpus and runs callbacks, while the workers train."""

    model: "Word2Vec"
    corpus: Corpus
    cache: IdCache | None
    epochs: int
    total_examples: int | None
    total_words: int | None
    callbacks: tuple[Any, ...]
    queue_factor: int
    report_delay: float

    trained_words: int = 0
    raw_words: int = 0

    def run(self) -> None:
        """Train."""
        model, started = self.model, time.perf_counter()
        self._seed = int(model.random.randint(2**63, dtype=np.int64))
        model.running_training_loss = 0.0
        try:
            notify(self.callbacks, "on_train_begin", model)
            for epoch in range(self.epochs):
                notify(self.callbacks, "on_epoch_begin", model)
                if epoch == 0 or self.callbacks:  # a callback may have changed anything
                    self._prepare()
                self._run_epoch(epoch)
                notify(self.callbacks, "on_epoch_end", model)
        finally:
            model.wv.norms = None
            seconds = time.perf_counter() - started
            model.total_train_time += seconds
        model.train_count += 1
        model.add_lifecycle_event("train", msg=_summary(self.raw_words, self.trained_words, seconds))
        notify(self.callbacks, "on_train_end", model)

    def _prepare(self) -> None:
        model = self.model
        check_settings(model)
        align(model)
        make_trainable(model)
        model._alignment = Alignment(model)
        self._threads = thread_count(model.workers)
        if self.cache is not None and not self.cache.complete:
            self.cache.words = list(model.wv.key_to_index)
        if self.cache is None:
            rows = np.arange(len(model.wv))
        else:
            rows = number_words(self.cache.words, model.wv.key_to_index, False)
        self._kernel = BlockKernel(model, rows, self._threads, self._seed)

    def _blocks(self) -> Iterable[Block]:
        if self.cache is None:
            return read_blocks(self.corpus, self.model.wv.key_to_index, self._threads)
        if self.cache.complete:
            return self.cache
        numbers = {word: number for number, word in enumerate(self.cache.words)}
        return self.cache.record(read_blocks(self.corpus, numbers, self._threads))

    def _rates(self, unit: Unit, epoch: int) -> np.ndarray:
        """The rate falls in a line, but holds within a batch. On a tiny corpus that is worth some accuracy."""
        first, last = self.model.alpha, self.model.min_alpha
        progress = (epoch + unit.batch_progress(self.total_examples, self.total_words)) / self.epochs
        rates = np.maximum(last, first - (first - last) * progress)
        self.model.min_alpha_yet_reached = float(rates[-1])
        return np.repeat(rates, np.diff(unit.batch_starts, append=len(unit.ends))).astype(np.float32)

    def _train_units(self, units: Iterable[Unit], epoch: int) -> Iterator[tuple[Unit, int, float]]:
        def train(job: tuple[Unit, np.ndarray]) -> tuple[Unit, int, float]:
            return job[0], *self._kernel.train(*job, epoch)

        jobs = ((unit, self._rates(unit, epoch)) for unit in units)
        results = map_in_order(train, jobs, self._threads, self.queue_factor, self._kernel.stop)
        with single_threaded_blas(self._kernel.variant), contextlib.closing(results):
            yield from results

    def _run_epoch(self, epoch: int) -> None:
        planner, trained = self._kernel.planner(), 0
        started = reported = time.perf_counter()
        with contextlib.closing(self._train_units(planner.plan(self._blocks()), epoch)) as results:  # type: ignore[type-var]
            for unit, words, loss in results:
                trained += words
                self.model.running_training_loss += loss
                if (now := time.perf_counter()) - reported >= self.report_delay:
                    percent = 100 * unit.batch_progress(self.total_examples, self.total_words)[-1]
                    logger.info(
                        "EPOCH %i - PROGRESS: at %.2f%%, %.0f words/s", epoch, percent, trained / (now - started)
                    )
                    reported = now
        self._check_corpus(planner, epoch)
        self._check_weights(epoch)
        self.trained_words += trained
        self.raw_words += planner.words
        logger.info("EPOCH %i: %s", epoch, _summary(planner.words, trained, time.perf_counter() - started))

    def _check_corpus(self, read: Planner, epoch: int) -> None:
        if not read.sentences:
            is_plainly_empty = is_same_each_pass(self.corpus, False) or (
                isinstance(self.corpus, Sized) and not len(self.corpus)
            )
            if (self.total_examples or self.total_words or self.raw_words) and not is_plainly_empty:
                raise TypeError(f"the corpus was empty in epoch {epoch}: {READ_ONCE}")
            logger.warning("EPOCH %i: the corpus is empty, so nothing was trained", epoch)
        for what, found, expected in (
            ("example", read.sentences, self.total_examples),
            ("raw word", read.words, self.total_words),
        ):
            if expected and found != expected:
                logger.warning(
                    "EPOCH %i: supplied %s count (%i) did not equal expected count (%i)", epoch, what, found, expected
                )

    def _check_weights(self, epoch: int) -> None:
        for owner, name in weights_in_use(self.model):
            weights = getattr(owner, name)
            if not np.isfinite([weights.min(), weights.max()]).all():
                raise FloatingPointError(
                    f"training diverged: {name} holds NaN or infinity after epoch {epoch}; "
                    f"start again with an alpha below {self.model.alpha}"
                )


def _summary(raw_words: int, trained_words: int, seconds: float) -> str:
    return (
        f"training on {raw_words} raw words ({trained_words} effective words) took {seconds:.1f}s, "
        f"{trained_words / max(seconds, 1e-9):.0f} effective words/s"
    )
