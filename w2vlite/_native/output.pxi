# The output layer with its loss. A part of recurrent.pyx.

cdef extern from "rnn/output.h" nogil:
    ctypedef struct w2v_output:
        const w2v_rnn_kernel *kernel
        const w2v_blas *blas
        size_t tokens, dims, classes
        const float *weights
        const float *inputs
        const int64_t *targets
        const float *token_weights
        int64_t *predicted
        float *workspace
    ctypedef struct w2v_output_gradients:
        float *weights
        float *inputs
        float scale, sampling
        uint64_t seed
    size_t w2v_output_workspace(const w2v_output *output)
    double w2v_output_loss(const w2v_output_gradients *d, const w2v_output *output)


def output_loss(variant, const float[:, ::1] weights not None, const float[:, ::1] inputs not None,
                const int64_t[::1] targets not None, const float[::1] token_weights not None, scale=None, float sampling=0, uint64_t seed=0):
    """The weighted sum of the cross-entropies, and the class that scores highest for each token.

    With a `scale`, the latter makes way for the gradients of `scale` times the loss: the weights' and the inputs'.
    `sampling` makes them unbiased estimates that take less time; see csrc/rnn/output.h.
    """
    cdef Py_ssize_t tokens = inputs.shape[0], dims = inputs.shape[1], classes = weights.shape[1]
    check_width(dims)
    check("the weights", (weights.shape[0], classes), (dims + 1, classes))
    check("the targets", (targets.shape[0],), (tokens,))
    check("the tokens' weights", (token_weights.shape[0],), (tokens,))
    check_range("class", targets, classes)
    cdef w2v_output output = w2v_output(kernel_named(variant), scipy_blas(), tokens, dims, classes, &weights[0, 0],
                                        &inputs[0, 0], &targets[0], &token_weights[0], NULL, NULL)
    cdef int64_t[::1] predicted = None
    cdef float[:, ::1] d_weights = None, d_inputs = None
    cdef w2v_output_gradients gradients
    cdef w2v_output_gradients *wanted = NULL
    if scale is None:
        predicted = np.empty(tokens, np.int64)
        output.predicted = &predicted[0]
    else:
        d_weights, d_inputs = (np.empty_like if tokens else np.zeros_like)(weights), np.empty_like(inputs)
        gradients, wanted = w2v_output_gradients(&d_weights[0, 0], &d_inputs[0, 0], scale, sampling, seed), &gradients
    cdef void *memory = allocate(&output.workspace, w2v_output_workspace(&output))
    cdef double loss
    with nogil:
        loss = w2v_output_loss(wanted, &output)
        free(memory)
    return loss, predicted.base if scale is None else (d_weights.base, d_inputs.base)
