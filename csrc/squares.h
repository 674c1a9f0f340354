#pragma once

#include <stddef.h>

/* In doubles, since the squares of vanishing and exploding gradients lie outside a float's range. */
static inline double w2v_sum_squares(const float *values, size_t count) {
    enum { SUMS = 8 }; /* independent sums, which the compiler may keep in vectors */
    double sums[SUMS] = {0}, total = 0;
    size_t i = 0;
    for (; i + SUMS <= count; i += SUMS)
        for (size_t k = 0; k < SUMS; k++) sums[k] += (double)values[i + k] * values[i + k];
    for (; i < count; i++) total += (double)values[i] * values[i];
    for (size_t k = 0; k < SUMS; k++) total += sums[k];
    return total;
}
