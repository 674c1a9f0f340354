#include "changes.h"

#include <math.h>
#include <string.h>

static inline w2v_bfloat narrow(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (w2v_bfloat)((int32_t)(bits + 0x7FFF + (bits >> 16 & 1)) >> 16); /* to the nearest, and ties to even */
}

static inline float widen(w2v_bfloat half) {
    const uint32_t bits = (uint32_t)half << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Takes the first change off the list, if it is this row's. */
static inline const w2v_bfloat *take(w2v_changes *changes, size_t row, size_t dims) {
    if (!changes->count || (size_t)*changes->rows != row) return NULL;
    changes->count--, changes->rows++, changes->values += dims;
    return changes->values - dims;
}

static inline w2v_bfloat *append(w2v_changes *changes, size_t row, size_t dims) {
    changes->rows[changes->count] = (int32_t)row;
    return changes->values + changes->count++ * dims;
}

void w2v_take_changes(w2v_stripe stripe, w2v_changes *found, int keeps) {
    const size_t dims = stripe.dims;
    found->count = 0;
    for (size_t row = 0; row < stripe.rows; row++) {
        if (!stripe.touched[row]) continue;
        float *restrict agreed = stripe.agreed + row * dims, *restrict trained = stripe.trained + row * dims;
        w2v_bfloat *restrict change = append(found, row, dims);
        for (size_t i = 0; i < dims; i++) change[i] = narrow(trained[i] - agreed[i]);
        if (!keeps) memcpy(trained, agreed, dims * sizeof(float));
        stripe.touched[row] = 0;
    }
}

void w2v_apply_changes(w2v_stripe stripe, w2v_changes merged, w2v_changes kept) {
    const size_t dims = stripe.dims;
    while (merged.count) {
        const size_t row = (size_t)*merged.rows;
        const w2v_bfloat *restrict common = take(&merged, row, dims), *restrict own = take(&kept, row, dims);
        float *restrict agreed = stripe.agreed + row * dims, *restrict trained = stripe.trained + row * dims;
        if (stripe.touched[row]) {
            for (size_t i = 0; i < dims; i++) agreed[i] += widen(common[i]), trained[i] += widen(common[i]);
            for (size_t i = 0; own && i < dims; i++) trained[i] -= widen(own[i]);
        } else
            for (size_t i = 0; i < dims; i++) trained[i] = agreed[i] += widen(common[i]);
    }
}

int w2v_merge_changes(w2v_changes *out, w2v_changes *parts, size_t replicas, w2v_merge_rule rule, size_t dims,
                      float *scratch) {
    float *restrict sum = scratch, *restrict wide = scratch + dims;
    for (out->count = 0;;) {
        size_t row = SIZE_MAX;
        for (size_t k = 0; k < replicas; k++)
            if (parts[k].count && (size_t)*parts[k].rows < row) row = (size_t)*parts[k].rows;
        if (row == SIZE_MAX) return 1;
        float norms = 0;
        memset(sum, 0, dims * sizeof(float));
        for (size_t k = 0; k < replicas; k++) {
            const w2v_bfloat *change = take(parts + k, row, dims);
            if (!change) continue;
            for (size_t i = 0; i < dims; i++) sum[i] += wide[i] = widen(change[i]);
            norms += w2v_squared_norm(wide, dims);
        }
        if (!isfinite(norms)) return 0;
        const float scale = w2v_merge_scale(rule, w2v_squared_norm(sum, dims), norms);
        w2v_bfloat *merged = append(out, row, dims);
        for (size_t i = 0; i < dims; i++) merged[i] = narrow(scale * sum[i]);
    }
}
