"""Running work on threads."""

import concurrent.futures
import contextlib
import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from ._processor import core_count

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(workers: int) -> int:
    """Return the number of threads for a `workers` setting, which is never more than the number of cores."""
    cores = int(os.environ.get("W2VLITE_CORES") or core_count())
    return max(1, cores if workers == -1 else min(workers, cores))


class ThreadPool(ThreadPoolExecutor):
    """An executor that also waits for a thread whose start was interrupted, which Python's own would lose."""

    def __init__(self, threads: int) -> None:
        started: list[threading.Thread] = []
        super().__init__(threads, "w2vlite", lambda: started.append(threading.current_thread()))
        self._started = started

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait, cancel_futures=cancel_futures)
        if wait:
            for thread in self._started:
                thread.join()


def result_of(future: Future[Result]) -> Result:
    """Wait for a result in short steps, because one endless wait would miss a Ctrl-C that came just before it."""
    while not future.done():
        with contextlib.suppress(concurrent.futures.TimeoutError):
            future.exception(timeout=0.1)
    return future.result()


def map_in_order(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    backlog: int = 2,
    abort: Callable[[], None] = lambda: None,
) -> Generator[Result, None, None]:
    """Like `map`, but on threads, with at most `backlog` items waiting for each.

    `items` is read on the calling thread, and each thread takes its items in their order. On any error or
    interrupt, `abort` is called to hurry the running calls, and no thread outlives the generator.
    With 0 threads it is plain `map`, for work that takes less time than starting a thread.
    """
    if not threads:
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPool(threads) as pool:
        try:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) >= threads * (backlog + 1):
                    yield result_of(pending.popleft())
            while pending:
                yield result_of(pending.popleft())
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            abort()
            raise


@functools.cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """Return this process's standing threads. A forked child has none of its parent's."""
    return ThreadPoolExecutor(core_count(), "w2vlite-helper")


def with_helpers(work: Callable[[], None], count: int) -> None:
    """Call `work` here and on up to `count` standing threads, for a job too brief to start threads for.

    The calls must share out the job among themselves, because a helper that is busy elsewhere never makes its call.
    """
    calls: list[Future[None]] = []
    with contextlib.suppress(RuntimeError):  # no thread can be started, as when Python is shutting down
        calls += (_helpers(os.getpid()).submit(work) for _ in range(count))
    work()
    for call in calls:
        if not call.cancel():
            call.result()


def in_one_step(*calls: functools.partial[Any]) -> None:
    """Make calls of built-in functions so that neither Ctrl-C nor another thread can come between them.

    Python handles signals and switches threads only between bytecode instructions, and `map` runs none.
    """
    list(map(functools.partial.__call__, calls))
