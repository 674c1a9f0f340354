# cython: boundscheck=False, cdivision=True
"""Word vectors: training and searching. Shapes are checked first, so that an empty array's address may be taken."""

from cython cimport floating
from libc.math cimport NAN

import threading

include "common.pxi"

cdef extern from "kernel/kernel.h" nogil:
    ctypedef struct w2v_kernel:
        const char *name
        size_t min_dims
    const w2v_kernel *w2v_available_kernel(size_t index)

cdef extern from "merge.h" nogil:
    ctypedef struct w2v_merge_rule:
        float boldness, safe_norm

cdef extern from *:
    """
    #ifdef __GLIBC__
    #include <malloc.h>
    #else
    #define malloc_trim(padding) ((void)0)
    #endif
    """
    void malloc_trim(size_t padding)


def available_kernels():
    """The kernels that this processor runs, widest first, each with the fewest dimensions it takes."""
    kernels = {}
    cdef const w2v_kernel *kernel = w2v_available_kernel(0)
    while kernel != NULL:
        kernels[kernel.name.decode("ascii")] = kernel.min_dims
        kernel = w2v_available_kernel(len(kernels))
    return kernels


def release_free_memory():
    """Give freed memory back to the system. glibc would keep it, and it would add to the peak of training."""
    malloc_trim(0)


cdef const w2v_kernel *find_kernel(name, size_t dims) except NULL:
    kernels = available_kernels()
    if name not in kernels or dims < kernels[name]:
        raise ValueError(f"there is no kernel {name!r} for {dims} dimensions on this processor")
    return w2v_available_kernel(list(kernels).index(name))


cdef void *address(array) except? NULL:
    return <void *><size_t>array.ctypes.data


include "model.pxi"
include "train.pxi"
include "replay.pxi"
include "changes.pxi"
include "words.pxi"
include "search.pxi"
