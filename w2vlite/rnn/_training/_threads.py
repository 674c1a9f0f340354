"""Sharing sequences out among threads."""

import contextlib
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from ..._native.recurrent import this_thread
from ..._support import ThreadPool, result_of, single_threaded_blas
from .._layers import Runner, run_serially

Result = TypeVar("Result")

# A part of a batch has at most about this many tokens, unless one example has more. That bounds its memory and time.
MAX_PART_TOKENS = 4096
# A thread takes a part only if it has this many tokens. Fewer would not repay waking it and summing its gradient.
MIN_PART_TOKENS = 64


def split_by_size(sizes: np.ndarray, threads: int) -> list[np.ndarray]:
    """Return the places of these sizes, dealt into parts of about equal work."""
    tokens = int(sizes.sum())
    busy = max(1, min(threads, tokens // MIN_PART_TOKENS))
    count = min(len(sizes), busy * math.ceil(max(tokens, 1) / (busy * MAX_PART_TOKENS)))
    longest_first, lap = np.argsort(-sizes, kind="stable"), 2 * count
    # Back and forth, or the first part would always get more.
    return [np.concatenate([longest_first[hand::lap], longest_first[lap - 1 - hand :: lap]]) for hand in range(count)]


@contextlib.contextmanager
def thread_runner(threads: int) -> Iterator[Runner]:
    """Yield a `Runner` with this many threads. The caller's thread is one of them, which saves waking another.

    NumPy gives no warnings meanwhile, because divergence gets an error of our own.
    """

    def on_a_worker(function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        this_thread.is_abandoned = abandoned.is_set
        with np.errstate(all="ignore"):
            return function(*arguments)

    def run(function: Callable[..., Result], calls: list[tuple[Any, ...]]) -> list[Result]:
        if threads == 1 or len(calls) < 2:
            return run_serially(function, calls)
        handed = [pool.submit(on_a_worker, function, call) for call in calls[1:]]
        own = {0: function(*calls[0])}
        # Taking back what no worker has begun also means that calls can nest without waiting for each other.
        for at in range(len(handed), 0, -1):
            if handed[at - 1].cancel():
                own[at] = function(*calls[at])
        return [own[at] if at in own else result_of(handed[at - 1]) for at in range(len(calls))]

    pool, abandoned = ThreadPool(max(threads - 1, 1)), threading.Event()
    try:
        with np.errstate(all="ignore"):
            yield run
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def map_in_parts(
    function: Callable[[list[Any]], Any], examples: Sequence[Any], threads: int, sizes: Any = None
) -> list[Any]:
    """Return a result for each example, from a function that takes some of them at a time.

    `sizes` default to lengths.
    """
    parts = split_by_size(np.fromiter(map(len, examples) if sizes is None else sizes, np.int64), threads)
    with single_threaded_blas(len(parts) > 1 and threads > 1), thread_runner(threads) as run:
        answers = run(function, [([examples[at] for at in part],) for part in parts])
    results: list[Any] = [None] * len(examples)
    for part, answer in zip(parts, answers, strict=True):
        for at, result in zip(part, answer, strict=True):
            results[at] = result
    return results
