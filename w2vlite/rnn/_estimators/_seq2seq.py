"""The many-to-many network, for sources and targets whose lengths differ."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._estimators import as_column, paired
from ..._support import also_accepts
from ...corpus import read_token_lists
from .._inputs import Encoder
from .._layers import BatchLoss, Decoder, Pooling, Sequences, Tape, WeightedLayer
from .._training import TrainingTask
from ._base import Estimator
from ._decoding import MAX_SEQUENCE_TOKENS, decode, new_decoder, share_exactly_right
from ._encoding import new_encoder, regularization_of
from ._examples import Examples


@dataclass(frozen=True)
class Seq2SeqNetwork:
    """An encoder and a decoder. The decoder starts from the encoder's last states, and attends to all of them."""

    encoder: Encoder
    decoder: Decoder

    @property
    def layers(self) -> list[WeightedLayer]:
        """The layers that have weights."""
        return [*self.encoder.layers, *self.decoder.layers]

    def loss_of(self, tape: Tape, sources: Sequence[np.ndarray], targets: Sequence[np.ndarray]) -> BatchLoss:
        """Return the loss of these encoded pairs."""
        return self.decoder.loss_of(tape, *self._read(tape, sources), targets)

    def search(self, sources: Sequence[np.ndarray], width: int, max_length: int) -> list[list[Any]]:
        """Return a target for each encoded source."""
        return self.decoder.search(*self._read(Tape(), sources), width, max_length)

    def _read(self, tape: Tape, sources: Sequence[np.ndarray]) -> tuple[np.ndarray, Sequences]:
        memory = self.encoder.states(tape, sources)
        return tape.pool(Pooling("last", bidirectional=self.encoder.recurrent.bidirectional), memory), memory

    def saved(self) -> dict[str, Any]:
        """Return the plain data and public layers that a file holds."""
        return {**self.encoder.saved(), "decoder": self.decoder.saved()}

    @classmethod
    def from_saved(cls, parts: dict[str, Any]) -> "Seq2SeqNetwork":
        """Rebuild the network from the result of `saved`."""
        return cls(Encoder.from_saved(parts), Decoder(**parts["decoder"]))


@dataclass(kw_only=True, eq=False, repr=False)
class Seq2Seq(Estimator, saved_name="Seq2Seq"):
    """An encoder-decoder network with attention, which turns one list of tokens into another.

    The decoder's state is as wide as the encoder's two directions together. `embedding_size`, `pretrain_epochs`,
    `freeze_embeddings`, `lowercase`, `word_dropout`, `bidirectional` and `bptt_window` work as in `TextClassifier`.

    Args:
        embeddings: Pretrained `KeyedVectors` for the source tokens, or None to learn them from scratch.
        beam_width: The number of hypotheses that beam search keeps. 1 is greedy search.
    """

    embeddings: Any = field(default=None, kw_only=False)
    embedding_size: int | None = None
    pretrain_epochs: int = 0
    freeze_embeddings: bool = False
    lowercase: bool = False
    bidirectional: bool = True
    dropout: float = 0.1
    word_dropout: float = 0.0
    bptt_window: int | None = None
    beam_width: int = 4

    __module__ = "w2vlite.rnn"
    _network_class = Seq2SeqNetwork

    @also_accepts(X="sources", y="targets")
    def fit(self, sources: Any, targets: Any, sample_weight: Any = None, *, validation_data: Any = None) -> "Seq2Seq":
        """Train from scratch. If training fails, any earlier fit is kept.

        `sample_weight` and `validation_data` work as in `TextClassifier.fit`.
        """
        settings, regularization = self._training_settings(), regularization_of(self)
        examples, rng = Examples.read(sample_weight, validation_data, sources=sources, targets=targets), settings.rng
        sources = read_token_lists("source", examples.inputs, MAX_SEQUENCE_TOKENS)
        targets = read_token_lists("target", examples.outputs, MAX_SEQUENCE_TOKENS)
        source_sizes, counts = (np.fromiter(map(len, column), np.int64) for column in (sources, targets))
        if not source_sizes.any():
            raise ValueError("every source is empty")
        training, held_out = examples.split(np.zeros_like(counts), self.validation_fraction, rng)

        encoder = new_encoder(self, [sources[at] for at in training], settings)
        vectors, width = (None, encoder.inputs.width), encoder.recurrent.output_size
        network = Seq2SeqNetwork(encoder, new_decoder(self, targets, vectors, width, True, settings))
        inputs, outputs = list(map(encoder.inputs.encode, sources)), network.decoder.encode(targets)

        def loss_of(tape: Tape, part: np.ndarray) -> BatchLoss:
            return network.loss_of(tape, [inputs[at] for at in part], [outputs[at] for at in part])

        sizes, data = source_sizes + counts + 1, [*sources, *targets]
        task = TrainingTask(
            layers=network.layers,
            loss_of=loss_of,
            sizes=sizes,
            target_counts=counts + 1,
            training=training,
            held_out=held_out,
            regularization=regularization,
            data=data,
            sample_weights=examples.weights,
        )
        self._train(task, settings, _network=network)
        return self

    @also_accepts(X="sources")
    def predict(self, sources: Any, beam_width: int | None = None, max_length: int | None = None) -> list[list[Any]]:
        """Return a target for each source. `max_length` defaults to twice the longest training target, plus 10."""
        self._check_fitted()
        sources = read_token_lists("source", as_column("sources", sources), MAX_SEQUENCE_TOKENS)
        return decode(self, list(map(self._network.encoder.inputs.encode, sources)), beam_width, max_length)

    @also_accepts(X="sources", y="targets")
    def score(self, sources: Any, targets: Any) -> float:
        """Return the share of the targets that are exactly right."""
        sources, targets = paired(sources=sources, targets=targets)
        return share_exactly_right(self.predict(sources), read_token_lists("target", targets, MAX_SEQUENCE_TOKENS))
