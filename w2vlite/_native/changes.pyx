"""Finding, adding and applying the changes to a matrix. Changes are (rows, sums, squares), as in changes.h."""

cimport cython
from libc.stdint cimport int32_t

import numpy as np


cdef extern from "changes.h" nogil:
    ctypedef struct w2v_changes:
        int32_t *rows
        float *sums
        double *squares
        size_t count
    size_t w2v_find_changes(w2v_changes out, const float *trained, const float *base, size_t words, size_t dims)
    size_t w2v_add_changes(w2v_changes out, w2v_changes first, w2v_changes second, size_t dims)
    void w2v_apply_changes(float *out, const float *base, w2v_changes changes, size_t words, size_t dims)


@cython.boundscheck(False)  # an empty array's address is never followed
cdef w2v_changes view(tuple changes, Py_ssize_t dims) except *:
    """Valid while the caller holds the tuple."""
    cdef const int32_t[::1] rows
    cdef const float[:, ::1] sums
    cdef const double[::1] squares
    rows, sums, squares = map(memoryview, changes)
    if not rows.shape[0] == sums.shape[0] == squares.shape[0] or sums.shape[1] != dims:
        raise ValueError(f"the changes' shapes do not match each other, or rows of {dims} numbers")
    if np.diff(rows, prepend=-1).min(initial=1) < 1:
        raise ValueError("the changes' rows must rise from 0 or more")
    return w2v_changes(<int32_t *>&rows[0], <float *>&sums[0, 0], <double *>&squares[0], rows.shape[0])


cdef check_alike(const float[:, ::1] matrix, const float[:, ::1] base):
    if matrix.shape[0] != base.shape[0] or matrix.shape[1] != base.shape[1] or not 0 < base.shape[0] < 1 << 31:
        raise ValueError("the matrices' shapes must be the same, and not empty")


def find_changes(float[:, ::1] trained not None, const float[:, ::1] base not None):
    """The changes from `base` to `trained`, whose memory they take over."""
    check_alike(trained, base)
    cdef int32_t[::1] rows = np.empty(base.shape[0], np.int32)
    cdef double[::1] squares = np.empty(base.shape[0])
    cdef w2v_changes out = w2v_changes(&rows[0], &trained[0, 0], &squares[0], 0)
    cdef const float *start = &base[0, 0]
    with nogil:
        out.count = w2v_find_changes(out, out.sums, start, base.shape[0], base.shape[1])
    return rows.base[:out.count], np.asarray(trained)[:out.count], squares.base[:out.count]


def add_changes(tuple first not None, tuple second not None):
    """The changes of two groups of replicas together."""
    cdef Py_ssize_t dims = np.shape(first[1])[1]
    cdef w2v_changes a = view(first, dims), b = view(second, dims)
    cdef size_t room = 1 + min(a.count + b.count, <size_t>np.concatenate([first[0], second[0]]).max(initial=0))
    cdef int32_t[::1] rows = np.empty(room, np.int32)
    cdef float[:, ::1] sums = np.empty((room, dims), np.float32)
    cdef double[::1] squares = np.empty(room)
    cdef w2v_changes out = w2v_changes(&rows[0], &sums[0, 0], &squares[0], 0)
    with nogil:
        out.count = w2v_add_changes(out, a, b, dims)
    return rows.base[:out.count], sums.base[:out.count], squares.base[:out.count]


def apply_changes(float[:, ::1] out not None, const float[:, ::1] base not None, tuple changes not None):
    """Fill `out` with `base` and the merged changes."""
    check_alike(out, base)
    cdef w2v_changes merged = view(changes, base.shape[1])
    if merged.count and merged.rows[merged.count - 1] >= base.shape[0]:
        raise ValueError("the changes' rows lie beyond the matrix")
    cdef float *target = &out[0, 0]
    cdef const float *start = &base[0, 0]
    with nogil:
        w2v_apply_changes(target, start, merged, base.shape[0], base.shape[1])
