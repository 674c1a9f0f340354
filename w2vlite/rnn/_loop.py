"""The loop over epochs and batches that trains every network, with its validation and its threads."""

import contextlib
import copy
import dataclasses
import logging
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._native.networks import this_thread, update_mean
from .._support import Advance, ThreadPool, meter, result_of, showing_progress, single_threaded_blas
from ..formats import CheckpointFile
from ._layers import Composite, Gradient, Runner, run_serially
from ._optimizers import Optimizer, diverged
from ._tape import BatchLoss, Regularization, Tape, join_losses

MONITORS = ("accuracy", "loss", "macro_f1")
# How often the weights are added to their running mean. Each sample costs a pass over the whole embedding table.
SAMPLES_PER_EPOCH = 8
_NEWEST_SHARE = 0.15  # the least weight of a new sample in that mean
# However small its epochs, a run goes this many steps without improvement before it stops: most start on a plateau.
MIN_PATIENCE_STEPS = 200
MIN_EPOCHS, MAX_EPOCHS = 10, 300  # when they follow from `default_steps`
# A part of a batch has at most about this many tokens, unless one example has more. That bounds its memory and time.
MAX_PART_TOKENS = 4096
# A thread takes a part only if it has this many tokens. Fewer would not repay waking it and summing its gradient.
MIN_PART_TOKENS = 64

logger = logging.getLogger(__name__)


