"""The networks that write a sequence with a decoder: `Captioner` from a vector, and `Seq2Seq` from a sequence."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import log_softmax

from .._estimators import accuracy, as_column, paired
from .._support import in_order_of, whole_number
from ..corpus import by_count, read_token_lists
from ..formats import fields
from ._encoder import Encoder, EncodingEstimator, Features, as_table
from ._estimator import NetworkEstimator
from ._examples import Examples, as_pair
from ._forecaster import column_names, column_order
from ._layers import Composite, Embedding, Linear, Sequences, concatenate, lengths_of
from ._loop import TrainingSettings, TrainingTask, map_in_parts
from ._recurrent import Recurrent
from ._tape import BatchLoss, Tape
from ._words import count_tokens, new_table

BOUNDARY = 0

# A step takes each hypothesis's last id, state and sequence number, and returns log-probabilities and the next states.
Step = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
# Attention keeps a weight for each pair of a source's and a target's tokens.
MAX_SEQUENCE_TOKENS = 5000
MAX_BEAM_WIDTH = 1000


def beam_search(step: Step, states: np.ndarray, width: int, max_length: int) -> list[list[int]]:
    """For each first state, return the likeliest ids up to a boundary. A width of 1 is greedy search.

    A hypothesis that has ended keeps its place in the beam. As scores only fall, none can overtake it once it leads.
    """
    results: list[list[int]] = [[] for _ in states]
    owners, scores = np.arange(len(states)), np.zeros((len(states), 1))
    paths = np.full((len(states), 1, 1), BOUNDARY, np.int64)  # (sequences, hypotheses, ids)
    for length in range(1, max_length + 1):
        count, beam = scores.shape
        last = paths[:, :, -1].ravel()
        logs, states = step(last, states, np.repeat(owners, beam))
        has_ended = (last == BOUNDARY) & (length > 1)
        logs[has_ended], logs[has_ended, BOUNDARY] = -np.inf, 0

        totals = (scores.reshape(-1, 1) + logs).reshape(count, -1)
        rows = np.arange(count)[:, None]
        best = np.argpartition(-totals, min(width, totals.shape[1]) - 1, axis=1)[:, :width]
        chosen = best[rows, np.argsort(-totals[rows, best], axis=1)]
        parents, ids = np.divmod(chosen, logs.shape[1])
        scores, paths = totals[rows, chosen], np.dstack([paths[rows, parents], ids])

        goes_on = (ids[:, 0] != BOUNDARY) & (length < max_length)
        for owner, path in zip(owners[~goes_on], paths[~goes_on, 0], strict=True):
            results[owner] = path[path != BOUNDARY].tolist()
        if not goes_on.any():
            break
        states = states[(rows * beam + parents)[goes_on].ravel()]
        owners, scores, paths = owners[goes_on], scores[goes_on], paths[goes_on]
    return results


@dataclass(frozen=True)
class Decoder(Composite):
    """Generates tokens from a summary vector, which sets its initial state. Id 0 starts and ends a sequence.

    Attention is Luong's "general" form. It comes after the recurrent layer, so that training runs that layer in one
    sweep.
    """

    tokens: list[Any]
    longest: int  # the length of the longest training sequence
    table: Embedding
    bridge: Linear
    recurrent: Recurrent
    output: Linear
    query: Linear | None = None
    blend: Linear | None = None

    def encode(self, token_lists: list[list[Any]]) -> list[np.ndarray]:
        """Return the ids of each list, between boundaries."""
        ids = {token: at for at, token in enumerate(self.tokens, 1)}
        return [np.array([BOUNDARY, *map(ids.__getitem__, tokens), BOUNDARY], np.int64) for tokens in token_lists]

    def loss_of(
        self, tape: Tape, summary: np.ndarray, memory: Sequences | None, encoded: Sequence[np.ndarray]
    ) -> BatchLoss:
        """Return the loss of each token, given the right ones before it."""
        previous = concatenate([ids[:-1] for ids in encoded])
        states, _ = tape.read(self.table, self.recurrent, previous, self._first_state(tape, summary))
        targets = np.concatenate([ids[1:] for ids in encoded])
        return tape.cross_entropy(self.output, tape.drop(self._attend(tape, states, memory)), targets)

    def search(self, summary: np.ndarray, memory: Sequences | None, width: int, max_length: int) -> list[list[Any]]:
        """Return the likeliest tokens for each summary that a beam of this width finds."""
        tape = Tape()

        def step(ids: np.ndarray, state: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            states, state = tape.read(self.table, self.recurrent, Sequences(ids, itertools.repeat(1, len(ids))), state)
            by_owner = Sequences(states.rows, np.bincount(owners, minlength=len(summary)))
            return log_softmax(self.output(self._attend(tape, by_owner, memory)), axis=1), state

        paths = beam_search(step, self._first_state(tape, summary), width, max_length)
        return [[self.tokens[at - 1] for at in path] for path in paths]

    def _first_state(self, tape: Tape, summary: np.ndarray) -> np.ndarray:
        return tape.tanh(tape.linear(self.bridge, summary))

    def _attend(self, tape: Tape, states: Sequences, memory: Sequences | None) -> np.ndarray:
        if memory is None or self.query is None or self.blend is None:
            return states.rows
        contexts = tape.attend(states._with_rows(tape.linear(self.query, states.rows)), memory)
        return tape.tanh(tape.linear(self.blend, tape.join(states.rows, contexts)))


@dataclass(kw_only=True, eq=False, repr=False)
class Writer(NetworkEstimator):
    """The base of `Captioner` and `Seq2Seq`, whose networks have a `decoder`, and a method `read` for its input."""

    beam_width: int = 4

    def _new_decoder(self, targets: list[list[Any]], source: Encoder | Features, settings: TrainingSettings) -> Decoder:
        """Return an untrained decoder. After an encoder, it attends to its states, and is as wide as they are."""
        if isinstance(source, Encoder):
            width = hidden = source.recurrent.output_size
            given, size = None, source.inputs.width
        else:
            width, hidden = source.width, self.hidden_size
            given, size = self._given_vectors()
        whole_number("beam_width", self.beam_width, 1, MAX_BEAM_WIDTH)
        if not (counts := count_tokens(targets)):
            raise ValueError("every target is empty")
        tokens, rng = by_count(counts) if settings.sorts_words else list(counts), settings.rng
        table = new_table([None, *tokens], given, size, rng)
        recurrent = self._new_recurrent(table.embedding_dim, rng, hidden_size=hidden)
        bridge, output = Linear(width, recurrent._state_width, seed=rng), Linear(hidden, len(tokens) + 1, seed=rng)
        attends = isinstance(source, Encoder)
        attention = [Linear(hidden, width, seed=rng), Linear(hidden + width, hidden, seed=rng)] if attends else []
        return Decoder(tokens, max(map(len, targets)), table, bridge, recurrent, output, *attention)

    def _decode(self, encoded: Any, beam_width: int | None, max_length: int | None) -> list[list[Any]]:
        """Return the tokens that a beam search finds for each encoded input."""
        width = whole_number("beam_width", self.beam_width if beam_width is None else beam_width, 1, MAX_BEAM_WIDTH)
        decoder = self._network.decoder
        length = 2 * decoder.longest + 10 if max_length is None else whole_number("max_length", max_length, 1)
        # Each hypothesis has a score for every token, so a large vocabulary needs smaller parts.
        per_beam = width * (1 + len(decoder.tokens) // 1000)

        def search(part: list[np.ndarray]) -> list[list[Any]]:
            return decoder.search(*self._network.read(Tape(), part), width, length)

        return map_in_parts(search, encoded, self._threads(), [len(source) + per_beam for source in encoded])


@dataclass(frozen=True)
class CaptionerNetwork(Composite):
    """A decoder that is conditioned on the scaled feature vector."""

    features: Features
    decoder: Decoder

    def read(self, tape: Tape, rows: Sequence[np.ndarray]) -> tuple[np.ndarray, None]:
        return np.array(rows), None


@dataclass(kw_only=True, eq=False, repr=False)
class Captioner(Writer, saved_name="Captioner"):
    """A recurrent network that generates a list of tokens from a feature vector. It standardises the features itself.

    Args:
        embeddings: Pretrained `KeyedVectors` for the captions' tokens, or None to learn them from scratch.
        embedding_size: The size of vectors that are learned from scratch. None means 100.
        beam_width: The number of hypotheses that beam search keeps. 1 is greedy search.
    """

    embeddings: Any = field(default=None, kw_only=False)
    embedding_size: int | None = None
    dropout: float = 0.2

    _network_class = CaptionerNetwork
    _saved_fields = Writer._saved_fields | fields("embeddings embedding_size beam_width _columns")

    def fit(
        self, features: Any, captions: Any, sample_weight: Any = None, *, validation_data: Any = None
    ) -> "Captioner":
        """Train from scratch. If training fails, any earlier fit is kept.

        `features` is an array (examples, features), and `captions` has a list of tokens for each row. `sample_weight`
        and `validation_data` work as in `TextClassifier.fit`.
        """
        settings, table = self._training_settings(), as_table("features", features)
        captions = in_order_of("captions", captions, features)
        sample_weight = in_order_of("weights", sample_weight, features)
        columns = column_names(features)
        if validation_data is not None:
            more_features, more_captions = as_pair(validation_data)
            more_rows = as_table("validation features", more_features, table.shape[1])
            more_captions = in_order_of("captions", more_captions, more_features)
            validation_data = list(more_rows[:, column_order(more_features, columns)]), more_captions
        examples = Examples(sample_weight, validation_data, features=list(table), captions=captions)
        table, captions = np.array(examples.inputs), read_token_lists("caption", examples.outputs, MAX_SEQUENCE_TOKENS)
        sizes = lengths_of(captions) + 1
        partition = examples.split(np.zeros_like(sizes), self.validation_fraction, settings.rng)

        scaler = Features.learn(table[partition.training])
        decoder = self._new_decoder(captions, scaler, settings)
        rows, encoded = scaler.encode(table), decoder.encode(captions)

        def loss_of(tape: Tape, part: np.ndarray) -> BatchLoss:
            return decoder.loss_of(tape, rows[part], None, [encoded[at] for at in part])

        network = CaptionerNetwork(scaler, decoder)
        task = TrainingTask(network, loss_of, partition, [table, *captions], sizes=sizes, target_counts=sizes)
        self._train(task, settings, _columns=columns)
        return self

    def predict(self, features: Any, beam_width: int | None = None, max_length: int | None = None) -> list[list[Any]]:
        """Return a caption, which is a list of tokens, for each row of features.

        Args:
            features: An array or a table (examples, features).
            beam_width: The number of hypotheses that beam search keeps. None means the estimator's setting.
            max_length: The most tokens in a caption. None means twice the longest training caption, plus 10.
        """
        scaler = self._fitted().features
        rows = scaler.encode(as_table("features", features, scaler.width)[:, column_order(features, self._columns)])
        return self._decode(rows, beam_width, max_length)

    def score(self, features: Any, captions: Any) -> float:
        """Return the share of the captions that are exactly right."""
        predicted = self.predict(features)
        _, captions = paired(features=predicted, captions=in_order_of("captions", captions, features))
        return accuracy(read_token_lists("caption", captions, MAX_SEQUENCE_TOKENS), predicted)


@dataclass(frozen=True)
class Seq2SeqNetwork(Composite):
    """An encoder and a decoder. The decoder starts from the encoder's last states, and attends to all of them."""

    encoder: Encoder
    decoder: Decoder

    def read(self, tape: Tape, sources: Sequence[np.ndarray]) -> tuple[np.ndarray, Sequences]:
        memory = self.encoder.states(tape, sources)
        return tape.pool(self.encoder.pooling("last"), memory), memory


