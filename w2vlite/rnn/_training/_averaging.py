"""A running mean of the weights, which predicts better than the weights of any one step."""

import contextlib
from collections.abc import Iterator, Sequence

import numpy as np

from ..._native.optimizer import update_mean
from .._layers import WeightedLayer

# The mean looks back over about one epoch. A sample at every step would cost a pass over the whole embedding table.
SAMPLES_PER_EPOCH = 8
_NEWEST_SHARE = 0.15


class AveragedWeights:
    """The layers go on training with their own weights, while `means` follows them."""

    def __init__(self, layers: Sequence[WeightedLayer], fixed_epochs: int | None) -> None:
        # A run that is cut short is still learning fast at its end, where a long mean would lag behind.
        self._newest_share = max(_NEWEST_SHARE, 1 / fixed_epochs if fixed_epochs else 0)
        self.blocks, self.samples = [layer._block for layer in layers], 0
        self.means = copies(self.blocks)

    def sample(self) -> None:
        """Add the current weights to the mean. Early samples count more, so that the random start is soon forgotten."""
        self.samples += 1
        for mean, block in zip(self.means, self.blocks, strict=True):
            update_mean(mean, block, max(self._newest_share, 2 / (self.samples + 1)))

    @contextlib.contextmanager
    def swapped_for(self, weights: list[np.ndarray]) -> Iterator[None]:
        """Put other weights into the layers for a while."""
        own = copies(self.blocks)
        self.install(weights)
        yield
        self.install(own)

    def install(self, weights: list[np.ndarray]) -> None:
        """Put these weights into the layers."""
        for block, values in zip(self.blocks, weights, strict=True):
            block[:] = values


def copies(arrays: list[np.ndarray]) -> list[np.ndarray]:
    """Copy each array."""
    return [array.copy() for array in arrays]
