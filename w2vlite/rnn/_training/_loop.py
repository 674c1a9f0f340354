"""The training loop: batches, validation and the history."""

import dataclasses
import logging
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._support import Advance, meter, showing_progress, single_threaded_blas
from .._layers import BatchLoss, Gradient, Regularization, Runner, Tape, WeightedLayer, join_losses, run_serially
from ._averaging import SAMPLES_PER_EPOCH, AveragedWeights, copies
from ._optimizers import Optimizer, diverged
from ._threads import split_by_size, thread_runner
from ._validation import EarlyStopping, classification_scores

logger = logging.getLogger(__name__)

# However small its epochs, a run goes this many steps without improvement before it stops: most start on a plateau.
MIN_PATIENCE_STEPS = 200
MIN_EPOCHS, MAX_EPOCHS = 10, 300  # when they follow from `default_steps`


@dataclass(frozen=True, kw_only=True)
class TrainingTask:
    """A network together with its examples, which the loop knows by their numbers."""

    layers: Sequence[WeightedLayer]
    loss_of: Callable[[Tape, np.ndarray], BatchLoss]  # runs these examples; is called on several threads at once
    sizes: np.ndarray  # the tokens of each example
    target_counts: np.ndarray  # how many targets each example has; the loss is the mean over them
    training: np.ndarray
    held_out: np.ndarray
    regularization: Regularization
    data: Iterable[Any]  # arrays and lists that tell this task from another, for a checkpoint
    sample_weights: np.ndarray | None = None  # of each example
    is_ordered: bool = False  # whether each batch goes on from the one before
    is_bidirectional: bool = False  # whether nearly all the work is in a bidirectional layer

    def target_weights(self, examples: np.ndarray) -> np.ndarray | None:
        """Return the weight of each target of these examples."""
        return (
            None if self.sample_weights is None else self.sample_weights[examples].repeat(self.target_counts[examples])
        )


@dataclass(frozen=True)
class TrainingSettings:
    """An estimator's settings of training, checked."""

    epochs: int | None
    default_steps: int
    batch_size: int
    stopping: EarlyStopping
    monitor: str
    threads: int
    optimizer: Optimizer
    rng: np.random.Generator
    shows_progress: bool
    checkpoint: Any
    sorts_words: bool


