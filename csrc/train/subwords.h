/* FastText's inputs. A word is its own row and those of its n-grams, and every one of them gets the word's whole error.
 *
 * Most of the time goes into waiting for the n-grams' rows. So a thread caches the mean of each common word's rows,
 * trains that as Word2Vec would, and now and then adds its change to all of them. The rows of other words are fetched
 * a run before they are needed.
 */
#pragma once

#include "inputs.h"

enum { ROWS_AT_ONCE = 64, LISTS_AHEAD = 4 };

typedef struct {
    arithmetic *math;
    const w2v_model *model;
    const w2v_rows *vectors, *ngrams;
    w2v_hot_rows cache;  /* the means of the commonest words */
    int32_t *cached_ids; /* -1 until the word occurs */
    float **spare;       /* two rows */
    float **composed;    /* in CBOW, a row for each token that a piece's contexts cover */
    double *rows_before; /* how many rows the tokens before each of those have */
} subwords;

static void carve_subwords(subwords *s, arena *memory, size_t cached_words, size_t covered_tokens) {
    const size_t cache_bytes = cached_words * s->vectors->stride * sizeof(float);
    s->cache.count = cached_words;
    s->cache.own = carve(memory, cache_bytes);
    s->cache.base = carve(memory, cache_bytes);
    s->cached_ids = carve(memory, cached_words * sizeof *s->cached_ids);
    s->spare = carve_rows(memory, 2, s->model->dims);
    s->composed = carve_rows(memory, covered_tokens, s->model->dims);
    s->rows_before = carve(memory, (covered_tokens + 1) * sizeof *s->rows_before);
}

static inline w2v_span ngrams_of(const w2v_model *model, int32_t id) {
    return (w2v_span){model->ngram_starts[id], model->ngram_starts[id + 1]};
}

static inline float row_count_of(const w2v_model *model, int32_t id) {
    const w2v_span own = ngrams_of(model, id);
    return (float)(1 + own.end - own.at);
}

/* Fetches every second n-gram of a word, from the one at `offset`. */
static inline void prefetch_ngrams(const subwords *s, int32_t id, int64_t offset) {
    const w2v_rows ngrams = *s->ngrams; /* Copies stay in registers. */
    const uint32_t *numbers = s->model->ngrams;
    const size_t buckets = s->model->buckets;
    const w2v_span own = ngrams_of(s->model, id);
    prefetch_factor(s->model->ngram_factors, (size_t)(offset ? own.end : own.at));
    for (int64_t k = own.at + offset; k < own.end && k < own.at + ROWS_AT_ONCE; k += 2)
        if (numbers[k] < buckets) w2v_prefetch_row(w2v_find_row(&ngrams, numbers[k]), ngrams.dims);
}

/* Fetches half of what a token will need, and the lists of later ones. */
static inline void prefetch_token(const subwords *s, const tokens *text, size_t token, int64_t half) {
    if (token + 2 * LISTS_AHEAD >= text->count) return;
    const w2v_span later = ngrams_of(s->model, text->ids[token + LISTS_AHEAD]);
    w2v_prefetch_to_read(s->model->ngram_starts + text->ids[token + 2 * LISTS_AHEAD]);
    w2v_prefetch_to_read(s->model->ngrams + later.at);
    w2v_prefetch_to_read(s->model->ngrams + later.end);
    const size_t word = (size_t)text->words[token];
    if (word >= s->cache.count || s->cached_ids[word] < 0) prefetch_ngrams(s, text->ids[token], half);
    else if (half) w2v_prefetch_row(s->cache.own + word * s->vectors->stride, s->model->dims);
}

/* Lists the rows of the next of these n-grams after the `count` in `rows`, and returns the new count. */
static inline size_t list_ngrams(const subwords *s, float **rows, size_t count, w2v_span *left) {
    const size_t more = smaller(ROWS_AT_ONCE - count, (size_t)(left->end - left->at));
    w2v_use_rows(s->ngrams, rows + count, s->model->ngrams + left->at, more);
    left->at += (int64_t)more;
    return count + more;
}

/* sum = `scale` times the sum of a word's rows */
static void sum_rows_of(const subwords *s, int32_t id, float *sum, float scale) {
    float *rows[ROWS_AT_ONCE];
    rows[0] = w2v_use_row(s->vectors, (size_t)s->model->lexicon[id].row);
    w2v_span left = ngrams_of(s->model, id);
    for (size_t own = 1; own || left.at < left.end; own = 0) {
        const int32_t count = (int32_t)list_ngrams(s, rows, own, &left);
        const w2v_windows all = {.first = -1, .count = 1, .right = count, .rows = count};
        s->math->kernel->sum_windows(&s->math->context, &sum, !own, &scale, rows, all);
    }
}

static void step_rows_of(const subwords *s, int32_t id, float *error) {
    const w2v_model *model = s->model;
    float *rows[ROWS_AT_ONCE], *errors[ROWS_AT_ONCE], factors[ROWS_AT_ONCE];
    rows[0] = w2v_use_row(s->vectors, (size_t)model->lexicon[id].row);
    factors[0] = factor_of(model->factors, (size_t)id);
    w2v_span left = ngrams_of(model, id);
    for (size_t own = 1; own || left.at < left.end; own = 0) {
        const float *ngram_factors = model->ngram_factors ? model->ngram_factors + left.at : s->math->ones;
        const size_t n = list_ngrams(s, rows, own, &left);
        memcpy(factors + own, ngram_factors, (n - own) * sizeof(float));
        for (size_t k = 0; k < n; k++) errors[k] = error;
        step_rows(s->math, rows, factors, errors, n);
        w2v_merge_hot(s->math->kernel, s->ngrams, rows, n);
    }
}

