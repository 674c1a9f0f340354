# A tagger's CRF: see csrc/rnn/crf.h.

cdef extern from "rnn/crf.h" nogil:
    ctypedef struct w2v_chain:
        const w2v_batch *batch
        size_t labels
        const double *emitted
        const double *moves
        const double *moves_back
    void w2v_forward_backward(double *forward, double *backward, const w2v_chain *chain)
    void w2v_viterbi(int64_t *path, double *totals, const double *transitions, size_t tokens, size_t labels)


def forward_backward(const double[:, ::1] emitted not None, const double[:, ::1] moves not None, Batch batch not None):
    """Two matrices like `emitted`, whose product is each label's probability. The first one's rows sum to 1."""
    cdef size_t labels = emitted.shape[1]
    check("emitted", (emitted.shape[0], labels), (batch.c.tokens, labels or 1))
    check("moves", (moves.shape[0], moves.shape[1]), (labels + 1, labels))
    cdef double[:, ::1] moves_back = np.asarray(moves)[:labels].T.copy()
    cdef double[:, :, ::1] results = np.empty((2, batch.c.tokens, labels))
    cdef w2v_chain chain = w2v_chain(&batch.c, labels, &emitted[0, 0], &moves[0, 0], &moves_back[0, 0])
    with nogil:
        w2v_forward_backward(&results[0, 0, 0], &results[1, 0, 0], &chain)
    return results.base


def viterbi(scores, const double[:, ::1] transitions not None):
    """The sequence of classes whose scores (tokens, classes) and transitions have the highest sum."""
    cdef double[:, ::1] totals = np.array(scores, np.float64, order="C")
    cdef int64_t[::1] path = np.empty(totals.shape[0], np.int64)
    check_width(totals.shape[1])
    check("transitions", (transitions.shape[0], transitions.shape[1]), (totals.shape[1] + 1,) * 2)
    if totals.shape[0]:
        with nogil:
            w2v_viterbi(&path[0], &totals[0, 0], &transitions[0, 0], totals.shape[0], totals.shape[1])
    return path.base
