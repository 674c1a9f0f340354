"""On the workers: the weights, training from them, and merging. No function changes its arguments.

A row's changes d1...dK are merged as sum(d) * min(1, BOLDNESS * sum(|d|^2) / |sum(d)|^2). That adds changes which are
orthogonal and damps those which agree, where summing all would diverge and averaging all would barely learn.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._native import changes as native
from .._native.text import number_words
from ..corpus._ids import Block
from ..embedding import Word2Vec
from ..embedding._binding import weights_in_use
from ..embedding._kernels import BlockKernel
from ..embedding._schedule import Schedule
from ..utils._threads import map_in_order, single_threaded_blas, thread_count
from ._buffers import Buffers
from ._shards import Encoded, Stretch

# Equal changes come to BOLDNESS times one of them. From 2 up, a row that each replica brings to rest would oscillate.
BOLDNESS = 1.4
# A sum within so many times the learning rate is too few steps to overshoot, so it is taken whole.
SAFE_STEPS = 50

Changes = tuple[np.ndarray, np.ndarray, np.ndarray]  # the rows, their sums, and their sums of squared norms


@dataclass(frozen=True)
class State:
    """A worker's copy of the model. Only the weights differ from round to round, so `frame` is shared, and has none."""

    frame: Word2Vec
    weights: dict[str, np.ndarray]
    buffers: Buffers = field(default_factory=Buffers)

    def __sizeof__(self) -> int:
        return sum(matrix.nbytes for matrix in self.weights.values())

    @classmethod
    def of(cls, model: Word2Vec) -> "State":
        """Shares the model's memory."""
        weights = {name: getattr(owner, name) for owner, name in weights_in_use(model)}
        return cls(_emptied(model, weights), weights)

    def blank_weights(self) -> dict[str, np.ndarray]:
        """Room for another copy."""
        return {name: self.buffers.take(matrix.shape, np.float32) for name, matrix in self.weights.items()}

    def blank_sums(self, stripes: int) -> np.ndarray:
        """Room for the changes to any one of so many stripes of a matrix."""
        return self.buffers.take(np.array_split(self.weights["vectors"], stripes)[0].shape, np.uint16)


def _with_weights(model: Word2Vec, weights: dict[str, np.ndarray]) -> Word2Vec:
    """A shallow copy. `copy.copy` would index the words anew."""
    twin, wv = object.__new__(Word2Vec), object.__new__(type(model.wv))
    vars(twin).update(vars(model), wv=wv, **weights)
    vars(wv).update(vars(model.wv), vectors=vars(twin).pop("vectors"))
    return twin


def _emptied(model: Word2Vec, weights: dict[str, np.ndarray]) -> Word2Vec:
    return _with_weights(model, {name: matrix[:0].copy() for name, matrix in weights.items()})


def first_state(settings: dict[str, Any], words: int, total: Encoded) -> State:
    """The untrained model of a corpus of so many words."""
    model = Word2Vec(**settings)
    model.build_vocab_from_freq(total.counts, corpus_count=total.sentences)
    model.corpus_total_words = words
    model._check_training(model.epochs, total.sentences, words)
    return State.of(model)


def take_stretch(offset: int, tokens: range, shard: Encoded, state: State) -> Stretch:
    """The part of a shard that a replica owns, with the vocabulary's rows for ids."""
    part = Stretch(shard.text, offset).within(tokens)
    rows = number_words(list(shard.counts), state.frame.wv.key_to_index, False)
    return Stretch(Block(rows.take(part.text.ids), part.text.ends), part.offset)


@dataclass(frozen=True)
class Assignment:
    """One replica's work in one round."""

    tokens: range
    rates: tuple[float, float]  # the first and the last
    seed: int
    number: int  # which no other assignment of the run has
    threads: int
    stripes: int  # of each matrix, which are merged apart


@dataclass(frozen=True)
class Outcome:
    """What came of an `Assignment`."""

    stripes: list[Changes]
    words: int
    loss: float

    def __sizeof__(self) -> int:
        return sum(array.nbytes for changes in self.stripes for array in changes)


def _stripes(weights: dict[str, np.ndarray], count: int) -> list[np.ndarray]:
    return [stripe for matrix in weights.values() for stripe in np.array_split(matrix, count)]


def train_slice(work: Assignment, state: State, *stretches: Stretch) -> Outcome:
    """Train a copy of the weights, and say what changed."""
    trained = state.blank_weights()
    for name, matrix in trained.items():
        matrix[:] = state.weights[name]
    model, threads = _with_weights(state.frame, trained), thread_count(work.threads)
    kernel = BlockKernel(model, np.arange(len(model.wv)), threads, work.seed, by_batch=False)
    blocks = [stretch.within(work.tokens).text for stretch in stretches]
    schedule = Schedule(1, None, sum(len(block.ids) for block in blocks))
    jobs = (
        kernel.job(unit, schedule.sentence_rates(unit, schedule.batch_rates(unit, 0, *work.rates)), work.number)
        for unit in kernel.planner().plan(block for block in blocks if len(block.ids))
    )
    with single_threaded_blas(kernel.uses_blas):
        results = list(map_in_order(lambda job: job(), jobs, threads, abort=kernel.stop))

    pairs = zip(_stripes(trained, work.stripes), _stripes(state.weights, work.stripes), strict=True)
    stripes = [native.find_changes(state.blank_sums(work.stripes), *pair) for pair in pairs]
    if not all(np.isfinite(squares).all() for _, _, squares in stripes):
        raise FloatingPointError(f"training diverged; start again with an alpha below {model.alpha}")
    return Outcome(stripes, sum(words for words, _ in results), sum(loss for _, loss in results))


def take_stripe(number: int, outcome: Outcome) -> Changes:
    """So that it can travel without the others."""
    return outcome.stripes[number]


def take_totals(outcome: Outcome) -> tuple[int, float]:
    """The (words, loss), which are all that the client hears of a round."""
    return outcome.words, outcome.loss


def take_frame(state: State) -> Word2Vec:
    """So that the vocabulary can travel without the weights. A copy, as the client may share this process."""
    return _emptied(state.frame, state.weights)


def take_weights(state: State) -> dict[str, np.ndarray]:
    """So that they can travel without the vocabulary."""
    return state.weights


def add_changes(stripes: int, state: State, first: Changes, second: Changes) -> Changes:
    """One node of the tree, for one of so many stripes of a matrix."""
    return native.add_changes(state.blank_sums(stripes), first, second)


def next_state(rate: float, state: State, *merged: Changes) -> State:
    """Apply all replicas' changes to each stripe."""
    weights = state.blank_weights()
    count = len(merged) // len(weights)
    for out, base, changes in zip(_stripes(weights, count), _stripes(state.weights, count), merged, strict=True):
        native.apply_changes(out, base, changes, BOLDNESS, SAFE_STEPS * rate)
    return State(state.frame, weights, state.buffers)
