"""The representations and objectives that are compared, and how each judges two words."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..classic import Cooccurrence, OneHot, Tfidf, WordNet
from ..corpus import LineSentence
from ..embedding import Word2Vec

Similarity = Callable[[str, str], float]


@dataclass(frozen=True)
class Setup:
    """What the methods of one part of the table have in common."""

    path: str
    held_out: list[list[str]] = field(repr=False)
    min_count: int
    window: int
    vector_size: int
    epochs: int
    workers: int

    def counting(self) -> dict[str, Any]:
        """Return the settings of a classic method."""
        return {"min_count": self.min_count, "workers": self.workers}


def _by_rows(matrix: Any, vocabulary: dict[Any, int]) -> Similarity:
    def cosine(first: str, second: str) -> float:
        rows = matrix[[vocabulary[first], vocabulary[second]]]
        products = (rows @ rows.T).toarray()
        return products[0, 1] / (np.sqrt(products[0, 0] * products[1, 1]) or 1)

    return cosine


def _one_hot(setup: Setup) -> Similarity:
    model = OneHot(**setup.counting()).fit(LineSentence(setup.path))
    return _by_rows(model.encode(model.words_), model.vocabulary_)


def _tfidf(setup: Setup) -> Similarity:
    model = Tfidf(norm="l2", **setup.counting())
    return _by_rows(model.fit_transform(LineSentence(setup.path)).T.tocsr(), model.vocabulary_)


def _counts(setup: Setup, form: str) -> Similarity:
    model = Cooccurrence(setup.window, weighting="linear", **setup.counting()).fit(LineSentence(setup.path))
    if form == "svd":
        return model.to_vectors(min(setup.vector_size, len(model.words_))).similarity
    return _by_rows(model.ppmi(0.75) if form == "ppmi" else model.matrix_, model.vocabulary_)


def _wordnet(setup: Setup) -> Similarity:
    wordnet = WordNet()
    return lambda first, second: wordnet.similarity(first, second) if first in wordnet and second in wordnet else 0


def _word2vec(setup: Setup, **objective: Any) -> Word2Vec:
    shared: dict[str, Any] = {name: getattr(setup, name) for name in ("window", "vector_size", "epochs")}
    return Word2Vec(corpus_file=setup.path, **shared, **setup.counting(), **objective)


_tree = functools.partial(_word2vec, sg=1, hs=1, negative=0)

METHODS: dict[str, Callable[[Setup], Similarity | Word2Vec]] = {
    "one-hot": _one_hot,
    "TF-IDF": _tfidf,
    "co-occurrence counts": functools.partial(_counts, form="counts"),
    "positive PMI": functools.partial(_counts, form="ppmi"),
    "positive PMI and SVD": functools.partial(_counts, form="svd"),
    "WordNet paths": _wordnet,
    "CBOW, negative sampling": _word2vec,
    "skip-gram, negative sampling": functools.partial(_word2vec, sg=1),
    "skip-gram, Huffman tree": _tree,
    "skip-gram, random tree": functools.partial(_tree, tree="random"),
    "skip-gram, WordNet tree": functools.partial(_tree, tree="wordnet"),
    "skip-gram, exact softmax": functools.partial(_word2vec, sg=1, softmax=True),
}
