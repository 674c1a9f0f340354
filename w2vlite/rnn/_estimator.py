"""What all the networks' estimators share: their settings, checkpoints and saved state."""

import logging
import os
import warnings
import zlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from .._estimators import Configured
from .._support import check_workers, fraction, one_of, thread_count, whole_number
from ..formats import CheckpointFile, Stored
from ..vectors import copy_vectors, vectors_of
from ._loop import MONITORS, EarlyStopping, TrainingRun, TrainingSettings, TrainingTask
from ._optimizers import SGD, Adam, Optimizer
from ._recurrent import CELLS, Recurrent
from ._words import Words

_AS_FITTED = "as fitted"  # stands in files for embeddings that the network holds anyway

_ADAM_RATE = 0.002
logger = logging.getLogger(__name__)
# These either leave the course of training as it is, or are compared by a checksum.
_FREE_SETTINGS = {
    "workers",
    "progress",
    "checkpoint",
    "warm_start",
    "threshold",
    "beam_width",
    "embeddings",
    "tokenizer",
}


class Recipe(NamedTuple):
    """How one kind of estimator trains, where its settings leave that open. The rates are for Adam."""

    steps: int = 3000  # small data gets more epochs, as it is steps that a network learns by
    pretrained_gated_rate: float = _ADAM_RATE  # for LSTM and GRU, which tolerate more than the plain cell
    embedding_rate: float | None = None  # if not that of the other layers
    min_improvement: float = 1e-3  # as in `EarlyStopping`
    min_score_gain: float = 0


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(Configured, Stored):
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
            the accuracy. A language model and a forecaster have only the loss.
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

    # Its `saved()` gives plain data and public layers, as files and pickles must not name anything private.
    _network_class: ClassVar[Any]
    _recipe: ClassVar[Recipe] = Recipe()
    _monitors: ClassVar[tuple[str, ...]] = MONITORS  # the first is the default

    _shared_settings = __doc__
    _splitting_version = 1  # in files that do not have it
    _keeps_interrupted_fit = False  # whether Ctrl-C leaves the best epoch so far, in place of the earlier fit

    if TYPE_CHECKING:  # what `fit` sets; not every estimator has all of it
        history_: list[dict[str, float]] = field(init=False)
        best_epoch_: int = field(init=False)
        classes_: np.ndarray = field(init=False)
        tokenizer_: Any = field(init=False)
        last_values_: np.ndarray = field(init=False)
        _network: Any = field(init=False)

    def __sklearn_is_fitted__(self) -> bool:
        return "history_" in vars(self)

    def _threads(self) -> int:
        return thread_count(check_workers(self.workers))

    def _training_settings(self) -> TrainingSettings:
        """Check the training settings and return them. `fit` calls this first."""
        for name in ("validation_fraction", "dropout"):
            fraction(name, getattr(self, name))
        checkpoint, recipe = None if self.checkpoint is None else FitCheckpoint(self), self._recipe
        patience = whole_number("patience", self.patience, 1)
        return TrainingSettings(
            epochs=None if self.epochs is None else whole_number("epochs", self.epochs, 1),
            default_steps=recipe.steps,
            batch_size=whole_number("batch_size", self.batch_size, 1),
            stopping=EarlyStopping(patience, recipe.min_improvement, recipe.min_score_gain),
            monitor=self._monitors[0] if self.monitor is None else one_of("monitor", self.monitor, self._monitors),
            threads=self._threads(),
            optimizer=self._new_optimizer(),
            rng=np.random.default_rng(checkpoint.seed) if checkpoint and self.seed is None else new_rng(self.seed),
            shows_progress=self.progress,
            checkpoint=checkpoint,
            sorts_words=checkpoint is None or checkpoint.sorts_words,
        )

    def _train(self, task: TrainingTask, settings: TrainingSettings, **fitted: Any) -> TrainingRun | None:
        """Train, and only then take on the `fitted` attributes, so that a failure leaves an earlier fit as it was.

        There is no run to return if the checkpoint already holds the result.
        """
        run, checkpoint = TrainingRun(task, settings), settings.checkpoint
        if checkpoint and (finished := checkpoint.resume(run, task)):
            results = ("_network", "history_", "best_epoch_", "_finished_run")
            vars(self).update(fitted, **{name: getattr(finished, name) for name in results})
            return None

        def take_on_results(estimator: Estimator) -> Estimator:
            vars(estimator).pop("_finished_run", None)
            vars(estimator).update(fitted, history_=run.history, best_epoch_=run.best_epoch)
            return estimator

        def save_checkpoint() -> None:
            if checkpoint:
                vars(snapshot := object.__new__(type(self))).update(vars(self), lifecycle_events=[])
                checkpoint.save(take_on_results(snapshot), run)

        try:
            run.train(save_checkpoint)
        except KeyboardInterrupt:
            if self._keeps_interrupted_fit and run.history:
                run.finish()
                take_on_results(self)
            raise
        run.finish()
        take_on_results(self)
        if checkpoint:
            checkpoint.save(self, None)
        return run

    def _new_optimizer(self) -> Optimizer:
        recipe, is_pretrained = self._recipe, getattr(self, "embeddings", None) is not None
        adam_rate = recipe.pretrained_gated_rate if is_pretrained and self.cell != "rnn" else _ADAM_RATE
        defaults = {"adam": (Adam, adam_rate), "sgd": (SGD, 0.1)}
        kind, rate = defaults[one_of("optimizer", self.optimizer, tuple(defaults))]
        optimizer = kind(rate if self.learning_rate is None else self.learning_rate, clip_norm=self.clip_norm)
        if self.learning_rate is None and kind is Adam:
            optimizer._embedding_rate = recipe.embedding_rate
        return optimizer

    def _new_recurrent(self, width: int, rng: np.random.Generator, **changes: Any) -> Recurrent:
        settings: dict[str, Any] = {name: getattr(self, name) for name in ("hidden_size", "num_layers", "dropout")}
        return CELLS[one_of("cell", self.cell, CELLS)](width, **settings | changes, seed=rng)

    def _words_in_network(self) -> Words | None:
        """Return the vocabulary of the network's encoder, which holds all of any `embeddings`."""
        encoder = getattr(vars(self).get("_network"), "encoder", None)
        return encoder and encoder.words

    def _saved_state(self) -> dict[str, Any]:
        state, words = dict(vars(self)), self._words_in_network()
        state.pop("_keeps_interrupted_fit", None)
        if network := state.pop("_network", None):
            state["network"] = network.saved()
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
        vars(self).update({name: value for name, value in state.items() if name != "network"}, checkpoint=None)
        if parts := state.get("network"):
            vars(self)["_network"] = self._network_class.from_saved(parts)
        if isinstance(state.get("embeddings"), str) and (words := self._words_in_network()):
            vars(self)["embeddings"] = words.given

    def _after_loading(self, name: str) -> None:
        super()._after_loading(name)
        if vars(self).pop("_unfinished_run", None):
            warnings.warn(
                f"{name} is the checkpoint of an unfinished fit, with the best of {len(self.history_)} epochs; "
                "repeat the call or the command that made it, to finish the training",
                stacklevel=2,
            )


