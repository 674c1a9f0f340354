"""Read-only views of a fitted classifier's or tagger's network."""

import types
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._inputs import FEATURES_PER_WORD, Encoder, SpelledWords, Words
from .._layers import Embedding, Linear, Recurrent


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
