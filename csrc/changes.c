#include "changes.h"

#include <string.h>

#include "squares.h"

size_t w2v_find_changes(w2v_changes out, const float *trained, const float *base, size_t words, size_t dims) {
    size_t count = 0;
    for (size_t row = 0; row < words; row++, trained += dims, base += dims) {
        if (!memcmp(trained, base, dims * sizeof(float))) continue;
        float *change = out.sums + count * dims;
        for (size_t k = 0; k < dims; k++) change[k] = trained[k] - base[k];
        out.rows[count] = (int32_t)row;
        out.squares[count++] = w2v_sum_squares(change, dims);
    }
    return count;
}

size_t w2v_add_changes(w2v_changes out, w2v_changes first, w2v_changes second, size_t dims) {
    size_t count = 0;
    for (size_t i = 0, j = 0; i < first.count || j < second.count; count++) {
        const int64_t a = i < first.count ? first.rows[i] : INT64_MAX,
                      b = j < second.count ? second.rows[j] : INT64_MAX;
        float *sum = out.sums + count * dims;
        if (a == b)
            for (size_t k = 0; k < dims; k++) sum[k] = first.sums[i * dims + k] + second.sums[j * dims + k];
        else memcpy(sum, a < b ? first.sums + i * dims : second.sums + j * dims, dims * sizeof(float));
        out.rows[count] = (int32_t)(a < b ? a : b);
        out.squares[count] = (a <= b ? first.squares[i++] : 0) + (b <= a ? second.squares[j++] : 0);
    }
    return count;
}

void w2v_apply_changes(float *out, const float *base, w2v_changes changes, size_t words, size_t dims) {
    for (size_t row = 0, at = 0; row < words; row++, out += dims, base += dims) {
        if (at == changes.count || (size_t)changes.rows[at] != row) {
            memcpy(out, base, dims * sizeof(float));
            continue;
        }
        const float *sum = changes.sums + at * dims;
        const double together = w2v_sum_squares(sum, dims), apart = changes.squares[at++];
        const float scale = together > apart ? (float)(apart / together) : 1;
        for (size_t k = 0; k < dims; k++) out[k] = base[k] + scale * sum[k];
    }
}
