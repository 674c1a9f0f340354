"""Weights in a few bits each. Every row is rounded to evenly spaced levels between its own extremes."""

from typing import Any

import numpy as np


def quantize(values: np.ndarray, bits: int) -> dict[str, Any]:
    """Round values to this many bits, as plain data for `dequantize`. Rounding them again changes nothing."""
    scales, top = np.abs(values).max(axis=-1, keepdims=True), 2 ** (bits - 1) - 1
    levels = (np.rint(values / np.where(scales, scales, 1) * top) + top).astype(np.uint8)
    packed = np.packbits(np.unpackbits(levels.reshape(-1, 1), axis=1)[:, -bits:])
    return {"bits": bits, "width": values.shape[-1], "scales": scales, "packed": packed}


def dequantize(bits: int, width: int, scales: np.ndarray, packed: np.ndarray) -> np.ndarray:
    """Return the rounded values."""
    top, digits = 2 ** (bits - 1) - 1, np.unpackbits(packed)[: scales.size * width * bits].reshape(-1, bits)
    levels = (np.packbits(digits, axis=1) >> 8 - bits).reshape(*scales.shape[:-1], width).astype(np.float32)
    return (levels - top) / np.float32(top) * scales
