/* FastText's words: each is its own row and those of its n-grams, and every one of them gets the word's whole error.
 *
 * Most of the time goes into waiting for the n-grams' rows. So a thread caches the mean of each common word's rows,
 * trains that as Word2Vec would, and now and then adds its change to all of them. The rows of other words are fetched
 * a run before they are needed.
 */
#ifndef W2V_SUBWORDS_H
#define W2V_SUBWORDS_H

#include "worker.h"

enum { ROWS_AT_ONCE = 64, LISTS_AHEAD = 4 };

static inline w2v_span ngrams_of(const worker *w, int32_t id) {
    return (w2v_span){w->model->ngram_starts[id], w->model->ngram_starts[id + 1]};
}

/* How many rows a word is made of. */
static inline float row_count_of(const worker *w, int32_t id) {
    const w2v_span own = ngrams_of(w, id);
    return (float)(1 + own.end - own.at);
}

/* Fetches every second n-gram of a word, from the one at `offset`. */
static inline void prefetch_ngrams(const worker *w, int32_t id, int64_t offset) {
    const w2v_model *model = w->model;
    const w2v_rows ngrams = w->ngram_rows;
    const w2v_span own = ngrams_of(w, id);
    for (int64_t k = own.at + offset; k < own.end && k < own.at + ROWS_AT_ONCE; k += 2)
        if (model->ngrams[k] < model->buckets) w2v_prefetch_far(w2v_find_row(&ngrams, model->ngrams[k]), model->dims);
}

/* Fetches half of what a token will need, and the lists of later ones. */
static inline void prefetch_token(const worker *w, size_t token, int64_t half) {
    if (token + 2 * LISTS_AHEAD >= w->token_count) return;
    const w2v_span later = ngrams_of(w, w->ids[token + LISTS_AHEAD]);
    w2v_prefetch_to_read(w->model->ngram_starts + w->ids[token + 2 * LISTS_AHEAD]);
    w2v_prefetch_to_read(w->model->ngrams + later.at);
    w2v_prefetch_to_read(w->model->ngrams + later.end);
    const size_t word = (size_t)w->words[token];
    if (word >= w->cache.count || w->cache.ids[word] < 0) prefetch_ngrams(w, w->ids[token], half);
    else if (half) w2v_prefetch_row(w->cache.own + word * w->vectors.stride, w->model->dims);
}

/* Lists the rows of the next of these n-grams after the `count` in `rows`, and returns the new count. */
static inline size_t list_ngrams(const worker *w, float **rows, size_t count, w2v_span *left) {
    const size_t more = smaller(ROWS_AT_ONCE - count, (size_t)(left->end - left->at));
    w2v_list_rows(&w->ngram_rows, rows + count, w->model->ngrams + left->at, more);
    left->at += (int64_t)more;
    return count + more;
}

/* sum = `scale` times the sum of a word's rows */
static void sum_rows_of(worker *w, int32_t id, float *sum, float scale) {
    float *list[1 + ROWS_AT_ONCE], **rows = list + 1;
    rows[-1] = w->input_room[0]; /* zeros, as the centre of a window that has none */
    rows[0] = w2v_row(&w->vectors, (size_t)w->model->lexicon[id].row);
    w2v_span left = ngrams_of(w, id);
    for (size_t own = 1; own || left.at < left.end; own = 0) {
        const w2v_window all = {0, (int32_t)list_ngrams(w, rows, own, &left), -1, scale};
        w->kernel->sum_windows(&w->context, &sum, !own, rows, &all, 1);
    }
}

