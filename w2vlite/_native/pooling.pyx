# cython: boundscheck=False
"""Max pooling."""

from libc.stdint cimport int32_t

from .batch cimport Batch, w2v_batch

import numpy as np


cdef extern from "pooling.h" nogil:
    void w2v_pool_max(float *maxima, int32_t *steps, const float *rows, const w2v_batch *batch, size_t width)


def pool_max(const float[:, ::1] rows not None, Batch batch not None):
    """Each sequence's largest value in each column, and the step that holds it."""
    if <size_t>rows.shape[0] != batch.c.tokens:
        raise ValueError(f"there are {rows.shape[0]} rows for {batch.c.tokens} tokens")
    shape = batch.c.count, rows.shape[1]
    cdef float[:, ::1] maxima = np.empty(shape, np.float32)
    cdef int32_t[:, ::1] steps = np.empty(shape, np.int32)
    w2v_pool_max(&maxima[0, 0], &steps[0, 0], &rows[0, 0], &batch.c, rows.shape[1])
    return maxima.base, steps.base
