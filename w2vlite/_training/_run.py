"""The one loop over epochs, for this machine and for a cluster. It calls callbacks, and saves checkpoints."""

import contextlib
import copy
import functools
import logging
import os
import time
import weakref
import zlib
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Protocol

import numpy as np

from .._support import meter, quoted
from ..formats import CheckpointFile
from ..vectors import KeyedVectors
from ._scheduler import Task

logger = logging.getLogger("w2vlite.embedding.training")  # under the logger that `models.word2vec` exports

_EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end", "on_batch_begin", "on_batch_end")

_reported = weakref.WeakValueDictionary[int, Any]()


class CallbackAny2Vec:
    """The base class of training callbacks. Override any of its methods, and pass an instance in `callbacks`.

    To end training early, set ``model.stop_training = True``. The methods for training and for epochs run on the thread
    that called `train`, while no worker is training. Each method gets the `model` that is being trained.
    """

    __module__ = "w2vlite.models.callbacks"  # the path that pickles name, so that this module is free to move

    def on_train_begin(self, model: Any) -> None:
        """Called before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch."""

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch."""

    def on_train_end(self, model: Any) -> None:
        """Called after the last epoch."""

    def on_batch_begin(self, model: Any) -> None:
        """Called before each batch, on a worker's thread. Overriding this or `on_batch_end` slows training down."""

    def on_batch_end(self, model: Any) -> None:
        """Called after each batch, on a worker's thread."""


def check_callbacks(callbacks: Iterable[Any] | None) -> tuple[Any, ...]:
    """Return the callbacks as a tuple, if each handles some event."""
    if not isinstance(callbacks, Iterable | None):
        raise TypeError(f"callbacks must be a list, not {quoted(callbacks)}")
    checked = tuple(callbacks or ())
    for callback in checked:
        if isinstance(callback, type) or not any(hasattr(callback, event) for event in _EVENTS):
            raise TypeError(f"callbacks must be instances of CallbackAny2Vec, not {quoted(callback)}")
    return checked


@dataclass
class Position:
    """How far a run has come. Checkpoints hold these fields by name."""

    seed: int
    epoch: int = 0
    steps: int = 0  # the spans, or a cluster's rounds, that this epoch has finished
    epoch_words: int = 0
    epoch_loss: float = 0.0
    trained_words: int = 0  # in the finished epochs
    raw_words: int = 0  # in the finished epochs
    carried: dict[str, Any] = field(default_factory=dict)  # whatever else it takes to resume


class Trained(Protocol):
    """The attributes of a model that a run reads and updates."""

    alpha: float
    min_alpha: float
    min_alpha_yet_reached: float
    epochs: int
    kernel: str
    adaptive: bool
    random: np.random.RandomState
    stop_training: bool
    compute_loss: bool
    running_training_loss: float
    total_train_time: float
    history: list[dict[str, Any]]
    _saved_name: ClassVar[str]
    seed: int | None
    train_count: int
    _has_begun_training: bool
    _unfinished_run: Any  # in a checkpoint: the call that was being made, and how far it had come
    _finished_run: Any  # the last call with a checkpoint, where it ended, and a checksum of its result

    def _stores(self) -> dict[str, KeyedVectors]: ...

    def _run_description(self) -> dict[str, Any]: ...

    def _adopt_progress(self, saved: Any) -> None: ...

    def add_lifecycle_event(self, event_name: str, log_level: int = ..., **event: Any) -> None: ...


