"""Hooks into training."""

from collections.abc import Iterable
from typing import Any

_EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end", "on_batch_begin", "on_batch_end")


class CallbackAny2Vec:
    """Override any of these, and pass an instance in `callbacks`. To end early, set ``model.stop_training = True``.

    The first four run on the thread that called `train`, while no worker is training.
    """

    def on_train_begin(self, model: Any) -> None:
        """Called before the first epoch."""

    def on_epoch_begin(self, model: Any) -> None:
        """Called before each epoch."""

    def on_epoch_end(self, model: Any) -> None:
        """Called after each epoch."""

    def on_train_end(self, model: Any) -> None:
        """Called after the last epoch."""

    def on_batch_begin(self, model: Any) -> None:
        """Called before each batch, on a worker's thread. Overriding this or the next slows training down."""

    def on_batch_end(self, model: Any) -> None:
        """Called after each batch, on a worker's thread."""


def check_callbacks(callbacks: Iterable[Any] | None) -> tuple[Any, ...]:
    """Return the callbacks as a tuple, if each handles some event."""
    if not isinstance(callbacks, Iterable | None):
        raise TypeError(f"callbacks must be a list, not {callbacks!r}")
    checked = tuple(callbacks or ())
    for callback in checked:
        if isinstance(callback, type) or not any(hasattr(callback, event) for event in _EVENTS):
            raise TypeError(f"callbacks must be instances of CallbackAny2Vec, not {callback!r}")
    return checked


def _handles(callback: Any, event: str) -> bool:
    handler = getattr(callback, event, None)
    return handler is not None and getattr(handler, "__func__", None) is not getattr(CallbackAny2Vec, event)


def watches_batches(callbacks: Iterable[Any]) -> bool:
    """Whether any callback wants to hear of each batch."""
    return any(_handles(callback, event) for callback in callbacks for event in ("on_batch_begin", "on_batch_end"))


def notify(callbacks: Iterable[Any], event: str, model: Any) -> None:
    """Tell each callback that handles the event."""
    for callback in callbacks:
        if _handles(callback, event):
            model.wv.norms = None  # training writes straight into the vectors
            getattr(callback, event)(model)
