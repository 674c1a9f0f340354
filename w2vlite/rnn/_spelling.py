"""What a tagger can tell from the look of a word, even of one that it has never met."""

import collections
import itertools
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._feedforward import Embedding
from ._layer import WeightedLayer
from ._tape import Tape
from ._words import UNKNOWN, Words

MARK_SIZE, MARKS_PER_WORD = 24, 3
_squeeze = re.compile(r"(.)\1+").sub


def _marks(token: Any) -> tuple[str, ...]:
    """Its shape, which for "McCoy-2" is "AaAa-0", and its last two and three letters. Saved files depend on these."""
    if not isinstance(token, str):
        return ("",) * MARKS_PER_WORD
    kinds = "".join("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in token)
    return "s" + _squeeze(r"\1", kinds), "2" + token[-2:].lower(), "3" + token[-3:].lower()


class SpelledWords:
    """Takes the place of `Words`, and adds a vector for each mark of a word's spelling."""

    def __init__(self, words: Words, marks: list[str], table: Embedding) -> None:
        self.words, self.marks, self.table = words, marks, table
        self._ids = {mark: at for at, mark in enumerate(marks, 1)}

    @classmethod
    def learn(cls, words: Words, token_lists: Iterable[list[Any]], rng: np.random.Generator) -> "SpelledWords":
        """Marks that occur only once stand for all unknown ones."""
        counts = collections.Counter[str]()
        for token, count in collections.Counter(itertools.chain.from_iterable(token_lists)).items():
            counts.update(dict.fromkeys(_marks(token), count))
        marks = [mark for mark, count in counts.items() if count > 1]
        return cls(words, marks, Embedding(len(marks) + 1, MARK_SIZE, seed=rng))

    @property
    def width(self) -> int:
        """Of a token's vector."""
        return self.words.width + MARKS_PER_WORD * self.table.embedding_dim

    @property
    def layers(self) -> list[WeightedLayer]:
        """Those that train."""
        return [*self.words.layers, self.table]

    def encode(self, tokens: list[Any]) -> np.ndarray:
        """A row for each token: its id, and those of its marks."""
        marks = [self._ids.get(mark, UNKNOWN) for token in tokens for mark in _marks(token)]
        return np.column_stack([self.words.encode(tokens), np.array(marks, np.int64).reshape(-1, MARKS_PER_WORD)])

    def vectors(self, tape: Tape, ids: np.ndarray) -> np.ndarray:
        """A word that training reads as unknown keeps its marks, so the network learns to go by them."""
        marks = [tape.look_up(self.table, column) for column in ids.T[1:].astype(np.int64, copy=False)]
        return tape.join(self.words.vectors(tape, ids[:, 0]), tape.drop(tape.join(*marks)))

    def saved(self) -> dict[str, Any]:
        """The constructor's arguments, with the words as they are saved."""
        return {"words": self.words.saved(), "marks": self.marks, "table": self.table}
