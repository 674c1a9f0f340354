"""The one-to-one network that labels each token, and the spans that its labels can mark."""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimators import accuracy, as_column, check_labels, check_same_type, find_classes, paired, score_classes
from .._native.networks import viterbi
from .._support import Source, quoted
from ..corpus import read_token_lists
from ..formats import fields
from ._encoder import Encoder, holds_vectors, read_tables
from ._examples import Examples, Targets
from ._labeller import Labeller
from ._layers import Composite, Linear, lengths_of
from ._loop import TrainingTask, map_in_parts
from ._onnx import padded_inputs, write_onnx
from ._tape import BatchLoss, Tape, join_losses, softmax

# Labels that mark spans also train a CRF. Each token's own loss stays, which keeps its probabilities meaningful.
_CRF_WEIGHT = 1.5
_TRANSITION_GAIN = 5.0  # so that the transitions learn as fast as the scores. Saved files depend on it.
Span = tuple[int, int, str]  # its first token, the one after its last, and its type
# Each scheme's letters as those of BIOES: begin, inside, outside, end and single.
_POSITIONS = {"B": "B", "I": "I", "M": "I", "O": "O", "E": "E", "L": "E", "S": "S", "U": "S"}
_PENALTY = -1e6  # for an illegal step. It is finite, as some sets of labels have no legal sequence of some lengths.


@dataclass(frozen=True)
class TaggerNetwork(Composite):
    """An encoder, a score for each class at each token, and for spans a CRF."""

    encoder: Encoder
    output: Linear
    transitions: Linear | None  # from one label to the next; the bias is for the first label

    def loss_of(self, tape: Tape, encoded: Sequence[np.ndarray], targets: np.ndarray, class_weights: Any) -> BatchLoss:
        """Return the loss of these sequences, whose targets lie end to end."""
        if not self.encoder.needs_pieces(tape, encoded):
            states = self.encoder.states(tape, encoded)
            rows = tape.drop(states.rows)
            if self.transitions and tape.rng is not None and class_weights is None:
                scores = states._with_rows(tape.linear(self.output, rows))
                return tape.crf_loss(self.transitions, _TRANSITION_GAIN, scores, targets, _CRF_WEIGHT)
            return tape.cross_entropy(self.output, rows, targets, class_weights)
        losses, end = [], 0
        for piece in (piece for sequence in encoded for piece in self.encoder.pieces(tape, sequence)):
            span = slice(end, end := end + len(piece.encoded))
            branch = tape.branch(piece.seed, span)
            rows = branch.drop(self.encoder.states(branch, [piece.encoded], piece.start).rows)
            losses.append(branch.cross_entropy(self.output, rows, targets[span], class_weights))
            tape.absorb(branch)
        return join_losses(losses)

    def scores(self, sequences: list[Any]) -> Sequence[np.ndarray]:
        """Return the logits (tokens, classes) of each list of tokens or table."""
        return self.output(self.encoder.states(Tape(), list(map(self.encoder.inputs.encode, sequences))))


