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
        """The "loss" and any other measures, without dropout."""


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
    """Train, and return each epoch's figures. With `held_out` examples, end on the weights that did best on them."""
    history: list[dict[str, float]] = []
    steps = math.ceil(len(examples) / schedule.batch_size)
    patience, best = max(schedule.patience, math.ceil(PATIENT_STEPS / steps)), _Best(task.layers)
    with single_threaded_blas(), sharing_work(schedule.threads) as run:
        for epoch in range(1, schedule.epochs + 1):
            start = time.perf_counter()
            figures = _train_epoch(task, rng.permutation(examples), optimizer, schedule, rng, run)
            if len(held_out):
                figures.update({f"held_out_{name}": value for name, value in task.evaluate(held_out).items()})
                best.consider(epoch, figures["held_out_loss"])
            history.append({"epoch": epoch, **figures, "seconds": time.perf_counter() - start})
            logger.info(", ".join(f"{name} {value:.4g}" for name, value in history[-1].items()))
            if len(held_out) and epoch - best.epoch >= patience:
                break
    best.restore()
    if not all(np.isfinite(layer._block).all() for layer in task.layers):
        raise diverged("network")
    return history


def _train_epoch(
    task: Task,
    order: np.ndarray,
    optimizer: Optimizer,
    schedule: Schedule,
    rng: np.random.Generator,
    run: Callable[..., list[Any]],
) -> dict[str, float]:
    total_loss, norms, streams = 0.0, [], list[np.random.Generator]()
    for start in range(0, len(order), schedule.batch_size):
        batch = order[start : start + schedule.batch_size]
        parts = [batch[part] for part in divide(task.sizes[batch], schedule.threads)]
        streams += rng.spawn(max(len(parts) - len(streams), 0))  # one for each part, so that timing decides nothing
        results = run(task.differentiate, [(part, batch, stream) for part, stream in zip(parts, streams, strict=False)])
        if not math.isfinite(loss := sum(share for share, _ in results)):
            raise diverged("loss")
        total_loss += loss * len(batch)
        norms.append(optimizer.step(gradient for _, gradients in results for gradient in gradients))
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


class _Best:
    """The weights of the epoch with the lowest held-out loss."""

    def __init__(self, layers: Sequence[WeightedLayer]) -> None:
        self._layers, self._blocks, self._loss, self.epoch = layers, list[np.ndarray](), math.inf, 0

    def consider(self, epoch: int, loss: float) -> None:
        if not math.isfinite(loss):
            raise diverged("held-out loss")
        if loss < self._loss:
            self._blocks, self._loss, self.epoch = [layer._block.copy() for layer in self._layers], loss, epoch

    def restore(self) -> None:
        for layer, block in zip(self._layers, self._blocks, strict=False):
            layer._block[:] = block