/* Adds `error` to each of a word's rows, times that row's lock factor. */
static void add_to_rows_of(worker *w, int32_t id, float *error) {
    const w2v_model *model = w->model;
    float *rows[ROWS_AT_ONCE], *errors[ROWS_AT_ONCE], locks[ROWS_AT_ONCE];
    rows[0] = w2v_row(&w->vectors, (size_t)model->lexicon[id].row), locks[0] = model->locks ? model->locks[id] : 1;
    w2v_span left = ngrams_of(w, id);
    for (size_t own = 1; own || left.at < left.end; own = 0) {
        const float *ngram_locks = model->ngram_locks ? model->ngram_locks + left.at : w->ones;
        const size_t n = list_ngrams(w, rows, own, &left);
        memcpy(locks + own, ngram_locks, (n - own) * sizeof(float));
        for (size_t k = 0; k < n; k++) errors[k] = error;
        w->kernel->scale_rows(&w->context, rows, 1, locks, errors, n);
        if (w->is_merging) w2v_merge_listed(&w->ngram_rows, rows, n);
    }
}

/* Where a token's word is cached, or NULL if it is too rare. */
static inline float *cached_word(worker *w, size_t token) {
    const size_t word = (size_t)w->words[token], offset = word * w->vectors.stride;
    if (word >= w->cache.count) return NULL;
    if (w->cache.ids[word] < 0) {
        const int32_t id = w->cache.ids[word] = w->ids[token];
        sum_rows_of(w, id, w->cache.own + offset, 1 / row_count_of(w, id));
        memcpy(w->cache.base + offset, w->cache.own + offset, w->model->dims * sizeof(float));
    }
    return w->cache.own + offset;
}

/* Merges a cached word like a private row, since other words and other threads have changed its rows meanwhile. */
static void write_through(worker *w, size_t word) {
    const size_t dims = w->model->dims, offset = word * w->vectors.stride;
    const int32_t id = w->cache.ids[word];
    float *own = w->cache.own + offset, *now = w->cache.spare, *change = now + w->vectors.stride;
    sum_rows_of(w, id, now, 1 / row_count_of(w, id));
    memcpy(change, now, dims * sizeof(float));
    w2v_merge_row(w->kernel, change, own, w->cache.base + offset, dims);
    w->kernel->scale_rows(&w->context, &change, 1, (float[W2V_PADDING]){-1}, &now, 1);
    add_to_rows_of(w, id, change);
}

static void open_cache(worker *w) {
    for (size_t word = 0; word < w->cache.count; word++) w->cache.ids[word] = -1;
}

static void close_cache(worker *w) {
    w->is_merging = 0;
    for (size_t word = 0; word < w->cache.count; word++) {
        const int32_t later = w->cache.ids[smaller(word + 2, w->cache.count - 1)];
        for (int half = 0; later >= 0 && half < 2; half++) prefetch_ngrams(w, later, half);
        if (w->cache.ids[word] >= 0) write_through(w, word);
    }
}

/* words[i] = the sum or the mean of the rows of token first + i */
static void compose_words(worker *w, float *const *words, size_t first, size_t count, int is_mean) {
    for (size_t i = 0; i < count; i++) {
        const int32_t id = w->ids[first + i];
        prefetch_token(w, first + i + count, 0);
        float *cached = cached_word(w, first + i), scale = is_mean ? 1 : row_count_of(w, id);
        if (cached) w->kernel->scale_rows(&w->context, words + i, 0, &scale, &cached, 1);
        else sum_rows_of(w, id, words[i], is_mean ? 1 / row_count_of(w, id) : 1);
        for (int half = 0; cached && w->is_merging && half < 2; half++) prefetch_ngrams(w, id, half);
    }
}

/* Adds errors[i] to the word of token first + i. */
static void scatter_to_subwords(worker *w, float *const *errors, size_t first, size_t count) {
    for (size_t i = 0; i < count; i++) {
        prefetch_token(w, first + i + count, 1);
        float *cached = cached_word(w, first + i);
        if (cached) w->kernel->scale_rows(&w->context, &cached, 1, w->ones, errors + i, 1);
        else add_to_rows_of(w, w->ids[first + i], errors[i]);
        if (cached && w->is_merging) write_through(w, (size_t)w->words[first + i]);
    }
}

#endif
