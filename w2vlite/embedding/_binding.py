"""Hands a model's arrays to C."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._native.model import Model
from ..corpus._pairs import window_sides
from ._tree import Tree
from ._vocabulary import keep_column

if TYPE_CHECKING:
    from ._word2vec import Word2Vec


def weights_in_use(model: "Word2Vec") -> list[tuple[Any, str]]:
    """The owner and the name of each matrix that training changes."""
    has_outputs = bool(model.negative or model._is_exact)
    return [(model.wv, "vectors"), *[(model, "syn1")] * model.hs, *[(model, "syn1neg")] * has_outputs]


def make_trainable(model: "Word2Vec") -> None:
    """Replace weights of any other type or layout with contiguous float32."""
    lock_factors(model)
    for owner, name in weights_in_use(model):
        if not getattr(owner, name).flags.writeable:
            raise ValueError(f"the weights are read-only ({name}); to train, load the model without mmap='r'")
    for owner, name in weights_in_use(model):
        setattr(owner, name, _as_native(getattr(owner, name)))


def _as_native(weights: np.ndarray) -> np.ndarray:
    return np.require(weights, np.float32, ["C_CONTIGUOUS", "ALIGNED"])


def lock_factors(model: "Word2Vec") -> np.ndarray | None:
    """What scales each word's updates, or None if nothing does."""
    locks = np.asarray(getattr(model.wv, "vectors_lockf", 1))
    is_flat = locks.size > 0 and locks.size in (max(locks.shape, default=1), 1)
    if not is_flat or locks.dtype.kind not in "biuf" or not np.isfinite(locks).all():
        raise ValueError("vectors_lockf must be finite numbers: one for all words, or one for each")
    return None if (locks == 1).all() else np.resize(locks.astype(np.float32), len(model.wv))


def check_finite(model: "Word2Vec", epoch: int) -> None:
    """Raise an error if training has diverged."""
    for owner, name in weights_in_use(model):
        weights = getattr(owner, name)
        if not np.isfinite([weights.min(), weights.max()]).all():
            raise FloatingPointError(
                f"training diverged: {name} holds NaN or infinity in epoch {epoch}; "
                f"start again with an alpha below {model.alpha}"
            )


def _shared_arguments(model: "Word2Vec") -> dict[str, Any]:
    return {
        "keep": keep_column(model.wv),
        "skip_gram": bool(model.sg),
        "window": window_sides(model.window),
        "cbow_mean": bool(model.cbow_mean),
        "paths": Tree.of_words(model.wv) if model.hs else None,
    }


def bind(model: "Word2Vec", rows: np.ndarray) -> Model:
    """The native view of an aligned, trainable model, for a corpus in which id i stands for ``rows[i]``."""
    return Model(
        vectors=model.wv.vectors,
        rows=rows,
        locks=lock_factors(model),
        shrink_windows=bool(model.shrink_windows),
        # The true gradient divides where the input was divided. gensim has it the other way round.
        divide_error=bool(model.cbow_mean) == bool(model.cbow_corrected),
        negative=model.negative,
        noise_weights=model.syn1neg if model.negative else None,
        tree_weights=model.syn1 if model.hs else None,
        **_shared_arguments(model),
    )


def bind_for_scoring(model: "Word2Vec") -> Model:
    """The native view of an aligned model's vectors and tree, which may be read-only."""
    return Model(
        vectors=_as_native(model.wv.vectors),
        rows=np.arange(len(model.wv)),
        tree_weights=_as_native(model.syn1),
        **_shared_arguments(model),
    )
