"""The many-to-one network: words, a recurrent layer, pooling, and a score for each class."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._native.recurrent import Scorer
from ._feedforward import Dropout, Linear, Pooling
from ._layer import Gradient, WeightedLayer
from ._losses import cross_entropy
from ._recurrent import Recurrent, fastest_variant
from ._sequences import Sequences
from ._training import divide, sharing_work
from ._words import UNKNOWN, Words


@dataclass(frozen=True)
class Network:
    """The layers, in their order."""

    words: Words
    recurrent: Recurrent
    pooling: Pooling
    output: Linear

    @functools.cached_property
    def _scorer(self) -> Scorer:
        words, layer = self.words, self.recurrent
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

    def scores(self, id_lists: list[list[int]], threads: int) -> np.ndarray:
        """The logits (texts, classes), of any number of texts."""
        if len(id_lists) <= 1:
            return self._scorer(*id_lists)
        parts = divide(np.fromiter(map(len, id_lists), np.int64), threads)
        with sharing_work(threads) as run:
            scores = run(self._scorer, [tuple(id_lists[at] for at in part) for part in parts])
        return np.concatenate(scores)[np.argsort(np.concatenate(parts))]

    def step_norms(self, ids: Sequence[int], target: int) -> np.ndarray:
        """The norm of the loss's gradient at each token's hidden states."""
        states = self.recurrent._forward(
            self.words.forward(Sequences(np.array(ids, np.int64), [len(ids)])).outputs, None, masks=[]
        )
        pooled = self.pooling.forward(states.outputs)
        scores = self.output.forward(pooled.outputs)
        d_pooled = scores.backward(cross_entropy(scores.outputs, [target])[1]).inputs
        return states.backward(pooled.backward(d_pooled).inputs).step_norms[0]


@dataclass(frozen=True)
class Classification:
    """The network and its labelled texts, as the training loop wants them."""

    network: Network
    texts: list[np.ndarray]
    sizes: np.ndarray
    targets: np.ndarray
    dropout: Dropout
    word_dropout: float
    window: int | None
    threads: int

    @property
    def layers(self) -> list[WeightedLayer]:
        """Those that train."""
        return [self.network.words.table, self.network.recurrent, self.network.output]

    def differentiate(
        self, part: np.ndarray, batch: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, list[Gradient]]:
        """This part's share of the batch's mean loss, and its gradients."""
        network, share = self.network, len(part) / len(batch)
        ids = np.concatenate([self.texts[at] for at in part])
        if self.word_dropout:
            ids[rng.random(len(ids)) < self.word_dropout] = UNKNOWN
        vectors = network.words.forward(Sequences(ids, self.sizes[part].tolist()))
        inputs = self.dropout.forward(vectors.outputs, seed=rng)
        states = network.recurrent.forward(inputs.outputs, seed=rng)
        pooled = network.pooling.forward(states.outputs)
        features = self.dropout.forward(pooled.outputs, seed=rng)
        scores = network.output.forward(features.outputs)
        loss, d_scores = cross_entropy(scores.outputs, self.targets[part])

        d_output = scores.backward(share * d_scores)
        d_states = pooled.backward(features.backward(d_output.inputs).inputs).inputs
        d_recurrent = states.backward(d_states, window=self.window)
        d_words = vectors.backward(inputs.backward(d_recurrent.inputs).inputs)
        return share * loss, [d_words, d_recurrent, d_output]

    def evaluate(self, examples: np.ndarray) -> dict[str, float]:
        """The loss and the accuracy."""
        scores = self.network.scores([self.texts[at].tolist() for at in examples], self.threads)
        targets = self.targets[examples]
        return {"loss": cross_entropy(scores, targets)[0], "accuracy": float(np.mean(scores.argmax(axis=1) == targets))}
