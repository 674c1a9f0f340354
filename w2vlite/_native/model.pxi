# A model's arrays, checked once and then held for the training routines.

cdef extern from "model.h" nogil:
    ctypedef struct w2v_lexeme:
        int32_t row
        uint32_t keep
    ctypedef struct w2v_span:
        int64_t at, end
    ctypedef struct w2v_model:
        size_t words, dims
        float *vectors
        const float *factors
        const w2v_lexeme *lexicon
        int skip_gram, cbow_mean, divide_error, shrink_windows
        uint32_t left, right
        size_t negative
        float *noise_weights
        const float *noise_factors
        const uint32_t *noise_table
        const uint32_t *noise_bounds
        float *tree_weights
        const float *tree_factors
        const int64_t *path_starts
        const uint32_t *path_nodes
        const uint8_t *path_bits
        size_t buckets, hot_ngram_count
        float *ngram_vectors
        const int64_t *ngram_starts
        const uint32_t *ngrams
        const float *ngram_factors
        const uint32_t *hot_ngrams
        int documents
        size_t tags
        float *tag_vectors
        size_t tag_slots, null_row
        float null_factor
    ctypedef struct w2v_sentences:
        const int32_t *ids
        const int64_t *ends
        const float *rates
        size_t count
        const w2v_span *tag_spans
        const int32_t *tags
        const float *tag_factors
    enum: W2V_MATRICES, W2V_NOISE_WEIGHTS
    float *w2v_matrix(const w2v_model *model, size_t number)
    size_t w2v_height(const w2v_model *model, size_t number)
    size_t w2v_width(const w2v_model *model, size_t number)

MAX_DIMENSIONS = 1 << 20
MAX_WORDS = (1 << 31) - 1
MAX_WINDOW = (1 << 31) - 1
MAX_NEGATIVE = 1 << 20
DOCUMENT_MODES = None, "dbow", "dm", "concatenation"  # in the order of model.h


