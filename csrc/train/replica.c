#include "replica.h"

#include "../bits.h"
#include "../prefetch.h"

static inline float *copy_of(const w2v_copies *copies, size_t row, size_t dims) {
    return copies->values + (copies->places[row] - 1) * w2v_stride(dims);
}

void w2v_clear_replica(w2v_replica *replica, const w2v_model *model) {
    for (size_t m = 0; m < W2V_MATRICES; m++) {
        w2v_copies *copies = replica->matrices + m;
        for (size_t block = 0; copies->count && block * W2V_BLOCK_ROWS < w2v_height(model, m); block++)
            while (copies->blocks[block])
                copies->places[block * W2V_BLOCK_ROWS + w2v_take_lowest(copies->blocks + block)] = 0;
        copies->count = 0;
    }
}

/* Turns a trained copy into its change. */
static inline float *to_change(float *restrict copy, const float *restrict row, size_t dims) {
    for (size_t i = 0; i < dims; i++) copy[i] -= row[i];
    return copy;
}

/* The changes to a row add up in its first copy. Most rows have only that one, which simply replaces them. */
static void merge_block(const w2v_model *model, w2v_replica *const *team, size_t replicas, size_t m, size_t block,
                        w2v_merge_rule rule) {
    const size_t dims = w2v_width(model, m), first = block * W2V_BLOCK_ROWS;
    float *rows = w2v_matrix(model, m) + first * dims;
    w2v_merge merges[W2V_BLOCK_ROWS];
    uint64_t once = 0, twice = 0;
    for (size_t k = 0; k < replicas; k++) {
        const w2v_copies *copies = team[k]->matrices + m;
        const uint64_t touched = copies->blocks[block];
        for (uint64_t bits = touched; bits;) {
            const size_t r = w2v_take_lowest(&bits);
            w2v_prefetch_row(copy_of(copies, first + r, dims), dims);
            if (!(once >> r & 1)) w2v_prefetch_row(rows + r * dims, dims);
        }
        for (uint64_t bits = touched; bits;) {
            const size_t r = w2v_take_lowest(&bits);
            float *copy = copy_of(copies, first + r, dims);
            copies->places[first + r] = 0;
            if (!(once >> r & 1)) {
                merges[r].sum = copy;
                continue;
            }
            if (!(twice >> r & 1)) merges[r] = w2v_start_merge(to_change(merges[r].sum, rows + r * dims, dims), dims);
            w2v_add_to_merge(merges + r, to_change(copy, rows + r * dims, dims), dims);
        }
        if (touched) twice |= once & touched, once |= touched, copies->blocks[block] = 0;
    }
    while (once) {
        const size_t r = w2v_take_lowest(&once);
        float *restrict row = rows + r * dims;
        if (twice >> r & 1) {
            const float *change = w2v_finish_merge(merges[r], rule, dims);
            for (size_t i = 0; i < dims; i++) row[i] += change[i];
        } else memcpy(row, merges[r].sum, dims * sizeof(float));
    }
}

void w2v_merge_stripe(const w2v_model *model, w2v_replica *const *team, size_t replicas, size_t stripe,
                      size_t stripes, w2v_merge_rule rule) {
    for (size_t m = 0; m < W2V_MATRICES; m++)
        for (size_t block = stripe; w2v_matrix(model, m) && block * W2V_BLOCK_ROWS < w2v_height(model, m);
             block += stripes)
            merge_block(model, team, replicas, m, block, rule);
}
