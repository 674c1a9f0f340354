#include "changes.h"

#include <math.h>
#include <string.h>

#include "simd/targets.h"

enum { FRACTION_BITS = 23, NOT_FINITE = 255 /* as an exponent field */, CHANGE_BITS = 7 };

typedef union {
    float value;
    int32_t bits;
} number;

/* One row's change: `unit` times each of the integers. */
typedef struct {
    const int8_t *multiples;
    float unit;
} change;

static inline float power_of_two(uint8_t exponent) { return (number){.bits = exponent << FRACTION_BITS}.value; }

/* Takes the first change off the list, if it is this row's. */
static inline change take(w2v_changes *changes, size_t row, size_t dims) {
    if (!changes->count || (size_t)*changes->rows != row) return (change){0};
    const int8_t *values = changes->values;
    changes->count--, changes->rows++, changes->values += dims + 1;
    return (change){values, power_of_two((uint8_t)values[dims])};
}

static inline void append(w2v_changes *changes, size_t row, const float *restrict values, size_t dims) {
    int32_t largest = 0; /* magnitudes are in the order of their bits, with NaN at the top */
    for (size_t i = 0; i < dims; i++) {
        const int32_t magnitude = (number){values[i]}.bits & INT32_MAX;
        largest = magnitude > largest ? magnitude : largest;
    }
    const float with_margin = (number){.bits = largest}.value * 1.01f; /* so that rounding never gives 128 */
    const int32_t top = (number){with_margin}.bits >> FRACTION_BITS & NOT_FINITE;
    const uint8_t exponent = (uint8_t)(top == NOT_FINITE ? top : top > CHANGE_BITS ? top + 1 - CHANGE_BITS : 1);
    const float inverse = 1 / power_of_two(exponent), rounder = 0x1.8p23f; /* a sum with it ends in a whole number */
    changes->rows[changes->count] = (int32_t)row;
    int8_t *restrict multiples = changes->values + changes->count++ * (dims + 1);
    for (size_t i = 0; i < dims; i++) multiples[i] = (int8_t)(number){values[i] * inverse + rounder}.bits;
    multiples[dims] = (int8_t)exponent;
}

static inline void add(float *restrict row, float factor, const int8_t *restrict multiples, size_t dims) {
    for (size_t i = 0; i < dims; i++) row[i] += factor * multiples[i];
}

static void take_all(w2v_stripe stripe, w2v_changes *found, int keeps, float *restrict scratch) {
    const size_t dims = stripe.dims;
    found->count = 0;
    for (size_t row = 0; row < stripe.rows; row++) {
        if (!stripe.touched[row]) continue;
        float *restrict agreed = stripe.agreed + row * dims, *restrict trained = stripe.trained + row * dims;
        for (size_t i = 0; i < dims; i++) scratch[i] = trained[i] - agreed[i];
        append(found, row, scratch, dims);
        if (!keeps) memcpy(trained, agreed, dims * sizeof(float));
        stripe.touched[row] = 0;
    }
}

static void apply_all(w2v_stripe stripe, w2v_changes merged, w2v_changes kept) {
    const size_t dims = stripe.dims;
    while (merged.count) {
        const size_t row = (size_t)*merged.rows;
        const change common = take(&merged, row, dims), own = take(&kept, row, dims);
        float *agreed = stripe.agreed + row * dims, *trained = stripe.trained + row * dims;
        add(agreed, common.unit, common.multiples, dims);
        if (stripe.touched[row]) {
            add(trained, common.unit, common.multiples, dims);
            if (own.multiples) add(trained, -own.unit, own.multiples, dims);
        } else memcpy(trained, agreed, dims * sizeof(float));
    }
}

static inline float *unpack(float *restrict row, change packed, size_t dims) {
    for (size_t i = 0; i < dims; i++) row[i] = packed.unit * packed.multiples[i];
    return row;
}

static void merge_all(int *is_finite, w2v_changes *out, w2v_changes *parts, size_t replicas, w2v_merge_rule rule,
                      size_t dims, float *scratch) {
    for (out->count = 0, *is_finite = 1; *is_finite;) {
        size_t row = SIZE_MAX;
        for (size_t k = 0; k < replicas; k++)
            if (parts[k].count && (size_t)*parts[k].rows < row) row = (size_t)*parts[k].rows;
        if (row == SIZE_MAX) return;
        w2v_merge merge = {0};
        for (size_t k = 0; k < replicas; k++) {
            const change part = take(parts + k, row, dims);
            if (!part.multiples) continue;
            if (merge.sum) w2v_add_to_merge(&merge, unpack(scratch + dims, part, dims), dims);
            else merge = w2v_start_merge(unpack(scratch, part, dims), dims);
        }
        *is_finite = isfinite(merge.squares);
        append(out, row, w2v_finish_merge(merge, rule, dims), dims);
    }
}

W2V_DEFINE_WIDEST(w2v_take_changes, take_all, (w2v_stripe stripe, w2v_changes *found, int keeps, float *scratch),
                  stripe, found, keeps, scratch)
W2V_DEFINE_WIDEST(w2v_apply_changes, apply_all, (w2v_stripe stripe, w2v_changes merged, w2v_changes kept), stripe,
                  merged, kept)
W2V_DEFINE_WIDEST(w2v_merge_changes, merge_all,
                  (int *is_finite, w2v_changes *out, w2v_changes *parts, size_t replicas, w2v_merge_rule rule,
                   size_t dims, float *scratch),
                  is_finite, out, parts, replicas, rule, dims, scratch)