cdef class Noise:
    """The distribution of negative samples, from the running total of the words' weights."""

    cdef uint32_t[:, ::1] table
    cdef uint32_t[::1] bounds

    def __cinit__(self, running_total):
        weights = np.diff(np.asarray(running_total, np.float64), prepend=0)
        if not (weights.ndim == 1 and 0 < len(weights) <= MAX_WORDS and weights.min() >= 0 and 0 < weights.sum() < 2.0**32):
            raise ValueError("the words' weights must not be negative, and must add up to more than 0 and less than 2**32")
        words, total = len(weights), np.asarray(running_total, np.float64)
        ends = np.rint(total / total[words - 1] * 2.0**31).astype(np.int64)
        guide = ends.searchsorted((np.arange(words, dtype=np.int64) << 31) // words, "right")
        self.table, self.bounds = np.array([ends, guide], np.uint32), total.astype(np.uint32)
        self.bounds[words - 1] = max(self.bounds[words - 1], 1)  # it is a divisor

    def as_array(self):
        """A copy of the table that csrc/model.h describes."""
        return np.array(self.table)


cdef class Model:
    """The weights are shared with the caller and updated in place. Whatever holds indices is copied.

    `rows` gives the row of each id in the corpus, or -1, and the id -1 stands for an unknown word.
    `keep` gives each id's threshold for sub-sampling, and `paths` its way through the tree, as (starts, nodes, bits).
    `ngrams` gives its rows of `ngram_vectors`, as (starts, rows). Each thread trains its own copies of the rows in
    `hot_ngrams`.

    A factor scales the steps of a row. `factors` has one for each id, `ngram_factors` for each entry of `ngrams`, and
    `noise_factors` and `tree_factors` for each row of their matrices.

    `documents` is one of `DOCUMENT_MODES`. Concatenation has `tag_slots`, and a `null_word` as (row, factor).
    """

    cdef w2v_model c
    cdef list arrays
    cdef Py_ssize_t id_count
    cdef bint is_read_only
    cdef size_t root

    def __cinit__(self, *, vectors, rows, keep, bint skip_gram, window, factors=None,
                  bint cbow_mean=True, bint divide_error=False, bint shrink_windows=True,
                  size_t negative=0, noise_weights=None, Noise noise=None, noise_factors=None,
                  tree_weights=None, paths=None, tree_factors=None,
                  ngram_vectors=None, ngrams=None, ngram_factors=None, hot_ngrams=(),
                  documents=None, tag_vectors=(), tag_slots=1, null_word=(0, 1)):
        words, dims = np.shape(vectors)
        if not (0 < words <= MAX_WORDS and 0 < dims <= MAX_DIMENSIONS):
            raise ValueError(f"cannot train vectors of shape ({words}, {dims})")
        if not (0 <= min(window) and (not documents) <= max(window) <= MAX_WINDOW and negative <= MAX_NEGATIVE):
            raise ValueError(f"window={window} or negative={negative} is out of range")
        if np.ndim(rows) != 1 or np.shape(keep) != np.shape(rows):
            raise ValueError("there must be one row and one threshold for each id")
        self.arrays, self.id_count = [], len(rows)
        self.c.words, self.c.dims = words, dims
        self.c.skip_gram, self.c.cbow_mean, self.c.divide_error = skip_gram, cbow_mean, divide_error
        self.c.left, self.c.right = window
        self.c.shrink_windows, self.c.negative = shrink_windows, negative
        self.c.vectors = self.matrix("vectors", vectors, words, dims)
        if documents:
            if ngram_vectors is not None or (skip_gram and documents != "dbow"):
                raise ValueError("documents have no n-grams, and only DBOW goes with skip-gram")
            self.bind_documents(documents, tag_vectors, tag_slots, null_word)
        width = w2v_width(&self.c, W2V_NOISE_WEIGHTS)
        if negative:
            self.c.noise_weights = self.matrix("syn1neg", noise_weights, words, width)
            if noise is None or noise.bounds.shape[0] != words:
                raise ValueError(f"the noise table must have one entry for each of the {words} words")
            self.arrays.append(noise)
            self.c.noise_table, self.c.noise_bounds = &noise.table[0, 0], &noise.bounds[0]
        if tree_weights is not None:
            self.c.tree_weights = self.matrix("syn1", tree_weights, words, width)
            self.bind_tree(np.array(paths[0], np.int64), np.array(paths[1], np.uint32), np.array(paths[2], np.uint8))
        if ngram_vectors is not None:
            self.bind_ngrams(ngram_vectors, np.array(ngrams[0], np.int64), np.array(ngrams[1], np.uint32),
                             np.array(hot_ngrams, np.uint32))
            self.c.ngram_factors = self.factors(ngram_factors, len(ngrams[1]))
        self.c.factors = self.factors(factors, self.id_count)
        self.c.noise_factors, self.c.tree_factors = self.factors(noise_factors, words), self.factors(tree_factors, words)

        rows = np.asarray(rows, np.int64)
        if rows.min(initial=0) < -1 or rows.max(initial=0) >= words:
            raise ValueError(f"the vocabulary does not match the {words} rows of the vectors")
        table = np.full((self.id_count + 1, 2), -1, np.int32).view(np.uint32)
        table[1:, 0], table[1:, 1] = rows, keep
        self.c.lexicon = <const w2v_lexeme *>self.hold(table, np.uint32) + 1

    cdef float *matrix(self, name, array, size_t height, size_t width) except NULL:
        cdef const float[:, ::1] weights = array
        if weights is None or <size_t>weights.shape[0] != height or <size_t>weights.shape[1] != width:
            raise ValueError(f"{name} must have the shape ({height}, {width})")
        if <size_t>&weights[0, 0] % sizeof(float):
            raise ValueError(f"{name} is not aligned in memory")
        self.arrays.append(weights)
        self.is_read_only |= memoryview(array).readonly
        return <float *>&weights[0, 0]

    cdef const float *factors(self, given, count) except? NULL:
        if given is None or not count:
            return NULL
        if np.shape(given) != (count,):
            raise ValueError(f"there must be {count} factors, not an array of the shape {np.shape(given)}")
        return <const float *>self.hold(np.array(given, np.float32), np.float32)

    cdef check_writable(self):
        if self.is_read_only:
            raise ValueError("the weights are read-only")

    cdef bint divides(self, starts, entries) except -1:
        """Whether `starts` divides the entries into one list for each id."""
        return (starts.shape == (self.id_count + 1,) and starts[0] == 0 and np.diff(starts).min(initial=0) >= 0
                and entries.shape == (starts[self.id_count],))

    cdef bind_tree(self, starts, nodes, bits):
        if (not self.divides(starts, nodes) or bits.shape != nodes.shape
                or nodes.max(initial=0) >= self.c.words or bits.max(initial=0) > 1):
            raise ValueError("the words' codes and points do not describe a tree over this vocabulary")
        self.c.path_starts = <const int64_t *>self.hold(starts, np.int64)
        self.c.path_nodes = <const uint32_t *>self.hold(nodes, np.uint32)
        self.c.path_bits = <const uint8_t *>self.hold(bits, np.uint8)
        self.root = nodes[0] if len(nodes) else 0

    cdef const void *hold(self, array, dtype) except NULL:
        """Keep an array that the caller has copied, and return its address."""
        self.arrays.append(np.ascontiguousarray(array, dtype))
        return address(self.arrays[len(self.arrays) - 1])

    cdef bind_ngrams(self, vectors, starts, rows, hot):
        buckets = len(vectors)
        if (not self.divides(starts, rows) or hot.shape != np.unique(hot).shape
                or not max(rows.max(initial=0), hot.max(initial=0)) < buckets <= MAX_WORDS):
            raise ValueError("the words' n-grams do not match the ids, or the n-grams' vectors")
        self.c.buckets, self.c.ngram_vectors = buckets, self.matrix("vectors_ngrams", vectors, buckets, self.c.dims)
        if len(hot):
            numbers = np.arange(buckets, dtype=np.uint32)
            numbers[hot] = buckets + np.arange(len(hot))
            rows = numbers[rows]
            self.c.hot_ngram_count, self.c.hot_ngrams = len(hot), <const uint32_t *>self.hold(hot, np.uint32)
        self.c.ngram_starts = <const int64_t *>self.hold(starts, np.int64)
        self.c.ngrams = <const uint32_t *>self.hold(rows, np.uint32)

    cdef bind_documents(self, mode, vectors, slots, null_word):
        self.c.documents, self.c.tags, self.c.tag_slots = DOCUMENT_MODES.index(mode), len(vectors), slots
        self.c.null_row, self.c.null_factor = null_word
        if not 0 < slots <= MAX_DIMENSIONS or w2v_width(&self.c, W2V_NOISE_WEIGHTS) > MAX_DIMENSIONS:
            raise ValueError(f"an input must have a slot for a tag, and at most {MAX_DIMENSIONS} dimensions")
        if self.c.null_row >= self.c.words:
            raise ValueError("the null word must have a row")
        if len(vectors):
            self.c.tag_vectors = self.matrix("dv.vectors", vectors, len(vectors), self.c.dims)

    cdef attach_tags(self, w2v_sentences *sentences, tags):
        """`tags` are (spans, rows, factors), where sentence i has ``slice(*spans[i])``. Keep the result while C runs."""
        if not self.c.documents:
            return None
        if tags is None:
            raise ValueError("documents need their tags")
        spans, rows = np.array(tags[0], np.int64, order="C"), np.array(tags[1], np.int32)
        factors = np.array(tags[2], np.float32)
        if (spans.shape != (sentences.count, 2) or rows.ndim != 1 or factors.shape != rows.shape
                or not 0 <= spans.min() <= spans.max() <= len(rows)
                or np.diff(spans).min() < 0 or rows.min(initial=0) < 0 or int(rows.max(initial=-1)) >= int(self.c.tags)):
            raise ValueError("the tags do not match the documents, or the tags' vectors")
        sentences.tag_spans, sentences.tags = <w2v_span *>address(spans), <int32_t *>address(rows)
        sentences.tag_factors = <float *>address(factors)
        return spans, rows, factors

    cdef w2v_sentences sentences(self, const int32_t[::1] ids, const int64_t[::1] ends, const float[::1] rates) except *:
        """Check only the shapes. The caller must call `check_ids` before C reads the result."""
        cdef Py_ssize_t count = ends.shape[0]
        if count == 0 or ends[count - 1] != ids.shape[0] or rates.shape[0] != count:
            raise ValueError("the sentence ends and rates do not match the ids")
        return w2v_sentences(&ids[0], &ends[0], &rates[0], count, NULL, NULL, NULL)

    cdef int check_ids(self, const w2v_sentences *sentences) except -1 nogil:
        return check_sentences(sentences.ids, sentences.ends[sentences.count - 1], sentences.ends, sentences.count,
                               self.id_count)
