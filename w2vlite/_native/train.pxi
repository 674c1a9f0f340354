# Training and inference with the kernels of csrc/kernel.

cdef extern from "train/replica.h" nogil:
    enum: W2V_BLOCK_ROWS
    ctypedef struct w2v_copies:
        float *values
        uint32_t *places
        uint64_t *blocks
    ctypedef struct w2v_replica:
        w2v_copies matrices[W2V_MATRICES]
    size_t w2v_stride(size_t dims)
    void w2v_merge_stripe(const w2v_model *model, w2v_replica **team, size_t replicas, size_t stripe, size_t stripes,
                          w2v_merge_rule rule)

cdef extern from "train/train.h" nogil:
    enum: W2V_MAX_GROUP
    ctypedef struct w2v_trainer:
        const w2v_model *model
        const w2v_kernel *kernel
        const w2v_blas *blas
        size_t hot_rows, hot_nodes, first_hot_node, near_rows, cached_words, group_size
        uint32_t merge_after
        float sample_weight
        int compute_loss
        uint8_t *touched[W2V_MATRICES]
        const int *stop
    ctypedef struct w2v_result:
        int64_t trained_words
        double loss
    size_t w2v_train_scratch_bytes(const w2v_trainer *trainer, size_t tokens, size_t sentences)
    w2v_result w2v_train(const w2v_trainer *trainer, w2v_replica *replica, const w2v_sentences *sentences,
                         uint64_t seed, void *scratch)

cdef extern from "train/rows.h" nogil:
    void w2v_merge_row(const w2v_kernel *kernel, float *shared, float *own, float *base, size_t dims)

cdef extern from "train/infer.h" nogil:
    ctypedef struct w2v_inference:
        const w2v_model *model
        const w2v_kernel *kernel
        const w2v_blas *blas
        uint64_t epochs
        double first_rate, last_rate
        const int *stop
    size_t w2v_infer_scratch_bytes(const w2v_model *model, size_t tokens)
    void w2v_infer(const w2v_inference *inference, float *vector, const int32_t *ids, size_t tokens, float factor,
                   uint64_t seed, void *scratch)

MATRIX_NAMES = "vectors", "syn1neg", "syn1", "ngrams", "tags"  # in the order of model.h
cdef size_t HUGE_PAGE = 1 << 21


def merge_row(kernel, float[::1] shared not None, float[::1] own not None, float[::1] base not None):
    """Merge a hot row. This is for tests, since training reaches most cases only when threads race."""
    if not shared.shape[0] == own.shape[0] == base.shape[0]:
        raise ValueError("the rows differ in length")
    w2v_merge_row(find_kernel(kernel, shared.shape[0]), &shared[0], &own[0], &base[0], shared.shape[0])


