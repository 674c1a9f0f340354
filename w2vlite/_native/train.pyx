"""The word2vec kernels and the routine that feeds them."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from .model cimport W2V_MATRICES, Model, scipy_blas, w2v_blas, w2v_height, w2v_matrix, w2v_model, w2v_sentences, w2v_width

import contextlib
import mmap
import threading

import numpy as np

from .model import BAD_ID


cdef extern from "train/train.h" nogil:
    enum: W2V_MAX_GROUP
    ctypedef struct w2v_kernel:
        const char *name
        size_t min_dims
    ctypedef struct w2v_trainer:
        const w2v_model *model
        const w2v_kernel *kernel
        const w2v_blas *blas
        size_t hot_rows, hot_nodes, first_hot_node, cached_words, group_size, halved_levels
        uint32_t merge_after
        int compute_loss
        uint8_t *touched[W2V_MATRICES]
        const int *stop
    ctypedef struct w2v_result:
        int64_t trained_words
        double loss
        int64_t shared_writes
    const w2v_kernel *w2v_available_kernel(size_t index)
    size_t w2v_train_scratch_bytes(const w2v_trainer *trainer, size_t tokens, size_t sentences)
    w2v_result w2v_train(const w2v_trainer *trainer, void *replica, const w2v_sentences *sentences, uint64_t seed,
                         void *scratch)

cdef extern from "kernel/measurement.h" nogil:
    ctypedef struct w2v_measurement:
        const w2v_kernel *kernel
        const float *rows
        const float *unit
        float *results
        size_t count, dims
    void w2v_measure(w2v_measurement *job)

cdef extern from "train/rows.h" nogil:
    void w2v_merge_row(const w2v_kernel *kernel, float *shared, float *own, float *base, size_t dims)

cdef extern from *:
    """
    #ifdef __GLIBC__
    #include <malloc.h>
    #else
    #define malloc_trim(padding) ((void)0)
    #endif
    """
    void malloc_trim(size_t padding)

MATRIX_NAMES = "vectors", "syn1neg", "syn1", "ngrams", "tags"  # in the order of model.h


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


cdef class RowMeasurement:
    """Each row's cosine with a unit vector or, without one, its length. Any number of threads may call `work`."""

    cdef readonly object results
    cdef object arrays
    cdef w2v_measurement job

    def __cinit__(self, kernel, const float[:, ::1] rows not None, const float[::1] unit):
        if not rows.shape[0] or (unit is not None and unit.shape[0] != rows.shape[1]):
            raise ValueError("there must be rows, and they must be as long as the unit vector")
        self.job.kernel = find_kernel(kernel, rows.shape[1])
        self.results, self.arrays = np.empty(rows.shape[0], np.float32), (rows, unit)
        cdef float[::1] results = self.results
        self.job.results, self.job.rows, self.job.unit = &results[0], &rows[0, 0], NULL if unit is None else &unit[0]
        self.job.count, self.job.dims = rows.shape[0], rows.shape[1]

    def work(self):
        """Measure the next block of rows, until none is left."""
        with nogil:
            w2v_measure(&self.job)


def merge_row(kernel, float[::1] shared not None, float[::1] own not None, float[::1] base not None):
    """A kernel's merge of a private row, which training reaches only when threads race. For tests."""
    if not shared.shape[0] == own.shape[0] == base.shape[0]:
        raise ValueError("the rows differ in length")
    w2v_merge_row(find_kernel(kernel, shared.shape[0]), &shared[0], &own[0], &base[0], shared.shape[0])


cdef void *address(array) except? NULL:
    return <void *><size_t>array.ctypes.data


cdef class Trainer:
    """Trains a model on units of work. Any number of threads may call `train` at once.

    With `marks_rows`, `touched` has a byte for each row of each matrix, by name, which training sets for the rows that
    it uses; and `shared_writes` counts the rows that were written where other threads see them.
    """

    cdef w2v_trainer c
    cdef Model model
    cdef object per_thread
    cdef int stopped
    cdef tuple marks
    cdef readonly int64_t shared_writes

    def __cinit__(self, Model model not None, kernel, *, size_t hot_rows=0, size_t hot_nodes=0,
                  size_t cached_words=0, uint32_t merge_after=1, size_t group_size=W2V_MAX_GROUP,
                  size_t halved_levels=0, bint compute_loss=False, bint marks_rows=False):
        if not 0 < group_size <= <size_t>W2V_MAX_GROUP:
            raise ValueError(f"group_size must be from 1 to {W2V_MAX_GROUP}")
        model.check_writable()
        self.model, self.per_thread = model, threading.local()
        self.c.model, self.c.stop = &model.c, &self.stopped
        self.c.kernel = find_kernel(kernel, model.c.dims)
        if kernel == "blas":
            self.c.blas = scipy_blas()
        self.c.compute_loss, self.c.merge_after = compute_loss, max(merge_after, 1)
        self.c.group_size, self.c.halved_levels = group_size, halved_levels
        if model.c.ngram_vectors and not (model.c.locks or model.c.ngram_locks):
            self.c.cached_words = min(cached_words, model.c.words)
        self.c.hot_rows, self.c.hot_nodes = min(hot_rows, model.c.words), min(hot_nodes, model.c.words)
        self.c.first_hot_node = max(model.root + 1, self.c.hot_nodes) - self.c.hot_nodes
        self.marks = tuple([np.zeros(w2v_height(&model.c, k), np.uint8) for k in range(W2V_MATRICES) if marks_rows])
        for m in range(len(self.marks)):
            self.c.touched[m] = <uint8_t *>address(self.marks[m])

    @property
    def touched(self):
        return dict(zip(MATRIX_NAMES, self.marks))

    def train(self, const int32_t[::1] ids not None, const int64_t[::1] ends not None,
              const float[::1] rates not None, uint64_t seed, tags=None):
        """Train on sentences, each at its own rate. Return (words that survived sub-sampling, loss)."""
        cdef w2v_sentences sentences = self.model.check(ids, ends, rates)
        tags = self.model.attach_tags(&sentences, tags)
        cdef void *memory = self.scratch(ids.shape[0], ends.shape[0])
        cdef w2v_result result
        with nogil:
            result = w2v_train(&self.c, NULL, &sentences, seed, memory)
        self.shared_writes += result.shared_writes
        return result.trained_words, result.loss

    cdef void *scratch(self, size_t tokens, size_t sentences) except NULL:
        """This thread's memory, which lasts until it next calls this."""
        if tokens >= 2**30:
            raise ValueError("a unit of work must have fewer than 2**30 ids")
        cdef size_t needed = w2v_train_scratch_bytes(&self.c, tokens, sentences)
        if <size_t>len(getattr(self.per_thread, "scratch", ())) < needed:
            self.per_thread.scratch = np.empty(needed + needed // 8, np.uint8)
        return address(self.per_thread.scratch)

    def stop(self):
        """Make every running and later call of `train` return at once."""
        self.stopped = 1


include "slices.pxi"
include "infer.pxi"