@dataclass(kw_only=True, eq=False, repr=False)
class SequenceTagger(Labeller, saved_name="SequenceTagger"):
    """A recurrent network that gives each token a label, such as a part of speech, a chunk or an entity.

    A sequence is a list of tokens, or an array of numbers with the shape (length, features). Its labels are a list of
    the same length. `embedding_size`, `pretrain_epochs`, `freeze_embeddings`, `lowercase`, `word_dropout`,
    `bidirectional`, `bptt_window`, `class_weight` and `warm_start` work as in `TextClassifier`.

    Args:
        embeddings: Pretrained `KeyedVectors`, or None to learn word vectors from scratch.
        spelling: Whether the network also sees each word's ending, and its pattern of capitals, digits and
            punctuation.

    Attributes:
        classes_: The sorted labels, in the order of the columns of `predict_proba`.
    """

    dropout: float = 0.3
    spelling: bool = True

    _saved_fields = Labeller._saved_fields | fields("spelling _begins_spans")
    _network_class = TaggerNetwork
    _default_steps = 5000
    _embedding_rate = 0.0015

    def fit(
        self, sequences: Any, labels: Any, sample_weight: Any = None, *, validation_data: Any = None
    ) -> "SequenceTagger":
        """Train the tagger, from scratch unless `warm_start` is set. If training fails, any earlier fit is kept.

        `sample_weight` has a number for each sequence. It and `validation_data` work as in `TextClassifier.fit`.
        """
        settings, is_warm = self._training_settings(), self._is_warm()
        examples = Examples(sample_weight, validation_data, sequences=sequences, labels=labels)
        if is_warm:
            sequences = self._read(examples.inputs)
        else:
            read = read_tables if holds_vectors(examples.inputs) else read_token_lists
            sequences = read("sequence", examples.inputs)
        labels, sizes = _read_labels(examples.outputs, sequences), lengths_of(sequences)
        all_labels = list(itertools.chain.from_iterable(labels))
        classes = find_classes([*(self.classes_.tolist() if is_warm else []), *all_labels])
        targets = Targets(labels, classes, is_multi_label=False)
        partition, learned = self._split(examples, sequences, targets, np.where(sizes, 0, -1), settings)
        if not len(training := partition.training):
            raise ValueError("every sequence is empty")
        class_weights = targets.class_weights(self.class_weight, partition)

        layers = self._encoder_and_output([sequences[at] for at in training], classes, settings, self.spelling)
        network = TaggerNetwork(*layers, self._new_transitions(classes, is_warm))
        encoded = list(map(network.encoder.inputs.encode, sequences))

        def loss_of(tape: Tape, part: np.ndarray) -> BatchLoss:
            return network.loss_of(tape, [encoded[at] for at in part], targets.of(part), class_weights)

        task = TrainingTask(
            network, loss_of, partition, [*sequences, all_labels], sizes, sizes, class_weights=class_weights
        )
        begins_spans = marks_spans(classes) and begins_its_spans(labels)
        self._train(task, settings, classes_=classes, _begins_spans=begins_spans, **learned)
        return self

    def predict(self, sequences: Any) -> list[list[Any]]:
        """Return the likeliest label of each token. Labels in BIO, BIOES, BILOU or BMES form a legal sequence."""
        if (transitions := self._transition_scores()) is None:
            return self._answers(sequences, lambda scores: self.classes_[scores.argmax(axis=1)].tolist())
        return self._answers(sequences, lambda scores: self.classes_[viterbi(scores, transitions)].tolist())

    def predict_spans(self, sequences: Any) -> list[list[tuple[int, int, str]]]:
        """Return each sequence's spans as (start, stop, type), so that ``sequence[start:stop]`` has a span's tokens."""
        return list(map(find_spans, self.predict(sequences)))

    def predict_proba(self, sequences: Any) -> list[np.ndarray]:
        """Return an array (tokens, classes) of probabilities for each sequence. They ignore the neighbours' labels."""
        return self._answers(sequences, lambda scores: softmax(scores.astype(np.float64)))

    def score(self, sequences: Any, labels: Any) -> float:
        """Return the accuracy over all tokens."""
        predicted, right = self._compare(sequences, labels)
        return accuracy(itertools.chain(*right), itertools.chain(*predicted))

    def span_f1(self, sequences: Any, labels: Any) -> float:
        """Return the F1 of whole spans, as CoNLL scores labels such as "B-NP", "I-NP" and "O"."""
        return span_f1(*self._compare(sequences, labels))

    def span_report(self, sequences: Any, labels: Any) -> dict[str, dict[str, float]]:
        """Return the precision, recall, F1 and support of each type of span and on average, as seqeval does."""
        return span_report(*self._compare(sequences, labels))

    def to_onnx(self, path: Source) -> None:
        """Write to `path` an ONNX graph from token ids to each token's probabilities. It needs the extra "onnx"."""
        transitions = None if (scores := self._transition_scores()) is None else scores.tolist()
        metadata = {"labels": self.classes_.tolist(), "tokenizer": None, "transitions": transitions}
        write_onnx(path, self._network, "Softmax", metadata)

    def onnx_inputs(self, sequences: Any) -> dict[str, np.ndarray]:
        """Return the ONNX graph's inputs: the "ids" and any "spelling_ids", padded with zeros, and the "lengths"."""
        return padded_inputs(self._fitted().encoder, self._read(sequences))

    def _new_transitions(self, classes: np.ndarray, is_warm: bool) -> Linear | None:
        if not marks_spans(classes):
            return None
        layer = Linear(len(classes), len(classes))
        layer._block[:] = 0
        if is_warm and (earlier := self._network.transitions):
            places = classes.searchsorted(self.classes_)
            layer._block[np.ix_(np.append(places, -1), places)] = earlier._block
        return layer

    def _transition_scores(self) -> np.ndarray | None:
        """Return the transition scores for `viterbi`, from the scheme's rules and the CRF, or None without spans."""
        self._check_fitted()
        if not marks_spans(self.classes_):
            return None
        scores = transition_scores(tuple(self.classes_.tolist())) * self._begins_spans
        if layer := self._network.transitions:
            scores[:, :-1] += _TRANSITION_GAIN * layer._block
        return scores

    def _compare(self, sequences: Any, labels: Any) -> tuple[list[list[Any]], list[list[Any]]]:
        sequences, labels = paired(sequences=sequences, labels=labels)
        predicted = self.predict(sequences)
        right = _read_labels(labels, predicted)
        check_same_type(list(itertools.chain.from_iterable(right)), self.classes_)
        return predicted, right

    def _answers(self, sequences: Any, finish: Callable[[np.ndarray], Any]) -> list[Any]:
        """Return a result for each sequence, made from its logits, which are not kept."""
        read = self._read(sequences)
        return map_in_parts(lambda part: list(map(finish, self._network.scores(part))), read, self._threads())

    def _read(self, sequences: Any) -> list[Any]:
        encoder, column = self._fitted().encoder, as_column("sequences", sequences)
        if encoder.words:
            return read_token_lists("sequence", column)
        return read_tables("sequence", column, encoder.inputs.width)


