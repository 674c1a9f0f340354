"""For subclasses that override `_do_train_job`, which gensim calls with each batch of sentences as they came."""

import itertools
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import Any

import numpy as np

from ..corpus import Block, Corpus, join, read_blocks
from ._scheduler import Kernel, Task
from ._sources import Source
from ._spans import UNCUT, Cutter, Span
from ._state import ModelState

_SENTENCES_PER_BLOCK = 256

_current = threading.local()  # while a thread runs a batch: its `kernel`, and the `loss` so far


class RawSource(Source):
    """Sets the sentences aside for `hook`, and yields blank ones of the same lengths, to be cut into batches."""

    def __init__(self, corpus: Corpus, hook: Callable[..., Any], count_words: Callable[[list[Any]], int]) -> None:
        super().__init__(corpus, None)
        self.hook, self._count_words, self._waiting = hook, count_words, deque[Any]()

    def blocks(self, state: ModelState, threads: int) -> Generator[Block, None, None]:
        sentences = iter(self.corpus)
        while taken := list(itertools.islice(sentences, _SENTENCES_PER_BLOCK)):
            self._waiting += taken
            ends = np.cumsum([self._count_words([sentence]) for sentence in taken], dtype=np.int64)
            yield Block(np.zeros(ends[-1], np.int32), ends)

    def completed(self, span: Span) -> Span:
        return span._replace(sentences=[self._waiting.popleft() for _ in span.ends])


class RawKernel(Kernel):
    """Sends each batch to the hook, and trains with `kernel` whatever that passes on to `train_batch`."""

    def __init__(self, hook: Callable[..., Any], kernel: Kernel, state: ModelState) -> None:
        self.hook, self._kernel, self._state = hook, kernel, state
        self._numbers = itertools.count()
        self.sentences = self.words = 0  # that the hook has passed on

    def cutter(self, tokens: int, threads: int) -> Cutter:
        return Cutter(self._state.settings.batch_words, UNCUT, lambda _: 1)

    def stages(self, span: Span, rates: np.ndarray, epoch: int) -> list[list[Task]]:
        def run() -> tuple[int, float]:
            _current.kernel, _current.loss = self, 0.0
            scratch = tuple(np.zeros((2, self._state.vectors.shape[1]), np.float32))
            return self.hook(span.sentences, float(rates[-1]), scratch)[0], _current.loss

        return [[run]]

    def stop(self) -> None:
        self._kernel.stop()

    def train(self, sentences: Iterable[Any], alpha: float) -> tuple[int, int]:
        """Train on a batch, and return how many words (survived sub-sampling, were read)."""
        blocks = list(read_blocks(sentences, self._state.vocabulary.rows, threads=1))
        if not blocks:
            return 0, 0
        ids, ends = join(blocks)
        span = Span(next(self._numbers), ids, ends, np.zeros(1, np.int64), np.arange(len(ends)), 0)
        ((task,),) = self._kernel.stages(span, np.full(len(ends), alpha, np.float32), 0)
        words, loss = task() or (0, 0.0)
        _current.loss += loss
        self.sentences, self.words = self.sentences + len(ends), self.words + len(ids)
        return words, len(ids)


def train_batch(hook: Callable[..., Any], sentences: Iterable[Any], alpha: float) -> tuple[int, int]:
    """Train on sentences, from within the call of `hook` that this thread is making."""
    kernel = getattr(_current, "kernel", None)
    if kernel is None or kernel.hook != hook:
        raise RuntimeError("_do_train_job can only be called by an override of it, during train")
    return kernel.train(sentences, alpha)
