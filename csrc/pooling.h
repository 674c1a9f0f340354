/* The largest value of each column within each sequence. */
#ifndef W2V_POOLING_H
#define W2V_POOLING_H

#include "batch.h"

/* From rows (T, width), writes each sequence's maxima (B, width) and the steps that hold them (B, width).
 * Of equal values the first wins, NaN wins over all, and an empty sequence gives zeros. */
void w2v_pool_max(float *maxima, int32_t *steps, const float *rows, const w2v_batch *batch, size_t width);

#endif
