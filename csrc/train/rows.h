/* One thread's view of a weight matrix that all threads update.
 *
 * Threads take no locks. Two of them seldom meet on a row, and when they do, an update is partly lost:
 * noise that stochastic gradient descent does not notice. The few hottest rows are different, because
 * every thread writes to them all the time, and their cache lines would do nothing but travel between
 * cores. Each thread therefore trains its own copies of those, and merges them now and then.
 *
 * A replica writes to no shared row at all, but to copies (replica.h).
 */
#ifndef W2V_ROWS_H
#define W2V_ROWS_H

#include <stdint.h>
#include <string.h>

#include "../kernel/kernel.h"
#include "../prefetch.h"
#include "replica.h"

typedef struct {
    const w2v_kernel *kernel;
    float *shared;
    size_t dims;
    size_t first_hot, hot_count;
    const uint32_t *hot; /* if not NULL, the rows that the numbers from `first_hot` on stand for */
    size_t stride;     /* of `own` and `base`: whole cache lines */
    float *own, *base; /* the private copies, and their values at the last merge */
    uint8_t *touched;  /* if not NULL, it gets a 1 for each row that is used */
    w2v_copies *copies; /* only for a replica, whose `own` rows are these copies */
    const uint32_t *places;
} w2v_rows;

static inline float *w2v_copy_row(const w2v_rows *rows, size_t row) {
    w2v_copies *copies = rows->copies;
    float *copy = copies->values + copies->count * rows->stride;
    copies->places[row] = (uint32_t)++copies->count;
    copies->blocks[row / W2V_BLOCK_ROWS] |= (uint64_t)1 << row % W2V_BLOCK_ROWS;
    return memcpy(copy, rows->shared + row * rows->dims, rows->dims * sizeof(float));
}

/* Where a row's values are now. Whether it is private is a coin toss, so this selects with a mask, not a branch. */
static inline float *w2v_find_row(const w2v_rows *rows, size_t row) {
    const size_t slot = rows->copies ? (size_t)rows->places[row] - 1 : row - rows->first_hot;
    const uintptr_t is_own = -(uintptr_t)(slot < (rows->copies ? SIZE_MAX : rows->hot_count));
    const uintptr_t own = (uintptr_t)rows->own + slot * rows->stride * sizeof(float);
    return (float *)((own & is_own) | ((uintptr_t)(rows->shared + row * rows->dims) & ~is_own));
}

/* Where to train a row. */
static inline float *w2v_row(const w2v_rows *rows, size_t row) {
    if (rows->touched) {
        uint8_t *mark = rows->touched + (rows->hot && row >= rows->first_hot ? rows->hot[row - rows->first_hot] : row);
        if (!*mark) *mark = 1; /* a needless write would bounce the line between cores */
    }
    return rows->copies && !rows->places[row] ? w2v_copy_row(rows, row) : w2v_find_row(rows, row);
}

/* The same for several rows. Most runs neither mark nor copy, and get a loop without branches. */
static inline void w2v_list_rows(const w2v_rows *rows, float **restrict listed, const uint32_t *numbers, size_t count) {
    if (rows->touched || rows->copies)
        for (size_t k = 0; k < count; k++) listed[k] = w2v_row(rows, numbers[k]);
    else
        for (size_t k = 0; k < count; k++) listed[k] = w2v_find_row(rows, numbers[k]);
}

static inline float *w2v_shared_row(const w2v_rows *rows, size_t slot) {
    return rows->shared + (rows->hot ? rows->hot[slot] : rows->first_hot + slot) * rows->dims;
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
            if (pass == 0) {
                w2v_prefetch_row(w2v_shared_row(rows, slot), rows->dims);
                w2v_prefetch_row(rows->base + slot * rows->stride, rows->dims);
            } else w2v_merge_slot(rows, slot);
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
        const size_t offset = slot * rows->stride;
        if (memcmp(rows->own + offset, rows->base + offset, rows->dims * sizeof(float))) w2v_merge_slot(rows, slot);
    }
}

#endif
