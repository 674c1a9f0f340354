"""From a text to the vectors that a network reads."""

import collections
import itertools
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from ..corpus._tokenizers import TOKENIZERS
from ..embedding import Word2Vec
from ..vectors import KeyedVectors
from ..vectors._store import KEY_TYPES
from ._feedforward import Embedding
from ._layer import Gradient, Trace
from ._sequences import Sequences

MAX_TEXT_TOKENS = 1_000_000
UNKNOWN = 0
# Given vectors come in any scale. They are brought to this root mean square, which suits the layers' first weights.
GIVEN_SCALE = 0.6
PRETRAINED_SCALE = 0.3
NEW_SCALE = 0.1


def split_texts(texts: list[Any], tokenizer: Any) -> list[list[Any]]:
    """The tokens of each string. Lists of tokens stay as they are."""
    split, token_lists = TOKENIZERS.get(tokenizer) if isinstance(tokenizer, str) else None, []
    for place, text in enumerate(texts):
        if not isinstance(text, str):
            tokens = _checked(text, f"the text at position {place} must be a string or a list of tokens")
        elif split:
            tokens = split(text)
        else:
            tokens = _checked(tokenizer(text), "the tokenizer must return a list of tokens")
        if len(tokens) > MAX_TEXT_TOKENS:
            raise ValueError(f"the text at position {place} has more than {MAX_TEXT_TOKENS:,} tokens, the limit")
        token_lists.append(tokens)
    return token_lists


def _checked(tokens: Any, complaint: str) -> list[Any]:
    if type(tokens) is not list:
        if isinstance(tokens, str | bytes | Mapping | Set) or not isinstance(tokens, Iterable):
            raise TypeError(f"{complaint}, not {tokens!r:.80}")
        tokens = list(itertools.islice(tokens, MAX_TEXT_TOKENS + 1))
    for kind in set(map(type, tokens)):
        if not issubclass(kind, KEY_TYPES):
            raise TypeError(f"{complaint}, and a token is a string or an integer, not a {kind.__name__}")
    return tokens


def _vectors_of(embeddings: Any) -> Any:
    source = embeddings if hasattr(embeddings, "key_to_index") else getattr(embeddings, "wv", None)
    if source is None:
        raise TypeError(f"embeddings must be KeyedVectors, such as model.wv, or None, not {embeddings!r:.80}")
    return source


def copy_vectors(embeddings: Any) -> KeyedVectors:
    """A copy of anyone's `KeyedVectors`, or of a model's, so that training those further leaves a network alone."""
    source = _vectors_of(embeddings)
    if not source.key_to_index or not source.vectors.size:
        raise ValueError("the embeddings hold no vector")
    copied = KeyedVectors._from_rows(list(source.index_to_key), np.array(source.vectors, np.float32, order="C"))
    copied.expandos.update({name: column.copy() for name, column in source.expandos.items()})
    return copied


class Words:
    """Ids below ``len(table)`` are rows that train: the unknown word's, then those of `keys`. Later ids are `given`'s.

    So a word that training never met still has its given vector, and a large vocabulary costs the optimiser nothing.
    """

    def __init__(
        self, keys: list[Any], table: Embedding, given: KeyedVectors | None, scale: float, lowercase: bool
    ) -> None:
        self.keys, self.table, self.given, self.scale, self.lowercase = keys, table, given, scale, lowercase
        self._own_ids = {key: at for at, key in enumerate(keys, 1)}
        self._given_rows = {} if given is None else given.key_to_index

    @classmethod
    def learn(
        cls,
        token_lists: Iterable[list[Any]],
        given: KeyedVectors | None,
        size: int,
        freeze: bool,
        lowercase: bool,
        rng: np.random.Generator,
    ) -> "Words":
        """Give each word a row, unless its given vector is frozen, or too rarely met to tune."""
        rows = {} if given is None else given.key_to_index
        spellings = collections.Counter[Any]()
        for token, count in collections.Counter(itertools.chain.from_iterable(token_lists)).items():
            spellings[token.lower() if lowercase and token not in rows and isinstance(token, str) else token] += count
        keys = [key for key, count in spellings.items() if key not in rows or (count > 1 and not freeze)]
        table, scale = Embedding(len(keys) + 1, size if given is None else given.vector_size, seed=rng), 1.0
        table._block *= NEW_SCALE / table._block.std()
        table._block[UNKNOWN] = 0
        if given is not None:
            known = {at: rows[key] for at, key in enumerate(keys, 1) if key in rows}
            scale = _scale_of(given, [rows[key] for key in spellings if key in rows])
            table._block[list(known)] = scale * given.vectors[list(known.values())]
        return cls(keys, table, given, scale, lowercase)

    def pretrain(self, texts: list[np.ndarray], epochs: int, rng: np.random.Generator) -> None:
        """Start the table from skip-gram vectors of these texts' ids, so that like words are alike from the outset."""
        settings: dict[str, Any] = {
            "sg": 1,
            "min_count": 1,
            "epochs": epochs,
            "workers": 1,
            "seed": int(rng.integers(2**31)),
        }
        wv = Word2Vec([ids.tolist() for ids in texts], vector_size=self.table.embedding_dim, **settings).wv
        centred = wv.vectors - wv.vectors.mean(axis=0)
        self.table._block[wv.index_to_key] = centred * (PRETRAINED_SCALE / (centred.std() or 1))

    def started_from(self, embeddings: Any) -> bool:
        """Whether these are still the vectors that were given."""
        source, given = _vectors_of(embeddings), self.given
        return (
            given is not None
            and list(source.index_to_key) == given.index_to_key
            and np.array_equal(source.vectors, given.vectors)
        )

    def encode(self, tokens: list[Any]) -> list[int]:
        """The id of each token as it is written, or failing that in lower case."""
        own = self._own_ids.get
        return [own(token) or self._find(token) or self._find_lowered(token) for token in tokens]

    def _find(self, token: Any) -> int:
        row = self._given_rows.get(token)
        return UNKNOWN if row is None else self.table.num_embeddings + row

    def _find_lowered(self, token: Any) -> int:
        if not (self.lowercase and isinstance(token, str)):
            return UNKNOWN
        return self._own_ids.get(token.lower()) or self._find(token.lower())

    def forward(self, ids: Sequences) -> Trace:
        """The training pass, from ids to vectors."""
        vectors = self.table._block.take(ids.rows, axis=0, mode="clip")
        trained: Any = slice(None)
        if self.given is not None and (is_fixed := ids.rows >= self.table.num_embeddings).any():
            vectors[is_fixed] = self.scale * self.given.vectors[ids.rows[is_fixed] - self.table.num_embeddings]
            trained = ~is_fixed

        def backward(d_vectors: Sequences) -> Gradient:
            return Gradient(self.table, None, _values=d_vectors.rows[trained], _rows=ids.rows[trained])

        return Trace(ids._with_rows(vectors), backward)


def _scale_of(given: KeyedVectors, used_rows: list[int]) -> float:
    if not (is_finite := np.isfinite(given.vectors).all(axis=1)).all():
        raise ValueError(f"the embeddings' vector for {given.index_to_key[is_finite.argmin()]!r} holds NaN or infinity")
    if not used_rows:
        raise ValueError(f"the embeddings have none of the texts' words; theirs are like {given.index_to_key[:5]}")
    return GIVEN_SCALE / (float(np.sqrt(np.mean(np.square(given.vectors[used_rows], dtype=np.float64)))) or GIVEN_SCALE)
