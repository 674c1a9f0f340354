"""Huffman's tree."""

from libc.stdint cimport int64_t, uint8_t, uint32_t

import numpy as np


cdef extern from "huffman.h" nogil:
    ctypedef struct w2v_heap_item:
        pass
    void w2v_build_huffman(int64_t *parents, uint8_t *bits, int64_t *depths, const double *counts,
                           w2v_heap_item *heap, int64_t leaves)
    void w2v_build_facebook_tree(int64_t *parents, uint8_t *bits, int64_t *depths, const double *counts,
                                 w2v_heap_item *heap, int64_t leaves)
    void w2v_trace_paths(uint32_t *points, uint8_t *codes, const int64_t *starts, const int64_t *parents,
                         const uint8_t *bits, int64_t leaves)


def huffman_paths(const double[::1] counts not None, bint as_facebook=False):
    """Return (starts, nodes, bits): word i's path from the root lies at ``starts[i]:starts[i + 1]``.

    Equal counts are told apart as by gensim, or else as by Facebook's fastText.
    """
    cdef int64_t leaves = counts.shape[0]
    if leaves < 2:
        return np.zeros(leaves + 1, np.int64), np.empty(0, np.uint32), np.empty(0, np.uint8)
    cdef int64_t[::1] parents = np.empty(2 * leaves - 1, np.int64), depths = np.empty(2 * leaves - 1, np.int64)
    cdef uint8_t[::1] branches = np.empty(2 * leaves - 1, np.uint8)
    cdef uint8_t[::1] heap = np.empty(leaves * sizeof(w2v_heap_item), np.uint8)
    build = w2v_build_facebook_tree if as_facebook else w2v_build_huffman
    build(&parents[0], &branches[0], &depths[0], &counts[0], <w2v_heap_item *>&heap[0], leaves)

    cdef int64_t[::1] starts = np.concatenate([np.zeros(1, np.int64), np.cumsum(depths[:leaves])])
    cdef uint32_t[::1] nodes = np.empty(starts[leaves], np.uint32)
    cdef uint8_t[::1] bits = np.empty(starts[leaves], np.uint8)
    w2v_trace_paths(&nodes[0], &bits[0], &starts[0], &parents[0], &branches[0], leaves)
    return starts.base, nodes.base, bits.base
