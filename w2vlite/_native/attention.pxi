# Attention. A part of recurrent.pyx.

cdef extern from "rnn/attention.h" nogil:
    ctypedef struct w2v_attention:
        const w2v_rnn_kernel *kernel
        const w2v_blas *blas
        size_t width
        const w2v_batch *query_batch
        const w2v_batch *memory_batch
        const float *queries
        const float *memory
        float *weights
    void w2v_attend(float *contexts, const w2v_attention *attention)
    void w2v_attend_backward(float *d_queries, float *d_memory, float *scratch, const float *d_contexts,
                             const w2v_attention *attention)


cdef class Attention:
    """Runs the forward pass, whose result is `contexts`."""

    cdef w2v_attention c
    cdef Batch query_batch, memory_batch
    cdef const float[:, ::1] queries, memory
    cdef float[::1] weights
    cdef size_t largest
    cdef readonly object contexts

    def __cinit__(self, variant, const float[:, ::1] queries not None, Batch query_batch not None,
                  const float[:, ::1] memory not None, Batch memory_batch not None):
        cdef size_t width = queries.shape[1]
        check_width(width)
        check("the queries", (queries.shape[0], width), (query_batch.c.tokens, width))
        check("the memory", (memory.shape[0], memory.shape[1]), (memory_batch.c.tokens, width))
        sizes = [m * n for m, n in zip(query_batch.lengths, memory_batch.lengths, strict=True)]
        self.queries, self.query_batch, self.memory, self.memory_batch = queries, query_batch, memory, memory_batch
        self.weights, self.largest = np.empty(sum(sizes), np.float32), max(sizes, default=0)
        self.c = w2v_attention(kernel_named(variant), scipy_blas(), width, &query_batch.c, &memory_batch.c,
                               &queries[0, 0], &memory[0, 0], &self.weights[0])
        self.contexts = np.zeros_like(queries)
        cdef float[:, ::1] contexts = self.contexts
        with nogil:
            w2v_attend(&contexts[0, 0], &self.c)

    def backward(self, const float[:, ::1] d_contexts not None):
        """The gradients of the queries and of the memory."""
        check("the gradient", (d_contexts.shape[0], d_contexts.shape[1]), (self.queries.shape[0], self.c.width))
        cdef float[:, ::1] d_queries = np.zeros_like(self.queries), d_memory = np.zeros_like(self.memory)
        cdef float[::1] scratch = np.empty(self.largest, np.float32)
        with nogil:
            w2v_attend_backward(&d_queries[0, 0], &d_memory[0, 0], &scratch[0], &d_contexts[0, 0], &self.c)
        return d_queries.base, d_memory.base