class Run:
    """One call of `train`. If the `checkpoint` holds this run, finished or not, it goes on from there."""

    def __init__(
        self,
        model: Trained,
        epoch_tokens: int | None,
        checkpoint: CheckpointFile | None,
        request: dict[str, Any],
        text_varies: Callable[[], bool] = bool,
        callbacks: tuple[Any, ...] = (),
        report_delay: float = float("inf"),
    ) -> None:
        """`request` describes the call. If `text_varies` from pass to pass, its checksum "text" is not compared."""
        self._model, self.epoch_tokens, self.checkpoint = model, epoch_tokens, checkpoint
        self._callbacks, self._report_delay = callbacks, report_delay
        self._is_repeated = False  # whether the checkpoint has this very run's result
        resumed = self._resume(checkpoint, request, functools.cache(text_varies)) if checkpoint else None
        _report_training(model)
        vars(model).pop("_unfinished_run", None)
        vars(model).pop("_finished_run", None)
        model.stop_training, model._has_begun_training = False, True
        if resumed is None:
            model.running_training_loss = 0.0
        self.position = resumed or Position(
            seed=0 if model.kernel == "gensim" else int(model.random.randint(2**63, dtype=np.int64))
        )

    def _resume(
        self, file: CheckpointFile, request: dict[str, Any], text_varies: Callable[[], bool]
    ) -> Position | None:
        model = self._model
        self._description = model._run_description() | request
        if model.seed is not None or model.train_count:  # or else they are random
            self._description["starting weights"] = _checksum_of_weights(model)

        def compared_with(run: dict[str, Any]) -> dict[str, Any]:
            is_comparable = run.get("text") in (None, request["text"]) or not text_varies()
            return self._description if is_comparable else self._description | {"text": run["text"]}

        saved, unfinished = file.read()
        run, position, result = getattr(saved, "_finished_run", None) or (dict[str, Any](), dict[str, Any](), None)
        self._is_repeated = bool(run) and run == compared_with(run) and result == _checksum_of_weights(saved)
        if not self._is_repeated:
            if (saved := unfinished) is None:
                return None
            run, position = saved._unfinished_run
            self._description["adaptive"] = bool(saved.adaptive)  # which also chose the starting weights
            if model._has_begun_training or model._unfinished_run or bool(model.adaptive) != bool(saved.adaptive):
                self._description.pop("starting weights", None)
            file.check_same("run", run, compared_with(run))
        self._description = run | self._description  # what this call cannot tell still holds for the next
        model._adopt_progress(saved)
        logger.info("resuming from %s, in epoch %i", file.path, position["epoch"])
        return Position(**position | {"epoch": run["epochs"]} if self._is_repeated else position)

    def train(self, train_epoch: Callable[[], dict[str, Any]], prepare_to_save: Callable[[], None]) -> tuple[int, int]:
        """Train the remaining epochs, and return how many words (survived sub-sampling, were read).

        `train_epoch` goes on from `position`, reports each step, and returns any details for the history.
        `prepare_to_save` makes sure that the model has the latest weights, and that they have not diverged.
        """
        self._prepare_to_save = prepare_to_save
        try:
            self._run_epochs(train_epoch)
            self.save_checkpoint(is_finished=True)
        finally:
            del self._prepare_to_save  # it refers to this run, and the cycle would keep the model in memory
        self._notify("on_train_end")
        return self.position.trained_words, self.position.raw_words

    def _run_epochs(self, train_epoch: Callable[[], dict[str, Any]]) -> None:
        model, position, epochs = self._model, self.position, self._model.epochs
        started = self._timed_until = time.perf_counter()
        total = (self.epoch_tokens or 0) * epochs or None
        try:
            self._notify("on_train_begin")
            with meter("Training", total, " tokens", position.raw_words) as self._advance:
                while position.epoch < epochs and not self.should_stop():
                    self.save_checkpoint()
                    self._notify("on_epoch_begin")
                    self._run_epoch(train_epoch)
                    self._notify("on_epoch_end")
        finally:
            self._count_time()
        model.train_count += 1
        seconds = time.perf_counter() - started
        model.add_lifecycle_event("train", msg=_summary(position.raw_words, position.trained_words, seconds))

    def _run_epoch(self, train_epoch: Callable[[], dict[str, Any]]) -> None:
        position, self._epoch_tokens_read = self.position, 0
        self._epoch_started = self._reported = time.perf_counter()
        details = train_epoch()
        seconds = time.perf_counter() - self._epoch_started
        loss = position.epoch_loss if self._model.compute_loss else None
        self._model.history.append({"loss": loss, "words": position.epoch_words, "seconds": seconds} | details)
        logger.info("EPOCH %i: %s", position.epoch, _summary(self._epoch_tokens_read, position.epoch_words, seconds))
        position.trained_words += position.epoch_words
        position.raw_words += self._epoch_tokens_read
        position.epoch, position.steps, position.epoch_words, position.epoch_loss = position.epoch + 1, 0, 0, 0.0

    def _notify(self, event: str) -> None:
        for handler in _handlers_of(self._callbacks, event):
            for store in self._model._stores().values():
                store._key_table.note_writes()
            handler(self._model)

    def _count_time(self) -> None:
        now = time.perf_counter()
        self._model.total_train_time += now - self._timed_until
        self._timed_until = now

    def learning_rates(self) -> tuple[float, float]:
        """Return the first and the last learning rate, which a callback may change at any time."""
        return self._model.alpha, self._model.min_alpha

    def should_stop(self) -> bool:
        """Return whether to end the run early."""
        return self._model.stop_training

    def call(self, task: Task) -> tuple[int, float] | None:
        """Run a task on its thread, between any callbacks."""
        if self.should_stop():
            return None
        self._notify("on_batch_begin")
        result = task()
        self._notify("on_batch_end")
        return result

    def count_tokens(self, tokens: int) -> None:
        """Count tokens as read, such as those that were trained before the checkpoint from which the run resumes."""
        self._epoch_tokens_read += tokens
        self._advance(tokens)

    def finish_step(self, tokens: int, words: int, loss: float, learning_rate: float, epoch_share: float) -> None:
        """Count the next step, in which `words` of the `tokens` survived sub-sampling."""
        position = self.position
        position.steps += 1
        position.epoch_words += words
        position.epoch_loss += loss
        self._model.running_training_loss += loss
        self._model.min_alpha_yet_reached = learning_rate
        self.count_tokens(tokens)
        if (now := time.perf_counter()) - self._reported >= self._report_delay:
            speed = position.epoch_words / (now - self._epoch_started)
            logger.info("EPOCH %i - PROGRESS: at %.2f%%, %.0f words/s", position.epoch, 100 * epoch_share, speed)
            self._reported = now

    def is_checkpoint_due(self) -> bool:
        return self.checkpoint is not None and self.checkpoint.is_due()

    def save_checkpoint(self, is_finished: bool = False) -> None:
        """Save the run, with no step under way. A finished one is an ordinary model that remembers its call."""
        if not self.checkpoint:
            return
        self._prepare_to_save()
        self._count_time()
        record = self._description, asdict(replace(self.position, carried={}) if is_finished else self.position)
        if is_finished:
            self._model._finished_run = (*record, _checksum_of_weights(self._model))
        if not self._is_repeated:
            snapshot: Any = copy.copy(self._model)
            snapshot.lifecycle_events = copy.copy(getattr(snapshot, "lifecycle_events", None))
            if not is_finished:
                snapshot._unfinished_run = record
            self.checkpoint.save(snapshot, is_finished)


