# Pooling. A part of recurrent.pyx.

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


POOLING_MODES = ("max", "mean", "last")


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
