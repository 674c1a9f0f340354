# What all three extensions use.

from cpython.pycapsule cimport PyCapsule_GetName, PyCapsule_GetPointer
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
from libc.string cimport memchr, memcmp, memcpy

import contextlib
import mmap

import numpy as np

cdef extern from "blas.h" nogil:
    ctypedef struct w2v_blas:
        void *sgemm
        void *saxpy
        void *sdot

cdef w2v_blas blas_routines


cdef inline const w2v_blas *scipy_blas() except NULL:
    """SciPy is slow to import, so its routines are looked up only when they are first needed."""
    if blas_routines.sdot == NULL:
        blas_routines.sgemm = blas_routine("sgemm")
        blas_routines.saxpy = blas_routine("saxpy")
        blas_routines.sdot = blas_routine("sdot")
    return &blas_routines


cdef inline void *blas_routine(name) except NULL:
    from scipy.linalg import cython_blas
    capsule = cython_blas.__pyx_capi__[name]
    cdef bytes signature = PyCapsule_GetName(capsule)
    if not signature.endswith(b", int *)"):
        raise ImportError(f"SciPy's {name} does not take 32-bit integers: {signature.decode()}")
    return PyCapsule_GetPointer(capsule, signature)


cdef inline own_pages(size_t size, size_t small_bytes=0):
    """Return zeros that take memory only when written, and give it back when freed. Pages past `small_bytes` are huge."""
    memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    if size > small_bytes and hasattr(mmap, "MADV_HUGEPAGE"):
        with contextlib.suppress(OSError):  # The system has no huge pages.
            memory.madvise(mmap.MADV_HUGEPAGE, small_bytes)
    return memory


cdef inline int check_sentences(const int32_t *ids, int64_t size, const int64_t *ends, size_t count,
                                int64_t id_count) except -1 nogil:
    """Ids must be below `id_count`, or -1. This needs no GIL, because they may have to be read from a disk."""
    cdef int64_t k, end = 0
    cdef int32_t lowest = 0, highest = -1
    cdef bint are_ordered = True
    for k in range(<int64_t>count):
        are_ordered &= ends[k] >= end
        end = ends[k]
    if not are_ordered or end != size:
        raise ValueError("the sentence ends do not match the ids")
    for k in range(size):
        lowest, highest = min(lowest, ids[k]), max(highest, ids[k])
    if lowest < -1 or highest >= id_count:
        raise ValueError("the corpus holds an id that the vocabulary lacks")
    return 0


cdef class Stoppable:
    cdef int stopped

    def stop(self):
        """Make every running and later call return at once."""
        self.stopped = 1
