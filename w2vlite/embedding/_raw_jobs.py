"""For subclasses that override `_do_train_job`, which gensim calls with each batch of sentences as they came."""

import itertools
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ..corpus._ids import Block, join, read_blocks
from ..corpus._sources import Corpus
from ._kernels import Job, Kernel
from ._units import UNCUT, Planner, Unit

if TYPE_CHECKING:
    from ._word2vec import Word2Vec

_SENTENCES_PER_BLOCK = 256


class RawJobs(Kernel):
    """Sends each batch to the subclass, and trains with `kernel` whatever that passes on to `super()`."""

    uses_blas = True  # the subclass may

    def __init__(self, model: "Word2Vec", kernel: Kernel) -> None:
        self._model, self._kernel = model, kernel
        self._waiting: deque[Any] = deque()
        self._numbers = itertools.count()
        self._loss_lock = threading.Lock()

    def blocks(self, corpus: Corpus) -> Iterator[Block]:
        """Set the sentences aside, and yield blank ones of the same lengths, which is all that planning needs."""
        sentences = iter(corpus)
        while taken := list(itertools.islice(sentences, _SENTENCES_PER_BLOCK)):
            self._waiting += taken
            ends = np.cumsum([self._model._raw_word_count([sentence]) for sentence in taken], dtype=np.int64)
            yield Block(np.zeros(ends[-1], np.int32), ends)

    def planner(self) -> Planner:
        return Planner(self._model.batch_words, UNCUT, unit_tokens=1)

    def job(self, unit: Unit, rates: np.ndarray, epoch: int) -> Job:
        sentences = [self._waiting.popleft() for _ in unit.ends]

        def run() -> tuple[int, float]:
            scratch = tuple(np.zeros((2, self._model.vector_size), np.float32))
            return self._model._do_train_job(sentences, float(rates[-1]), scratch)[0], 0.0

        return run

    def skip(self, unit: Unit) -> None:
        for _ in unit.ends:
            self._waiting.popleft()

    def stop(self) -> None:
        self._kernel.stop()

    def train(self, sentences: Iterable[Any], alpha: float) -> tuple[int, int]:
        """Train on a batch, and return how many words (survived sub-sampling, were read)."""
        blocks = list(read_blocks(sentences, self._model.wv.key_to_index, threads=1))
        if not blocks:
            return 0, 0
        ids, ends = join(blocks)
        unit = Unit(next(self._numbers), ids, ends, np.zeros(1, np.int64), np.arange(len(ends)), 0)
        words, loss = self._kernel.job(unit, np.full(len(ends), alpha, np.float32), 0)()
        with self._loss_lock:
            self._model.running_training_loss += loss
        return words, len(ids)
