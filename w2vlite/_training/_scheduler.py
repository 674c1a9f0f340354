"""The one scheduler. It gives a kernel's tasks to threads, for every way to train."""

import contextlib
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from .._support import map_in_order, single_threaded_blas
from ._spans import Cutter, Span

Task = Callable[[], tuple[int, float] | None]  # returns any words that survived sub-sampling, and their loss


class Kernel(Protocol):
    """A method of training spans, which the setting `kernel` chooses."""

    uses_blas: bool = True
    has_rounds: bool = False  # whether each stage must wait for the one before

    def cutter(self, tokens: int, threads: int) -> Cutter:
        """Return what cuts a pass into spans for so many threads. `tokens` is its length, or 0 if that is unknown."""

    def stages(self, span: Span, rates: np.ndarray, epoch: int) -> list[list[Task]]:
        """Return the tasks that train a span, for any threads to run. One thread calls this for each span in turn."""

    def stop(self) -> None:
        """Make every running and later task return at once."""


class Step(NamedTuple):
    """A span that has been trained."""

    span: Span
    words: int
    loss: float


class _Job(NamedTuple):
    task: Task
    waits_for: list[threading.Event]
    is_done: threading.Event | None
    finishes: Span | None


def train_spans(
    kernel: Kernel,
    work: Iterable[tuple[Span, np.ndarray]],
    epoch: int,
    threads: int,
    backlog: int = 2,
    call: Callable[[Task], tuple[int, float] | None] = lambda task: task(),
) -> Generator[Step, None, None]:
    """Train spans at their sentences' rates, and yield them in order. The calling thread reads `work` meanwhile.

    With 0 threads, the calling thread trains too. `call` runs each task on its thread.
    """

    def jobs() -> Iterator[_Job]:
        earlier: list[threading.Event] = []
        for span, rates in work:
            for stage in (stages := kernel.stages(span, rates, epoch)):
                events = [threading.Event() for _ in stage] if kernel.has_rounds else []
                for number, task in enumerate(stage):
                    is_last = task is stages[-1][-1]
                    yield _Job(task, earlier, events[number] if events else None, span if is_last else None)
                earlier = events

    def run(job: _Job) -> tuple[int, float, Span | None]:
        try:
            for event in job.waits_for:  # threads take tasks in order, so those are running or done
                event.wait()
            words, loss = call(job.task) or (0, 0.0)
            return words, loss, job.finishes
        finally:
            if job.is_done:
                job.is_done.set()

    results = map_in_order(run, jobs(), threads, backlog, kernel.stop)
    words, loss = 0, 0.0
    with single_threaded_blas(kernel.uses_blas), contextlib.closing(results):
        for more_words, more_loss, span in results:
            words, loss = words + more_words, loss + more_loss
            if span is not None:
                yield Step(span, words, loss)
                words, loss = 0, 0.0


def seed_of(run_seed: int, epoch: int, span: Span) -> int:
    """Return a span's seed. It depends only on the span's position, so a checkpoint has no random state to save."""
    return (run_seed + (epoch << 40) + span.number) % 2**64
