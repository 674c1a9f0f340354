# A classifier's prediction in one call.

cdef extern from "rnn/scores.h" nogil:
    ctypedef struct w2v_classifier:
        w2v_sweep first
        size_t layers, directions, classes
        w2v_pooling_mode pooling
        const float *output_weights
    size_t w2v_scores_workspace(const w2v_classifier *classifier)
    int w2v_scores(float *scores, const w2v_classifier *classifier)


cdef class Scorer:
    """Scores texts with the arrays themselves, not copies. Ids past `table` are rows of `given`, times `scale`.

    If the weights no longer change, `cache_bytes` can hold the products of the input weights with the first words.
    """

    cdef w2v_classifier c
    cdef const float[:, ::1] table, given, weights, output_weights
    cdef const int32_t[:, :, ::1] integer_weights
    cdef void *cache
    cdef float scale

    def __cinit__(self, variant, const float[:, ::1] table not None, const float[:, ::1] given not None, float scale,
                  cell, size_t hidden, size_t layers, bint is_bidirectional, const float[:, ::1] weights not None,
                  pooling, const float[:, ::1] output_weights not None,
                  const int32_t[:, :, ::1] integer_weights, size_t cache_bytes):
        dims, directions = table.shape[1], 1 + is_bidirectional
        first, stride = weights_shape(cell, dims, hidden)
        other, _ = weights_shape(cell, directions * hidden, hidden)
        if layers == 0:
            raise ValueError("there must be a layer")
        check("the given vectors", (given.shape[0], given.shape[1]), (given.shape[0], dims))
        check("weights", (weights.shape[0], weights.shape[1]), (directions * (first + (layers - 1) * other), stride))
        check("the output weights", (output_weights.shape[0],), (directions * hidden + 1,))
        self.table, self.given, self.scale = table, given, scale
        self.weights, self.output_weights = weights, output_weights
        self.c = w2v_classifier(new_sweep(variant, cell, dims, hidden, &weights[0, 0], False), layers, directions,
                                output_weights.shape[1], <w2v_pooling_mode><int>POOLING_MODES.index(pooling),
                                &output_weights[0, 0])
        self.integer_weights = integer_weights
        self.c.first.integer_weights = checked_integers(integer_weights, cell, hidden, layers * directions)
        cdef size_t direction, count = min(table.shape[0], cache_bytes // (directions * stride * sizeof(float)))
        cdef w2v_sweep sweep = self.c.first
        cdef float *terms
        self.cache = allocate(&terms, directions * count * stride)
        for direction in range(directions):
            sweep.weights = &weights[direction * <size_t>first, 0]
            w2v_project(terms + direction * count * <size_t>stride, &table[0, 0], count, &sweep)
        self.c.first.known_terms, self.c.first.known_count = terms, count

    def __dealloc__(self):
        free(self.cache)

    def __call__(self, const int32_t[::1] ids not None, lengths):
        """The scores (texts, classes) of texts whose ids lie end to end."""
        cdef dict distinct = {}  # the first layer projects each word only once
        cdef Batch batch = Batch(lengths)
        cdef w2v_classifier c = self.c
        cdef float[:, ::1] scores = np.empty((batch.c.count, c.classes), np.float32)
        cdef int64_t[::1] rows = np.empty(batch.c.tokens, np.int64)
        cdef Py_ssize_t k, word, known = c.first.known_count
        check("the ids", (ids.shape[0],), (batch.c.tokens,))
        for k in range(ids.shape[0]):
            word = ids[k]
            rows[k] = word if 0 <= word < known else known + <Py_ssize_t>distinct.setdefault(word, len(distinct))
        c.first.batch = &batch.c
        cdef size_t floats = w2v_scores_workspace(&c)
        cdef void *memory = allocate(&c.first.workspace, floats + len(distinct) * c.first.dims)
        try:
            self.look_up(c.first.workspace + floats, distinct)
            c.first.inputs, c.first.input_rows = c.first.workspace + floats, &rows[0]
            c.first.input_count = len(distinct)
            with nogil:
                raise_if(w2v_scores(&scores[0, 0], &c))
        finally:
            free(memory)
        return scores.base

    cdef look_up(self, float *vectors, dict ids):
        cdef Py_ssize_t word, j, own = self.table.shape[0], dims = self.table.shape[1]
        for word in ids:
            if not 0 <= word < own + self.given.shape[0]:
                raise IndexError(f"there is no word {word}")
            if word < own:
                memcpy(vectors, &self.table[word, 0], dims * sizeof(float))
            else:
                for j in range(dims):
                    vectors[j] = self.scale * self.given[word - own, j]
            vectors += dims
