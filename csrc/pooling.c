#include "pooling.h"

#include <string.h>

static void keep_larger(float *restrict maxima, int32_t *restrict steps, const float *restrict row, int32_t step,
                        size_t width) {
    for (size_t j = 0; j < width; j++) {
        const int32_t wins = -((row[j] > maxima[j]) | (row[j] != row[j]));
        steps[j] = (step & wins) | (steps[j] & ~wins); /* without a branch, so that the loop becomes vector code */
        maxima[j] = wins ? row[j] : maxima[j];
    }
}

void w2v_pool_max(float *maxima, int32_t *steps, const float *rows, const w2v_batch *batch, size_t width) {
    memset(maxima, 0, batch->count * width * sizeof *maxima);
    memset(steps, 0, batch->count * width * sizeof *steps);
    for (size_t s = 0; s < batch->count; s++, maxima += width, steps += width) {
        const float *first = rows + batch->starts[s] * width;
        const size_t length = w2v_length(batch, s);
        if (length) memcpy(maxima, first, width * sizeof *maxima);
        for (size_t step = 1; step < length; step++)
            keep_larger(maxima, steps, first + step * width, (int32_t)step, width);
    }
}
