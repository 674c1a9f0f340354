"""On the workers: the weights, training from them, and merging. No function changes its arguments.

A row's changes d1...dK are merged as sum(d) * min(1, BOLDNESS * sum(|d|^2) / |sum(d)|^2). That adds changes which are
orthogonal and damps those which agree, where summing all would diverge and averaging all would barely learn.
"""

import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._native import changes as native
from .._native.text import number_words
from .._training import ModelState, train_blocks
from ..corpus import Block
from ..embedding import Word2Vec, check_can_train
from ._buffers import Buffers
from ._shards import Encoded, Stretch

# Equal changes come to BOLDNESS times one of them. From 2 up, a row that each replica brings to rest would oscillate.
BOLDNESS = 1.4
# A sum within so many times the learning rate is too few steps to overshoot, so it is taken whole.
SAFE_STEPS = 50

Changes = tuple[np.ndarray, np.ndarray, np.ndarray]  # the rows, their sums, and their sums of squared norms


@dataclass(frozen=True)
class State:
    """A worker's copy of the model. Only the weights differ from round to round, so the rest is shared."""

    model: ModelState
    buffers: Buffers = field(default_factory=Buffers)

    def __sizeof__(self) -> int:
        return sum(matrix.nbytes for matrix in self.weights.values())

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """The matrices, by name."""
        return self.model.matrices()

    def blank_weights(self) -> dict[str, np.ndarray]:
        """Room for another copy."""
        return {name: self.buffers.take(matrix.shape, np.float32) for name, matrix in self.weights.items()}

    def blank_sums(self, stripes: int) -> np.ndarray:
        """Room for the changes to any one of so many stripes of a matrix."""
        return self.buffers.take(np.array_split(self.weights["vectors"], stripes)[0].shape, np.uint16)


def build_vocabulary(settings: dict[str, Any], words: int, total: Encoded) -> Word2Vec:
    """The model of a corpus of so many words. It has no weights yet, so it is light enough to send to the client."""
    model = Word2Vec(**settings)
    model.raw_vocab, model.corpus_count, model.corpus_total_words = dict(total.counts), total.sentences, words
    model.prepare_vocab()
    if not len(model.wv):
        check_can_train(model)  # which says why there are no words
    return model


def own_copy(model: Word2Vec) -> Word2Vec:
    """A model that can be given weights while the original stays as it is."""
    twin = copy.copy(model)
    twin.wv = copy.copy(model.wv)
    twin.history = list(model.history)
    twin.random, twin.lifecycle_events = copy.deepcopy(model.random), list(model.lifecycle_events)
    return twin


def first_state(model: Word2Vec) -> State:
    """The state of a model that is resumed; or, if it has no weights, its initial state."""
    if not len(model.wv.vectors):
        model = own_copy(model)
        model.prepare_weights()
    return State(model._trainable_state())


def take_stretch(offset: int, tokens: range, shard: Encoded, state: State) -> Stretch:
    """The part of a shard that a replica owns, with the vocabulary's rows for ids."""
    part = Stretch(shard.text, offset).within(tokens)
    rows = number_words(list(shard.counts), state.model.vocabulary.rows, False)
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
    blocks = [stretch.within(work.tokens).text for stretch in stretches]
    words, loss = train_blocks(
        state.model.with_matrices(trained), blocks, work.rates, work.seed, work.number, work.threads
    )

    pairs = zip(_stripes(trained, work.stripes), _stripes(state.weights, work.stripes), strict=True)
    stripes = [native.find_changes(state.blank_sums(work.stripes), *pair) for pair in pairs]
    if not all(np.isfinite(squares).all() for _, _, squares in stripes):
        raise FloatingPointError(f"training diverged; start again with an alpha below {work.rates[0]}")
    return Outcome(stripes, words, loss)


def take_stripe(number: int, outcome: Outcome) -> Changes:
    """Select one stripe, so that Dask sends only that stripe to the worker that merges it."""
    return outcome.stripes[number]


def take_totals(outcome: Outcome) -> tuple[int, float]:
    """The (words, loss), which are all that the client hears of a round."""
    return outcome.words, outcome.loss


def take_weights(state: State) -> dict[str, np.ndarray]:
    """Select the weights, so that Dask sends them to the client without the vocabulary."""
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
    return State(state.model.with_matrices(weights), state.buffers)
