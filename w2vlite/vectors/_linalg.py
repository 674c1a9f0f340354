"""Arithmetic on vectors, and their random starting values."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._native import vectors as native
from .._support import map_in_order, quoted, thread_count, usable_variants, with_helpers

_PART, _FEWEST_FOR_THREADS = 1 << 18, 1 << 20  # values; a part stays in the cache


def argsort(x: Any, topn: int | None = None, reverse: bool = False) -> Any:
    """Return the indices of the `topn` smallest values in order, or of the largest if `reverse`."""
    values = np.asarray(x)
    if topn is not None and topn <= 0:
        return []
    if reverse:
        values = ~values if values.dtype.kind in "bu" else -values
    if topn is None or topn >= values.size:
        return np.argsort(values, kind="stable")
    chosen = np.sort(np.argpartition(values, topn)[:topn])
    return chosen[np.argsort(values[chosen], kind="stable")]


def _length(values: np.ndarray, norm: str) -> float:
    if norm == "unique":
        return float(np.count_nonzero(values))
    wide = values.astype(np.float64).ravel()
    return float(np.abs(wide).sum() if norm == "l1" else np.sqrt(wide @ wide))


def unitvec(vec: Any, norm: str = "l2", return_norm: bool = False) -> Any:
    """Scale an array, a sparse matrix or a list of (id, weight) pairs to length 1; zeros stay as they are.

    `norm` is "l2", "l1" or "unique" (the number of entries that are not zero). With `return_norm`, the result is a
    pair of the scaled vector and its former length.
    """
    if norm not in ("l1", "l2", "unique"):
        raise ValueError(f"norm must be 'l1', 'l2' or 'unique', not {quoted(norm)}")
    scaled: Any
    if isinstance(vec, np.ndarray):
        length = _length(vec, norm) or 1.0
        scaled = vec / length if length < math.inf else np.full(vec.shape, np.nan, np.result_type(vec, np.float32))
    elif hasattr(vec, "tocsr"):
        length = _length(vec.tocsr().data, norm) or 1.0
        scaled = vec.tocsr() / length
    else:
        pairs = list(vec)
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise ValueError("vec must be an array, a sparse matrix or a list of (id, weight) pairs")
        length = _length(np.array([weight for _, weight in pairs]), norm) or 1.0
        scaled = [(term, weight / length) for term, weight in pairs]
    return (scaled, length) if return_norm else scaled


@functools.cache
def _variant(dims: int) -> str:
    variants = native.available_kernels()
    return next(name for name in usable_variants(list(variants)) if dims >= variants[name])


def row_cosines(matrix: np.ndarray, unit: np.ndarray, threads: int = 1) -> np.ndarray:
    """Return each row's cosine with a unit vector. For plain float32, the rows' lengths are taken in the same pass."""
    if not _is_native(matrix):
        with np.errstate(invalid="ignore"):
            return divide_by_norms(matrix @ unit.astype(np.result_type(matrix, np.float32)), row_norms(matrix))
    job = native.RowMeasurement(_variant(len(unit)), matrix, np.array(unit, np.float32))
    with_helpers(job.work, threads - 1)
    return job.results


def row_norms(matrix: np.ndarray) -> np.ndarray:
    """Return the length of each row, without a temporary as large as the matrix."""
    if not _is_native(matrix):
        return np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.result_type(matrix, np.float32)))
    (job := native.RowMeasurement(_variant(matrix.shape[1]), matrix, None)).work()
    return job.results


def _is_native(matrix: np.ndarray) -> bool:
    return matrix.dtype == np.float32 and matrix.flags.c_contiguous and matrix.flags.aligned and matrix.size > 0


def divide_by_norms(values: np.ndarray, norms: np.ndarray) -> np.ndarray:
    """Divide, but leave what belongs to a zero vector at zero."""
    with np.errstate(invalid="ignore"):  # an infinite vector has no direction
        return values / np.where(norms == 0, 1, norms)


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    """Return a copy in which each row has length 1, unless it is zero."""
    return divide_by_norms(matrix, row_norms(matrix)[:, np.newaxis])


def take_rows(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return ``matrix[rows]``, with NumPy's faster `take` unless that would copy a non-contiguous matrix."""
    return matrix.take(rows, 0) if matrix.flags.c_contiguous and matrix.flags.aligned else matrix[rows]


def prep_vectors(
    target_shape: tuple[int, int], prior_vectors: np.ndarray | None = None, seed: Any = 0, dtype: Any = np.float32
) -> np.ndarray:
    """Return a matrix of values in [-1/D, 1/D), with `prior_vectors` copied over its top left corner."""
    if prior_vectors is not None and prior_vectors.shape == tuple(target_shape):
        return prior_vectors
    vectors = fill_randomly(np.empty(target_shape, np.float64 if dtype == np.float64 else np.float32), seed)
    if prior_vectors is not None:
        vectors[: prior_vectors.shape[0], : prior_vectors.shape[1]] = prior_vectors
    return vectors.astype(dtype, copy=False)


def fill_randomly(values: np.ndarray, seed: Any) -> np.ndarray:
    """Fill a matrix as `prep_vectors` does. Threads share a large one, and draw what one generator would."""
    random = np.random.default_rng(seed)

    def fill(part: np.ndarray, generator: np.random.Generator) -> None:
        generator.random(dtype=values.dtype, out=part)
        part *= 2
        part -= 1
        part /= values.shape[1]

    def fill_from(start: int) -> None:
        draws = start * values.itemsize // 8
        fill(values.reshape(-1)[start : start + _PART], np.random.Generator(np.random.PCG64(seed).advance(draws)))

    if values.size > _FEWEST_FOR_THREADS and isinstance(seed, int):
        list(map_in_order(fill_from, range(0, values.size, _PART), thread_count(-1)))
    else:
        fill(values, random)
    return values


def pseudorandom_weak_vector(
    size: int, seed_string: str | None = None, hashfxn: Callable[[Any], int] = hash
) -> np.ndarray:
    """Return a small random vector, which depends on `seed_string` alone if that is given."""
    bits = np.random.SFC64(hashfxn(seed_string) & 0xFFFFFFFF if seed_string else None)
    return (np.random.Generator(bits).random(size).astype(np.float32) - 0.5) / size
