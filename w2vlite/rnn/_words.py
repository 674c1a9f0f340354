"""Turns tokens into the vectors that a network reads."""

import collections
import functools
import itertools
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._native.networks import find_distinct
from ..corpus import by_count, composed, composed_aliases
from ..embedding import Word2Vec
from ..vectors import KeyedVectors, has_ngrams, report_coverage, vectors_of
from ._layers import Composite, Embedding
from ._tape import Tape

UNKNOWN = 0
# Given vectors come in any scale. They are brought to this root mean square, which suits the layers' first weights.
GIVEN_SCALE = 0.6
PRETRAINED_SCALE = 0.3
NEW_SCALE = 0.1
FEATURE_SIZE, FEATURES_PER_WORD = 24, 3
_squeeze = re.compile(r"(.)\1+").sub


@dataclass(eq=False)
class Words(Composite):
    """A network's vocabulary and its word vectors.

    Ids below ``len(table)`` are trainable rows: first the unknown word's, and then those of `keys`. Higher ids are rows
    of the pretrained vectors in `given`. So a word that was never in the training texts still has its pretrained
    vector, and a large vocabulary costs the optimiser nothing. If `given` has n-grams, a word that it lacks has no id.
    It is passed on as the word itself, and gets its vector from the n-grams.
    """

    keys: list[Any]
    table: Embedding
    given: KeyedVectors | None
    scale: float  # what multiplies the given vectors; 0 until the first texts have settled it
    lowercase: bool
    counts: np.ndarray | None = None  # how often each key occurred in training, if that is known

    def __post_init__(self) -> None:
        self._own_ids = {key: at for at, key in enumerate(self.keys, 1)}
        self._given_rows, self.has_ngrams = rows_of(self.given), has_ngrams(self.given)

    @classmethod
    def empty(cls, given: KeyedVectors | None, size: int, lowercase: bool) -> "Words":
        """Return a vocabulary in which only the unknown word has a row, of zeros."""
        table = Embedding(1, size if given is None else given.vector_size)
        table._block[:] = 0
        return cls([], table, given, 0, lowercase)

    def extended(self, token_lists: list[list[Any]], freeze: bool, rng: np.random.Generator, sorts: bool) -> "Words":
        """Return a copy with a row for each new word, unless its given vector is frozen or too rare to tune."""
        given, rows, counts = self.given, self._given_rows, collections.Counter[Any]()
        for token, count in count_tokens(token_lists).items():
            counts[token.lower() if self.lowercase and token not in rows and isinstance(token, str) else token] += count
        chosen = {key: n for key, n in counts.items() if (n > 1 and not freeze) or not _is_given(key, given, rows)}
        keys = list(dict.fromkeys([*self.keys, *(by_count(chosen) if sorts else chosen)]))
        scale = self.scale or _scale_of(given, counts)
        if given is not None and not self.scale:
            report_coverage(rows, counts)
        table = new_table([None, *keys], given, self.width, rng, scale)
        table._block[: self.table.num_embeddings] = self.table._block
        totals = np.array([counts[key] for key in keys], np.int64)
        totals[: len(self.keys)] += 1 if self.counts is None else self.counts
        return Words(keys, table, given, scale, self.lowercase, totals)

    def by_importance(self) -> list[Any]:
        """Return the words of `vocabulary`: the most frequent in training, and then the pretrained ones."""
        own = self.keys if self.counts is None else by_count(dict(zip(self.keys, self.counts.tolist(), strict=True)))
        return [*own, *itertools.islice(self.vocabulary, len(self.keys), None)]

    def pruned(self, keys: list[Any]) -> "Words":
        """Return a copy that knows only these words of `vocabulary`, and has them all in its table."""
        table = Embedding(len(keys) + 1, self.width)
        table._block[:] = self.all_vectors()[[UNKNOWN, *map(self.vocabulary.__getitem__, keys)]]
        return Words(keys, table, None, 1.0, self.lowercase)

    @property
    def width(self) -> int:
        return self.table.embedding_dim

    @functools.cached_property
    def vocabulary(self) -> dict[Any, int]:
        """The words of both `keys` and `given`, each once, numbered from 1."""
        return {key: at for at, key in enumerate(dict.fromkeys([*self.keys, *self._given_rows]), 1)}

    def all_vectors(self) -> np.ndarray:
        """Return the unknown word's vector, and then those of `vocabulary`."""
        if self.given is None:
            return self.table._block
        rows = [row for key, row in self._given_rows.items() if key not in self._own_ids]
        return np.vstack([self.table._block, np.float32(self.scale) * self.given.vectors[rows]])

    def public_ids(self, tokens: list[Any]) -> list[int]:
        """Return the tokens' numbers in `vocabulary`."""
        own, given_keys = self.table.num_embeddings, self.given.index_to_key if self.given else []
        ids = (UNKNOWN if isinstance(each, str) else each for each in self.ids(tokens))
        return [each if each < own else self.vocabulary[given_keys[each - own]] for each in ids]

    def pretrain(self, texts: list[list[Any]], epochs: int, threads: int, rng: np.random.Generator) -> None:
        """Initialise the table with skip-gram vectors of these texts, so that similar words start out similar."""
        settings: dict[str, Any] = {"sg": 1, "min_count": 1, "epochs": epochs, "seed": int(rng.integers(2**31))}
        settings |= {"workers": threads, "deterministic": threads > 1}
        with warnings.catch_warnings():  # they would name settings that the estimator does not have
            warnings.simplefilter("ignore", UserWarning)
            wv = Word2Vec(list(map(self.ids, texts)), vector_size=self.width, **settings).wv
        centred = wv.vectors - wv.vectors.mean(axis=0)
        self.table._block[wv.index_to_key] = centred * (PRETRAINED_SCALE / (centred.std() or 1))

    def started_from(self, embeddings: Any) -> bool:
        """Return whether these are still the vectors that were given."""
        source, given = vectors_of(embeddings), self.given
        return (
            given is not None
            and list(source.index_to_key) == given.index_to_key
            and np.array_equal(source.vectors, given.vectors)
            and np.array_equal(getattr(source, "vectors_ngrams", 0), getattr(given, "vectors_ngrams", 0))
        )

    def encode(self, tokens: list[Any]) -> np.ndarray:
        return np.array(self.ids(tokens), object if self.has_ngrams else np.int64)

    def ids(self, tokens: Iterable[Any]) -> list[Any]:
        """Return the id of each token as it is written, or failing that in lower case or in NFC."""
        own = self._own_ids.get
        return [own(token) or self._find(token) or self._find_alike(token) for token in tokens]

    def _find(self, token: Any) -> int:
        row = self._given_rows.get(token)
        return UNKNOWN if row is None else self.table.num_embeddings + row

    def _find_alike(self, token: Any) -> Any:
        if not isinstance(token, str):
            return UNKNOWN
        lowered = token.lower() if self.lowercase else token
        if (found := self._own_ids.get(lowered) or self._find(lowered)) or (normal := composed(token)) == token:
            return found or (lowered if self.has_ngrams else UNKNOWN)
        return self.ids([normal])[0]

    def vectors(self, tape: Tape, ids: np.ndarray) -> np.ndarray:
        """Look up the ids' vectors, with dropout of single values."""
        own = self.table.num_embeddings
        if self.given is None:
            return tape.drop(tape.look_up(self.table, ids))
        words = {at: token for at, token in enumerate(ids) if isinstance(token, str)} if self.has_ngrams else {}
        if self.has_ngrams:
            ids = np.array([own if at in words else token for at, token in enumerate(ids)], np.int64)
        places = np.flatnonzero(ids >= own)
        fixed = self.given.vectors[ids[places] - own]
        if words:
            fixed[places.searchsorted(list(words))] = self.given[list(words.values())]
        return tape.drop(tape.look_up(self.table, ids, self.scale * fixed))

    def saved(self) -> list[Any]:
        return [self.keys, self.table, self.given, self.scale, self.lowercase, self.counts]


