# Sharing a unit of work among threads, and training it in rounds. Part of train.pyx.

cdef extern from "train/slices.h" nogil:
    enum: W2V_BLOCK_ROWS
    ctypedef struct w2v_merge_rule:
        pass
    ctypedef struct w2v_copies:
        float *values
        uint32_t *places
        uint64_t *blocks
    ctypedef struct w2v_replica:
        w2v_copies matrices[W2V_MATRICES]
    ctypedef struct w2v_slices:
        const w2v_trainer *trainer
        w2v_sentences text
        const int64_t *slice_starts
        const int64_t *round_starts
        const w2v_merge_rule *rules
        size_t id_count, slices, rounds, stripes
        uint64_t seed
        w2v_result *results
        w2v_replica *team
        int has_bad_id
    size_t w2v_stride(size_t dims)
    int w2v_train_slices(w2v_slices *work, void *scratch)

cdef size_t HUGE_PAGE = 1 << 21
RESULT = np.dtype([("words", np.int64), ("loss", np.float64), ("shared_writes", np.int64)])


cdef class ReplicaTeam:
    """So many replicas of a trainer's model. Their memory is reserved, and taken only for the rows that they touch."""

    cdef w2v_replica *replicas
    cdef Trainer trainer
    cdef list arrays
    cdef size_t size, stripes
    cdef bint is_busy

    def __cinit__(self, Trainer trainer not None, size_t replicas, size_t threads):
        has_hot_rows = trainer.c.hot_rows or trainer.c.hot_nodes or trainer.c.model.hot_ngram_count
        if has_hot_rows or not (0 < replicas < 2**16 and 0 < threads < 2**16):
            raise ValueError("a team has from 1 to 65,535 replicas and threads, and no hot rows")
        cdef const w2v_model *model = trainer.c.model
        cdef w2v_copies *copies
        self.trainer, self.arrays, self.size = trainer, [], replicas
        self.stripes = 8 * threads  # enough to even out the work
        self.replicas = <w2v_replica *>self.reserve(replicas * sizeof(w2v_replica))
        for k in range(replicas):
            for m in range(W2V_MATRICES):
                if w2v_matrix(model, m) != NULL:
                    copies, height = &self.replicas[k].matrices[m], w2v_height(model, m)
                    copies.values = <float *>self.reserve(height * w2v_stride(w2v_width(model, m)) * sizeof(float))
                    copies.places = <uint32_t *>self.reserve(height * sizeof(uint32_t))
                    copies.blocks = <uint64_t *>self.reserve((height // W2V_BLOCK_ROWS + 1) * sizeof(uint64_t))

    cdef void *reserve(self, size_t size) except NULL:
        """Zeros. Huge pages are faster, but at the start they would waste memory on the few rows of a short slice."""
        memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
        if size > HUGE_PAGE and hasattr(mmap, "MADV_HUGEPAGE"):
            with contextlib.suppress(OSError):  # the system has none
                memory.madvise(mmap.MADV_HUGEPAGE, HUGE_PAGE)
        array = np.frombuffer(memory, np.uint8)
        self.arrays.append(array)
        return address(array)


cdef check_starts(starts, Py_ssize_t end, Py_ssize_t most):
    """Return a copy of where the parts of something start, with its `end` as the last."""
    starts = np.array(starts, np.int64)
    sizes = np.diff(starts)
    if starts.ndim != 1 or not len(sizes) or starts[0] or sizes.sum() != end or not 0 <= sizes.min() <= sizes.max() <= most:
        raise ValueError("the slices must cover the sentences, and the rounds the slices, with a replica for each")
    return starts


cdef class Slices:
    """Sentences in slices, which begin at the sentences `starts`. Threads share them by calling `train`."""

    cdef w2v_slices c
    cdef Trainer trainer
    cdef ReplicaTeam team
    cdef object arrays, round_arrays, results
    cdef size_t most_tokens, most_sentences
    cdef bint has_started, has_finished

    def __cinit__(self, Trainer trainer not None, ids not None, ends not None, rates not None, starts, uint64_t seed,
                  tags=None):
        self.c.text = trainer.model.check_ends(ids, ends, rates)
        starts = check_starts(starts, len(ends), len(ends))
        self.arrays = ids, ends, rates, starts, trainer.model.attach_tags(&self.c.text, tags)
        self.trainer, self.results = trainer, np.zeros(len(starts) - 1, RESULT)
        self.most_tokens = np.diff(np.where(starts, np.take(ends, starts - 1), 0)).max()
        self.most_sentences = np.diff(starts).max()
        self.c.trainer, self.c.id_count, self.c.seed = &trainer.c, trainer.model.id_count, seed
        self.c.slice_starts, self.c.slices = <int64_t *>address(starts), len(self.results)
        self.c.results = <w2v_result *>address(self.results)

    def set_rounds(self, ReplicaTeam team not None, starts, rules):
        """Train in rounds, which begin at these slices. Each has a rule for its merge: (boldness, safe norm)."""
        starts, rules = check_starts(starts, self.c.slices, team.size), np.array(rules, np.float32, order="C")
        if rules.shape != (len(starts) - 1, 2) or team.trainer is not self.trainer or self.has_started:
            raise ValueError("each round needs a rule and this trainer's team, before training starts")
        self.team, self.round_arrays = team, (starts, rules)
        self.c.team, self.c.stripes, self.c.rounds = team.replicas, team.stripes, len(rules)
        self.c.round_starts, self.c.rules = <int64_t *>address(starts), <w2v_merge_rule *>address(rules)

    def train(self):
        """Take a share of the work. The first call that finds it all done returns (words, loss), and the others zeros."""
        cdef void *scratch = self.trainer.scratch(self.most_tokens, self.most_sentences)
        cdef bint is_done
        if self.team is not None and not self.has_started:
            if self.team.is_busy and not self.trainer.stopped:
                raise RuntimeError("the team is still training other rounds")
            self.team.is_busy = True
        self.has_started = True
        with nogil:
            is_done = w2v_train_slices(&self.c, scratch)
        if not is_done or self.has_finished:
            return 0, 0.0
        self.has_finished = True
        if self.team is not None:
            self.team.is_busy = False
        if self.c.has_bad_id:
            raise ValueError(BAD_ID)
        cdef w2v_result total = w2v_result(0, 0, 0)
        for k in range(self.c.slices):  # in a fixed order, so that the loss repeats too
            total.trained_words += self.c.results[k].trained_words
            total.loss += self.c.results[k].loss
            self.trainer.shared_writes += self.c.results[k].shared_writes
        return total.trained_words, total.loss
