# What a model derives from its words: their paths in Huffman's tree, and their character n-grams.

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


MAX_BUCKETS = (1 << 31) - 1
MAX_NGRAM_LENGTH = 1000


cdef extern from "ngrams.h" nogil:
    ctypedef struct w2v_ngram_rule:
        size_t min_n, max_n
        uint32_t buckets
    uint32_t w2v_hash_ngram(const uint8_t *bytes, size_t size)
    size_t w2v_hash_ngrams(uint32_t *buckets, const uint8_t *word, size_t size, w2v_ngram_rule rule)
    void w2v_add_rows(float *sum, const uint8_t *matrix, size_t dims, const uint32_t *rows, size_t count)


def hash_ngram(bytes ngram not None):
    """fastText's hash of some bytes."""
    return w2v_hash_ngram(ngram, len(ngram))


def hash_words(words, Py_ssize_t min_n, Py_ssize_t max_n, Py_ssize_t buckets):
    """Return (starts, rows): the buckets of word i's n-grams are ``rows[starts[i]:starts[i + 1]]``."""
    if not (0 <= buckets <= MAX_BUCKETS and max_n <= MAX_NGRAM_LENGTH):
        raise ValueError(f"there can be up to {MAX_BUCKETS:,} buckets, for n-grams of up to {MAX_NGRAM_LENGTH:,} characters")
    cdef w2v_ngram_rule rule = w2v_ngram_rule(max(min_n, 0), max(max_n, 0) if buckets else 0, buckets)
    cdef list spellings = [f"<{word}>".encode("utf-8", "surrogatepass") for word in words]
    cdef int64_t[::1] starts = np.zeros(len(spellings) + 1, np.int64)
    cdef bytes spelling
    cdef Py_ssize_t k
    for k, spelling in enumerate(spellings):
        starts[k + 1] = starts[k] + w2v_hash_ngrams(NULL, spelling, len(spelling), rule)
    cdef uint32_t[::1] rows = np.empty(starts[len(spellings)], np.uint32)
    for k, spelling in enumerate(spellings):
        w2v_hash_ngrams(&rows[starts[k]], spelling, len(spelling), rule)
    return starts.base, rows.base


def add_rows(float[:, ::1] sums not None, matrix, const int64_t[::1] starts not None, const uint32_t[::1] rows not None):
    """Add to each sum the rows that `hash_words` gave for it. The matrix is contiguous float32, and may be unaligned."""
    cdef Py_ssize_t k, count = sums.shape[0], dims = sums.shape[1]
    if not (matrix.dtype == np.float32 and matrix.flags.c_contiguous and matrix.shape[1:] == (dims,)):
        raise ValueError(f"the n-grams' matrix must be contiguous float32, with {dims} columns")
    cdef const uint8_t[::1] memory = matrix.reshape(-1).view(np.uint8)
    cdef bint fits = starts.shape[0] == count + 1 and starts[0] == 0 and starts[count] == rows.shape[0]
    cdef size_t height = len(matrix)
    for k in range(count if fits else 0):
        fits &= starts[k] <= starts[k + 1]
    for k in range(rows.shape[0]):
        fits &= rows[k] < height
    if not fits:
        raise ValueError("the n-grams' rows do not match the words, or the matrix")
    with nogil:
        for k in range(count):
            w2v_add_rows(&sums[k, 0], &memory[0], dims, &rows[starts[k]], starts[k + 1] - starts[k])
