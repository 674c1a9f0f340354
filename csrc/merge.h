/* Merges the changes that replicas made to one row. Threads (train/replica.c) and machines (changes.c) both use this.
 *
 * Replicas that start from the same row often make the same correction, and the plain sum of their changes d would
 * overshoot. So the sum is multiplied by min(1, max(boldness * sum(|d|^2), safe_norm^2) / |sum(d)|^2).
 */
#pragma once

#include <stddef.h>

typedef struct {
    float boldness, safe_norm;
} w2v_merge_rule;

typedef struct {
    float *sum;    /* of the changes so far */
    float squares; /* the sum of their squared norms */
} w2v_merge;

static inline float w2v_squared_length(const float *row, size_t dims) {
    enum { SUMS = 16 }; /* independent sums, which the compiler may keep in vectors */
    float sums[SUMS] = {0}, total = 0;
    size_t i = 0;
    for (; i + SUMS <= dims; i += SUMS)
        for (size_t k = 0; k < SUMS; k++) sums[k] += row[i + k] * row[i + k];
    for (; i < dims; i++) total += row[i] * row[i];
    for (size_t k = 0; k < 4; k++) total += (sums[k] + sums[k + 4]) + (sums[k + 8] + sums[k + 12]);
    return total;
}

/* The other changes will be added to the first one, in place. */
static inline w2v_merge w2v_start_merge(float *change, size_t dims) {
    return (w2v_merge){change, w2v_squared_length(change, dims)};
}

static inline void w2v_add_to_merge(w2v_merge *merge, const float *restrict change, size_t dims) {
    float *restrict sum = merge->sum;
    merge->squares += w2v_squared_length(change, dims);
    for (size_t i = 0; i < dims; i++) sum[i] += change[i];
}

/* Returns the merged change. */
static inline const float *w2v_finish_merge(w2v_merge merge, w2v_merge_rule rule, size_t dims) {
    const float bold = rule.boldness * merge.squares, safe = rule.safe_norm * rule.safe_norm;
    const float allowed = bold > safe ? bold : safe, actual = w2v_squared_length(merge.sum, dims);
    if (actual > allowed)
        for (size_t i = 0; i < dims; i++) merge.sum[i] *= allowed / actual;
    return merge.sum;
}
