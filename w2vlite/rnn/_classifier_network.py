"""The many-to-one network: an encoder, pooling, and a score for each class."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._native.recurrent import Scorer
from ._encoder import Encoder
from ._feedforward import Linear, Pooling
from ._layer import WeightedLayer
from ._losses import cross_entropy
from ._recurrent import fastest_variant
from ._sequences import Sequences
from ._sharing import map_in_parts
from ._tape import Outcome, Tape


@dataclass(frozen=True)
class ClassifierNetwork:
    """The layers, in their order."""

    encoder: Encoder
    pooling: Pooling
    output: Linear

    @property
    def layers(self) -> list[WeightedLayer]:
        """Those that train."""
        return [*self.encoder.layers, self.output]

    def measure(self, tape: Tape, encoded: Sequence[np.ndarray], targets: np.ndarray) -> Outcome:
        """The loss of these texts."""
        return tape.cross_entropy(self.output, tape.drop(self._pooled(tape, encoded)), targets)

    def _pooled(self, tape: Tape, encoded: Sequence[np.ndarray]) -> np.ndarray:
        return tape.pool(self.pooling, self.encoder.states(tape, encoded))

    def scores(self, sequences: list[Any], threads: int) -> np.ndarray:
        """The logits (sequences, classes), of any number of token lists or of tables."""
        if len(sequences) == 1:
            return self._score_part(sequences)
        return np.array(map_in_parts(self._score_part, sequences, threads)).reshape(-1, self.output.out_features)

    def _score_part(self, sequences: list[Any]) -> np.ndarray:
        if words := self.encoder.words:
            ids = list(map(words.ids, sequences))
            if not (words.has_ngrams and any(isinstance(each, str) for text in ids for each in text)):
                return self._scorer(*ids)
        return self.output(self._pooled(Tape(), list(map(self.encoder.inputs.encode, sequences))))

    @functools.cached_property
    def _scorer(self) -> Scorer:
        """All layers in one native call, since Python between them would double the time of a short text."""
        words, layer = self.encoder.words, self.encoder.recurrent
        assert words is not None
        given = words.table._block[:0] if words.given is None else words.given.vectors
        shape = layer._cell, layer.hidden_size, layer.num_layers, layer.bidirectional
        return Scorer(
            fastest_variant(),
            words.table._block,
            given,
            words.scale,
            *shape,
            layer._block,
            self.pooling.mode,
            self.output._block,
        )

    def step_norms(self, sequence: Any, target: int) -> np.ndarray:
        """The norm of the loss's gradient at each token's hidden states."""
        vectors = self.encoder.inputs.vectors(Tape(), self.encoder.inputs.encode(sequence))
        states = self.encoder.recurrent._forward(Sequences(vectors, [len(vectors)]), None, masks=[])
        pooled = self.pooling.forward(states.outputs)
        scores = self.output.forward(pooled.outputs)
        d_pooled = scores.backward(cross_entropy(scores.outputs, [target])[1]).inputs
        return states.backward(pooled.backward(d_pooled).inputs).step_norms[0]

    def saved(self) -> dict[str, Any]:
        """Its description in a file."""
        return {**self.encoder.saved(), "pooling": self.pooling.mode, "output": self.output}

    @classmethod
    def from_saved(cls, parts: dict[str, Any]) -> "ClassifierNetwork":
        """The inverse of `saved`."""
        pooling = Pooling(parts["pooling"], bidirectional=parts["recurrent"].bidirectional)
        return cls(Encoder.from_saved(parts), pooling, parts["output"])
