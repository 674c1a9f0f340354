"""The settings of estimators that have word vectors, and of those among them that read whole sequences."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._native.batch import MAX_TOKENS
from .._support import fraction, whole_number
from ..vectors import KeyedVectors, copy_vectors
from ._encoder import Encoder
from ._estimator import Estimator
from ._features import Features
from ._spelling import SpelledWords
from ._tape import Handicap
from ._words import Words

# Skip-gram learns next to nothing from less.
FEWEST_PRETRAINING_TOKENS = 10_000
_AS_FITTED = "as fitted"


@dataclass(kw_only=True, eq=False, repr=False)
class WordEstimator(Estimator):
    """Starts its words from `embeddings`, which are saved with it."""

    embeddings: Any = field(default=None, kw_only=False)
    embedding_size: int | None = None

    _splitting_version = 1  # in files that do not have it

    def _given_vectors(self) -> tuple[KeyedVectors | None, int]:
        """A copy of any embeddings, and the size of vectors learned without them."""
        given = None if self.embeddings is None else copy_vectors(self.embeddings)
        size = whole_number("embedding_size", 100 if self.embedding_size is None else self.embedding_size, 1)
        if given is not None and self.embedding_size not in (None, given.vector_size):
            raise ValueError(f"embedding_size is {size}, but the embeddings have {given.vector_size} dimensions")
        return given, size

    def _words_in_network(self) -> Words | None:
        """Any that hold all the given vectors."""
        return None

    def _saved_state(self) -> dict[str, Any]:
        state, words = super()._saved_state(), self._words_in_network()
        if self.embeddings is not None:
            is_stored_already = words is not None and words.started_from(self.embeddings)
            state["embeddings"] = _AS_FITTED if is_stored_already else copy_vectors(self.embeddings)
        return state

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        if isinstance(self.embeddings, str) and (words := self._words_in_network()):
            self.embeddings = words.given


@dataclass(kw_only=True, eq=False, repr=False)
class EncodingEstimator(WordEstimator):
    """Has a network that begins with an `Encoder`."""

    bidirectional: bool = True
    pretrain_epochs: int = 10
    freeze_embeddings: bool = False
    lowercase: bool = True
    dropout: float = 0.5
    word_dropout: float = 0.15
    bptt_window: int | None = None

    def _handicap(self) -> Handicap:
        window = None if self.bptt_window is None else whole_number("bptt_window", self.bptt_window, 1, MAX_TOKENS)
        return Handicap(self.dropout, fraction("word_dropout", self.word_dropout), window)

    def _new_encoder(self, sequences: list[Any], rng: np.random.Generator, spells: bool = False) -> Encoder:
        """For these lists of tokens, or tables of vectors."""
        inputs: Words | SpelledWords | Features
        if not isinstance(sequences[0], np.ndarray):
            words = self._new_words(sequences, rng)
            inputs = SpelledWords.learn(words, sequences, rng) if spells else words
        elif self.embeddings is None:
            inputs = Features.learn(np.concatenate(sequences))
        else:
            raise ValueError("embeddings are for sequences of tokens, but these hold feature vectors")
        return Encoder(inputs, self._new_recurrent(inputs.width, rng, bidirectional=self.bidirectional))

    def _new_words(self, token_lists: list[list[Any]], rng: np.random.Generator) -> Words:
        epochs, (given, size) = whole_number("pretrain_epochs", self.pretrain_epochs, 0), self._given_vectors()
        if given is None and self.freeze_embeddings:
            raise ValueError("freeze_embeddings needs embeddings")
        words = Words.learn(token_lists, given, size, self.freeze_embeddings, self.lowercase, rng)
        if given is None and epochs and sum(map(len, token_lists)) >= FEWEST_PRETRAINING_TOKENS:
            words.pretrain(token_lists, epochs, rng)
        return words

    def _words_in_network(self) -> Words | None:
        network = vars(self).get("_network")
        return network and network.encoder.words
