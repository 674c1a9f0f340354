"""The one-to-many network, from a vector to a sequence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimators import paired
from .._support import also_accepts
from ._decoder import Decoder
from ._features import Features, as_table
from ._tape import Handicap, Outcome, Tape
from ._training import Task, train
from ._word_estimators import WordEstimator
from ._writing import WritingEstimator, share_exactly_right


@dataclass(frozen=True)
class CaptionerNetwork:
    """The scaled features are the decoder's summary."""

    features: Features
    decoder: Decoder

    def search(self, rows: list[np.ndarray], width: int, max_length: int) -> list[list[Any]]:
        """A caption for each scaled vector."""
        return self.decoder.search(np.array(rows), None, width, max_length)

    def saved(self) -> dict[str, Any]:
        """Its description in a file."""
        return {"features": self.features.saved(), "decoder": self.decoder.saved()}

    @classmethod
    def from_saved(cls, parts: dict[str, Any]) -> "CaptionerNetwork":
        """The inverse of `saved`."""
        return cls(Features(**parts["features"]), Decoder(**parts["decoder"]))


@dataclass(kw_only=True, eq=False, repr=False)
class Captioner(WordEstimator, WritingEstimator, saved_name="Captioner"):
    """A recurrent network that writes a list of tokens for each vector of features, which it scales itself.

    Args:
        embeddings: Word vectors that the captions' tokens start from: any `KeyedVectors`, or None.
        embedding_size: The size of vectors learned from scratch; 100 if None.
        beam_width: The hypotheses that the search keeps; 1 is greedy.
    """

    dropout: float = 0.2

    __module__ = "w2vlite.rnn"
    _network_class = CaptionerNetwork

    @also_accepts(X="features", y="captions")
    def fit(self, features: Any, captions: Any) -> "Captioner":
        """Train afresh on an array (examples, features). If that fails, an earlier fit stays as it was."""
        schedule, table = self._schedule(), as_table("features", features)
        captions = self._read_targets("caption", paired(features=list(table), captions=captions)[1])
        sizes = np.fromiter(map(len, captions), np.int64) + 1
        examples, held_out = self._hold_out(np.zeros_like(sizes), schedule.rng)

        scaler = Features.learn(table[examples])
        decoder = self._new_decoder(captions, self._given_vectors(), scaler.width, False, schedule.rng)
        rows, encoded = scaler.encode(table), decoder.encode(captions)

        def measure(tape: Tape, part: np.ndarray) -> Outcome:
            return decoder.measure(tape, rows[part], None, [encoded[at] for at in part])

        task = Task(decoder.layers, measure, sizes, sizes, Handicap(self.dropout))
        self.history_ = train(task, examples, held_out, schedule)
        self._network = CaptionerNetwork(scaler, decoder)
        return self

    @also_accepts(X="features")
    def predict(self, features: Any, beam_width: int | None = None, max_length: int | None = None) -> list[list[Any]]:
        """A caption for each row. It is cut at `max_length`, by default twice the longest in training, plus 10."""
        self._check_fitted()
        scaler = self._network.features
        rows = scaler.encode(as_table("features", features, scaler.width))
        return self._write(self._network, rows, beam_width, max_length)

    @also_accepts(X="features", y="captions")
    def score(self, features: Any, captions: Any) -> float:
        """The share of the captions that are exactly right."""
        predicted, captions = paired(features=self.predict(features), captions=captions)
        return share_exactly_right(predicted, self._read_targets("caption", captions))
