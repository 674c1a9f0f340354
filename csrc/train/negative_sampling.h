/* Negative sampling on a run: the true pairs are a band, and the noise words are tiles. */
#ifndef W2V_NEGATIVE_SAMPLING_H
#define W2V_NEGATIVE_SAMPLING_H

#include <math.h>

#include "worker.h"

enum { BUCKETS_AHEAD = 8 }; /* how many draws before its use an entry of the alias table is fetched */

/* In skip-gram an input with p pairs needs p * `negative` samples. Fewer, with more weight each, give the same expected
 * gradient. A weight of 2.5 would lose 0.02 on analogies at 300 dimensions. A high rate leaves less room for it. */
static const float MAX_WEIGHT = 1.7f, MAX_WEIGHTED_RATE = 0.06f;

/* Sets `errors`, and updates the targets' rows. */
static void train_positives(worker *w, const run *r, const band *b) {
    const w2v_kernel *kernel = w->kernel;
    float *const *rows = w->target_rows + b->first_target;
    float *const *targets = b->count > 2 ? gather(w, w->targets, rows, b->target_count) : rows;
    w2v_diagonal by_input[MAX_OFFSETS], by_target[MAX_OFFSETS];
    for (size_t j = 0; j < b->count; j++) {
        float *steps = w->band_steps[j] + W2V_PADDING;
        by_input[j] = (w2v_diagonal){steps, targets + b->shifts[j]};
        by_target[j] = (w2v_diagonal){steps - b->shifts[j], w->inputs - b->shifts[j]};
    }
    kernel->score_band(&w->context, w->inputs, by_input, r->length, b->count);
    for (size_t j = 0; j < b->count; j++) {
        kernel->steps(by_input[j].factors, w->loss, (w2v_pairs){b->is_pair[j], b->is_pair[j], r->rates}, r->length);
        memset(by_input[j].factors + r->length, 0, W2V_PADDING * sizeof(float));
    }
    kernel->sum_band(&w->context, w->errors, 0, by_input, r->length, b->count);
    kernel->sum_band(&w->context, rows, 1, by_target, b->target_count, b->count);
    if (w->is_merging) w2v_merge_listed(&w->noise_rows, rows, b->target_count);
}

static inline int32_t draw_sample(worker *w) {
    const w2v_alias *table = w->model->noise_table;
    const uint32_t words = (uint32_t)w->model->words;
    w2v_prefetch_to_read(table + w2v_below(w2v_peek(w->noise_state, BUCKETS_AHEAD), words));
    return (int32_t)w2v_draw_alias(table, words, &w->noise_state);
}

static inline int32_t take_sample(worker *w) {
    int32_t *slot = w->samples + w->samples_taken++ % SAMPLES_AHEAD;
    const int32_t word = *slot;
    *slot = draw_sample(w);
    enqueue(w, w2v_row(&w->noise_rows, (size_t)*slot));
    return word;
}

/* Every `stride`-th input of a run, from `first` on. Neighbours that shared noise words would lose accuracy. */
typedef struct {
    size_t first, stride, size;
    float *inputs[W2V_MAX_GROUP + W2V_PADDING], *errors[W2V_MAX_GROUP];
    float rates[W2V_MAX_GROUP + W2V_PADDING];
    float weight;                          /* of a sample, for each true pair */
    float totals[W2V_MAX_GROUP + W2V_PADDING]; /* of a sample, for each input */
} group;

/* A word is no noise for a pair whose target it is. If that happens, this returns corrected totals in `room`. */
static const float *totals_for(int32_t word, const group *g, const int32_t *targets, const band *b, float *room) {
    int32_t is_target = 0;
    for (size_t c = 0; c < b->target_count; c++) is_target |= -(targets[c] == word);
    if (!is_target) return g->totals;
    memcpy(room, g->totals, sizeof g->totals);
    for (uint32_t c = 0; c < b->target_count; c++)
        for (size_t j = 0; targets[c] == word && j < b->count; j++) {
            const uint32_t i = c - (uint32_t)b->shifts[j], k = i / (uint32_t)g->stride;
            if (k < g->size && i == g->first + k * g->stride) room[k] -= b->is_pair[j][i] * g->weight;
        }
    return room;
}