def new_rng(seed: Any) -> np.random.Generator:
    """Return a generator for a `seed` setting."""
    return np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))


class FitCheckpoint:
    """A file that holds an estimator with its best weights so far, and the state of the run that is training it."""

    def __init__(self, estimator: Any) -> None:
        self._file = CheckpointFile(estimator.checkpoint, (estimator._saved_name,))
        self._description = {
            name: value for name, value in estimator.get_params().items() if name not in _FREE_SETTINGS
        }
        if (embeddings := getattr(estimator, "embeddings", None)) is not None:
            self._description["embeddings"] = _checksum(vectors_of(embeddings).vectors)
        is_warm = getattr(estimator, "warm_start", False) and estimator.__sklearn_is_fitted__()
        layers = estimator._network.layers if is_warm else []
        self._description["its starting weights"] = _checksum(*(w for each in layers for w in each.weights.values()))
        self._finished, unfinished = self._file.read()
        self._unfinished = vars(unfinished)["_unfinished_run"] if unfinished else {}
        self._check_unchanged()
        earlier = self._unfinished or getattr(self._finished, "_finished_run", None) or {}
        # Without a seed of the user's, this one brings back the same validation set and vocabulary.
        self.seed = earlier.get("seed") or np.random.SeedSequence().entropy
        # Version 2 of the format had its words as they first came, and a run that began so has to go on so.
        self.sorts_words = self._unfinished.get("sorts_words", not self._unfinished)

    def resume(self, run: TrainingRun, task: TrainingTask) -> Any:
        """Return the estimator in the file if it is this fit's result. Otherwise continue any unfinished run."""
        shapes = [values.shape for layer in task.layers for values in layer.weights.values()]
        self._description["its data"] = _checksum(task.training, task.held_out, task.sample_weights, shapes, *task.data)
        finished, self._finished = self._finished, None
        if getattr(finished, "_finished_run", {}).get("description") == self._description:
            logger.info("%s already holds the result of this fit", self._file.path)
            return finished
        self._check_unchanged()
        if self._unfinished:
            run.restore(self._unfinished.pop("run"))
            logger.info("resuming from %s, after epoch %i", self._file.progress_path, len(run.history))
        return None

    def save(self, estimator: Any, run: TrainingRun | None) -> None:
        """Save the fit. Without a run it is over, and the file is an ordinary estimator, which remembers its fit."""
        record = {"seed": self.seed, "description": self._description}
        if run is None:
            estimator._finished_run = record
            self._file.save(estimator, is_finished=True)
            return
        estimator._unfinished_run = record | {"run": run.saved(), "sorts_words": self.sorts_words}
        with run.average.swapped_for(run.best_weights):
            self._file.save(estimator, is_finished=False)

    def _check_unchanged(self) -> None:
        self._file.check_same("fit", self._unfinished.get("description", {}), self._description)


def _checksum(*parts: Any) -> int:
    checksum = 0
    for part in parts:
        content = np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else ascii(part).encode()
        checksum = zlib.crc32(content, checksum)
    return checksum
