"""The many-to-one network that labels each text."""

import functools
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, vstack
from sklearn.base import ClassifierMixin
from sklearn.utils import InputTags

from .._estimators import accuracy, as_column, check_same_type, copy_with, numbered, paired
from .._native.networks import Scorer
from .._support import Source, in_order_of, real_number, single_threaded_blas
from ..corpus import SPLITTING_VERSION, choose_tokenizer, number_strings, split_texts, splitter
from ..formats import fields
from ._encoder import Encoder, Piece, holds_vectors, read_tables
from ._examples import LISTS, MATRIX, SINGLE, Examples, Targets, as_lists, as_pair, classes_of, read_labels
from ._labeller import Labeller
from ._layers import Composite, Gradient, Linear, Pooling, Sequences, lengths_of
from ._loop import MAX_PART_TOKENS, MIN_PART_TOKENS, TrainingTask, map_in_parts, thread_runner
from ._onnx import describe_tokenizer, padded_inputs, write_onnx
from ._recurrent import fastest_variant
from ._tape import BatchLoss, Tape, cross_entropy, sigmoid, softmax
from ._words import UNKNOWN

_STEPS = 64  # Integrated gradients take this many steps from the baseline to the text.
_SCORES_AT_ONCE = 1 << 22
_PART_TOKENS = 1024  # A prediction takes about this many tokens at a time, so that their states stay in the cache.
_CACHE_BYTES = 16_000_000  # for the products of a compressed network's input weights with its most frequent words

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClassifierNetwork(Composite):
    """An encoder, the pooling of its states, and a score for each class."""

    encoder: Encoder
    pooling: str
    output: Linear

    def loss_of(self, tape: Tape, encoded: Sequence[np.ndarray], targets: np.ndarray, class_weights: Any) -> BatchLoss:
        """Return the loss of these texts. `targets` has the number of each one's class, or is a boolean matrix."""
        pooled = tape.drop(tape.thin(self._pooled(tape, encoded)))
        if targets.ndim == 1:
            return tape.cross_entropy(self.output, pooled, targets, class_weights)
        return tape.binary_cross_entropy(tape.linear(self.output, pooled), targets, class_weights)

    def _pooled(self, tape: Tape, encoded: Sequence[np.ndarray]) -> np.ndarray:
        pooling = self.encoder.pooling(self.pooling)
        if not self.encoder.needs_pieces(tape, encoded):
            return tape.pool(pooling, self.encoder.states(tape, encoded))

        def pool_piece(piece: Piece, usual_length: float, branch: Tape) -> np.ndarray:
            pooled = branch.pool(pooling, self.encoder.states(branch, [piece.encoded], piece.start))
            return branch.multiply(pooled, len(piece.encoded) / usual_length) if self.pooling == "mean" else pooled

        # Pooling each piece and then the pieces gives the same as pooling the whole text.
        texts = [(self.encoder.pieces(tape, text), max(len(text), 1)) for text in encoded]
        functions = [
            (each.seed, functools.partial(pool_piece, each, size / len(pieces)))
            for pieces, size in texts
            for each in pieces
        ]
        return tape.pool(pooling, Sequences(tape.recompute(functions), [len(pieces) for pieces, _ in texts]))

    def scores(self, sequences: list[Any], threads: int) -> np.ndarray:
        """Return the logits (sequences, classes), of any number of token lists or of tables."""
        if words := self.encoder.words:
            ids = words.ids(sequences[0] if len(sequences) == 1 else itertools.chain.from_iterable(sequences))
            if not (words.has_ngrams and any(isinstance(each, str) for each in ids)):
                return self.scores_of_ids(np.array(ids, np.int32), list(map(len, sequences)), threads)

        def score_part(part: list[Any]) -> np.ndarray:
            return self.output(self._pooled(Tape(), list(map(self.encoder.inputs.encode, part))))

        return np.array(map_in_parts(score_part, sequences, threads)).reshape(-1, self.output.out_features)

    def scores_of_ids(self, ids: np.ndarray, lengths: list[int], threads: int) -> np.ndarray:
        """Return the logits of texts whose ids lie end to end."""
        if len(lengths) < 2 or (work := len(ids) + len(lengths)) < 2 * MIN_PART_TOKENS:
            return self._scorer(ids, lengths)
        starts, count = np.cumsum([0, *lengths]), max(min(threads, work // MIN_PART_TOKENS), work // _PART_TOKENS)
        cuts = np.unique((starts + np.arange(len(starts))).searchsorted(np.arange(count + 1) * work // count)).tolist()
        parts = [(ids[starts[first] : starts[end]], lengths[first:end]) for first, end in itertools.pairwise(cuts)]
        with single_threaded_blas(threads > 1), thread_runner(threads) as run:
            return np.concatenate(run(self._scorer, parts))

    @functools.cached_property
    def _scorer(self) -> Scorer:
        """A native function that runs all layers, since Python between them would double the time of a short text."""
        words, layer = self.encoder.words, self.encoder.recurrent
        assert words is not None
        given = words.table._block[:0] if words.given is None else words.given.vectors
        shape = layer._cell, layer.hidden_size, layer.num_layers, layer.bidirectional
        arguments = words.table._block, given, words.scale, *shape, layer._block, self.pooling, self.output._block
        return Scorer(fastest_variant(), *arguments, layer._integer_weights, _CACHE_BYTES if layer._bits else 0)

    def backpropagate(
        self, texts: np.ndarray, d_scores_of: Callable[[np.ndarray], Any], window: int | None = None
    ) -> Gradient:
        """Return the recurrent layer's gradient for inputs (texts, tokens, width), given that of their scores."""
        batch = Sequences(texts.reshape(-1, texts.shape[2]), [texts.shape[1]] * len(texts))
        states = copy_with(self.encoder.recurrent, dropout=0).forward(batch)
        pooled = self.encoder.pooling(self.pooling).forward(states.outputs)
        scores = self.output.forward(pooled.outputs)
        d_pooled = scores.backward(d_scores_of(scores.outputs)).inputs
        return states.backward(pooled.backward(d_pooled).inputs, window=window)

    def step_norms(self, sequence: Any, target: Any, window: int | None) -> np.ndarray:
        """Return the norm of the loss's gradient at each token's hidden states."""

        def d_loss(scores: np.ndarray) -> np.ndarray:
            return sigmoid(scores) - target if np.ndim(target) else cross_entropy(scores, [target])[1]

        vectors = self.encoder.inputs.vectors(Tape(), self.encoder.inputs.encode(sequence))
        return self.backpropagate(vectors[np.newaxis], d_loss, window).step_norms[0]

    def contributions(self, sequence: Any, target: int, is_multi_label: bool) -> np.ndarray:
        """Return each token's integrated gradient (Sundararajan, Taly and Yan, 2017) for the class's log-odds.

        They sum to the text's log-odds minus those of a text of unknown words, which training teaches the network to
        read as missing. For feature vectors, the baseline is their mean.
        """

        def d_log_odds(scores: np.ndarray) -> np.ndarray:
            is_target = np.arange(scores.shape[1]) == target
            others = np.zeros_like(scores) if is_multi_label else softmax(np.where(is_target, -np.inf, scores))
            return is_target - others

        vectors = self.encoder.inputs.vectors(Tape(), self.encoder.inputs.encode(sequence))
        baseline = self.encoder.words.table.weights["weight"][UNKNOWN] if self.encoder.words else np.float32(0)
        shares, total = (np.arange(_STEPS, dtype=np.float32) + 0.5) / _STEPS, np.zeros(vectors.shape)
        for part in np.array_split(shares, min(_STEPS * len(vectors) // MAX_PART_TOKENS + 1, _STEPS)):
            texts = baseline + part[:, np.newaxis, np.newaxis] * (vectors - baseline)
            total += self.backpropagate(texts, d_log_odds).inputs.rows.reshape(texts.shape).sum(axis=0)
        return ((vectors - baseline) * total).sum(axis=1) / _STEPS


@dataclass(kw_only=True, eq=False, repr=False)
class TextClassifier(ClassifierMixin, Labeller, saved_name="TextClassifier"):
    """A recurrent network that gives each text one label, or several labels.

    A text is a string, a list of tokens, or an array of numbers with the shape (length, features).

    Args:
        embeddings: Pretrained `KeyedVectors`, which are copied. With None, word vectors are learned from scratch.
        bidirectional: Whether each text is also read backwards.
        pooling: How the hidden states become one vector for the text: their "max", their "mean", or the "last".
        embedding_size: The size of vectors that are learned from scratch. None means 100.
        pretrain_epochs: Vectors that are learned from scratch first get this many epochs of skip-gram on the
            training texts.
        freeze_embeddings: Whether the pretrained vectors stay fixed. Words that they lack are still learned.
        tokenizer: A function that splits a string into tokens, or the name of a `Tokenizer`. "auto" chooses
            "chinese" if a tenth of the training texts contain Chinese, and "words" otherwise.
        lowercase: Whether a token is put in lower case if the embeddings do not have it as it is written.
        word_dropout: The share of tokens that are replaced by the unknown word during training.
        bptt_window: Truncates backpropagation through time to this many tokens. The hidden state still runs through
            the whole text. This also bounds the memory that a long text needs.
        class_weight: A dict with each class's weight in the loss, or "balanced" to give all classes equal weight.
            The weights also count in choosing the best epoch.
        warm_start: Whether `fit` continues from the previous fit, adding any new words and classes. It needs examples
            of the earlier classes too.
        threshold: In multi-label classification, the probability at which a label is predicted.

    Attributes:
        classes_: The labels, in the order of the columns of `predict_proba`. They are sorted, unless they came as
            an indicator matrix.
        tokenizer_: The tokenizer in use, which "auto" has chosen if that was the setting. It is None for numbers.
    """

    dropout: float = 0.5
    pooling: str = "max"
    tokenizer: str | Callable[[str], Iterable[str]] = "auto"
    epochs: int | None = 40
    threshold: float = 0.5

    _saved_fields = Labeller._saved_fields | fields(
        "pooling tokenizer threshold tokenizer_ _splitting_version _label_form"
    )
    _network_class = ClassifierNetwork
    _pretrained_rate = 0.003  # A higher rate saves no epochs, and costs accuracy.
    _min_improvement = 0
    _min_score_gain = 0.01  # On a thousand texts, a score moves this much by chance.

    def fit(
        self, texts: Any, labels: Any, sample_weight: Any = None, *, validation_data: Any = None
    ) -> "TextClassifier":
        """Train the classifier, from scratch unless `warm_start` is set. If training fails, any earlier fit is kept.

        Args:
            texts: The training texts.
            labels: One label for each text, a list of labels for each text, or an indicator matrix of zeros and ones.
            sample_weight: The weight of each text in the loss.
            validation_data: A pair (texts, labels) to use as the validation set, in place of `validation_fraction`.
        """
        settings, is_warm = self._training_settings(), self._is_warm()
        real_number("threshold", self.threshold, 0, 1)
        pooling = Pooling(self.pooling).mode
        labels = read_labels(labels, texts, self._label_form if is_warm else None)
        if validation_data is not None:
            more_texts, more_labels = as_pair(validation_data)
            validation_data = more_texts, read_labels(more_labels, more_texts, labels.form).values
        examples = Examples(sample_weight, validation_data, texts=texts, labels=labels.values)
        classes = classes_of(labels, self.classes_ if is_warm else None)
        targets = Targets(as_lists(examples.outputs, labels.form), classes, labels.form != SINGLE)
        if is_warm:
            tokenizer, version, sequences = self.tokenizer_, self._splitting_version, self._read(examples.inputs)
        elif holds_vectors(examples.inputs):
            tokenizer, version, sequences = None, SPLITTING_VERSION, read_tables("text", examples.inputs)
        else:
            tokenizer = choose_tokenizer(self.tokenizer, examples.inputs[: examples.given_count])
            version, sequences = SPLITTING_VERSION, split_texts(examples.inputs, splitter(tokenizer))
        sizes = lengths_of(sequences)
        partition, learned = self._split(examples, sequences, targets, targets.strata(), settings)
        if not sizes[partition.training].any():
            raise ValueError("every text is empty")
        class_weights = targets.class_weights(self.class_weight, partition)

        encoder, output = self._encoder_and_output([sequences[at] for at in partition.training], classes, settings)
        if labels.form != SINGLE:
            is_new = ~np.isin(classes, self.classes_ if is_warm else classes[:0])
            odds = (targets.frequencies + 1) / (len(sequences) - targets.frequencies + 1)
            output.weights["bias"][is_new] = np.log(odds[is_new])  # A label starts as likely as it is frequent.
        network, encoded = ClassifierNetwork(encoder, pooling, output), list(map(encoder.inputs.encode, sequences))

        def loss_of(tape: Tape, part: np.ndarray) -> BatchLoss:
            return network.loss_of(tape, [encoded[at] for at in part], targets.of(part), class_weights)

        data = [*sequences, examples.outputs]
        task = TrainingTask(network, loss_of, partition, data, sizes, np.ones_like(sizes), class_weights=class_weights)
        fitted = {"tokenizer_": tokenizer, "_splitting_version": version, "_label_form": labels.form}
        predicted = self._train(task, settings, classes_=classes, **fitted, **learned).predicted_classes
        if predicted is not None and (missed := np.setdiff1d(np.flatnonzero(targets.frequencies), predicted)).size:
            logger.warning(
                "these classes were never predicted on the held-out texts: %.200s; balanced class weights may help",
                classes[missed].tolist(),
            )
        return self

    def predict(self, texts: Any, threshold: float | None = None) -> Any:
        """Return the most likely label of each text.

        A multi-label classifier returns all labels whose probability reaches `threshold`, in the form that `fit` was
        given. The default threshold is the classifier's setting.
        """
        if self.multi_label_:
            least = real_number("threshold", self.threshold if threshold is None else threshold, 0, 1)
            batches = (sigmoid(scores.astype(np.float64)) >= least for scores in self._score_batches(texts))
            chosen = vstack([csr_matrix(batch, dtype=int) for batch in batches], "csr")
            if self._label_form == LISTS:
                return [self.classes_[chosen.indices[a:b]].tolist() for a, b in itertools.pairwise(chosen.indptr)]
            return chosen.toarray() if self._label_form == MATRIX else chosen
        if threshold is not None:
            raise ValueError("threshold is for a classifier that was trained on several labels for each text")
        best = np.concatenate([scores.argmax(axis=1) for scores in self._score_batches(texts)])
        return self.classes_[best]

    def predict_proba(self, texts: Any) -> np.ndarray:
        """Return an array (texts, classes) of probabilities. In multi-label classification, a row need not sum to 1."""
        as_probabilities = sigmoid if self.multi_label_ else softmax
        return np.concatenate([as_probabilities(scores.astype(np.float64)) for scores in self._score_batches(texts)])

    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, weighted by any `sample_weight`. A text with several labels needs them all right."""
        sample_weight, (texts, labels) = in_order_of("weights", sample_weight, texts), self._paired(texts, labels)
        if self.multi_label_:
            predicted = copy_with(self, _label_form=LISTS).predict(texts)
        else:
            predicted = as_lists(self.predict(texts).tolist(), SINGLE)
        if any(labels):
            check_same_type(list(itertools.chain(*labels)), self.classes_)
        return accuracy(map(set, labels), map(set, predicted), sample_weight)

    def gradient_norms(self, texts: Any, labels: Any) -> list[np.ndarray]:
        """Return each text's gradient norms at its hidden states, as an array (tokens, layers * directions).

        With ``pooling="last"``, this shows the gradient vanishing or exploding on its way back through time, and where
        `bptt_window` cuts it off.
        """
        texts, labels = self._paired(texts, labels)
        sequences, window = self._read(texts), self._regularization().window
        targets = Targets(labels, self.classes_, self.multi_label_).of(np.arange(len(labels)))
        return [self._network.step_norms(*pair, window) for pair in zip(sequences, targets, strict=True)]

    def explain(self, text: Any, label: Any = None) -> list[tuple[Any, float]]:
        """Return (token, contribution) pairs that explain the log-odds of `label`, by default the predicted label.

        The method is integrated gradients. For an array of numbers, each row's index takes the place of the token.
        """
        (sequence,), network = self._read([text]), self._network
        target = network.scores([sequence], 1).argmax() if label is None else numbered([label], self.classes_)[0]
        values = network.contributions(sequence, int(target), self.multi_label_).tolist()
        return list(zip(sequence if network.encoder.words else range(len(values)), values, strict=True))

    def to_onnx(self, path: Source) -> None:
        """Write to `path` an ONNX graph that maps token ids to probabilities. It needs the extra "onnx"."""
        metadata = {"multi_label": self.multi_label_, "labels": self.classes_.tolist(), "threshold": self.threshold}
        metadata["tokenizer"] = describe_tokenizer(self.tokenizer_, self._splitting_version)
        write_onnx(path, self._network, "Sigmoid" if self.multi_label_ else "Softmax", metadata)

    def onnx_inputs(self, texts: Any) -> dict[str, np.ndarray]:
        """Return the ONNX graph's inputs for these texts: their "ids", padded with zeros, and their "lengths"."""
        return padded_inputs(self._fitted().encoder, self._read(texts))

    @property
    def multi_label_(self) -> bool:
        """Whether the classifier was trained on several labels for each text."""
        self._check_fitted()
        return self._label_form != SINGLE

    def _paired(self, texts: Any, labels: Any) -> tuple[list[Any], list[Any]]:
        self._check_fitted()
        texts, values = paired(texts=texts, labels=read_labels(labels, texts, self._label_form).values)
        return texts, as_lists(values, self._label_form)

    def _read(self, texts: Any) -> list[Any]:
        return self._sequences(as_column("texts", texts))

    def _sequences(self, column: list[Any]) -> list[Any]:
        if (encoder := self._fitted().encoder).words:
            return split_texts(column, splitter(self.tokenizer_, self._splitting_version))
        return read_tables("text", column, encoder.inputs.width)

    def _score_batches(self, texts: Any) -> Iterator[np.ndarray]:
        """Yield the texts' logits in batches, because with many classes they might not fit in memory."""
        network, column = self._fitted(), as_column("texts", texts)
        size, threads = _SCORES_AT_ONCE // len(self.classes_) + 1, self._threads() if len(column) > 1 else 1
        words = network.encoder.words
        split = splitter(self.tokenizer_, self._splitting_version) if words and not words.has_ngrams else None
        if split and (block := number_strings(column, split, words.ids, threads)):
            starts = np.append(0, block.ends)
            for some in (starts[first : first + size + 1] for first in range(0, len(column), size)):
                yield network.scores_of_ids(block.ids[some[0] : some[-1]], np.diff(some).tolist(), threads)
            return
        sequences = self._sequences(column)
        for start in range(0, len(sequences) or 1, size):
            yield network.scores(sequences[start : start + size], threads)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags(one_d_array=True, two_d_array=False, three_d_array=True, string=True)
        tags.classifier_tags.multi_label = True
        return tags
