# gensim's arithmetic, for `kernel="gensim"` and for scoring sentences.

cdef extern from "replay.h" nogil:
    ctypedef struct w2v_replay:
        const w2v_model *model
        const w2v_blas *blas
        const int *stop
    void w2v_replay_fill_tables(w2v_replay *replay)
    uint32_t w2v_replay_draw(uint64_t *state)
    void w2v_replay_select(int32_t *ids, int64_t *ends, const w2v_model *model, const w2v_sentences *sentences,
                           uint64_t *state)
    double w2v_replay_train(const w2v_replay *replay, const w2v_sentences *selected, const uint32_t *shrinks,
                            uint64_t *state, float *scratch)
    void w2v_replay_score(float *scores, const w2v_replay *replay, const w2v_sentences *selected, float *scratch)


cdef class Replay(Stoppable):
    """A model with the tables that gensim's arithmetic needs. Any number of threads may use it at once."""

    cdef w2v_replay c
    cdef Model model

    def __cinit__(self, Model model not None):
        self.model = model
        self.c.model, self.c.blas, self.c.stop = &model.c, scipy_blas(), &self.stopped
        w2v_replay_fill_tables(&self.c)


cdef class ReplayBatch:
    """Sentences without their unknown words, thinned out if `subsample`, and the random stream that goes with them."""

    cdef Replay replay
    cdef w2v_sentences c
    cdef int32_t[::1] ids
    cdef int64_t[::1] ends
    cdef float[::1] rates, scratch
    cdef readonly uint64_t state
    cdef readonly Py_ssize_t words

    def __cinit__(self, Replay replay not None, const int32_t[::1] ids not None, const int64_t[::1] ends not None,
                  rates, bint subsample=False, uint64_t state=0):
        self.replay, self.state, self.rates = replay, state, np.array(rates, np.float32)
        cdef w2v_sentences given = replay.model.sentences(ids, ends, self.rates)
        replay.model.check_ids(&given)
        self.ids, self.ends = np.empty(ids.shape[0] + 1, np.int32), np.empty(ends.shape[0], np.int64)
        self.scratch = np.empty(2 * replay.c.model.dims, np.float32)
        w2v_replay_select(&self.ids[0], &self.ends[0], replay.c.model, &given, &self.state if subsample else NULL)
        self.c = w2v_sentences(&self.ids[0], &self.ends[0], &self.rates[0], given.count, NULL, NULL)
        self.words = self.ends[given.count - 1]

    def draw_for_each_word(self):
        """The stream's next draws."""
        cdef uint32_t[::1] draws = np.empty(self.words, np.uint32)
        cdef Py_ssize_t k
        for k in range(self.words):
            draws[k] = w2v_replay_draw(&self.state)
        return draws.base

    def train(self, const uint32_t[::1] shrinks):
        """Train, with each word's window shrunk by its entry of `shrinks` unless that is None. Return the loss."""
        self.replay.model.check_writable()
        if shrinks is not None and shrinks.shape[0] != self.words:
            raise ValueError(f"there are {shrinks.shape[0]} window sizes for {self.words} words")
        cdef const uint32_t *first_shrink = NULL
        if shrinks is not None:
            first_shrink = &shrinks[0]
        cdef double loss
        with nogil:
            loss = w2v_replay_train(&self.replay.c, &self.c, first_shrink, &self.state, &self.scratch[0])
        return loss

    def score(self):
        """Each sentence's log-likelihood under the tree."""
        cdef float[::1] scores = np.zeros(self.c.count, np.float32)
        with nogil:
            w2v_replay_score(&scores[0], &self.replay.c, &self.c, &self.scratch[0])
        return scores.base
