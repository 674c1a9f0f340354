"""The file of a long run, which holds either its progress or its result."""

import contextlib
import os
import time
from typing import Any

from .._support import check_checkpoint, real_number
from ._saveload import SaveLoad, read_saved


class CheckpointFile:
    """Keeps a run's progress at `path`. If that holds a finished model, the progress goes beside it until the end.

    A saved object has its progress in `_unfinished_run`, or a description of the run that made it in `_finished_run`.
    """

    def __init__(self, path: Any, kinds: tuple[str, ...], interval: float = 0) -> None:
        self.path, self._kinds = check_checkpoint(path), kinds
        self.progress_path = self.path
        self._interval, self._saved_at = real_number("checkpoint_every", interval, 0), time.perf_counter()

    def is_due(self) -> bool:
        """Return whether the last save is at least `interval` seconds ago."""
        return time.perf_counter() - self._saved_at >= self._interval

    def read(self) -> tuple[Any, Any]:
        """Return the (finished, unfinished) objects that are saved. Either may be None."""
        saved, beside = self._read(self.path), f"{self.path}.unfinished"
        if getattr(saved, "_unfinished_run", None) or not (saved is not None or os.path.exists(beside)):
            return None, saved
        self.progress_path = check_checkpoint(beside)
        if (unfinished := self._read(beside)) is not None and not getattr(unfinished, "_unfinished_run", None):
            raise ValueError(f"checkpoint={self.path!r} would overwrite {beside}; name another checkpoint")
        return saved, unfinished

    def _read(self, path: str) -> Any:
        try:
            saved = read_saved(path) if os.path.exists(path) else None
        except ValueError as error:
            cause = str(error).partition("; ")[0]
            raise ValueError(f"{cause}, so it holds no run to resume; name another checkpoint") from error
        if saved is not None and saved._saved_name not in self._kinds:
            raise ValueError(f"checkpoint={self.path!r} would overwrite a saved {type(saved).__name__}")
        return saved

    def check_same(self, noun: str, earlier: dict[str, Any], current: dict[str, Any]) -> None:
        """Refuse to resume an unfinished run that differs in anything that both descriptions have."""
        if differences := [name for name, value in current.items() if earlier.get(name, value) != value]:
            raise ValueError(
                f"{self.progress_path} holds an unfinished {noun} that differs in {', '.join(differences)}; "
                "repeat the call that began it, or name another checkpoint"
            )

    def save(self, snapshot: SaveLoad, is_finished: bool) -> None:
        """Save the progress, or else the result, which then replaces any earlier model."""
        SaveLoad.save(snapshot, self.path if is_finished else self.progress_path)
        self._saved_at = time.perf_counter()
        if is_finished and self.progress_path != self.path:
            with contextlib.suppress(FileNotFoundError):
                os.remove(self.progress_path)
