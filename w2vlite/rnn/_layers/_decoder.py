"""Writes a sequence of tokens from a summary, and from any memory that it attends to."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._base import WeightedLayer
from ._beam_search import BOUNDARY, beam_search
from ._feedforward import Embedding, Linear
from ._losses import log_softmax
from ._recurrent import Recurrent
from ._sequences import Sequences, concatenate
from ._tape import BatchLoss, Tape


@dataclass(frozen=True)
class Decoder:
    """Generates tokens from a summary vector, which sets its initial state. Id 0 starts and ends a sequence.

    Attention is Luong's "general" form. It comes after the recurrent layer, so that training runs that layer in one
    sweep.
    """

    tokens: list[Any]
    longest: int  # of the sequences that it learned from
    table: Embedding
    bridge: Linear
    recurrent: Recurrent
    output: Linear
    query: Linear | None = None
    blend: Linear | None = None

    @classmethod
    def new(
        cls,
        tokens: list[Any],
        longest: int,
        table: Embedding,
        recurrent: Recurrent,
        width: int,
        attends: bool,
        rng: np.random.Generator,
    ) -> "Decoder":
        """Return an untrained decoder for summaries, and any memory, of this width."""
        hidden = recurrent.hidden_size
        bridge, output = Linear(width, recurrent._state_width, seed=rng), Linear(hidden, len(tokens) + 1, seed=rng)
        attention = [Linear(hidden, width, seed=rng), Linear(hidden + width, hidden, seed=rng)] if attends else []
        return cls(tokens, longest, table, bridge, recurrent, output, *attention)

    @property
    def layers(self) -> list[WeightedLayer]:
        """The layers that have weights."""
        return [layer for layer in vars(self).values() if isinstance(layer, WeightedLayer)]

    def encode(self, token_lists: list[list[Any]]) -> list[np.ndarray]:
        """Return the ids of each list, between boundaries."""
        ids = {token: at for at, token in enumerate(self.tokens, 1)}
        return [np.array([BOUNDARY, *map(ids.__getitem__, tokens), BOUNDARY], np.int64) for tokens in token_lists]

    def loss_of(
        self, tape: Tape, summary: np.ndarray, memory: Sequences | None, encoded: Sequence[np.ndarray]
    ) -> BatchLoss:
        """Return the loss of each token, given the right ones before it."""
        previous = concatenate([ids[:-1] for ids in encoded])
        states, _ = self._advance(tape, previous, self._first_state(tape, summary))
        targets = np.concatenate([ids[1:] for ids in encoded])
        return tape.cross_entropy(self.output, tape.drop(self._attend(tape, states, memory)), targets)

    def search(self, summary: np.ndarray, memory: Sequences | None, width: int, max_length: int) -> list[list[Any]]:
        """Return the likeliest tokens for each summary that a beam of this width finds."""
        tape = Tape()

        def step(ids: np.ndarray, state: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            states, state = self._advance(tape, Sequences(ids, itertools.repeat(1, len(ids))), state)
            by_owner = Sequences(states.rows, np.bincount(owners, minlength=len(summary)))
            return log_softmax(self.output(self._attend(tape, by_owner, memory))), state

        paths = beam_search(step, self._first_state(tape, summary), width, max_length)
        return [[self.tokens[at - 1] for at in path] for path in paths]

    def _first_state(self, tape: Tape, summary: np.ndarray) -> np.ndarray:
        return tape.tanh(tape.linear(self.bridge, summary))

    def _advance(self, tape: Tape, ids: Sequences, state: np.ndarray) -> tuple[Sequences, np.ndarray]:
        return tape.recur(self.recurrent, ids._with_rows(tape.drop(tape.look_up(self.table, ids.rows))), state)

    def _attend(self, tape: Tape, states: Sequences, memory: Sequences | None) -> np.ndarray:
        if memory is None or self.query is None or self.blend is None:
            return states.rows
        contexts = tape.attend(states._with_rows(tape.linear(self.query, states.rows)), memory)
        return tape.tanh(tape.linear(self.blend, tape.join(states.rows, contexts)))

    def saved(self) -> dict[str, Any]:
        """Return the constructor's arguments."""
        return dict(vars(self))
