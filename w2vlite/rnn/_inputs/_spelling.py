"""What a tagger can tell from the look of a word, even of one that it has never met."""

import collections
import itertools
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._native.recurrent import find_distinct
from ...corpus import by_count
from .._layers import Embedding, Tape, WeightedLayer
from ._words import UNKNOWN, Words

FEATURE_SIZE, FEATURES_PER_WORD = 24, 3
_squeeze = re.compile(r"(.)\1+").sub


def _spelling_features(token: Any) -> tuple[str, ...]:
    """Return a token's shape ("AaAa-0" for "McCoy-2") and its last two and three letters.

    Saved files depend on this.
    """
    if not isinstance(token, str):
        return ("",) * FEATURES_PER_WORD
    kinds = "".join("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in token)
    return "s" + _squeeze(r"\1", kinds), "2" + token[-2:].lower(), "3" + token[-3:].lower()


class SpelledWords:
    """Takes the place of `Words`, and adds a vector for each feature of a word's spelling."""

    def __init__(self, words: Words, features: list[str], table: Embedding) -> None:
        self.words, self.features, self.table = words, features, table
        self._ids = {feature: at for at, feature in enumerate(features, 1)}

    @classmethod
    def learn(
        cls, words: Words, token_lists: Iterable[list[Any]], rng: np.random.Generator, sorts: bool
    ) -> "SpelledWords":
        """Learn the spelling features of these texts. Those that occur only once are treated as unknown."""
        counts = collections.Counter[str]()
        for token, count in collections.Counter(itertools.chain.from_iterable(token_lists)).items():
            counts.update(dict.fromkeys(_spelling_features(token), count))
        features = [feature for feature in (by_count(counts) if sorts else counts) if counts[feature] > 1]
        return cls(words, features, Embedding(len(features) + 1, FEATURE_SIZE, seed=rng))

    def with_words(self, words: Words) -> "SpelledWords":
        """Return a copy to train further, with another vocabulary."""
        return SpelledWords(words, self.features, self.table._quantized(None))

    @property
    def width(self) -> int:
        """The size of a token's vector."""
        return self.words.width + FEATURES_PER_WORD * self.table.embedding_dim

    @property
    def layers(self) -> list[WeightedLayer]:
        """The layers that have weights."""
        return [*self.words.layers, self.table]

    def encode(self, tokens: list[Any]) -> np.ndarray:
        """Return a row for each token: its id, and those of its features."""
        return np.column_stack([self.words.encode(tokens), self.feature_ids(tokens)])

    def feature_ids(self, tokens: list[Any]) -> np.ndarray:
        """Return a row for each token, with the ids of its features."""
        ids = [self._ids.get(feature, UNKNOWN) for token in tokens for feature in _spelling_features(token)]
        return np.array(ids, np.int64).reshape(-1, FEATURES_PER_WORD)

    def distinct(self, tape: Tape, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct rows that word dropout leaves, and each token's place among them.

        A word that is dropped keeps its spelling features, so the network learns to use them.
        """
        ids = np.column_stack([self.words.drop_words(tape, ids[:, 0]), ids[:, 1:]])
        firsts, places = find_distinct(list(zip(*ids.T.tolist(), strict=True)))
        return ids[firsts], places

    def vectors(self, tape: Tape, ids: np.ndarray) -> np.ndarray:
        """Look up the vectors, with dropout of single values."""
        features = [tape.look_up(self.table, column) for column in ids.T[1:].astype(np.int64, copy=False)]
        return tape.join(self.words.vectors(tape, ids[:, 0]), tape.drop(tape.join(*features)))

    def saved(self) -> dict[str, Any]:
        """Return the constructor's arguments, with the words as they are saved."""
        return {"words": self.words.saved(), "marks": self.features, "table": self.table}
