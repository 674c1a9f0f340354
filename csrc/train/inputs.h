/* The inputs of a piece, for training and for inference. In CBOW and DM an input is the sum or the mean of a token's
 * context and of any tags, and with concatenation it is those side by side. */
#pragma once

#include "step.h"

/* What the numbers in a piece refer to. */
typedef struct {
    arithmetic *math; /* for rows as long as a word's */
    const w2v_model *model;
    const tokens *text;
    const w2v_rows *vectors, *tags;
} source;

static inline float *tag_row(const source *s, const piece *p, size_t k) {
    return w2v_use_row(s->tags, (size_t)p->tags[k]);
}

/* Each tag gets the errors of all the piece's tokens. */
static inline void scatter_to_tags(const source *s, const piece *p, float *const *errors) {
    for (size_t k = 0; k < p->tag_count; k++) {
        float factors[MAX_RUN];
        for (int32_t i = 0; i < p->length; i++) factors[i] = p->tag_factors[k];
        step_row(s->math, tag_row(s, p, k), factors, errors, (size_t)p->length);
    }
}

/* The contexts of a piece's tokens, as windows on the tokens that they cover. */
static inline int32_t first_covered(const piece *p) { return greater(p->at - p->left, p->start); }

static inline w2v_windows contexts_of(const piece *p) {
    const int32_t first = first_covered(p), end = lesser(p->at + p->length + p->right, p->end);
    return (w2v_windows){p->at - first, p->length, p->left, p->right, end - first};
}

/* Gives each row a window on the centres whose windows it is in. */
static inline w2v_windows mirrored(w2v_windows w) { return (w2v_windows){-w.first, w.rows, w.right, w.left, w.count}; }

/* scales[i] = what turns the sum of sizes[i] rows into an input */
static inline void find_scales(float *scales, const w2v_model *model, const float *sizes, int32_t count) {
    const float is_mean = model->cbow_mean ? 1.0f : 0.0f;
    for (int32_t i = 0; i < count; i++) scales[i] = 1 / (float)greater((int32_t)(is_mean * sizes[i]), 1);
}

/* `sizes` gets the number of each input's rows. */
static inline void gather_contexts(const source *s, const piece *p, float *const *inputs, float *sizes) {
    float scales[MAX_RUN], *tags[MAX_RUN];
    const w2v_windows w = contexts_of(p);
    for (int32_t i = 0, centre = w.first; i < w.count; i++, centre++)
        sizes[i] = (float)(lesser(w.left, centre) + lesser(w.right, w.rows - 1 - centre)) + (float)p->tag_count;
    find_scales(scales, s->model, sizes, w.count);
    s->math->kernel->sum_windows(&s->math->context, inputs, 0, scales, s->text->input_rows + first_covered(p), w);
    for (size_t k = 0; k < p->tag_count; k++) {
        for (int32_t i = 0; i < p->length; i++) tags[i] = i ? tags[0] : tag_row(s, p, k);
        s->math->kernel->scale_rows(&s->math->context, inputs, 1, scales, tags, (size_t)p->length);
    }
}

/* Returns what each row of a context gets: the whole error, or its share. The inputs are reused to hold the shares. */
static inline float *const *context_errors(const source *s, const run *r) {
    if (!s->model->divide_error) return r->errors;
    float shares[MAX_RUN];
    for (int32_t i = 0; i < r->length; i++) shares[i] = r->sizes[i] ? 1 / r->sizes[i] : 0;
    s->math->kernel->scale_rows(&s->math->context, r->inputs, 0, shares, r->errors, (size_t)r->length);
    return r->inputs;
}

/* Each word gets the errors of the tokens near it. */
static inline void scatter_to_contexts(const source *s, const piece *p, float *const *errors) {
    float *const *rows = s->text->input_rows + first_covered(p);
    const w2v_windows w = mirrored(contexts_of(p));
    step_by_windows(s->math, rows, s->text->input_factors + first_covered(p), errors, w);
    w2v_merge_hot(s->math->kernel, s->vectors, rows, (size_t)w.count);
    scatter_to_tags(s, p, errors);
}

/* Returns what is in a slot of a joined input, and the factor of its steps. The tags come first: too few are repeated,
 * and too many take turns. The context follows in the order of the text, with the null word beyond the document. */
static inline float *row_in_slot(const source *s, const piece *p, size_t slot, const float **factor) {
    const w2v_model *model = s->model;
    const int64_t offset = (int64_t)slot - (int64_t)model->tag_slots - model->left;
    const int64_t token = p->at + offset + (offset >= 0);
    if (slot < model->tag_slots && p->tag_count) {
        const size_t k = (slot + (p->tag_count > model->tag_slots ? (size_t)(p->at - p->start) : 0)) % p->tag_count;
        return *factor = p->tag_factors + k, tag_row(s, p, k);
    }
    if (slot < model->tag_slots || token < p->start || token >= p->end)
        return *factor = &model->null_factor, w2v_use_row(s->vectors, model->null_row);
    return *factor = s->text->input_factors + token, s->text->input_rows[token];
}

static inline void gather_slots(const source *s, const piece *p, float *input) {
    const size_t dims = s->model->dims;
    const float *factor;
    for (size_t slot = 0; slot < w2v_slots(s->model); slot++)
        memcpy(input + slot * dims, row_in_slot(s, p, slot, &factor), dims * sizeof(float));
}

static inline void scatter_to_slots(const source *s, const piece *p, float *error) {
    for (size_t slot = 0; slot < w2v_slots(s->model); slot++, error += s->model->dims) {
        const float *factor;
        float *row = row_in_slot(s, p, slot, &factor);
        step_rows(s->math, &row, factor, &error, 1);
        w2v_merge_hot(s->math->kernel, s->vectors, &row, 1);
    }
}
