"""Saving a fit after each epoch, and taking it up again."""

import logging
import zlib
from typing import Any

import numpy as np

from ..._support import check_checkpoint
from ...formats import read_checkpoint
from ...vectors import vectors_of
from .._training import TrainingRun, TrainingTask

logger = logging.getLogger(__name__)

# These either leave the course of training as it is, or are compared by a checksum.
_FREE_SETTINGS = {
    "workers",
    "progress",
    "checkpoint",
    "warm_start",
    "threshold",
    "beam_width",
    "embeddings",
    "tokenizer",
}


class FitCheckpoint:
    """A file that holds an estimator with its best weights so far, and the state of the run that is training it."""

    def __init__(self, estimator: Any) -> None:
        self._path, self._unfinished = check_checkpoint(estimator.checkpoint), None
        self._description = {
            name: value for name, value in estimator.get_params().items() if name not in _FREE_SETTINGS
        }
        if (embeddings := getattr(estimator, "embeddings", None)) is not None:
            self._description["embeddings"] = _checksum(vectors_of(embeddings).vectors)
        if (saved := read_checkpoint(self._path)) is not None:
            if saved._saved_name != estimator._saved_name:
                raise ValueError(f"checkpoint={self._path!r} would overwrite a saved {type(saved).__name__}")
            self._unfinished = vars(saved).get("_unfinished_run")
        self._check_unchanged()
        # Without a seed of the user's, this one brings back the same validation set and vocabulary.
        self.seed = self._unfinished["seed"] if self._unfinished else np.random.SeedSequence().entropy

    def resume(self, run: TrainingRun, task: TrainingTask) -> None:
        """If the file holds an unfinished run, continue from where it stopped."""
        shapes = [values.shape for layer in task.layers for values in layer.weights.values()]
        self._description["its data"] = _checksum(task.training, task.held_out, task.sample_weights, shapes, *task.data)
        self._check_unchanged()
        if self._unfinished:
            run.restore(self._unfinished.pop("run"))
            logger.info("resuming from %s, after epoch %i", self._path, len(run.history))

    def save(self, estimator: Any, run: TrainingRun | None) -> None:
        """Replace the file. Without a run, the fit is over and the file becomes an ordinary saved estimator."""
        if run is None:
            estimator.save(self._path)
            return
        estimator._unfinished_run = {"seed": self.seed, "description": self._description, "run": run.saved()}
        with run.average.swapped_for(run.best_weights):
            estimator.save(self._path)

    def _check_unchanged(self) -> None:
        earlier = self._unfinished["description"] if self._unfinished else {}
        if differences := [name for name, value in self._description.items() if earlier.get(name, value) != value]:
            raise ValueError(
                f"checkpoint={self._path!r} holds an unfinished fit that differs in {', '.join(differences)}; "
                "name another file, or delete that one"
            )


def _checksum(*parts: Any) -> int:
    checksum = 0
    for part in parts:
        content = np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else ascii(part).encode()
        checksum = zlib.crc32(content, checksum)
    return checksum