def _read_labels(column: list[Any], sequences: list[Any]) -> list[list[Any]]:
    """Return each sequence's labels, after checking that each token has one."""
    label_lists = []
    for place, (labels, sequence) in enumerate(zip(column, sequences, strict=True)):
        name = f"the labels of the sequence at position {place}"
        labels = check_labels(as_column(name, labels), f" of {name}")
        if len(labels) != len(sequence):
            raise ValueError(f"the sequence at position {place} has {len(sequence)} tokens but {len(labels)} labels")
        label_lists.append(labels)
    if not any(label_lists):
        raise ValueError("every sequence is empty")
    return label_lists


@functools.lru_cache(maxsize=1 << 12, typed=True)
def _parse(label: Any) -> tuple[str | None, str]:
    letter, _, kind = str(label).partition("-")
    return _POSITIONS.get(letter), kind or "_"


def marks_spans(labels: Iterable[Any]) -> bool:
    """Return whether all these labels belong to BIO, BIOES, BILOU or BMES."""
    return all(_parse(label)[0] for label in labels)


def find_spans(labels: list[Any]) -> list[Span]:
    """Return the spans as (start, stop, type). As in CoNLL's scoring, an "I" label starts a span if none is open."""
    spans, start, last_position, last_kind = [], 0, "O", ""
    for at, label in enumerate([*labels, "O"]):
        position, kind = _parse(label)
        if position is None:
            raise ValueError(f'spans need labels such as "B-NP", "I-NP" and "O", not {quoted(label)}; use score')
        if not (last_position in "BI" and position in "IE" and kind == last_kind):
            if last_position != "O":
                spans.append((start, at, last_kind))
            start = at
        last_position, last_kind = position, kind
    return spans


def begins_its_spans(label_lists: list[list[Any]]) -> bool:
    """Return whether most spans start with the label for a beginning. In IOB1 and IOE, they start with "I"."""
    starts = [_parse(labels[start])[0] in ("B", "S") for labels in label_lists for start, _, _ in find_spans(labels)]
    return 2 * sum(starts) > len(starts)


@functools.lru_cache(maxsize=8)  # every call of `predict` needs them
def transition_scores(classes: tuple[Any, ...]) -> np.ndarray:
    """Return a matrix with 0 where a column's class may follow a row's. The last of each is a sequence's edge."""
    positions, kinds = map(np.array, zip(*map(_parse, [*classes, "O"]), strict=True))
    is_open, goes_on = np.isin(positions, ["B", "I"])[:, np.newaxis], np.isin(positions, ["I", "E"])
    is_legal = np.where(goes_on, is_open & (kinds[:, np.newaxis] == kinds), ~(is_open & ("E" in positions)))
    return np.where(is_legal, 0, _PENALTY)


def span_report(predicted: list[list[Any]], right: list[list[Any]]) -> dict[str, dict[str, float]]:
    """Return the precision, recall, F1 and support by type and on average. A span needs its type and ends right."""

    def spans_of(label_lists: list[list[Any]]) -> set[Any]:
        return {(at, *span) for at, labels in enumerate(label_lists) for span in find_spans(labels)}

    by_type, averages = score_classes(spans_of(right), spans_of(predicted))
    return by_type | averages


def span_f1(predicted: list[list[Any]], right: list[list[Any]]) -> float:
    """Return the F1 over all spans. With no span on either side, it is 1."""
    has_spans = any(map(find_spans, [*predicted, *right]))
    return span_report(predicted, right)["micro avg"]["f1-score"] if has_spans else 1.0
