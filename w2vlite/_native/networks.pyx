# cython: boundscheck=False
"""Networks: layers and optimisers. Shapes are checked first, so that an empty array's address may be taken."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdlib cimport free, malloc

import threading
from operator import index

include "common.pxi"

cdef extern from "batch.h" nogil:
    ctypedef struct w2v_batch:
        size_t count, tokens
        const int64_t *starts
        const int64_t *order

cdef extern from "rnn/sweep.h" nogil:
    ctypedef enum w2v_cell:
        pass
    ctypedef struct w2v_rnn_kernel:
        const char *name
    ctypedef struct w2v_sweep:
        const w2v_rnn_kernel *kernel
        const w2v_blas *blas
        w2v_cell cell
        size_t dims, hidden
        int is_reversed, keeps_tape
        const w2v_batch *batch
        const float *weights
        const float *inputs
        const int64_t *input_rows
        size_t input_count, output_stride
        float *workspace
        int (*should_stop)() noexcept nogil
        const void *integer_weights
        const float *known_terms
        size_t known_count
    ctypedef struct w2v_sweep_gradients:
        float *weights
        float *inputs
        float *state
        float *norms
        const float *outputs
        size_t window
    const w2v_rnn_kernel *w2v_available_rnn_kernel(size_t index)
    size_t w2v_gate_stride(w2v_cell cell, size_t hidden)
    size_t w2v_integer_height(size_t k)
    void w2v_project(float *terms, const float *inputs, size_t count, const w2v_sweep *sweep)
    size_t w2v_sweep_workspace(const w2v_sweep *sweep)
    int w2v_sweep_forward(float *outputs, float *state, const w2v_sweep *sweep)
    int w2v_sweep_backward(const w2v_sweep_gradients *d, const w2v_sweep *sweep)


MAX_SIZE = 1 << 20
MAX_TOKENS = 2**31 - 1  # BLAS counts rows in 32 bits
cdef tuple CELLS = ("rnn", "lstm", "gru")
cdef list VARIANTS = []
while w2v_available_rnn_kernel(len(VARIANTS)) != NULL:
    VARIANTS.append(w2v_available_rnn_kernel(len(VARIANTS)).name.decode("ascii"))


def available_kernels():
    """The kernels that this processor runs, fastest first."""
    return list(VARIANTS)


def weights_shape(cell, size_t dims, size_t hidden):
    """The shape of a sweep's weights: see csrc/rnn/sweep.h."""
    check_width(dims)
    check_width(hidden)
    return dims + hidden + 2, w2v_gate_stride(<w2v_cell><int>CELLS.index(cell), hidden)


def integer_shape(cell, size_t hidden):
    """The shape of a sweep's integer weights, as (strips, rows, columns) of 4-byte cells: see csrc/rnn/kernel.h."""
    return weights_shape(cell, 1, hidden)[1] // 16, w2v_integer_height(hidden), 16


cdef const void *checked_integers(const int32_t[:, :, ::1] weights, cell, size_t hidden, size_t sweeps) except? NULL:
    if weights is None:
        return NULL
    strips, height, columns = integer_shape(cell, hidden)
    check("integer weights", (weights.shape[0], weights.shape[1], weights.shape[2]), (sweeps * strips, height, columns))
    return &weights[0, 0, 0]


cdef check_width(size_t width):
    if not 0 < width <= MAX_SIZE:
        raise ValueError(f"input and hidden sizes must be from 1 to {MAX_SIZE:,}")


cdef const w2v_rnn_kernel *kernel_named(variant) except NULL:
    return w2v_available_rnn_kernel(VARIANTS.index(variant))


cdef check(name, tuple shape, tuple expected):
    if shape != expected:
        raise ValueError(f"{name} must have the shape {expected}, not {shape}")


cdef check_range(noun, const int64_t[::1] numbers, Py_ssize_t count):
    for k in range(numbers.shape[0]):
        if not 0 <= numbers[k] < count:
            raise IndexError(f"there is no {noun} {numbers[k]} among {count}")


def find_distinct(list items not None):
    """Where each distinct item first occurs, and each item's place among the distinct ones."""
    cdef dict distinct = {}
    cdef int64_t[::1] firsts = np.empty(len(items), np.int64), places = np.empty(len(items), np.int64)
    cdef Py_ssize_t k, count = 0
    for k, item in enumerate(tuple(items)):
        places[k] = distinct.setdefault(item, count)
        if places[k] == count:
            firsts[count] = k
            count += 1
    return firsts.base[:count], places.base


this_thread = threading.local()  # a worker's `is_abandoned` tells whether its result is still awaited


cdef int should_stop() noexcept with gil:
    """Lets Ctrl-C end a long sweep. The exception waits until C has returned."""
    try:
        PyErr_CheckSignals()
        if getattr(this_thread, "is_abandoned", bool)():
            raise InterruptedError("the thread that was waiting for this work has given up")
    except BaseException as error:
        this_thread.error = error
        return 1
    return 0


cdef int raise_if(int has_stopped) except -1 nogil:
    if has_stopped:
        with gil:
            raise vars(this_thread).pop("error")
    return 0


cdef w2v_sweep new_sweep(variant, cell, size_t dims, size_t hidden, const float *weights, bint keeps_tape) except *:
    cdef const w2v_blas *blas = NULL
    if keeps_tape or variant == "blas":
        blas = scipy_blas()
    cdef w2v_sweep sweep = w2v_sweep(kernel_named(variant), blas, <w2v_cell><int>CELLS.index(cell), dims, hidden, False,
                                     keeps_tape, NULL, weights, NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, 0)
    sweep.should_stop = should_stop
    return sweep


