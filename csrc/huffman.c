/* Equal counts are told apart only by where they lie in the heap, so this heap moves its items exactly
 * as Python's heapq does. A simpler build would give a tree as good as gensim's, but not the same one. */
#include "huffman.h"

static void rise(w2v_heap_item *heap, w2v_heap_item item, int64_t at, int64_t top) {
    for (; at > top && item.count < heap[(at - 1) / 2].count; at = (at - 1) / 2) heap[at] = heap[(at - 1) / 2];
    heap[at] = item;
}

/* Moves the hole at `top` down to a leaf along the smaller children, then lets `item` rise from there. */
static void settle(w2v_heap_item *heap, w2v_heap_item item, int64_t top, int64_t size) {
    int64_t hole = top;
    for (int64_t child; (child = 2 * hole + 1) < size; hole = child) {
        if (child + 1 < size && !(heap[child].count < heap[child + 1].count)) child++;
        heap[hole] = heap[child];
    }
    rise(heap, item, hole, top);
}

static void find_depths(int64_t *depths, const int64_t *parents, int64_t root) {
    depths[root] = 0;
    for (int64_t node = root; node-- > 0;) depths[node] = depths[parents[node]] + 1;
}

void w2v_build_huffman(int64_t *parents, uint8_t *bits, int64_t *depths, const double *counts, w2v_heap_item *heap,
                       int64_t leaves) {
    const int64_t root = 2 * leaves - 2;
    int64_t size = leaves;
    for (int64_t i = 0; i < leaves; i++) heap[i] = (w2v_heap_item){counts[i], i};
    for (int64_t i = leaves / 2; i-- > 0;) settle(heap, heap[i], i, size);

    for (int64_t node = leaves; node <= root; node++) {
        w2v_heap_item merged = {0, node};
        for (uint8_t bit = 0; bit < 2; bit++) {
            merged.count += heap[0].count;
            parents[heap[0].node] = node;
            bits[heap[0].node] = bit;
            size--;
            settle(heap, heap[size], 0, size);
        }
        rise(heap, merged, size++, 0);
    }
    find_depths(depths, parents, root);
}

void w2v_build_facebook_tree(int64_t *parents, uint8_t *bits, int64_t *depths, const double *counts,
                             w2v_heap_item *inner, int64_t leaves) {
    int64_t leaf = leaves - 1, taken = 0;
    for (int64_t made = 0; made < leaves - 1; made++) {
        inner[made].count = 0;
        for (uint8_t bit = 2; bit-- > 0;) {
            const int is_leaf = leaf >= 0 && (taken == made || counts[leaf] < inner[taken].count);
            const int64_t child = is_leaf ? leaf : leaves + taken;
            inner[made].count += is_leaf ? counts[leaf--] : inner[taken++].count;
            parents[child] = leaves + made, bits[child] = bit;
        }
    }
    find_depths(depths, parents, 2 * leaves - 2);
}

void w2v_trace_paths(uint32_t *points, uint8_t *codes, const int64_t *starts, const int64_t *parents,
                     const uint8_t *bits, int64_t leaves) {
    for (int64_t leaf = 0; leaf < leaves; leaf++) {
        int64_t node = leaf;
        for (int64_t at = starts[leaf + 1]; at-- > starts[leaf]; node = parents[node]) {
            points[at] = (uint32_t)(parents[node] - leaves);
            codes[at] = bits[node];
        }
    }
}
