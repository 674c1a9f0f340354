"""The many-to-many network, for sources and targets whose lengths differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimators import as_column, paired
from .._support import also_accepts
from ..corpus import read_token_lists
from ._decoder import Decoder
from ._encoder import Encoder
from ._feedforward import Pooling
from ._layer import WeightedLayer
from ._sequences import Sequences
from ._tape import Outcome, Tape
from ._training import Task, train
from ._word_estimators import EncodingEstimator
from ._writing import MAX_SEQUENCE_TOKENS, WritingEstimator, share_exactly_right


@dataclass(frozen=True)
class Seq2SeqNetwork:
    """The encoder's last states are the decoder's summary, and all its states are the memory."""

    encoder: Encoder
    decoder: Decoder

    @property
    def layers(self) -> list[WeightedLayer]:
        """Those that train."""
        return [*self.encoder.layers, *self.decoder.layers]

    def measure(self, tape: Tape, sources: Sequence[np.ndarray], targets: Sequence[np.ndarray]) -> Outcome:
        """The loss of these encoded pairs."""
        return self.decoder.measure(tape, *self._read(tape, sources), targets)

    def search(self, sources: Sequence[np.ndarray], width: int, max_length: int) -> list[list[Any]]:
        """A target for each encoded source."""
        return self.decoder.search(*self._read(Tape(), sources), width, max_length)

    def _read(self, tape: Tape, sources: Sequence[np.ndarray]) -> tuple[np.ndarray, Sequences]:
        memory = self.encoder.states(tape, sources)
        return tape.pool(Pooling("last", bidirectional=self.encoder.recurrent.bidirectional), memory), memory

    def saved(self) -> dict[str, Any]:
        """Its description in a file."""
        return {**self.encoder.saved(), "decoder": self.decoder.saved()}

    @classmethod
    def from_saved(cls, parts: dict[str, Any]) -> "Seq2SeqNetwork":
        """The inverse of `saved`."""
        return cls(Encoder.from_saved(parts), Decoder(**parts["decoder"]))


@dataclass(kw_only=True, eq=False, repr=False)
class Seq2Seq(EncodingEstimator, WritingEstimator, saved_name="Seq2Seq"):
    """An encoder and a decoder with attention, from one list of tokens to another.

    The decoder's state is as wide as both of the encoder's directions together.

    Args:
        embeddings: Word vectors for the sources. This, `embedding_size`, `pretrain_epochs`, `freeze_embeddings`,
            `lowercase`, `word_dropout`, `bidirectional` and `bptt_window` are as for `TextClassifier`.
        beam_width: The hypotheses that the search keeps; 1 is greedy.
    """

    pretrain_epochs: int = 0
    lowercase: bool = False
    dropout: float = 0.1
    word_dropout: float = 0.0

    __module__ = "w2vlite.rnn"
    _network_class = Seq2SeqNetwork

    @also_accepts(X="sources", y="targets")
    def fit(self, sources: Any, targets: Any) -> "Seq2Seq":
        """Train afresh. If that fails, an earlier fit stays as it was."""
        schedule, handicap = self._schedule(), self._handicap()
        sources, targets = paired(sources=sources, targets=targets)
        sources, targets = (
            read_token_lists("source", sources, MAX_SEQUENCE_TOKENS),
            self._read_targets("target", targets),
        )
        source_sizes, counts = (np.fromiter(map(len, column), np.int64) for column in (sources, targets))
        if not source_sizes.any():
            raise ValueError("every source is empty")
        examples, held_out = self._hold_out(np.zeros_like(counts), schedule.rng)

        encoder = self._new_encoder([sources[at] for at in examples], schedule.rng)
        vectors, width = (None, encoder.inputs.width), encoder.recurrent.output_size
        network = Seq2SeqNetwork(encoder, self._new_decoder(targets, vectors, width, True, schedule.rng))
        inputs, outputs = list(map(encoder.inputs.encode, sources)), network.decoder.encode(targets)

        def measure(tape: Tape, part: np.ndarray) -> Outcome:
            return network.measure(tape, [inputs[at] for at in part], [outputs[at] for at in part])

        task = Task(network.layers, measure, source_sizes + counts + 1, counts + 1, handicap)
        self.history_ = train(task, examples, held_out, schedule)
        self._network = network
        return self

    @also_accepts(X="sources")
    def predict(self, sources: Any, beam_width: int | None = None, max_length: int | None = None) -> list[list[Any]]:
        """A target for each source. It is cut at `max_length`, by default twice the longest in training, plus 10."""
        self._check_fitted()
        sources = read_token_lists("source", as_column("sources", sources), MAX_SEQUENCE_TOKENS)
        return self._write(
            self._network, list(map(self._network.encoder.inputs.encode, sources)), beam_width, max_length
        )

    @also_accepts(X="sources", y="targets")
    def score(self, sources: Any, targets: Any) -> float:
        """The share of the targets that are exactly right."""
        sources, targets = paired(sources=sources, targets=targets)
        return share_exactly_right(self.predict(sources), self._read_targets("target", targets))