def _checksum_of_weights(model: Trained) -> list[int]:
    stores = model._stores().values()
    arrays = (array for store in stores for array in (store.vectors, getattr(store, "vectors_lockf", 1)))
    return [zlib.crc32(np.ascontiguousarray(array, np.float32).data) for array in arrays]


def _handlers_of(callbacks: Iterable[Any], event: str) -> list[Callable[[Any], None]]:
    """Return the callbacks' methods for an event, without those that they only inherit."""
    handlers = (getattr(callback, event, None) for callback in callbacks)
    inherited = getattr(CallbackAny2Vec, event)
    return [each for each in handlers if each is not None and getattr(each, "__func__", None) is not inherited]


def watches_batches(callbacks: Iterable[Any]) -> bool:
    """Return whether any callback wants to hear of each batch."""
    return any(_handlers_of(callbacks, event) for event in ("on_batch_begin", "on_batch_end"))


def _summary(raw_words: int, trained_words: int, seconds: float) -> str:
    return (
        f"training on {raw_words} raw words ({trained_words} effective words) took {seconds:.1f}s, "
        f"{trained_words / max(seconds, 1e-9):.0f} effective words/s"
    )


def _report_training(model: Trained) -> None:
    """Under `w2vlite run`, add a line to its report. Every process does so once for each model that it trains."""
    if (report := os.environ.get("W2VLITE_RUN_REPORT")) and id(model) not in _reported:
        _reported[id(model)] = model
        # The report is not created here, because a worker may outlive the program that deletes it.
        with contextlib.suppress(OSError), open(os.open(report, os.O_WRONLY | os.O_APPEND), "w") as file:
            file.write(f"{model._saved_name}\n")
