from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t


cdef extern from "blas.h" nogil:
    ctypedef struct w2v_blas:
        void (*sgemm)(char *, char *, int *, int *, int *, float *, float *, int *, float *, int *, float *,
                      float *, int *) noexcept nogil
        void (*saxpy)(int *, float *, float *, int *, float *, int *) noexcept nogil
        float (*sdot)(int *, float *, int *, float *, int *) noexcept nogil

cdef extern from "model.h" nogil:
    ctypedef struct w2v_lexeme:
        int32_t row
        uint32_t keep
    ctypedef struct w2v_span:
        int64_t at, end
    ctypedef struct w2v_model:
        size_t words, dims
        float *vectors
        const float *locks
        const w2v_lexeme *lexicon
        int skip_gram, cbow_mean, divide_error, shrink_windows
        uint32_t left, right
        size_t negative
        float *noise_weights
        const uint32_t *noise_table
        const uint32_t *noise_bounds
        float *tree_weights
        const int64_t *path_starts
        const uint32_t *path_nodes
        const uint8_t *path_bits
        size_t buckets, hot_ngram_count
        float *ngram_vectors
        const int64_t *ngram_starts
        const uint32_t *ngrams
        const float *ngram_locks
        const uint32_t *hot_ngrams
        int documents
        size_t tags, tag_lock_count
        float *tag_vectors
        const float *tag_locks
        size_t tag_slots, null_row
        float null_lock
    ctypedef struct w2v_sentences:
        const int32_t *ids
        const int64_t *ends
        const float *rates
        size_t count
        const w2v_span *tag_spans
        const int32_t *tags
    enum: W2V_MATRICES, W2V_NOISE_WEIGHTS
    float *w2v_matrix(const w2v_model *model, size_t number)
    size_t w2v_height(const w2v_model *model, size_t number)
    size_t w2v_width(const w2v_model *model, size_t number)


cdef class Model:
    cdef w2v_model c
    cdef list arrays
    cdef Py_ssize_t id_count
    cdef bint is_read_only
    cdef readonly size_t root

    cdef float *matrix(self, name, array, size_t height, size_t width) except NULL
    cdef const void *hold(self, array, dtype) except NULL
    cdef bind_ngrams(self, vectors, starts, rows, locks, hot)
    cdef bind_documents(self, mode, vectors, locks, slots, null_word)
    cdef attach_tags(self, w2v_sentences *sentences, tags)
    cdef check_writable(self)
    cdef bind_tree(self, starts, nodes, bits)
    cdef w2v_sentences check(self, const int32_t[::1] ids, const int64_t[::1] ends, const float[::1] rates) except *
    cdef w2v_sentences sentences(self, const int32_t[::1] ids, const int64_t[::1] ends, const float[::1] rates) except *
    cdef int check_ids(self, const w2v_sentences *sentences) except -1 nogil


cdef inline const w2v_blas *scipy_blas() except NULL:
    from w2vlite._native.blas import table
    return <w2v_blas *>PyCapsule_GetPointer(table, "w2v_blas")
