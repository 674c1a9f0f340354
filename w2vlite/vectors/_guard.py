"""Keeps threads, and training, from meeting a store of vectors in the middle of a change."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

Prepared = TypeVar("Prepared")
Result = TypeVar("Result")

_all_guards: weakref.WeakSet["Guard"] = weakref.WeakSet()


class Guard:
    """A store's `lock`, which every change holds, and a record of whether the store is being trained."""

    def __init__(self) -> None:
        self._reset()
        _all_guards.add(self)

    def _reset(self) -> None:
        self.lock = threading.RLock()
        self.counting = threading.RLock()  # held throughout `build_vocab`, while `lock` stays free for queries
        self._trainers: set[object] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return Guard, ()

    def check_not_training(self) -> None:
        """Refuse a change after which the kernel would go on training arrays that the model no longer has."""
        if self._trainers:
            raise RuntimeError(
                "the vocabulary and the weight matrices cannot be replaced while an epoch is being trained; "
                "make this change in on_epoch_end, or after train returns"
            )

    def while_training(self, prepare: Callable[[], Prepared], train: Callable[[Prepared], Result]) -> Result:
        """Return ``train(prepare())``. From the end of `prepare` on, `check_not_training` raises."""
        token = object()
        try:  # not with `finally`, in which an interrupt would leave the store held for ever
            with self.lock:
                prepared = prepare()
                self._trainers.add(token)
            result = train(prepared)
            self._trainers.discard(token)
        except BaseException:
            self._trainers.discard(token)
            raise
        return result


def _release_all() -> None:
    """Reset all locks after a fork, because the threads that held them do not exist in the child."""
    for guard in _all_guards:
        guard._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_release_all)
