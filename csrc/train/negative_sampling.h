/* Negative sampling on a run: a few inputs are a tile with the words near them, or with negative samples. */
#pragma once

#include <math.h>

#include "band.h"
#include "noise.h"
#include "step.h"
#include "train.h"

enum {
    SPARE_TARGETS = 2,  /* A tile of positive pairs may have so many more targets than its first input has. */
    SAMPLES_AHEAD = 64, /* A sample is drawn this long before its use, so that its row is cached by then. */
};

typedef struct {
    arithmetic *math;
    const w2v_model *model;
    const w2v_rows *weights;
    const volatile int *stop;
    float weight; /* An input with p pairs gets p * `negative` / weight samples, for the same expected gradient. */
    w2v_noise noise;
    float counts[TILE_PAIRS], rates[TILE_PAIRS]; /* of a tile's pairs */
    float labels[TILE_PAIRS + TILE_COLUMN];      /* zeros for a tile's samples, and then its centres' labels */
} negative_sampling;

static void start_sampling(negative_sampling *s, uint64_t seed) {
    w2v_start_noise(&s->noise, s->model, seed, s->model->documents);
    for (size_t k = 0; k < SAMPLES_AHEAD; k++) w2v_draw_noise(&s->noise, s->model);
}

/* Trains neighbouring inputs on all the targets that any of them has. A pair outside a window has a count of 0. */
static void train_positives(negative_sampling *s, const tokens *text, const run *r, const band *b) {
    for (int32_t i = 0, m = 1; i < r->length; i += m, m = 1) {
        if (!b->pairs[i]) continue;
        const int32_t most = lesser(r->length - i, W2V_MAX_INPUTS), first = b->firsts[i];
        while (m < most && b->ends[i + m] <= b->ends[i] + SPARE_TARGETS && r->rates[i + m] == r->rates[i]) m++;
        const int32_t n = b->ends[i + m - 1] - first;
        memcpy(s->counts, s->math->ones, W2V_MAX_INPUTS * (WIDEST_BAND + SPARE_TARGETS) * sizeof(float));
        for (int32_t k = 0, centre = r->first + i - first; k < m; k++, centre++) {
            for (int32_t j = 0; j < b->firsts[i + k] - first; j++) s->counts[j * m + k] = 0;
            for (int32_t j = b->ends[i + k] - first; j < n; j++) s->counts[j * m + k] = 0;
            if (0 <= centre && centre < n) s->counts[centre * m + k] = 0;
        }
        w2v_tile tile = {r->inputs + i, r->errors + i, text->target_rows + first, (size_t)m, (size_t)n, r->factors + i};
        tile.factors = text->target_factors + first;
        step_tile(s->math, &tile, (w2v_pairs){s->counts, s->counts, at_rate(s->math, r->rates[i])});
    }
    w2v_merge_hot(s->math->kernel, s->weights, text->target_rows + r->first, (size_t)r->length);
}

/* Inputs that share negative samples. They are spread over the run, because neighbours would lose accuracy. */
typedef struct {
    size_t size;
    float *inputs[W2V_MAX_GROUP], *errors[W2V_MAX_GROUP], *centres[W2V_MAX_GROUP];
    float rates[W2V_MAX_GROUP + TILE_COLUMN], factors[W2V_MAX_GROUP], centre_factors[W2V_MAX_GROUP];
    float pairs[W2V_MAX_GROUP + TILE_COLUMN];  /* how many true pairs each input has */
    float weight;                              /* of a sample, for each true pair */
    float totals[W2V_MAX_GROUP + TILE_COLUMN]; /* of a sample, for each input */
    int32_t members[W2V_MAX_GROUP];            /* their places in the run */
} group;

/* A pair's own target is no negative sample for it. If one is drawn, this returns corrected totals in `room`. */
static const float *totals_for(int32_t word, const tokens *text, const run *r, const group *g, const band *b,
                               float *room) {
    const float *totals = g->totals;
    const int32_t *words = text->words, end = b->ends[r->length - 1];
    int32_t found = 0;
    /* This loop is vectorised, and seldom finds anything. */
    for (int32_t token = b->firsts[0]; token < end; token++) found += words[token] == word;
    for (int32_t token = b->firsts[0]; found; token++, found--) {
        while (words[token] != word) token++;
        for (size_t k = 0; k < g->size; k++)
            room[k] = totals[k] - g->weight * (float)predicts(b, r, g->members[k], token);
        totals = room;
    }
    return totals;
}

