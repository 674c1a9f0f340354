"""The encoder, which gives each token a hidden state, and what the estimators that begin with one share."""

import copy
import dataclasses
import json
import types
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._estimators import copy_with, numbered
from .._native.networks import MAX_TOKENS
from .._support import fraction, plain_value, quoted, whole_number
from ..corpus import MAX_TEXT_TOKENS, within_limit
from ..formats import fields
from ._estimator import NetworkEstimator
from ._layers import Composite, Embedding, Linear, Pooling, Sequences, concatenate
from ._loop import TrainingSettings
from ._recurrent import Recurrent
from ._tape import Regularization, Tape
from ._words import SpelledWords, Words, distinct_tokens

# The squares of larger numbers would overflow.
LARGEST_VALUE = 1e150
# An outlier has saturated every gate long before so many deviations, and must still fit a float32.
LARGEST_DEVIATION = 1e6
# With truncated backpropagation, a longer sequence is trained in pieces of about this many tokens.
PIECE_TOKENS = 4096
MIN_PRETRAINING_TOKENS = 10_000  # Skip-gram learns next to nothing from fewer.

_AIM_BYTES, _AIM_SHARE = 1_000_000, 0.1  # the size of a compressed file, and its share of the original's
_OTHER_BYTES = 20_000  # for the settings, the history, and the file's own structure
_MIN_WORDS, _MAX_WORDS = 1000, 100_000


def as_table(name: str, values: Any, width: int | None = None) -> np.ndarray:
    """Return finite numbers as float64 rows. A flat sequence is one variable."""
    try:
        if isinstance(values, str | bytes) or np.iscomplexobj(values) or np.asarray(values).dtype.kind in "mM":
            raise TypeError(f"not {quoted(values)}")
        table = np.ma.filled(np.asanyarray(values, np.float64), np.nan)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be rows of equally many real numbers: {error}") from None
    if table.ndim == 1:
        table = table.reshape(-1, 1 if len(table) else width or 1)
    if table.ndim != 2 or not table.shape[1] or width not in (None, table.shape[1]):
        raise ValueError(f"{name} must have the shape (rows, {width or 'variables'}), not {np.shape(values)}")
    if not (is_usable := np.abs(table) <= LARGEST_VALUE).all():
        row, column = np.argwhere(~is_usable)[0]
        raise ValueError(f"{name} has {table[row, column]} in row {row}, column {column}; drop or fill that value")
    return np.asarray(table)


