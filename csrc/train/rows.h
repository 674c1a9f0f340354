/* One thread's view of a weight matrix. The thread trains a row either in the shared matrix or in a private copy.
 *
 * Threads take no locks. Two of them seldom meet on a row, and when they do, an update is partly lost:
 * noise that stochastic gradient descent does not notice. The few hottest rows are different, because
 * every thread writes to them all the time, and their cache lines would do nothing but travel between
 * cores. Each thread therefore trains its own copies of those, and merges them now and then.
 *
 * A replica has no hot rows. It copies every row that it uses (replica.h).
 */
#pragma once

#include <stdint.h>
#include <string.h>

#include "../kernel/kernel.h"
#include "replica.h"

typedef struct {
    size_t first, count;    /* the range of row numbers that are hot */
    const uint32_t *listed; /* If hot rows are scattered, that range lies past the matrix and stands for these. */
    float *own, *base;      /* the copies, and their values at the last merge */
    int is_due;             /* whether this run merges those that it steps */
} w2v_hot_rows;

typedef struct {
    float *shared;
    size_t dims, stride; /* The stride is that of private copies. */
    uint8_t *touched;    /* If it is not NULL, it gets a 1 for each row that is used. */
    w2v_hot_rows hot;
    w2v_copies *copies; /* NULL unless this is a replica */
} w2v_rows;

static inline size_t w2v_shared_number(const w2v_rows *rows, size_t row) {
    return rows->hot.listed && row >= rows->hot.first ? rows->hot.listed[row - rows->hot.first] : row;
}

/* Returns where a row's values are now. Whether it is private is a coin toss, so a mask selects, and not a branch. */
static inline float *w2v_find_row(const w2v_rows *rows, size_t row) {
    const w2v_copies *copies = rows->copies;
    const size_t slot = copies ? (size_t)copies->places[row] - 1 : row - rows->hot.first;
    const uintptr_t is_own = -(uintptr_t)(slot < (copies ? SIZE_MAX : rows->hot.count));
    const uintptr_t own = (uintptr_t)(copies ? copies->values : rows->hot.own) + slot * rows->stride * sizeof(float);
    return (float *)((own & is_own) | ((uintptr_t)(rows->shared + row * rows->dims) & ~is_own));
}

/* Returns where to train a row. */
static inline float *w2v_use_row(const w2v_rows *rows, size_t row) {
    if (rows->touched) {
        uint8_t *mark = rows->touched + w2v_shared_number(rows, row);
        if (!*mark) *mark = 1; /* A needless write would bounce the line between cores. */
    }
    if (rows->copies && !rows->copies->places[row]) return w2v_copy_row(rows->copies, rows->shared, row, rows->dims);
    return w2v_find_row(rows, row);
}

/* Most runs neither mark nor copy, and get a loop without branches. */
static inline void w2v_use_rows(const w2v_rows *rows, float **restrict listed, const uint32_t *numbers, size_t count) {
    const w2v_rows in_registers = *rows;
    if (rows->touched || rows->copies)
        for (size_t k = 0; k < count; k++) listed[k] = w2v_use_row(rows, numbers[k]);
    else
        for (size_t k = 0; k < count; k++) listed[k] = w2v_find_row(&in_registers, numbers[k]);
}

/* Adds our change d to the others' change o. Threads that start from the same row often make the same correction, and
 * their sum would overshoot. So if the two lie within 45 degrees, we add only what is still missing.
 *
 * A row can also swing in several directions at once, which passes that test, and diverges from four threads on. So the
 * angle counts only while o is shorter than 1, which moves a score by about the width of the sigmoid's slope. */
static inline void w2v_merge_row(const w2v_kernel *kernel, float *shared, float *own, float *base, size_t dims) {
    float products[3];
    kernel->compare_changes(products, shared, own, base, dims);
    const float d_dot_o = products[0], d_dot_d = products[1], o_dot_o = products[2];
    const int are_unlike = d_dot_o <= 0 || (o_dot_o < 1 && 2 * d_dot_o * d_dot_o < d_dot_d * o_dot_o);
    const float share = are_unlike ? 1 : d_dot_o >= d_dot_d ? 0 : 1 - d_dot_o / d_dot_d;
    kernel->merge_change(shared, own, base, share, dims);
}

static inline float *w2v_shared_row(const w2v_rows *rows, size_t slot) {
    return rows->shared + w2v_shared_number(rows, rows->hot.first + slot) * rows->dims;
}

static inline void w2v_merge_slot(const w2v_kernel *kernel, const w2v_rows *rows, size_t slot) {
    const size_t offset = slot * rows->stride;
    w2v_merge_row(kernel, w2v_shared_row(rows, slot), rows->hot.own + offset, rows->hot.base + offset, rows->dims);
}

/* Merges those of the listed rows that are hot. A first pass lets their cache misses overlap. */
static void w2v_merge_listed(const w2v_kernel *kernel, const w2v_rows *rows, float *const *listed, size_t count) {
    for (int pass = 0; pass < 2; pass++) {
        for (size_t k = 0; k < count; k++) {
            const size_t slot = ((uintptr_t)listed[k] - (uintptr_t)rows->hot.own) / (rows->stride * sizeof(float));
            if (slot >= rows->hot.count) continue;
            if (pass == 0) {
                w2v_prefetch_row(w2v_shared_row(rows, slot), rows->dims);
                w2v_prefetch_row(rows->hot.base + slot * rows->stride, rows->dims);
            } else w2v_merge_slot(kernel, rows, slot);
        }
    }
}

static inline void w2v_merge_hot(const w2v_kernel *kernel, const w2v_rows *rows, float *const *listed, size_t count) {
    if (rows->hot.is_due) w2v_merge_listed(kernel, rows, listed, count);
}

static inline void w2v_open_hot(const w2v_rows *rows) {
    for (size_t slot = 0; slot < rows->hot.count; slot++) {
        float *own = rows->hot.own + slot * rows->stride;
        memcpy(own, w2v_shared_row(rows, slot), rows->dims * sizeof(float));
        memcpy(rows->hot.base + slot * rows->stride, own, rows->dims * sizeof(float));
    }
}

static inline void w2v_close_hot(const w2v_kernel *kernel, const w2v_rows *rows) {
    for (size_t slot = 0; slot < rows->hot.count; slot++) {
        if (slot + 4 < rows->hot.count) w2v_prefetch_row(w2v_shared_row(rows, slot + 4), rows->dims);
        const size_t offset = slot * rows->stride;
        if (memcmp(rows->hot.own + offset, rows->hot.base + offset, rows->dims * sizeof(float)))
            w2v_merge_slot(kernel, rows, slot);
    }
}
