"""From sequences of tokens or of vectors to a state for each token."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._layers import Recurrent, Sequences, Tape, WeightedLayer, concatenate
from ._features import Features
from ._spelling import SpelledWords
from ._words import Words

# With truncated backpropagation, a longer sequence is trained in pieces of about this many tokens.
PIECE_TOKENS = 4096


class Piece(NamedTuple):
    """A part of a long sequence. `states` computes its hidden states, on a tape that branched off with `seed`."""

    length: int
    seed: int
    states: Callable[[Tape], Sequences]


@dataclass(frozen=True)
class Encoder:
    """The input vectors and the recurrent layer, with which the classifier, the tagger and `Seq2Seq` begin."""

    inputs: Words | SpelledWords | Features
    recurrent: Recurrent

    @property
    def layers(self) -> list[WeightedLayer]:
        """The layers that have weights."""
        return [*self.inputs.layers, self.recurrent]

    @property
    def words(self) -> Words | None:
        """The vocabulary and its vectors, or None if the inputs are numbers."""
        inputs = self.inputs
        return None if isinstance(inputs, Features) else inputs if isinstance(inputs, Words) else inputs.words

    def states(self, tape: Tape, encoded: Sequence[np.ndarray]) -> Sequences:
        """Return the state at each token of sequences that `inputs` has encoded."""
        return self._run(tape, encoded, None)[0]

    def needs_pieces(self, tape: Tape, encoded: Sequence[np.ndarray]) -> bool:
        """Return whether any of these sequences is so long that `pieces` should bound its memory."""
        window = tape.regularization.window
        return window is not None and max(map(len, encoded)) > max(window, PIECE_TOKENS)

    def pieces(self, tape: Tape, encoded: np.ndarray) -> list[Piece]:
        """Cut a sequence between windows, so that each piece can be run and differentiated on its own.

        A piece needs the states that reach it from its neighbours. Passes to and fro find those, and store nothing
        else. Each pass settles one more layer, because a layer reads both directions of the one below.
        """
        window, layer = tape.regularization.window or 1, self.recurrent
        size = max(PIECE_TOKENS // window, 1) * window
        parts = np.split(encoded, range(size, len(encoded), size))
        seeds = [0] * len(parts) if tape.rng is None else tape.rng.integers(2**63, size=len(parts)).tolist()
        starts = np.zeros((len(parts), 1, layer._state_width), np.float32)
        for number in range(layer.num_layers + 1 if layer.bidirectional else 1):
            step = -1 if number % 2 else 1
            for at in range(len(parts))[::step][:-1]:
                _, final = tape.run_and_forget(
                    seeds[at], functools.partial(self._run, encoded=[parts[at]], start=starts[at])
                )
                np.copyto(starts[at + step], final, where=layer._reversed_columns() == (step < 0))

        def states(at: int, branch: Tape) -> Sequences:
            return self._run(branch, [parts[at]], starts[at])[0]

        return [Piece(len(part), seeds[at], functools.partial(states, at)) for at, part in enumerate(parts)]

    def _run(self, tape: Tape, encoded: Sequence[np.ndarray], start: np.ndarray | None) -> tuple[Sequences, np.ndarray]:
        batch = concatenate(encoded)
        if isinstance(self.inputs, Features):
            return tape.recur(self.recurrent, batch, start)
        distinct, places = self.inputs.distinct(tape, batch.rows)
        return tape.recur(self.recurrent, batch._with_rows(places), start, self.inputs.vectors(tape, distinct))

    def saved(self) -> dict[str, Any]:
        """Return the encoder's part of a saved network."""
        kind = {Words: "words", SpelledWords: "spelled_words", Features: "features"}[type(self.inputs)]
        return {kind: self.inputs.saved(), "recurrent": self.recurrent}

    @classmethod
    def from_saved(cls, parts: dict[str, Any]) -> "Encoder":
        """Rebuild the encoder from the result of `saved`."""
        if spelled := parts.get("spelled_words"):
            return cls(SpelledWords(Words(*spelled["words"]), spelled["marks"], spelled["table"]), parts["recurrent"])
        return cls(Words(*parts["words"]) if "words" in parts else Features(**parts["features"]), parts["recurrent"])