static void train_samples(worker *w, const group *g, const band *b, size_t n) {
    float *outputs[W2V_MAX_OUTPUTS], room[W2V_MAX_OUTPUTS][W2V_MAX_GROUP + W2V_PADDING];
    const float *totals[W2V_MAX_OUTPUTS];
    for (size_t j = 0; j < n; j++) {
        const int32_t word = take_sample(w);
        outputs[j] = w2v_row(&w->noise_rows, (size_t)word);
        totals[j] = totals_for(word, g, w->words + b->first_target, b, room[j]);
    }
    for (size_t k = 0, m; k < g->size; k += m) {
        m = next_part(g->size - k, W2V_MAX_INPUTS);
        for (size_t j = 0; j < n; j++) { /* each column covers the excess of the one before */
            memcpy(w->totals + j * m, totals[j] + k, TILE_COLUMN * sizeof(float));
            memcpy(w->tile_rates + j * m, g->rates + k, TILE_COLUMN * sizeof(float));
        }
        train_tile(w, (w2v_tile){g->inputs + k, g->errors + k, outputs, m, n}, w->zeros, w->totals);
    }
    if (w->is_merging) w2v_merge_listed(&w->noise_rows, outputs, n);
}

/* `train_positives` for a group of CBOW, whose rows are then still in the cache for its noise words. */
static void train_centres(worker *w, group *g, const band *b) {
    float *rows[W2V_MAX_GROUP + W2V_PADDING];
    for (size_t k = 0; k < g->size; k++) rows[k] = w->target_rows[(size_t)b->first_target + g->first + k * g->stride];
    for (size_t k = g->size; k < g->size + W2V_PADDING; k++) rows[k] = g->inputs[k] = w->blank;
    const w2v_diagonal targets = {w->steps, rows}, inputs = {w->steps, g->inputs};
    w->kernel->score_band(&w->context, g->inputs, &targets, g->size, 1);
    w->kernel->steps(w->steps, w->loss, (w2v_pairs){g->totals, g->totals, g->rates}, g->size);
    w->kernel->sum_band(&w->context, g->errors, 0, &targets, g->size, 1);
    w->kernel->sum_band(&w->context, rows, 1, &inputs, g->size, 1);
    if (w->is_merging) w2v_merge_listed(&w->noise_rows, rows, g->size);
}

static void train_negatives(worker *w, const run *r, const band *b, int with_centres) {
    float pairs[MAX_RUN] = {0};
    for (size_t j = 0; j < b->count; j++)
        for (size_t i = 0; i < MAX_RUN; i++) pairs[i] += b->is_pair[j][i];
    const float most = w->model->skip_gram ? MAX_WEIGHT : 1;
    const float weight = fmaxf(fminf(most, MAX_WEIGHTED_RATE / r->highest_rate), 1);
    group g = {.stride = parts_of(r->length, w->trainer->group_size)};
    for (; g.first < g.stride; g.first++) {
        float most_pairs = 0;
        size_t k = 0;
        for (size_t i = g.first; i < r->length; i += g.stride, k++) {
            g.inputs[k] = w->inputs[i], g.errors[k] = w->errors[i], g.totals[k] = pairs[i], g.rates[k] = r->rates[i];
            most_pairs = pairs[i] > most_pairs ? pairs[i] : most_pairs;
        }
        g.size = k;
        if (with_centres) train_centres(w, &g, b);
        size_t samples = (size_t)ceilf(most_pairs * (float)w->model->negative / weight);
        g.weight = (float)w->model->negative / (float)(samples ? samples : 1);
        for (k = 0; k < g.size; k++) g.totals[k] *= g.weight;
        for (size_t n; samples && !*w->trainer->stop; samples -= n) {
            n = next_part(samples, W2V_MAX_OUTPUTS);
            train_samples(w, &g, b, n);
        }
    }
}

#endif
