"""The optimisers, which turn gradients into new weights."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._native import networks as native
from .._support import fraction, real_number
from ._layers import Embedding, Gradient, Runner, WeightedLayer, run_serially

# A step on fewer weights would not repay waking other threads.
MIN_SHARED_WEIGHTS = 500_000


class Optimizer:
    """The base of the optimisers. An embedding's rows and their moments change only in the steps that use them."""

    _moment_count: int
    _embedding_rate: float | None = None  # if embeddings have a learning rate of their own

    def __init__(self, learning_rate: float, clip_norm: float | None) -> None:
        self.learning_rate = real_number("learning_rate", learning_rate, 0)
        if clip_norm is not None and real_number("clip_norm", clip_norm) <= 0:
            raise ValueError(f"clip_norm must be above 0, or None for no clipping, not {clip_norm}")
        self.clip_norm = clip_norm
        self._moments: dict[WeightedLayer, np.ndarray] = {}
        self._steps: dict[WeightedLayer, int] = {}

    def step(self, gradients: Iterable[Gradient]) -> float:
        """Update the layers that these gradients belong to, and return their global norm before clipping.

        Several gradients of one layer are summed. If the norm is not finite, no weight changes.
        """
        return self._step(gradients, 1, run_serially)

    def _step(self, gradients: Iterable[Gradient], threads: int, run: Runner) -> float:
        by_layer = group_by_layer(gradients)
        if sum(parts[0]._values.size for parts in by_layer.values()) < MIN_SHARED_WEIGHTS:
            threads = 1

        def add_up(share: int) -> tuple[list[Any], float]:
            totals = sum_gradients(by_layer, share, threads)
            return totals, sum(native.sum_squares(total._values) for total in totals)

        def update(totals: list[Any]) -> None:
            for total in totals:
                own_rate = self._embedding_rate if isinstance(total.layer, Embedding) else None
                self._update(total.layer, total._rows, total._values, scale, own_rate or self.learning_rate)

        shares = run(add_up, [(share,) for share in range(threads)])
        norm = math.sqrt(sum(squares for _, squares in shares))
        if not math.isfinite(norm):
            raise diverged("gradient")
        scale = self.clip_norm / norm if self.clip_norm and norm > self.clip_norm else 1.0
        for layer in by_layer:
            self._start(layer)
            self._steps[layer] += 1
        run(update, [(totals,) for totals, _ in shares])
        return norm

    def _start(self, layer: WeightedLayer) -> None:
        if layer not in self._moments:
            self._moments[layer] = np.zeros((self._moment_count, *layer._block.shape), np.float32)
            self._steps[layer] = 0

    def _update(self, layer: WeightedLayer, rows: np.ndarray, values: np.ndarray, scale: float, rate: float) -> None:
        raise NotImplementedError


class SGD(Optimizer):
    """Gradient descent with momentum.

    Args:
        learning_rate: The size of a step.
        momentum: The share of the previous step that is added to each new one.
        clip_norm: Gradients are scaled down to this global norm. None turns clipping off.
    """

    _moment_count = 1

    def __init__(self, learning_rate: float = 0.1, momentum: float = 0.9, *, clip_norm: float | None = None) -> None:
        super().__init__(learning_rate, clip_norm)
        self.momentum = fraction("momentum", momentum)

    def _update(self, layer: WeightedLayer, rows: np.ndarray, values: np.ndarray, scale: float, rate: float) -> None:
        native.sgd(layer._block, self._moments[layer], rows, values, scale, rate, self.momentum)


class Adam(Optimizer):
    """The Adam optimiser (Kingma and Ba).

    Args:
        learning_rate: The size of a step.
        betas: The decay rates of the running means of the gradient and of its square.
        eps: A small number that is added to the denominator, to avoid dividing by 0.
        clip_norm: Gradients are scaled down to this global norm. None turns clipping off.
    """

    _moment_count = 2

    def __init__(
        self,
        learning_rate: float = 0.001,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        *,
        clip_norm: float | None = None,
    ) -> None:
        super().__init__(learning_rate, clip_norm)
        first, second = betas
        self.betas = fraction("betas[0]", first), fraction("betas[1]", second)
        self.eps = real_number("eps", eps, 1e-30)

    def _update(self, layer: WeightedLayer, rows: np.ndarray, values: np.ndarray, scale: float, rate: float) -> None:
        moments, step = self._moments[layer], self._steps[layer]
        native.adam(layer._block, moments, rows, values, scale, rate, *self.betas, self.eps, step)


def diverged(what: str) -> FloatingPointError:
    return FloatingPointError(
        f"the {what} is no longer finite; lower learning_rate, set a lower clip_norm, or look for NaN in the inputs"
    )


def group_by_layer(gradients: Iterable[Gradient]) -> dict[Any, list[Any]]:
    """Return the gradients of each layer that has weights."""
    groups: dict[Any, list[Any]] = {}
    for gradient in gradients:
        if gradient._values is not None:
            groups.setdefault(gradient.layer, []).append(gradient)
    return groups


def sum_gradients(by_layer: dict[Any, list[Any]], share: int = 0, shares: int = 1) -> list[Any]:
    """Return each layer's total, which lists no row twice, for one of `shares` threads. The first gets embeddings."""
    totals = []
    for layer, parts in by_layer.items():
        height = len(layer._block)
        if not isinstance(layer, Embedding):
            start, stop = share * height // shares, (share + 1) * height // shares
            first, *others = (part._values[start:stop] for part in parts)
            rows = np.arange(start, stop, dtype=np.int64)
            totals.append(Gradient(layer, None, _values=sum(others, first), _rows=rows))
        elif share == 0:
            rows, values = native.merge_rows([(each._rows, each._values) for each in parts], np.empty(height, "u8"))
            totals.append(Gradient(layer, None, _values=values, _rows=rows))
    return totals
