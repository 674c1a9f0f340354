"""What the estimators that begin with an `Encoder` share."""

import copy
import dataclasses
import json
import types
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._estimators import numbered
from .._native.batch import MAX_TOKENS
from .._support import fraction, whole_number
from ..vectors import KeyedVectors, copy_vectors
from ._encoder import Encoder, Features, holds_vectors, read_tables
from ._layers import Embedding, Linear
from ._loop import TrainingSettings
from ._recurrent import Recurrent
from ._tape import Regularization
from ._words import FEATURES_PER_WORD, SpelledWords, Words

# Skip-gram learns next to nothing from less.
MIN_PRETRAINING_TOKENS = 10_000
_AIM_BYTES, _AIM_SHARE = 1_000_000, 0.1
_OTHER_BYTES = 20_000  # for the settings, the history, and the file's own structure
_MIN_WORDS, _MAX_WORDS = 1000, 100_000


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


def _network_of(estimator: Any) -> Any:
    estimator._check_fitted()
    return estimator._network


def _words_of(estimator: Any) -> Words:
    if (words := _network_of(estimator).encoder.words) is None:
        raise AttributeError(f"this {type(estimator).__name__} reads feature vectors, so it has no words")
    return words


def _read_only(layer: Any, **changes: Any) -> Any:
    """Return the same layer, whose weights cannot be written."""
    vars(view := object.__new__(type(layer))).update(vars(layer), **changes)
    view._block = view._block.view()
    view._block.flags.writeable = False
    return view


def fitted_vocabulary(estimator: Any) -> Mapping[Any, int]:
    """Return each known token's id, which is its row of `embedding_`. The id 0 is for all other tokens."""
    return types.MappingProxyType(_words_of(estimator).vocabulary)


def fitted_embedding(estimator: Any) -> Embedding:
    """Return the `Embedding` layer, read-only."""
    vectors = (words := _words_of(estimator)).all_vectors()
    return _read_only(words.table, _block=vectors, num_embeddings=len(vectors))


def fitted_recurrent(estimator: Any) -> Recurrent:
    """Return the recurrent layer, read-only."""
    return _read_only(_network_of(estimator).encoder.recurrent)


def fitted_output(estimator: Any) -> Linear:
    """Return the `Linear` layer that gives the classes their scores, read-only."""
    return _read_only(_network_of(estimator).output)


def padded_inputs(encoder: Encoder, sequences: list[Any]) -> dict[str, np.ndarray]:
    """Return the inputs of the ONNX graph for these lists of tokens, or tables of numbers."""
    if not sequences:
        raise ValueError("there are no texts, and ONNX Runtime crashes on an empty batch")
    lengths = np.fromiter(map(len, sequences), np.int64)

    def padded(rows: list[Any], dtype: Any, *width: int) -> np.ndarray:
        batch = np.zeros((len(rows), lengths.max(initial=1), *width), dtype)
        for place, row in enumerate(rows):
            batch[place, : len(row)] = row
        return batch

    if (words := encoder.words) is None:
        return {"features": padded(sequences, np.float32, encoder.inputs.width), "lengths": lengths}
    inputs = {"ids": padded(list(map(words.public_ids, sequences)), np.int64), "lengths": lengths}
    if isinstance(encoder.inputs, SpelledWords):
        inputs["spelling_ids"] = padded(list(map(encoder.inputs.feature_ids, sequences)), np.int64, FEATURES_PER_WORD)
    return inputs


def compressed(estimator: Any, max_words: int | None, bits: int) -> Any:
    """See `TextClassifier.compress`."""
    estimator._check_fitted()
    bits, network = whole_number("bits", bits, 2, 8), estimator._network
    recurrent, output = network.encoder.recurrent._quantized(min(bits + 2, 8)), network.output._quantized(8)
    inputs, layers = network.encoder.inputs, [recurrent, output]
    if isinstance(inputs, SpelledWords):
        layers.append(inputs.table._quantized(bits))
    if words := network.encoder.words:
        ranked = words.by_importance()
        if max_words is None:
            other_keys = inputs.features if isinstance(inputs, SpelledWords) else []
            max_words = _words_that_fit(words, ranked, bits, layers, len(json.dumps(other_keys)))
        words = words.pruned(ranked[: whole_number("max_words", max_words, 0)])
        words.table = words.table._quantized(bits)
        inputs = SpelledWords(words, inputs.features, layers[-1]) if isinstance(inputs, SpelledWords) else words
    small = object.__new__(type(estimator))
    vars(small).update(vars(estimator), embeddings=None, freeze_embeddings=False, checkpoint=None, lifecycle_events=[])
    vars(small).pop("_finished_run", None)
    small.history_ = copy.deepcopy(estimator.history_)
    small._network = dataclasses.replace(network, encoder=Encoder(inputs, recurrent), output=output)
    if transitions := getattr(network, "transitions", None):
        small._network = dataclasses.replace(small._network, transitions=transitions._quantized(8))
    return small


def _words_that_fit(words: Words, ranked: list[Any], bits: int, layers: list[Any], key_bytes: int) -> int:
    """Return how many words leave the file at a tenth of its size and, without pretrained vectors, below a megabyte.

    Even rare words have useful pretrained vectors, so cutting those down to a megabyte would lower the accuracy.
    """
    matrices = [(np.atleast_2d(values), layer._bits) for layer in layers for values in layer.weights.values()]
    before = 4 * (sum(matrix.size for matrix, _ in matrices) + len(ranked) * words.width)
    fixed = _OTHER_BYTES + key_bytes + sum(matrix.size * own / 8 + 4 * len(matrix) for matrix, own in matrices)
    costs = [words.width * bits / 8 + 5 + len(json.dumps(str(key))) for key in ranked[:_MAX_WORDS]]
    budget = min(_AIM_SHARE * before, _AIM_BYTES) if words.given is None else _AIM_SHARE * before
    return max(int(np.cumsum(costs).searchsorted(budget - fixed)), _MIN_WORDS)
