# Counts the co-occurrences of words.

cdef extern from "cooccurrence.h" nogil:
    enum: W2V_BOUNDARY
    ctypedef struct w2v_neighbours:
        const int32_t *text
        const uint32_t *places
        const int64_t *starts
        const double *weights
        size_t words, left, right
        const int *stop
    void w2v_index_places(uint32_t *places, int64_t *starts, const int32_t *text, size_t length, size_t words)
    size_t w2v_mark_count(size_t words)
    size_t w2v_count_rows(int32_t *columns, double *values, int64_t *lengths, const w2v_neighbours *corpus,
                          size_t first, size_t last, double *sums, uint64_t *marks)


cdef class Neighbours(Stoppable):
    """Sentences of ids below `words`, or -1. `left` and `right` weigh a neighbour at the distance 1, 2, ..."""

    cdef w2v_neighbours c
    cdef list arrays
    cdef object occurrences

    def __cinit__(self, const int32_t[::1] ids not None, const int64_t[::1] ends not None, size_t words,
                  const double[::1] left not None, const double[::1] right not None):
        if not 0 < words < 1 << 31 or ids.shape[0] + ends.shape[0] >= (1 << 32) - 1:
            raise ValueError(f"cannot count {ids.shape[0]:,} tokens of {words:,} words at once")
        with nogil, cython.boundscheck(False):
            check_sentences(&ids[0], ids.shape[0], &ends[0], ends.shape[0], words)
        bounds = np.concatenate([np.zeros(1, np.int64), ends])
        cdef const int32_t[::1] text = np.insert(np.asarray(ids), bounds, W2V_BOUNDARY)
        cdef const double[::1] weights = np.concatenate([left, right, [0.0]])
        cdef uint32_t[::1] places = np.empty(text.shape[0], np.uint32)
        cdef int64_t[::1] starts = np.zeros(words + 2, np.int64)
        with nogil:
            w2v_index_places(&places[0], &starts[0], &text[0], text.shape[0], words)
        self.arrays, self.occurrences = [text, weights, places, starts], np.diff(starts[:words + 1])
        self.c = w2v_neighbours(&text[0], &places[0], &starts[0], &weights[0], words, left.shape[0], right.shape[0],
                                &self.stopped)

    def most_entries(self, size_t first, size_t last):
        """A bound on the entries of each of these rows."""
        if not first < last <= self.c.words:
            raise ValueError(f"there are no rows from {first} to {last}")
        return np.minimum(self.occurrences[first:last] * min(self.c.left + self.c.right, self.c.words), self.c.words)

    def rows(self, size_t first, size_t last):
        """These rows as (values, columns, lengths). Any number of threads may call this at once."""
        cdef size_t count = self.most_entries(first, last).sum() + 1
        cdef int32_t[::1] columns = np.empty(count, np.int32)
        cdef double[::1] values = np.empty(count), sums = np.zeros(self.c.words)
        cdef int64_t[::1] lengths = np.empty(last - first, np.int64)
        cdef uint64_t[::1] marks = np.zeros(w2v_mark_count(self.c.words), np.uint64)
        with nogil:
            count = w2v_count_rows(&columns[0], &values[0], &lengths[0], &self.c, first, last, &sums[0], &marks[0])
        return values.base[:count], columns.base[:count], lengths.base
