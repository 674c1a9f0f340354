/* What the inputs of a run predict. */
#pragma once

#include "run.h"

/* Each input has a range of tokens as its targets. Neither bound falls from one input to the next. */
typedef struct {
    int is_centred; /* Each input predicts only its own token. Otherwise, that one is left out of its range. */
    int32_t firsts[MAX_RUN], ends[MAX_RUN];
    float pairs[MAX_RUN]; /* how many targets each input has */
} band;

static inline int predicts(const band *b, const run *r, int32_t input, int32_t token) {
    return (b->firsts[input] <= token) & (token < b->ends[input]) & ((token != r->first + input) | b->is_centred);
}

/* An input that has no rows predicts nothing. */
static inline void make_centred_band(band *b, const run *r) {
    b->is_centred = 1;
    for (int32_t i = 0; i < r->length; i++) {
        const int32_t has_rows = r->sizes[i] > 0;
        b->firsts[i] = r->first + i, b->ends[i] = r->first + i + has_rows, b->pairs[i] = (float)has_rows;
    }
}

/* Gives each of skip-gram's inputs its whole window, and returns the most tokens that one covers.
 *
 * Word2vec shrinks each side to a uniform share of its size. Here the left side grows by one from token to token and
 * the right side shrinks, from a random start. Each side is still uniform, so the expected gradient is the same. But
 * with a window of w, blocks of w inputs now have the same range, and so fill a tile.
 * As in gensim, the words in a window predict its centre. So a word's targets lie in the mirrored window. */
static inline int32_t find_windows(band *b, const run *r, const pieces *all, const w2v_model *model, uint64_t shrink) {
    const uint32_t most_left = model->right, most_right = model->left;
    uint32_t left = model->shrink_windows && most_left ? 1 + w2v_below(shrink, most_left) : most_left;
    uint32_t right = most_right - w2v_below(shrink, most_right);
    int32_t widest = 0;
    EACH_PIECE(p, all)
        for (int32_t token = p->at, i = token - r->first; token < p->at + p->length; token++, i++) {
            b->firsts[i] = token - lesser((int32_t)left, token - p->start);
            b->ends[i] = token + 1 + lesser((int32_t)right, p->end - 1 - token);
            widest = greater(widest, b->ends[i] - b->firsts[i]);
            if (!model->shrink_windows) continue;
            left = left < most_left ? left + 1 : most_left > 0;
            right = right > 1 ? right - 1 : most_right;
        }
    return widest;
}

/* Makes a band of `count` tokens of each window, after the first `done`. */
static inline void make_band(band *b, const run *r, const band *windows, int32_t done, int32_t count) {
    b->is_centred = 0;
    for (int32_t i = 0, token = r->first; i < r->length; i++, token++) {
        const int32_t first = lesser(windows->firsts[i] + done, windows->ends[i]);
        const int32_t end = lesser(first + count, windows->ends[i]);
        b->firsts[i] = first, b->ends[i] = end, b->pairs[i] = (float)(end - first - (first <= token && token < end));
    }
}
