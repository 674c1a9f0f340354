# The layers that are not recurrent: attention, the output layer with its loss, pooling and dropout.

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

cdef extern from "rnn/output.h" nogil:
    ctypedef struct w2v_output:
        const w2v_rnn_kernel *kernel
        const w2v_blas *blas
        size_t tokens, dims, classes
        const float *weights
        const float *inputs
        const int64_t *targets
        const float *token_weights
        int64_t *predicted
        float *workspace
    ctypedef struct w2v_output_gradients:
        float *weights
        float *inputs
        float scale, sampling
        uint64_t seed
    size_t w2v_output_workspace(const w2v_output *output)
    double w2v_output_loss(const w2v_output_gradients *d, const w2v_output *output)

cdef extern from "rnn/pooling.h" nogil:
    ctypedef enum w2v_pooling_mode:
        pass
    ctypedef struct w2v_pooling:
        w2v_pooling_mode mode
        int is_bidirectional
        size_t width
        const w2v_batch *batch
        int32_t *steps
    void w2v_pool(float *pooled, const float *rows, const w2v_pooling *pooling)
    void w2v_pool_backward(float *d_rows, const float *d_pooled, const w2v_pooling *pooling)

cdef extern from "dropout.h" nogil:
    void w2v_dropout(float *kept, const float *values, size_t count, double rate, uint64_t seed)

POOLING_MODES = ("max", "mean", "last")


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


def output_loss(variant, const float[:, ::1] weights not None, const float[:, ::1] inputs not None,
                const int64_t[::1] targets not None, const float[::1] token_weights not None, scale=None,
                float sampling=0, uint64_t seed=0):
    """The weighted sum of the cross-entropies, and the class that scores highest for each token.

    With a `scale`, the second result is instead the gradients of `scale` times the loss, for the weights and inputs.
    `sampling` makes them unbiased estimates that take less time; see csrc/rnn/output.h.
    """
    cdef Py_ssize_t tokens = inputs.shape[0], dims = inputs.shape[1], classes = weights.shape[1]
    check_width(dims)
    check("the weights", (weights.shape[0], classes), (dims + 1, classes))
    check("the targets", (targets.shape[0],), (tokens,))
    check("the tokens' weights", (token_weights.shape[0],), (tokens,))
    check_range("class", targets, classes)
    cdef w2v_output output = w2v_output(kernel_named(variant), scipy_blas(), tokens, dims, classes, &weights[0, 0],
                                        &inputs[0, 0], &targets[0], &token_weights[0], NULL, NULL)
    cdef int64_t[::1] predicted = None
    cdef float[:, ::1] d_weights = None, d_inputs = None
    cdef w2v_output_gradients gradients
    cdef w2v_output_gradients *wanted = NULL
    if scale is None:
        predicted = np.empty(tokens, np.int64)
        output.predicted = &predicted[0]
    else:
        d_weights, d_inputs = (np.empty_like if tokens else np.zeros_like)(weights), np.empty_like(inputs)
        gradients, wanted = w2v_output_gradients(&d_weights[0, 0], &d_inputs[0, 0], scale, sampling, seed), &gradients
    cdef void *memory = allocate(&output.workspace, w2v_output_workspace(&output))
    cdef double loss
    with nogil:
        loss = w2v_output_loss(wanted, &output)
        free(memory)
    return loss, predicted.base if scale is None else (d_weights.base, d_inputs.base)


cdef class Pool:
    """Runs the forward pass, whose result is `pooled`."""

    cdef w2v_pooling c
    cdef Batch batch
    cdef int32_t[:, ::1] steps
    cdef readonly object pooled

    def __cinit__(self, mode, bint is_bidirectional, const float[:, ::1] rows not None, Batch batch not None):
        check("the rows", (rows.shape[0], rows.shape[1]), (batch.c.tokens, rows.shape[1]))
        self.batch, self.steps = batch, np.empty((batch.c.count, rows.shape[1]), np.int32)
        self.c = w2v_pooling(<w2v_pooling_mode><int>POOLING_MODES.index(mode), is_bidirectional, rows.shape[1],
                             &batch.c, &self.steps[0, 0])
        self.pooled = np.empty((batch.c.count, rows.shape[1]), np.float32)
        cdef float[:, ::1] pooled = self.pooled
        w2v_pool(&pooled[0, 0], &rows[0, 0], &self.c)

    def backward(self, const float[:, ::1] d_pooled not None):
        """The gradient of the rows."""
        check("the gradient", (d_pooled.shape[0], d_pooled.shape[1]), (self.batch.c.count, self.c.width))
        cdef float[:, ::1] d_rows = np.empty((self.batch.c.tokens, self.c.width), np.float32)
        w2v_pool_backward(&d_rows[0, 0], &d_pooled[0, 0], &self.c)
        return d_rows.base


def dropout(const float[:, ::1] values not None, double rate, uint64_t seed):
    """A copy with a share `rate` of the values zeroed, and the others scaled up. The seed alone decides which."""
    if not 0 <= rate < 1:
        raise ValueError(f"the rate must be at least 0 and below 1, not {rate}")
    cdef float[:, ::1] kept = np.empty((values.shape[0], values.shape[1]), np.float32)
    w2v_dropout(&kept[0, 0], &values[0, 0], values.shape[0] * values.shape[1], rate, seed)
    return kept.base
