"""Turns co-occurrence counts into dense vectors."""

from typing import Any

import numpy as np

# Up to this size a full SVD is quick, and unlike ARPACK it copes with a matrix of low rank.
_DENSE_WORDS = 500


def positive_pmi(counts: Any, smoothing: float) -> Any:
    """See `Cooccurrence.ppmi`."""
    contexts = counts.sum(axis=0)
    contexts = np.where(contexts > 0, contexts**smoothing, 0)
    scores = counts.copy()
    scores.data *= contexts.sum()
    scores.data /= np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
    scores.data /= contexts[counts.indices]
    np.log(np.maximum(scores.data, 1, out=scores.data), out=scores.data)
    scores.eliminate_zeros()
    return scores


def leading_components(matrix: Any, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a square matrix's first left singular vectors, as columns, and their singular values."""
    from scipy.sparse.linalg import svds

    if not matrix.nnz:
        raise ValueError("no two words meet more often than by chance, so there is nothing to make vectors of")
    matrix, size = matrix.astype(np.float32), matrix.shape[0]
    if size <= max(_DENSE_WORDS, 2 * count):
        directions, strengths, _ = np.linalg.svd(matrix.toarray())
    else:
        start = np.random.default_rng(0).normal(size=size).astype(np.float32)
        directions, strengths, _ = svds(matrix, count, v0=start, tol=1e-2)  # svds squares it
    order = np.argsort(-strengths, kind="stable")[:count]
    return directions[:, order], strengths[order]
