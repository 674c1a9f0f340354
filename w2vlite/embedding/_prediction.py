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
from ._softmax import softmax_loss
from ._tree import Tree
from ._vocabulary import output_bias
from ._windows import Windows

if TYPE_CHECKING:
    from ._word2vec import Word2Vec

logger = logging.getLogger(__name__)

_WORDS_AT_ONCE = 256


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
    if getattr(model, "syn1" if _uses_tree(model) else "syn1neg", None) is None:
        raise RuntimeError("predict_output_word needs the output weights of a trained model")
    if isinstance(context, str):
        raise TypeError(f"the context must be a list of words, not the string {context!r:.60}")
    align(model)
    wv = model.wv
    rows = [wv.get_index(word) for word in context if word in wv]
    if not rows:
        logger.warning("no word of the context is in the vocabulary")
        return None
    hidden = wv.vectors[rows].mean(axis=0) if model.cbow_mean else wv.vectors[rows].sum(axis=0)
    scores = _word_scores(model, hidden)
    probabilities = np.exp(scores - scores.max())
    probabilities /= probabilities.sum()
    return [(wv.index_to_key[row], probabilities[row]) for row in argsort(probabilities, topn, reverse=True)]


def _uses_tree(model: "Word2Vec") -> bool:
    return not (model.negative or model._is_exact)


def _word_scores(model: "Word2Vec", hidden: np.ndarray) -> np.ndarray:
    """Each word's log-probability, but for a constant."""
    if not _uses_tree(model):
        return model.syn1neg @ hidden + (output_bias(model.wv) if model._is_exact else 0)
    tree = Tree.of_words(model.wv)
    return tree.log_probabilities((model.syn1 @ hidden)[tree.nodes])


def pair_likelihood(model: "Word2Vec", corpus: Corpus) -> float | None:
    """The mean log-probability of a word given one of its context, in pairs drawn as training draws them.

    It is None with negative sampling, which learns no probabilities, and if there are no pairs.
    """
    blocks = list(read_blocks(corpus, model.wv.key_to_index, threads=1))
    if model.negative or not blocks:
        return None
    windows = Windows(model, *join(blocks), np.random.default_rng(0))
    total, count = 0.0, 0
    for start in range(0, len(windows.words), _WORDS_AT_ONCE):
        places = np.arange(start, min(start + _WORDS_AT_ONCE, len(windows.words)))
        owners, targets = windows.centres_around(places)
        hidden = model.wv.vectors[windows.words[places]]
        if model._is_exact:
            total -= softmax_loss(hidden, model.syn1neg, output_bias(model.wv), owners, targets)[0]
        else:
            paths = Tree.of_words(model.wv, targets)
            inputs = hidden[np.repeat(owners, np.diff(paths.starts))]
            total += paths.log_probabilities(np.einsum("ij,ij->i", inputs, model.syn1[paths.nodes])).sum()
        count += len(targets)
    return float(total / count) if count else None
