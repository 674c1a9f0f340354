"""What all the networks' estimators share: their settings, checkpoints and saved state."""

import logging
import os
import warnings
import zlib
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .._estimators import Estimator, copy_with
from .._support import fraction, one_of, whole_number
from ..formats import CheckpointFile, fields
from ..vectors import KeyedVectors, copy_vectors, vectors_of
from ._layers import Composite
from ._loop import MONITORS, EarlyStopping, TrainingRun, TrainingSettings, TrainingTask
from ._optimizers import SGD, Adam, Optimizer
from ._recurrent import CELLS, Recurrent
from ._tape import Regularization
from ._words import Words

_AS_FITTED = "as fitted"  # stands in files for embeddings that the network holds anyway

logger = logging.getLogger(__name__)

# A fit may resume although these differ. They do not change the training, or the checksum of the data covers them.
_FREE_SETTINGS = {"workers", "progress", "checkpoint", "warm_start", "threshold", "beam_width", "tokenizer"}
# These are off only when resuming a fit that 0.2.0 began, which must keep its word order and its validation set.
_NEWER_RULES = ("sorts_words", "avoids_learned")


@dataclass(kw_only=True, eq=False, repr=False)
class NetworkEstimator(Estimator):
    """These settings are common to all the networks' estimators.

    Args:
        cell: The recurrent cell: "lstm", "gru", or "rnn" for the plain one.
        hidden_size: The size of the hidden state in each direction.
        num_layers: The number of stacked recurrent layers.
        dropout: The dropout rate, for the word vectors and for the outputs of each recurrent layer.
        optimizer: "adam", or "sgd", which has a momentum of 0.9.
        learning_rate: None means 0.1 for SGD and 0.002 for Adam. With Adam, a tagger then trains its word vectors at
            0.0015. An LSTM or GRU classifier with pretrained `embeddings` trains at 0.003.
        clip_norm: Gradients are scaled down to this global norm. None turns clipping off.
        batch_size: The number of sequences in a batch.
        epochs: The most passes over the data. None chooses from 10 to 300 epochs, so that they make about 3,000
            steps (5,000 for a tagger).
        validation_fraction: The share of the data that is held out as a validation set, for early stopping. If
            it is 0, or comes to fewer than 10 examples, all the data is trained for all the epochs.
        monitor: The validation measure that chooses the best epoch: "accuracy", "macro_f1" or "loss". None means
            the accuracy, in which any class weights count. A language model and a forecaster have only the loss.
        patience: Training stops after this many epochs without improvement on the validation set.
        workers: The number of threads, or -1 for all cores.
        seed: The random seed. With the same threads on the same processor, a seed gives identical results.
        checkpoint: A file that is saved after each epoch. Repeat the call of `fit` to resume from it.
        progress: Whether to show a progress bar, with the speed and the time left.

    Attributes:
        history_: A dict for each epoch, with its loss, gradient norms, validation scores and seconds.
        best_epoch_: The number of the epoch whose weights were kept.
    """

    cell: str = "lstm"
    hidden_size: int = 128
    num_layers: int = 1
    dropout: float = 0.0
    optimizer: str = "adam"
    learning_rate: float | None = None
    clip_norm: float | None = 5.0
    batch_size: int = 32
    epochs: int | None = None
    validation_fraction: float = 0.1
    monitor: str | None = None
    patience: int = 4
    workers: int = -1
    seed: int | None = None
    checkpoint: str | os.PathLike[str] | None = None
    progress: bool = False

    _shared_settings = __doc__
    _saved_fields = Estimator._saved_fields | fields(
        "cell hidden_size num_layers dropout optimizer learning_rate clip_norm batch_size epochs validation_fraction "
        "monitor patience workers seed checkpoint progress history_ best_epoch_ _unfinished_run _finished_run",
        network="_network",
    )
    _unsaved_fields = ("_keeps_interrupted_fit",)
    _keeps_interrupted_fit = False  # whether Ctrl-C leaves the best epoch so far, in place of the earlier fit
    __metadata_request__score: ClassVar[Any] = {"sample_weight": None}  # A pipeline offers weights to every `score`.

    _network_class: ClassVar[type[Composite]]
    _monitors: ClassVar[tuple[str, ...]] = MONITORS  # The first is the default.
    _default_steps = 3000  # Small data gets more epochs, because a network learns by steps.
    _pretrained_rate = 0.002  # Adam's rate for a gated cell with pretrained vectors. The plain cell tolerates less.
    _embedding_rate: ClassVar[float | None] = None  # Adam's rate for word vectors, if they have their own
    _min_improvement = 1e-3  # This and the next are as in `EarlyStopping`.
    _min_score_gain = 0.0
    _mostly_encodes = False  # whether nearly all the work is in the encoder

    def __sklearn_is_fitted__(self) -> bool:
        return "history_" in vars(self)

    def _fitted(self) -> Any:
        """Return the trained network, or raise NotFittedError."""
        self._check_fitted()
        return self._network

    def _training_settings(self) -> TrainingSettings:
        """Check the training settings and return them. `fit` calls this first."""
        fraction("validation_fraction", self.validation_fraction)
        checkpoint = None if self.checkpoint is None else CheckpointFile(self.checkpoint, (self._saved_name,))
        record = self._record_for(checkpoint) if checkpoint else {}
        patience = whole_number("patience", self.patience, 1)
        return TrainingSettings(
            epochs=None if self.epochs is None else whole_number("epochs", self.epochs, 1),
            default_steps=self._default_steps,
            batch_size=whole_number("batch_size", self.batch_size, 1),
            stopping=EarlyStopping(patience, self._min_improvement, self._min_score_gain),
            monitor=self._monitors[0] if self.monitor is None else one_of("monitor", self.monitor, self._monitors),
            threads=self._threads(),
            optimizer=self._new_optimizer(),
            rng=np.random.default_rng(record.get("seed")) if self.seed is None else new_rng(self.seed),
            regularization=self._regularization(),
            shows_progress=self.progress,
            threads_by_direction=self._mostly_encodes and self.bidirectional,
            checkpoint=checkpoint,
            record=record,
            **{name: record.get(name, True) for name in _NEWER_RULES},
        )

    def _regularization(self) -> Regularization:
        return Regularization(fraction("dropout", self.dropout))

    def _record_for(self, checkpoint: CheckpointFile) -> dict[str, Any]:
        """Return what the checkpoint is to remember of this fit. An unfinished one must have had the same settings."""
        description = {name: value for name, value in self.get_params().items() if name not in _FREE_SETTINGS}
        if (embeddings := description.pop("embeddings", None)) is not None:
            description["embeddings"] = checksum_of(vectors_of(embeddings).vectors)
        layers = self._network.layers if self._is_warm() else []
        weights = [values for layer in layers for values in layer.weights.values()]
        description["its starting weights"] = checksum_of(*weights)
        finished, unfinished = checkpoint.read()
        begun = unfinished._unfinished_run if unfinished else {}
        checkpoint.check_same("fit", begun.get("description", {}), description)
        # If `seed` is None, the recorded seed gives a resumed fit the same validation set and vocabulary.
        seed = (begun or getattr(finished, "_finished_run", {})).get("seed") or np.random.SeedSequence().entropy
        return {"seed": seed, "description": description} | {name: begun.get(name, True) for name in _NEWER_RULES}

    def _is_warm(self) -> bool:
        return bool(whole_number("warm_start", getattr(self, "warm_start", 0), 0, 1)) and self.__sklearn_is_fitted__()

    def _train(self, task: TrainingTask, settings: TrainingSettings, **fitted: Any) -> TrainingRun:
        """Train, and only then set the `fitted` attributes, so that a failure leaves an earlier fit as it was."""
        run, checkpoint = TrainingRun(task, settings), settings.checkpoint
        if checkpoint and (finished := _resume(checkpoint, settings.record["description"], task, run)):
            results = ("_network", "history_", "best_epoch_", "_finished_run")
            self.__dict__.update(fitted, **{name: getattr(finished, name) for name in results})
            return run

        def with_results(estimator: NetworkEstimator) -> NetworkEstimator:
            estimator.__dict__.pop("_finished_run", None)
            estimator.__dict__.update(fitted, _network=task.network, history_=run.history, best_epoch_=run.best_epoch)
            return estimator

        def save_progress() -> None:
            if checkpoint:
                snapshot = copy_with(self, lifecycle_events=[], _unfinished_run=settings.record | {"run": run.saved()})
                with run.swapped_for(run.best_weights):
                    checkpoint.save(with_results(snapshot), is_finished=False)

        try:
            run.train(save_progress)
        except KeyboardInterrupt:
            if self._keeps_interrupted_fit and run.history:
                run.finish()
                with_results(self)
            raise
        run.finish()
        with_results(self)
        if checkpoint:
            self._finished_run = settings.record
            checkpoint.save(self, is_finished=True)
        return run

    def _new_optimizer(self) -> Optimizer:
        is_pretrained = getattr(self, "embeddings", None) is not None
        adam_rate = self._pretrained_rate if is_pretrained and self.cell != "rnn" else 0.002
        defaults = {"adam": (Adam, adam_rate), "sgd": (SGD, 0.1)}
        kind, rate = defaults[one_of("optimizer", self.optimizer, tuple(defaults))]
        optimizer = kind(rate if self.learning_rate is None else self.learning_rate, clip_norm=self.clip_norm)
        if self.learning_rate is None and kind is Adam:
            optimizer._embedding_rate = self._embedding_rate
        return optimizer

    def _new_recurrent(self, width: int, rng: np.random.Generator, **changes: Any) -> Recurrent:
        settings: dict[str, Any] = {name: getattr(self, name) for name in ("hidden_size", "num_layers", "dropout")}
        return CELLS[one_of("cell", self.cell, CELLS)](width, **settings | changes, seed=rng)

    def _given_vectors(self) -> tuple[KeyedVectors | None, int]:
        """Return a copy of any `embeddings`, and the size of vectors that are learned from scratch."""
        given, size = None if self.embeddings is None else copy_vectors(self.embeddings), self.embedding_size
        checked = whole_number("embedding_size", 100 if size is None else size, 1)
        if given is not None and size not in (None, given.vector_size):
            raise ValueError(f"embedding_size is {size}, but the embeddings have {given.vector_size} dimensions")
        return given, checked

    def _words_in_network(self) -> Words | None:
        """Return the vocabulary of the network's encoder, which holds all of any `embeddings`."""
        encoder = getattr(vars(self).get("_network"), "encoder", None)
        return encoder and encoder.words

    def _saved_state(self) -> dict[str, Any]:
        state, words = super()._saved_state(), self._words_in_network()
        if "network" in state:
            state["network"] = self._network.saved()
        if (embeddings := state.get("embeddings")) is not None:
            state["embeddings"] = _AS_FITTED if words and words.started_from(embeddings) else copy_vectors(embeddings)
        return state

    def _state_for_file(self) -> dict[str, Any]:
        return super()._state_for_file() | {"checkpoint": None}

    def __getstate__(self) -> dict[str, Any]:
        """Keep the checkpoint's path only before `fit`, when scikit-learn sends the estimator to its workers."""
        return super().__getstate__() | ({"checkpoint": None} if self.__sklearn_is_fitted__() else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(state)
        self.checkpoint = None if self.__sklearn_is_fitted__() else state.get("checkpoint")

    def _restore(self, state: dict[str, Any]) -> None:
        """Restore all but the checkpoint's path, because a loaded estimator writes to no path from its file."""
        super()._restore(state | {"checkpoint": None})
        if parts := vars(self).get("_network"):
            self._network = self._network_class.from_saved(parts)
        if isinstance(state.get("embeddings"), str) and (words := self._words_in_network()):
            self.embeddings = words.given

    def _after_loading(self, name: str) -> None:
        super()._after_loading(name)
        if self.__dict__.pop("_unfinished_run", None):
            warnings.warn(
                f"{name} is the checkpoint of an unfinished fit, with the best of {len(self.history_)} epochs; "
                "repeat the call or the command that made it, to finish the training",
                stacklevel=2,
            )


def new_rng(seed: Any) -> np.random.Generator:
    return np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))


def _resume(checkpoint: CheckpointFile, description: dict[str, Any], task: TrainingTask, run: TrainingRun) -> Any:
    """Return the checkpoint's estimator if it is this fit's result. Otherwise, restore any unfinished run."""
    shapes = [values.shape for layer in task.network.layers for values in layer.weights.values()]
    description["its data"] = checksum_of(*task.partition, shapes, *task.data)
    finished, unfinished = checkpoint.read()
    if getattr(finished, "_finished_run", {}).get("description") == description:
        logger.info("%s already holds the result of this fit", checkpoint.path)
        return finished
    if unfinished:
        checkpoint.check_same("fit", unfinished._unfinished_run["description"], description)
        run.restore(unfinished._unfinished_run["run"])
        logger.info("resuming from %s, after epoch %i", checkpoint.progress_path, len(run.history))
    return None


def checksum_of(*parts: Any) -> int:
    checksum = 0
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype == int:  # which NumPy 1 gives 32 bits on Windows
            part = part.astype(np.int64)
        content = np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else ascii(part).encode()
        checksum = zlib.crc32(content, checksum)
    return checksum
