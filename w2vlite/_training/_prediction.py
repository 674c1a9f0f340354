"""Uses the output weights without training them: for likelihoods, likely words and new documents' vectors."""

import itertools
import logging
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._native.text import number_sentences
from .._native.vectors import Inference, Replay, ReplayBatch
from .._support import grouper, map_in_order, single_threaded_blas, thread_count
from ..corpus import Block, Corpus, join, lengths_of, read_blocks
from ._adaptive import factors_for
from ._fast import choose_variant
from ._softmax import Windows, softmax_loss
from ._sources import renumber_if_short
from ._state import OUTPUT_BIAS, ModelState, as_native
from ._tree import Tree

logger = logging.getLogger("w2vlite.embedding.prediction")

_WORDS_AT_ONCE = 256
_TOKENS_PER_JOB = 2000  # some milliseconds of work


def score_sentences(
    state: ModelState, corpus: Corpus, most: int, chunk_size: int, backlog: int, report_delay: float
) -> np.ndarray:
    """Return the log-likelihood of each of the first `most` sentences under the hierarchical softmax."""
    vocabulary, sentences, tree = state.vocabulary, iter(corpus), {"syn1": as_native(state.outputs["syn1"])}
    state = replace(state, vectors=as_native(state.vectors), outputs=tree, noise=None, locks=np.ones(1))

    def chunks() -> Iterator[Block]:
        for chunk in grouper(itertools.islice(sentences, most), chunk_size):
            yield join(list(read_blocks(chunk, vocabulary.rows, threads=1)))

    blocks, rows = renumber_if_short(chunks(), len(vocabulary))
    replay = Replay(state.bind(np.arange(len(vocabulary)) if rows is None else rows))
    threads, scores, reported = thread_count(state.settings.workers), [np.zeros(0, np.float32)], time.perf_counter()
    if rows is not None and state.is_quick(sum(len(block.ids) for block in blocks)):
        threads = 0
    batches = (ReplayBatch(replay, ids, ends, np.zeros(len(ends))) for ids, ends in blocks)
    with single_threaded_blas():
        for chunk_scores in map_in_order(ReplayBatch.score, batches, threads, backlog, replay.stop):
            scores.append(chunk_scores)
            if time.perf_counter() - reported >= report_delay:
                logger.info("PROGRESS: scored %i sentences", sum(map(len, scores)))
                reported = time.perf_counter()
    for _ in itertools.islice(sentences, 1):
        logger.warning("only the first %i sentences were scored; for more, raise total_sentences", most)
    return np.concatenate(scores)


def word_probabilities(state: ModelState, context: np.ndarray) -> np.ndarray:
    """Return the probability of each word, given the vectors of its context, which are combined as in CBOW."""
    hidden = context.mean(axis=0) if state.settings.cbow_mean else context.sum(axis=0)
    if "syn1neg" in state.outputs:
        scores = state.outputs["syn1neg"] @ hidden
        scores = scores + state.vocabulary.columns[OUTPUT_BIAS] if state.settings.softmax else scores
    else:
        tree = Tree.of_words(state.vocabulary.columns, np.arange(len(state.vocabulary)))
        scores = tree.log_probabilities((state.outputs["syn1"] @ hidden)[tree.nodes])
    probabilities = np.exp(scores - scores.max())
    return probabilities / probabilities.sum()


def pair_likelihood(state: ModelState, corpus: Corpus) -> float | None:
    """Return the mean log-probability of a word given one word of its context, over pairs drawn as training draws them.

    It is None with negative sampling, which learns no probabilities, and if there are no pairs.
    """
    blocks = list(read_blocks(corpus, state.vocabulary.rows, threads=1))
    if state.settings.negative or not blocks:
        return None
    windows = Windows(state, *join(blocks), np.random.default_rng(0))
    weights, columns = state.outputs["syn1neg" if state.settings.softmax else "syn1"], state.vocabulary.columns
    total, count = 0.0, 0
    for start in range(0, len(windows.words), _WORDS_AT_ONCE):
        places = np.arange(start, min(start + _WORDS_AT_ONCE, len(windows.words)))
        owners, targets = windows.centres_around(places)
        hidden = state.vectors[windows.words[places]]
        if state.settings.softmax:
            total -= softmax_loss(hidden, weights, columns[OUTPUT_BIAS], owners, targets)[0]
        else:
            paths = Tree.of_words(columns, targets)
            inputs = hidden[np.repeat(owners, np.diff(paths.starts))]
            total += paths.log_probabilities(np.einsum("ij,ij->i", inputs, weights[paths.nodes])).sum()
        count += len(targets)
    return float(total / count) if count else None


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
        first, is_adaptive = list(itertools.islice(jobs, 2)), self._state.settings.adaptive

        def infer(job: tuple[np.ndarray, np.ndarray, np.ndarray]) -> np.ndarray:
            (ids, ends, seeds), lengths = job, lengths_of(job[1])
            factors = factors_for(lengths * epochs, max(rates)) if is_adaptive else np.ones(len(ends), np.float32)
            vectors = inference.infer(ids, ends, factors, seeds)
            vectors[lengths == 0] = 0  # they are still at their random start
            return vectors

        with single_threaded_blas(self._variant == "blas"):
            if len(first) == 1 and self._state.is_quick_to_infer((len(first[0][0]) + 1) * epochs):
                vectors = infer(first[0])
            else:
                parts = map_in_order(infer, itertools.chain(first, jobs), threads, abort=inference.stop)
                row_type = np.float32, (self._state.vectors.shape[1],)
                vectors = np.fromiter(itertools.chain.from_iterable(parts), row_type)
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
