"""The recurrent layers: stacks of sweeps over a batch, in one direction or both."""

import functools
import operator
from typing import Any, ClassVar

import numpy as np

from .._native import networks as native
from .._native.networks import MAX_TOKENS, Batch
from .._native.networks import dropout as drop
from .._support import fraction, import_extra, quoted, usable_variants, whole_number
from ..formats import fields
from ._layers import (
    Gradient,
    Runner,
    Sequences,
    Trace,
    WeightedLayer,
    aligned_zeros,
    as_floats,
    as_vectors,
    run_serially,
    xavier,
)

MAX_LAYERS = 1000
_MOST_INTEGER_BITS = 6  # as csrc/rnn/integers.h needs


class Recurrent(WeightedLayer):
    """The base of `RNN`, `LSTM` and `GRU`."""

    _cell: ClassVar[str]
    _gates: ClassVar[int]
    _saved_fields = WeightedLayer._saved_fields | fields("input_size hidden_size num_layers bidirectional dropout")
    _unsaved_fields = ("_integer_weights",)

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        *,
        bidirectional: bool = False,
        dropout: float = 0.0,
        seed: Any = None,
    ) -> None:
        """The arguments, the weights' names and shapes, and the order of the gates are PyTorch's.

        Args:
            input_size: The size of each input vector.
            hidden_size: The size of the hidden state in each direction.
            num_layers: The number of stacked layers.
            bidirectional: Whether each sequence is also read backwards.
            dropout: The dropout rate between stacked layers.
            seed: An integer or a NumPy `Generator`, for the initial weights.
        """
        self.input_size = whole_number("input_size", input_size, 1, native.MAX_SIZE)
        self.hidden_size = whole_number("hidden_size", hidden_size, 1, native.MAX_SIZE // 2)
        self.num_layers = whole_number("num_layers", num_layers, 1, MAX_LAYERS)
        self.bidirectional = bool(whole_number("bidirectional", bidirectional, 0, 1))
        self.dropout = fraction("dropout", dropout)
        self._allocate()
        rng = np.random.default_rng(seed)
        for name, values in self.weights.items():
            if name.startswith("weight"):
                values[:] = xavier(rng, values.shape, values.shape[1], self.hidden_size)
            if name.startswith("weight_hh") and self._cell == "rnn":
                values /= 2  # with no gate to damp it, the state would start out as an echo of noise, and learn slowly
            if name.startswith("bias_ih") and self._cell == "lstm":
                values[self.hidden_size : 2 * self.hidden_size] = 1  # so that the cell starts out remembering

    @property
    def output_size(self) -> int:
        """The width of each output: the forward direction's hidden state, then any backward direction's."""
        return (1 + self.bidirectional) * self.hidden_size

    def __call__(self, sequences: Any, state: Any = None) -> tuple[Sequences, Any]:
        """Return the outputs and the final state, without dropout and without what `backward` would need."""
        inputs = as_vectors("the inputs", sequences, self.input_size)
        states = self._own_states("state", state, len(inputs))
        return inputs._with_rows(Sweeps(self, inputs._batch, inputs.rows, states).outputs), self._public_state(states)

    def forward(self, sequences: Any, state: Any = None, *, seed: Any = None) -> Trace:
        """Run the training pass, and return a trace.

        The trace's ``backward(d_outputs=None, d_state=None, *, window=None)`` can be called once. With `window`,
        backpropagation through time is truncated to that many steps.

        Args:
            sequences: A list of arrays (length, input_size), an array (batch, length, input_size), or `Sequences`.
            state: The initial state, which is zeros by default. It is an array (num_layers * directions, batch,
                hidden_size), or for an LSTM a pair (h, c) of such arrays.
            seed: An integer or a NumPy `Generator`, for the dropout between layers.
        """
        inputs = as_vectors("the inputs", sequences, self.input_size)
        states = self._own_states("state", state, len(inputs))
        sweeps = Sweeps(self, inputs._batch, inputs.rows, states, self._draw_seeds(seed))
        outputs = inputs._with_rows(sweeps.outputs)

        def backward(d_outputs: Any = None, d_state: Any = None, *, window: int | None = None) -> Gradient:
            window = None if window is None else whole_number("window", window, 1, MAX_TOKENS)
            if d_outputs is None:
                d_outputs = outputs._with_rows(np.zeros_like(outputs.rows))
            d_rows = as_vectors("d_outputs", d_outputs, self.output_size, outputs).rows
            d_states = self._own_states("d_state", d_state, len(outputs))
            d_rows, d_block, norms = sweeps.backward(d_rows, d_states, window)
            d_inputs, step_norms = outputs._with_rows(d_rows), outputs._with_rows(norms.T)
            return Gradient(self, d_inputs, self._public_state(d_states), step_norms, d_block)

        return Trace(outputs, backward, self._public_state(states))

    def _draw_seeds(self, seed: Any) -> list[int]:
        has_dropout = self.dropout and self.num_layers > 1
        return np.random.default_rng(seed).integers(2**63, size=self.num_layers - 1).tolist() if has_dropout else []

    def _sweeps_of(self, layer: int) -> list[tuple[int, bool]]:
        """Return the number and direction of each of a layer's sweeps."""
        return [(2 * layer, False), (2 * layer + 1, True)] if self.bidirectional else [(layer, False)]

    def _own_states(self, name: str, state: Any, count: int) -> np.ndarray:
        """Return a copy of a state, as (sweeps, h and any c, sequences, hidden)."""
        sweeps, is_pair = (1 + self.bidirectional) * self.num_layers, self._cell == "lstm"
        states = np.zeros((sweeps, 1 + is_pair, count, self.hidden_size), np.float32)
        if state is not None:
            if is_pair and not (isinstance(state, tuple | list) and len(state) == 2):
                raise ValueError(f"an LSTM's {name} must be the pair (h, c)")
            for part, values in enumerate(state if is_pair else [state]):
                states[:, part] = as_floats(name, values, (sweeps, count, self.hidden_size))
        return states

    def _public_state(self, states: np.ndarray) -> Any:
        return (states[:, 0], states[:, 1]) if self._cell == "lstm" else states[:, 0]

    @property
    def _state_width(self) -> int:
        """The width of a state that has one row for each sequence, which makes sequences easy to reorder."""
        return (1 + (self._cell == "lstm")) * self.num_layers * self.output_size

    def _sweep_shapes(self) -> list[tuple[int, int]]:
        widths = [self.input_size] + [self.output_size] * (self.num_layers - 1)
        return [native.weights_shape(self._cell, w, self.hidden_size) for w in widths for _ in self._sweeps_of(0)]

    def _block_shape(self) -> tuple[int, int]:
        shapes = self._sweep_shapes()
        return sum(height for height, _ in shapes), shapes[0][1]

    def _split(self, block: np.ndarray) -> list[np.ndarray]:
        """Return each sweep's rows of a block."""
        parts, start = [], 0
        for height, _ in self._sweep_shapes():
            parts.append(block[start : (start := start + height)])
        return parts

    def _named(self, block: np.ndarray) -> dict[str, np.ndarray]:
        parts, hidden, named = self._split(block[:, : self._gates * self.hidden_size]), self.hidden_size, {}
        for layer in range(self.num_layers):
            for at, is_reversed in self._sweeps_of(layer):
                suffix, part = f"_l{layer}" + "_reverse" * is_reversed, parts[at]
                of_input, of_state = part[: -hidden - 1], part[-hidden - 1 :]
                named[f"weight_ih{suffix}"], named[f"weight_hh{suffix}"] = of_input[:-1].T, of_state[:-1].T
                named[f"bias_ih{suffix}"], named[f"bias_hh{suffix}"] = of_input[-1], of_state[-1]
        return named

    @functools.cached_property
    def _integer_weights(self) -> np.ndarray | None:
        """A compressed layer's hidden weights, laid out as csrc/rnn/kernel.h says, with the sweeps end to end."""
        if not (self._rounds_states and self._bits) or self._bits > _MOST_INTEGER_BITS:
            return None
        _, height, columns = native.integer_shape(self._cell, self.hidden_size)
        parts = np.hstack([part[-self.hidden_size - 1 :] for part in self._split(self._block)])
        steps = np.abs(parts[:-1]).max(axis=0) / (2 ** (self._bits - 1) - 1)
        levels = np.zeros((len(steps), 4 * (height - 2)), np.int8)
        levels[:, : self.hidden_size] = np.rint(parts[:-1] / np.where(steps, steps, 1)).T
        floats = np.column_stack([steps / 127, parts[-1] - steps / 127 * 128 * levels.sum(axis=1)]).astype(np.float32)
        cells = aligned_zeros((len(steps) // columns, height, columns)).view(np.int32)
        cells.swapaxes(1, 2)[:] = np.hstack([levels.view(np.int32), floats.view(np.int32)]).reshape(-1, columns, height)
        return cells

    def to_torch(self) -> Any:
        """Return a copy as PyTorch's module of the same name, with ``batch_first=True``."""
        torch = import_extra("torch", "torch")
        module = getattr(torch.nn, self._cell.upper())(**self._settings_of(self), batch_first=True)
        module.load_state_dict({name: torch.tensor(values) for name, values in self.weights.items()})
        return module

    @classmethod
    def from_torch(cls, module: Any) -> Any:
        """Return a copy of `module`, which is PyTorch's layer of the same name. Biases that it lacks are zero."""
        name = cls._cell.upper()
        if getattr(module, "mode", None) != ("RNN_TANH" if name == "RNN" else name) or module.proj_size:
            raise ValueError(f"expected a torch.nn.{name} with no ReLU and no projection, not {quoted(module, 200)}")
        layer = cls(**cls._settings_of(module))
        biases = {key: np.zeros_like(values) for key, values in layer.weights.items() if key.startswith("bias")}
        layer.set_weights({**biases, **module.state_dict()})
        return layer


class RNN(Recurrent, saved_name="RNN"):
    """The plain (Elman) recurrent layer, h = tanh(U x + W h + b)."""

    _cell, _gates = "rnn", 1


class LSTM(Recurrent, saved_name="LSTM"):
    """Long short-term memory, with gates in the order input, forget, cell, output."""

    _cell, _gates = "lstm", 4


class GRU(Recurrent, saved_name="GRU"):
    """The gated recurrent unit, with gates in the order reset, update, new."""

    _cell, _gates = "gru", 3


CELLS: dict[str, type[Recurrent]] = {"lstm": LSTM, "gru": GRU, "rnn": RNN}


def fastest_variant() -> str:
    return usable_variants(native.available_kernels())[0]


class Sweeps:
    """A pass through a recurrent layer, which is one native sweep for each of its layers and directions.

    The constructor runs the forward pass. It sets `outputs`, and overwrites the initial `states` with the final ones.

    Each token reads its own row of `inputs`, or the one that `input_rows` names. Without `dropout_seeds`, the pass is
    a prediction, and keeps nothing for `backward`. `run` may give each direction its own thread.
    """

    def __init__(
        self,
        layer: Recurrent,
        batch: Batch,
        inputs: np.ndarray,
        states: np.ndarray,
        dropout_seeds: list[int] | None = None,
        input_rows: np.ndarray | None = None,
        run: Runner = run_serially,
    ) -> None:
        self._layer, self._seeds, self._run, self._input_shape = layer, dropout_seeds, run, inputs.shape
        variant, blocks, is_training = fastest_variant(), layer._split(layer._block), dropout_seeds is not None
        integers = None if is_training else layer._integer_weights

        def sweep(at: int, is_reversed: bool) -> native.Sweep | None:
            arguments = blocks[at], inputs, batch, self.outputs, states[at], is_reversed, is_training, input_rows
            own = None if integers is None else integers.reshape(len(blocks), -1, *integers.shape[1:])[at]
            done = native.Sweep(variant, layer._cell, *arguments, own)
            return done if is_training else None

        self._sweeps: list[Any] = []
        for level in range(layer.num_layers):
            if level and dropout_seeds:
                inputs = drop(inputs, layer.dropout, dropout_seeds[level - 1])
            self.outputs = np.empty((batch.tokens, layer.output_size), np.float32)
            self._sweeps += run(sweep, layer._sweeps_of(level))
            inputs, input_rows = self.outputs, None

    def backward(
        self, d_outputs: np.ndarray, d_states: np.ndarray, window: int | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the gradients of the inputs and of the weights, and the norms (sweeps, tokens) of the hidden states'.

        `d_states` holds the gradient of the final states, and is overwritten with that of the initial ones.
        """
        layer, d_block = self._layer, np.empty_like(self._layer._block)
        d_blocks, norms = layer._split(d_block), np.empty((len(self._sweeps), len(d_outputs)), np.float32)

        def sweep_back(at: int, _: bool) -> np.ndarray:
            d_inputs = np.empty(d_outputs.shape if level else self._input_shape, np.float32)
            self._sweeps[at].backward(d_outputs, d_states[at], d_blocks[at], d_inputs, norms[at], window or MAX_TOKENS)
            return d_inputs

        for level in reversed(range(layer.num_layers)):
            d_outputs = functools.reduce(operator.iadd, self._run(sweep_back, layer._sweeps_of(level)))
            if level and self._seeds:
                d_outputs = drop(d_outputs, layer.dropout, self._seeds[level - 1])
        return d_outputs, d_block, norms
