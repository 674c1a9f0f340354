/* FastText's words: each is its own row and those of its n-grams, and every one of them gets the word's whole error.
 *
 * Most of the time goes into waiting for the n-grams' rows. So while a token's rows are summed or updated, those of a
 * token in the next run are fetched.
 */
#ifndef W2V_SUBWORDS_H
#define W2V_SUBWORDS_H

#include "worker.h"

enum { ROWS_AT_ONCE = 64, LISTS_AHEAD = 4 };

static inline span ngrams_of(const worker *w, size_t token) {
    const int64_t *starts = w->model->ngram_starts + w->ids[smaller(token, w->token_count - 1)];
    return (span){starts[0], starts[1]};
}

/* How many rows a token's word is made of. */
static inline float row_count_of(const worker *w, size_t token) {
    const span own = ngrams_of(w, token);
    return (float)(1 + own.end - own.at);
}

/* Fetches every second n-gram of a token, from the one at `offset`. */
static inline void prefetch_ngrams(worker *w, size_t token, int64_t offset) {
    const w2v_model *model = w->model;
    const w2v_rows ngrams = w->ngram_rows;
    w2v_prefetch_to_read(model->ngram_starts + w->ids[smaller(token + 2 * LISTS_AHEAD, w->token_count - 1)]);
    const span later = ngrams_of(w, token + LISTS_AHEAD), own = ngrams_of(w, token);
    w2v_prefetch_to_read(model->ngrams + later.at);
    w2v_prefetch_to_read(model->ngrams + later.end);
    for (int64_t k = own.at + offset; k < own.end && k < own.at + ROWS_AT_ONCE; k += 2)
        if (model->ngrams[k] < model->buckets) w2v_prefetch_row(w2v_find_row(&ngrams, model->ngrams[k]), model->dims);
}

/* Lists the rows of the next of these n-grams after the `count` in `rows`, and returns the new count. */
static inline size_t list_ngrams(const worker *w, float **rows, size_t count, span *left) {
    const w2v_rows ngrams = w->ngram_rows;
    while (count < ROWS_AT_ONCE && left->at < left->end) rows[count++] = w2v_row(&ngrams, w->model->ngrams[left->at++]);
    return count;
}

/* words[i] = the sum or the mean of the rows of token first + i */
static void compose_words(worker *w, float *const *words, size_t first, size_t count, int is_mean) {
    float *list[1 + ROWS_AT_ONCE], **rows = list + 1;
    rows[-1] = w->input_room[0]; /* zeros, as the centre of a window that has none */
    for (size_t i = 0; i < count; i++) {
        span left = ngrams_of(w, first + i);
        w2v_window all = {0, 0, -1, is_mean ? 1 / row_count_of(w, first + i) : 1};
        prefetch_ngrams(w, first + i + count, 0);
        rows[0] = w->input_rows[first + i];
        for (size_t own = 1; own || left.at < left.end; own = 0) {
            all.end = (int32_t)list_ngrams(w, rows, own, &left);
            w->kernel->sum_windows(&w->context, words + i, !own, rows, &all, 1);
        }
    }
}

/* Adds errors[i] to each row of token first + i, times that row's lock factor. */
static void scatter_to_subwords(worker *w, float *const *errors, size_t first, size_t count) {
    const w2v_model *model = w->model;
    float *rows[ROWS_AT_ONCE], *error[ROWS_AT_ONCE], locks[ROWS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
        span left = ngrams_of(w, first + i);
        prefetch_ngrams(w, first + i + count, 1);
        rows[0] = w->input_rows[first + i], locks[0] = model->locks ? model->locks[w->ids[first + i]] : 1;
        for (size_t own = 1; own || left.at < left.end; own = 0) {
            const float *ngram_locks = model->ngram_locks ? model->ngram_locks + left.at : w->ones;
            const size_t n = list_ngrams(w, rows, own, &left);
            memcpy(locks + own, ngram_locks, (n - own) * sizeof(float));
            for (size_t k = 0; k < n; k++) error[k] = errors[i];
            w->kernel->scale_rows(&w->context, rows, 1, locks, error, n);
            if (w->is_merging) w2v_merge_listed(&w->ngram_rows, rows, n);
        }
    }
}

#endif
