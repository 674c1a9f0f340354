"""The training loop that all estimators share: batches, threads, the history and early stopping."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from ..utils._threads import single_threaded_blas
from ._averaging import SAMPLES_PER_EPOCH, AveragedWeights
from ._layer import Gradient, WeightedLayer
from ._optimizers import Optimizer, diverged

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

# A part of a batch has at most about this many tokens, unless one example has more. That bounds its memory and time.
MOST_TOKENS = 4096
# A thread takes a part only if it has this many tokens. Fewer would not repay waking it and summing its gradient.
FEWEST_TOKENS = 64
# However small its epochs, a run goes this many steps without gain before it stops: most start on a plateau.
PATIENT_STEPS = 200


class Task(Protocol):
    """A network together with its examples, which the loop knows by their numbers."""

    @property
    def layers(self) -> Sequence[WeightedLayer]:
        """Those that train."""

    @property
    def sizes(self) -> np.ndarray:
        """The tokens of each example."""

    def differentiate(
        self, part: np.ndarray, batch: np.ndarray, rng: np.random.Generator
    ) -> tuple[float, list[Gradient]]:
        """This part's share of the batch's mean loss, and its gradients. Runs on several threads at once."""

    def evaluate(self, examples: np.ndarray) -> dict[str, float]:
        """The "loss", and any "accuracy", without dropout."""


@dataclass(frozen=True)
class Schedule:
    """How long to train, and in what portions."""

    epochs: int
    batch_size: int
    patience: int
    threads: int


def train(
    task: Task,
    examples: np.ndarray,
    held_out: np.ndarray,
    optimizer: Optimizer,
    schedule: Schedule,
    rng: np.random.Generator,
) -> list[dict[str, float]]:
    """Train, and return each epoch's figures. End on the mean weights that did best on `held_out`, or on the last."""
    history: list[dict[str, float]] = []
    steps = math.ceil(len(examples) / schedule.batch_size)
    patience = max(schedule.patience, math.ceil(PATIENT_STEPS / steps))
    average, best, last_gain = AveragedWeights(task.layers), (-math.inf, -math.inf), 0
    with single_threaded_blas(), sharing_work(schedule.threads) as run, np.errstate(all="ignore"):
        for epoch in range(1, schedule.epochs + 1):
            start = time.perf_counter()
            figures = _train_epoch(task, rng.permutation(examples), optimizer, average, schedule, rng, run)
            if len(held_out):
                with average.in_use():
                    measures = task.evaluate(held_out)
                if not math.isfinite(measures["loss"]):
                    raise diverged("held-out loss")
                # Accuracy goes on rising for a while after confident mistakes have begun to raise the loss.
                merit = measures.get("accuracy", 0), -measures["loss"]
                if merit > best:
                    average.keep()
                if merit > best or all(measures["loss"] < earlier["held_out_loss"] for earlier in history):
                    best, last_gain = max(best, merit), epoch
                figures.update({f"held_out_{name}": value for name, value in measures.items()})
            history.append({"epoch": epoch, **figures, "seconds": time.perf_counter() - start})
            logger.info(", ".join(f"{name} {value:.4g}" for name, value in history[-1].items()))
            if len(held_out) and epoch - last_gain >= patience:
                break
    average.finish()
    if not all(np.isfinite(layer._block).all() for layer in task.layers):
        raise diverged("network")
    return history


def _train_epoch(
    task: Task,
    order: np.ndarray,
    optimizer: Optimizer,
    average: AveragedWeights,
    schedule: Schedule,
    rng: np.random.Generator,
    run: Callable[..., list[Any]],
) -> dict[str, float]:
    total_loss, norms, streams = 0.0, [], list[np.random.Generator]()
    starts = range(0, len(order), schedule.batch_size)
    sampled = starts[:: -math.ceil(len(starts) / SAMPLES_PER_EPOCH)]
    for start in starts:
        batch = order[start : start + schedule.batch_size]
        parts = [batch[part] for part in divide(task.sizes[batch], schedule.threads)]
        streams += rng.spawn(max(len(parts) - len(streams), 0))  # one for each part, so that timing decides nothing
        results = run(task.differentiate, [(part, batch, stream) for part, stream in zip(parts, streams, strict=False)])
        if not math.isfinite(loss := sum(share for share, _ in results)):
            raise diverged("loss")
        total_loss += loss * len(batch)
        norms.append(optimizer.step(gradient for _, gradients in results for gradient in gradients))
        if start in sampled:
            average.sample()
    return {"loss": total_loss / len(order), "gradient_norm": sum(norms) / len(norms), "max_gradient_norm": max(norms)}


def divide(sizes: np.ndarray, threads: int) -> list[np.ndarray]:
    """The places of these sizes, dealt into parts of about equal work."""
    tokens = int(sizes.sum())
    busy = max(1, min(threads, tokens // FEWEST_TOKENS))
    count = min(len(sizes), busy * math.ceil(max(tokens, 1) / (busy * MOST_TOKENS)))
    longest_first, lap = np.argsort(-sizes, kind="stable"), 2 * count
    # Back and forth, or the first part would always get more.
    return [np.concatenate([longest_first[hand::lap], longest_first[lap - 1 - hand :: lap]]) for hand in range(count)]


@contextlib.contextmanager
def sharing_work(threads: int) -> Iterator[Callable[..., list[Any]]]:
    """Gives a `starmap` in which the calling thread takes its share, as that is quicker than waking another."""

    def quietly(function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        with np.errstate(all="ignore"):  # divergence gets an error of our own
            return function(*arguments)

    def run(function: Callable[..., Result], calls: list[tuple[Any, ...]]) -> list[Result]:
        handed = {at: pool.submit(quietly, function, call) for at, call in enumerate(calls) if at % threads}
        own = {at: quietly(function, call) for at, call in enumerate(calls) if at not in handed}
        return [own[at] if at in own else handed[at].result() for at in range(len(calls))]

    pool = ThreadPoolExecutor(max(threads - 1, 1), thread_name_prefix="w2vlite")
    try:
        yield run
    finally:
        pool.shutdown(cancel_futures=True)
