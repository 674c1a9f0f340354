# The output layer with its loss. A part of recurrent.pyx.

cdef extern from "rnn/output.h" nogil:
    ctypedef struct w2v_output:
        const w2v_rnn_kernel *kernel
        const w2v_blas *blas
        size_t tokens, dims, classes
        const float *weights
        const float *inputs
        const int64_t *targets
        float *workspace
    ctypedef struct w2v_output_gradients:
        float *weights
        float *inputs
        float scale
    ctypedef struct w2v_outcome:
        double loss
        size_t right
    size_t w2v_output_workspace(const w2v_output *output)
    w2v_outcome w2v_output_loss(const w2v_output_gradients *d, const w2v_output *output)


def output_loss(variant, const float[:, ::1] weights not None, const float[:, ::1] inputs not None,
                const int64_t[::1] targets not None, scale=None):
    """The summed cross-entropy, how many targets score highest, and the gradients of the weights and the inputs.

    Those are of `scale` times the loss, or None without a scale.
    """
    cdef Py_ssize_t t, tokens = inputs.shape[0], dims = inputs.shape[1], classes = weights.shape[1]
    check_width(dims)
    check("the weights", (weights.shape[0], classes), (dims + 1, classes))
    check("the targets", (targets.shape[0],), (tokens,))
    for t in range(tokens):
        if not 0 <= targets[t] < classes:
            raise IndexError(f"there is no class {targets[t]} among {classes}")
    cdef w2v_output output = w2v_output(kernel_named(variant), scipy_blas(), tokens, dims, classes, &weights[0, 0],
                                        &inputs[0, 0], &targets[0], NULL)
    cdef float[:, ::1] d_weights = None, d_inputs = None
    cdef w2v_output_gradients gradients
    cdef w2v_output_gradients *wanted = NULL
    if scale is not None:
        d_weights, d_inputs = (np.empty_like if tokens else np.zeros_like)(weights), np.empty_like(inputs)
        gradients, wanted = w2v_output_gradients(&d_weights[0, 0], &d_inputs[0, 0], scale), &gradients
    cdef void *memory = allocate(&output.workspace, w2v_output_workspace(&output))
    cdef w2v_outcome outcome
    with nogil:
        outcome = w2v_output_loss(wanted, &output)
        free(memory)
    return outcome.loss, outcome.right, None if scale is None else (d_weights.base, d_inputs.base)
