/* Dot-product attention: the context of a query q is softmax(q Mᵀ) M, where M is its own sequence's memory. */
#pragma once

#include "../batch.h"
#include "kernel.h"

typedef struct {
    const w2v_rnn_kernel *kernel;
    const w2v_blas *blas;
    size_t width;
    const w2v_batch *query_batch, *memory_batch; /* of equally many sequences */
    const float *queries, *memory;               /* (tokens of each batch, width) */
    float *weights; /* a matrix (queries, memory) for each sequence, end to end; the forward pass writes them */
} w2v_attention;

/* `contexts`, shaped like the queries, must start as zeros. They stay so where the memory is empty. */
void w2v_attend(float *contexts, const w2v_attention *attention);

/* `d_queries` and `d_memory` must start as zeros. `scratch` has room for the largest matrix of weights. */
void w2v_attend_backward(float *d_queries, float *d_memory, float *scratch, const float *d_contexts,
                         const w2v_attention *attention);
