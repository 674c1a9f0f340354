"""What all the networks' estimators share."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .._estimators import Configured
from .._support import check_workers, fraction, one_of, thread_count, whole_number
from ..formats import Stored
from ._optimizers import SGD, Adam, Optimizer
from ._recurrent import CELLS, Recurrent
from ._training import Schedule

# A smaller sample would choose the epoch by chance.
FEWEST_HELD_OUT = 10

SHARED_SETTINGS = """
The settings of every estimator:
    cell: "lstm", "gru", or "rnn" for the plain cell.
    hidden_size: The size of each direction's state.
    num_layers: How many recurrent layers are stacked.
    dropout: The share of values dropped in training, from word vectors and from each recurrent layer's outputs.
    optimizer: "adam", or "sgd" with a momentum of 0.9.
    learning_rate: If None, 0.002 for Adam and 0.1 for SGD.
    clip_norm: The largest global norm of a step's gradient, or None.
    batch_size: The sequences in each step.
    epochs: The most passes over the data. None means as many as make 3,000 steps, but from 10 to 300.
    validation_fraction: The share of the data held out for early stopping. With 0, or if that comes to fewer
        than 10 examples, all data trains for all epochs.
    patience: The epochs without a better held-out result after which training stops.
    workers: The most threads to use; -1 for all cores.
    seed: With the same number of threads on the same processor, a seed gives the same bits. None varies.
    progress: Whether training shows a bar, with its speed and the time left.

After `fit`, `history_` has each epoch's loss, gradient norms, held-out figures and seconds.
"""


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(Configured, Stored):
    """The settings of a network and of its training."""

    cell: str = "lstm"
    hidden_size: int = 128
    num_layers: int = 1
    dropout: float = 0.0
    optimizer: str = "adam"
    learning_rate: float | None = None
    clip_norm: float | None = 5.0
    batch_size: int = 32
    epochs: int | None = None
    validation_fraction: float = 0.1
    patience: int = 4
    workers: int = -1
    seed: int | None = None
    progress: bool = False

    # Its `saved()` gives plain data and public layers, as files and pickles must not name anything private.
    _network_class: ClassVar[Any]
    _least_gain: ClassVar[float] = 1e-3

    _shared_settings = SHARED_SETTINGS

    def __sklearn_is_fitted__(self) -> bool:
        return "history_" in vars(self)

    def _threads(self) -> int:
        return thread_count(check_workers(self.workers))

    def _schedule(self) -> Schedule:
        """Checks the settings of training, so it comes first in `fit`."""
        for name in ("validation_fraction", "dropout"):
            fraction(name, getattr(self, name))
        return Schedule(
            epochs=None if self.epochs is None else whole_number("epochs", self.epochs, 1),
            batch_size=whole_number("batch_size", self.batch_size, 1),
            patience=whole_number("patience", self.patience, 1),
            least_gain=self._least_gain,
            threads=self._threads(),
            optimizer=self._new_optimizer(),
            rng=new_rng(self.seed),
            shows_progress=self.progress,
        )

    def _new_optimizer(self) -> Optimizer:
        kind, rate = {"adam": (Adam, 0.002), "sgd": (SGD, 0.1)}[one_of("optimizer", self.optimizer, ("adam", "sgd"))]
        return kind(rate if self.learning_rate is None else self.learning_rate, clip_norm=self.clip_norm)

    def _new_recurrent(self, width: int, rng: np.random.Generator, **changes: Any) -> Recurrent:
        settings: dict[str, Any] = {name: getattr(self, name) for name in ("hidden_size", "num_layers", "dropout")}
        return CELLS[one_of("cell", self.cell, CELLS)](width, **settings | changes, seed=rng)

    def _hold_out(self, classes: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The examples to train on, and those held out: the same share of each class, but never a whole class."""
        shuffled, counts = rng.permutation(len(classes)), np.bincount(classes)
        by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
        ranks = np.arange(len(classes)) - np.repeat(np.cumsum(counts) - counts, counts)
        is_held = ranks < np.repeat(np.minimum(np.round(self.validation_fraction * counts), counts - 1), counts)
        is_held &= is_held.sum() >= FEWEST_HELD_OUT
        return by_class[~is_held], by_class[is_held]

    def _hold_out_end(self, count: int, rounds_up: bool = False) -> int:
        """How many of the targets along a stream train. If it `rounds_up`, it holds out as many as are of use."""
        held = min(round(self.validation_fraction * count), count - 1)
        if rounds_up and self.validation_fraction and count >= 4 * FEWEST_HELD_OUT:
            held = max(held, FEWEST_HELD_OUT)
        return count - held * (held >= FEWEST_HELD_OUT)

    def _saved_state(self) -> dict[str, Any]:
        state = dict(vars(self))
        if network := state.pop("_network", None):
            state["network"] = network.saved()
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name != "network"})
        if parts := state.get("network"):
            vars(self)["_network"] = self._network_class.from_saved(parts)


def new_rng(seed: Any) -> np.random.Generator:
    """A generator for a `seed` setting."""
    return np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))
