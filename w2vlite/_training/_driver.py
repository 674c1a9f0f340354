"""The one loop over epochs. It keeps the position, the history and the checkpoint, and a `Runner` does the training."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from .._support import meter
from ._state import ModelState

logger = logging.getLogger("w2vlite.embedding.training")  # under the logger that `models.word2vec` exports


@dataclass
class Position:
    """How far a run has come. Each unit draws its randomness from the seed and its place, so this is all it takes.

    Checkpoints hold these fields by name.
    """

    seed: int
    epoch: int = 0
    unit: int = 0  # the units of work, or the rounds, that this epoch has finished
    epoch_words: int = 0
    epoch_loss: float = 0.0
    trained_words: int = 0  # in the finished epochs
    raw_words: int = 0  # in the finished epochs
    carried: dict[str, int] = field(default_factory=dict)  # whatever else a kernel or a runner needs to resume


class Owner(Protocol):
    """The model being trained. The engine asks it for what may change during a run, and reports results to it."""

    def while_training(self, train: Callable[[ModelState], None]) -> None:
        """Call `train` with the present state, and keep its arrays from being replaced until that returns."""

    def learning_rates(self) -> tuple[float, float]:
        """Return the first and the last learning rate of the run."""

    def should_stop(self) -> bool:
        """Return whether to end the run early."""

    def notify(self, event: str) -> None:
        """Take note of an event such as "on_epoch_end"."""

    def record_step(self, loss: float, learning_rate: float) -> None:
        """Take note of a finished unit of work."""

    def record_epoch(self, words: int, loss: float, seconds: float, details: dict[str, Any]) -> None:
        """Take note of a finished epoch."""

    def record_corpus(self, sentences: int, words: int) -> None:
        """Take note of what the first epoch has trained on."""

    def record_seconds(self, seconds: float) -> None:
        """Add to the time spent training."""

    def record_run(self, summary: str) -> None:
        """Take note of a finished run."""


class Saver(Protocol):
    """Writes checkpoints."""

    def is_due(self) -> bool:
        """Return whether the last save was long enough ago."""

    def save(self, position: Position, is_finished: bool = False) -> None:
        """Save the model, and how far the run has come."""


class Runner(Protocol):
    """A way to train an epoch: on this machine's threads, or in rounds on a cluster."""

    def run_epoch(self, driver: "Driver") -> dict[str, Any]:
        """Train from `driver.position` on, reporting each step to the driver. Return any details for the history."""

    def prepare_to_save(self, driver: "Driver") -> None:
        """Make sure that the owner has the latest weights, and that they have not diverged."""


@dataclass
class Driver:
    """Runs the epochs from `position` on."""

    owner: Owner
    runner: Runner
    position: Position
    epochs: int
    epoch_tokens: int | None  # if they are known
    saver: Saver | None
    report_delay: float

    def run(self) -> tuple[int, int]:
        """Train, and return how many words (survived sub-sampling, were read)."""
        owner, position = self.owner, self.position
        started = self._timed_until = time.perf_counter()
        total = (self.epoch_tokens or 0) * self.epochs or None
        try:
            owner.notify("on_train_begin")
            with meter("Training", total, " tokens", position.raw_words) as self._advance:
                while position.epoch < self.epochs and not owner.should_stop():
                    self.save_checkpoint()
                    owner.notify("on_epoch_begin")
                    self._run_epoch()
                    owner.notify("on_epoch_end")
        finally:
            self._count_time()
        owner.record_run(_summary(position.raw_words, position.trained_words, time.perf_counter() - started))
        if self.saver:
            self.runner.prepare_to_save(self)
            self.saver.save(position, is_finished=True)
        owner.notify("on_train_end")
        return position.trained_words, position.raw_words

    def _run_epoch(self) -> None:
        position, self._epoch_tokens_read = self.position, 0
        self._epoch_started = self._reported = time.perf_counter()
        details = self.runner.run_epoch(self)
        seconds = time.perf_counter() - self._epoch_started
        self.owner.record_epoch(position.epoch_words, position.epoch_loss, seconds, details)
        logger.info("EPOCH %i: %s", position.epoch, _summary(self._epoch_tokens_read, position.epoch_words, seconds))
        position.trained_words += position.epoch_words
        position.raw_words += self._epoch_tokens_read
        position.epoch, position.unit, position.epoch_words, position.epoch_loss = position.epoch + 1, 0, 0, 0.0

    def count_tokens(self, tokens: int) -> None:
        """Count tokens as read. A runner calls this itself for those that were trained before a checkpoint."""
        self._epoch_tokens_read += tokens
        self._advance(tokens)

    def finish_step(self, tokens: int, words: int, loss: float, learning_rate: float, epoch_share: float) -> None:
        """Count the next unit or round, in which `words` of the `tokens` survived sub-sampling."""
        position = self.position
        position.unit, position.epoch_words = position.unit + 1, position.epoch_words + words
        position.epoch_loss += loss
        self.owner.record_step(loss, learning_rate)
        self.count_tokens(tokens)
        if (now := time.perf_counter()) - self._reported >= self.report_delay:
            speed = position.epoch_words / (now - self._epoch_started)
            logger.info("EPOCH %i - PROGRESS: at %.2f%%, %.0f words/s", position.epoch, 100 * epoch_share, speed)
            self._reported = now

    def is_checkpoint_due(self) -> bool:
        """Return whether the runner should pause, and call `save_checkpoint`."""
        return self.saver is not None and self.saver.is_due()

    def save_checkpoint(self) -> None:
        """Save the run, if it has a checkpoint. No step may be under way."""
        if self.saver:
            self.runner.prepare_to_save(self)
            self._count_time()
            self.saver.save(self.position)

    def _count_time(self) -> None:
        now = time.perf_counter()
        self.owner.record_seconds(now - self._timed_until)
        self._timed_until = now


def _summary(raw_words: int, trained_words: int, seconds: float) -> str:
    return (
        f"training on {raw_words} raw words ({trained_words} effective words) took {seconds:.1f}s, "
        f"{trained_words / max(seconds, 1e-9):.0f} effective words/s"
    )
