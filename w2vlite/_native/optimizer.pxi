# Gradient steps on chosen rows of a matrix.

cdef extern from "optimizer.h" nogil:
    ctypedef struct w2v_gradient:
        const int64_t *rows
        const float *values
        size_t count, width
        float scale
    ctypedef struct w2v_adam_settings:
        double rate, beta1, beta2, epsilon
        uint64_t step
    void w2v_sgd(float *weights, float *velocity, const w2v_gradient *gradient, float rate, float momentum)
    void w2v_adam(float *weights, float *means, float *squares, const w2v_gradient *gradient, w2v_adam_settings settings)
    void w2v_squared_norm(double *sum, const float *values, size_t count)
    void w2v_update_mean(float *mean, const float *values, size_t count, float share)
    size_t w2v_merge_rows(int64_t *rows, float *sums, size_t count, uint64_t *places, const w2v_gradient *added)


cdef w2v_gradient checked(const int64_t[::1] rows, const float[:, ::1] values, Py_ssize_t height, Py_ssize_t width,
                          float scale) except *:
    if values.shape[0] != rows.shape[0] or values.shape[1] != width:
        raise ValueError(f"the gradient must have {rows.shape[0]} rows of {width} values")
    check_range("row", rows, height)
    return w2v_gradient(&rows[0], &values[0, 0], rows.shape[0], width, scale)


cdef check_moments(float[:, :, ::1] moments, Py_ssize_t count, float[:, ::1] weights):
    if moments.shape[0] != count or moments.shape[1] != weights.shape[0] or moments.shape[2] != weights.shape[1]:
        raise ValueError(f"the moments must be {count} arrays shaped like the weights")


def sgd(float[:, ::1] weights not None, float[:, :, ::1] moments not None, const int64_t[::1] rows not None,
        const float[:, ::1] values not None, float scale, float rate, float momentum):
    """One step with momentum, along `scale` times the gradient `values` of these rows."""
    check_moments(moments, 1, weights)
    cdef w2v_gradient gradient = checked(rows, values, weights.shape[0], weights.shape[1], scale)
    with nogil:
        w2v_sgd(&weights[0, 0], &moments[0, 0, 0], &gradient, rate, momentum)


def adam(float[:, ::1] weights not None, float[:, :, ::1] moments not None, const int64_t[::1] rows not None,
         const float[:, ::1] values not None, float scale, double rate, double beta1, double beta2, double epsilon,
         uint64_t step):
    """Take a step of Adam on chosen rows. The steps count from 1."""
    check_moments(moments, 2, weights)
    cdef w2v_gradient gradient = checked(rows, values, weights.shape[0], weights.shape[1], scale)
    cdef w2v_adam_settings settings = w2v_adam_settings(rate, beta1, beta2, epsilon, step)
    with nogil:
        w2v_adam(&weights[0, 0], &moments[0, 0, 0], &moments[1, 0, 0], &gradient, settings)


def update_mean(float[:, ::1] mean not None, const float[:, ::1] values not None, float share):
    """Move a running mean this share of the way to the values."""
    check("the mean", (mean.shape[0], mean.shape[1]), (values.shape[0], values.shape[1]))
    with nogil:
        w2v_update_mean(&mean[0, 0], &values[0, 0], mean.shape[0] * mean.shape[1], share)


def merge_rows(list parts not None, uint64_t[::1] places not None):
    """Sum (rows, values) pairs into one whose rows are distinct. `places` is scratch, with a value for each row."""
    cdef const int64_t[::1] their_rows
    cdef const float[:, ::1] values = parts[0][1]
    cdef Py_ssize_t most = sum([len(part[0]) for part in parts]), width = values.shape[1], count = 0
    cdef int64_t[::1] rows = np.empty(most, np.int64)
    cdef float[:, ::1] sums = np.empty((most, width), np.float32)
    cdef w2v_gradient added
    for their_rows, values in parts:
        added = checked(their_rows, values, places.shape[0], width, 1)
        count = w2v_merge_rows(&rows[0], &sums[0, 0], count, &places[0], &added)
    return rows.base[:count], sums.base[:count]


def sum_squares(const float[:, ::1] values not None):
    cdef double total
    with nogil:
        w2v_squared_norm(&total, &values[0, 0], values.shape[0] * values.shape[1])
    return total
