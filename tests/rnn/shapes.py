"""A small task for each shape of network but the classifier."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from w2vlite import rnn
from w2vlite.rnn._tape import Tape


def letters(count, seed):
    rng = np.random.default_rng(seed)
    return [rng.choice(list("abcde"), rng.integers(1, 6)).tolist() for _ in range(count)]


def repeats(count, seed=0):
    """Is each letter the same as the one before?"""
    texts = letters(count, seed)
    return texts, [["same" if a == b else "new" for a, b in zip([None, *text], text, strict=False)] for text in texts]


def waves(count, seed=0):
    steps = np.arange(count) + 1000 * seed
    return (np.stack([1e4 + 500 * np.sin(steps / 3), np.cos(steps / 2) / 100], axis=1),)


def rhymes(count, seed=0):
    """The last word follows from the second."""
    lines = ["the cat sat on a mat", "the dog sat on a log"]
    return ([lines[at] for at in np.random.default_rng(seed).integers(2, size=count)],)


def corners(count, seed=0):
    points = np.random.default_rng(seed).choice([-1.0, 1.0], (count, 2)) * [100, 0.01]
    return points, [["north" if y > 0 else "south", *["east"] * int(x > 0)] for x, y in points]


def reversals(count, seed=0):
    sources = letters(count, seed)
    return sources, [[letter.upper() for letter in reversed(source)] for source in sources]


def _decoder_loss(network, summary, memory):
    return network.decoder.loss_of(Tape(), summary, memory, network.decoder.encode([network.decoder.tokens])).loss


class Shape(NamedTuple):
    kind: str
    data: Callable
    good_score: float
    fingerprint: Callable  # numbers that depend on all of a model's weights

    def fit(self, count=60, **settings):
        quick = {"hidden_size": 4, "epochs": 2, "workers": 1, "seed": 0}
        if self.kind != "Forecaster":
            quick["embedding_size"] = 3
        return getattr(rnn, self.kind)(**quick | settings).fit(*self.data(count))


SHAPES = {
    "tagger": Shape("SequenceTagger", repeats, 0.98, lambda model: model.predict_proba([list("abbZ")])[0]),
    "forecaster": Shape("Forecaster", waves, 0.99, lambda model: model.predict(steps=3)),
    "language": Shape("LanguageModel", rhymes, -0.15, lambda model: model.predict_proba(["the cat"])),
    "captioner": Shape(
        "Captioner",
        corners,
        1,
        lambda model: _decoder_loss(model._network, model._network.features.encode(np.ones((1, 2))), None),
    ),
    "seq2seq": Shape(
        "Seq2Seq",
        reversals,
        0.85,
        lambda model: _decoder_loss(model._network, *model._network.read(Tape(), [np.int64([1, 2, 3])])),
    ),
}
