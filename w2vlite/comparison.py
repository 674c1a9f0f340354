"""The private measurements of `w2vlite compare`. Each method is built in a new process, for its own peak memory."""

import collections
import functools
import logging
import multiprocessing
import os
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import classic
from ._support import meter, peak_megabytes
from ._training import pair_likelihood
from .corpus import Corpus, LineSentence
from .embedding import Word2Vec, effective_min_count

logger = logging.getLogger(__name__)
Similarity = Callable[[str, str], float]
Ratings = dict[str, list[tuple[str, str, float]]]
_HELD_OUT_EVERY, _MOST_HELD_OUT_TOKENS = 50, 200_000
_SOFTMAX_TOKENS = 20_000_000  # in all epochs, which keeps the exact softmax to minutes


@dataclass(frozen=True)
class Setup:
    """What the methods of one part of the table have in common."""

    path: str
    held_out: list[list[str]]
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
    model = classic.OneHot(**setup.counting()).fit(LineSentence(setup.path))
    return _by_rows(model.encode(model.words_), model.vocabulary_)


def _tfidf(setup: Setup) -> Similarity:
    model = classic.Tfidf(norm="l2", **setup.counting())
    return _by_rows(model.fit_transform(LineSentence(setup.path)).T.tocsr(), model.vocabulary_)


def _counts(setup: Setup, form: str) -> Similarity:
    model = classic.Cooccurrence(setup.window, weighting="linear", **setup.counting()).fit(LineSentence(setup.path))
    if form == "svd":
        return model.to_vectors(min(setup.vector_size, len(model.words_))).similarity
    return _by_rows(model.ppmi(0.75) if form == "ppmi" else model.matrix_, model.vocabulary_)


def _wordnet(setup: Setup) -> Similarity:
    wordnet = classic.WordNet()
    return lambda first, second: wordnet.similarity(first, second) if first in wordnet and second in wordnet else 0


def _word2vec(setup: Setup, **objective: Any) -> Word2Vec:
    shared: dict[str, Any] = {name: getattr(setup, name) for name in ("window", "vector_size", "epochs")}
    return Word2Vec(corpus_file=setup.path, **shared, **setup.counting(), **objective)


_tree = functools.partial(_word2vec, sg=1, hs=1, negative=0)

_COUNTING: dict[str, Callable[[Setup], Similarity]] = {
    "one-hot": _one_hot,
    "TF-IDF": _tfidf,
    "co-occurrence counts": functools.partial(_counts, form="counts"),
    "positive PMI": functools.partial(_counts, form="ppmi"),
    "positive PMI and SVD": functools.partial(_counts, form="svd"),
}
METHODS: dict[str, Callable[[Setup], Similarity | Word2Vec]] = {
    **_COUNTING,
    "WordNet paths": _wordnet,
    "CBOW, negative sampling": _word2vec,
    "skip-gram, negative sampling": functools.partial(_word2vec, sg=1),
    "skip-gram, Huffman tree": _tree,
    "skip-gram, random tree": functools.partial(_tree, tree="random"),
    "skip-gram, WordNet tree": functools.partial(_tree, tree="wordnet"),
    "skip-gram, exact softmax": functools.partial(_word2vec, sg=1, softmax=True),
}


def compare(corpus: Corpus, ratings: Ratings, softmax_words: int, **settings: int) -> list[dict[str, Any]]:
    """Return the rows of the table. The skip-gram objectives run again on `softmax_words`, beside the exact softmax."""
    names, rows = list(METHODS), []
    try:
        classic.find_database(None)
    except (FileNotFoundError, ImportError) as error:
        logger.warning("WordNet's rows are left out: %s", error)
        names = [name for name in names if "WordNet" not in name]
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "corpus.txt")
        counts, held_out = _split(corpus, path)
        whole = Setup(path, held_out, **settings)
        if max(counts.values(), default=0) < whole.min_count:
            raise ValueError(f"no word of the corpus occurs {whole.min_count} times")
        floor = min(effective_min_count(counts, whole.min_count, softmax_words), max(counts.values()))
        epochs = min(whole.epochs, max(_SOFTMAX_TOKENS // counts.total(), 1))
        small = replace(whole, min_count=int(floor), epochs=epochs)
        parts = [(whole, names[:-1]), (small, [name for name in names if name.startswith("skip-gram")])]
        parts = [(whole, names)] if _words(counts, whole) == _words(counts, small) else parts
        with meter("Comparing", sum(len(chosen) for _, chosen in parts), " methods") as advance:
            for setup, chosen in parts:
                words = _words(counts, setup)
                known = _known_pairs(ratings, words)
                sizes = {title: len(pairs) for title, pairs in known.items()}
                for name in chosen:
                    logger.info("building %s, for %i words", name, len(words))
                    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                        figures, similarities = pool.submit(_measure, name, setup, known).result()
                    spearman = {title: _correlation(similarities[title], known[title]) for title in known}
                    rows.append({"method": name, "words": len(words), **figures, "spearman": spearman, "pairs": sizes})
                    advance(1)
    return rows


def _split(corpus: Corpus, path: str) -> tuple[collections.Counter[str], list[list[str]]]:
    """Write the sentences to train on. Return their words' counts, and the other sentences."""
    counts, held_out, room = collections.Counter[str](), [], _MOST_HELD_OUT_TOKENS
    with open(path, "w", encoding="utf-8") as file:
        for number, sentence in enumerate(corpus, 1):
            if number % _HELD_OUT_EVERY == 0 and room > 0:
                held_out.append(sentence)
                room -= len(sentence)
            else:
                counts.update(sentence)
                file.write(" ".join(sentence) + "\n")
    return counts, held_out


def _words(counts: collections.Counter[str], setup: Setup) -> list[str]:
    return [word for word, count in counts.most_common() if count >= setup.min_count]


def _known_pairs(ratings: Ratings, words: list[str]) -> Ratings:
    """Return the pairs that every method can judge, with each word in its commonest case."""
    spellings = {word.upper(): word for word in reversed(words)}
    return {
        name: [
            (spellings[first.upper()], spellings[second.upper()], rating)
            for first, second, rating in pairs
            if first.upper() in spellings and second.upper() in spellings and first.upper() != second.upper()
        ]
        for name, pairs in ratings.items()
    }


def _measure(name: str, setup: Setup, ratings: Ratings) -> tuple[dict[str, Any], dict[str, list[float]]]:
    """Return a method's figures, and its similarity for each rated pair."""
    warnings.simplefilter("ignore", UserWarning)  # They would name settings that the command lacks.
    if name in _COUNTING:
        classic.import_estimators()  # Importing scikit-learn is no part of a method's time.
    started = time.perf_counter()
    built = METHODS[name](setup)
    figures = {"seconds": time.perf_counter() - started, "peak_mb": peak_megabytes()}
    if isinstance(built, Word2Vec):
        figures |= {"epochs": setup.epochs, "log_likelihood": pair_likelihood(built._engine_state(), setup.held_out)}
    else:
        figures |= {"epochs": None, "log_likelihood": None}
    similarity = built.wv.similarity if isinstance(built, Word2Vec) else built
    return figures, {title: [float(similarity(a, b)) for a, b, _ in pairs] for title, pairs in ratings.items()}


def _correlation(ours: list[float], pairs: list[tuple[str, str, float]]) -> float | None:
    """Return Spearman's correlation, or None if either side is constant."""
    from scipy import stats

    theirs = [rating for _, _, rating in pairs]
    return float(stats.spearmanr(ours, theirs)[0]) if len(set(ours)) > 1 and len(set(theirs)) > 1 else None
