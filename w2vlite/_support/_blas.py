"""Keeps BLAS from starting threads of its own under ours."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from typing import Any

from ._atomic import locked
from ._threads import thread_count

# The thread count is a setting of the whole process, so the first caller lowers it and the last one restores it.
_lock = threading.RLock()
_callers: set[object] = set()
_original_counts: dict[Any, int] = {}


@functools.cache
def _libraries() -> list[Any]:
    """Find NumPy's and SciPy's BLAS. That takes longer than a small call does, so it is done once."""
    from threadpoolctl import ThreadpoolController

    from .._native import blas  # noqa: F401 - only a library that is loaded can be found

    return ThreadpoolController().select(user_api="blas").lib_controllers


def blas_threads() -> int:
    """Return how many threads BLAS may use, so that ours can follow OMP_NUM_THREADS and the like."""
    counts = [_original_counts.get(library, library.num_threads) for library in _libraries()]
    return thread_count(max(counts, default=-1))


def _enter(caller: object) -> None:
    _callers.add(caller)
    for library in _libraries():
        _original_counts.setdefault(library, library.num_threads)
        library.set_num_threads(1)


def _leave(caller: object) -> None:
    _callers.discard(caller)
    if not _callers:
        for library, count in _original_counts.items():
            library.set_num_threads(count)
        _original_counts.clear()


@contextlib.contextmanager
def single_threaded_blas(is_needed: bool = True) -> Iterator[None]:
    """Limit BLAS to one thread within this context."""
    if not is_needed:
        yield
        return
    caller = object()
    try:  # not with `finally`, in which an interrupt would leave the limit for ever
        locked(_lock, functools.partial(_enter, caller))
        yield
        locked(_lock, functools.partial(_leave, caller))
    except BaseException:
        locked(_lock, functools.partial(_leave, caller))
        raise


def _forget_other_threads() -> None:
    global _lock
    _lock = threading.RLock()
    _callers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