cdef void *allocate(float **workspace, size_t floats) except NULL:
    """Set a workspace that starts on a cache line, and return what to free."""
    cdef void *memory = malloc(floats * sizeof(float) + 64)
    if memory == NULL:
        raise MemoryError(f"there is no memory for a batch that needs {floats * sizeof(float):,} bytes")
    workspace[0] = <float *>((<uintptr_t>memory | 63) + 1)
    return memory


cdef class Batch:
    """Sequences of these lengths, end to end. They are checked once for all the routines that take them."""

    cdef w2v_batch c
    cdef int64_t *tables

    def __cinit__(self, lengths):
        cdef list sizes = list(map(index, lengths))
        cdef size_t count = len(sizes), s
        if count and (min(sizes) < 0 or sum(sizes) > MAX_TOKENS) or count > MAX_TOKENS:
            raise ValueError(f"lengths must not be negative, nor add up to more than {MAX_TOKENS:,}")
        self.tables = <int64_t *>malloc((2 * count + 1) * sizeof(int64_t))
        if self.tables == NULL:
            raise MemoryError
        cdef int64_t *starts = self.tables
        cdef int64_t *order = self.tables + count + 1
        starts[0] = 0
        for s, longest in enumerate(sorted(range(count), key=sizes.__getitem__, reverse=True)):
            starts[s + 1], order[s] = starts[s] + <int64_t>sizes[s], longest
        self.c = w2v_batch(count, starts[count], starts, order)

    def __dealloc__(self):
        free(self.tables)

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


cdef class Sweep:
    """One direction of one layer. Runs the forward pass: fills its columns of `outputs`, and advances `state`.

    Each token reads its own row of `inputs`, or the one that `input_rows` names.
    """

    cdef w2v_sweep c
    cdef Batch batch
    cdef const float[:, ::1] weights
    cdef int64_t[::1] input_rows
    cdef tuple state_shape
    cdef void *memory

    def __cinit__(self, variant, cell, const float[:, ::1] weights not None, const float[:, ::1] inputs not None,
                  Batch batch not None, float[:, ::1] outputs not None, float[:, :, ::1] state not None,
                  bint is_reversed, bint keeps_tape, input_rows=None, const int32_t[:, :, ::1] integer_weights=None):
        cdef size_t dims = inputs.shape[1], hidden = state.shape[2], width = outputs.shape[1]
        self.state_shape = (2 if cell == "lstm" else 1, batch.c.count, hidden)
        check("weights", (weights.shape[0], weights.shape[1]), weights_shape(cell, dims, hidden))
        check("outputs", (outputs.shape[0], width),
              (batch.c.tokens, 2 * hidden if is_reversed or width > hidden else hidden))
        check("state", (state.shape[0], state.shape[1], hidden), self.state_shape)
        self.batch, self.weights = batch, weights
        self.c = new_sweep(variant, cell, dims, hidden, &weights[0, 0], keeps_tape)
        self.c.batch, self.c.inputs, self.c.input_count = &batch.c, &inputs[0, 0], inputs.shape[0]
        self.c.integer_weights = checked_integers(integer_weights, cell, hidden, 1)
        if input_rows is None:
            check("inputs", (inputs.shape[0], dims), (batch.c.tokens, dims))
        else:
            self.input_rows = input_rows.copy()  # which nobody can change before the backward pass
            check("the inputs' rows", (self.input_rows.shape[0],), (batch.c.tokens,))
            check_range("input", self.input_rows, inputs.shape[0])
            self.c.input_rows = &self.input_rows[0]
        self.c.is_reversed, self.c.output_stride = is_reversed, width
        self.memory = allocate(&self.c.workspace, w2v_sweep_workspace(&self.c))
        with nogil:
            raise_if(w2v_sweep_forward(&outputs[0, is_reversed * hidden], &state[0, 0, 0], &self.c))

    def __dealloc__(self):
        free(self.memory)

    def backward(self, const float[:, ::1] d_outputs not None, float[:, :, ::1] d_state not None,
                 float[:, ::1] d_weights not None, float[:, ::1] d_inputs not None, float[::1] norms not None,
                 size_t window):
        """Write `d_weights`, `d_inputs` and `norms`, and take `d_state` from final to first."""
        cdef w2v_sweep sweep = self.c
        cdef size_t tokens = sweep.batch.tokens
        if not sweep.keeps_tape:
            raise RuntimeError("backward can follow each forward pass only once")
        if window == 0:
            raise ValueError("the window must be at least 1")
        check("the outputs' gradient", (d_outputs.shape[0], d_outputs.shape[1]), (tokens, sweep.output_stride))
        check("the state's gradient", (d_state.shape[0], d_state.shape[1], d_state.shape[2]), self.state_shape)
        check("the weights' gradient", (d_weights.shape[0], d_weights.shape[1]),
              (self.weights.shape[0], self.weights.shape[1]))
        check("the inputs' gradient", (d_inputs.shape[0], d_inputs.shape[1]), (sweep.input_count, sweep.dims))
        check("norms", (norms.shape[0],), (tokens,))
        cdef w2v_sweep_gradients d = w2v_sweep_gradients(
            &d_weights[0, 0], &d_inputs[0, 0], &d_state[0, 0, 0], &norms[0],
            &d_outputs[0, sweep.is_reversed * sweep.hidden], window)
        cdef void *memory = self.memory
        cdef int has_stopped
        self.c.keeps_tape, self.memory = False, NULL
        with nogil:
            has_stopped = w2v_sweep_backward(&d, &sweep)
            free(memory)
        raise_if(has_stopped)


include "layers.pxi"
include "scores.pxi"
include "crf.pxi"
include "optimizer.pxi"