/* Trains a group on `n` samples. With centres, its inputs also meet their own tokens, and that sets their errors. */
static void train_samples(negative_sampling *s, const tokens *text, const run *r, const group *g, const band *b,
                          size_t n, int with_centres) {
    float *outputs[W2V_MAX_OUTPUTS], factors[W2V_MAX_OUTPUTS], room[W2V_MAX_OUTPUTS][W2V_MAX_GROUP + TILE_COLUMN];
    const float *totals[W2V_MAX_OUTPUTS + 1];
    for (size_t j = 0; j < n; j++) {
        const int32_t word = (int32_t)w2v_take_noise(&s->noise);
        const size_t later = w2v_draw_noise(&s->noise, s->model);
        enqueue(s->math, w2v_find_row(s->weights, later), later), prefetch_factor(s->model->noise_factors, later);
        outputs[j] = w2v_use_row(s->weights, (size_t)word);
        factors[j] = factor_of(s->model->noise_factors, (size_t)word);
        totals[j] = totals_for(word, text, r, g, b, room[j]);
    }
    totals[n] = g->pairs;
    for (size_t k = 0, m; k < g->size; k += m) {
        m = next_part(g->size - k, W2V_MAX_INPUTS);
        for (size_t j = 0; j <= n; j++) { /* Each copy overruns, and the next one overwrites the surplus. */
            memcpy(s->counts + j * m, totals[j] + k, TILE_COLUMN * sizeof(float));
            memcpy(s->rates + j * m, g->rates + k, TILE_COLUMN * sizeof(float));
        }
        memcpy(s->labels + TILE_PAIRS, g->pairs + k, TILE_COLUMN * sizeof(float));
        w2v_tile tile = {g->inputs + k, g->errors + k, outputs, m, n, g->factors + k, factors};
        if (with_centres) tile.centres = g->centres + k, tile.centre_factors = g->centre_factors + k;
        step_tile(s->math, &tile, (w2v_pairs){s->labels + TILE_PAIRS - m * n, s->counts, s->rates});
    }
    w2v_merge_hot(s->math->kernel, s->weights, outputs, n);
    if (with_centres) w2v_merge_hot(s->math->kernel, s->weights, g->centres, g->size);
}

/* Trains each group on its samples and, `with_centres`, on its inputs' own tokens. */
static void train_negatives(negative_sampling *s, const tokens *text, const run *r, const band *b, int with_centres) {
    const float *pairs = b->pairs;
    const float weight = b->is_centred ? 1 : s->weight;
    group g = {0};
    for (size_t first = 0; first < r->spacing; first++) {
        float total = 0, squares = 0;
        size_t k = 0;
        for (size_t i = first; i < (size_t)r->length; i += r->spacing) {
            if (with_centres) {
                g.centres[k] = text->target_rows[r->first + i];
                g.centre_factors[k] = text->target_factors[r->first + i];
            } else if (!pairs[i]) continue; /* as for most inputs, in the outer bands of a wide window */
            g.inputs[k] = r->inputs[i], g.errors[k] = r->errors[i], g.pairs[k] = pairs[i], g.rates[k] = r->rates[i];
            g.factors[k] = r->factors[i], g.members[k++] = (int32_t)i;
            total += pairs[i], squares += pairs[i] * pairs[i];
        }
        g.size = k;
        /* In short sentences the inputs' pairs differ. This mean of them gives as much noise as if they did not. */
        const float usual_pairs = total ? squares / total : 0;
        size_t samples = (size_t)ceilf(usual_pairs * (float)s->model->negative / weight);
        g.weight = (float)s->model->negative / (float)(samples ? samples : 1);
        for (k = 0; k < g.size; k++) g.totals[k] = g.pairs[k] * g.weight;
        for (int has_centres = with_centres; (samples || has_centres) && !*s->stop; has_centres = 0) {
            const size_t n = next_part(samples, W2V_MAX_OUTPUTS);
            train_samples(s, text, r, &g, b, n, has_centres);
            samples -= n;
        }
    }
}
