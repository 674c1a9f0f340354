"""Finding, adding and applying the changes to a matrix. Changes are (rows, sums, squares), as in changes.h."""

cimport cython
from libc.stdint cimport int32_t, uint16_t

import numpy as np


cdef extern from "changes.h" nogil:
    ctypedef struct w2v_changes:
        int32_t *rows
        uint16_t *sums
        double *squares
        size_t count
    size_t w2v_find_changes(w2v_changes out, const float *trained, const float *base, size_t words, size_t dims)
    size_t w2v_add_changes(w2v_changes out, w2v_changes first, w2v_changes second, size_t dims)
    void w2v_apply_changes(float *out, const float *base, w2v_changes changes, double boldness, double safe_norm,
                           size_t words, size_t dims)


@cython.boundscheck(False)  # an empty array's address is never followed
cdef w2v_changes view(tuple changes, Py_ssize_t words, Py_ssize_t dims) except *:
    """Valid while the caller holds the tuple."""
    cdef const int32_t[::1] rows
    cdef const uint16_t[:, ::1] sums
    cdef const double[::1] squares
    rows, sums, squares = map(memoryview, changes)
    if not rows.shape[0] == sums.shape[0] == squares.shape[0] or sums.shape[1] != dims:
        raise ValueError("the changes' shapes do not match each other, or the matrix")
    if np.diff(rows, prepend=[-1], append=[words]).min() < 1:
        raise ValueError("the changes' rows must rise, and lie within the matrix")
    return w2v_changes(<int32_t *>&rows[0], <uint16_t *>&sums[0, 0], <double *>&squares[0], rows.shape[0])


cdef tuple room_in(uint16_t[:, ::1] sums):
    return np.arange(sums.shape[0], dtype=np.int32), np.asarray(sums), np.empty(sums.shape[0])


cdef check_alike(const float[:, ::1] matrix, const float[:, ::1] base):
    if matrix.shape[0] != base.shape[0] or matrix.shape[1] != base.shape[1]:
        raise ValueError("the matrices' shapes differ")


def find_changes(uint16_t[:, ::1] sums not None, const float[:, ::1] trained not None,
                 const float[:, ::1] base not None):
    """The changes from `base` to `trained`. They go into `sums`, which has as many rows or more."""
    check_alike(trained, base)
    cdef tuple room = room_in(sums[:base.shape[0]])
    cdef w2v_changes out = view(room, base.shape[0], base.shape[1])
    if out.count != <size_t>base.shape[0]:
        raise ValueError("the changes' room is smaller than the matrix")
    cdef const float *after = &trained[0, 0]
    cdef const float *before = &base[0, 0]
    with nogil:
        out.count = w2v_find_changes(out, after, before, base.shape[0], base.shape[1])
    return tuple([array[:out.count] for array in room])


def add_changes(uint16_t[:, ::1] sums not None, tuple first not None, tuple second not None):
    """The changes of two groups of replicas together. They go into `sums`, which is as large as the matrix."""
    cdef Py_ssize_t words = sums.shape[0], dims = sums.shape[1]
    cdef tuple room = room_in(sums)
    cdef w2v_changes out = view(room, words, dims), a = view(first, words, dims), b = view(second, words, dims)
    with nogil:
        out.count = w2v_add_changes(out, a, b, dims)
    return tuple([array[:out.count] for array in room])


def apply_changes(float[:, ::1] out not None, const float[:, ::1] base not None, tuple changes not None,
                  double boldness, double safe_norm):
    """Fill `out` with `base` and the merged changes."""
    check_alike(out, base)
    cdef w2v_changes merged = view(changes, base.shape[0], base.shape[1])
    cdef float *after = &out[0, 0]
    cdef const float *before = &base[0, 0]
    with nogil:
        w2v_apply_changes(after, before, merged, boldness, safe_norm, base.shape[0], base.shape[1])
