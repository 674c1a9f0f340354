#include "pooling.h"

#include <string.h>

#include "../simd/targets.h"

static void pool_max(float *restrict maxima, int32_t *restrict steps, const float *restrict rows, size_t length,
                     size_t width) {
    memcpy(maxima, rows, width * sizeof *maxima);
    for (size_t step = 1; step < length; step++)
        for (size_t j = 0; j < width; j++) {
            const float value = rows[step * width + j];
            const int32_t wins = -((value > maxima[j]) | (value != value));
            steps[j] = ((int32_t)step & wins) | (steps[j] & ~wins); /* no branch, so that this becomes vector code */
            maxima[j] = wins ? value : maxima[j];
        }
}

static void pool_mean(float *restrict means, const float *restrict rows, size_t length, size_t width) {
    enum { AT_ONCE = 64 };
    for (size_t first = 0; first < width; first += AT_ONCE) {
        const size_t count = width - first < AT_ONCE ? width - first : AT_ONCE;
        double sums[AT_ONCE] = {0}; /* a float would stop growing in a long text */
        for (size_t step = 0; step < length; step++)
            for (size_t j = 0; j < count; j++) sums[j] += rows[step * width + first + j];
        for (size_t j = 0; j < count; j++) means[first + j] = (float)(sums[j] / length);
    }
}

static void pool_last(float *last, int32_t *steps, const float *rows, size_t length, const w2v_pooling *p) {
    for (size_t j = 0; j < (p->is_bidirectional ? p->width / 2 : p->width); j++) steps[j] = (int32_t)length - 1;
    for (size_t j = 0; j < p->width; j++) last[j] = rows[steps[j] * p->width + j];
}

static void pool(float *pooled, const float *rows, const w2v_pooling *p) {
    memset(pooled, 0, p->batch->count * p->width * sizeof *pooled);
    memset(p->steps, 0, p->batch->count * p->width * sizeof *p->steps);
    for (size_t s = 0; s < p->batch->count; s++, pooled += p->width) {
        const float *first = rows + p->batch->starts[s] * p->width;
        const size_t length = w2v_length(p->batch, s);
        if (!length) continue;
        switch (p->mode) {
            case W2V_MAX: pool_max(pooled, p->steps + s * p->width, first, length, p->width); break;
            case W2V_MEAN: pool_mean(pooled, first, length, p->width); break;
            case W2V_LAST: pool_last(pooled, p->steps + s * p->width, first, length, p); break;
        }
    }
}

W2V_DEFINE_WIDEST(w2v_pool, pool, (float *pooled, const float *rows, const w2v_pooling *p), pooled, rows, p)

void w2v_pool_backward(float *restrict d_rows, const float *restrict d_pooled, const w2v_pooling *p) {
    const size_t width = p->width;
    memset(d_rows, 0, p->batch->tokens * width * sizeof *d_rows);
    for (size_t s = 0; s < p->batch->count; s++, d_pooled += width) {
        float *first = d_rows + p->batch->starts[s] * width;
        const size_t length = w2v_length(p->batch, s);
        if (p->mode == W2V_MEAN)
            for (size_t step = 0; step < length; step++)
                for (size_t j = 0; j < width; j++) first[step * width + j] = d_pooled[j] / (float)length;
        else if (length)
            for (size_t j = 0; j < width; j++) first[p->steps[s * width + j] * width + j] = d_pooled[j];
    }
}
