/* From the rows (T, width) of a batch to one row for each sequence, and back. An empty sequence gives zeros. */
#pragma once

#include "../batch.h"

typedef enum { W2V_MAX, W2V_MEAN, W2V_LAST } w2v_pooling_mode;

typedef struct {
    w2v_pooling_mode mode;
    int is_bidirectional; /* then the second half of the columns has its last state at the first token */
    size_t width;
    const w2v_batch *batch;
    int32_t *steps; /* (B, width): the step that each value came from, unless it is a mean */
} w2v_pooling;

/* Of equal maxima the first wins, and NaN wins over all. */
void w2v_pool(float *pooled, const float *rows, const w2v_pooling *pooling);
void w2v_pool_backward(float *d_rows, const float *d_pooled, const w2v_pooling *pooling);
