/* gensim's arithmetic, one pair of rows at a time: for reproducing its results, and for scoring sentences. */
#pragma once

#include "blas.h"
#include "model.h"

enum { W2V_SIGMOID_STEPS = 1000 };

typedef struct {
    const w2v_model *model;
    const w2v_blas *blas;
    const volatile int *stop; /* another thread sets this to end a call early */
    float sigmoids[W2V_SIGMOID_STEPS], log_sigmoids[W2V_SIGMOID_STEPS];
} w2v_replay;

void w2v_replay_fill_tables(w2v_replay *replay);

/* The 48-bit generator of the word2vec tool. */
static inline uint32_t w2v_replay_draw(uint64_t *state) {
    const uint32_t draw = (uint32_t)(*state >> 16);
    *state = (*state * 25214903917u + 11) & 0xFFFFFFFFFFFFu;
    return draw;
}

/* Writes the ids of the known words that survive sub-sampling, or of all of them if `state` is NULL. */
void w2v_replay_select(int32_t *ids, int64_t *ends, const w2v_model *model, const w2v_sentences *sentences,
                       uint64_t *state);

/* In the next two, `selected` holds such ids, and `scratch` has room for 2 * dims floats. */

/* Each word's window shrinks by its entry of `shrinks`, modulo the window's size. Returns the loss. */
double w2v_replay_train(const w2v_replay *replay, const w2v_sentences *selected, const uint32_t *shrinks,
                        uint64_t *state, float *scratch);

/* Writes each sentence's log-likelihood under the tree. */
void w2v_replay_score(float *scores, const w2v_replay *replay, const w2v_sentences *selected, float *scratch);
