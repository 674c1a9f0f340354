"""A running mean of the weights, which predicts better than the weights of any one step."""

import contextlib
from collections.abc import Iterator, Sequence

import numpy as np

from ._layer import WeightedLayer

# The mean looks back over about one epoch. A sample at every step would cost a pass over the whole embedding table.
SAMPLES_PER_EPOCH = 8
_NEWEST_SHARE = 0.15


class AveragedWeights:
    """The layers go on training with their own weights, and have the means only when asked."""

    def __init__(self, layers: Sequence[WeightedLayer], fixed_epochs: int | None) -> None:
        # A run that is cut short is still learning fast at its end, where a long mean would lag behind.
        self._newest_share = max(_NEWEST_SHARE, 1 / fixed_epochs if fixed_epochs else 0)
        self._blocks, self._samples = [layer._block for layer in layers], 0
        self._means = self._kept = [block.copy() for block in self._blocks]

    def sample(self) -> None:
        """Take in the present weights. The first samples count more, so that the random start is soon forgotten."""
        self._samples += 1
        for mean, block in zip(self._means, self._blocks, strict=True):
            mean -= block  # in place, as a table may be large
            mean *= 1 - max(self._newest_share, 2 / (self._samples + 1))
            mean += block

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Put the means into the layers for a while."""
        own = [block.copy() for block in self._blocks]
        self._install(self._means)
        yield
        self._install(own)

    def keep(self) -> None:
        """Make the present means the result, rather than the final ones."""
        self._kept = [mean.copy() for mean in self._means]

    def finish(self) -> None:
        """Put the result into the layers for good."""
        self._install(self._kept)

    def _install(self, blocks: list[np.ndarray]) -> None:
        for block, values in zip(self._blocks, blocks, strict=True):
            block[:] = values
