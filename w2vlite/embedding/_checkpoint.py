"""Saving a run as it goes, and taking it up again."""

import copy
import logging
import os
import time
import zlib
from dataclasses import asdict, replace
from typing import Any

from .._support import is_path, is_url, local_path, real_number
from .._training import Position
from ..formats import SaveLoad

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 300

_SETTINGS = (
    *("sg", "hs", "negative", "ns_exponent", "cbow_mean", "cbow_corrected", "window", "shrink_windows", "sample"),
    *("vector_size", "alpha", "min_alpha", "epochs", "batch_words", "seed", "kernel", "compute_loss", "train_count"),
)
_PROGRESS = ("random", "history", "min_alpha_yet_reached", "running_training_loss", "total_train_time")


class Checkpoint:
    """A file that holds the model and the position of one run."""

    def __init__(self, path: Any, interval: float) -> None:
        if not is_path(path) or is_url(path):
            raise TypeError(f"checkpoint must be the path of a local file, not {path!r:.80}")
        self._path = local_path(path)
        if not os.path.isdir(os.path.dirname(os.path.abspath(self._path))):
            raise FileNotFoundError(f"the folder of checkpoint={self._path!r} does not exist")
        self._interval = real_number("checkpoint_every", interval, 0)
        self._saved_at = time.perf_counter()

    def resume(self, model: Any, request: dict[str, Any]) -> Position | None:
        """If the file holds an unfinished run of this model and request, move the model there and say where."""
        self._model = model
        vocabulary = repr((model.wv.index_to_key, model.wv.expandos["count"].tolist()))
        self._run = {name: getattr(model, name) for name in _SETTINGS} | request
        self._run.update(softmax=model._is_exact, tree=model._tree_kind)
        self._run["vocabulary"] = zlib.crc32(vocabulary.encode())
        if not os.path.exists(self._path):
            return None
        saved = SaveLoad.load(self._path)
        if not hasattr(saved, "train_count"):
            raise ValueError(f"checkpoint={self._path!r} would overwrite a saved {type(saved).__name__}")
        if saved._unfinished_run is None:
            return None
        run, position = saved._unfinished_run
        run = {"softmax": False, "tree": "huffman"} | run  # older files do not name them
        if differences := [name for name, value in self._run.items() if run.get(name, value) != value]:
            raise ValueError(
                f"checkpoint={self._path!r} holds an unfinished run that differs in {', '.join(differences)}; "
                "name another file, or delete that one"
            )
        with model.wv._store_guard.lock:
            change = model.wv._begin_replacement(
                **{name: value for name, value in saved.wv.__getstate__().items() if name != "norms"}
            )
            # The settings are taken too, because a callback may have changed them before the file was saved.
            change.assign(model, **{name: getattr(saved, name) for name in (*_SETTINGS, *_PROGRESS)})
            change.assign(model, _output_layers=replace(saved._output_layers, version=None)).commit()
        logger.info("resuming from %s, in epoch %i", self._path, position["epoch"])
        return Position(**position)

    def is_due(self) -> bool:
        """Whether the last save is long enough ago."""
        return time.perf_counter() - self._saved_at >= self._interval

    def save(self, position: Position | None) -> None:
        """Replace the file. Without a position, the run is over and the file becomes an ordinary model."""
        snapshot = copy.copy(self._model)
        snapshot.lifecycle_events = copy.copy(getattr(snapshot, "lifecycle_events", None))
        if position:
            snapshot._unfinished_run = (self._run, asdict(position))
        SaveLoad.save(snapshot, self._path)
        self._saved_at = time.perf_counter()


def choose_checkpoint(path: Any, interval: float) -> Checkpoint | None:
    """The checkpoint that these two arguments ask for, if any."""
    if path is None and interval != CHECKPOINT_SECONDS:
        raise TypeError("checkpoint_every needs checkpoint=, the file to save to")
    return None if path is None else Checkpoint(path, interval)
