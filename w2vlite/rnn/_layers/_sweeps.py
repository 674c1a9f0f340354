"""A pass through a recurrent layer: one native sweep for each of its layers and directions."""

import functools
import operator
from typing import Any

import numpy as np

from ..._native import recurrent as native
from ..._native.batch import MAX_TOKENS, Batch
from ..._native.dropout import dropout as drop
from ..._support import usable_variants
from ._base import Runner, run_serially


def fastest_variant() -> str:
    """Return the kernel variant for this processor."""
    return usable_variants(native.available_kernels())[0]


class Sweeps:
    """Runs the forward pass, whose result is `outputs`, and takes `states` from first to final.

    Each token reads its own row of `inputs`, or the one that `input_rows` names. Without `dropout_seeds`, the pass is
    a prediction, and keeps nothing for `backward`. `run` may give each direction its own thread.
    """

    def __init__(
        self,
        layer: Any,
        batch: Batch,
        inputs: np.ndarray,
        states: np.ndarray,
        dropout_seeds: list[int] | None = None,
        input_rows: np.ndarray | None = None,
        run: Runner = run_serially,
    ) -> None:
        self._layer, self._seeds, self._run, self._input_shape = layer, dropout_seeds, run, inputs.shape
        variant, blocks, is_training = fastest_variant(), layer._split(layer._block), dropout_seeds is not None

        def sweep(at: int, is_reversed: bool) -> native.Sweep | None:
            arguments = blocks[at], inputs, batch, self.outputs, states[at], is_reversed, is_training, input_rows
            done = native.Sweep(variant, layer._cell, *arguments)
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

        This takes `d_states` from final to first.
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
