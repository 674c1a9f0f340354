# Doc2Vec's inference. Part of train.pyx.

cdef extern from "train/infer.h" nogil:
    ctypedef struct w2v_inference:
        const w2v_model *model
        const w2v_kernel *kernel
        const w2v_blas *blas
        uint64_t epochs
        double first_rate, last_rate
        const int *stop
    size_t w2v_infer_scratch_bytes(const w2v_model *model, size_t tokens)
    void w2v_infer(const w2v_inference *inference, float *vector, const int32_t *ids, size_t tokens, uint64_t seed,
                   void *scratch)


cdef class Inference:
    """Infers vectors for documents, as the rate falls from epoch to epoch. Any number of threads may call `infer`."""

    cdef w2v_inference c
    cdef Model model
    cdef int stopped

    def __cinit__(self, Model model not None, kernel, uint64_t epochs, double first_rate, double last_rate):
        if not model.c.documents:
            raise ValueError("only a model of documents can infer")
        self.model = model
        self.c = w2v_inference(&model.c, find_kernel(kernel, model.c.dims), NULL, epochs, first_rate, last_rate, &self.stopped)
        if kernel == "blas":
            self.c.blas = scipy_blas()

    def infer(self, const int32_t[::1] ids not None, const int64_t[::1] ends not None, const uint32_t[::1] seeds not None):
        """A vector for each document, which depends on its ids and its seed alone."""
        cdef w2v_sentences documents = self.model.check(ids, ends, np.zeros(seeds.shape[0], np.float32))
        if ids.shape[0] >= 2**30:
            raise ValueError("a document must have fewer than 2**30 words")
        result = np.empty((documents.count, self.model.c.dims), np.float32)
        cdef float[:, ::1] vectors = result
        cdef uint8_t[::1] scratch = np.empty(w2v_infer_scratch_bytes(self.c.model, ids.shape[0]), np.uint8)
        cdef size_t d, start = 0
        with nogil:
            for d in range(documents.count):
                w2v_infer(&self.c, &vectors[d, 0], documents.ids + start, ends[d] - start, seeds[d], &scratch[0])
                start = ends[d]
        return result

    def stop(self):
        """Make every running and later call of `infer` return at once."""
        self.stopped = 1
