"""The training loop that all estimators share: batches, the history and early stopping."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .._support import Advance, meter, showing_progress, single_threaded_blas
from ._averaging import SAMPLES_PER_EPOCH, AveragedWeights
from ._layer import Gradient, WeightedLayer
from ._optimizers import Optimizer, diverged
from ._sharing import Run, divide, sharing_work
from ._tape import Handicap, Outcome, Tape

logger = logging.getLogger(__name__)

# However small its epochs, a run goes this many steps without gain before it stops: most start on a plateau.
PATIENT_STEPS = 200
# Unless told otherwise, small data gets more epochs, as it is steps that a network learns by.
USUAL_STEPS, FEWEST_EPOCHS, MOST_EPOCHS = 3000, 10, 300


@dataclass(frozen=True)
class Task:
    """A network together with its examples, which the loop knows by their numbers."""

    layers: Sequence[WeightedLayer]
    measure: Callable[[Tape, np.ndarray], Outcome]  # runs these examples; is called on several threads at once
    sizes: np.ndarray  # the tokens of each example
    targets: np.ndarray  # how many each example has; the loss is the mean over them
    handicap: Handicap
    is_ordered: bool = False  # whether each batch goes on from the one before


@dataclass(frozen=True)
class Schedule:
    """How one run trains."""

    epochs: int | None
    batch_size: int
    patience: int
    least_gain: float  # a smaller fall of the held-out loss is no reason to go on
    threads: int
    optimizer: Optimizer
    rng: np.random.Generator
    shows_progress: bool


def train(task: Task, examples: np.ndarray, held_out: np.ndarray, schedule: Schedule) -> list[dict[str, float]]:
    """Train, and return each epoch's figures. End on the mean weights that did best on `held_out`, or on the last."""
    history: list[dict[str, float]] = []
    steps = math.ceil(len(examples) / schedule.batch_size)
    epochs = schedule.epochs or min(max(math.ceil(USUAL_STEPS / steps), FEWEST_EPOCHS), MOST_EPOCHS)
    average = AveragedWeights(task.layers, None if len(held_out) else epochs)
    stopping = _EarlyStopping(max(schedule.patience, math.ceil(PATIENT_STEPS / steps)), schedule.least_gain)
    title = f"Training, {'at most ' if len(held_out) else ''}{epochs} epochs"
    with (
        showing_progress(schedule.shows_progress),
        meter(title, epochs * len(examples), " examples") as advance,
        single_threaded_blas(),
        sharing_work(schedule.threads) as run,
        np.errstate(all="ignore"),
    ):
        for epoch in range(1, epochs + 1):
            start = time.perf_counter()
            order = examples if task.is_ordered else schedule.rng.permutation(examples)
            figures = _train_epoch(task, order, average, schedule, run, advance)
            if len(held_out):
                with average.in_use():
                    measures = _evaluate(task, held_out, schedule.threads, run)
                if stopping.is_best(**measures):
                    average.keep()
                figures.update({f"held_out_{name}": value for name, value in measures.items()})
            history.append({"epoch": epoch, **figures, "seconds": time.perf_counter() - start})
            logger.info(", ".join(f"{name} {value:.4g}" for name, value in history[-1].items()))
            if stopping.has_stalled:
                break
    average.finish()
    if not all(np.isfinite(layer._block).all() for layer in task.layers):
        raise diverged("network")
    return history


class _EarlyStopping:
    """Follows the held-out figures. Accuracy goes on rising after confident mistakes have begun to raise the loss."""

    def __init__(self, patience: int, least_gain: float) -> None:
        self._patience, self._least_gain = patience, least_gain
        self._best, self._loss_to_beat, self._idle_epochs = (-math.inf, -math.inf), math.inf, 0

    def is_best(self, loss: float, accuracy: float = 0) -> bool:
        """Take in an epoch's figures."""
        earlier, self._best = self._best, max(self._best, (accuracy, -loss))
        has_fallen = loss < self._loss_to_beat
        if has_fallen:
            self._loss_to_beat = loss - self._least_gain
        self._idle_epochs = 0 if has_fallen or (accuracy, -loss - self._least_gain) > earlier else self._idle_epochs + 1
        return self._best > earlier

    @property
    def has_stalled(self) -> bool:
        """Whether to stop."""
        return self._idle_epochs >= self._patience


def _train_epoch(
    task: Task, order: np.ndarray, average: AveragedWeights, schedule: Schedule, run: Run, advance: Advance
) -> dict[str, float]:
    def differentiate(part: np.ndarray, scale: float, rng: np.random.Generator) -> tuple[float, list[Gradient]]:
        tape = Tape(rng, task.handicap, scale)
        return task.measure(tape, part).loss, tape.backward()

    total_loss, norms, streams = 0.0, [], list[np.random.Generator]()
    starts = range(0, len(order), schedule.batch_size)
    sampled = starts[:: -math.ceil(len(starts) / SAMPLES_PER_EPOCH)]
    for start in starts:
        batch = order[start : start + schedule.batch_size]
        parts = [batch[part] for part in divide(task.sizes[batch], schedule.threads)]
        streams += schedule.rng.spawn(max(len(parts) - len(streams), 0))  # one each, so that timing decides nothing
        scale = 1 / max(int(task.targets[batch].sum()), 1)
        results = run(differentiate, [(part, scale, stream) for part, stream in zip(parts, streams, strict=False)])
        total_loss += sum(loss for loss, _ in results)
        if not math.isfinite(total_loss):
            raise diverged("loss")
        gradients = [gradient for _, of_part in results for gradient in of_part]
        norms.append(schedule.optimizer._step(gradients, schedule.threads, run))
        if start in sampled:
            average.sample()
        advance(len(batch))
    loss = total_loss / int(task.targets[order].sum())
    return {"loss": loss, "gradient_norm": sum(norms) / len(norms), "max_gradient_norm": max(norms)}


def _evaluate(task: Task, examples: np.ndarray, threads: int, run: Run) -> dict[str, float]:
    outcomes = run(task.measure, [(Tape(), examples[part]) for part in divide(task.sizes[examples], threads)])
    count = int(task.targets[examples].sum())
    measures = {"loss": sum(outcome.loss for outcome in outcomes) / count}
    if not math.isfinite(measures["loss"]):
        raise diverged("held-out loss")
    if outcomes[0].right is not None:
        measures["accuracy"] = sum(outcome.right for outcome in outcomes) / count
    return measures
