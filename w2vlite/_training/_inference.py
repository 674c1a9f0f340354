"""Vectors for documents that a model has not seen."""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from .._native.text import number_sentences
from .._native.train import Inference
from .._support import map_in_order, single_threaded_blas
from ..corpus import lengths_of
from ._state import ModelState, as_native
from ._tuned import choose_variant

_TOKENS_PER_JOB = 2000  # some milliseconds of work


class Inferrer:
    """Infers document vectors from a model's weights, without copying them. It is reusable and thread-safe."""

    def __init__(self, state: ModelState, seed: int) -> None:
        given = state.matrices()
        native = {name: as_native(matrix) for name, matrix in given.items()}
        self.shares_weights = all(native[name] is given[name] for name in given)
        self._state, self._seed = state.with_matrices(native), seed
        self._model = self._state.bind(np.arange(len(state.vocabulary)))
        self._variant = choose_variant(state.settings.kernel, state.vectors.shape[1])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # for a program that pickles all of a model's attributes

    def infer(
        self, documents: Iterable[list[Any]], epochs: int, rates: tuple[float, float], threads: int
    ) -> np.ndarray:
        """Return a row for each document, which depends on its words and on no other document."""
        inference, jobs = Inference(self._model, self._variant, epochs, *rates), self._jobs(documents)
        first = list(islice(jobs, 2))

        def infer(job: tuple[np.ndarray, np.ndarray, np.ndarray]) -> np.ndarray:
            vectors, ends = inference.infer(*job), job[1]
            vectors[lengths_of(ends) == 0] = 0  # they are still at their random start
            return vectors

        with single_threaded_blas(self._variant == "blas"):
            if len(first) == 1 and self._state.is_quick_to_infer((len(first[0][0]) + 1) * epochs):
                vectors = infer(first[0])
            else:
                parts = map_in_order(infer, chain(first, jobs), threads, abort=inference.stop)
                vectors = np.fromiter(chain.from_iterable(parts), (np.float32, (self._state.vectors.shape[1],)))
        if not np.isfinite(vectors).all():
            raise FloatingPointError(f"inference diverged to NaN or infinity; pass an alpha below {rates[0]}")
        return vectors

    def _jobs(self, documents: Iterable[list[Any]]) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Yield the (ids, ends, seeds) of some documents at a time, without their unknown words."""
        seeds, rows = list[int](), self._state.vocabulary.rows

        def seeded() -> Iterator[list[Any]]:
            for words in documents:
                known = list(filter(rows.__contains__, words))
                seeds.append(zlib.crc32(" ".join(map(str, known)).encode(errors="surrogatepass"), self._seed))
                yield known

        unread = seeded()
        while len((job := number_sentences(unread, rows, False, _TOKENS_PER_JOB))[1]):
            yield *job, np.array(seeds, np.uint32)
            seeds.clear()
