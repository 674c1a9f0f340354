"""The one-to-many network, from a vector to a sequence."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._estimators import paired
from ..._support import also_accepts, in_order_of
from ...corpus import read_token_lists
from .._inputs import Features, as_table
from .._layers import BatchLoss, Decoder, Regularization, Tape
from .._training import TrainingTask
from ._base import Estimator
from ._decoding import MAX_SEQUENCE_TOKENS, decode, new_decoder, share_exactly_right
from ._encoding import given_vectors
from ._examples import Examples, as_pair
from ._frames import column_names, column_order


@dataclass(frozen=True)
class CaptionerNetwork:
    """A decoder that is conditioned on the scaled feature vector."""

    features: Features
    decoder: Decoder

    def search(self, rows: list[np.ndarray], width: int, max_length: int) -> list[list[Any]]:
        """Return a caption for each scaled vector."""
        return self.decoder.search(np.array(rows), None, width, max_length)

    def saved(self) -> dict[str, Any]:
        """Return the plain data and public layers that a file holds."""
        return {"features": self.features.saved(), "decoder": self.decoder.saved()}

    @classmethod
    def from_saved(cls, parts: dict[str, Any]) -> "CaptionerNetwork":
        """Rebuild the network from the result of `saved`."""
        return cls(Features(**parts["features"]), Decoder(**parts["decoder"]))


@dataclass(kw_only=True, eq=False, repr=False)
class Captioner(Estimator, saved_name="Captioner"):
    """A recurrent network that generates a list of tokens from a feature vector. It standardises the features itself.

    Args:
        embeddings: Pretrained `KeyedVectors` for the captions' tokens, or None to learn them from scratch.
        embedding_size: The size of vectors that are learned from scratch. None means 100.
        beam_width: The number of hypotheses that beam search keeps. 1 is greedy search.
    """

    embeddings: Any = field(default=None, kw_only=False)
    embedding_size: int | None = None
    dropout: float = 0.2
    beam_width: int = 4

    __module__ = "w2vlite.rnn"
    _network_class = CaptionerNetwork
    _columns = None  # their names, if the features were a DataFrame

    @also_accepts(X="features", y="captions")
    def fit(
        self, features: Any, captions: Any, sample_weight: Any = None, *, validation_data: Any = None
    ) -> "Captioner":
        """Train from scratch on an array (examples, features). If training fails, any earlier fit is kept.

        `sample_weight` and `validation_data` work as in `TextClassifier.fit`.
        """
        settings, table = self._training_settings(), as_table("features", features)
        captions, sample_weight = (
            in_order_of(*each, features) for each in (("captions", captions), ("weights", sample_weight))
        )
        columns = column_names(features)
        if validation_data is not None:
            more_features, more_captions = as_pair(validation_data)
            more_rows = as_table("validation features", more_features, table.shape[1])
            more_captions = in_order_of("captions", more_captions, more_features)
            validation_data = list(more_rows[:, column_order(more_features, columns)]), more_captions
        examples = Examples.read(sample_weight, validation_data, features=list(table), captions=captions)
        table, captions = np.array(examples.inputs), read_token_lists("caption", examples.outputs, MAX_SEQUENCE_TOKENS)
        sizes = np.fromiter(map(len, captions), np.int64) + 1
        training, held_out = examples.split(np.zeros_like(sizes), self.validation_fraction, settings.rng)

        scaler = Features.learn(table[training])
        decoder = new_decoder(self, captions, given_vectors(self), scaler.width, False, settings)
        rows, encoded = scaler.encode(table), decoder.encode(captions)

        def loss_of(tape: Tape, part: np.ndarray) -> BatchLoss:
            return decoder.loss_of(tape, rows[part], None, [encoded[at] for at in part])

        regularization, data = Regularization(self.dropout), [table, *captions]
        task = TrainingTask(
            layers=decoder.layers,
            loss_of=loss_of,
            sizes=sizes,
            target_counts=sizes,
            training=training,
            held_out=held_out,
            regularization=regularization,
            data=data,
            sample_weights=examples.weights,
        )
        self._train(task, settings, _network=CaptionerNetwork(scaler, decoder), _columns=columns)
        return self

    @also_accepts(X="features")
    def predict(self, features: Any, beam_width: int | None = None, max_length: int | None = None) -> list[list[Any]]:
        """Return a caption for each row. `max_length` defaults to twice the longest training caption, plus 10."""
        self._check_fitted()
        scaler = self._network.features
        rows = scaler.encode(as_table("features", features, scaler.width)[:, column_order(features, self._columns)])
        return decode(self, rows, beam_width, max_length)

    @also_accepts(X="features", y="captions")
    def score(self, features: Any, captions: Any) -> float:
        """Return the share of the captions that are exactly right."""
        predicted, captions = paired(
            features=self.predict(features), captions=in_order_of("captions", captions, features)
        )
        return share_exactly_right(predicted, read_token_lists("caption", captions, MAX_SEQUENCE_TOKENS))
