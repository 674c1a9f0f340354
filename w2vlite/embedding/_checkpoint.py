"""Saving a run as it goes, and taking it up again."""

import copy
import functools
import logging
import time
import zlib
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, Protocol

import numpy as np

from .._support import real_number
from .._training import SPAN_TOKENS, Position
from ..formats import CheckpointFile
from ..vectors import KeyedVectors

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 300

_UNNAMED_IN_OLDER_FILES = {
    "softmax": False,
    "tree": "huffman",
    "deterministic": False,
    "n-grams": [None] * 3,
    "documents": None,
}


class Resumable(Protocol):
    """What a checkpoint needs of a model."""

    seed: int | None
    train_count: int
    lifecycle_events: Any
    _has_begun_training: bool
    _unfinished_run: Any  # in a checkpoint: the call that was being made, and how far it had come
    _finished_run: Any  # the last call with a checkpoint, where it ended, and a checksum of its result

    def _stores(self) -> dict[str, KeyedVectors]: ...

    def _run_description(self) -> dict[str, Any]: ...

    def _adopt_progress(self, saved: Any) -> None: ...


class Checkpoint:
    """A file that holds the model and the position of one run."""

    def __init__(self, path: Any, interval: float) -> None:
        self._file = CheckpointFile(path, ("Word2Vec", "FastText", "Doc2Vec"))
        self._interval = real_number("checkpoint_every", interval, 0)
        self._saved_at = time.perf_counter()
        self.has_result = False  # whether the file had this very run's, so that nothing is left to train or to save

    def resume(
        self, model: Resumable, request: dict[str, Any], text_varies: Callable[[], bool] = bool
    ) -> Position | None:
        """If the file holds this run, finished or not, load its weights and return its position.

        A corpus that gives another text in each pass cannot be told by its checksum, so that is then left out.
        """
        self._model, self._run, text_varies = model, model._run_description() | request, functools.cache(text_varies)
        if model.seed is not None or model.train_count:  # or else they are random
            self._run["starting weights"] = _checksum_of_weights(model)

        def with_its_text(run: dict[str, Any]) -> dict[str, Any]:
            is_comparable = run.get("text") in (None, request["text"]) or not text_varies()
            return self._run if is_comparable else self._run | {"text": run["text"]}

        saved, unfinished = self._file.read()
        run, position, result = getattr(saved, "_finished_run", None) or (dict[str, Any](), dict[str, Any](), None)
        self.has_result = bool(run) and run == with_its_text(run) and result == _checksum_of_weights(saved)
        if not self.has_result:
            if (saved := unfinished) is None:
                return None
            run, position = saved._unfinished_run
            run = _UNNAMED_IN_OLDER_FILES | run
            if model._has_begun_training or model._unfinished_run:  # then its weights have moved on since the start
                self._run.pop("starting weights", None)
            self._file.check_same("run", run, with_its_text(run))
        self._run = run | self._run  # what this call cannot tell still holds for the next
        model._adopt_progress(saved)
        position = _current_position(position)
        logger.info("resuming from %s, in epoch %i", self._file.path, position["epoch"])
        return Position(**position | {"epoch": run["epochs"]} if self.has_result else position)

    def is_due(self) -> bool:
        """Return whether the last save is long enough ago."""
        return time.perf_counter() - self._saved_at >= self._interval

    def save(self, position: Position, is_finished: bool = False) -> None:
        """Save the run. Once it is finished, the file is an ordinary model, which remembers the run that made it."""
        if is_finished:
            self._model._finished_run = (self._run, asdict(position), _checksum_of_weights(self._model))
        if self.has_result:
            return
        snapshot: Any = copy.copy(self._model)
        snapshot.lifecycle_events = copy.copy(getattr(snapshot, "lifecycle_events", None))
        if not is_finished:
            snapshot._unfinished_run = (self._run, asdict(position))
        self._file.save(snapshot, is_finished)
        self._saved_at = time.perf_counter()


def _current_position(saved: dict[str, Any]) -> dict[str, Any]:
    """Upgrade a position from format version 1 or 2. If it counts steps of another size, its epoch starts again."""
    if "unit" not in saved:
        return saved
    position, carried = dict(saved), dict(saved["carried"])
    position["steps"], position["carried"] = position.pop("unit"), carried
    has_same_rounds = "replicas" not in carried or carried.pop("plan", 1) == 2
    if carried.pop("unit_tokens", SPAN_TOKENS) != SPAN_TOKENS or not has_same_rounds:
        position.update(steps=0, epoch_words=0, epoch_loss=0.0)
    return position


def _checksum_of_weights(model: Resumable) -> list[int]:
    arrays = (
        array for store in model._stores().values() for array in (store.vectors, getattr(store, "vectors_lockf", 1))
    )
    return [zlib.crc32(np.ascontiguousarray(array, np.float32).data) for array in arrays]


def choose_checkpoint(path: Any, interval: float) -> Checkpoint | None:
    """Return the checkpoint that these two arguments ask for, if any."""
    if path is None and interval != CHECKPOINT_SECONDS:
        raise TypeError("checkpoint_every needs checkpoint=, the file to save to")
    return None if path is None else Checkpoint(path, interval)
