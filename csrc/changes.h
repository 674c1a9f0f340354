/* What replicas did to a matrix, as the rows that changed, and the rule by which their changes are merged. */
#ifndef W2V_CHANGES_H
#define W2V_CHANGES_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    float boldness, safe_norm;
} w2v_merge_rule;

/* The factor of a row's summed changes d: min(1, max(boldness * sum(|d|^2), safe_norm^2) / |sum(d)|^2). */
static inline float w2v_merge_scale(w2v_merge_rule rule, float norm_of_sum, float sum_of_norms) {
    const float bold = rule.boldness * sum_of_norms, safe = rule.safe_norm * rule.safe_norm;
    const float allowed = bold > safe ? bold : safe;
    return norm_of_sum > allowed ? allowed / norm_of_sum : 1;
}

static inline float w2v_squared_norm(const float *row, size_t dims) {
    enum { SUMS = 16 }; /* independent sums, which the compiler may keep in vectors */
    float sums[SUMS] = {0}, total = 0;
    size_t i = 0;
    for (; i + SUMS <= dims; i += SUMS)
        for (size_t k = 0; k < SUMS; k++) sums[k] += row[i + k] * row[i + k];
    for (; i < dims; i++) total += row[i] * row[i];
    for (size_t k = 0; k < 4; k++) total += (sums[k] + sums[k + 4]) + (sums[k + 8] + sums[k + 12]);
    return total;
}

/* A row's change is `dims` small integers, and then the exponent field of the power of two that they are multiples of.
 * That is a quarter of the traffic of floats, and the rounding, about 1% of the change, is far below its noise. */
typedef struct {
    int32_t *rows;  /* rising */
    int8_t *values; /* (count, dims + 1) */
    size_t count;
} w2v_changes;

/* The same rows of the agreed weights, and of the copy that is being trained. */
typedef struct {
    float *agreed, *trained;
    uint8_t *touched;
    size_t rows, dims;
} w2v_stripe;

/* Ends a slice: found = trained - agreed, for the touched rows, whose marks it clears and for which `found` has room.
 * Unless the copy `keeps` its changes, those rows become the agreed ones again. `scratch` has room for a row. */
void w2v_take_changes(w2v_stripe stripe, w2v_changes *found, int keeps, float *scratch);

/* Puts the merged changes, which have every row of `kept`, in the place of those:
 *
 *     agreed += merged
 *     trained += merged - kept
 *
 * An untouched row has learned nothing since, and becomes exactly the agreed one. */
void w2v_apply_changes(w2v_stripe stripe, w2v_changes merged, w2v_changes kept);

/* Merges the replicas' changes, and uses up `parts`. `out` has room for all their rows, and `scratch` for one row.
 * Returns whether all are finite. */
int w2v_merge_changes(w2v_changes *out, w2v_changes *parts, size_t replicas, w2v_merge_rule rule, size_t dims,
                      float *scratch);

#endif
