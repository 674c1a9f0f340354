"""A document as the mean of its words' vectors."""

import collections
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._estimators import Configured, as_column
from .._support import also_accepts, one_of
from ..corpus import choose_tokenizer, read_blocks, split_texts
from ..formats import Stored, fields
from ..vectors import copy_vectors, vectors_of
from ._sparse import count_matrix


@dataclass(kw_only=True, eq=False, repr=False)
class DocumentVectors(Configured, Stored, saved_name="DocumentVectors"):
    """A scikit-learn transformer from texts, as strings or lists of tokens, to the means of their words' vectors.

    Unknown words are left out, and a text with no known word gives zeros.

    Args:
        embeddings: Any `KeyedVectors`, or a model that has them. They are saved with the transformer.
        weighting: "mean", or "tfidf" to weigh each word by log((1 + N) / (1 + df)) + 1 over the fitted texts.
        normalize: Whether to scale each result to length 1.
        tokenizer: As for `TextClassifier`, like `lowercase`.

    Attributes:
        document_counts_: For "tfidf", how many of the fitted texts have each word.
        tokenizer_: The tokenizer, with "auto" settled.
    """

    embeddings: Any = field(kw_only=False)
    weighting: str = "mean"
    normalize: bool = False
    tokenizer: str | Callable[[str], Iterable[str]] = "auto"
    lowercase: bool = True

    __module__ = "w2vlite.classic"
    _saved_fields = Stored._saved_fields | fields(
        "embeddings weighting normalize tokenizer lowercase tokenizer_ document_counts_", _documents="_text_count"
    )

    @also_accepts(X="texts")
    def fit(self, texts: Any, y: Any = None) -> "DocumentVectors":
        """Choose the tokenizer, and learn any weights. `y` is there for scikit-learn."""
        vectors_of(self.embeddings)
        if not (texts := as_column("texts", texts)):
            raise ValueError("there are no texts")
        tokenizer, counts = choose_tokenizer(self.tokenizer, texts), collections.Counter[Any]()
        if one_of("weighting", self.weighting, ("mean", "tfidf")) == "tfidf":
            for words in self._known_words(texts, tokenizer):
                counts.update(dict.fromkeys(words, 1))
        self.tokenizer_, self.document_counts_, self._text_count = tokenizer, dict(counts), len(texts) if counts else 0
        return self

    @also_accepts(X="texts")
    def transform(self, texts: Any) -> np.ndarray:
        """An array (texts, dimensions)."""
        self._check_fitted()
        wv, columns = vectors_of(self.embeddings), dict[Any, int]()
        documents = self._known_words(as_column("texts", texts), self.tokenizer_)
        weights = count_matrix(list(read_blocks(documents, columns, threads=1, grow=True)), max(len(columns), 1))
        if not columns:
            return np.zeros((len(documents), wv.vector_size), np.float32)
        weights.data *= np.array(list(map(self._idf, columns)))[weights.indices]
        sums = weights @ wv[list(columns)]
        sizes = np.linalg.norm(sums, axis=1) if self.normalize else weights.sum(axis=1)
        return (sums / np.where(sizes, sizes, 1)[:, None]).astype(np.float32)

    @also_accepts(X="texts")
    def fit_transform(self, texts: Any, y: Any = None) -> np.ndarray:
        """`fit`, then `transform`."""
        texts = as_column("texts", texts)
        return self.fit(texts).transform(texts)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """A name for each dimension, as scikit-learn asks for them."""
        return np.array([f"dimension{at}" for at in range(vectors_of(self.embeddings).vector_size)], object)

    def _idf(self, word: Any) -> float:
        return math.log((1 + self._text_count) / (1 + self.document_counts_.get(word, 0))) + 1

    def _known_words(self, texts: list[Any], tokenizer: Any) -> list[list[Any]]:
        known = vectors_of(self.embeddings).key_to_index

        def spelling(token: Any) -> Any:
            return token.lower() if self.lowercase and token not in known and isinstance(token, str) else token

        return [[word for word in map(spelling, tokens) if word in known] for tokens in split_texts(texts, tokenizer)]

    def _saved_state(self) -> dict[str, Any]:
        return super()._saved_state() | {"embeddings": copy_vectors(self.embeddings)}

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(one_d_array=True, two_d_array=False, string=True)
        return Tags(None, TargetTags(required=False), TransformerTags(preserves_dtype=[]), input_tags=inputs)
