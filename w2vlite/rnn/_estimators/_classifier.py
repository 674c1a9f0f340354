"""From labelled texts to a classifier."""

import itertools
import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._estimators import as_column, check_same_type, numbered, paired
from ..._support import Source, also_accepts, real_number
from ...corpus import SPLITTING_VERSION, choose_tokenizer, split_texts, splitter
from .._inputs import Encoder, holds_vectors
from .._layers import BatchLoss, Pooling, Tape, sigmoid, softmax
from .._training import TrainingTask
from ._base import Estimator
from ._classifier_network import ClassifierNetwork
from ._compression import compressed
from ._encoding import continues_fit, encoder_and_output, read_sequences, regularization_of
from ._examples import Examples, as_pair
from ._explanation import contributions
from ._inspection import fitted_embedding, fitted_output, fitted_recurrent, fitted_vocabulary, padded_inputs
from ._labels import LISTS, SINGLE, Targets, classes_of, in_form, read_labels
from ._onnx import describe_tokenizer, write_onnx

logger = logging.getLogger(__name__)

_SCORES_AT_ONCE = 1 << 22


@dataclass(kw_only=True, eq=False, repr=False)
class TextClassifier(Estimator, saved_name="TextClassifier"):
    """A recurrent network that gives each text one label, or any number of labels.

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
            It also bounds the memory that a long text takes.
        class_weight: A dict of how much each class counts in the loss, or "balanced" to make all count the same.
        warm_start: Whether `fit` goes on from the last fit, adding any new words and classes.
        threshold: With several labels for a text, the probability from which a label is predicted.

    Attributes:
        classes_: The labels, as in the columns of `predict_proba`: sorted, or in the order of an indicator matrix.
        tokenizer_: The tokenizer, with "auto" settled; None for feature vectors.
    """

    embeddings: Any = field(default=None, kw_only=False)
    embedding_size: int | None = None
    pretrain_epochs: int = 10
    freeze_embeddings: bool = False
    lowercase: bool = True
    bidirectional: bool = True
    dropout: float = 0.5
    word_dropout: float = 0.15
    bptt_window: int | None = None
    pooling: str = "max"
    tokenizer: str | Callable[[str], Iterable[str]] = "auto"
    epochs: int | None = 40
    class_weight: Mapping[Any, float] | str | None = None
    warm_start: bool = False
    threshold: float = 0.5

    __module__ = "w2vlite.rnn"
    _network_class = ClassifierNetwork
    _min_improvement = 0.0
    _default_embedding_rate = 0.005  # a word gets few steps, and at the other layers' rate it would hold them up
    _label_form = SINGLE
    _estimator_type = "classifier"  # for scikit-learn before 1.6

    vocabulary_, embedding_ = property(fitted_vocabulary), property(fitted_embedding)
    recurrent_, output_ = property(fitted_recurrent), property(fitted_output)

    @also_accepts(X="texts", y="labels")
    def fit(
        self, texts: Any, labels: Any, sample_weight: Any = None, *, validation_data: Any = None
    ) -> "TextClassifier":
        """Train, afresh unless `warm_start` is set. If that fails, an earlier fit stays as it was.

        `labels` has a label for each text, or a list of labels for each, or is an indicator matrix. `sample_weight`
        says how much each text counts. `validation_data`, a pair (texts, labels), replaces the held-out fraction.
        """
        settings, regularization, is_warm = self._training_settings(), regularization_of(self), continues_fit(self)
        real_number("threshold", self.threshold, 0, 1)
        pooling = Pooling(self.pooling, bidirectional=self.bidirectional)
        labels = read_labels(labels, self._label_form if is_warm else None)
        if validation_data is not None:
            validation_data = as_pair(validation_data)[0], read_labels(validation_data[1], labels.form).values
        examples = Examples.read(sample_weight, validation_data, texts=texts, labels=labels.values)
        classes = classes_of(labels, self.classes_ if is_warm else None)
        targets = Targets(examples.outputs, classes, labels.form)
        if is_warm:
            tokenizer, version, sequences = self.tokenizer_, self._splitting_version, self._read(examples.inputs)
        else:
            texts, version = examples.inputs[: examples.given_count], SPLITTING_VERSION
            tokenizer = None if holds_vectors(texts) else choose_tokenizer(self.tokenizer, texts)
            sequences = _read(examples.inputs, None, tokenizer, version)
        sizes = np.fromiter(map(len, sequences), np.int64)
        training, held_out = examples.split(targets.strata(), self.validation_fraction, settings.rng)
        if not sizes[training].any():
            raise ValueError("every text is empty")
        class_weights = targets.class_weights(self.class_weight, training, examples.weights)

        encoder, output = encoder_and_output(self, [sequences[at] for at in training], classes, settings.rng)
        if labels.form != SINGLE:
            is_new = ~np.isin(classes, self.classes_ if is_warm else classes[:0])
            output.weights["bias"][is_new] = targets.log_odds()[is_new]
        network, encoded = ClassifierNetwork(encoder, pooling, output), list(map(encoder.inputs.encode, sequences))

        def loss_of(tape: Tape, part: np.ndarray) -> BatchLoss:
            return network.loss_of(tape, [encoded[at] for at in part], targets.of(part), class_weights)

        ones, data = np.ones_like(sizes), [*sequences, examples.outputs]
        task = TrainingTask(
            layers=network.layers,
            loss_of=loss_of,
            sizes=sizes,
            target_counts=ones,
            training=training,
            held_out=held_out,
            regularization=regularization,
            data=data,
            sample_weights=examples.weights,
            is_bidirectional=self.bidirectional,
        )
        fitted = {"tokenizer_": tokenizer, "_splitting_version": version, "_label_form": labels.form}
        run = self._train(task, settings, classes_=classes, _network=network, **fitted)
        if len(held_out) and (missed := np.setdiff1d(targets.occurring(), run.predicted_classes)).size:
            logger.warning(
                "these classes were never predicted on the held-out texts: %.200s; balanced class weights may help",
                classes[missed].tolist(),
            )
        return self

    @also_accepts(X="texts")
    def predict(self, texts: Any, threshold: float | None = None) -> Any:
        """The likeliest label of each text.

        After training on several labels a text, it is all those whose probability reaches `threshold` (by default the
        classifier's), in the form that `fit` was given.
        """
        if self.multi_label_:
            return in_form(self._label_form, self._chosen_labels(texts, threshold), self.classes_)
        if threshold is not None:
            raise ValueError("threshold is for a classifier that was trained on several labels for each text")
        best = self._score_batches(texts, lambda scores: scores.argmax(axis=1))
        return self.classes_[best]

    @also_accepts(X="texts")
    def predict_proba(self, texts: Any) -> np.ndarray:
        """The probabilities (texts, classes). With several labels for a text, a row need not add up to 1."""
        as_probabilities = softmax if self._label_form == SINGLE else sigmoid
        return self._score_batches(texts, lambda scores: as_probabilities(scores.astype(np.float64)))

    @also_accepts(X="texts", y="labels")
    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """The share of the texts that get their label, or exactly their set of labels."""
        texts, labels = paired(texts=texts, labels=read_labels(labels, self._label_form).values)
        if self._label_form == SINGLE:
            predicted, labels = [[label] for label in self.predict(texts).tolist()], [[label] for label in labels]
        else:
            predicted = in_form(LISTS, self._chosen_labels(texts, None), self.classes_)
        if any(labels):
            check_same_type(list(itertools.chain(*labels)), self.classes_)
        are_right = [set(ours) == set(theirs) for ours, theirs in zip(predicted, labels, strict=True)]
        return float(np.average(are_right, weights=sample_weight))

    def gradient_norms(self, texts: Any, labels: Any) -> list[np.ndarray]:
        """For each text, the norm of its loss's gradient at each token's hidden state: (tokens, layers * directions).

        With ``pooling="last"`` it shows the gradient vanish or explode on its way back through time, and where
        `bptt_window` cuts it off.
        """
        texts, labels = paired(texts=texts, labels=read_labels(labels, self._label_form).values)
        sequences, window = self._read(texts), regularization_of(self).window
        targets = Targets(labels, self.classes_, self._label_form).of(np.arange(len(labels)))
        return [self._network.step_norms(*pair, window) for pair in zip(sequences, targets, strict=True)]

    def explain(self, text: Any, label: Any = None) -> list[tuple[Any, float]]:
        """Each token with its contribution to the log-odds of `label`, by default the likeliest one.

        The method is integrated gradients. For feature vectors, each row's number stands for its token.
        """
        (sequence,), network = self._read([text]), self._network
        target = network.scores([sequence], 1).argmax() if label is None else numbered([label], self.classes_)[0]
        values = contributions(network, sequence, int(target), self.multi_label_).tolist()
        return list(zip(sequence if network.encoder.words else range(len(values)), values, strict=True))

    def compress(self, max_words: int | None = None, bits: int = 4) -> "TextClassifier":
        """A copy for prediction that saves to a small file: by default, a tenth of the size and under a megabyte.

        It keeps the `max_words` most frequent words, and reads the others as unknown. Word vectors get `bits` for each
        value, from 2 to 8, and the recurrent layer two more, up to 8.
        """
        return compressed(self, max_words, bits)

    def to_onnx(self, path: Source) -> None:
        """Write a graph from token ids to probabilities, for any ONNX runtime. Needs the extra "onnx"."""
        metadata = {"multi_label": self.multi_label_, "labels": self.classes_.tolist(), "threshold": self.threshold}
        metadata["tokenizer"] = describe_tokenizer(self.tokenizer_, self._splitting_version)
        write_onnx(path, self._network, "Sigmoid" if self.multi_label_ else "Softmax", metadata)

    def onnx_inputs(self, texts: Any) -> dict[str, np.ndarray]:
        """The inputs of that graph for these texts: their "ids", padded with zeros, and their "lengths"."""
        sequences = self._read(texts)
        return padded_inputs(self._network.encoder, sequences)

    @property
    def multi_label_(self) -> bool:
        """Whether it was trained on several labels for each text."""
        self._check_fitted()
        return self._label_form != SINGLE

    def _chosen_labels(self, texts: Any, threshold: float | None) -> np.ndarray:
        least = real_number("threshold", self.threshold if threshold is None else threshold, 0, 1)
        return self._score_batches(texts, lambda scores: sigmoid(scores.astype(np.float64)) >= least)

    def _read(self, texts: Any) -> list[Any]:
        self._check_fitted()
        return _read(as_column("texts", texts), self._network.encoder, self.tokenizer_, self._splitting_version)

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

    def set_fit_request(self, *, sample_weight: bool | str | None) -> "TextClassifier":
        """Say whether scikit-learn's metadata routing is to pass `sample_weight` to `fit`, or under which name."""
        self._fit_weights = sample_weight
        return self

    def set_score_request(self, *, sample_weight: bool | str | None) -> "TextClassifier":
        """Say whether scikit-learn's metadata routing is to pass `sample_weight` to `score`, or under which name."""
        self._score_weights = sample_weight
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(one_d_array=True, two_d_array=False, three_d_array=True, string=True)
        return Tags(
            "classifier", TargetTags(required=True), classifier_tags=ClassifierTags(multi_label=True), input_tags=inputs
        )


def _read(texts: list[Any], encoder: Encoder | None, tokenizer: Any, version: int) -> list[Any]:
    return read_sequences("text", texts, encoder, lambda column: split_texts(column, splitter(tokenizer, version)))
