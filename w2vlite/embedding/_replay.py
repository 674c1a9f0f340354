"""`kernel="gensim"`: gensim's batches and random stream, around its arithmetic in csrc/replay.c."""

from typing import TYPE_CHECKING

import numpy as np

from .._native.replay import Batch, Replay
from ..corpus._pairs import window_sides
from ._binding import bind
from ._kernels import Job, Kernel
from ._units import UNCUT, Planner, Unit

if TYPE_CHECKING:
    from ._word2vec import Word2Vec

_FILE_BATCH_WORDS = 10_000


class ReplayKernel(Kernel):
    """As gensim trains on an iterable: `model.random` starts a stream for each batch, and shrinks the windows."""

    uses_blas = True

    def __init__(self, model: "Word2Vec", rows: np.ndarray) -> None:
        self._model = model
        self._replay = Replay(bind(model, rows), model.cum_table)

    def planner(self) -> Planner:
        return Planner(self._model.batch_words, UNCUT, unit_tokens=1)

    def job(self, unit: Unit, rates: np.ndarray, epoch: int) -> Job:
        model, batches = self._model, []
        if unit.number == 0 and unit.ends[0] > model.batch_words:
            self._new_stream()  # for the empty batch that gensim sends ahead of an over-long first sentence
        for ids, ends, sentences in unit.batches():
            batch = Batch(self._replay, ids, ends, rates[sentences], bool(model.sample), self._new_stream())
            shrinks = None
            if model.shrink_windows:
                shrinks = model.random.randint(0, max(window_sides(model.window)), batch.words).astype(np.uint32)
            batches.append((batch, shrinks))
        return lambda: self._result([(batch.words, batch.train(shrinks)) for batch, shrinks in batches])

    def stop(self) -> None:
        self._replay.stop()

    def _new_stream(self) -> int:
        if not (self._model.negative or self._model.sample):
            return 0
        high = int(self._model.random.randint(0, 2**24))
        return high << 24 | int(self._model.random.randint(0, 2**24))

    def _result(self, batches: list[tuple[int, float]]) -> tuple[int, float]:
        loss = sum(loss for _, loss in batches) if self._model.compute_loss else 0.0
        return sum(words for words, _ in batches), loss


class FileReplayKernel(ReplayKernel):
    """As one of gensim's workers trains on a `corpus_file`: one stream an epoch, which also shrinks the windows.

    `carried` holds the stream between units, where a checkpoint can save it.
    """

    def __init__(self, model: "Word2Vec", rows: np.ndarray, carried: dict[str, int]) -> None:
        super().__init__(model, rows)
        self._carried = carried

    def planner(self) -> Planner:
        return Planner(_FILE_BATCH_WORDS, UNCUT)

    def job(self, unit: Unit, rates: np.ndarray, epoch: int) -> Job:
        if unit.number == 0:
            self._carried["stream"] = self._new_stream()
        return lambda: self._result([self._train(ids, ends, rates[part]) for ids, ends, part in unit.batches()])

    def _train(self, ids: np.ndarray, ends: np.ndarray, rates: np.ndarray) -> tuple[int, float]:
        batch = Batch(self._replay, ids, ends, rates, bool(self._model.sample), self._carried["stream"])
        loss = batch.train(batch.draw_for_each_word() if self._model.shrink_windows else None)
        self._carried["stream"] = batch.state
        return batch.words, loss
