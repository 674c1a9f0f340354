"""Keeps BLAS from starting threads of its own under ours."""

import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from typing import Any

from ._threads import thread_count

# The thread count usually holds for the whole process, so the first caller lowers it and the last one restores it.
_lock = threading.RLock()
_callers: dict[object, dict[Any, int]] = {}  # for each caller, the thread count that each library had
_original_counts: dict[Any, int] = {}
_set_by_thread: set[Any] = set()  # the libraries that have turned out to keep a count for each thread


@functools.cache
def _libraries() -> list[Any]:
    """Find NumPy's and SciPy's BLAS. That takes longer than a small call does, so it is done once."""
    import scipy.linalg.cython_blas  # noqa: F401 - only a library that is loaded can be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


def blas_threads() -> int:
    """Return how many threads BLAS may use, so that ours can follow OMP_NUM_THREADS and the like."""
    counts = [_original_counts.get(library, library.num_threads) for library in _libraries()]
    return thread_count(max(counts, default=-1))


def _set_count(library: Any, count: int) -> None:
    library.set_num_threads(count)
    if hasattr(library, "clear_controlling_thread"):  # or threadpoolctl would ignore every other thread from now on
        library.clear_controlling_thread()


def _enter(caller: object) -> None:
    _callers[caller] = {library: library.num_threads for library in _libraries()}
    for library, count in _callers[caller].items():
        if library in _original_counts and count > 1:
            _set_by_thread.add(library)
        _original_counts.setdefault(library, count)
        _set_count(library, 1)


def _leave(caller: object) -> None:
    found = _callers.pop(caller, {})
    for library, original in _original_counts.items():
        if library in _set_by_thread and found.get(library, 1) > 1:
            _set_count(library, found[library])
        elif not _callers and library.num_threads == 1:  # or else the user has set another count since
            _set_count(library, original)
    if not _callers:
        _original_counts.clear()
        _set_by_thread.clear()


@contextlib.contextmanager
def single_threaded_blas(is_needed: bool = True) -> Iterator[None]:
    if not is_needed:
        yield
        return
    caller = object()
    try:
        with _lock:
            _enter(caller)
        yield
    finally:
        with _lock:
            _leave(caller)


def _forget_other_threads() -> None:
    global _lock
    _lock = threading.RLock()
    _callers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
