"""For subclasses that override `_do_train_job`, which gensim calls with each batch of sentences as they came."""

import itertools
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from typing import Any, cast

import numpy as np

from .._training import UNCUT, Driver, Job, Kernel, ModelState, Planner, ThreadRunner, Unit
from ..corpus import Block, join, read_blocks
from ..embedding import Word2Vec
from ._members import adds_to

_SENTENCES_PER_BLOCK = 256

_current = threading.local()  # while a thread runs a batch: its `kernel`, and the `loss` so far


class _RawJobs(Kernel):
    """Sends each batch to the subclass, and trains with `kernel` whatever that passes on to `super()`."""

    uses_blas = True  # the subclass may

    def __init__(self, model: Any, kernel: Kernel, waiting: deque[Any]) -> None:
        self.model, self._kernel, self._waiting = model, kernel, waiting
        self._numbers = itertools.count()
        self.sentences = self.words = 0  # that the subclass has passed on

    def planner(self) -> Planner:
        return Planner(self.model.batch_words, UNCUT, unit_tokens=1)

    def job(self, unit: Unit, rates: np.ndarray, epoch: int) -> Job:
        sentences = [self._waiting.popleft() for _ in unit.ends]

        def run() -> tuple[int, float]:
            _current.kernel, _current.loss = self, 0.0
            scratch = tuple(np.zeros((2, self.model.vector_size), np.float32))
            return self.model._do_train_job(sentences, float(rates[-1]), scratch)[0], _current.loss

        return run

    def skip(self, unit: Unit) -> None:
        for _ in unit.ends:
            self._waiting.popleft()

    def stop(self) -> None:
        self._kernel.stop()

    def train(self, sentences: Iterable[Any], alpha: float) -> tuple[int, int]:
        """Train on a batch, and return how many words (survived sub-sampling, were read)."""
        blocks = list(read_blocks(sentences, self.model.wv.key_to_index, threads=1))
        if not blocks:
            return 0, 0
        ids, ends = join(blocks)
        unit = Unit(next(self._numbers), ids, ends, np.zeros(1, np.int64), np.arange(len(ends)), 0)
        words, loss = self._kernel.job(unit, np.full(len(ends), alpha, np.float32), 0)()
        _current.loss += loss
        self.sentences, self.words = self.sentences + len(ends), self.words + len(ids)
        return words, len(ids)


class _RawJobRunner(ThreadRunner):
    def __init__(self, model: Any, **arguments: Any) -> None:
        arguments.update(by_batch=True, cache=None)
        super().__init__(**arguments)
        if self.schedule.weights is not None:
            raise TypeError("sentence_weights cannot pass through a subclass's _do_train_job")
        self._model, self._waiting = model, deque[Any]()

    def _read(self, state: ModelState, may_be_ranges: bool = False) -> Generator[Block, None, None]:
        """Set the sentences aside, and yield blank ones of the same lengths, which is all that planning needs."""
        sentences = iter(self.corpus)
        while taken := list(itertools.islice(sentences, _SENTENCES_PER_BLOCK)):
            self._waiting += taken
            ends = np.cumsum([self._model._raw_word_count([sentence]) for sentence in taken], dtype=np.int64)
            yield Block(np.zeros(ends[-1], np.int32), ends)

    def _amount_trained(self, read: Planner) -> tuple[int, int]:
        jobs = cast(_RawJobs, self._kernel)
        return jobs.sentences, jobs.words

    def _start_kernel(self, driver: Driver, state: ModelState, blocks: Iterator[Block]) -> tuple[Iterable[Block], None]:
        """Start the kernel with the whole vocabulary, because the subclass may pass on any words."""
        if state is not self._bound_state:
            kernel = self._new_kernel(driver, state, np.arange(len(state.vocabulary)))
            self._kernel, self._bound_state = _RawJobs(self._model, kernel, self._waiting), state
        return blocks, None


@adds_to(Word2Vec)
class _TrainingHooks:
    def _do_train_job(self, sentences: Iterable[Any], alpha: float, inits: Any) -> tuple[int, int]:
        """Train on one batch, and return the counts that `train` adds up."""
        kernel = getattr(_current, "kernel", None)
        if kernel is None or kernel.model is not self:
            raise RuntimeError("_do_train_job can only be called by an override of it, during train")
        return kernel.train(sentences, alpha)

    def _raw_word_count(self, job: Iterable[Any]) -> int:
        return sum(map(len, job))

    def _new_runner(self, **arguments: Any) -> ThreadRunner:
        is_overridden = getattr(self._do_train_job, "__func__", None) is not _TrainingHooks._do_train_job
        return _RawJobRunner(self, **arguments) if is_overridden else ThreadRunner(**arguments)
