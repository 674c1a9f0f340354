# Random walks over a graph.

cdef extern from "walks.h" nogil:
    ctypedef struct w2v_graph:
        const int64_t *starts
        const int32_t *targets
        const double *sums
        double back, near, far
        int is_directed
        const int *stop
    void w2v_walk(int32_t *walks, int64_t *lengths, const w2v_graph *graph, const int32_t *origins, size_t count,
                  size_t length, uint64_t seed)


cdef class Walker(Stoppable):
    """A graph in the CSR format, with sorted targets. The last three numbers are the factors in `walks.h`."""

    cdef w2v_graph c
    cdef list arrays
    cdef Py_ssize_t nodes

    @cython.boundscheck(False)
    def __cinit__(self, const int64_t[::1] starts not None, const int32_t[::1] targets not None, weights,
                  bint is_directed, double back, double near, double far):
        cdef double[::1] sums = None if weights is None else np.array(weights, np.float64)
        cdef Py_ssize_t node, edge
        self.nodes, self.arrays = starts.shape[0] - 1, [starts, targets, sums]
        if self.nodes < 1 or starts[0] or np.min(targets, initial=0) < 0:
            raise ValueError("the graph is not in the CSR format")
        check_sentences(&targets[0], targets.shape[0], &starts[1], self.nodes, self.nodes)
        self.c = w2v_graph(&starts[0], &targets[0], NULL, back, near, far, is_directed, &self.stopped)
        if sums is not None:
            if sums.shape[0] != targets.shape[0]:
                raise ValueError("each edge needs one weight")
            for node in range(self.nodes):
                for edge in range(starts[node] + 1, starts[node + 1]):
                    sums[edge] += sums[edge - 1]
            self.c.sums = &sums[0]

    def walk(self, const int32_t[::1] origins not None, size_t length, uint64_t seed):
        """Return a walk from each origin, as (ids, ends). Any number of threads may call this at once."""
        if not (length and 0 <= np.min(origins) <= np.max(origins) < self.nodes):
            raise ValueError("a walk must start at a node of the graph")
        walks, lengths = np.empty((origins.shape[0], length), np.int32), np.zeros(origins.shape[0], np.int64)
        cdef int32_t[:, ::1] walk_view = walks
        cdef int64_t[::1] length_view = lengths
        with nogil:
            w2v_walk(&walk_view[0, 0], &length_view[0], &self.c, &origins[0], origins.shape[0], length, seed)
        ends = np.cumsum(lengths)
        return walks.ravel() if lengths.min() == length else walks[np.arange(length) < lengths[:, None]], ends
