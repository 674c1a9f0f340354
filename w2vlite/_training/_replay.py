"""`kernel="gensim"`: gensim's batches and random stream, around its arithmetic in csrc/replay.c."""

import numpy as np

from .._native.vectors import Replay, ReplayBatch
from ._scheduler import Kernel, Task
from ._spans import SPAN_TOKENS, UNCUT, Cutter, Span
from ._state import ModelState

_FILE_BATCH_WORDS = 10_000


class ReplayKernel(Kernel):
    """Trains as gensim does on an iterable: the model's generator seeds each batch, and shrinks the windows."""

    def __init__(self, state: ModelState, rows: np.ndarray) -> None:
        self._settings, self._random = state.settings, state.random
        self._replay = Replay(state.bind(rows))

    def cutter(self, tokens: int, threads: int) -> Cutter:
        return Cutter(self._settings.batch_words, UNCUT, lambda _: 1)

    def stages(self, span: Span, rates: np.ndarray, epoch: int) -> list[list[Task]]:
        settings, batches = self._settings, []
        if span.number == 0 and span.ends[0] > settings.batch_words:
            self._new_stream()  # for the empty batch that gensim sends ahead of an over-long first sentence
        for ids, ends, sentences in span.batches():
            batch = ReplayBatch(self._replay, ids, ends, rates[sentences], bool(settings.sample), self._new_stream())
            shrinks = None
            if settings.shrink_windows:
                shrinks = self._random.randint(0, max(settings.window), batch.words).astype(np.uint32)
            batches.append((batch, shrinks))
        return [[lambda: self._result([(batch.words, batch.train(shrinks)) for batch, shrinks in batches])]]

    def stop(self) -> None:
        self._replay.stop()

    def _new_stream(self) -> int:
        if not (self._settings.negative or self._settings.sample):
            return 0
        high = int(self._random.randint(0, 2**24))
        return high << 24 | int(self._random.randint(0, 2**24))

    def _result(self, batches: list[tuple[int, float]]) -> tuple[int, float]:
        loss = sum(loss for _, loss in batches) if self._settings.compute_loss else 0.0
        return sum(words for words, _ in batches), loss


class FileReplayKernel(ReplayKernel):
    """Trains as one gensim worker does on a `corpus_file`, with one random stream for each epoch.

    `carried` holds the stream between spans, so that a checkpoint can save it.
    """

    def __init__(self, state: ModelState, rows: np.ndarray, carried: dict[str, int]) -> None:
        super().__init__(state, rows)
        self._carried = carried

    def cutter(self, tokens: int, threads: int) -> Cutter:
        return Cutter(_FILE_BATCH_WORDS, UNCUT, lambda _: SPAN_TOKENS)

    def stages(self, span: Span, rates: np.ndarray, epoch: int) -> list[list[Task]]:
        if span.number == 0:
            self._carried["stream"] = self._new_stream()
        return [[lambda: self._result([self._train(ids, ends, rates[part]) for ids, ends, part in span.batches()])]]

    def _train(self, ids: np.ndarray, ends: np.ndarray, rates: np.ndarray) -> tuple[int, float]:
        batch = ReplayBatch(self._replay, ids, ends, rates, bool(self._settings.sample), self._carried["stream"])
        loss = batch.train(batch.draw_for_each_word() if self._settings.shrink_windows else None)
        self._carried["stream"] = batch.state
        return batch.words, loss
