"""The one-to-one network that labels each token."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimators import as_column, check_labels, check_same_type, find_classes, numbered, paired
from .._support import also_accepts
from ..corpus import read_token_lists
from ._encoder import Encoder
from ._features import holds_vectors, read_tables
from ._feedforward import Linear
from ._layer import WeightedLayer
from ._losses import softmax
from ._sharing import map_in_parts
from ._spans import span_f1
from ._tape import Outcome, Tape
from ._training import Task, train
from ._word_estimators import EncodingEstimator


@dataclass(frozen=True)
class TaggerNetwork:
    """The layers, in their order."""

    encoder: Encoder
    output: Linear

    @property
    def layers(self) -> list[WeightedLayer]:
        """Those that train."""
        return [*self.encoder.layers, self.output]

    def measure(self, tape: Tape, encoded: Sequence[np.ndarray], targets: np.ndarray) -> Outcome:
        """The loss of these sequences, whose targets lie end to end."""
        return tape.cross_entropy(self.output, tape.drop(self.encoder.states(tape, encoded).rows), targets)

    def scores(self, sequences: list[Any]) -> Sequence[np.ndarray]:
        """The logits (tokens, classes) of each list of tokens or table."""
        return self.output(self.encoder.states(Tape(), list(map(self.encoder.inputs.encode, sequences))))

    def saved(self) -> dict[str, Any]:
        """Its description in a file."""
        return {**self.encoder.saved(), "output": self.output}

    @classmethod
    def from_saved(cls, parts: dict[str, Any]) -> "TaggerNetwork":
        """The inverse of `saved`."""
        return cls(Encoder.from_saved(parts), parts["output"])


@dataclass(kw_only=True, eq=False, repr=False)
class SequenceTagger(EncodingEstimator, saved_name="SequenceTagger"):
    """A recurrent network that gives each token a label, such as a part of speech, a chunk or an entity.

    A sequence is a list of tokens, or an array (length, features) of numbers. Its labels are a list as long.

    Args:
        embeddings: Word vectors to start from. This, `embedding_size`, `pretrain_epochs`, `freeze_embeddings`,
            `lowercase`, `word_dropout`, `bidirectional` and `bptt_window` are as for `TextClassifier`.
        spelling: Whether it also sees each word's ending, and its pattern of capitals, digits and punctuation.

    Attributes:
        classes_: The labels, sorted, as in the columns of `predict_proba`.
    """

    spelling: bool = True
    dropout: float = 0.3

    __module__ = "w2vlite.rnn"
    _network_class = TaggerNetwork

    @also_accepts(X="sequences", y="labels")
    def fit(self, sequences: Any, labels: Any) -> "SequenceTagger":
        """Train afresh. If that fails, an earlier fit stays as it was."""
        schedule, handicap = self._schedule(), self._handicap()
        sequences, labels = paired(sequences=sequences, labels=labels)
        sequences = (read_tables if holds_vectors(sequences) else read_token_lists)("sequence", sequences)
        all_labels = _read_labels(labels, sequences)
        classes, sequences = find_classes(all_labels), list(filter(len, sequences))
        sizes = np.fromiter(map(len, sequences), np.int64)
        targets = np.split(numbered(all_labels, classes), np.cumsum(sizes))
        examples, held_out = self._hold_out(np.zeros_like(sizes), schedule.rng)

        encoder = self._new_encoder([sequences[at] for at in examples], schedule.rng, self.spelling)
        network = TaggerNetwork(encoder, Linear(encoder.recurrent.output_size, len(classes), seed=schedule.rng))
        encoded = list(map(encoder.inputs.encode, sequences))

        def measure(tape: Tape, part: np.ndarray) -> Outcome:
            return network.measure(tape, [encoded[at] for at in part], np.concatenate([targets[at] for at in part]))

        self.history_ = train(Task(network.layers, measure, sizes, sizes, handicap), examples, held_out, schedule)
        self.classes_, self._network = classes, network
        return self

    @also_accepts(X="sequences")
    def predict(self, sequences: Any) -> list[list[Any]]:
        """The likeliest label of each token."""
        return self._answers(sequences, lambda scores: self.classes_[scores.argmax(axis=1)].tolist())

    @also_accepts(X="sequences")
    def predict_proba(self, sequences: Any) -> list[np.ndarray]:
        """For each sequence, the probabilities (tokens, classes)."""
        return self._answers(sequences, lambda scores: softmax(scores.astype(np.float64)))

    @also_accepts(X="sequences", y="labels")
    def score(self, sequences: Any, labels: Any) -> float:
        """The share of the tokens that get their label."""
        predicted, right = self._compare(sequences, labels)
        return float(np.mean([a == b for a, b in zip(itertools.chain(*predicted), right, strict=True)]))

    @also_accepts(X="sequences", y="labels")
    def span_f1(self, sequences: Any, labels: Any) -> float:
        """The F1 of whole spans, as CoNLL scores labels such as "B-NP", "I-NP" and "O". "E-" and "S-" work too."""
        predicted, right = self._compare(sequences, labels)
        rest = iter(right)
        return span_f1(predicted, [list(itertools.islice(rest, len(tags))) for tags in predicted])

    def _compare(self, sequences: Any, labels: Any) -> tuple[list[list[Any]], list[Any]]:
        sequences, labels = paired(sequences=sequences, labels=labels)
        predicted = self.predict(sequences)
        right = _read_labels(labels, predicted)
        check_same_type(right, self.classes_)
        return predicted, right

    def _answers(self, sequences: Any, finish: Callable[[np.ndarray], Any]) -> list[Any]:
        """A result for each sequence, made from its logits, which are not kept."""
        self._check_fitted()
        encoder, column = self._network.encoder, as_column("sequences", sequences)
        width = None if encoder.words else encoder.inputs.width
        read: list[Any] = read_tables("sequence", column, width) if width else read_token_lists("sequence", column)
        return map_in_parts(lambda part: list(map(finish, self._network.scores(part))), read, self._threads())


def _read_labels(column: list[Any], sequences: list[Any]) -> list[Any]:
    """All labels end to end, once it is clear that each token has one."""
    all_labels = []
    for place, (labels, sequence) in enumerate(zip(column, sequences, strict=True)):
        name = f"the labels of the sequence at position {place}"
        labels = check_labels(as_column(name, labels), f" of {name}")
        if len(labels) != len(sequence):
            raise ValueError(f"the sequence at position {place} has {len(sequence)} tokens but {len(labels)} labels")
        all_labels += labels
    if not all_labels:
        raise ValueError("every sequence is empty")
    return all_labels