def classification_scores(predicted: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> dict[str, float]:
    """Return the accuracy and the macro-F1, as scikit-learn defines them. The arguments are as in `BatchLoss`.

    Its own functions spend milliseconds on checks, which is as long as a whole epoch of a small fit.
    """
    if targets.ndim == 2:
        is_right = (predicted == targets).all(axis=1)
        hits, answered, true = (weights @ each for each in (predicted & targets, predicted, targets))
    else:
        is_right, size = predicted == targets, max(predicted.max(), targets.max()) + 1
        counted = (targets, weights * is_right), (predicted, weights), (targets, weights)
        hits, answered, true = (np.bincount(classes, amounts, size) for classes, amounts in counted)
    occurs = answered + true > 0
    f1 = 2 * hits[occurs] / (answered + true)[occurs]
    return {"accuracy": float(np.average(is_right, weights=weights)), "macro_f1": float(f1.mean() if len(f1) else 0)}


def _weights_of(targets: np.ndarray, class_weights: np.ndarray) -> np.ndarray:
    """Return the weight of each target's class. Of several labels the heaviest counts, and a text without any has 1."""
    if targets.ndim == 1:
        return class_weights[targets]
    return np.array([class_weights[row].max() if row.any() else 1 for row in targets])


@dataclass
class EarlyStopping:
    """Watches both a score and the loss, because a score can keep rising after confident mistakes raise the loss."""

    patience: int
    min_improvement: float  # a smaller fall of the loss is no reason to go on
    min_score_gain: float = 0  # nor is a smaller rise of the score
    best: tuple[float, float] = (-math.inf, -math.inf)
    loss_to_beat: float = math.inf
    idle_epochs: int = 0

    def is_best(self, score: float, loss: float) -> bool:
        """Take in an epoch's results, and say whether they are the best so far. The loss breaks a tie."""
        earlier, self.best = self.best, max(self.best, (score, -loss))
        has_fallen = loss < self.loss_to_beat
        if has_fallen:
            self.loss_to_beat = loss - self.min_improvement
        has_improved = has_fallen or (score - self.min_score_gain, -loss - self.min_improvement) > earlier
        self.idle_epochs = 0 if has_improved else self.idle_epochs + 1
        return self.best > earlier

    @property
    def should_stop(self) -> bool:
        return self.idle_epochs >= self.patience


class Partition(NamedTuple):
    """The numbers of the examples for training and for validation, and any weight of each example."""

    training: np.ndarray
    held_out: np.ndarray
    weights: np.ndarray | None = None


@dataclass(frozen=True)
class TrainingTask:
    """A network together with its examples, which the loop knows by their numbers."""

    network: Composite
    loss_of: Callable[[Tape, np.ndarray], BatchLoss]  # runs these examples; is called on several threads at once
    partition: Partition
    data: Iterable[Any]  # arrays and lists that tell this task from another, for a checkpoint
    sizes: np.ndarray  # the tokens of each example
    target_counts: np.ndarray  # how many targets each example has; the loss is the mean over them
    is_ordered: bool = False  # whether each batch goes on from the one before
    class_weights: np.ndarray | None = None

    def target_weights(self, examples: np.ndarray) -> np.ndarray | None:
        weights = self.partition.weights
        return None if weights is None else weights[examples].repeat(self.target_counts[examples])


@dataclass(frozen=True)
class TrainingSettings:
    """An estimator's training settings, after they have been checked."""

    epochs: int | None
    default_steps: int
    batch_size: int
    stopping: EarlyStopping
    monitor: str
    threads: int
    optimizer: Optimizer
    rng: np.random.Generator
    regularization: Regularization
    shows_progress: bool
    threads_by_direction: bool  # whether nearly all the work is in a bidirectional layer
    checkpoint: CheckpointFile | None
    record: dict[str, Any]  # what the checkpoint remembers of this fit
    sorts_words: bool  # whether words are numbered by their counts, or else in the order that 0.2.0 gave them
    avoids_learned: bool  # whether a warm start keeps examples that were learned before out of the validation set


class TrainingRun:
    """Trains a network, and keeps a running mean of its weights, which predicts better than those of any one step.

    It ends with the mean of the best epoch, or of the last without validation.
    """

    def __init__(self, task: TrainingTask, settings: TrainingSettings) -> None:
        self._task, self._settings, self._layers = task, settings, task.network.layers
        self._training, self._held_out, _ = task.partition
        steps = math.ceil(len(self._training) / settings.batch_size)
        self._epochs = settings.epochs or min(max(math.ceil(settings.default_steps / steps), MIN_EPOCHS), MAX_EPOCHS)
        patience = max(settings.stopping.patience, math.ceil(MIN_PATIENCE_STEPS / steps))
        self._stopping = dataclasses.replace(settings.stopping, patience=patience)
        for layer in self._layers:
            settings.optimizer._start(layer)
        self._seed = int(settings.rng.integers(2**63))
        # A run that is cut short is still learning fast at its end, where a long mean would lag behind.
        self._newest_share = max(_NEWEST_SHARE, 0 if len(self._held_out) else 1 / self._epochs)
        self._means, self._samples = [layer._block.copy() for layer in self._layers], 0
        self.best_weights, self.best_epoch = self._means, 0
        self.history: list[dict[str, float]] = []
        self.predicted_classes: Any = None  # the numbers of those that the best epoch predicted on held-out examples

    def train(self, after_epoch: Callable[[], None]) -> None:
        """Run the epochs that are left."""
        settings = self._settings
        title = f"Training, {'at most ' if len(self._held_out) else ''}{self._epochs} epochs"
        with (
            showing_progress(settings.shows_progress),
            meter(title, (self._epochs - len(self.history)) * len(self._training), " examples") as advance,
            single_threaded_blas(),
            thread_runner(settings.threads) as run,
        ):
            while len(self.history) < self._epochs and not self._stopping.should_stop:
                start, epoch = time.perf_counter(), len(self.history) + 1
                figures = self._train_epoch(np.random.default_rng([self._seed, epoch]), run, advance)
                if len(self._held_out):
                    figures |= {f"held_out_{name}": value for name, value in self._validate(run).items()}
                else:
                    self.best_epoch = epoch
                self.history.append({"epoch": epoch, **figures, "seconds": time.perf_counter() - start})
                logger.info(", ".join(f"{name} {value:.4g}" for name, value in self.history[-1].items()))
                after_epoch()

    def finish(self) -> None:
        """Put the best weights into the layers."""
        if not all(np.isfinite(weights).all() for weights in self.best_weights):
            raise diverged("network")
        self._install(self.best_weights)

    @contextlib.contextmanager
    def swapped_for(self, weights: list[np.ndarray]) -> Iterator[None]:
        """Put other weights into the layers for a while."""
        own = [layer._block.copy() for layer in self._layers]
        self._install(weights)
        yield
        self._install(own)

    def _install(self, weights: list[np.ndarray]) -> None:
        for layer, values in zip(self._layers, weights, strict=True):
            layer._block[:] = values

    def _train_epoch(self, rng: np.random.Generator, run: Runner, advance: Advance) -> dict[str, float]:
        task, settings = self._task, self._settings
        # A thread for each direction has half the weights to read, and the same work as the other whatever the lengths.
        by_direction = settings.threads_by_direction and settings.threads % 2 == 0
        part_count, within_part = (settings.threads // 2, run) if by_direction else (settings.threads, run_serially)

        def differentiate(part: np.ndarray, scale: float, stream: np.random.Generator) -> tuple[float, list[Gradient]]:
            tape = Tape(stream, settings.regularization, scale, task.target_weights(part), within_part)
            return task.loss_of(tape, part).loss, tape.backward()

        order = self._training if task.is_ordered else rng.permutation(self._training)
        total_loss, norms, streams = 0.0, [], list[np.random.Generator]()
        starts = range(0, len(order), settings.batch_size)
        sampled = starts[:: -math.ceil(len(starts) / SAMPLES_PER_EPOCH)]
        for start in starts:
            batch = order[start : start + settings.batch_size]
            parts = [batch[part] for part in split_by_size(task.sizes[batch], part_count)]
            if len(parts) > len(streams):  # one each, so that timing decides nothing
                streams += rng.spawn(len(parts) - len(streams))
            scale = 1 / max(int(task.target_counts[batch].sum()), 1)
            results = run(differentiate, [(part, scale, stream) for part, stream in zip(parts, streams, strict=False)])
            total_loss += sum(loss for loss, _ in results)
            if not math.isfinite(total_loss):
                raise diverged("loss")
            gradients = [gradient for _, of_part in results for gradient in of_part]
            norms.append(settings.optimizer._step(gradients, settings.threads, run))
            if start in sampled:
                self._samples += 1  # Early samples count more, so that the random start is soon forgotten.
                for mean, layer in zip(self._means, self._layers, strict=True):
                    update_mean(mean, layer._block, max(self._newest_share, 2 / (self._samples + 1)))
            advance(len(batch))
        loss = total_loss / int(task.target_counts[order].sum())
        return {"loss": loss, "gradient_norm": sum(norms) / len(norms), "max_gradient_norm": max(norms)}

    def _validate(self, run: Runner) -> dict[str, float]:
        """Measure the mean weights on the held-out examples, and keep them if they are the best so far."""
        task, settings = self._task, self._settings
        parts = [self._held_out[part] for part in split_by_size(task.sizes[self._held_out], settings.threads)]
        no_dropout = Regularization(window=settings.regularization.window)
        with self.swapped_for(self._means):
            tapes = [Tape(None, no_dropout, 1, task.target_weights(part)) for part in parts]
            results = run(task.loss_of, list(zip(tapes, parts, strict=True)))
        total, weights = join_losses(results), task.target_weights(np.concatenate(parts))
        weights = np.ones(task.target_counts[self._held_out].sum()) if weights is None else weights
        figures = {"loss": total.loss / float(weights.sum())}
        if not math.isfinite(figures["loss"]):
            raise diverged("held-out loss")
        if total.predicted is not None:
            figures |= classification_scores(total.predicted, total.targets, weights)
        score = 0 if settings.monitor == "loss" else figures[settings.monitor]
        if task.class_weights is not None:
            weights = weights * _weights_of(total.targets, task.class_weights)
            if weights.any():
                weighted = classification_scores(total.predicted, total.targets, weights)["accuracy"]
                figures["weighted_accuracy"] = weighted
                score = weighted if settings.monitor == "accuracy" else score
        if self._stopping.is_best(score, figures["loss"]):
            self.best_weights, self.best_epoch = copy.deepcopy(self._means), len(self.history) + 1
            if (predicted := total.predicted) is not None:
                self.predicted_classes = np.unique(predicted if predicted.ndim == 1 else predicted.nonzero()[1])
        return figures

    def saved(self) -> dict[str, Any]:
        """Return all that `restore` needs to go on after the last epoch, as plain data."""
        return {
            "seed": self._seed,
            "history": self.history,
            "stopping": dataclasses.asdict(self._stopping),
            "best_epoch": self.best_epoch,
            "predicted_classes": self.predicted_classes,
            "samples": self._samples,
            "steps": [self._settings.optimizer._steps[layer] for layer in self._layers],
            "weights": copy.deepcopy(self._arrays()),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._seed, self.history, self._stopping = state["seed"], state["history"], EarlyStopping(**state["stopping"])
        self.predicted_classes, self._samples = state["predicted_classes"], state["samples"]
        self.best_epoch = state["best_epoch"]
        if len(self._held_out):
            self.best_weights = copy.deepcopy(self._means)
        self._settings.optimizer._steps.update(zip(self._layers, state["steps"], strict=True))
        for arrays, saved in zip(self._arrays(), state["weights"], strict=True):
            for name, values in arrays.items():
                values[:] = saved[name]

    def _arrays(self) -> list[dict[str, np.ndarray]]:
        """Return each layer's weights, means and moments by name, which leaves a block's layout free to change."""
        arrays = []
        for layer, mean, best in zip(self._layers, self._means, self.best_weights, strict=True):
            named = map(layer._named, [layer._block, mean, best, *self._settings.optimizer._moments[layer]])
            arrays.append({f"{at}.{name}": values for at, each in enumerate(named) for name, values in each.items()})
        return arrays


def split_by_size(sizes: np.ndarray, threads: int) -> list[np.ndarray]:
    """Return the places of these sizes, dealt into parts of about equal work."""
    tokens = int(sizes.sum())
    busy = max(1, min(threads, tokens // MIN_PART_TOKENS))
    count = min(len(sizes), busy * math.ceil(max(tokens, 1) / (busy * MAX_PART_TOKENS)))
    longest_first, lap = np.argsort(-sizes, kind="stable"), 2 * count
    # The examples are dealt back and forth, or the first part would always get the longest.
    return [np.concatenate([longest_first[hand::lap], longest_first[lap - 1 - hand :: lap]]) for hand in range(count)]


@contextlib.contextmanager
def thread_runner(threads: int) -> Iterator[Runner]:
    """Yield a `Runner` with this many threads. The caller's thread is one of them, which saves waking another.

    NumPy gives no warnings meanwhile, because divergence gets an error of our own.
    """

    def on_a_worker(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        this_thread.is_abandoned = abandoned.is_set
        with np.errstate(all="ignore"):
            return function(*arguments)

    def run(function: Callable[..., Any], calls: list[tuple[Any, ...]]) -> list[Any]:
        if threads == 1 or len(calls) < 2:
            return run_serially(function, calls)
        handed = [pool.submit(on_a_worker, function, call) for call in calls[1:]]
        own = {0: function(*calls[0])}
        # Taking back what no worker has begun also means that calls can nest without waiting for each other.
        for at in range(len(handed), 0, -1):
            if handed[at - 1].cancel():
                own[at] = function(*calls[at])
        return [own[at] if at in own else result_of(handed[at - 1]) for at in range(len(calls))]

    pool, abandoned = ThreadPool(max(threads - 1, 1)), threading.Event()
    try:
        with np.errstate(all="ignore"):
            yield run
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def map_in_parts(
    function: Callable[[list[Any]], Any], examples: Sequence[Any], threads: int, sizes: Any = None
) -> list[Any]:
    """Return a result for each example, from a function that takes several. `sizes` default to their lengths."""
    parts = split_by_size(np.fromiter(map(len, examples) if sizes is None else sizes, np.int64), threads)
    with single_threaded_blas(len(parts) > 1 and threads > 1), thread_runner(threads) as run:
        answers = run(function, [([examples[at] for at in part],) for part in parts])
    results: list[Any] = [None] * len(examples)
    for part, answer in zip(parts, answers, strict=True):
        for at, result in zip(part, answer, strict=True):
            results[at] = result
    return results
