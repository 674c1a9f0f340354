"""Hooks into training."""

from collections.abc import Callable, Iterable
from typing import Any

from .._support import quoted

_EVENTS = ("on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end", "on_batch_begin", "on_batch_end")


class CallbackAny2Vec:
    """The base class of training callbacks. Override any of its methods, and pass an instance in `callbacks`.

    To end training early, set ``model.stop_training = True``. The methods for training and for epochs run on the thread
    that called `train`, while no worker is training.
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


def handlers_of(callbacks: Iterable[Any], event: str) -> list[Callable[[Any], None]]:
    """Return the callbacks' methods for an event, without those that they only inherit."""
    handlers = (getattr(callback, event, None) for callback in callbacks)
    inherited = getattr(CallbackAny2Vec, event)
    return [each for each in handlers if each is not None and getattr(each, "__func__", None) is not inherited]


def watches_batches(callbacks: Iterable[Any]) -> bool:
    """Return whether any callback wants to hear of each batch."""
    return any(handlers_of(callbacks, event) for event in ("on_batch_begin", "on_batch_end"))
