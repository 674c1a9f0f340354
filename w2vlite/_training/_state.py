"""The model as the training engine sees it, and its conversion for the C kernels."""

import math
import operator
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._native.vectors import Model
from .._support import map_in_order, thread_count
from ..vectors import Columns, Ngrams
from ._frequencies import ALWAYS_KEEP, NoiseTable
from ._tree import Tree

KERNELS = ("auto", "blas", "gensim")

Factors = dict[str, np.ndarray]  # by the name of a matrix: what multiplies the learning rate of each row

_REPLICAS_FOR_ALL_CORES, _MOST_REPLICAS = 8, 256
OUTPUT_BIAS = "output_bias"  # of the exact softmax; it is an attribute of each word
_LONG_PATH = 32  # nodes of the tree
_QUICK_OPERATIONS = 1e7
_QUICK_INFERENCE = 2e8  # higher, since a thread would add to the latency of a service
HOT_OCCURRENCES = 1000  # a rarer row learns too much from each occurrence to wait for a merge
_QUICK_CHECK = 1_000_000  # weights, for which threads would not pay
_BAD_LOCKS = "vectors_lockf and vectors_ngrams_lockf must be finite numbers: one for all rows, or one for each"


def as_native(weights: np.ndarray) -> np.ndarray:
    """Return the matrix itself if C can use it, and otherwise a copy in contiguous float32."""
    return np.require(weights, np.float32, ["C_CONTIGUOUS", "ALIGNED"])


def check_locks(locks: Any) -> np.ndarray:
    """Return lock factors as a flat array. Their values are checked where they are used."""
    array = np.asarray(locks)
    if not array.size or array.size not in (max(array.shape, default=1), 1) or array.dtype.kind not in "biuf":
        raise ValueError(_BAD_LOCKS)
    return array.reshape(-1) if array.size > 1 else array.flatten()  # a copy, so that `is_same` sees a change


@dataclass(frozen=True)
class Settings:
    """The settings that stay the same throughout an epoch, under gensim's names. Whoever makes one has checked them."""

    sg: bool
    window: tuple[int, int]  # the words to the left and to the right
    shrink_windows: bool
    cbow_mean: bool
    cbow_corrected: bool
    negative: int
    ns_exponent: float
    softmax: bool
    sample: float
    batch_words: int
    kernel: str
    workers: int
    compute_loss: bool
    deterministic: bool
    adaptive: bool

    @property
    def planned_threads(self) -> int:
        """The number of threads that the work is divided for. In a deterministic run it ignores the cores."""
        if not self.deterministic:
            return thread_count(self.workers)
        return _REPLICAS_FOR_ALL_CORES if self.workers == -1 else min(self.workers, _MOST_REPLICAS)

    @property
    def divides_error(self) -> bool:
        """Whether each word of a CBOW context gets only its share of the error.

        The true gradient divides the error where the input was a mean. gensim divides it where the input was a sum.
        """
        return self.cbow_mean == self.cbow_corrected


