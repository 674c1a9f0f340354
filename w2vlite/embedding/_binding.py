"""Hands a model's arrays to C."""

from typing import TYPE_CHECKING, Any

import numpy as np

from .._native.model import Model
from ._sampling import ALWAYS_KEEP
from ._settings import window_sides
from ._tree import Tree

if TYPE_CHECKING:
    from ._word2vec import Word2Vec


def weights_in_use(model: "Word2Vec") -> list[tuple[Any, str]]:
    """The owner and the name of each matrix that training changes."""
    return [(model.wv, "vectors"), *[(model, "syn1")] * model.hs, *[(model, "syn1neg")] * bool(model.negative)]


def make_trainable(model: "Word2Vec") -> None:
    """Replace weights of any other type or layout with contiguous float32."""
    for owner, name in weights_in_use(model):
        if not getattr(owner, name).flags.writeable:
            raise ValueError(f"the weights are read-only ({name}); to train, load the model without mmap='r'")
    for owner, name in weights_in_use(model):
        setattr(owner, name, np.require(getattr(owner, name), np.float32, ["C_CONTIGUOUS", "ALIGNED"]))


def _lock_factors(model: "Word2Vec") -> np.ndarray | None:
    locks = np.asarray(getattr(model.wv, "vectors_lockf", 1), np.float32)
    if not locks.size or locks.size not in (max(locks.shape, default=1), 1) or not np.isfinite(locks).all():
        raise ValueError("vectors_lockf must be finite numbers: one for all words, or one for each")
    return None if (locks == 1).all() else np.resize(locks, len(model.wv))


def bind(model: "Word2Vec", rows: np.ndarray) -> Model:
    """The native view of an aligned, trainable model, for a corpus in which id i stands for ``rows[i]``."""
    attributes = model.wv.expandos
    return Model(
        vectors=model.wv.vectors,
        rows=rows,
        keep=np.clip(attributes["sample_int"], 0, ALWAYS_KEEP, dtype=np.float64),
        locks=_lock_factors(model),
        skip_gram=bool(model.sg),
        window=window_sides(model.window),
        shrink_windows=bool(model.shrink_windows),
        cbow_mean=bool(model.cbow_mean),
        divide_error=not model.cbow_mean,
        negative=model.negative,
        noise_weights=model.syn1neg if model.negative else None,
        tree_weights=model.syn1 if model.hs else None,
        paths=Tree.from_paths(attributes["point"].tolist(), attributes["code"].tolist()) if model.hs else None,
    )
