# Exact search: the rows' cosines, and each query's best rows while blocks of scores go by.

cdef extern from "kernel/measurement.h" nogil:
    ctypedef struct w2v_measurement:
        const w2v_kernel *kernel
        const float *rows
        const float *unit
        float *results
        size_t count, dims
    void w2v_measure(w2v_measurement *job)

cdef enum:
    STRETCH = 64  # scores that are compared at once, in a loop that the compiler vectorises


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
        self.job.results, self.job.rows = &results[0], &rows[0, 0]
        if unit is not None:
            self.job.unit = &unit[0]
        self.job.count, self.job.dims = rows.shape[0], rows.shape[1]

    def work(self):
        """Measure the next block of rows, until none is left."""
        with nogil:
            w2v_measure(&self.job)


def keep_best(
    floating[:, ::1] best_scores not None,
    int64_t[:, ::1] best_rows not None,
    const floating[:, ::1] products not None,
    const int64_t[::1] rows not None,
    const floating[::1] norms not None,
    const uint8_t[::1] allowed not None,
    const int64_t[::1] excluded not None,
):
    """Offer each query the cosines ``products[query] / norms`` of `rows`, which must ascend from call to call.

    `best_scores` and `best_rows` hold a heap for each query, with its worst entry first, and start as -inf and -1.
    `excluded` lists ``(query << 32) + row`` in ascending order for the pairs to pass over.
    """
    cdef Py_ssize_t queries = products.shape[0], width = products.shape[1], count = best_scores.shape[1]
    if not (best_scores.shape[0] == best_rows.shape[0] == queries and best_rows.shape[1] == count > 0):
        raise ValueError("each query needs a heap of at least one entry")
    if not rows.shape[0] == norms.shape[0] == allowed.shape[0] == width:
        raise ValueError("each column of products needs a row, a norm and whether it is allowed")
    cdef floating[::1] scales = np.empty(width, np.float32 if floating is float else np.float64)
    cdef floating[2] factors = [NAN, 1]  # NaN loses every comparison
    cdef floating score
    cdef int64_t pair
    cdef Py_ssize_t query, start, end, k
    with nogil:
        for k in range(width):
            scales[k] = factors[allowed[k] != 0] / (norms[k] + (norms[k] == 0))
        for query in range(queries):
            end = 0
            while end < width:
                start, end = end, min(end + STRETCH, width)
                if end - start == STRETCH and not any_above(&products[query, start], &scales[start], best_scores[query, 0]):
                    continue
                for k in range(start, end):
                    score, pair = products[query, k] * scales[k], (<int64_t>query << 32) + rows[k]
                    if score > best_scores[query, 0] and not holds(&excluded[0], excluded.shape[0], pair):
                        replace_worst(&best_scores[query, 0], &best_rows[query, 0], count, score, rows[k])


def highest(const floating[::1] scores not None, Py_ssize_t count):
    """Return the `count` highest (place, score) pairs in order, without NaN or -inf. The first of equals wins."""
    cdef Py_ssize_t size = scores.shape[0], stretch, start, k
    count = max(min(count, size), 1)
    cdef floating[::1] best = np.full(count, -np.inf, np.float32 if floating is float else np.float64)
    cdef int64_t[::1] places = np.full(count, -1, np.int64)
    cdef floating[STRETCH] ones
    with nogil:
        for k in range(STRETCH):
            ones[k] = 1
        for stretch in range((size + STRETCH - 1) // STRETCH):
            start = stretch * STRETCH
            if start + STRETCH > size or any_above(&scores[start], ones, best[0]):
                for k in range(start, min(start + STRETCH, size)):
                    if scores[k] > best[0]:
                        replace_worst(&best[0], &places[0], count, scores[k], k)
    return [(place, -negated) for negated, place in sorted([(-best[k], places[k]) for k in range(count)]) if place >= 0]


cdef inline bint any_above(const floating *products, const floating *scales, floating floor) noexcept nogil:
    cdef int k, hits = 0
    for k in range(STRETCH):
        hits += products[k] * scales[k] > floor
    return hits


cdef inline bint holds(const int64_t *ascending, Py_ssize_t size, int64_t value) noexcept nogil:
    while size > 1:
        ascending += size // 2 if ascending[size // 2] <= value else 0
        size -= size // 2
    return size and ascending[0] == value


cdef inline bint is_worse(floating score, int64_t row, floating other_score, int64_t other_row) noexcept nogil:
    return (score < other_score) | ((score == other_score) & (row > other_row))


cdef void replace_worst(floating *scores, int64_t *rows, Py_ssize_t count, floating score, int64_t row) noexcept nogil:
    cdef Py_ssize_t place = 0, child = 1
    while child < count:
        if child + 1 < count:
            child += is_worse(scores[child + 1], rows[child + 1], scores[child], rows[child])
        if not is_worse(scores[child], rows[child], score, row):
            break
        scores[place], rows[place] = scores[child], rows[child]
        place, child = child, 2 * child + 1
    scores[place], rows[place] = score, row
