"""On the client: a corpus that it knows only by its shards' names and sizes."""

import bisect
import copy
import functools
import itertools
import logging
import os
import warnings
from typing import Any

import dask
from dask.bag import Bag
from distributed import Client, Future, as_completed

from .._support import grouper, is_path
from ..corpus import warn_of_table, warn_of_unsegmented, warn_of_unsplit
from . import _shards
from ._model import build_vocabulary

logger = logging.getLogger(__name__)

_COUNTS_PER_TASK = 8


def submit(client: Client, worker: str | None, function: Any, *futures: Future, given: tuple[Any, ...] = ()) -> Future:
    """Run ``function(*given, *futures)`` on that worker, or on another if it is gone."""
    place: dict[str, Any] = {"workers": [worker], "allow_other_workers": True} if worker else {}
    return client.submit(functools.partial(function, *given), *futures, pure=False, **place)


def submit_large(client: Client, function: Any, *given: Any) -> Future:
    """Send data as a task's arguments. Unlike scattered data, they outlive any worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return submit(client, None, function, given=given)


def wait_for_workers(client: Client) -> dict[str, int]:
    """Wait until there is a worker, and return each worker's number of threads."""
    while not (threads := client.nthreads()):
        logger.warning("waiting for the cluster to have a worker")
        submit(client, None, int).result()  # an adaptive cluster grows only for a task
    return threads


def _check_installed(client: Client) -> None:
    """Raise a clear error if the cluster lacks w2vlite. Dask would only report a failed deserialization."""
    for machine, run in (("scheduler", client.run_on_scheduler), ("workers", client.run)):
        try:
            run(exec, "import w2vlite")
        except ImportError as error:
            raise ImportError(f"w2vlite must be installed for the cluster's {machine} too ({error})") from error


class RemoteCorpus:
    """A corpus that the workers read, encode and count."""

    def __init__(self, client: Client, source: Any, reading: dict[str, Any]) -> None:
        self._client = client
        _check_installed(client)
        if isinstance(source, Bag):
            if reading["text_column"] is not None:
                raise TypeError("a bag holds token lists, and has no text_column")
            if reading["tokenizer"] is not None:
                raise TypeError("a bag holds token lists; to tokenize its lines, pass bag.map(tokenizer)")
            self._recipes = [dask.delayed(_shards.encode_partition)(partition) for partition in source.to_delayed()]
            names = [f"partition {number} of the bag" for number in range(len(self._recipes))]
        else:
            are_tables = reading["text_column"] is not None
            search = _patterns(source), reading["encoding"], len(wait_for_workers(client)), are_tables
            shards = submit(client, None, _shards.find_shards, given=search).result()
            if shards and not are_tables:
                warn_of_table(shards[0].path)
            read = functools.partial(_shards.encode_file, **reading)
            self._recipes = [dask.delayed(functools.partial(read, shard))() for shard in shards]
            names = list(map(str, shards))
        self._encoded: list[Future] = client.compute(self._recipes)
        self._offsets = [0, *itertools.accumulate(self._token_counts(names))]
        self.words = self._offsets[-1]
        logger.info("encoded %i raw words in %i shards", self.words, len(names))

    def _token_counts(self, names: list[str]) -> list[int]:
        sizes = [submit(self._client, None, _shards.measure, shard) for shard in self._encoded]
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

    def model(self, settings: dict[str, Any]) -> Future:
        """Add the counts up in a tree, and build from them a model without weights."""
        counts = [submit(self._client, None, _shards.without_text, shard) for shard in self._encoded]
        while len(counts) > 1:
            counts = [
                submit(self._client, None, _shards.add_counts, *some) for some in grouper(counts, _COUNTS_PER_TASK)
            ]
        return submit(self._client, None, build_vocabulary, counts[0], given=(settings, self.words))

    def stretches(self, tokens: range, rows: Future, worker: str) -> list[Future]:
        """Bring these tokens to a worker, as `rows` numbers their words. After `release`, that reads shards again."""
        offsets, found = self._offsets, []
        first, end = bisect.bisect_right(offsets, tokens.start) - 1, bisect.bisect_left(offsets, tokens.stop)
        holders = self._client.who_has(self._encoded[first:end])
        for shard in range(first, end):
            encoded = self._encoded[shard] if self._encoded else self._client.compute(self._recipes[shard])
            holder = next(iter(holders.get(encoded.key, ())), worker)  # so that only the part that is needed travels
            stretch = submit(self._client, holder, _shards.take_stretch, encoded, rows, given=(offsets[shard], tokens))
            found.append(submit(self._client, worker, copy.copy, stretch))
        return found

    def release(self) -> None:
        """Let each shard go, once its stretches have been taken."""
        self._encoded = []


def _patterns(source: Any) -> list[str]:
    paths = list(source) if isinstance(source, list | tuple) else [source]
    if not paths or not all(map(is_path, paths)):
        raise TypeError(
            f"the corpus must be a path, a glob, a list of them or a Dask bag of token lists, not {source!r:.80}"
        )
    return list(map(os.fsdecode, paths))
