/* Doc2Vec's inputs, for training and for inference. A word is predicted from one tag of its document (DBOW), from the
 * sum of the tags and its context (DM), or from those joined side by side. */
#pragma once

#include "step.h"

/* The tokens of a piece in DM, where they share most of their contexts. Joined inputs share nothing, and DBOW would
 * lose 0.02 in self-retrieval if four tokens stepped from the same tag, so those take one token at a time. */
enum { PIECE_TOKENS = 4 };

/* The tokens from `at` on, of a document that reaches from `start` to `end`. In DBOW each tag has pieces of its own. */
typedef struct {
    int32_t start, at, length, end;
    int32_t left, right; /* the window */
    float rate;
    const int32_t *tags;
    const float *tag_factors;
    size_t tag_count;
} piece;

/* What the numbers in a piece refer to. */
typedef struct {
    const w2v_model *model;
    const tokens *text;
    const w2v_rows *vectors, *tags;
} tagged_text;

static inline void draw_window(piece *p, const w2v_model *model, uint64_t *state) {
    const uint64_t shrink = draw_shrink(model, state);
    p->left = shrunk(model->left, shrink, p->end - p->start);
    p->right = shrunk(model->right, shrink, p->end - p->start);
}

static inline float *tag_row(const tagged_text *t, const piece *p, size_t k) {
    return w2v_use_row(t->tags, (size_t)p->tags[k]);
}

/* Each tag gets the errors of all the piece's tokens. */
static inline void scatter_to_tags(arithmetic *math, const tagged_text *t, const piece *p, float *const *errors) {
    for (size_t k = 0; k < p->tag_count; k++) {
        float factors[PIECE_TOKENS];
        for (size_t i = 0; i < PIECE_TOKENS; i++) factors[i] = p->tag_factors[k];
        step_row(math, tag_row(t, p, k), factors, errors, (size_t)p->length);
    }
}

static inline w2v_window context_of(const piece *p, int32_t i) {
    const int32_t centre = p->at + i;
    return (w2v_window){greater(centre - p->left, p->start), lesser(centre + p->right + 1, p->end), centre, 1};
}

/* In DM, each input is the sum or the mean of a token's context and the tags. `sizes` gets the number of its rows. */
static inline void gather_tagged_contexts(arithmetic *math, const tagged_text *t, const piece *p, float *const *inputs,
                                          float *sizes) {
    float scales[PIECE_TOKENS], *tags[PIECE_TOKENS];
    w2v_window windows[PIECE_TOKENS];
    for (int32_t i = 0; i < p->length; i++) {
        windows[i] = context_of(p, i);
        sizes[i] = (float)(windows[i].end - windows[i].first - 1) + (float)p->tag_count;
        scales[i] = windows[i].scale = t->model->cbow_mean && sizes[i] ? 1 / sizes[i] : 1;
    }
    math->kernel->sum_windows(&math->context, inputs, 0, t->text->input_rows, windows, (size_t)p->length);
    for (size_t k = 0; k < p->tag_count; k++) {
        for (int32_t i = 0; i < p->length; i++) tags[i] = i ? tags[0] : tag_row(t, p, k);
        math->kernel->scale_rows(&math->context, inputs, 1, scales, tags, (size_t)p->length);
    }
}

/* Each word gets the errors of the tokens near it. errors[blank] is zeros, and `windows` has room for each word. */
static inline void scatter_to_tagged_contexts(arithmetic *math, const tagged_text *t, const piece *p,
                                              float *const *errors, int32_t blank, const float *sizes,
                                              w2v_window *windows) {
    for (int32_t i = 0; t->model->divide_error && i < p->length; i++) {
        const float size = sizes[i];
        for (size_t c = 0; size && c < t->model->dims; c++) errors[i][c] /= size;
    }
    const int32_t first = context_of(p, 0).first, count = context_of(p, p->length - 1).end - first;
    for (int32_t k = 0, i = first - p->at; k < count; k++, i++) {
        const int32_t centre = i < 0 || i >= p->length ? blank : i;
        windows[k] = (w2v_window){greater(i - p->right, 0), lesser(i + p->left + 1, p->length), centre, 1};
    }
    step_words(math, t->model, t->text, (size_t)first, errors, windows, (size_t)count);
    w2v_merge_hot(math->kernel, t->vectors, t->text->input_rows + first, (size_t)count);
    scatter_to_tags(math, t, p, errors);
}

/* Returns what is in a slot of a joined input, and the factor of its steps. The tags come first: too few are repeated,
 * and too many take turns. The context follows in the order of the text, with the null word beyond the document. */
static inline float *row_in_slot(const tagged_text *t, const piece *p, size_t slot, float *factor) {
    const w2v_model *model = t->model;
    const int64_t offset = (int64_t)slot - (int64_t)model->tag_slots - model->left;
    const int64_t token = p->at + offset + (offset >= 0);
    if (slot < model->tag_slots && p->tag_count) {
        const size_t k = (slot + (p->tag_count > model->tag_slots ? (size_t)(p->at - p->start) : 0)) % p->tag_count;
        return *factor = p->tag_factors[k], tag_row(t, p, k);
    }
    if (slot < model->tag_slots || token < p->start || token >= p->end)
        return *factor = model->null_factor, w2v_use_row(t->vectors, model->null_row);
    return *factor = word_factor(model, t->text->ids[token]), t->text->input_rows[token];
}

static inline void gather_slots(const tagged_text *t, const piece *p, float *input) {
    const size_t dims = t->model->dims;
    float factor;
    for (size_t slot = 0; slot < w2v_slots(t->model); slot++)
        memcpy(input + slot * dims, row_in_slot(t, p, slot, &factor), dims * sizeof(float));
}

/* `math` is for rows as long as one slot. */
static inline void scatter_to_slots(arithmetic *math, const tagged_text *t, const piece *p, float *error) {
    for (size_t slot = 0; slot < w2v_slots(t->model); slot++, error += t->model->dims) {
        float factor, *row = row_in_slot(t, p, slot, &factor);
        step_rows(math, &row, &factor, &error, 1);
        w2v_merge_hot(math->kernel, t->vectors, &row, 1);
    }
}
