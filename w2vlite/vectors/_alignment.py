"""Rotating one set of vectors onto another."""

import copy
from typing import Any

import numpy as np

from .._support import quoted
from ._linalg import divide_by_norms, row_norms
from ._ngrams import has_ngrams
from ._store import VectorStore


def aligned(store: VectorStore, other: Any) -> Any:
    """See `KeyedVectors.align_to`."""
    from scipy.linalg import orthogonal_procrustes

    other = getattr(other, "wv", other)
    if not hasattr(other, "key_to_index"):
        raise TypeError(f"align_to takes KeyedVectors or a model, not {quoted(other)}")
    if other.vector_size != store.vector_size:
        raise ValueError(f"those vectors have size {other.vector_size}, and these {store.vector_size}")
    with store._store_guard.lock:
        rotated = copy.deepcopy(store)
    our_rows, their_rows = rotated._key_rows, getattr(other, "_key_rows", other.key_to_index)
    shared = np.array([(row, their_rows[key]) for key, row in our_rows.items() if key in their_rows])
    if not len(shared):
        raise ValueError("the two sets of vectors share no key, so nothing shows how to align them")
    if len(shared) < min(store.vector_size, len(our_rows) + has_ngrams(store)):  # the other keys could end up anywhere
        raise ValueError(f"{len(shared)} shared keys cannot fix a rotation in {store.vector_size} dimensions")
    # At length 1, every key counts the same, as it does for the cosine.
    sides = rotated.vectors[shared[:, 0]], other.vectors[shared[:, 1]]
    rotation, _ = orthogonal_procrustes(*(divide_by_norms(side, row_norms(side)[:, np.newaxis]) for side in sides))

    def turned(matrix: np.ndarray) -> np.ndarray:
        return np.asarray(matrix @ rotation, np.result_type(matrix, np.float16))

    own_rows, ngrams = rotated._trained_weights()
    matrices = {"vectors": turned(own_rows)} | ({"ngrams": turned(ngrams.vectors)} if ngrams else {})
    rotated._begin_weights(matrices).commit()
    return rotated
