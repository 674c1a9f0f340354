"""Saving a run as it goes, and taking it up again."""

import copy
import logging
import time
import zlib
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from .._support import Change, check_checkpoint, real_number
from .._training import Position
from ..formats import SaveLoad, read_checkpoint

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
        self._path = check_checkpoint(path)
        self._interval = real_number("checkpoint_every", interval, 0)
        self._saved_at, self._holds_a_model = time.perf_counter(), False

    def resume(self, model: Any, request: dict[str, Any]) -> Position | None:
        """If the file holds an unfinished run of this model and request, load its weights and return its position."""
        self._model = model
        vocabulary = repr((model.wv.index_to_key, model.wv.expandos["count"].tolist()))
        self._run = {name: getattr(model, name) for name in _SETTINGS} | request
        self._run.update(softmax=model._is_exact, tree=model._tree_kind, deterministic=bool(model.deterministic))
        self._run["n-grams"] = [getattr(model.wv, name, None) for name in ("min_n", "max_n", "bucket")]
        self._run["documents"] = _description_of_tags(model) if model._has_tags else None
        if model.deterministic:
            self._run["workers"] = model.workers
        self._run["vocabulary"] = zlib.crc32(vocabulary.encode())
        if _starts_alike_each_time(model):
            self._run["starting weights"] = _checksum_of_weights(model)
        if (saved := read_checkpoint(self._path)) is None:
            return None
        if not hasattr(saved, "train_count"):
            raise ValueError(f"checkpoint={self._path!r} would overwrite a saved {type(saved).__name__}")
        if saved._unfinished_run is None:
            self._holds_a_model = True
            return None
        run, position = saved._unfinished_run
        run = _UNNAMED_IN_OLDER_FILES | run
        if differences := [name for name, value in self._run.items() if run.get(name, value) != value]:
            raise ValueError(
                f"checkpoint={self._path!r} holds an unfinished run that differs in {', '.join(differences)}; "
                "name another file, or delete that one"
            )
        self._run = run | self._run  # what this call cannot tell still holds for the next
        with model.wv._store_guard.lock:
            change = Change()
            for name, store in model._stores().items():
                state = getattr(saved, name).__getstate__()
                change.include(store._begin_replacement(**{field: state[field] for field in state.keys() - {"norms"}}))
            # The settings are taken too, because a callback may have changed them before the file was saved.
            change.assign(model, **{name: getattr(saved, name) for name in (*_SETTINGS, *_PROGRESS)})
            change.assign(model, _output_layers=replace(saved._output_layers, version=None)).commit()
        logger.info("resuming from %s, in epoch %i", self._path, position["epoch"])
        return Position(**position)

    def is_due(self) -> bool:
        """Return whether the last save is long enough ago."""
        return time.perf_counter() - self._saved_at >= self._interval

    def save(self, position: Position | None) -> None:
        """Replace the file. Without a position, the run is over and the file becomes an ordinary model."""
        if self._holds_a_model and position and not (position.epoch or position.unit):
            return  # untrained weights are not worth the finished model of an earlier run
        snapshot = copy.copy(self._model)
        snapshot.lifecycle_events = copy.copy(getattr(snapshot, "lifecycle_events", None))
        if position:
            snapshot._unfinished_run = (self._run, asdict(position))
        SaveLoad.save(snapshot, self._path)
        self._saved_at = time.perf_counter()


def _description_of_tags(model: Any) -> list[Any]:
    return [model._mode, model.dm_tag_count, len(model.dv), zlib.crc32(repr(list(model.dv.key_to_index)).encode())]


def _starts_alike_each_time(model: Any) -> bool:
    """Return whether the weights are the same in every run, which is not so once trained here or without a seed."""
    return not (model._has_begun_training or model._unfinished_run or (model.seed is None and not model.train_count))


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
