/* The tokens that survive sub-sampling, and the runs in which they are trained. */
#pragma once

#include "../kernel/kernel.h"
#include "../model.h"
#include "../random.h"
#include "scratch.h"

enum {
    MAX_RUN = 64,     /* tokens. Longer runs are no faster, and lose accuracy. */
    WIDEST_BAND = 15, /* tokens. A wider window takes several bands, and the inputs learn from each in turn. */
    /* Each occurrence of a word in a run steps from the same row, and too many such steps would overshoot. */
    MAX_REPEATS = 8,
    REPEAT_SLOTS = 1024, /* Words that share a slot only end a run early. */
    LEXEMES_AHEAD = 128, /* An entry of the lexicon is fetched so many tokens before its use. */
};

typedef struct {
    size_t count;
    int32_t *ids, *words;                  /* A token's word is its row in the matrices. */
    float **input_rows, **target_rows;     /* where this thread trains its vector, and its row of `noise_weights` */
    float *input_factors, *target_factors; /* of those two rows */
    size_t *ends;                          /* of the sentences */
} tokens;

static inline tokens carve_tokens(arena *memory, size_t most, size_t sentences) {
    tokens text = {0};
    text.ids = carve(memory, (most + 1) * sizeof *text.ids);
    text.words = carve(memory, (most + 1) * sizeof *text.words);
    text.input_rows = carve(memory, most * sizeof *text.input_rows);
    text.target_rows = carve(memory, most * sizeof *text.target_rows);
    text.input_factors = carve(memory, most * sizeof *text.input_factors);
    text.target_factors = carve(memory, most * sizeof *text.target_factors);
    text.ends = carve(memory, sentences * sizeof *text.ends);
    return text;
}

/* Fills all of `text` but its rows and factors, and returns the new state of the random stream. */
static inline uint64_t subsample(tokens *text, const w2v_lexeme *lexicon, w2v_sentences given, uint64_t state) {
    const int64_t last = given.ends[given.count - 1] - 1;
    int32_t *words = text->words, *ids = text->ids;
    size_t kept = 0;
    int64_t token = 0;
    for (size_t s = 0; s < given.count; s++) {
        for (const int64_t end = given.ends[s]; token < end; token++) {
            w2v_prefetch_to_read(lexicon + given.ids[token + LEXEMES_AHEAD < last ? token + LEXEMES_AHEAD : last]);
            const int32_t id = given.ids[token];
            const w2v_lexeme lexeme = lexicon[id];
            words[kept] = lexeme.row, ids[kept] = id;
            kept += (lexeme.row >= 0) & (lexeme.keep >= w2v_draw(&state) >> 32);
        }
        text->ends[s] = kept;
    }
    text->count = kept;
    return state;
}

/* The tokens from `at` on, of a sentence or a document that reaches from `start` to `end`. */
typedef struct {
    int32_t start, at, length, end;
    int32_t left, right; /* the window */
    float rate;
    const int32_t *tags; /* In DBOW, each tag has pieces of its own. */
    const float *tag_factors;
    size_t tag_count;
} piece;

static inline uint64_t draw_shrink(const w2v_model *model, uint64_t *state) {
    return model->shrink_windows ? w2v_draw(state) : 0;
}

/* One draw shrinks both sides, each by a uniform share of its own size. Neither reaches further than the sentence. */
static inline void draw_window(piece *p, const w2v_model *model, uint64_t *state) {
    const uint64_t shrink = draw_shrink(model, state);
    const size_t before = (size_t)(p->at + p->length - 1 - p->start), after = (size_t)(p->end - 1 - p->at);
    p->left = (int32_t)smaller(model->left - w2v_below(shrink, model->left), before);
    p->right = (int32_t)smaller(model->right - w2v_below(shrink, model->right), after);
}

typedef struct {
    size_t count;
    piece each[MAX_RUN];
} pieces;

#define EACH_PIECE(p, all) for (const piece *p = (all)->each; p < (all)->each + (all)->count; p++)

/* The inputs of some pieces' tokens. A gather writes each input, the objectives add up its error, and a scatter steps
 * the input's rows by that. So inputs and objectives know nothing of each other. */
typedef struct {
    int32_t first, length; /* Input i belongs to the token `first + i`. */
    size_t spacing;        /* of the inputs that share negative samples */
    float rates[MAX_RUN], highest_rate;
    float sizes[MAX_RUN]; /* how many rows each input is made of, unless this is skip-gram */
    float **inputs, **errors;
    const float *factors; /* Each scales what an error gains: 1, unless the error is the input's own row. */
} run;

/* What the inputs of a run predict: each has a range of tokens. Neither bound falls from one input to the next. */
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
            left = left < most_left ? left + 1 : most_left > 0, right = right > 1 ? right - 1 : most_right;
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
