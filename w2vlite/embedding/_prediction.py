"""What the output weights say: how likely sentences are, and which word a context calls for."""

import itertools
import logging
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._native.replay import Batch, Replay
from ..corpus._ids import join, read_blocks
from ..corpus._sources import Corpus
from ..utils._iteration import grouper
from ..utils._linalg import argsort
from ..utils._threads import map_in_order, single_threaded_blas, thread_count
from ._alignment import align
from ._binding import bind_for_scoring

if TYPE_CHECKING:
    from ._word2vec import Word2Vec

logger = logging.getLogger(__name__)


def score_sentences(
    model: "Word2Vec", corpus: Corpus, most: int, chunk_size: int, backlog: int, report_delay: float
) -> np.ndarray:
    """See `Word2Vec.score`."""
    if not model.wv.key_to_index:
        raise RuntimeError("you must first build vocabulary before scoring new data")
    if not model.hs or getattr(model, "syn1", None) is None:
        raise RuntimeError("score needs the hierarchical softmax; train the model with hs=1")
    align(model)
    replay, sentences = Replay(bind_for_scoring(model)), iter(corpus)

    def as_batch(chunk: list[Any]) -> Batch:
        ids, ends = join(list(read_blocks(chunk, model.wv.key_to_index, threads=1)))
        return Batch(replay, ids, ends, np.zeros(len(ends)))

    batches = map(as_batch, grouper(itertools.islice(sentences, most), chunk_size))
    scores, reported = [np.zeros(0, np.float32)], time.perf_counter()
    with single_threaded_blas():
        for chunk_scores in map_in_order(Batch.score, batches, thread_count(model.workers), backlog, replay.stop):
            scores.append(chunk_scores)
            if time.perf_counter() - reported >= report_delay:
                logger.info("PROGRESS: scored %i sentences", sum(map(len, scores)))
                reported = time.perf_counter()
    for _ in itertools.islice(sentences, 1):
        logger.warning("only the first %i sentences were scored; for more, raise total_sentences", most)
    return np.concatenate(scores)


def likely_words(model: "Word2Vec", context: Iterable[Any], topn: int) -> list[tuple[Any, Any]] | None:
    """See `Word2Vec.predict_output_word`."""
    if not model.negative or getattr(model, "syn1neg", None) is None:
        raise RuntimeError("predict_output_word needs the output weights of a model trained with negative above 0")
    if isinstance(context, str):
        raise TypeError(f"the context must be a list of words, not the string {context!r:.60}")
    align(model)
    wv = model.wv
    rows = [wv.get_index(word) for word in context if word in wv]
    if not rows:
        logger.warning("no word of the context is in the vocabulary")
        return None
    scores = model.syn1neg @ (wv.vectors[rows].mean(axis=0) if model.cbow_mean else wv.vectors[rows].sum(axis=0))
    probabilities = np.exp(scores - scores.max())
    probabilities /= probabilities.sum()
    return [(wv.index_to_key[row], probabilities[row]) for row in argsort(probabilities, topn, reverse=True)]
