from libc.stdint cimport int64_t


cdef extern from "batch.h" nogil:
    ctypedef struct w2v_batch:
        size_t count, tokens
        const int64_t *starts
        const int64_t *order


cdef class Batch:
    cdef w2v_batch c
    cdef int64_t *tables
