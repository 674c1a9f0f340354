"""What all layers share: how they keep weights, and what their two passes return."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._native.optimizer import merge_rows
from ...formats import Stored
from ._quantization import dequantize, quantize
from ._sequences import as_floats

# Like `itertools.starmap`, but returns a list, and may use several threads.
Runner = Callable[[Callable[..., Any], list[Any]], list[Any]]


def run_serially(function: Callable[..., Any], calls: list[Any]) -> list[Any]:
    """Make the calls one after another on the calling thread. This is the simplest `Runner`."""
    return [function(*call) for call in calls]


@dataclass(eq=False)
class Gradient:
    """The result of a layer's backward pass. Pass it to an optimiser, and pass its `inputs` to the layer before.

    For a recurrent layer, `state` is the gradient of the initial state. `step_norms` has an array (length, layers *
    directions) for each sequence, with the norm of the gradient of each hidden state.
    """

    __module__ = "w2vlite.rnn"

    layer: Any
    inputs: Any
    state: Any = None
    step_norms: Any = None
    _values: np.ndarray | None = None  # shaped like the layer's block of weights, unless `_rows` lists their rows
    _rows: np.ndarray | None = None

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """The gradients of the layer's weights, under their names."""
        if self._values is None:
            return {}
        if self._rows is None:
            return self.layer._named(self._values)
        block = np.zeros_like(self.layer._block)
        np.add.at(block, self._rows, self._values)
        return self.layer._named(block)


def group_by_layer(gradients: Iterable[Gradient]) -> dict[Any, list[Any]]:
    """Return the gradients of each layer that has weights."""
    groups: dict[Any, list[Any]] = {}
    for gradient in gradients:
        if gradient._values is not None:
            groups.setdefault(gradient.layer, []).append(gradient)
    return groups


def sum_gradients(layer: Any, parts: list[Any]) -> Gradient:
    """Sum the gradients of one layer's weights. For an embedding, the result lists each row once."""
    if parts[0]._rows is None:
        return Gradient(layer, None, _values=sum((part._values for part in parts[1:]), parts[0]._values))
    rows, values = merge_rows([(part._rows, part._values) for part in parts], np.empty(len(layer._block), np.uint64))
    return Gradient(layer, None, _values=values, _rows=rows)


@dataclass(eq=False)
class Trace:
    """The result of a layer's forward pass. `backward` takes the gradient of `outputs`, and returns a `Gradient`."""

    __module__ = "w2vlite.rnn"

    outputs: Any
    backward: Callable[..., Gradient]
    state: Any = None


class WeightedLayer(Stored):
    """Keeps all its weights in one block, so that clipping and an optimiser's step are single passes."""

    _block: np.ndarray
    _bits: int | None = None  # of each weight in a file, if they have been rounded to so few

    def _named(self, block: np.ndarray) -> dict[str, np.ndarray]:
        """Return views of a block, with PyTorch's names and shapes."""
        raise NotImplementedError

    def _settings(self) -> dict[str, Any]:
        """Return the constructor's arguments."""
        raise NotImplementedError

    @property
    def weights(self) -> dict[str, np.ndarray]:
        """The weights, with PyTorch's names and shapes. Writing into these arrays changes the layer."""
        return self._named(self._block)

    def set_weights(self, weights: Mapping[str, Any]) -> None:
        """Copy in all weights, from a dict of arrays or from the `state_dict()` of the matching PyTorch module."""
        own = self.weights
        if set(weights) != set(own):
            raise ValueError(f"expected the weights {list(own)}, not {list(weights)}")
        arrays = {name: w.detach().cpu().float() if hasattr(w, "detach") else w for name, w in weights.items()}
        checked = {name: as_floats(name, arrays[name], own[name].shape).copy() for name in own}
        for name, values in checked.items():
            own[name][:] = values

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self._settings().items())})"

    def _saved_state(self) -> dict[str, Any]:
        # Files hold the weights by name, which leaves the block's layout free to change.
        attributes = {name: value for name, value in vars(self).items() if name != "_block"}
        weights = {
            name: quantize(values, self._bits) if self._bits else values for name, values in self.weights.items()
        }
        return {**attributes, "weights": weights}

    def _restore(self, state: dict[str, Any]) -> None:
        vars(self).update({name: value for name, value in state.items() if name != "weights"})
        self._block = aligned_zeros(self._block_shape())
        self.set_weights({name: dequantize(**each) if self._bits else each for name, each in state["weights"].items()})

    def _quantized(self, bits: int | None) -> Any:
        """Return a copy whose weights are rounded to this many bits, or with None are free to take any value again."""
        vars(marked := object.__new__(type(self))).update(vars(self), _bits=bits)
        return copy.deepcopy(marked)

    def _block_shape(self) -> tuple[int, int]:
        raise NotImplementedError


def aligned_zeros(shape: tuple[int, int]) -> np.ndarray:
    """Return a float32 array that starts on a cache line."""
    size = math.prod(shape)
    room = np.zeros(size + 16, np.float32)
    start = -room.ctypes.data % 64 // 4
    return room[start : start + size].reshape(shape)


def xavier(rng: np.random.Generator, shape: tuple[int, ...], fan_in: int, fan_out: int) -> np.ndarray:
    """Draw Xavier (Glorot) uniform weights, which keep the variances of activations and gradients alike."""
    limit = math.sqrt(6 / (fan_in + fan_out))
    return rng.uniform(-limit, limit, shape)
