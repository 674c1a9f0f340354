"""Saving a run as it goes, and taking it up again."""

import copy
import functools
import logging
import time
import zlib
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from .._support import Change, real_number
from .._training import Position
from ..formats import CheckpointFile

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 300

_SETTINGS = (
    *("sg", "hs", "negative", "ns_exponent", "cbow_mean", "cbow_corrected", "window", "shrink_windows", "sample"),
    *("vector_size", "alpha", "min_alpha", "epochs", "batch_words", "seed", "kernel", "compute_loss", "train_count"),
)
_UNNAMED_IN_OLDER_FILES = {
    "softmax": False,
    "tree": "huffman",
    "deterministic": False,
    "n-grams": [None] * 3,
    "documents": None,
}
_PROGRESS = ("random", "history", "min_alpha_yet_reached", "running_training_loss", "total_train_time")


class Checkpoint:
    """A file that holds the model and the position of one run."""

    def __init__(self, path: Any, interval: float) -> None:
        self._file = CheckpointFile(path, ("Word2Vec", "FastText", "Doc2Vec"))
        self._interval = real_number("checkpoint_every", interval, 0)
        self._saved_at = time.perf_counter()
        self.has_result = False  # whether the file had this very run's, so that nothing is left to train or to save

    def resume(self, model: Any, request: dict[str, Any], text_varies: Callable[[], bool] = bool) -> Position | None:
        """If the file holds this run, finished or not, load its weights and return its position.

        A corpus that gives another text in each pass cannot be told by its checksum, so that is then left out.
        """
        self._model, self._run, text_varies = model, _describe(model, request), functools.cache(text_varies)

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
        with model.wv._store_guard.lock:
            change = Change()
            for name, store in model._stores().items():
                change.include(store._begin_adopting(getattr(saved, name)))
            # The settings are taken too, because a callback may have changed them before the file was saved.
            taken = {name: getattr(saved, name) for name in (*_SETTINGS, *_PROGRESS) if name != "train_count"}
            change.assign(model, **taken, _output_layers=replace(saved._output_layers, version=None)).commit()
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
        snapshot = copy.copy(self._model)
        snapshot.lifecycle_events = copy.copy(getattr(snapshot, "lifecycle_events", None))
        if not is_finished:
            snapshot._unfinished_run = (self._run, asdict(position))
        self._file.save(snapshot, is_finished)
        self._saved_at = time.perf_counter()


def _describe(model: Any, request: dict[str, Any]) -> dict[str, Any]:
    """Return all that tells one run from another."""
    run = {name: getattr(model, name) for name in _SETTINGS} | request
    run.update(softmax=model._is_exact, tree=model._tree_kind, deterministic=bool(model.deterministic))
    run["n-grams"] = [getattr(model.wv, name, None) for name in ("min_n", "max_n", "bucket")]
    run["documents"] = _description_of_tags(model) if model._has_tags else None
    run["vocabulary"] = zlib.crc32(repr((model.wv.index_to_key, model.wv.expandos["count"].tolist())).encode())
    if model.deterministic:
        run["workers"] = model.workers
    if model.seed is not None or model.train_count:  # or else they are random
        run["starting weights"] = _checksum_of_weights(model)
    return run


def _description_of_tags(model: Any) -> list[Any]:
    return [model._mode, model.dm_tag_count, len(model.dv), zlib.crc32(repr(list(model.dv.key_to_index)).encode())]


def _checksum_of_weights(model: Any) -> list[int]:
    arrays = (
        array for store in model._stores().values() for array in (store.vectors, getattr(store, "vectors_lockf", 1))
    )
    return [zlib.crc32(np.ascontiguousarray(array, np.float32).data) for array in arrays]


def choose_checkpoint(path: Any, interval: float) -> Checkpoint | None:
    """Return the checkpoint that these two arguments ask for, if any."""
    if path is None and interval != CHECKPOINT_SECONDS:
        raise TypeError("checkpoint_every needs checkpoint=, the file to save to")
    return None if path is None else Checkpoint(path, interval)