@dataclass(frozen=True)
class Features(Composite):
    """Scales each variable to a mean of 0 and a deviation of 1. It takes the place of `Words` for numbers."""

    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def learn(cls, table: np.ndarray) -> "Features":
        """Learn each variable's mean and standard deviation. A constant variable is not scaled."""
        deviation = table.std(axis=0)
        return cls(table.mean(axis=0), np.where((np.ptp(table, axis=0) > 0) & (deviation > 0), deviation, 1))

    @property
    def width(self) -> int:
        return len(self.mean)

    def encode(self, table: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            scaled = (table - self.mean) / self.deviation
        return np.ascontiguousarray(scaled.clip(-LARGEST_DEVIATION, LARGEST_DEVIATION), np.float32)

    def vectors(self, tape: Tape, rows: np.ndarray) -> np.ndarray:
        """Return the encoded rows themselves. They get no dropout, as there may be only one variable."""
        return rows


def holds_vectors(column: list[Any]) -> bool:
    """Return whether the first token in the column is a vector or a float, neither of which can be a word."""
    for sequence in column:
        if not isinstance(sequence, list | tuple) and not np.ndim(sequence):
            return False
        if len(sequence):
            first = np.asarray([plain_value(sequence[0])] if isinstance(sequence, list | tuple) else sequence)
            return first.dtype.kind == "f" or (first.ndim > 1 and first.dtype.kind not in "SU")
    return False


def read_tables(noun: str, column: list[Any], width: int | None = None) -> list[np.ndarray]:
    """Read each item as an array (length, width). The width defaults to that of the first item."""
    tables = []
    for place, rows in enumerate(column):
        table = as_table(f"the {noun} at position {place}", rows, width)
        tables.append(within_limit(MAX_TEXT_TOKENS, table, noun, place))
        width = table.shape[1] if len(table) else width
    return [table if len(table) else np.empty((0, width or 1)) for table in tables]


class Piece(NamedTuple):
    """A part of a long sequence, the state that reaches it, and the seed of the branch of the tape that it runs on."""

    encoded: np.ndarray
    start: np.ndarray
    seed: int


@dataclass(frozen=True)
class Encoder(Composite):
    """The input vectors and the recurrent layer, with which the classifier, the tagger and `Seq2Seq` begin."""

    inputs: Words | SpelledWords | Features
    recurrent: Recurrent

    @property
    def words(self) -> Words | None:
        """The vocabulary and its vectors, or None if the inputs are numbers."""
        inputs = self.inputs
        return None if isinstance(inputs, Features) else inputs if isinstance(inputs, Words) else inputs.words

    def states(self, tape: Tape, encoded: Sequence[np.ndarray], start: np.ndarray | None = None) -> Sequences:
        """Return the state at each token of sequences that `inputs` has encoded."""
        return self._run(tape, encoded, start)[0]

    def pooling(self, mode: str) -> Pooling:
        return Pooling(mode, bidirectional=self.recurrent.bidirectional)

    def needs_pieces(self, tape: Tape, encoded: Sequence[np.ndarray]) -> bool:
        """Return whether any of these sequences is so long that `pieces` should bound its memory."""
        window = tape.regularization.window
        return window is not None and max(map(len, encoded)) > max(window, PIECE_TOKENS)

    def pieces(self, tape: Tape, encoded: np.ndarray) -> list[Piece]:
        """Cut a sequence between windows, so that each piece can be run and differentiated on its own.

        A piece needs the states that reach it from its neighbours. Passes in alternating directions find those, and
        store nothing else. Each pass settles one more layer, because a layer reads both directions of the one below.
        """
        window, layer = tape.regularization.window or 1, self.recurrent
        size = max(PIECE_TOKENS // window, 1) * window
        parts = np.split(encoded, range(size, len(encoded), size))
        seeds = [0] * len(parts) if tape.rng is None else tape.rng.integers(2**63, size=len(parts)).tolist()
        starts = np.zeros((len(parts), 1, layer._state_width), np.float32)
        is_backward = np.arange(layer._state_width) % layer.output_size >= layer.hidden_size
        for number in range(layer.num_layers + 1 if layer.bidirectional else 1):
            step = -1 if number % 2 else 1
            for at in range(len(parts))[::step][:-1]:
                _, final = self._run(tape.branch(seeds[at]), [parts[at]], starts[at])
                np.copyto(starts[at + step], final, where=is_backward == (step < 0))
        return list(map(Piece, parts, starts, seeds))

    def _run(self, tape: Tape, encoded: Sequence[np.ndarray], start: np.ndarray | None) -> tuple[Sequences, np.ndarray]:
        batch = concatenate(encoded)
        if isinstance(self.inputs, Features):
            return tape.recur(self.recurrent, batch, start)
        distinct, places = distinct_tokens(tape, batch.rows)
        return tape.recur(self.recurrent, batch._with_rows(places), start, self.inputs.vectors(tape, distinct))

    def saved(self) -> dict[str, Any]:
        kind = {Words: "words", SpelledWords: "spelled_words", Features: "features"}[type(self.inputs)]
        return {kind: self.inputs.saved(), "recurrent": self.recurrent}

    @classmethod
    def from_saved(cls, parts: dict[str, Any]) -> "Encoder":
        if spelled := parts.get("spelled_words"):
            return cls(SpelledWords(Words(*spelled["words"]), spelled["marks"], spelled["table"]), parts["recurrent"])
        return cls(Words(*parts["words"]) if "words" in parts else Features(**parts["features"]), parts["recurrent"])


@dataclass(kw_only=True, eq=False, repr=False)
class EncodingEstimator(NetworkEstimator):
    """The base of `TextClassifier`, `SequenceTagger` and `Seq2Seq`. The first describes its settings."""

    embeddings: Any = field(default=None, kw_only=False)
    embedding_size: int | None = None
    pretrain_epochs: int = 10
    freeze_embeddings: bool = False
    lowercase: bool = True
    bidirectional: bool = True
    word_dropout: float = 0.15
    bptt_window: int | None = None

    _saved_fields = NetworkEstimator._saved_fields | fields(
        "embeddings embedding_size pretrain_epochs freeze_embeddings lowercase bidirectional word_dropout bptt_window"
    )

    def _regularization(self) -> Regularization:
        window = None if self.bptt_window is None else whole_number("bptt_window", self.bptt_window, 1, MAX_TOKENS)
        return Regularization(fraction("dropout", self.dropout), fraction("word_dropout", self.word_dropout), window)

    def _new_encoder(self, sequences: list[Any], settings: TrainingSettings, spells: bool = False) -> Encoder:
        """Return an untrained encoder for these lists of tokens, or tables of numbers."""
        inputs: Words | SpelledWords | Features
        if not isinstance(sequences[0], np.ndarray):
            words = self._new_words(sequences, settings)
            inputs = SpelledWords.learn(words, sequences, settings.rng, settings.sorts_words) if spells else words
        elif self.embeddings is None:
            inputs = Features.learn(np.concatenate(sequences))
        else:
            raise ValueError("embeddings are for sequences of tokens, but these hold feature vectors")
        return Encoder(inputs, self._new_recurrent(inputs.width, settings.rng, bidirectional=self.bidirectional))

    def _new_words(self, token_lists: list[list[Any]], settings: TrainingSettings) -> Words:
        epochs = whole_number("pretrain_epochs", self.pretrain_epochs, 0)
        given, size = self._given_vectors()
        if given is None and self.freeze_embeddings:
            raise ValueError("freeze_embeddings needs embeddings")
        words = Words.empty(given, size, self.lowercase)
        words = words.extended(token_lists, self.freeze_embeddings, settings.rng, settings.sorts_words)
        if given is None and epochs and sum(map(len, token_lists)) >= MIN_PRETRAINING_TOKENS:
            words.pretrain(token_lists, epochs, settings.threads, settings.rng)
        return words


@dataclass(kw_only=True, eq=False, repr=False)
class Labeller(EncodingEstimator):
    """The base of `TextClassifier` and `SequenceTagger`, whose networks end in a score for each class."""

    class_weight: Mapping[Any, float] | str | None = None
    warm_start: bool = False

    # `_table_options` holds the columns that the command line trained on.
    _saved_fields = EncodingEstimator._saved_fields | fields("class_weight warm_start classes_ _table_options")
    _mostly_encodes = True

    @property
    def vocabulary_(self) -> Mapping[Any, int]:
        """Each known token's id, which is its row of `embedding_`. The id 0 is for all other tokens."""
        return types.MappingProxyType(self._fitted_words().vocabulary)

    @property
    def embedding_(self) -> Embedding:
        """The `Embedding` layer, read-only."""
        vectors = (words := self._fitted_words()).all_vectors()
        return _read_only(copy_with(words.table, _block=vectors, num_embeddings=len(vectors)))

    @property
    def recurrent_(self) -> Recurrent:
        """The recurrent layer, read-only."""
        return _read_only(self._fitted().encoder.recurrent)

    @property
    def output_(self) -> Linear:
        """The `Linear` layer that gives the classes their scores, read-only."""
        return _read_only(self._fitted().output)

    def compress(self, max_words: int | None = None, bits: int = 4) -> Any:
        """Return a quantised copy that saves to a small file: by default, at most a tenth of the size.

        The copy keeps the `max_words` most frequent words, and treats the others as unknown. Word vectors are stored
        with `bits` bits for each value, from 2 to 8. The recurrent layer gets two bits more, up to 8.
        """
        network, bits = self._fitted(), whole_number("bits", bits, 2, 8)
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
        small = copy_with(self, embeddings=None, freeze_embeddings=False, checkpoint=None, lifecycle_events=[])
        small.__dict__.pop("_finished_run", None)
        small.history_ = copy.deepcopy(self.history_)
        small._network = dataclasses.replace(network, encoder=Encoder(inputs, recurrent), output=output)
        if transitions := getattr(network, "transitions", None):
            small._network = dataclasses.replace(small._network, transitions=transitions._quantized(8))
        return small

    def _fitted_words(self) -> Words:
        if (words := self._fitted().encoder.words) is None:
            raise AttributeError(f"this {type(self).__name__} reads feature vectors, so it has no words")
        return words

    def _encoder_and_output(
        self, sequences: list[Any], classes: np.ndarray, settings: TrainingSettings, spells: bool = False
    ) -> tuple[Encoder, Linear]:
        """Return new layers or, for a warm start, copies of the trained ones with the new words and classes."""
        rng = settings.rng
        if not self._is_warm():
            encoder = self._new_encoder(sequences, settings, spells)
            return encoder, Linear(encoder.recurrent.output_size, len(classes), seed=rng)
        inputs, trained = self._network.encoder.inputs, self._network.encoder.recurrent
        if words := self._network.encoder.words:
            words = words.extended(sequences, self.freeze_embeddings, rng, settings.sorts_words)
            is_spelled = isinstance(inputs, SpelledWords)
            inputs = SpelledWords(words, inputs.features, inputs.table._quantized(None)) if is_spelled else words
        recurrent = self._new_recurrent(inputs.width, rng, bidirectional=self.bidirectional)
        shape = {name: getattr(trained, name) for name in ("hidden_size", "num_layers", "bidirectional")}
        for name, value in (shape | {"cell": trained._cell, "embedding_size": words and words.width}).items():
            if getattr(self, name) not in (None, value):
                raise ValueError(f"warm_start goes on from a network with {name}={value!r}, so that cannot change")
        recurrent.set_weights(trained.weights)
        output = Linear(recurrent.output_size, len(classes), seed=rng)
        output._block[:, numbered(self.classes_.tolist(), classes)] = self._network.output._block
        return Encoder(inputs, recurrent), output


def _read_only(layer: Any) -> Any:
    block = layer._block.view()
    block.flags.writeable = False
    return copy_with(layer, _block=block)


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