/* Returns where a token's word is cached, or NULL if it is too rare. */
static inline float *cached_word(const subwords *s, const tokens *text, size_t token) {
    const size_t word = (size_t)text->words[token], offset = word * s->vectors->stride;
    if (word >= s->cache.count) return NULL;
    if (s->cached_ids[word] < 0) {
        const int32_t id = s->cached_ids[word] = text->ids[token];
        sum_rows_of(s, id, s->cache.own + offset, 1 / row_count_of(s->model, id));
        memcpy(s->cache.base + offset, s->cache.own + offset, s->model->dims * sizeof(float));
    }
    return s->cache.own + offset;
}

/* Merges a cached word like a hot row, since other words and other threads have changed its rows meanwhile. */
static void write_through(const subwords *s, size_t word) {
    const size_t dims = s->model->dims, offset = word * s->vectors->stride;
    const int32_t id = s->cached_ids[word];
    float *now = s->spare[0], *change = s->spare[1];
    sum_rows_of(s, id, now, 1 / row_count_of(s->model, id));
    memcpy(change, now, dims * sizeof(float));
    w2v_merge_row(s->math->kernel, change, s->cache.own + offset, s->cache.base + offset, dims);
    s->math->kernel->scale_rows(&s->math->context, &change, 1, (float[W2V_PADDING]){-1}, &now, 1);
    step_rows_of(s, id, change);
}

static void open_cache(const subwords *s) {
    for (size_t word = 0; word < s->cache.count; word++) s->cached_ids[word] = -1;
}

static void close_cache(const subwords *s) {
    for (size_t word = 0; word < s->cache.count; word++) {
        const int32_t later = s->cached_ids[smaller(word + 2, s->cache.count - 1)];
        for (int half = 0; later >= 0 && half < 2; half++) prefetch_ngrams(s, later, half);
        if (s->cached_ids[word] >= 0) write_through(s, word);
    }
}

/* words[i] = the sum or the mean of the rows of token first + i */
static void gather_subwords(const subwords *s, const tokens *text, size_t first, size_t count, float *const *words,
                            int is_mean) {
    for (size_t i = 0; i < count; i++) {
        const int32_t id = text->ids[first + i];
        prefetch_token(s, text, first + i + MAX_RUN, 0);
        float *cached = cached_word(s, text, first + i), scale = is_mean ? 1 : row_count_of(s->model, id);
        if (cached) s->math->kernel->scale_rows(&s->math->context, words + i, 0, &scale, &cached, 1);
        else sum_rows_of(s, id, words[i], is_mean ? 1 / row_count_of(s->model, id) : 1);
        for (int half = 0; cached && s->cache.is_due && half < 2; half++) prefetch_ngrams(s, id, half);
    }
}

/* Steps the rows of token first + i by errors[i]. */
static void scatter_to_subwords(const subwords *s, const tokens *text, size_t first, size_t count,
                                float *const *errors) {
    for (size_t i = 0; i < count; i++) {
        prefetch_token(s, text, first + i + MAX_RUN, 1);
        float *cached = cached_word(s, text, first + i);
        if (cached) step_rows(s->math, &cached, s->math->ones, errors + i, 1);
        else step_rows_of(s, text->ids[first + i], errors[i]);
        if (cached && s->cache.is_due) write_through(s, (size_t)text->words[first + i]);
    }
}

/* A mean is over all the rows of a context, so a long word weighs more than a short one. */
static void gather_subword_contexts(const subwords *s, const tokens *text, const piece *p, float *const *inputs,
                                    float *sizes) {
    const w2v_windows w = contexts_of(p);
    const int32_t *ids = text->ids + first_covered(p);
    double *before = s->rows_before;
    float scales[MAX_RUN];
    gather_subwords(s, text, (size_t)first_covered(p), (size_t)w.rows, s->composed, 0);
    before[0] = 0;
    for (int32_t k = 0; k < w.rows; k++) before[k + 1] = before[k] + row_count_of(s->model, ids[k]);
    for (int32_t i = 0, k = w.first; i < w.count; i++, k++) {
        const double all = before[lesser(k + w.right + 1, w.rows)] - before[greater(k - w.left, 0)];
        sizes[i] = (float)(all - (before[k + 1] - before[k]));
    }
    find_scales(scales, s->model, sizes, w.count);
    s->math->kernel->sum_windows(&s->math->context, inputs, 0, scales, s->composed, w);
}

static void scatter_to_subword_contexts(const subwords *s, const tokens *text, const piece *p, float *const *errors) {
    const w2v_windows w = mirrored(contexts_of(p));
    s->math->kernel->sum_windows(&s->math->context, s->composed, 0, NULL, errors, w);
    scatter_to_subwords(s, text, (size_t)first_covered(p), (size_t)w.count, s->composed);
}
