/* The recurrences of a linear-chain CRF, over T tokens and K labels. */
#pragma once

#include <stdint.h>

#include "../batch.h"

typedef struct {
    const w2v_batch *batch;
    size_t labels;
    const double *emitted;    /* (T, K): each token's own probabilities */
    const double *moves;      /* (K + 1, K): the factor of a label after another; the last row is for the first */
    const double *moves_back; /* (K, K): their transpose */
} w2v_chain;

/* Writes two matrices (T, K), whose product is the probability of each label at each token. */
void w2v_forward_backward(double *forward, double *backward, const w2v_chain *chain);

/* Writes the path (T) through scores (T, K) that has the highest sum, with the transitions (K + 1, K + 1), whose last
 * row and column stand for the edges. `totals` (T, K) starts as the scores, and is overwritten. T must be at least 1. */
void w2v_viterbi(int64_t *path, double *totals, const double *transitions, size_t tokens, size_t labels);
