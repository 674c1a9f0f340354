"""A small copy of a classifier or a tagger."""

import copy
import dataclasses
import json
from typing import Any

import numpy as np

from ..._support import whole_number
from .._inputs import Encoder, SpelledWords, Words

_AIM_BYTES, _AIM_SHARE = 1_000_000, 0.1
_OTHER_BYTES = 20_000  # for the settings, the history, and the file's own structure
_MIN_WORDS, _MAX_WORDS = 1000, 100_000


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
