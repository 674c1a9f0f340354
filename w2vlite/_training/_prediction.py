"""Predictions from the output weights: the likelihood of sentences, and of words in a context."""

import itertools
import logging
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._native.replay import Replay, ReplayBatch
from .._support import grouper, map_in_order, single_threaded_blas, thread_count
from ..corpus import Block, Corpus, join, read_blocks
from ._objectives import OUTPUT_BIAS, HierarchicalSoftmax
from ._softmax import softmax_loss
from ._state import ModelState, as_native
from ._tree import Tree
from ._units import renumber_if_short
from ._windows import Windows

logger = logging.getLogger("w2vlite.embedding.prediction")

_WORDS_AT_ONCE = 256


def score_sentences(
    state: ModelState, corpus: Corpus, most: int, chunk_size: int, backlog: int, report_delay: float
) -> np.ndarray:
    """Yield the log-likelihood of each of the first `most` sentences under the hierarchical softmax."""
    tree, vocabulary, sentences = (
        HierarchicalSoftmax(as_native(state.matrices()["syn1"])),
        state.vocabulary,
        iter(corpus),
    )
    state = replace(state, vectors=as_native(state.vectors), objectives=(tree,), locks=np.ones(1))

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
    scores = state.objectives[-1].word_scores(state.vocabulary, hidden)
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
    weights, columns = state.objectives[0].weights, state.vocabulary.columns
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