cdef class Trainer(Stoppable):
    """Trains a model on sentences. Any number of threads may call `train` at once.

    With `marks_rows`, `touched` has a byte for each row of each matrix, by name, which training sets for the rows that
    it uses.
    """

    cdef w2v_trainer c
    cdef Model model
    cdef object per_thread
    cdef tuple marks

    def __cinit__(self, Model model not None, kernel, *, size_t hot_rows=0, size_t hot_nodes=0, size_t near_rows=0,
                  size_t cached_words=0, uint32_t merge_after=1, size_t group_size=W2V_MAX_GROUP,
                  float sample_weight=1, bint compute_loss=False, bint marks_rows=False):
        if not (0 < group_size <= <size_t>W2V_MAX_GROUP and sample_weight >= 1):
            raise ValueError(f"group_size must be from 1 to {W2V_MAX_GROUP}, and sample_weight at least 1")
        model.check_writable()
        self.model, self.per_thread = model, threading.local()
        self.c.model, self.c.stop = &model.c, &self.stopped
        self.c.kernel = find_kernel(kernel, model.c.dims)
        if kernel == "blas":
            self.c.blas = scipy_blas()
        self.c.compute_loss, self.c.merge_after = compute_loss, max(merge_after, 1)
        self.c.group_size, self.c.sample_weight, self.c.near_rows = group_size, sample_weight, near_rows
        if model.c.ngram_vectors:
            self.c.cached_words = min(cached_words, model.c.words)
        self.c.hot_rows, self.c.hot_nodes = min(hot_rows, model.c.words), min(hot_nodes, model.c.words)
        self.c.first_hot_node = max(model.root + 1, self.c.hot_nodes) - self.c.hot_nodes
        self.marks = tuple([np.zeros(w2v_height(&model.c, k), np.uint8) for k in range(W2V_MATRICES) if marks_rows])
        for m in range(len(self.marks)):
            self.c.touched[m] = <uint8_t *>address(self.marks[m])

    @property
    def touched(self):
        return dict(zip(MATRIX_NAMES, self.marks))

    def train(self, const int32_t[::1] ids not None, const int64_t[::1] ends not None,
              const float[::1] rates not None, uint64_t seed, tags=None, Replica replica=None):
        """Train on sentences, each at its own rate. Return (words that survived sub-sampling, loss).

        With a `replica`, the model stays as it is. The replica starts afresh from the model, and is trained instead.
        """
        cdef w2v_sentences sentences = self.model.sentences(ids, ends, rates)
        tags = self.model.attach_tags(&sentences, tags)
        cdef void *memory = self.scratch(ids.shape[0], ends.shape[0])
        cdef w2v_replica *copies = NULL
        cdef w2v_result result
        if replica is not None:
            if replica.trainer is not self or replica.is_training or replica.running_merges:
                raise ValueError("the replica is in use, or belongs to another trainer")
            copies, replica.is_training = &replica.c, True
        try:
            with nogil:
                self.model.check_ids(&sentences)
                result = w2v_train(&self.c, copies, &sentences, seed, memory)
        finally:
            if replica is not None:
                replica.is_training = False
        return result.trained_words, result.loss

    def merge(self, replicas, uint32_t stripe, uint32_t stripes, float boldness, float safe_norm):
        """Move the replicas' changes into one stripe of the model. Threads may merge different stripes at once."""
        cdef list held = list(replicas)
        cdef size_t k, count = len(held)
        cdef size_t[::1] addresses = np.empty(count + 1, np.uintp)
        cdef w2v_replica **team = <w2v_replica **>&addresses[0]
        cdef Replica replica
        if stripe >= stripes:
            raise ValueError(f"there is no stripe {stripe} among {stripes}")
        for k, replica in enumerate(held):
            if replica is None or replica.trainer is not self or replica.is_training:
                raise ValueError("a replica is in use, or belongs to another trainer")
            team[k] = &replica.c
        for replica in held:
            replica.running_merges += 1
        with nogil:
            w2v_merge_stripe(self.c.model, team, count, stripe, stripes, w2v_merge_rule(boldness, safe_norm))
        for replica in held:
            replica.running_merges -= 1

    cdef void *scratch(self, size_t tokens, size_t sentences) except NULL:
        """Return this thread's scratch memory, which stays valid until its next call."""
        if tokens >= 2**30:
            raise ValueError("a call must have fewer than 2**30 ids")
        cdef size_t needed = w2v_train_scratch_bytes(&self.c, tokens, sentences)
        if <size_t>len(getattr(self.per_thread, "scratch", ())) < needed:
            self.per_thread.scratch = np.empty(needed + needed // 8, np.uint8)
        return address(self.per_thread.scratch)


cdef class Replica:
    """Private copies of a trainer's rows. Their memory is reserved, and is taken only for the rows that are trained."""

    cdef w2v_replica c
    cdef Trainer trainer
    cdef list arrays
    cdef bint is_training
    cdef size_t running_merges

    def __cinit__(self, Trainer trainer not None):
        cdef const w2v_model *model = trainer.c.model
        if trainer.c.hot_rows or trainer.c.hot_nodes or model.hot_ngram_count:
            raise ValueError("a trainer with hot rows cannot have replicas")
        self.trainer, self.arrays = trainer, []
        cdef w2v_copies *copies
        for m in range(W2V_MATRICES):
            if w2v_matrix(model, m) != NULL:
                copies, height = &self.c.matrices[m], w2v_height(model, m)
                copies.values = <float *>self.reserve(height * w2v_stride(w2v_width(model, m)) * sizeof(float))
                copies.places = <uint32_t *>self.reserve(height * sizeof(uint32_t))
                copies.blocks = <uint64_t *>self.reserve((height // W2V_BLOCK_ROWS + 1) * sizeof(uint64_t))

    cdef void *reserve(self, size_t size) except NULL:
        array = np.frombuffer(own_pages(size, HUGE_PAGE), np.uint8)  # A short call would waste most of a huge page.
        self.arrays.append(array)
        return address(array)


cdef class Inference(Stoppable):
    """Infers vectors for documents, as the rate falls from epoch to epoch. Any number of threads may call `infer`."""

    cdef w2v_inference c
    cdef Model model

    def __cinit__(self, Model model not None, kernel, uint64_t epochs, double first_rate, double last_rate):
        if not model.c.documents:
            raise ValueError("only a model of documents can infer")
        self.model = model
        self.c = w2v_inference(&model.c, find_kernel(kernel, model.c.dims), NULL, epochs, first_rate, last_rate, &self.stopped)
        if kernel == "blas":
            self.c.blas = scipy_blas()

    def infer(self, const int32_t[::1] ids not None, const int64_t[::1] ends not None,
              const float[::1] factors not None, const uint32_t[::1] seeds not None):
        """Return a vector for each document, which depends on its ids, the factor of its steps and its seed alone."""
        cdef w2v_sentences documents = self.model.sentences(ids, ends, factors)
        if seeds.shape[0] != factors.shape[0]:
            raise ValueError("each document must have a seed")
        if ids.shape[0] >= 2**30:
            raise ValueError("a document must have fewer than 2**30 words")
        result = np.empty((documents.count, self.model.c.dims), np.float32)
        cdef float[:, ::1] vectors = result
        cdef uint8_t[::1] scratch = np.empty(w2v_infer_scratch_bytes(self.c.model, ids.shape[0]), np.uint8)
        cdef size_t d, start = 0
        with nogil:
            self.model.check_ids(&documents)
            for d in range(documents.count):
                w2v_infer(&self.c, &vectors[d, 0], documents.ids + start, ends[d] - start, factors[d], seeds[d], &scratch[0])
                start = ends[d]
        return result
