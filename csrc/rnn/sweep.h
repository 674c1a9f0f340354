/* One direction of one recurrent layer over a batch, and backpropagation through time.
 *
 * B sequences have T tokens in all, which read U inputs. D is the input size, H the hidden size, and G is H times the
 * cell's gates.
 * All inputs are projected in one product before the time loop, and the weights' gradients are formed after it.
 */
#pragma once

#include "../batch.h"
#include "kernel.h"

typedef struct {
    const w2v_rnn_kernel *kernel;
    const w2v_blas *blas; /* for the backward pass and the BLAS variant */
    w2v_cell cell;
    size_t dims, hidden;
    int is_reversed, keeps_tape;
    const w2v_batch *batch;
    /* (D + H + 2, w2v_gate_stride): PyTorch's weight_ih transposed, bias_ih, weight_hh transposed, bias_hh */
    const float *weights;
    const float *inputs;       /* (U, D); the backward pass reads the tape's copy */
    const int64_t *input_rows; /* (T): the input that each token reads; NULL if each has its own */
    size_t input_count;        /* U */
    size_t output_stride;      /* of the outputs and of their gradient, which the other direction may share */
    float *workspace;          /* w2v_sweep_workspace floats; after the forward pass it holds the tape */
    int (*should_stop)(void);  /* is asked now and then in a long sweep, which returns 1 if it says so */
    /* The rest speeds up a compressed layer's predictions, and may be left at 0. */
    const void *integer_weights; /* weight_hh and bias_hh, as w2v_integer_product takes them */
    const float *known_terms;    /* (known_count, w2v_gate_stride), from w2v_project */
    size_t known_count;          /* `input_rows` count these terms first, and then the inputs */
} w2v_sweep;

typedef struct {
    float *weights;       /* like the weights; written */
    float *inputs;        /* (U, D); written */
    float *state;         /* like the state: from the final state's gradient to the first state's */
    float *norms;         /* (T): receives the norm of the gradient of each token's hidden state */
    const float *outputs; /* (T, H) */
    size_t window;        /* truncates backpropagation: no gradient crosses a multiple of this many steps */
} w2v_sweep_gradients;

/* G and its padding. */
size_t w2v_gate_stride(w2v_cell cell, size_t hidden);
size_t w2v_sweep_workspace(const w2v_sweep *sweep);

/* Writes the terms (count, w2v_gate_stride) that these inputs (count, D) add to the gates. */
void w2v_project(float *terms, const float *inputs, size_t count, const w2v_sweep *sweep);

/* Writes the outputs (T, H), and takes the state from first to final: (2, B, H) for an LSTM, else (1, B, H). */
int w2v_sweep_forward(float *outputs, float *state, const w2v_sweep *sweep);

/* Overwrites the tape, so it can follow each forward pass only once. A sequence without any gradient costs nothing. */
int w2v_sweep_backward(const w2v_sweep_gradients *d, const w2v_sweep *sweep);