class TrainingRun:
    """Trains a task's layers.

    They end with the averaged weights of the best epoch, or of the last without validation.
    """

    def __init__(self, task: TrainingTask, settings: TrainingSettings) -> None:
        self._task, self._settings = task, settings
        steps = math.ceil(len(task.training) / settings.batch_size)
        self._epochs = settings.epochs or min(max(math.ceil(settings.default_steps / steps), MIN_EPOCHS), MAX_EPOCHS)
        patience = max(settings.stopping.patience, math.ceil(MIN_PATIENCE_STEPS / steps))
        self._stopping = dataclasses.replace(settings.stopping, patience=patience)
        for layer in task.layers:
            settings.optimizer._start(layer)
        self._seed = int(settings.rng.integers(2**63))
        self.average = AveragedWeights(task.layers, None if len(task.held_out) else self._epochs)
        self.best_weights, self.history = self.average.means, list[dict[str, float]]()
        self.best_epoch = 0
        self.predicted_classes: Any = None  # the numbers of those that the best epoch predicted on held-out examples

    def train(self, after_epoch: Callable[[], None]) -> None:
        """Run the epochs that are left."""
        task, settings = self._task, self._settings
        title = f"Training, {'at most ' if len(task.held_out) else ''}{self._epochs} epochs"
        with (
            showing_progress(settings.shows_progress),
            meter(title, (self._epochs - len(self.history)) * len(task.training), " examples") as advance,
            single_threaded_blas(),
            thread_runner(settings.threads) as run,
        ):
            while len(self.history) < self._epochs and not self._stopping.should_stop:
                start, epoch = time.perf_counter(), len(self.history) + 1
                figures = self._train_epoch(np.random.default_rng([self._seed, epoch]), run, advance)
                if len(task.held_out):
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
        self.average.install(self.best_weights)

    def _train_epoch(self, rng: np.random.Generator, run: Runner, advance: Advance) -> dict[str, float]:
        task, settings = self._task, self._settings
        # A thread for each direction has half the weights to read, and the same work as the other whatever the lengths.
        by_direction = task.is_bidirectional and settings.threads % 2 == 0
        part_count, within_part = (settings.threads // 2, run) if by_direction else (settings.threads, run_serially)

        def differentiate(part: np.ndarray, scale: float, stream: np.random.Generator) -> tuple[float, list[Gradient]]:
            tape = Tape(stream, task.regularization, scale, task.target_weights(part), within_part)
            return task.loss_of(tape, part).loss, tape.backward()

        order = task.training if task.is_ordered else rng.permutation(task.training)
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
                self.average.sample()
            advance(len(batch))
        loss = total_loss / int(task.target_counts[order].sum())
        return {"loss": loss, "gradient_norm": sum(norms) / len(norms), "max_gradient_norm": max(norms)}

    def _validate(self, run: Runner) -> dict[str, float]:
        """Measure the mean weights on the held-out examples, and keep them if they are the best so far."""
        task = self._task
        parts = [task.held_out[part] for part in split_by_size(task.sizes[task.held_out], self._settings.threads)]
        no_dropout = Regularization(window=task.regularization.window)
        with self.average.swapped_for(self.average.means):
            results = run(
                task.loss_of, [(Tape(None, no_dropout, 1, task.target_weights(part)), part) for part in parts]
            )
        total, weights = join_losses(results), task.target_weights(np.concatenate(parts))
        weights = np.ones(task.target_counts[task.held_out].sum()) if weights is None else weights
        figures = {"loss": total.loss / float(weights.sum())}
        if not math.isfinite(figures["loss"]):
            raise diverged("held-out loss")
        if total.predicted is not None:
            figures |= classification_scores(total.predicted, total.targets, weights)
        score = 0 if self._settings.monitor == "loss" else figures[self._settings.monitor]
        if self._stopping.is_best(score, figures["loss"]):
            self.best_weights, self.best_epoch = copies(self.average.means), len(self.history) + 1
            if (predicted := total.predicted) is not None:
                self.predicted_classes = np.unique(predicted if predicted.ndim == 1 else predicted.nonzero()[1])
        return figures

    def saved(self) -> dict[str, Any]:
        """Return all that `restore` needs to go on after the last epoch, as plain data."""
        optimizer, layers = self._settings.optimizer, self._task.layers
        return {
            "seed": self._seed,
            "history": self.history,
            "stopping": dataclasses.asdict(self._stopping),
            "best_epoch": self.best_epoch,
            "predicted_classes": self.predicted_classes,
            "samples": self.average.samples,
            "steps": [optimizer._steps[layer] for layer in layers],
            "weights": [_by_name(layer, copies(blocks)) for layer, blocks in zip(layers, self._blocks(), strict=True)],
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Go on from what `saved` described."""
        optimizer, layers = self._settings.optimizer, self._task.layers
        self._seed, self.history, self._stopping = state["seed"], state["history"], EarlyStopping(**state["stopping"])
        self.predicted_classes, self.average.samples = state["predicted_classes"], state["samples"]
        self.best_epoch = state["best_epoch"]
        if len(self._task.held_out):
            self.best_weights = copies(self.average.means)
        optimizer._steps.update(zip(layers, state["steps"], strict=True))
        for layer, blocks, saved in zip(layers, self._blocks(), state["weights"], strict=True):
            for name, values in _by_name(layer, blocks).items():
                values[:] = saved[name]

    def _blocks(self) -> list[list[np.ndarray]]:
        """For each layer, return every array that is laid out like its weights."""
        moments, arrays = self._settings.optimizer._moments, (self._task.layers, self.average.means, self.best_weights)
        return [[layer._block, mean, best, *moments[layer]] for layer, mean, best in zip(*arrays, strict=True)]


def _by_name(layer: WeightedLayer, blocks: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Return the weights by name, as files hold them. That leaves the layout of a block free to change."""
    return {f"{at}.{name}": values for at, block in enumerate(blocks) for name, values in layer._named(block).items()}
