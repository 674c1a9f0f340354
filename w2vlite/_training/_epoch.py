"""One epoch on this machine: it reads a source, chooses a kernel, cuts spans and hands them to the scheduler."""

import contextlib
import itertools
import math
import time
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, replace

import numpy as np

from .._support import thread_count
from ..corpus import READ_ONCE, Block, is_same_each_pass, regroup
from ._adaptive import (
    COUNTED_TOKENS,
    are_placeholders,
    count_tags,
    estimated_counts,
    suits_counts,
    tag_factors,
    word_factors,
)
from ._fast import Workload, fast_kernel
from ._raw_jobs import RawKernel, RawSource
from ._replay import FileReplayKernel, ReplayKernel
from ._run import Run, logger
from ._scheduler import Kernel, train_spans
from ._softmax import SoftmaxKernel
from ._sources import Source, renumber_if_short
from ._spans import SPAN_TOKENS, Cutter, Schedule, Span
from ._state import Factors, ModelState, Settings, Tags

_BRIEF_SECONDS = 0.02  # Ctrl-C can wait so long


@dataclass
class Epochs:
    """Trains a run's epochs, one in each call of `train`. It keeps its kernel while the model stays the same."""

    run: Run
    source: Source
    schedule: Schedule
    backlog: int
    counted_tokens: int  # by `build_vocab`
    is_corpus_file: bool
    by_batch: bool  # whether user code runs around each batch
    _last_state: ModelState | None = None
    _bound_state: ModelState | None = None  # the state for which `_kernel` has all the words
    _last_seconds: float = math.inf

    def train(self, state: ModelState, may_be_edited: bool) -> tuple[int, int]:
        """Train from the run's position to the end of the epoch, and return the numbers of sentences and words.

        `may_be_edited` says that user code may have written into the state's tables since the last epoch.
        """
        if self._last_state and not may_be_edited and state.is_same(self._last_state):
            state = self._last_state
        elif self._last_state and state.vocabulary.identity is not self._last_state.vocabulary.identity:
            self.run.position.carried.pop("factors", None)  # a callback has changed the words
        self._last_state = state
        run, started = self.run, time.perf_counter()
        self._threads = threads_for(state.settings, self.by_batch)
        self._busy_threads = 0 if self._repeats_brief_task(state) else self._threads
        with contextlib.closing(self.source.blocks(state, self._threads)) as reading:
            blocks, short_rows = self._start_kernel(state, reading)
            if not run.position.steps:  # a checkpoint counts spans, so a resumed epoch must cut the same ones
                run.position.carried["cut_for"] = self._threads
            cutter = self._kernel.cutter(run.epoch_tokens or 0, run.position.carried.get("cut_for", 1))
            spans = map(self.source.completed, cutter.spans(blocks))
            for done in itertools.islice(spans, run.position.steps):
                run.count_tokens(len(done.ids))
            while self._train_until_pause(state, spans) and not run.should_stop():
                run.save_checkpoint()
        if not run.should_stop():
            self._check_corpus(cutter)
        self.check_finite(state, short_rows)
        self._last_seconds = time.perf_counter() - started
        counted = self._kernel if isinstance(self._kernel, RawKernel) else cutter
        return counted.sentences, counted.words

    def check_finite(self, state: ModelState, rows: np.ndarray | None = None) -> None:
        """Raise an error if training has diverged. With `rows`, only those words and the corpus's tags are checked."""
        if name := state.diverged_matrix(rows, None if rows is None else self.source.tag_rows()):
            raise FloatingPointError(
                f"training diverged: {name} holds NaN or infinity in epoch {self.run.position.epoch}; "
                f"start again with an alpha below {self.run.learning_rates()[0]}"
            )

    def _repeats_brief_task(self, state: ModelState) -> bool:
        """Return whether this epoch is the same single task as the last, which was too brief to be worth a thread."""
        cache = self.source.cache
        is_one_task = cache is not None and cache.tokens <= SPAN_TOKENS and not state.settings.deterministic
        return is_one_task and state is self._bound_state and not self.by_batch and self._last_seconds < _BRIEF_SECONDS

    def _start_kernel(self, state: ModelState, blocks: Iterator[Block]) -> tuple[Iterable[Block], np.ndarray | None]:
        """Return the blocks in the kernel's ids and, if the corpus is short, the rows of its words."""
        words, is_raw = len(state.vocabulary), isinstance(self.source, RawSource)
        renumbered, ids = (blocks, None) if is_raw else renumber_if_short(blocks, words)  # a hook may pass any words
        if ids is None and state is self._bound_state:
            return renumbered, None
        if (rows := self.source.rows(state.vocabulary)) is None:
            rows = np.arange(words) if ids is None else ids
        elif ids is not None:
            rows = np.append(rows, np.int64(-1))[ids]
        if ids is not None and not self.by_batch:
            self._busy_threads = 0 if state.is_quick(sum(len(block.ids) for block in renumbered)) else self._threads
        rate, factors = self.schedule.highest_rate(*self.run.learning_rates()), Factors()
        if state.settings.adaptive:
            must_count = ids is None and not is_raw and are_placeholders(state.vocabulary.counts)
            first = list(itertools.islice(regroup(renumbered := iter(renumbered), COUNTED_TOKENS * must_count), 1))
            factors = self._factors(state, rate, first, rows if must_count else None)
            renumbered = itertools.chain(first, renumbered)
        self._kernel = self._new_kernel(replace(state, factors=factors, highest_rate=rate), rows)
        if isinstance(self.source, RawSource):
            self._kernel = RawKernel(self.source.hook, self._kernel, state)
        self._bound_state = state if ids is None else None
        return renumbered, None if ids is None else rows[rows >= 0]

    def _factors(self, state: ModelState, alpha: float, first_blocks: list[Block], rows: np.ndarray | None) -> Factors:
        """Return the factors of adaptive steps. They depend on the weights at the start, so checkpoints carry them.

        With the `rows` of their ids, the first blocks are counted if the vocabulary's counts are of no use.
        """
        schedule, carried, matrices = self.schedule, self.run.position.carried, state.matrices()
        if "factors" not in carried:
            length = sum(len(block.ids) / max(len(block.ends), 1) for block in first_blocks)
            tokens = schedule.total_words or (schedule.total_examples or 0) * length
            if suits_counts(state.vocabulary, self.counted_tokens, tokens):
                carried["factors"] = word_factors(state, schedule.epochs, alpha)
            elif rows is not None:
                first_rows = np.append(rows, np.int64(-1))[first_blocks[0].ids]
                counts = estimated_counts(first_rows, len(state.vocabulary), tokens)
                carried["factors"] = word_factors(state, schedule.epochs, alpha, counts=counts)
            else:
                carried["factors"] = {}
        return {name: each for name, each in carried["factors"].items() if len(each) == len(matrices.get(name, ()))}

    def _with_tag_factors(self, tags: Tags, span: Span) -> Span:
        position, (bounds, rows, locks) = self.run.position, span.tags
        if len(position.carried.get("tags", ())) != len(tags.vectors):
            position.carried["tags"] = np.zeros(len(tags.vectors), np.float32)
        if not position.epoch:
            count_tags(position.carried["tags"], tags.vectors, span, self.schedule.epochs)
        factors = tag_factors(position.carried["tags"][rows], self.schedule.highest_rate(*self.run.learning_rates()))
        return span._replace(tags=(bounds, rows, locks * factors))

    def _new_kernel(self, state: ModelState, rows: np.ndarray) -> Kernel:
        position = self.run.position
        if state.settings.softmax:
            return SoftmaxKernel(state, rows, position.seed, self.by_batch)
        if state.settings.kernel != "gensim":
            tokens, threads = self.run.epoch_tokens or 0, max(self._busy_threads, 1)
            load = Workload(tokens, threads, position.seed, lambda: position.raw_words, self.by_batch)
            return fast_kernel(state, rows, load)
        has_one_stream = "stream" in position.carried or not position.steps  # a resumed epoch goes on as it began
        if self.is_corpus_file and self._threads == 1 and not self.by_batch and has_one_stream:
            return FileReplayKernel(state, rows, position.carried)
        return ReplayKernel(state, rows)

    def _train_until_pause(self, state: ModelState, spans: Iterator[Span]) -> bool:
        """Train until a checkpoint is due or a stop is asked for, and return True; or else to the end of the epoch."""
        run, schedule, epoch, has_paused = self.run, self.schedule, self.run.position.epoch, False
        reports: dict[int, tuple[float, float]] = {}  # each span's last rate, and the share of the epoch before that

        def work() -> Iterator[tuple[Span, np.ndarray]]:
            nonlocal has_paused
            for span in spans:
                progress = span.batch_progress(schedule.total_examples, schedule.total_words)
                rates = schedule.rate(epoch + progress, *run.learning_rates())
                reports[span.number] = float(rates[-1]), progress[-1]
                if state.tags and state.settings.adaptive:
                    span = self._with_tag_factors(state.tags, span)
                yield span, schedule.sentence_rates(span, rates)
                if has_paused := run.should_stop() or run.is_checkpoint_due():
                    return

        steps = train_spans(self._kernel, work(), epoch, self._busy_threads, self.backlog, run.call)
        with contextlib.closing(steps):
            for span, words, loss in steps:
                run.finish_step(len(span.ids), words, loss, *reports.pop(span.number))
        return has_paused

    def _check_corpus(self, read: Cutter) -> None:
        epoch, schedule, corpus = self.run.position.epoch, self.schedule, self.source.corpus
        if not read.sentences:
            is_plainly_empty = is_same_each_pass(corpus, False) or (isinstance(corpus, Sized) and not len(corpus))
            expects_text = schedule.total_examples or schedule.total_words or self.run.position.raw_words
            if expects_text and not is_plainly_empty:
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


def threads_for(settings: Settings, by_batch: bool = False) -> int:
    """Return the number of training threads. A kernel without rounds is deterministic only on one thread."""
    if settings.deterministic and (settings.softmax or settings.kernel == "gensim" or by_batch):
        return 1
    most = SoftmaxKernel.most_threads if settings.softmax else settings.planned_threads
    return min(thread_count(settings.workers), most)
