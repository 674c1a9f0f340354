# Finds, merges and applies the changes that Dask's workers make to a matrix. Changes are (rows, values), as in changes.h.

cdef extern from "changes.h" nogil:
    ctypedef struct w2v_changes:
        int32_t *rows
        int8_t *values
        size_t count
    ctypedef struct w2v_stripe:
        float *agreed
        float *trained
        uint8_t *touched
        size_t rows, dims
    void w2v_take_changes(w2v_stripe stripe, w2v_changes *found, bint keeps, float *scratch)
    void w2v_apply_changes(w2v_stripe stripe, w2v_changes merged, w2v_changes kept)
    void w2v_merge_changes(int *is_finite, w2v_changes *out, w2v_changes *parts, size_t replicas, w2v_merge_rule rule,
                           size_t dims, float *scratch)


cdef w2v_changes view(changes, Py_ssize_t words, Py_ssize_t dims) except *:
    """The result is valid only while the caller holds the arrays."""
    cdef const int32_t[::1] rows
    cdef const int8_t[:, ::1] values
    rows, values = map(memoryview, changes)
    if rows.shape[0] != values.shape[0] or values.shape[1] != dims + 1:
        raise ValueError("the changes' shapes do not match each other, or the matrix")
    cdef Py_ssize_t k
    for k in range(rows.shape[0]):
        if not (rows[k - 1] if k else -1) < rows[k] < words:
            raise ValueError("the changes' rows must rise, and lie within the matrix")
    return w2v_changes(<int32_t *>&rows[0], <int8_t *>&values[0, 0], rows.shape[0])


cdef tuple room_in(int8_t[:, ::1] values):
    return np.arange(values.shape[0], dtype=np.int32), np.asarray(values)


cdef class Stripe:
    """The same rows of the agreed weights and of the copy that is being trained, with a mark for each that it touches."""

    cdef w2v_stripe c
    cdef object arrays

    def __cinit__(self, float[:, ::1] agreed not None, float[:, ::1] trained not None, uint8_t[::1] touched not None):
        if not (agreed.shape[0] == trained.shape[0] == touched.shape[0] and agreed.shape[1] == trained.shape[1]):
            raise ValueError("the matrices' shapes differ")
        self.arrays = agreed, trained, touched
        self.c = w2v_stripe(&agreed[0, 0], &trained[0, 0], &touched[0], agreed.shape[0], agreed.shape[1])

    @property
    def room_shape(self):
        """The shape of the values, if every row has changed."""
        return self.c.rows, self.c.dims + 1

    def take_changes(self, int8_t[:, ::1] room not None, bint keeps):
        """Return the changes, in `room`. The copy loses them, unless it `keeps` them."""
        cdef tuple arrays = room_in(room)
        cdef w2v_changes found = view(arrays, self.c.rows, self.c.dims)
        cdef float[::1] scratch = np.empty(self.c.dims + 1, np.float32)
        if found.count != self.c.rows:
            raise ValueError("the changes' room is smaller than the stripe")
        with nogil:
            w2v_take_changes(self.c, &found, keeps, &scratch[0])
        return tuple([array[:found.count] for array in arrays])

    def apply(self, merged, kept):
        """Put the merged changes in the place of those that the copy kept."""
        cdef w2v_changes common = view(merged, self.c.rows, self.c.dims), own = view(kept, self.c.rows, self.c.dims)
        with nogil:
            w2v_apply_changes(self.c, common, own)


def merge(int8_t[:, ::1] room not None, parts, float boldness, float safe_norm):
    """The replicas' changes as one, in `room`, which has a row for each of the matrix; or None if any is not finite."""
    cdef tuple arrays = room_in(room), held = tuple(map(tuple, parts))
    cdef Py_ssize_t k, words = room.shape[0], dims = room.shape[1] - 1, count = len(held)
    cdef w2v_changes out = view(arrays, words, dims)
    cdef uint8_t[::1] memory = np.empty(count * sizeof(w2v_changes), np.uint8)
    cdef float[::1] scratch = np.empty(2 * dims + 1, np.float32)
    cdef w2v_changes *views = <w2v_changes *>&memory[0]
    cdef int is_finite
    for k in range(count):
        views[k] = view(held[k], words, dims)
    with nogil:
        w2v_merge_changes(&is_finite, &out, views, count, w2v_merge_rule(boldness, safe_norm), dims, &scratch[0])
    return tuple([array[:out.count] for array in arrays]) if is_finite else None
