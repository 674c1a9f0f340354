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