@dataclass(frozen=True)
class Vocabulary:
    """The words, with their counts and the per-word tables that are derived from them."""

    keys: list[Any]  # the word of each row
    rows: dict[Any, int]
    columns: Columns  # under gensim's names: "count", "sample_int", and any that an objective needs
    identity: object  # stays the same for as long as the words do
    least_kept: int = 0  # sub-sampling leaves a word so many occurrences

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def counts(self) -> np.ndarray:
        """How often each word occurs."""
        return self.columns["count"]

    def keep_thresholds(self, rows: np.ndarray | slice) -> np.ndarray:
        """These words' thresholds for sub-sampling. gensim 3.8 writes 2**32 for a word that always stays."""
        given = self.columns["sample_int"][rows]
        least = (given > 0) * (self.least_kept * float(ALWAYS_KEEP) // np.maximum(self.counts[rows], 1))
        return np.minimum(np.maximum(given, least, dtype=np.float64), ALWAYS_KEEP)

    def kept_counts(self, rows: np.ndarray | slice) -> np.ndarray:
        """Return how often each of these words occurs after sub-sampling."""
        return self.counts[rows] * (self.keep_thresholds(rows) / ALWAYS_KEEP)

    def kept_shares(self) -> np.ndarray:
        """Return each word's share of the text after sub-sampling. A word that was never seen counts once."""
        expected = np.maximum(self.counts, 1) * (self.keep_thresholds(slice(None)) + 1)
        return expected / expected.sum()


@dataclass(frozen=True)
class Tags:
    """A Doc2Vec's document tags, with their vectors."""

    mode: str  # "dbow", which trains the words too if `sg` is set, "dm" or "concatenation"
    vectors: np.ndarray
    rows: Mapping[Any, int]
    numbered: int  # how many of the first rows have their own numbers as tags
    locks: np.ndarray
    slots: int  # for concatenation: how many tags an input has, and the word that stands outside a document
    null_row: int

    def lock_factors(self, rows: np.ndarray) -> np.ndarray:
        """Return the lock factors of these rows."""
        locks = _lock_factors(self.locks, rows)
        return np.ones(len(rows), np.float32) if locks is None else locks


@dataclass(frozen=True)
class ModelState:
    """Settings, a vocabulary and weights. Training writes into the matrices, and replaces nothing."""

    settings: Settings
    vocabulary: Vocabulary
    vectors: np.ndarray
    locks: np.ndarray  # scales the updates of each vector, and repeats if it is short
    outputs: dict[str, np.ndarray]  # "syn1" for the tree, and "syn1neg" for negative sampling or the exact softmax
    noise: NoiseTable | None
    random: np.random.RandomState  # only kernel="gensim" draws from it
    ngrams: Ngrams | None = None  # with them, a word's input is made of their rows and its own, in `vectors`
    tags: Tags | None = None
    factors: Factors = field(default_factory=dict)  # of adaptive steps
    highest_rate: float = 0  # the learning rate at which the run starts

    @property
    def architecture(self) -> str:
        """DM counts as CBOW, and DBOW with `dbow_words` as skip-gram."""
        return "skip-gram" if self.settings.sg else "DBOW" if self.tags and self.tags.mode == "dbow" else "CBOW"

    @property
    def has_locks(self) -> bool:
        """Whether any word or n-gram has a lock factor other than 1."""
        return bool((self.locks != 1).any() or (self.ngrams and (np.asarray(self.ngrams.locks) != 1).any()))

    def is_same(self, other: "ModelState") -> bool:
        """Return whether both have the same settings and the very same words, weights and single lock factor."""
        ours, theirs = ([state.vocabulary.identity, state.noise, *state.matrices().values()] for state in (self, other))
        has_same_lock = len(self.locks) == len(other.locks) == 1 and self.locks[0] == other.locks[0]
        return self.settings == other.settings and has_same_lock and all(map(operator.is_, ours, theirs))

    def matrices(self) -> dict[str, np.ndarray]:
        """Return the weights that training changes, by name."""
        inputs = {"vectors": self.vectors} | ({"ngrams": self.ngrams.vectors} if self.ngrams else {})
        inputs |= {"tags": self.tags.vectors} if self.tags else {}
        return inputs | self.outputs

    def with_matrices(self, matrices: dict[str, np.ndarray]) -> "ModelState":
        """Return the same model with other weights."""
        outputs = {name: matrices[name] for name in self.outputs}
        ngrams = self.ngrams and replace(self.ngrams, vectors=matrices["ngrams"])
        tags = self.tags and replace(self.tags, vectors=matrices["tags"])
        return replace(self, vectors=matrices["vectors"], outputs=outputs, ngrams=ngrams, tags=tags)

    @property
    def output_size(self) -> int:
        """The length of an output row, which is also that of a whole input."""
        return next(iter(self.outputs.values())).shape[1]

    def copy(self) -> "ModelState":
        """Return the same model with weights of its own."""
        return self.with_matrices({name: matrix.copy() for name, matrix in self.matrices().items()})

    def lock_factors(self, rows: np.ndarray) -> np.ndarray | None:
        """Return the lock factors of these rows, or None if all are 1."""
        return _lock_factors(self.locks, rows)

    def _step_factors(self, name: str, locks: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
        """Return the products of these rows' lock factors and adaptive factors, or None if all are 1."""
        locked = _lock_factors(locks, rows)
        if name not in self.factors:
            return locked
        return self.factors[name][rows] if locked is None else self.factors[name][rows] * locked

    def bind(self, rows: np.ndarray, hot_ngrams: int = 0) -> Model:
        """Return the model for the C kernels, where id i stands for ``rows[i]``, and -1 for an unknown word.

        Its cost follows the number of ids, not the size of the vocabulary. Each thread gets its own copies of the
        `hot_ngrams` commonest n-grams.
        """
        settings = self.settings
        arguments = self._ngram_arguments(self.ngrams, rows, hot_ngrams) if self.ngrams else {}
        arguments |= self._tag_arguments(self.tags) if self.tags else {}
        if "syn1" in self.outputs:
            arguments.update(tree_weights=self.outputs["syn1"], paths=Tree.of_words(self.vocabulary.columns, rows))
        if self.noise:
            arguments.update(negative=settings.negative, noise=self.noise.native())
        return Model(
            vectors=self.vectors,
            rows=rows,
            keep=self.vocabulary.keep_thresholds(rows),
            factors=self._step_factors("vectors", self.locks, rows),
            noise_weights=self.outputs.get("syn1neg"),
            noise_factors=self.factors.get("syn1neg"),
            tree_factors=self.factors.get("syn1"),
            skip_gram=settings.sg,
            # FastText's skip-gram predicts a window from its centre, and Word2Vec's does the reverse.
            window=settings.window[::-1] if self.ngrams and settings.sg else settings.window,
            shrink_windows=settings.shrink_windows,
            cbow_mean=settings.cbow_mean,
            divide_error=settings.divides_error,
            **arguments,
        )

    def _ngram_arguments(self, ngrams: Ngrams, rows: np.ndarray, hot_count: int) -> dict[str, Any]:
        known, keys = rows[rows >= 0], self.vocabulary.keys
        starts, buckets = ngrams.buckets_of([keys[row] for row in known.tolist()])
        hot = np.zeros(0, np.int64)
        if hot_count:
            uses = np.bincount(buckets, np.repeat(self.vocabulary.kept_counts(known), np.diff(starts)))
            common = np.flatnonzero(uses >= HOT_OCCURRENCES)
            hot = common[np.argsort(-uses[common])[:hot_count]]
        return {
            "ngram_vectors": ngrams.vectors,
            "ngrams": (starts[np.append(0, np.cumsum(rows >= 0))], buckets),
            "ngram_factors": self._step_factors("ngrams", check_locks(ngrams.locks), buckets),
            "hot_ngrams": hot,
        }

    def _tag_arguments(self, tags: Tags) -> dict[str, Any]:
        null_lock = self.lock_factors(np.array([tags.null_row]))  # It is in most inputs, so its steps stay plain.
        return {
            "documents": tags.mode,
            "tag_vectors": tags.vectors,
            "tag_slots": tags.slots,
            "null_word": (tags.null_row, 1 if null_lock is None else null_lock[0]),
        }

    def is_quick(self, tokens: int) -> bool:
        """Return whether so many tokens take a few milliseconds at most, so that Ctrl-C can wait for them."""
        pairs = tokens * min(sum(self.settings.window), tokens)
        outputs = self.settings.negative + _LONG_PATH + len(self.vocabulary) * self.settings.softmax
        return pairs * outputs * self.vectors.shape[1] < _QUICK_OPERATIONS and not self.tags  # they may be countless

    def is_quick_to_infer(self, tokens: int) -> bool:
        """Return whether inference on so many tokens takes a few milliseconds at most."""
        rows = min(sum(self.settings.window), tokens) + self.settings.negative + _LONG_PATH
        return tokens * rows * self.output_size < _QUICK_INFERENCE

    def diverged_matrix(self, rows: np.ndarray | None = None, tag_rows: np.ndarray | None = None) -> str | None:
        """Return the name of a matrix that holds NaN or infinity, or None.

        With `rows`, only the vectors of those words and of `tag_rows` are checked. Divergence spreads between input and
        output weights, so the large matrices of n-grams and tags need no separate check.
        """
        matrices = {name: each for name, each in self.matrices().items() if name not in ("ngrams", "tags")}
        if rows is not None:
            matrices = {"vectors": self.vectors[rows]} | ({"dv": self.tags.vectors[tag_rows]} if self.tags else {})
        for name, weights in matrices.items():
            if not _is_finite(weights, thread_count(self.settings.workers) if weights.size > _QUICK_CHECK else 1):
                return name
        return None


def _lock_factors(locks: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
    if len(locks) == 1 and locks[0] == 1:
        return None
    factors = locks[rows % len(locks)]
    if not np.isfinite(factors).all():
        raise ValueError(_BAD_LOCKS)
    return None if (factors == 1).all() else factors.astype(np.float32)


def _is_finite(weights: np.ndarray, threads: int = 1) -> bool:
    if threads > 1:
        return all(list(map_in_order(_is_finite, np.array_split(weights, threads), threads)))
    return math.isfinite(weights.min(initial=0)) and math.isfinite(weights.max(initial=0))
