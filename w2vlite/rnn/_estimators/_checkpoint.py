"""Saving a fit after each epoch, and taking it up again."""

import logging
import zlib
from typing import Any

import numpy as np

from ...formats import CheckpointFile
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
        self._file = CheckpointFile(estimator.checkpoint, (estimator._saved_name,))
        self._description = {
            name: value for name, value in estimator.get_params().items() if name not in _FREE_SETTINGS
        }
        if (embeddings := getattr(estimator, "embeddings", None)) is not None:
            self._description["embeddings"] = _checksum(vectors_of(embeddings).vectors)
        is_warm = getattr(estimator, "warm_start", False) and estimator.__sklearn_is_fitted__()
        layers = estimator._network.layers if is_warm else []
        self._description["its starting weights"] = _checksum(*(w for each in layers for w in each.weights.values()))
        self._finished, unfinished = self._file.read()
        self._unfinished = vars(unfinished)["_unfinished_run"] if unfinished else {}
        self._check_unchanged()
        earlier = self._unfinished or getattr(self._finished, "_finished_run", None) or {}
        # Without a seed of the user's, this one brings back the same validation set and vocabulary.
        self.seed = earlier.get("seed") or np.random.SeedSequence().entropy
        # Version 2 of the format had its words as they first came, and a run that began so has to go on so.
        self.sorts_words = self._unfinished.get("sorts_words", not self._unfinished)

    def resume(self, run: TrainingRun, task: TrainingTask) -> Any:
        """Return the estimator in the file if it is this fit's result. Otherwise continue any unfinished run."""
        shapes = [values.shape for layer in task.layers for values in layer.weights.values()]
        self._description["its data"] = _checksum(task.training, task.held_out, task.sample_weights, shapes, *task.data)
        finished, self._finished = self._finished, None
        if getattr(finished, "_finished_run", {}).get("description") == self._description:
            logger.info("%s already holds the result of this fit", self._file.path)
            return finished
        self._check_unchanged()
        if self._unfinished:
            run.restore(self._unfinished.pop("run"))
            logger.info("resuming from %s, after epoch %i", self._file.progress_path, len(run.history))
        return None

    def save(self, estimator: Any, run: TrainingRun | None) -> None:
        """Save the fit. Without a run it is over, and the file is an ordinary estimator, which remembers its fit."""
        record = {"seed": self.seed, "description": self._description}
        if run is None:
            estimator._finished_run = record
            self._file.save(estimator, is_finished=True)
            return
        estimator._unfinished_run = record | {"run": run.saved(), "sorts_words": self.sorts_words}
        with run.average.swapped_for(run.best_weights):
            self._file.save(estimator, is_finished=False)

    def _check_unchanged(self) -> None:
        self._file.check_same("fit", self._unfinished.get("description", {}), self._description)


def _checksum(*parts: Any) -> int:
    checksum = 0
    for part in parts:
        content = np.ascontiguousarray(part).data if isinstance(part, np.ndarray) else ascii(part).encode()
        checksum = zlib.crc32(content, checksum)
    return checksum
