"""On the client: a corpus that it knows only by its shards' names and sizes."""

import bisect
import contextlib
import copy
import functools
import itertools
import logging
import math
import os
import time
from collections.abc import Iterator
from typing import Any

import dask
from dask.bag import Bag
from distributed import Client, Future, as_completed

from .._support import grouper, is_path, quoted
from ..corpus import warn_of_unsegmented, warn_of_unsplit
from . import _shards

logger = logging.getLogger(__name__)

_COUNTS_PER_TASK = 8
_LONGEST_PAUSE = 60  # seconds, in which a worker can spill to disk and go on


def submit(client: Client, function: Any, *futures: Future, given: Any = (), worker: str | None = None) -> Future:
    """Run ``function(*given, *futures)`` on that worker, or on another if it is gone."""
    place: dict[str, Any] = {"workers": [worker], "allow_other_workers": True} if worker else {}
    return client.submit(functools.partial(function, *given), *futures, pure=False, **place)


def running_workers(client: Client) -> set[str]:
    """Return the workers that take tasks. Dask also lists those that have paused, as when their memory is full."""
    return set(client.run_on_scheduler(lambda dask_scheduler: [worker.address for worker in dask_scheduler.running]))


def wait_for_workers(client: Client) -> set[str]:
    """Wait until a worker is running, and return all that are."""
    if workers := running_workers(client):
        return workers
    logger.warning("waiting for the cluster to have a running worker")
    task, deadline = submit(client, int), math.inf  # an adaptive cluster grows only for a task
    while not (workers := running_workers(client)):
        deadline = min(deadline, time.monotonic() + _LONGEST_PAUSE) if client.nthreads() else math.inf
        if time.monotonic() > deadline:
            raise MemoryError("every worker has paused, as Dask's do when their memory is full; raise memory_limit")
        time.sleep(0.1)
    task.cancel()
    return workers


@contextlib.contextmanager
def at_full_size(client: Client) -> Iterator[int]:
    """Yield how many workers the cluster can reach. An adaptive one is held at its maximum, if it has one.

    It would never grow by itself, because a run has only one task at a time for each worker.
    """
    adaptive: Any = getattr(client.cluster, "_adaptive", None)
    if not getattr(adaptive, "periodic_callback", None) or math.isinf(adaptive.maximum):
        yield 0
        return
    earlier, adaptive.minimum = adaptive.minimum, adaptive.maximum
    try:
        yield adaptive.maximum
    finally:
        adaptive.minimum = earlier


def _check_installed(client: Client) -> None:
    """Raise a clear error if the cluster lacks w2vlite. Dask would only report a failed deserialization."""
    for machine, run in (("scheduler", client.run_on_scheduler), ("workers", client.run)):
        try:
            run(exec, "import w2vlite")
        except ImportError as error:
            raise ImportError(f"w2vlite must be installed for the cluster's {machine} too ({error})") from error


class RemoteCorpus:
    """A corpus that the workers read, encode and count."""

    def __init__(self, client: Client, source: Any, reading: dict[str, Any], most_workers: int = 0) -> None:
        self._client = client
        _check_installed(client)
        self.workers = workers = max(most_workers, len(wait_for_workers(client)))  # that it is cut up for
        if isinstance(source, Bag):
            if reading["text_column"] is not None:
                raise TypeError("a bag holds token lists, and has no text_column")
            if reading["tokenizer"] is not None:
                raise TypeError("a bag holds token lists; to tokenize its lines, pass bag.map(tokenizer)")
            self._recipes = [dask.delayed(_shards.encode_partition)(partition) for partition in source.to_delayed()]
            names = [f"partition {number} of the bag" for number in range(len(self._recipes))]
        else:
            paths = source if isinstance(source, list | tuple) else [source]
            if not paths or not all(map(is_path, paths)):
                kinds = "a path, a glob, a list of them or a Dask bag of token lists"
                raise TypeError(f"the corpus must be {kinds}, not {quoted(source)}")
            search = list(map(os.fsdecode, paths)), reading["encoding"], workers, reading["text_column"] is not None
            shards = submit(client, _shards.find_shards, given=search).result()
            read = functools.partial(_shards.encode_file, **reading)
            self._recipes = [dask.delayed(functools.partial(read, shard))() for shard in shards]
            names = list(map(str, shards))
        self._encoded: list[Future] = client.compute(self._recipes)
        self._offsets = [0, *itertools.accumulate(self._token_counts(names))]
        self.words = self._offsets[-1]
        logger.info("encoded %i raw words in %i shards", self.words, len(names))

    def _token_counts(self, names: list[str]) -> list[int]:
        sizes = [submit(self._client, _shards.measure, shard) for shard in self._encoded]
        for size in as_completed(sizes, loop=self._client.loop):
            if size.status == "error":
                error = size.exception()
                kind = OSError if isinstance(error, OSError) else ValueError
                raise kind(f"cannot read {names[sizes.index(size)]}: {error}") from error
        reports = self._client.gather(sizes)
        if unsplit := next((sentence for _, sentence, _ in reports if sentence), None):
            warn_of_unsplit(unsplit)
        warn_of_unsegmented(word for *_, words in reports for word in words)
        return [tokens for tokens, *_ in reports]

    def checksum(self) -> int:
        """Return a number that tells this text from another with the same words, however it is cut into shards."""
        parts = zip(self._offsets, self._encoded, strict=False)
        sums = [submit(self._client, _shards.checksum, shard, given=(offset,)) for offset, shard in parts]
        return sum(self._client.gather(sums)) % 2**64

    def model(self, settings: dict[str, Any]) -> Future:
        """Add the counts up in a tree, and build from them a model without weights."""
        counts = [submit(self._client, _shards.without_text, shard) for shard in self._encoded]
        while len(counts) > 1:
            counts = [submit(self._client, _shards.add_counts, *some) for some in grouper(counts, _COUNTS_PER_TASK)]
        return submit(self._client, _shards.build_vocabulary, counts[0], given=(settings, self.words))

    def stretches(self, tokens: range, rows: Future, worker: str) -> list[Future]:
        """Bring these tokens to a worker, as `rows` numbers their words. After `release`, that reads shards again."""
        offsets, found = self._offsets, []
        first, end = bisect.bisect_right(offsets, tokens.start) - 1, bisect.bisect_left(offsets, tokens.stop)
        holders = self._client.who_has(self._encoded[first:end])
        for shard in range(first, end):
            encoded = self._encoded[shard] if self._encoded else self._client.compute(self._recipes[shard])
            holder = next(iter(holders.get(encoded.key, ())), worker)  # so that only the part that is needed travels
            take = functools.partial(_shards.take_stretch, offsets[shard], tokens)
            stretch = submit(self._client, take, encoded, rows, worker=holder)
            found.append(submit(self._client, copy.copy, stretch, worker=worker))
        return found

    def release(self) -> None:
        """Let each shard go, once its stretches have been taken."""
        self._encoded = []
