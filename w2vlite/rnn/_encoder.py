"""From sequences of tokens or of vectors to a state for each token."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ._features import Features
from ._layer import WeightedLayer
from ._recurrent import Recurrent
from ._sequences import Sequences, joined
from ._spelling import SpelledWords
from ._tape import Tape
from ._words import Words


@dataclass(frozen=True)
class Encoder:
    """What the classifier, the tagger and `Seq2Seq` begin with."""

    inputs: Words | SpelledWords | Features
    recurrent: Recurrent

    @property
    def layers(self) -> list[WeightedLayer]:
        """Those that train."""
        return [*self.inputs.layers, self.recurrent]

    @property
    def words(self) -> Words | None:
        """None if it reads vectors."""
        inputs = self.inputs
        return None if isinstance(inputs, Features) else inputs if isinstance(inputs, Words) else inputs.words

    def states(self, tape: Tape, encoded: Sequence[np.ndarray]) -> Sequences:
        """Of sequences that `inputs` has encoded."""
        batch = joined(encoded)
        return tape.recur(self.recurrent, batch._with_rows(self.inputs.vectors(tape, batch.rows)))[0]

    def saved(self) -> dict[str, Any]:
        """Its entries in a network's description."""
        kind = {Words: "words", SpelledWords: "spelled_words", Features: "features"}[type(self.inputs)]
        return {kind: self.inputs.saved(), "recurrent": self.recurrent}

    @classmethod
    def from_saved(cls, parts: dict[str, Any]) -> "Encoder":
        """The inverse of `saved`."""
        if spelled := parts.get("spelled_words"):
            return cls(SpelledWords(Words(*spelled["words"]), spelled["marks"], spelled["table"]), parts["recurrent"])
        return cls(Words(*parts["words"]) if "words" in parts else Features(**parts["features"]), parts["recurrent"])
