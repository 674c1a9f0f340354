"""The lengths of a batch of sequences, checked once for all the routines that take them."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc

from operator import index

MAX_TOKENS = 2**31 - 1  # BLAS counts rows in 32 bits


cdef class Batch:
    """Sequences of these lengths, end to end."""

    def __cinit__(self, lengths):
        cdef list sizes = list(map(index, lengths))
        cdef size_t count = len(sizes), s
        if count and (min(sizes) < 0 or sum(sizes) > MAX_TOKENS) or count > MAX_TOKENS:
            raise ValueError(f"lengths must not be negative, nor add up to more than {MAX_TOKENS:,}")
        self.tables = <int64_t *>PyMem_Malloc((2 * count + 1) * sizeof(int64_t))
        if self.tables == NULL:
            raise MemoryError
        cdef int64_t *starts = self.tables
        cdef int64_t *order = self.tables + count + 1
        starts[0] = 0
        for s, longest in enumerate(sorted(range(count), key=sizes.__getitem__, reverse=True)):
            starts[s + 1], order[s] = starts[s] + <int64_t>sizes[s], longest
        self.c = w2v_batch(count, starts[count], starts, order)

    def __dealloc__(self):
        PyMem_Free(self.tables)

    def __reduce__(self):
        return Batch, (self.lengths,)

    @property
    def count(self):
        return self.c.count

    @property
    def tokens(self):
        return self.c.tokens

    @property
    def lengths(self):
        return [self.c.starts[s + 1] - self.c.starts[s] for s in range(self.c.count)]
