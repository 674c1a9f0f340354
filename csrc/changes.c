#include "changes.h"

#include <string.h>

#include "squares.h"

static inline w2v_bfloat narrow(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (w2v_bfloat)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16); /* to the nearest, and ties to even */
}

static inline float widen(w2v_bfloat half) {
    const uint32_t bits = (uint32_t)half << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

size_t w2v_find_changes(w2v_changes out, const float *trained, const float *base, size_t words, size_t dims) {
    enum { STRIP = 256 };
    size_t count = 0;
    for (size_t row = 0; row < words; row++, trained += dims, base += dims) {
        if (!memcmp(trained, base, dims * sizeof(float))) continue;
        out.squares[count] = 0;
        for (size_t start = 0; start < dims; start += STRIP) {
            const size_t size = dims - start < STRIP ? dims - start : STRIP;
            float change[STRIP];
            for (size_t k = 0; k < size; k++) change[k] = trained[start + k] - base[start + k];
            for (size_t k = 0; k < size; k++) out.sums[count * dims + start + k] = narrow(change[k]);
            out.squares[count] += w2v_sum_squares(change, size);
        }
        out.rows[count++] = (int32_t)row;
    }
    return count;
}

size_t w2v_add_changes(w2v_changes out, w2v_changes first, w2v_changes second, size_t dims) {
    size_t count = 0;
    for (size_t i = 0, j = 0; i < first.count || j < second.count; count++) {
        const int64_t a = i < first.count ? first.rows[i] : INT64_MAX;
        const int64_t b = j < second.count ? second.rows[j] : INT64_MAX;
        const w2v_bfloat *left = first.sums + i * dims, *right = second.sums + j * dims;
        w2v_bfloat *sum = out.sums + count * dims;
        if (a == b)
            for (size_t k = 0; k < dims; k++) sum[k] = narrow(widen(left[k]) + widen(right[k]));
        else memcpy(sum, a < b ? left : right, dims * sizeof *sum);
        out.rows[count] = (int32_t)(a < b ? a : b);
        out.squares[count] = (a <= b ? first.squares[i++] : 0) + (b <= a ? second.squares[j++] : 0);
    }
    return count;
}

void w2v_apply_changes(float *out, const float *base, w2v_changes changes, double boldness, double safe_norm,
                       size_t words, size_t dims) {
    for (size_t row = 0, at = 0; row < words; row++, out += dims, base += dims) {
        if (at == changes.count || (size_t)changes.rows[at] != row) {
            memcpy(out, base, dims * sizeof(float));
            continue;
        }
        for (size_t k = 0; k < dims; k++) out[k] = widen(changes.sums[at * dims + k]);
        const double together = w2v_sum_squares(out, dims), apart = boldness * changes.squares[at++];
        const double allowed = apart > safe_norm * safe_norm ? apart : safe_norm * safe_norm;
        const float scale = together > allowed ? (float)(allowed / together) : 1;
        for (size_t k = 0; k < dims; k++) out[k] = base[k] + scale * out[k];
    }
}
