"""A document as the mean of its words' vectors, or as the vector that a Doc2Vec infers."""

import collections
import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._estimators import TextTransformer, as_column
from .._support import one_of
from ..corpus import (
    SPLITTING_VERSION,
    Split,
    by_count,
    choose_tokenizer,
    composed_aliases,
    read_blocks,
    split_texts,
    splitter,
)
from ..formats import fields
from ..vectors import copy_vectors, has_ngrams, report_coverage, vectors_of
from ._counter import count_matrix

_TEXTS_FOR_COVERAGE = 1000


@dataclass(kw_only=True, eq=False, repr=False)
class DocumentVectors(TextTransformer, saved_name="DocumentVectors"):
    """A scikit-learn transformer that turns each text into the mean of its words' vectors.

    A text is a string or a list of tokens. Unknown words are left out, and a text with no known word gives zeros. If
    you pass a trained `Doc2Vec`, the transformer infers each text's vector instead.

    Args:
        embeddings: Any `KeyedVectors`, or a model that has them. They are saved with the transformer.
        weighting: "mean" weighs all words equally. "tfidf" weighs each by log((1 + N) / (1 + df)) + 1, where df of
            the N fitted texts contain the word.
        normalize: Whether to scale each result to length 1.
        tokenizer: How strings are split into tokens, as in `TextClassifier`.
        lowercase: Whether a token is put in lower case if the embeddings do not have it as it is written.

    Attributes:
        document_counts_: With "tfidf", the number of fitted texts that contain each word.
        tokenizer_: The tokenizer in use, which "auto" has chosen if that was the setting.
    """

    embeddings: Any = field(kw_only=False)
    weighting: str = "mean"
    normalize: bool = False
    tokenizer: str | Callable[[str], Iterable[str]] = "auto"
    lowercase: bool = True

    __module__ = "w2vlite.classic"
    _saved_fields = TextTransformer._saved_fields | fields(
        "embeddings weighting normalize tokenizer lowercase tokenizer_ document_counts_ _splitting_version _aliases",
        _documents="_text_count",
    )

    def fit(self, texts: Any, y: Any = None) -> "DocumentVectors":
        """Choose the tokenizer, and with "tfidf" learn the word weights. `y` is ignored."""
        wv = vectors_of(self.embeddings)
        if not (texts := as_column("texts", texts)):
            raise ValueError("there are no texts")
        if self._infers and (self.weighting == "tfidf" or not wv.key_to_index):
            raise ValueError("a Doc2Vec must be trained first, and takes no weighting; to weigh its words, pass its wv")
        aliases = composed_aliases(wv.key_to_index)
        tokenizer, counts = choose_tokenizer(self.tokenizer, texts), collections.Counter[Any]()
        if one_of("weighting", self.weighting, ("mean", "tfidf")) == "tfidf":
            for words in self._known_words(texts, splitter(tokenizer), aliases):
                counts.update(dict.fromkeys(words, 1))
        some = self._words(texts[:: len(texts) // _TEXTS_FOR_COVERAGE + 1], splitter(tokenizer), aliases)
        report_coverage(wv.key_to_index, collections.Counter(itertools.chain.from_iterable(some)))
        self.document_counts_ = {word: counts[word] for word in by_count(counts)}
        self.tokenizer_, self._text_count = tokenizer, len(texts) if counts else 0
        self._splitting_version, self._aliases = SPLITTING_VERSION, aliases
        return self

    def transform(self, texts: Any) -> np.ndarray:
        """Return an array with one row for each text."""
        return self._as_output(self._vectors(as_column("texts", texts)), texts)

    def fit_transform(self, texts: Any, y: Any = None) -> np.ndarray:
        """Fit the transformer on the texts, and return their vectors. `y` is ignored."""
        column = as_column("texts", texts)
        return self._as_output(self.fit(column)._vectors(column), texts)

    def _vectors(self, texts: list[Any]) -> np.ndarray:
        self._check_fitted()
        documents = self._known_words(texts, splitter(self.tokenizer_, self._splitting_version), self._aliases)
        if self._infers:
            sums = self.embeddings.infer_vectors(documents)
            sizes = np.ones(len(sums))
        else:
            sums, sizes = self._weighted_sums(documents)
        sizes = np.linalg.norm(sums, axis=1) if self.normalize else sizes
        return (sums / np.where(sizes, sizes, 1)[:, None]).astype(np.float32)

    @property
    def _infers(self) -> bool:
        return hasattr(self.embeddings, "infer_vectors")

    def _weighted_sums(self, documents: list[list[Any]]) -> tuple[np.ndarray, np.ndarray]:
        """Return the weighted sum of each document's vectors, and the sum of its weights."""
        wv, columns = vectors_of(self.embeddings), dict[Any, int]()
        weights = count_matrix(list(read_blocks(documents, columns, threads=1, grow=True)), max(len(columns), 1))
        if not columns:
            return np.zeros((len(documents), wv.vector_size)), np.zeros(len(documents))
        idf = [math.log((1 + self._text_count) / (1 + self.document_counts_.get(word, 0))) + 1 for word in columns]
        weights.data *= np.array(idf)[weights.indices]
        return weights @ wv[list(columns)], weights.sum(axis=1)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return a name for each dimension, as scikit-learn expects. `input_features` is ignored."""
        return np.array([f"dimension{at}" for at in range(vectors_of(self.embeddings).vector_size)], object)

    def _words(self, texts: list[Any], split: Split, aliases: dict[str, str]) -> list[list[Any]]:
        known = vectors_of(self.embeddings).key_to_index

        def spelling(token: Any) -> Any:
            token = token if token in known else aliases.get(token, token)
            if token in known or not (self.lowercase and isinstance(token, str)):
                return token
            return aliases.get(token.lower(), token.lower())

        return [list(map(spelling, tokens)) for tokens in split_texts(texts, split)]

    def _known_words(self, texts: list[Any], split: Split, aliases: dict[str, str]) -> list[list[Any]]:
        known = wv if has_ngrams(wv := vectors_of(self.embeddings)) else wv.key_to_index
        return [[word for word in words if word in known] for words in self._words(texts, split, aliases)]

    def _saved_state(self) -> dict[str, Any]:
        embeddings = self.embeddings if self._infers else copy_vectors(self.embeddings)
        return super()._saved_state() | {"embeddings": embeddings}