@dataclass(kw_only=True, eq=False, repr=False)
class Seq2Seq(Writer, EncodingEstimator, saved_name="Seq2Seq"):
    """An encoder-decoder network with attention, which turns one list of tokens into another.

    The decoder's state is as wide as the encoder's two directions together. `embedding_size`, `pretrain_epochs`,
    `freeze_embeddings`, `lowercase`, `word_dropout`, `bidirectional` and `bptt_window` work as in `TextClassifier`.

    Args:
        embeddings: Pretrained `KeyedVectors` for the source tokens, or None to learn them from scratch.
        beam_width: The number of hypotheses that beam search keeps. 1 is greedy search.
    """

    pretrain_epochs: int = 0
    lowercase: bool = False
    dropout: float = 0.1
    word_dropout: float = 0.0

    _network_class = Seq2SeqNetwork
    _saved_fields = EncodingEstimator._saved_fields | fields("beam_width")

    def fit(self, sources: Any, targets: Any, sample_weight: Any = None, *, validation_data: Any = None) -> "Seq2Seq":
        """Train from scratch. If training fails, any earlier fit is kept.

        Each source and target is a list of tokens. The other arguments work as in `TextClassifier.fit`.
        """
        settings = self._training_settings()
        examples = Examples(sample_weight, validation_data, sources=sources, targets=targets)
        sources = read_token_lists("source", examples.inputs, MAX_SEQUENCE_TOKENS)
        targets = read_token_lists("target", examples.outputs, MAX_SEQUENCE_TOKENS)
        if not any(sources):
            raise ValueError("every source is empty")
        counts = lengths_of(targets) + 1
        partition = examples.split(np.zeros_like(counts), self.validation_fraction, settings.rng)

        encoder = self._new_encoder([sources[at] for at in partition.training], settings)
        network = Seq2SeqNetwork(encoder, self._new_decoder(targets, encoder, settings))
        inputs, outputs = list(map(encoder.inputs.encode, sources)), network.decoder.encode(targets)

        def loss_of(tape: Tape, part: np.ndarray) -> BatchLoss:
            summary, memory = network.read(tape, [inputs[at] for at in part])
            return network.decoder.loss_of(tape, summary, memory, [outputs[at] for at in part])

        sizes, data = lengths_of(sources) + counts, [*sources, *targets]
        self._train(TrainingTask(network, loss_of, partition, data, sizes=sizes, target_counts=counts), settings)
        return self

    def predict(self, sources: Any, beam_width: int | None = None, max_length: int | None = None) -> list[list[Any]]:
        """Return a list of tokens for each source. `beam_width` and `max_length` work as in `Captioner.predict`."""
        self._check_fitted()
        sources = read_token_lists("source", as_column("sources", sources), MAX_SEQUENCE_TOKENS)
        return self._decode(list(map(self._network.encoder.inputs.encode, sources)), beam_width, max_length)

    def score(self, sources: Any, targets: Any) -> float:
        """Return the share of the targets that are exactly right."""
        sources, targets = paired(sources=sources, targets=targets)
        return accuracy(self.predict(sources), read_token_lists("target", targets, MAX_SEQUENCE_TOKENS))
