# cython: boundscheck=False
"""Dropout."""

from libc.stdint cimport uint64_t

import numpy as np


cdef extern from "dropout.h" nogil:
    void w2v_dropout(float *kept, const float *values, size_t count, double rate, uint64_t seed)


def dropout(const float[:, ::1] values not None, double rate, uint64_t seed):
    """A copy with a share `rate` of the values zeroed, and the others scaled up. The seed alone decides which."""
    if not 0 <= rate < 1:
        raise ValueError(f"the rate must be at least 0 and below 1, not {rate}")
    cdef float[:, ::1] kept = np.empty((values.shape[0], values.shape[1]), np.float32)
    w2v_dropout(&kept[0, 0], &values[0, 0], values.shape[0] * values.shape[1], rate, seed)
    return kept.base
