/* Huffman's tree over word counts. Leaves are nodes 0..leaves-1, and merge k makes node leaves + k. */
#pragma once

#include <stdint.h>

typedef struct {
    double count;
    int64_t node;
} w2v_heap_item;

/* Fills `parents`, `bits` and `depths` (2 * leaves - 1 each); `heap` (leaves) is scratch. */
void w2v_build_huffman(int64_t *parents, uint8_t *bits, int64_t *depths, const double *counts, w2v_heap_item *heap,
                       int64_t leaves);

/* The same for fastText, which expects falling counts, and takes an inner node before a leaf of the same count. Its
 * sigmoid is the chance of branch 1, and ours that of branch 0, so the bits are the opposite of its own. */
void w2v_build_facebook_tree(int64_t *parents, uint8_t *bits, int64_t *depths, const double *counts,
                             w2v_heap_item *inner, int64_t leaves);

/* Writes each leaf's merges and branches, root first, at starts[leaf]..starts[leaf + 1]. */
void w2v_trace_paths(uint32_t *points, uint8_t *codes, const int64_t *starts, const int64_t *parents,
                     const uint8_t *bits, int64_t leaves);
