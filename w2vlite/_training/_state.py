"""All that the engine knows of a model, and the form in which C gets it."""

import operator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._native.model import Model
from .._support import map_in_order, thread_count
from ._objectives import Objective
from ._settings import Settings
from ._vocabulary import Vocabulary

_LONG_PATH, _QUICK_OPERATIONS = 32, 1e7  # nodes of the tree; multiplications
_QUICK_CHECK = 1_000_000  # weights, for which threads would not pay
_BAD_LOCKS = "vectors_lockf must be finite numbers: one for all words, or one for each"


def as_native(weights: np.ndarray) -> np.ndarray:
    """The matrix itself if C can use it, and otherwise a copy in contiguous float32."""
    return np.require(weights, np.float32, ["C_CONTIGUOUS", "ALIGNED"])


def check_locks(locks: Any) -> np.ndarray:
    """Return lock factors as a flat array. Their values are checked where they are used."""
    array = np.asarray(locks)
    if not array.size or array.size not in (max(array.shape, default=1), 1) or array.dtype.kind not in "biuf":
        raise ValueError(_BAD_LOCKS)
    return array.reshape(-1) if array.size > 1 else array.flatten()  # a copy, so that `is_same` sees a change


@dataclass(frozen=True)
class ModelState:
    """Settings, a vocabulary and weights. Training writes into the matrices, and replaces nothing."""

    settings: Settings
    vocabulary: Vocabulary
    vectors: np.ndarray
    locks: np.ndarray  # scales the updates of each vector, and repeats if it is short
    objectives: tuple[Objective, ...]
    random: np.random.RandomState  # only kernel="gensim" draws from it

    def is_same(self, other: "ModelState") -> bool:
        """Whether both have the same settings and the very same words, weights and single lock factor."""
        ours, theirs = ([state.vocabulary.keys, state.vectors, *state.objectives] for state in (self, other))
        has_same_lock = len(self.locks) == len(other.locks) == 1 and self.locks[0] == other.locks[0]
        return self.settings == other.settings and has_same_lock and all(map(operator.is_, ours, theirs))

    def matrices(self) -> dict[str, np.ndarray]:
        """The weights that training changes, by name."""
        return {"vectors": self.vectors} | {each.matrix_name: each.weights for each in self.objectives}

    def with_matrices(self, matrices: dict[str, np.ndarray]) -> "ModelState":
        """The same model with other weights."""
        objectives = tuple(replace(each, weights=matrices[each.matrix_name]) for each in self.objectives)
        return replace(self, vectors=matrices["vectors"], objectives=objectives)

    def copy(self) -> "ModelState":
        """The same model with weights of its own."""
        return self.with_matrices({name: matrix.copy() for name, matrix in self.matrices().items()})

    def lock_factors(self, rows: np.ndarray) -> np.ndarray | None:
        """The lock factors of these rows, or None if all are 1."""
        factors = self.locks[rows % len(self.locks)]
        if not np.isfinite(factors).all():
            raise ValueError(_BAD_LOCKS)
        return None if (factors == 1).all() else factors.astype(np.float32)

    def bind(self, rows: np.ndarray) -> Model:
        """The native view of the model, for a corpus in which id i stands for ``rows[i]``, or -1 for an unknown word.

        Its cost follows the number of ids, not the size of the vocabulary.
        """
        settings = self.settings
        arguments: dict[str, Any] = {}
        for objective in self.objectives:
            arguments |= objective.kernel_arguments(settings, self.vocabulary, rows)
        return Model(
            vectors=self.vectors,
            rows=rows,
            keep=self.vocabulary.keep_thresholds(rows),
            locks=self.lock_factors(rows),
            skip_gram=settings.sg,
            window=settings.window,
            shrink_windows=settings.shrink_windows,
            cbow_mean=settings.cbow_mean,
            divide_error=settings.divides_error,
            **arguments,
        )

    def is_quick(self, tokens: int) -> bool:
        """Whether so many tokens take a few milliseconds at most, so that Ctrl-C can wait for them."""
        pairs = tokens * min(sum(self.settings.window), tokens)
        outputs = self.settings.negative + _LONG_PATH + len(self.vocabulary) * self.settings.softmax
        return pairs * outputs * self.vectors.shape[1] < _QUICK_OPERATIONS

    def diverged_matrix(self, rows: np.ndarray | None = None) -> str | None:
        """The name of a matrix that holds NaN or infinity.

        With `rows`, only those words' vectors are looked at. An output row that diverges takes them with it.
        """
        matrices = self.matrices() if rows is None else {"vectors": self.vectors[rows]}
        for name, weights in matrices.items():
            threads = thread_count(self.settings.workers) if weights.size > _QUICK_CHECK else 0
            if not all(list(map_in_order(_is_finite, np.array_split(weights, threads or 1), threads))):
                return name
        return None


def _is_finite(weights: np.ndarray) -> bool:
    return bool(np.isfinite([weights.min(initial=0), weights.max(initial=0)]).all())
