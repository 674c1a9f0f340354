"""The encoder, which gives each token a hidden state, and what the estimators that begin with one share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .._native.networks import MAX_TOKENS
from .._support import fraction, plain_value, quoted, whole_number
from ..corpus import MAX_TEXT_TOKENS, within_limit
from ..formats import fields
from ._estimator import NetworkEstimator
from ._layers import Composite, Pooling, Sequences, concatenate
from ._loop import TrainingSettings
from ._recurrent import Recurrent
from ._tape import Regularization, Tape
from ._words import SpelledWords, Words, distinct_tokens

# The squares of larger numbers would overflow.
LARGEST_VALUE = 1e150
# Scaled values are clipped to this, so that they fit a float32. Far smaller ones already saturate every gate.
LARGEST_DEVIATION = 1e6
# With truncated backpropagation, a longer sequence is trained in pieces of about this many tokens.
PIECE_TOKENS = 4096
MIN_PRETRAINING_TOKENS = 10_000  # Skip-gram learns next to nothing from fewer.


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
    """The base of `TextClassifier`, `SequenceTagger` and `Seq2Seq`. `TextClassifier` describes these settings."""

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
