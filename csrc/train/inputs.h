/* Word2vec's inputs: a word in skip-gram, and the sum or the mean of a word's context in CBOW. */
#pragma once

#include "step.h"

/* All of an input's pairs must meet the same copy of it: to train the row itself loses 0.015 on analogies at 300
 * dimensions. But its errors go straight to the row, so there is nothing to scatter. */
static void gather_words(arithmetic *math, const w2v_model *model, const tokens *text, run *r) {
    r->errors = text->input_rows + r->first;
    math->kernel->scale_rows(&math->context, r->inputs, 0, math->ones, r->errors, r->length);
    for (size_t i = 0; i < r->length; i++) r->factors[i] = word_factor(model, text->ids[r->first + i]);
}

/* The contexts of a run's tokens. */
typedef struct {
    int32_t left, right;
    size_t first, count;  /* the tokens that they cover */
    w2v_window *windows;  /* room for `count` */
    float sizes[MAX_RUN]; /* how many rows each has */
} contexts;

/* Gives each token of the run its window of the covered tokens. */
static void find_contexts(contexts *c, const run *r, int32_t is_mean) {
    const int32_t left = c->left, right = c->right, lead = lesser(left, r->before[0]);
    w2v_window *restrict windows = c->windows;
    for (int32_t i = 0; i < (int32_t)r->length; i++) {
        const int32_t before = lesser(left, r->before[i]), after = lesser(right, r->after[i]), centre = lead + i;
        const float scale = 1 / (float)greater(is_mean * (before + after), 1);
        windows[i] = (w2v_window){centre - before, centre + after + 1, centre, scale};
        c->sizes[i] = (float)(before + after);
    }
    c->first = r->first - (size_t)lead, c->count = (size_t)windows[r->length - 1].end;
}

/* Gives each covered token its window of the run: the tokens whose context it is in. The sides are exchanged. */
static void mirror_contexts(contexts *c, const run *r) {
    const int32_t left = c->left, right = c->right, length = (int32_t)r->length, last = length - 1, blank = -1;
    const int32_t lead = (int32_t)(r->first - c->first), end = (int32_t)c->count - lead;
    w2v_window *restrict windows = c->windows + lead;
    for (int32_t i = -lead; i < 0; i++)
        windows[i] = (w2v_window){0, lesser(lesser(i + left, r->after[0]), last) + 1, blank, 1};
    for (int32_t i = 0; i < length; i++) {
        const int32_t before = lesser(right, r->before[i]), after = lesser(left, r->after[i]);
        windows[i] = (w2v_window){greater(i - before, 0), lesser(i + after, last) + 1, i, 1};
    }
    for (int32_t i = length; i < end; i++)
        windows[i] = (w2v_window){greater(greater(i - right, last - r->before[last]), 0), length, blank, 1};
}

/* Returns what each row of a context gets: the whole error, or its share. The inputs are reused to hold the shares. */
static float *const *context_errors(arithmetic *math, const w2v_model *model, const contexts *c, const run *r) {
    if (!model->divide_error) return r->errors;
    float shares[MAX_RUN];
    for (size_t i = 0; i < r->length; i++) shares[i] = c->sizes[i] ? 1 / c->sizes[i] : 0;
    math->kernel->scale_rows(&math->context, r->inputs, 0, shares, r->errors, r->length);
    return r->inputs;
}

static void gather_contexts(arithmetic *math, const w2v_model *model, const tokens *text, contexts *c, const run *r) {
    find_contexts(c, r, model->cbow_mean);
    math->kernel->sum_windows(&math->context, r->inputs, 0, text->input_rows + c->first, c->windows, r->length);
}

static void scatter_to_contexts(arithmetic *math, const w2v_model *model, const w2v_rows *vectors, const tokens *text,
                                contexts *c, const run *r) {
    mirror_contexts(c, r);
    step_words(math, model, text, c->first, context_errors(math, model, c, r), c->windows, c->count);
    w2v_merge_hot(math->kernel, vectors, text->input_rows + c->first, c->count);
}
