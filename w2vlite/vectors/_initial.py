"""Random starting values."""

from collections.abc import Callable
from typing import Any

import numpy as np


def prep_vectors(
    target_shape: tuple[int, int], prior_vectors: np.ndarray | None = None, seed: Any = 0, dtype: Any = np.float32
) -> np.ndarray:
    """A matrix of values in [-1/D, 1/D), with `prior_vectors` copied over its top left corner."""
    if prior_vectors is not None and prior_vectors.shape == tuple(target_shape):
        return prior_vectors
    vectors = np.random.default_rng(seed).random(target_shape, np.float64 if dtype == np.float64 else np.float32)
    vectors *= 2
    vectors -= 1
    vectors /= target_shape[1]
    if prior_vectors is not None:
        vectors[: prior_vectors.shape[0], : prior_vectors.shape[1]] = prior_vectors
    return vectors.astype(dtype, copy=False)


def pseudorandom_weak_vector(
    size: int, seed_string: str | None = None, hashfxn: Callable[[Any], int] = hash
) -> np.ndarray:
    """A small random vector, which depends on `seed_string` alone if that is given."""
    bits = np.random.SFC64(hashfxn(seed_string) & 0xFFFFFFFF if seed_string else None)
    return (np.random.Generator(bits).random(size).astype(np.float32) - 0.5) / size
