/* A replica trains on a slice of the text while the model stays as it is. It copies a row when it first touches it. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "../merge.h"
#include "../model.h"

enum { W2V_BLOCK_ROWS = 64 };

/* The floats from one private row to the next: whole cache lines. */
static inline size_t w2v_stride(size_t dims) { return (dims + 15) / 16 * 16; }

/* What one replica has touched of one matrix. The merge sets `places` and `blocks` back to zero. */
typedef struct {
    float *values; /* has room for all rows, but fills from the start, so that its unused pages cost nothing */
    size_t count;
    uint32_t *places; /* (rows): 1 + the number of each row's copy */
    uint64_t *blocks; /* a bit for each row that has a copy */
} w2v_copies;

static inline float *w2v_copy_row(w2v_copies *copies, const float *matrix, size_t row, size_t dims) {
    float *copy = copies->values + copies->count * w2v_stride(dims);
    copies->places[row] = (uint32_t)++copies->count;
    copies->blocks[row / W2V_BLOCK_ROWS] |= (uint64_t)1 << row % W2V_BLOCK_ROWS;
    return memcpy(copy, matrix + row * dims, dims * sizeof(float));
}

typedef struct {
    w2v_copies matrices[W2V_MATRICES];
    char padding[64]; /* keeps the counts of two replicas out of one cache line */
} w2v_replica;

/* Drops any copies that have not been merged. */
void w2v_clear_replica(w2v_replica *replica, const w2v_model *model);

/* Merges the replicas' copies into one of so many stripes of the model. The stripes take turns at the blocks of rows,
 * so that each has some of the common words. */
void w2v_merge_stripe(const w2v_model *model, w2v_replica *const *team, size_t replicas, size_t stripe,
                      size_t stripes, w2v_merge_rule rule);
