/* Gathers the inputs of a run, and scatters their errors. An input is one word's row, or a sum of rows.
 *
 * The objectives see only `inputs` and `errors`, so a model with other inputs needs only another such pair.
 */
#ifndef W2V_INPUTS_H
#define W2V_INPUTS_H

#include "subwords.h"
#include "worker.h"

static void clear_errors(worker *w, const run *r) {
    memset(w->errors[0], 0, (r->length - 1) * w->row_bytes + w->context.dims * sizeof(float));
}

/* All of an input's pairs must meet the same copy of it: to train the row itself loses 0.015 on analogies at 300
 * dimensions. But its errors can be added straight to the row, unless a lock factor must scale them. */
static void gather_words(worker *w, const run *r) {
    if (w->model->ngram_vectors) compose_words(w, w->inputs, r->first, r->length, 1);
    else w->kernel->scale_rows(&w->context, w->inputs, 0, w->ones, w->input_rows + r->first, r->length);
    if (w->model->locks || w->model->ngram_vectors) clear_errors(w, r);
    else w->errors = w->input_rows + r->first;
}

static void scatter_to_words(worker *w, const run *r) {
    float *const *rows = w->input_rows + r->first, locks[MAX_RUN];
    if (w->model->ngram_vectors) scatter_to_subwords(w, w->errors, r->first, r->length);
    else if (w->model->locks) {
        for (size_t i = 0; i < r->length; i++) locks[i] = w->model->locks[w->ids[r->first + i]];
        w->kernel->scale_rows(&w->context, rows, 1, locks, w->errors, r->length);
    }
    if (w->is_merging) w2v_merge_listed(&w->vectors, rows, r->length);
}

/* Composes the words of a run's windows. A mean is over all their rows, so a long word weighs more than a short one. */
static void compose_contexts(worker *w, const run *r, size_t first, float *restrict sizes) {
    const size_t count = (size_t)w->windows[r->length - 1].end;
    double *before = w->rows_before;
    compose_words(w, w->composed, first, count, 0);
    before[0] = 0;
    for (size_t k = 0; k < count; k++) before[k + 1] = before[k] + row_count_of(w, w->ids[first + k]);
    for (w2v_window *each = w->windows; each < w->windows + r->length; each++, sizes++) {
        *sizes = (float)(before[each->end] - before[each->centre + 1] + before[each->centre] - before[each->first]);
        if (w->model->cbow_mean && *sizes) each->scale = 1 / *sizes;
    }
}

/* Each input is the sum or the mean of a token's context. `sizes` gets the number of rows in each. */
static void gather_contexts(worker *w, const run *r, int32_t left, int32_t right, float *restrict sizes) {
    const int32_t lead = lesser(left, r->before[0]), is_mean = w->model->cbow_mean;
    w2v_window *windows = w->windows;
    for (int32_t i = 0; i < (int32_t)r->length; i++) {
        const int32_t before = lesser(left, r->before[i]), after = lesser(right, r->after[i]), centre = lead + i;
        const float scale = 1 / (float)greater(is_mean * (before + after), 1);
        windows[i] = (w2v_window){centre - before, centre + after + 1, centre, scale};
        sizes[i] = (float)(before + after);
    }
    const size_t first = r->first - (size_t)lead;
    if (w->composed) compose_contexts(w, r, first, sizes);
    float *const *words = w->composed ? w->composed : w->input_rows + first;
    w->kernel->sum_windows(&w->context, w->inputs, 0, words, w->windows, r->length);
    if (w->model->tree_weights || !w->model->negative) clear_errors(w, r); /* or else `train_centres` sets them */
}

/* A word gets the errors of the tokens whose context it is in. They are a window too, with its sides exchanged. */
static void scatter_to_contexts(worker *w, const run *r, int32_t left, int32_t right, const float *sizes) {
    const int32_t length = (int32_t)r->length, last = length - 1, blank = -1;
    const int32_t lead = lesser(left, r->before[0]), trail = lesser(right, r->after[last]);
    const size_t first = r->first - (size_t)lead, count = (size_t)(lead + length + trail);
    float *const *errors = w->errors;
    if (w->model->divide_error) {
        float shares[MAX_RUN];
        for (int32_t i = 0; i < length; i++) shares[i] = sizes[i] ? 1 / sizes[i] : 0;
        errors = w->inputs; /* which have done their work */
        w->kernel->scale_rows(&w->context, errors, 0, shares, w->errors, r->length);
    }
    w2v_window *restrict windows = w->windows + lead;
    for (int32_t i = -lead; i < 0; i++)
        windows[i] = (w2v_window){0, lesser(lesser(i + left, r->after[0]), last) + 1, blank, 1};
    for (int32_t i = 0; i < length; i++) {
        const int32_t before = lesser(right, r->before[i]), after = lesser(left, r->after[i]);
        windows[i] = (w2v_window){greater(i - before, 0), lesser(i + after, last) + 1, i, 1};
    }
    for (int32_t i = length; i < length + trail; i++)
        windows[i] = (w2v_window){greater(greater(i - right, last - r->before[last]), 0), length, blank, 1};
    windows -= lead;
    if (w->composed) {
        w->kernel->sum_windows(&w->context, w->composed, 0, errors, windows, count);
        scatter_to_subwords(w, w->composed, first, count);
    } else {
        for (size_t k = 0; w->model->locks && k < count; k++) windows[k].scale = w->model->locks[w->ids[first + k]];
        w->kernel->sum_windows(&w->context, w->input_rows + first, 1, errors, windows, count);
    }
    if (w->is_merging) w2v_merge_listed(&w->vectors, w->input_rows + first, count);
}

#endif
