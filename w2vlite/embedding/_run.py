"""A model's side of one run of the engine: its callbacks, its checkpoint and the attributes that record the run."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .._support import Change
from .._training import ModelState, Position
from ._callbacks import handlers_of
from ._refitting import may_be_reordered, refit_outputs
from ._settings import warn_of_futile_corpus


class ModelRun:
    """The engine's `Owner`, for a model with gensim's attributes."""

    def __init__(self, model: Any, callbacks: tuple[Any, ...] = ()) -> None:
        self._model, self._callbacks = model, callbacks
        self._state: ModelState | None = None

    def starting_position(self, resumed: Position | None) -> Position:
        """Go on from the position in a checkpoint, or else begin a new run."""
        model = self._model
        model._announce_training()
        change = Change().assign(model, stop_training=False, _has_begun_training=True)
        change.call(vars(model).pop, "_unfinished_run", None).call(vars(model).pop, "_finished_run", None)
        (change if resumed else change.assign(model, running_training_loss=0.0)).commit()
        return resumed or Position(0 if model.kernel == "gensim" else int(model.random.randint(2**63, dtype=np.int64)))

    def while_training(self, train: Callable[[ModelState], None]) -> None:
        """Hold the model's stores while `train` runs."""
        wv, *others = self._model._stores().values()
        for store in others:
            train = functools.partial(_holding, store, train)
        try:
            wv._store_guard.while_training(self._current_state, train)
        finally:
            self._note_training()

    def _note_training(self) -> None:
        for store in self._model._stores().values():
            store._note_training()

    def _current_state(self) -> ModelState:
        """Return the same object as before, so that the kernel can be kept, unless something has changed."""
        model, earlier = self._model, self._state
        if self._callbacks:
            refit_outputs(model, compare_keys=may_be_reordered(model))
        state = model._trainable_state()
        if self._callbacks or not earlier or not state.is_same(earlier):
            earlier = self._state = state
        return earlier

    def learning_rates(self) -> tuple[float, float]:
        """Return the first and the last learning rate.

        They are read for each unit, because a callback may change them.
        """
        return self._model.alpha, self._model.min_alpha

    def should_stop(self) -> bool:
        """Return whether a callback or another thread has set `stop_training`."""
        return self._model.stop_training

    def notify(self, event: str) -> None:
        """Call each callback that handles the event."""
        for handler in handlers_of(self._callbacks, event):
            self._note_training()
            handler(self._model)

    def record_step(self, loss: float, learning_rate: float) -> None:
        """Update the loss and the lowest learning rate so far."""
        self._model.running_training_loss += loss
        self._model.min_alpha_yet_reached = learning_rate

    def record_epoch(self, words: int, loss: float, seconds: float, details: dict[str, Any]) -> None:
        """Add an entry to `history`."""
        entry = {"loss": loss if self._model.compute_loss else None, "words": words, "seconds": seconds}
        self._model.history.append(entry | details)

    def record_corpus(self, sentences: int, words: int) -> None:
        """Warn if a model's first epoch has given it next to nothing to learn from."""
        if not self._model.train_count:
            warn_of_futile_corpus(self._model, sentences, words)

    def record_seconds(self, seconds: float) -> None:
        """Add to `total_train_time`."""
        self._model.total_train_time += seconds

    def record_run(self, summary: str) -> None:
        """Count the call, and add it to the lifecycle events."""
        self._model.train_count += 1
        self._model.add_lifecycle_event("train", msg=summary)


def _holding(store: Any, train: Callable[[ModelState], None], state: ModelState) -> None:
    store._store_guard.while_training(lambda: state, train)
