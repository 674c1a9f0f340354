"""From labelled texts to a classifier."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._estimators import as_column, check_labels, check_same_type, find_classes, numbered, paired
from .._support import also_accepts
from ..corpus import SPLITTING_VERSION, choose_tokenizer, split_texts, splitter
from ._classifier_network import ClassifierNetwork
from ._features import holds_vectors, read_tables
from ._feedforward import Linear, Pooling
from ._losses import softmax
from ._tape import Outcome, Tape
from ._training import Task, train
from ._word_estimators import EncodingEstimator

_SCORES_AT_ONCE = 1 << 22


@dataclass(kw_only=True, eq=False, repr=False)
class TextClassifier(EncodingEstimator, saved_name="TextClassifier"):
    """A recurrent network that gives each text one label.

    A text is a string, a list of tokens, or an array (length, features) of numbers.

    Args:
        embeddings: Word vectors to start from: any `KeyedVectors`, which are copied. None learns them from scratch.
        bidirectional: Whether each text is also read backwards.
        pooling: What stands for a text: the "max" or "mean" of its states, or the "last".
        embedding_size: The size of vectors learned from scratch; 100 if None.
        pretrain_epochs: Vectors learned from scratch start from so many epochs of skip-gram on the training texts.
        freeze_embeddings: Keep the given vectors as they are. Words that they lack are still learned.
        tokenizer: A function from a string to tokens, or the name of a `Tokenizer`.
            "auto" is "chinese" if a tenth of the training texts have some, and otherwise "words".
        lowercase: Take each token in lower case, unless the embeddings have it as it is written.
        word_dropout: The share of tokens that training reads as the unknown word.
        bptt_window: Truncates backpropagation to stretches of this many tokens; the state still runs through.

    Attributes:
        classes_: The labels, sorted, as in the columns of `predict_proba`.
        tokenizer_: The tokenizer, with "auto" settled; None for feature vectors.
    """

    pooling: str = "max"
    tokenizer: str | Callable[[str], Iterable[str]] = "auto"
    epochs: int | None = 40

    __module__ = "w2vlite.rnn"
    _network_class = ClassifierNetwork
    _least_gain = 0.0
    _estimator_type = "classifier"  # for scikit-learn before 1.6

    @also_accepts(X="texts", y="labels")
    def fit(self, texts: Any, labels: Any) -> "TextClassifier":
        """Train afresh. If that fails, an earlier fit stays as it was."""
        schedule, handicap = self._schedule(), self._handicap()
        pooling = Pooling(self.pooling, bidirectional=self.bidirectional)
        texts, labels = paired(texts=texts, labels=labels)
        classes = find_classes(check_labels(labels))
        tokenizer = None if holds_vectors(texts) else choose_tokenizer(self.tokenizer, texts)
        sequences: list[Any] = (
            read_tables("text", texts) if tokenizer is None else split_texts(texts, splitter(tokenizer))
        )
        targets, sizes = numbered(labels, classes), np.fromiter(map(len, sequences), np.int64)
        examples, held_out = self._hold_out(targets, schedule.rng)
        if not sizes[examples].any():
            raise ValueError("every text is empty")

        encoder = self._new_encoder([sequences[at] for at in examples], schedule.rng)
        output = Linear(encoder.recurrent.output_size, len(classes), seed=schedule.rng)
        network, encoded = ClassifierNetwork(encoder, pooling, output), list(map(encoder.inputs.encode, sequences))

        def measure(tape: Tape, part: np.ndarray) -> Outcome:
            return network.measure(tape, [encoded[at] for at in part], targets[part])

        task = Task(network.layers, measure, sizes, np.ones_like(sizes), handicap)
        self.history_ = train(task, examples, held_out, schedule)
        self.classes_, self.tokenizer_, self._network = classes, tokenizer, network
        self._splitting_version = SPLITTING_VERSION
        return self

    @also_accepts(X="texts")
    def predict(self, texts: Any) -> np.ndarray:
        """The likeliest label of each text."""
        best = self._score_batches(texts, lambda scores: scores.argmax(axis=1))
        return self.classes_[best]

    @also_accepts(X="texts")
    def predict_proba(self, texts: Any) -> np.ndarray:
        """The probabilities (texts, classes)."""
        return self._score_batches(texts, lambda scores: softmax(scores.astype(np.float64)))

    @also_accepts(X="texts", y="labels")
    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """The share of the texts that get their label."""
        texts, labels = paired(texts=texts, labels=labels)
        predicted = self.predict(texts).tolist()
        check_same_type(check_labels(labels), self.classes_)
        return float(
            np.average([ours == theirs for ours, theirs in zip(predicted, labels, strict=True)], weights=sample_weight)
        )

    def gradient_norms(self, texts: Any, labels: Any) -> list[np.ndarray]:
        """For each text, the norm of its loss's gradient at each token's hidden state: (tokens, layers * directions).

        With ``pooling="last"`` it shows the gradient vanish or explode on its way back through time.
        """
        texts, labels = paired(texts=texts, labels=labels)
        pairs = zip(self._read(texts), numbered(check_labels(labels), self.classes_), strict=True)
        return [self._network.step_norms(sequence, target) for sequence, target in pairs]

    def _read(self, texts: Any) -> list[Any]:
        self._check_fitted()
        encoder, texts = self._network.encoder, as_column("texts", texts)
        if encoder.words:
            return split_texts(texts, splitter(self.tokenizer_, self._splitting_version))
        return read_tables("text", texts, encoder.inputs.width)

    def _score_batches(self, texts: Any, finish: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """A result for each text, made from its logits, of which only one batch is held at a time."""
        sequences = self._read(texts)
        size, threads = _SCORES_AT_ONCE // len(self.classes_) + 1, self._threads() if len(sequences) > 1 else 1
        first = finish(self._network.scores(sequences[:size], threads))
        if len(sequences) <= size:
            return first
        results = np.empty((len(sequences), *first.shape[1:]), first.dtype)
        results[:size] = first
        for start in range(size, len(sequences), size):
            results[start : start + size] = finish(self._network.scores(sequences[start : start + size], threads))
        return results

    def set_score_request(self, *, sample_weight: bool | str | None) -> "TextClassifier":
        """Say whether scikit-learn's metadata routing is to pass `sample_weight` to `score`, or under which name."""
        self._score_weights = sample_weight
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(one_d_array=True, two_d_array=False, three_d_array=True, string=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs)
