"""Random starting values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._support import map_in_order, thread_count

_PART, _FEWEST_FOR_THREADS = 1 << 18, 1 << 20  # values; a part stays in the cache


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
