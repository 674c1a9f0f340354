"""scikit-learn's estimator contract, without scikit-learn, and the settings that all our estimators share."""

import inspect
from typing import Any, TypeVar

import numpy as np

from ..utils._checks import check_workers, fraction, one_of, whole_number
from ..utils._threads import thread_count
from ._optimizers import SGD, Adam, Optimizer
from ._storage import Stored
from ._training import Schedule

Self = TypeVar("Self", bound="Estimator")


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`."""

    __module__ = "w2vlite.rnn"


class Estimator(Stored):
    """The constructor only stores settings; `fit` checks them, and sets the attributes that end in an underscore."""

    optimizer: str
    learning_rate: float | None
    clip_norm: float | None
    epochs: int
    batch_size: int
    patience: int
    validation_fraction: float
    workers: int
    seed: int | None

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings. None of them is an estimator, so `deep` has nothing to add."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self: Self, **settings: Any) -> Self:
        """Change settings, for the next `fit`."""
        if unknown := settings.keys() - self._defaults().keys():
            raise ValueError(f"{type(self).__name__} has no setting {min(unknown)!r}; it has {list(self._defaults())}")
        vars(self).update(settings)
        return self

    def __repr__(self) -> str:
        shown = {
            name: repr(value) if isinstance(value, str) else str(value) for name, value in self.get_params().items()
        }
        changed = [
            f"{name}={shown[name]}" for name, default in self._defaults().items() if shown[name] != repr(default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return "history_" in vars(self)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} has not been trained; call fit first")

    def _threads(self) -> int:
        return thread_count(check_workers(self.workers))

    def _schedule(self) -> Schedule:
        fraction("validation_fraction", self.validation_fraction)
        counts = {name: whole_number(name, getattr(self, name), 1) for name in ("epochs", "batch_size", "patience")}
        return Schedule(**counts, threads=self._threads())

    def _new_optimizer(self) -> Optimizer:
        kind, rate = {"adam": (Adam, 0.002), "sgd": (SGD, 0.1)}[one_of("optimizer", self.optimizer, ("adam", "sgd"))]
        return kind(rate if self.learning_rate is None else self.learning_rate, clip_norm=self.clip_norm)

    def _new_rng(self) -> np.random.Generator:
        return np.random.default_rng(None if self.seed is None else whole_number("seed", self.seed, 0))