def distinct_tokens(tape: Tape, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct ids, or rows of `SpelledWords`, that word dropout leaves, and each token's place among them.

    A word that is dropped keeps its spelling features, so the network learns to use them.
    """
    if rate := tape.regularization.word_dropout:
        ids = ids.copy()
        word_ids = ids if ids.ndim == 1 else ids[:, 0]
        word_ids[tape.rng.random(len(ids)) < rate] = UNKNOWN
    firsts, places = find_distinct(ids.tolist() if ids.ndim == 1 else list(zip(*ids.T.tolist(), strict=True)))
    return ids[firsts], places


def count_tokens(token_lists: list[list[Any]]) -> collections.Counter[Any]:
    return collections.Counter(itertools.chain.from_iterable(token_lists))


def rows_of(given: KeyedVectors | None) -> dict[Any, int]:
    """Return the row of each key, also under its spelling in NFC."""
    rows = {} if given is None else given.key_to_index
    aliases = composed_aliases(rows)
    return rows | {alias: rows[key] for alias, key in aliases.items()} if aliases else rows


def new_table(
    keys: list[Any], given: KeyedVectors | None, size: int, rng: np.random.Generator, scale: float | None = None
) -> Embedding:
    """Return a row for each key, which starts from its given vector if there is one."""
    table = Embedding(len(keys), size if given is None else given.vector_size, seed=rng)
    table._block *= NEW_SCALE / table._block.std()
    if given is not None:
        rows = rows_of(given)
        known = {at: key for at, key in enumerate(keys) if _is_given(key, given, rows)}
        vectors = given[[given.index_to_key[rows[key]] if key in rows else key for key in known.values()]]
        table._block[list(known)] = (scale or _scale_of(given, keys)) * vectors
    return table


def _is_given(key: Any, given: KeyedVectors | None, rows: dict[Any, int]) -> bool:
    return key in rows or (isinstance(key, str) and has_ngrams(given))


def _scale_of(given: KeyedVectors | None, keys: Iterable[Any]) -> float:
    if given is None:
        return 1.0
    if not (is_finite := np.isfinite(given.vectors).all(axis=1)).all():
        raise ValueError(f"the embeddings' vector for {given.index_to_key[is_finite.argmin()]!r} holds NaN or infinity")
    rows = rows_of(given)
    if not (used_rows := [rows[key] for key in keys if key in rows]):
        raise ValueError(f"the embeddings have none of the texts' words; theirs are like {given.index_to_key[:5]}")
    return GIVEN_SCALE / (float(np.sqrt(np.mean(np.square(given.vectors[used_rows], dtype=np.float64)))) or GIVEN_SCALE)


@functools.lru_cache(maxsize=1 << 15)
def _spelling_features(token: Any) -> tuple[str, ...]:
    """Return a token's shape ("AaAa-0" for "McCoy-2") and its last two and three letters. Files depend on these."""
    if not isinstance(token, str):
        return ("",) * FEATURES_PER_WORD
    kinds = "".join("A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in token)
    return "s" + _squeeze(r"\1", kinds), "2" + token[-2:].lower(), "3" + token[-3:].lower()


@dataclass(eq=False)
class SpelledWords(Composite):
    """Takes the place of `Words`, and adds a vector for each feature of a word's spelling."""

    words: Words
    features: list[str]
    table: Embedding

    def __post_init__(self) -> None:
        self._ids = {feature: at for at, feature in enumerate(self.features, 1)}

    @classmethod
    def learn(cls, words: Words, token_lists: list[list[Any]], rng: np.random.Generator, sorts: bool) -> "SpelledWords":
        """Learn the spelling features of these texts. Those that occur only once are treated as unknown."""
        counts = collections.Counter[str]()
        for token, count in count_tokens(token_lists).items():
            counts.update(dict.fromkeys(_spelling_features(token), count))
        features = [feature for feature in (by_count(counts) if sorts else counts) if counts[feature] > 1]
        return cls(words, features, Embedding(len(features) + 1, FEATURE_SIZE, seed=rng))

    @property
    def width(self) -> int:
        return self.words.width + FEATURES_PER_WORD * self.table.embedding_dim

    def encode(self, tokens: list[Any]) -> np.ndarray:
        """Return a row for each token: its id, and those of its features."""
        return np.column_stack([self.words.encode(tokens), self.feature_ids(tokens)])

    def feature_ids(self, tokens: list[Any]) -> np.ndarray:
        ids = [self._ids.get(feature, UNKNOWN) for token in tokens for feature in _spelling_features(token)]
        return np.array(ids, np.int64).reshape(-1, FEATURES_PER_WORD)

    def vectors(self, tape: Tape, ids: np.ndarray) -> np.ndarray:
        features = [tape.look_up(self.table, column) for column in ids.T[1:].astype(np.int64, copy=False)]
        return tape.join(self.words.vectors(tape, ids[:, 0]), tape.drop(tape.join(*features)))

    def saved(self) -> dict[str, Any]:
        return {"words": self.words.saved(), "marks": self.features, "table": self.table}
