"""From labelled texts to a classifier."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._native.batch import MAX_TOKENS
from ..corpus._tokenizers import choose_tokenizer
from ..utils._aliases import also_accepts
from ..utils._checks import fraction, one_of, whole_number
from ._classifier_network import Classification, Network
from ._columns import as_column, find_classes, paired
from ._estimator import Estimator
from ._feedforward import Dropout, Linear, Pooling
from ._losses import softmax
from ._recurrent import CELLS
from ._training import train
from ._words import Words, copy_vectors, split_texts

# A smaller sample would choose the epoch by chance.
FEWEST_HELD_OUT = 10
# Skip-gram learns next to nothing from less.
FEWEST_PRETRAINING_TOKENS = 10_000


class TextClassifier(Estimator, saved_name="TextClassifier"):
    """A recurrent network that gives each text one label. A text is a string or a list of tokens.

    Args:
        embeddings: Word vectors to start from: any `KeyedVectors`, which are copied. None learns them from scratch.
        cell: "lstm", "gru", or "rnn" for the plain cell.
        hidden_size: The size of each direction's state.
        num_layers: How many recurrent layers are stacked.
        bidirectional: Whether each text is also read backwards.
        pooling: What stands for a text: the "max" or "mean" of its states, or the "last".
        embedding_size: The size of vectors learned from scratch; 100 if None.
        pretrain_epochs: Vectors learned from scratch start from so many epochs of skip-gram on the training texts.
        freeze_embeddings: Keep the given vectors as they are. Words that they lack are still learned.
        tokenizer: A function from a string to tokens, "words" (and punctuation marks), "characters", or "chinese"
            (with jieba). "auto" is "chinese" if a tenth of the training texts have some, and otherwise "words".
        lowercase: Take each token in lower case, unless the embeddings have it as it is written.
        dropout: The share of values dropped in training before, between and after the recurrent layers.
        word_dropout: The share of tokens that training reads as the unknown word.
        optimizer: "adam", or "sgd" with a momentum of 0.9.
        learning_rate: If None, 0.002 for Adam and 0.1 for SGD.
        clip_norm: The largest global norm of a step's gradient, or None.
        bptt_window: Truncates backpropagation to stretches of this many tokens; the state still runs through.
        batch_size: The texts in each step.
        epochs: The most passes over the texts.
        validation_fraction: The share of each class held out for early stopping. With 0, or if that comes to fewer
            than 10 texts, all texts train for all epochs.
        patience: The epochs without a better held-out result after which training stops.
        workers: The most threads to use; -1 for all cores.
        seed: With the same number of threads on the same processor, a seed gives the same bits. None varies.

    Attributes:
        classes_: The labels, sorted, as in the columns of `predict_proba`.
        history_: Each epoch's loss, gradient norms, held-out figures and seconds.
        tokenizer_: The tokenizer, with "auto" settled.
    """

    __module__ = "w2vlite.rnn"
    _estimator_type = "classifier"  # for scikit-learn before 1.6

    def __init__(
        self,
        embeddings: Any = None,
        *,
        cell: str = "lstm",
        hidden_size: int = 128,
        num_layers: int = 1,
        bidirectional: bool = True,
        pooling: str = "max",
        embedding_size: int | None = None,
        pretrain_epochs: int = 10,
        freeze_embeddings: bool = False,
        tokenizer: str | Callable[[str], Iterable[str]] = "auto",
        lowercase: bool = True,
        dropout: float = 0.5,
        word_dropout: float = 0.15,
        optimizer: str = "adam",
        learning_rate: float | None = None,
        clip_norm: float | None = 5.0,
        bptt_window: int | None = None,
        batch_size: int = 32,
        epochs: int = 40,
        validation_fraction: float = 0.1,
        patience: int = 4,
        workers: int = -1,
        seed: int | None = None,
    ) -> None:
        self.embeddings, self.embedding_size, self.freeze_embeddings = embeddings, embedding_size, freeze_embeddings
        self.pretrain_epochs = pretrain_epochs
        self.cell, self.hidden_size, self.num_layers = cell, hidden_size, num_layers
        self.bidirectional, self.pooling = bidirectional, pooling
        self.tokenizer, self.lowercase = tokenizer, lowercase
        self.dropout, self.word_dropout = dropout, word_dropout
        self.optimizer, self.learning_rate, self.clip_norm = optimizer, learning_rate, clip_norm
        self.bptt_window, self.batch_size, self.epochs = bptt_window, batch_size, epochs
        self.validation_fraction, self.patience = validation_fraction, patience
        self.workers, self.seed = workers, seed

    @also_accepts(X="texts", y="labels")
    def fit(self, texts: Any, labels: Any) -> "TextClassifier":
        """Train afresh. If that fails, an earlier fit stays as it was."""
        schedule, optimizer, rng = self._schedule(), self._new_optimizer(), self._new_rng()
        dropout, word_dropout = Dropout(fraction("dropout", self.dropout)), fraction("word_dropout", self.word_dropout)
        window = None if self.bptt_window is None else whole_number("bptt_window", self.bptt_window, 1, MAX_TOKENS)
        pretrain_epochs = whole_number("pretrain_epochs", self.pretrain_epochs, 0)
        texts, labels = paired(texts, labels)
        classes, tokenizer = find_classes(labels), choose_tokenizer(self.tokenizer, texts)
        targets, token_lists = _numbered(labels, classes), split_texts(texts, tokenizer)
        if not any(token_lists):
            raise ValueError("every text is empty")

        examples, held_out = _hold_out(targets, self.validation_fraction, rng)
        network = self._new_network([token_lists[at] for at in examples], len(classes), rng)
        ids = [np.array(network.words.encode(tokens), np.int64) for tokens in token_lists]
        sizes = np.fromiter(map(len, ids), np.int64)
        if self.embeddings is None and pretrain_epochs and sizes[examples].sum() >= FEWEST_PRETRAINING_TOKENS:
            network.words.pretrain([ids[at] for at in examples], pretrain_epochs, rng)
        task = Classification(network, ids, sizes, targets, dropout, word_dropout, window, schedule.threads)
        self.history_ = train(task, examples, held_out, optimizer, schedule, rng)
        self.classes_, self.tokenizer_, self._network = classes, tokenizer, network
        return self

    def _new_network(self, token_lists: list[list[Any]], classes: int, rng: np.random.Generator) -> Network:
        cell = CELLS[one_of("cell", self.cell, CELLS)]
        pooling = Pooling(self.pooling, bidirectional=self.bidirectional)
        given = None if self.embeddings is None else copy_vectors(self.embeddings)
        size = whole_number("embedding_size", 100 if self.embedding_size is None else self.embedding_size, 1)
        if given is None and self.freeze_embeddings:
            raise ValueError("freeze_embeddings needs embeddings")
        if given is not None and self.embedding_size not in (None, given.vector_size):
            raise ValueError(f"embedding_size is {size}, but the embeddings have {given.vector_size} dimensions")
        words = Words.learn(token_lists, given, size, self.freeze_embeddings, self.lowercase, rng)
        sizes = words.table.embedding_dim, self.hidden_size, self.num_layers
        recurrent = cell(*sizes, bidirectional=self.bidirectional, dropout=self.dropout, seed=rng)
        return Network(words, recurrent, pooling, Linear(recurrent.output_size, classes, seed=rng))

    @also_accepts(X="texts")
    def predict(self, texts: Any) -> np.ndarray:
        """The likeliest label of each text."""
        best = self._scores(texts).argmax(axis=1)
        return self.classes_[best]

    @also_accepts(X="texts")
    def predict_proba(self, texts: Any) -> np.ndarray:
        """The probabilities (texts, classes)."""
        return softmax(self._scores(texts).astype(np.float64))

    @also_accepts(X="texts", y="labels")
    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """The share of the texts that get their label."""
        texts, labels = paired(texts, labels)
        predicted = self.predict(texts).tolist()
        if {isinstance(label, str) for label in labels} != {isinstance(predicted[0], str)}:
            raise ValueError(f"the labels are not of the same type as the classes, {self.classes_.tolist()!r:.80}")
        return float(
            np.average([ours == theirs for ours, theirs in zip(predicted, labels, strict=True)], weights=sample_weight)
        )

    def gradient_norms(self, texts: Any, labels: Any) -> list[np.ndarray]:
        """For each text, the norm of its loss's gradient at each token's hidden state: (tokens, layers * directions).

        With ``pooling="last"`` it shows the gradient vanish or explode on its way back through time.
        """
        texts, labels = paired(texts, labels)
        pairs = zip(self._encode(texts), _numbered(labels, self.classes_), strict=True)
        return [self._network.step_norms(ids, target) for ids, target in pairs]

    def _encode(self, texts: Any) -> list[list[int]]:
        self._check_fitted()
        return list(map(self._network.words.encode, split_texts(as_column("texts", texts), self.tokenizer_)))

    def _scores(self, texts: Any) -> np.ndarray:
        id_lists = self._encode(texts)
        return self._network.scores(id_lists, self._threads() if len(id_lists) > 1 else 1)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        inputs = InputTags(one_d_array=True, two_d_array=False, string=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=inputs)

    def _saved_state(self) -> dict[str, Any]:
        state = dict(vars(self))
        if network := state.pop("_network", None):
            words = network.words
            state["network"] = {
                "words": [words.keys, words.table, words.given, words.scale, words.lowercase],
                "recurrent": network.recurrent,
                "pooling": network.pooling.mode,
                "output": network.output,
            }
        if self.embeddings is not None:
            is_stored_already = network is not None and network.words.started_from(self.embeddings)
            state["embeddings"] = _AS_FITTED if is_stored_already else copy_vectors(self.embeddings)
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name != "network"})
        if parts := state.get("network"):
            pooling = Pooling(parts["pooling"], bidirectional=parts["recurrent"].bidirectional)
            self._network = Network(Words(*parts["words"]), parts["recurrent"], pooling, parts["output"])
            if isinstance(self.embeddings, str):
                self.embeddings = self._network.words.given


_AS_FITTED = "as fitted"


def _numbered(labels: list[Any], classes: np.ndarray) -> np.ndarray:
    numbers = {label: number for number, label in enumerate(classes.tolist())}
    if unknown := set(labels) - numbers.keys():
        raise ValueError(f"the label {unknown.pop()!r} is not among the classes, {list(numbers)!r:.200}")
    return np.array([numbers[label] for label in labels])


def _hold_out(targets: np.ndarray, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The examples to train on, and those held out: the same share of each class, but never a whole class."""
    shuffled, counts = rng.permutation(len(targets)), np.bincount(targets)
    by_class = shuffled[np.argsort(targets[shuffled], kind="stable")]
    ranks = np.arange(len(targets)) - np.repeat(np.cumsum(counts) - counts, counts)
    is_held = ranks < np.repeat(np.minimum(np.round(share * counts), counts - 1), counts)
    is_held &= is_held.sum() >= FEWEST_HELD_OUT
    return by_class[~is_held], by_class[is_held]
