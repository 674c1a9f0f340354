#pragma once

#include <stddef.h>
#include <stdint.h>

/* B sequences whose T tokens lie end to end, as rows of a matrix, with no padding. */
typedef struct {
    size_t count, tokens;
    const int64_t *starts; /* (B + 1): sequence s has the rows from starts[s] up to starts[s + 1] */
    const int64_t *order;  /* (B): longest first, so that those still running at any step come first */
} w2v_batch;

static inline size_t w2v_length(const w2v_batch *batch, size_t sequence) {
    return (size_t)(batch->starts[sequence + 1] - batch->starts[sequence]);
}
