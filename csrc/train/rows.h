/* One thread's view of a weight matrix that all threads update.
 *
 * Threads take no locks. Two of them seldom meet on a row, and when they do, an update is partly lost:
 * noise that stochastic gradient descent does not notice. The few hottest rows are different, because
 * every thread writes to them all the time, and their cache lines would do nothing but travel between
 * cores. Each thread therefore trains its own copies of those, and merges them now and then.
 */
#ifndef W2V_ROWS_H
#define W2V_ROWS_H

#include <stdint.h>
#include <string.h>

#include "../kernel/kernel.h"
#include "../prefetch.h"

typedef struct {
    const w2v_kernel *kernel;
    float *shared;
    size_t dims;
    size_t first_hot, hot_count;
    size_t stride;     /* of `own` and `base`: whole cache lines */
    float *own, *base; /* the private copies, and their values at the last merge */
} w2v_rows;

/* Whether a word is hot is a coin toss, so this selects with a mask and not with a branch. */
static inline float *w2v_row(const w2v_rows *rows, size_t row) {
    const size_t slot = row - rows->first_hot;
    const uintptr_t hot = -(uintptr_t)(slot < rows->hot_count);
    const uintptr_t own = (uintptr_t)rows->own + slot * rows->stride * sizeof(float);
    return (float *)((own & hot) | ((uintptr_t)(rows->shared + row * rows->dims) & ~hot));
}

static inline float *w2v_shared_row(const w2v_rows *rows, size_t slot) {
    return rows->shared + (rows->first_hot + slot) * rows->dims;
}

/* How much of our change d to add to the others' change o. Threads that start from the same row often make the same
 * correction, and their sum would overshoot. So if the two lie within 45 degrees, we add only what is still missing. */
static inline float w2v_merge_share(float d_dot_o, float d_dot_d, float o_dot_o) {
    if (d_dot_o <= 0 || 2 * d_dot_o * d_dot_o < d_dot_d * o_dot_o) return 1;
    return d_dot_o >= d_dot_d ? 0 : 1 - d_dot_o / d_dot_d;
}

static inline void w2v_merge_row(const w2v_kernel *kernel, float *shared, float *own, float *base, size_t dims) {
    float products[3];
    kernel->compare_changes(products, shared, own, base, dims);
    kernel->merge_change(shared, own, base, w2v_merge_share(products[0], products[1], products[2]), dims);
}

static inline void w2v_merge_slot(const w2v_rows *rows, size_t slot) {
    const size_t offset = slot * rows->stride;
    w2v_merge_row(rows->kernel, w2v_shared_row(rows, slot), rows->own + offset, rows->base + offset, rows->dims);
}

/* Merges those of the listed rows that are private copies. Their misses overlap, thanks to a first pass. */
static inline void w2v_merge_listed(const w2v_rows *rows, float *const *listed, size_t count) {
    for (int pass = 0; pass < 2; pass++) {
        for (size_t k = 0; k < count; k++) {
            const size_t slot = ((uintptr_t)listed[k] - (uintptr_t)rows->own) / (rows->stride * sizeof(float));
            if (slot >= rows->hot_count) continue;
            if (pass == 0) w2v_prefetch_row(w2v_shared_row(rows, slot), rows->dims);
            else w2v_merge_slot(rows, slot);
        }
    }
}

static inline void w2v_open_rows(const w2v_rows *rows) {
    for (size_t slot = 0; slot < rows->hot_count; slot++) {
        float *own = rows->own + slot * rows->stride;
        memcpy(own, w2v_shared_row(rows, slot), rows->dims * sizeof(float));
        memcpy(rows->base + slot * rows->stride, own, rows->dims * sizeof(float));
    }
}

static inline void w2v_close_rows(const w2v_rows *rows) {
    for (size_t slot = 0; slot < rows->hot_count; slot++) {
        if (slot + 4 < rows->hot_count) w2v_prefetch_row(w2v_shared_row(rows, slot + 4), rows->dims);
        w2v_merge_slot(rows, slot);
    }
}

#endif
