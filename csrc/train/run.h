/* The tokens that survive sub-sampling, and the runs in which they are trained. */
#pragma once

#include "../kernel/kernel.h"
#include "../model.h"
#include "../random.h"
#include "scratch.h"

enum {
    MAX_RUN = 64,     /* tokens. Longer runs are no faster, and lose accuracy. */
    MAX_OFFSETS = 15, /* of a band. A wider window takes several, and the inputs learn from each before the next. */
    /* Each occurrence of a word in a run steps from the same row, and too many such steps would overshoot. */
    MAX_REPEATS = 8,
    REPEAT_SLOTS = 1024, /* Words that share a slot only end a run early. */
    LEXEMES_AHEAD = 128, /* An entry of the lexicon is fetched so many tokens before its use. */
};

typedef struct {
    size_t count;
    int32_t *ids, *words;              /* A token's word is its row in the matrices. */
    float **input_rows, **target_rows; /* where this thread trains its vector and its weights of negative sampling */
    size_t *ends;                      /* of the sentences */
} tokens;

static inline tokens carve_tokens(arena *memory, size_t most, size_t sentences) {
    tokens text = {0};
    text.ids = carve(memory, (most + 1) * sizeof *text.ids);
    text.words = carve(memory, (most + 1) * sizeof *text.words);
    text.input_rows = carve(memory, most * sizeof *text.input_rows);
    text.target_rows = carve(memory, most * sizeof *text.target_rows);
    text.ends = carve(memory, sentences * sizeof *text.ends);
    return text;
}

/* Fills all of `text` but its rows, and returns the new state of the random stream. */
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

/* One draw shrinks both sides of a window, each by a uniform share of its own size. */
static inline uint64_t draw_shrink(const w2v_model *model, uint64_t *state) {
    return model->shrink_windows ? w2v_draw(state) : 0;
}

static inline int32_t shrunk(uint32_t side, uint64_t shrink, int32_t most) {
    return (int32_t)smaller(side - w2v_below(shrink, side), (size_t)most);
}

typedef uint64_t input_set; /* Bit i stands for the run's input i. */
_Static_assert(MAX_RUN == 64, "an input_set has one bit for each input");

/* Consecutive tokens, which may span sentences. A gather writes an input for each, the objectives add up its error, and
 * a scatter steps the input's rows by that. So inputs and objectives know nothing of each other. */
typedef struct {
    size_t first, length;
    size_t spacing;                          /* of the inputs that share negative samples */
    int32_t before[MAX_RUN], after[MAX_RUN]; /* how many tokens of its sentence lie on each side of each */
    input_set sentences[MAX_RUN];            /* the inputs in each one's sentence */
    float rates[MAX_RUN + W2V_PADDING], highest_rate;
    float **inputs, **errors;
    float factors[MAX_RUN]; /* Each scales what an error gains: 1, unless the error is the input's own row. */
} run;

static inline run first_run(float **inputs, float **errors) {
    run r = {.inputs = inputs, .errors = errors};
    for (size_t i = 0; i < MAX_RUN; i++) r.factors[i] = 1;
    return r;
}

/* What the inputs of a run predict. The token `first_target + c` is a target of the inputs in `inputs_of[c]`. */
typedef struct {
    int32_t first_offset, last_offset; /* from an input to its targets; 0 unless this is skip-gram */
    ptrdiff_t first_target;
    size_t target_count;
    input_set inputs_of[MAX_RUN + MAX_OFFSETS];
    float pairs[MAX_RUN]; /* how many targets each input has */
} band;

/* Makes the band of the offsets from `first` to `last`, without 0. */
static inline void make_band(band *b, const run *r, int32_t first, int32_t last) {
    const int32_t span = last - first, has_centre = first < 0 && last > 0, last_input = (int32_t)r->length - 1;
    b->first_offset = first, b->last_offset = last;
    b->first_target = (ptrdiff_t)r->first + first, b->target_count = r->length + (size_t)span;
    for (int32_t i = 0; i <= last_input; i++)
        b->pairs[i] = (float)greater(lesser(last, r->after[i]) - greater(first, -r->before[i]) + 1 - has_centre, 0);
    input_set in_reach = 0; /* It moves along with the target. */
    for (int32_t target = first; target <= last_input + last; target++) {
        const int32_t nearest = lesser(greater(target, 0), last_input), beyond = target - nearest;
        const int shares_sentence = (beyond >= -r->before[nearest]) & (beyond <= r->after[nearest]);
        in_reach = in_reach << 1 | ((target <= last) & (target != 0));
        b->inputs_of[target - first] = in_reach & r->sentences[nearest] & -(input_set)shares_sentence;
    }
}

/* Makes the band in which each input predicts its own token, unless `sizes` says that it has no rows. */
static inline void make_centred_band(band *b, const run *r, const float *sizes) {
    b->first_offset = b->last_offset = 0;
    b->first_target = (ptrdiff_t)r->first, b->target_count = r->length;
    for (size_t i = 0; i < r->length; i++) b->pairs[i] = sizes[i] > 0 ? 1.0f : 0.0f;
    for (size_t i = 0; i < r->length; i++) b->inputs_of[i] = (input_set)(sizes[i] > 0) << i;
}

static inline int is_centred(const band *b) { return b->first_offset == 0 && b->last_offset == 0; }
