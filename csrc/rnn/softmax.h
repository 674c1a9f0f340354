/* The softmax of one row. The including file provides `vec`, LANES, INLINE, TARGET, `larger` and `exponential`. */
#include <math.h>
#include <string.h>

#include "kernel.h"

/* A score further below the top counts as if it were here. Its probability is negligible, and yet far from the
 * denormal numbers, which would slow the products that follow. */
#define LOWEST_SCORE -40.0f

/* Lanes past `count` hold `padding`. */
INLINE vec some(const float *row, size_t count, float padding) {
    vec values = padding - (vec){0};
    memcpy(&values, row, count * sizeof(float));
    return values;
}

/* Adding 0 * x lets NaN and infinity show through the clamp. */
INLINE vec exponentiate(float *row, size_t count, float top) {
    const vec x = some(row, count, top) - top, e = exponential(larger(x, LOWEST_SCORE - (vec){0})) + 0 * x;
    memcpy(row, &e, count * sizeof(float));
    return some(row, count, 0);
}

static TARGET w2v_normaliser softmax(float *row, size_t count) {
    const size_t rest = count % LANES, whole = count - rest;
    float lanes[LANES], top = row[0];

    vec tops = rest ? some(row + whole, rest, top) : top - (vec){0};
    for (size_t at = 0; at < whole; at += LANES) tops = larger(tops, some(row + at, LANES, 0));
    memcpy(lanes, &tops, sizeof lanes);
    for (size_t half = LANES / 2; half; half /= 2)
        for (size_t k = 0; k < half; k++) lanes[k] = lanes[k + half] > lanes[k] ? lanes[k + half] : lanes[k];
    top = lanes[0];

    vec sums = rest ? exponentiate(row + whole, rest, top) : (vec){0};
    for (size_t at = 0; at < whole; at += LANES) sums += exponentiate(row + at, LANES, top);
    memcpy(lanes, &sums, sizeof lanes);
    for (size_t half = LANES / 2; half; half /= 2)
        for (size_t k = 0; k < half; k++) lanes[k] += lanes[k + half];

    const float sum = lanes[0], factor = 1 / sum;
    for (size_t at = 0; at < count; at++) row[at] *= factor;
    return (w2v_normaliser){top, logf(sum)};
}
