"""Building the input side of a network from an estimator's settings."""

from typing import Any

import numpy as np

from ..._estimators import numbered
from ..._native.batch import MAX_TOKENS
from ..._support import fraction, whole_number
from ...vectors import KeyedVectors, copy_vectors
from .._inputs import Encoder, Features, SpelledWords, Words, holds_vectors, read_tables
from .._layers import Linear, Regularization
from .._training import TrainingSettings

# Skip-gram learns next to nothing from less.
MIN_PRETRAINING_TOKENS = 10_000


def given_vectors(estimator: Any) -> tuple[KeyedVectors | None, int]:
    """Return a copy of the estimator's `embeddings`, if any, and the size of vectors that are learned from scratch."""
    given, size = None if estimator.embeddings is None else copy_vectors(estimator.embeddings), estimator.embedding_size
    checked = whole_number("embedding_size", 100 if size is None else size, 1)
    if given is not None and size not in (None, given.vector_size):
        raise ValueError(f"embedding_size is {size}, but the embeddings have {given.vector_size} dimensions")
    return given, checked


def regularization_of(estimator: Any) -> Regularization:
    """Check and collect `dropout`, `word_dropout` and `bptt_window`."""
    window = estimator.bptt_window
    window = None if window is None else whole_number("bptt_window", window, 1, MAX_TOKENS)
    return Regularization(estimator.dropout, fraction("word_dropout", estimator.word_dropout), window)


def new_encoder(estimator: Any, sequences: list[Any], settings: TrainingSettings, spells: bool = False) -> Encoder:
    """Return an untrained encoder for these lists of tokens, or tables of numbers."""
    inputs: Words | SpelledWords | Features
    rng = settings.rng
    if not isinstance(sequences[0], np.ndarray):
        words = _new_words(estimator, sequences, rng, settings.sorts_words)
        inputs = SpelledWords.learn(words, sequences, rng, settings.sorts_words) if spells else words
    elif estimator.embeddings is None:
        inputs = Features.learn(np.concatenate(sequences))
    else:
        raise ValueError("embeddings are for sequences of tokens, but these hold feature vectors")
    return Encoder(inputs, estimator._new_recurrent(inputs.width, rng, bidirectional=estimator.bidirectional))


def _new_words(estimator: Any, token_lists: list[list[Any]], rng: np.random.Generator, sorts: bool) -> Words:
    epochs, (given, size) = whole_number("pretrain_epochs", estimator.pretrain_epochs, 0), given_vectors(estimator)
    if given is None and estimator.freeze_embeddings:
        raise ValueError("freeze_embeddings needs embeddings")
    words = Words.learn(token_lists, given, size, estimator.freeze_embeddings, estimator.lowercase, rng, sorts)
    if given is None and epochs and sum(map(len, token_lists)) >= MIN_PRETRAINING_TOKENS:
        words.pretrain(token_lists, epochs, estimator._threads(), rng)
    return words


def encoder_and_output(
    estimator: Any, sequences: list[Any], classes: np.ndarray, settings: TrainingSettings, spells: bool = False
) -> tuple[Encoder, Linear]:
    """Return new layers for a classifier or a tagger or, for a warm start, copies with the new words and classes."""
    rng = settings.rng
    if not continues_fit(estimator):
        encoder = new_encoder(estimator, sequences, settings, spells)
        return encoder, Linear(encoder.recurrent.output_size, len(classes), seed=rng)
    earlier = estimator._network
    inputs = earlier.encoder.inputs
    if words := earlier.encoder.words:
        words = words.extended(sequences, estimator.freeze_embeddings, rng, settings.sorts_words)
        inputs = inputs.with_words(words) if isinstance(inputs, SpelledWords) else words
    recurrent, trained = (
        estimator._new_recurrent(inputs.width, rng, bidirectional=estimator.bidirectional),
        earlier.encoder.recurrent,
    )
    shape = {name: getattr(trained, name) for name in ("hidden_size", "num_layers", "bidirectional")}
    for name, value in (shape | {"cell": trained._cell, "embedding_size": words and words.width}).items():
        if getattr(estimator, name) not in (None, value):
            raise ValueError(f"warm_start goes on from a network with {name}={value!r}, so that cannot change")
    recurrent.set_weights(trained.weights)
    output = Linear(recurrent.output_size, len(classes), seed=rng)
    output._block[:, numbered(estimator.classes_.tolist(), classes)] = earlier.output._block
    return Encoder(inputs, recurrent), output


def continues_fit(estimator: Any) -> bool:
    """Return whether `fit` is to go on from an earlier one."""
    return bool(whole_number("warm_start", estimator.warm_start, 0, 1)) and estimator.__sklearn_is_fitted__()


def read_sequences(noun: str, column: list[Any], encoder: Encoder | None, read_tokens: Any) -> list[Any]:
    """Read a column as tables of numbers, or else as tokens with `read_tokens`. A fitted `encoder` decides which."""
    if holds_vectors(column) if encoder is None else not encoder.words:
        return read_tables(noun, column, None if encoder is None else encoder.inputs.width)
    return read_tokens(column)
