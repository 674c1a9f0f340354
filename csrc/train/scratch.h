/* Divides the caller's scratch memory into arrays. The same code, run on no memory, measures how much it needs. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "../prefetch.h"

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline int32_t lesser(int32_t a, int32_t b) { return a < b ? a : b; }
static inline int32_t greater(int32_t a, int32_t b) { return a > b ? a : b; }
static inline size_t parts_of(size_t count, size_t most) { return (count + most - 1) / most; }
static inline size_t round_to_lines(size_t bytes) { return parts_of(bytes, W2V_CACHE_LINE) * W2V_CACHE_LINE; }

typedef struct {
    uintptr_t next;
    int is_measuring;
} arena;

static inline arena open_arena(void *scratch) { return (arena){round_to_lines((uintptr_t)scratch), !scratch}; }
static inline size_t measured_bytes(arena memory) { return memory.next + W2V_CACHE_LINE; }

static inline void *carve(arena *memory, size_t bytes) {
    void *start = (void *)memory->next;
    memory->next += round_to_lines(bytes);
    return start;
}

/* Returns a list of adjacent rows. */
static inline float **carve_rows(arena *memory, size_t count, size_t dims) {
    /* With an odd number of cache lines, one column of many rows does not crowd into a few sets of the cache. */
    const size_t row_bytes = round_to_lines(dims * sizeof(float)) | W2V_CACHE_LINE;
    float **list = carve(memory, count * sizeof *list);
    char *rows = carve(memory, count * row_bytes);
    for (size_t k = 0; !memory->is_measuring && k < count; k++) list[k] = (float *)(rows + k * row_bytes);
    return list;
}

/* The rows must come from `carve_rows`. */
static inline void clear_rows(float *const *rows, size_t count, size_t dims) {
    memset(rows[0], 0, ((size_t)(rows[count - 1] - rows[0]) + dims) * sizeof(float));
}
