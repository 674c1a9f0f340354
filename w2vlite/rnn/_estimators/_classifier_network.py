"""The many-to-one network: an encoder, pooling, and a score for each class."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._native.recurrent import Scorer
from .._inputs import Encoder, Piece
from .._layers import (
    BatchLoss,
    Gradient,
    Linear,
    Pooling,
    Sequences,
    Tape,
    WeightedLayer,
    cross_entropy,
    fastest_variant,
    sigmoid,
)
from .._training import map_in_parts


@dataclass(frozen=True)
class ClassifierNetwork:
    """The classifier's layers."""

    encoder: Encoder
    pooling: Pooling
    output: Linear

    @property
    def layers(self) -> list[WeightedLayer]:
        """The layers that have weights."""
        return [*self.encoder.layers, self.output]

    def loss_of(self, tape: Tape, encoded: Sequence[np.ndarray], targets: np.ndarray, class_weights: Any) -> BatchLoss:
        """Return the loss of these texts. `targets` has the number of each one's class, or is a boolean matrix."""
        pooled = tape.drop(tape.thin(self._pooled(tape, encoded)))
        if targets.ndim == 1:
            return tape.cross_entropy(self.output, pooled, targets, class_weights)
        return tape.binary_cross_entropy(tape.linear(self.output, pooled), targets, class_weights)

    def _pooled(self, tape: Tape, encoded: Sequence[np.ndarray]) -> np.ndarray:
        if not self.encoder.needs_pieces(tape, encoded):
            return tape.pool(self.pooling, self.encoder.states(tape, encoded))

        def pool_piece(piece: Piece, usual_length: float, branch: Tape) -> np.ndarray:
            pooled = branch.pool(self.pooling, piece.states(branch))
            return branch.multiply(pooled, piece.length / usual_length) if self.pooling.mode == "mean" else pooled

        # Pooling each piece and then the pieces gives the same as pooling the whole text.
        texts = [(self.encoder.pieces(tape, text), max(len(text), 1)) for text in encoded]
        functions = [
            (each.seed, functools.partial(pool_piece, each, size / len(pieces)))
            for pieces, size in texts
            for each in pieces
        ]
        return tape.pool(self.pooling, Sequences(tape.recompute(functions), [len(pieces) for pieces, _ in texts]))

    def scores(self, sequences: list[Any], threads: int) -> np.ndarray:
        """Return the logits (sequences, classes), of any number of token lists or of tables."""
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
        """A native function that runs all layers, since Python between them would double the time of a short text."""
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

    def backpropagate(
        self, texts: np.ndarray, d_scores_of: Callable[[np.ndarray], Any], window: int | None = None
    ) -> Gradient:
        """Return the recurrent layer's gradient for inputs (texts, tokens, width), given that of their scores."""
        batch = Sequences(texts.reshape(-1, texts.shape[2]), [texts.shape[1]] * len(texts))
        states = self.encoder.recurrent._forward(batch, None, dropout_seeds=[])
        pooled = self.pooling.forward(states.outputs)
        scores = self.output.forward(pooled.outputs)
        return states.backward(
            pooled.backward(scores.backward(d_scores_of(scores.outputs)).inputs).inputs, window=window
        )

    def step_norms(self, sequence: Any, target: Any, window: int | None) -> np.ndarray:
        """Return the norm of the loss's gradient at each token's hidden states."""

        def d_loss(scores: np.ndarray) -> np.ndarray:
            return sigmoid(scores) - target if np.ndim(target) else cross_entropy(scores, [target])[1]

        vectors = self.encoder.inputs.vectors(Tape(), self.encoder.inputs.encode(sequence))
        return self.backpropagate(vectors[np.newaxis], d_loss, window).step_norms[0]

    def saved(self) -> dict[str, Any]:
        """Return the plain data and public layers that a file holds."""
        return {**self.encoder.saved(), "pooling": self.pooling.mode, "output": self.output}

    @classmethod
    def from_saved(cls, parts: dict[str, Any]) -> "ClassifierNetwork":
        """Rebuild the network from the result of `saved`."""
        pooling = Pooling(parts["pooling"], bidirectional=parts["recurrent"].bidirectional)
        return cls(Encoder.from_saved(parts), pooling, parts["output"])
