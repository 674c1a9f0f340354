/* A linear layer, the softmax and the cross-entropy, with their gradients, for T tokens of D features and V classes.
 *
 * With a large vocabulary this is nearly all of a language model's work. Done in one place, the scores (T, V) are
 * written once and read once, and never exist for more than some hundreds of tokens.
 */
#pragma once

#include <stdint.h>

#include "kernel.h"

typedef struct {
    const w2v_rnn_kernel *kernel;
    const w2v_blas *blas; /* for the BLAS variant */
    size_t tokens, dims, classes;
    const float *weights;   /* (D + 1, V): the last row is the bias */
    const float *inputs;    /* (T, D) */
    const int64_t *targets; /* (T) */
    const float *token_weights; /* (T): multiplies each token's loss */
    int64_t *predicted;     /* (T): if not NULL, receives the class with the top score */
    float *workspace;       /* w2v_output_workspace floats */
} w2v_output;

/* Of `scale` times the summed loss. */
typedef struct {
    float *weights; /* like the weights; written, if there is a token */
    float *inputs;  /* (T, D); written */
    float scale;
    /* 0 for the exact gradient. Otherwise a token takes part in the gradient of a panel of classes with this many times
     * the probability that it gives them, or always if its target is there, and is weighted to make up for the rest. */
    float sampling;
    uint64_t seed;
} w2v_output_gradients;

size_t w2v_output_workspace(const w2v_output *output);

/* Returns the weighted sum of the losses. `d` may be NULL. */
double w2v_output_loss(const w2v_output_gradients *d, const w2v_output *output);
