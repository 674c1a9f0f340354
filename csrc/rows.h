/* One thread's view of a weight matrix that all threads update.
 *
 * Threads take no locks. Two of them seldom meet on a row, and when they do, an update is partly lost:
 * noise that stochastic gradient descent does not notice. The few hottest rows are different, because
 * every thread writes to them all the time, and their cache lines would do nothing but travel between
 * cores. Each thread therefore trains its own copies of those, and merges a copy after every few uses.
 */
#ifndef W2V_ROWS_H
#define W2V_ROWS_H

#include <stdint.h>
#include <string.h>

#include "kernel.h"

enum { W2V_CACHE_LINE = 64, W2V_PREFETCH_BYTES = 2048 };

typedef struct {
    const w2v_kernel *kernel;
    float *shared;
    size_t dims;
    size_t first_hot, hot_count;
    size_t stride;     /* of `own` and `base`: whole cache lines */
    float *own, *base; /* the private copies, and their values at the last merge */
    uint32_t *uses;    /* (hot_count + 1): since the last merge; the last stays 0, for all other rows */
    uint32_t merge_after;
} w2v_rows;

static inline void w2v_open_rows(w2v_rows *rows) {
    for (size_t slot = 0; slot < rows->hot_count; slot++) {
        float *own = rows->own + slot * rows->stride;
        memcpy(own, rows->shared + (rows->first_hot + slot) * rows->dims, rows->dims * sizeof(float));
        memcpy(rows->base + slot * rows->stride, own, rows->dims * sizeof(float));
    }
    memset(rows->uses, 0, (rows->hot_count + 1) * sizeof *rows->uses);
}

static inline void w2v_merge_slot(w2v_rows *rows, size_t slot) {
    rows->kernel->merge_row(rows->shared + (rows->first_hot + slot) * rows->dims, rows->own + slot * rows->stride,
                            rows->base + slot * rows->stride, rows->dims);
}

static inline void w2v_close_rows(w2v_rows *rows) {
    for (size_t slot = 0; slot < rows->hot_count; slot++)
        if (rows->uses[slot]) w2v_merge_slot(rows, slot);
}

/* Whether a word is hot is a coin toss, so these two select with masks, not branches. */
static inline float *w2v_find_row(const w2v_rows *rows, size_t row) {
    const size_t slot = row - rows->first_hot;
    const uintptr_t hot = -(uintptr_t)(slot < rows->hot_count);
    const uintptr_t own = (uintptr_t)rows->own + slot * rows->stride * sizeof(float);
    return (float *)((own & hot) | ((uintptr_t)(rows->shared + row * rows->dims) & ~hot));
}

/* Finds a row that is about to be updated. */
static inline float *w2v_use_row(w2v_rows *rows, size_t row) {
    const size_t hot = row - rows->first_hot < rows->hot_count;
    const size_t slot = hot ? row - rows->first_hot : rows->hot_count;
    if ((rows->uses[slot] += (uint32_t)hot) > rows->merge_after) {
        w2v_merge_slot(rows, slot);
        rows->uses[slot] = 1;
    }
    return w2v_find_row(rows, row);
}

static inline void w2v_prefetch_line(const char *line) {
#if defined(__GNUC__) && defined(__x86_64__)
    __asm__ volatile("prefetchw %0" : : "m"(*line)); /* the built-in asks only to read, at the baseline target */
#elif defined(__GNUC__)
    __builtin_prefetch(line, 1);
#else
    (void)line;
#endif
}

static inline void w2v_prefetch_row(const w2v_rows *rows, size_t row) {
    const char *start = (const char *)w2v_find_row(rows, row);
    const size_t bytes = rows->dims * sizeof(float) < W2V_PREFETCH_BYTES ? rows->dims * sizeof(float) : W2V_PREFETCH_BYTES;
    for (size_t at = 0; at < bytes; at += W2V_CACHE_LINE) w2v_prefetch_line(start + at);
    w2v_prefetch_line(start + bytes - 1);
}

#endif
