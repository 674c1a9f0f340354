/* Negative sampling on a run: a few inputs are a tile with the words near them, or with negative samples. */
#pragma once

#include <math.h>

#include "../bits.h"
#include "noise.h"
#include "step.h"
#include "train.h"

enum {
    BAND_TILE_SIZE = 3, /* inputs: with more, too many of a tile's pairs lie outside the window */
    SAMPLES_AHEAD = 64, /* A sample is drawn this long before its use, so that its row is cached by then. */
    TARGET_SLOTS = 1024,
    NO_TARGET = 255,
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
    _Static_assert(BAND_TILE_SIZE == 3, "`columns` has the counts for each set of three inputs");
    static const float columns[8][4] = {{0}, {1}, {0, 1}, {1, 1}, {0, 0, 1}, {1, 0, 1}, {0, 1, 1}, {1, 1, 1}};
    float factors[MAX_RUN + MAX_OFFSETS];
    for (size_t c = 0; c < b->target_count; c++) { /* The band may reach past an end of the text. */
        const size_t token = smaller((size_t)b->first_target + c, text->count - 1);
        factors[c] = factor_of(s->model->noise_factors, (size_t)text->words[token]);
    }
    for (size_t i = 0, m; i < r->length; i += m) {
        m = smaller(r->length - i, BAND_TILE_SIZE);
        /* The targets' places, counted from input i. */
        const int32_t first = greater(b->first_offset, -r->before[i]);
        const int32_t last = (int32_t)m - 1 + lesser(b->last_offset, r->after[i + m - 1]);
        if (first > last) continue;
        const size_t n = (size_t)(last - first + 1);
        const input_set *inputs_of = b->inputs_of + i + (first - b->first_offset);
        for (size_t j = 0; j < n; j++) { /* Each copy overruns, and the next one overwrites the surplus. */
            memcpy(s->counts + j * m, columns[inputs_of[j] >> i & 7], sizeof *columns);
            memcpy(s->rates + j * m, r->rates + i, sizeof *columns);
        }
        float *const *targets = text->target_rows + ((ptrdiff_t)(r->first + i) + first);
        const float *their_factors = factors + i + (first - b->first_offset);
        const w2v_tile tile = {r->inputs + i, r->errors + i, targets, m, n, r->factors + i, their_factors};
        step_tile(s->math, &tile, (w2v_pairs){s->counts, s->counts, s->rates});
    }
    w2v_merge_hot(s->math->kernel, s->weights, text->target_rows + r->first, r->length);
}

/* Where each word is among a band's targets: a hash table of chains, in which NO_TARGET ends each. */
typedef struct {
    uint8_t first[TARGET_SLOTS], next[MAX_RUN + MAX_OFFSETS];
} target_index;

static void index_targets(target_index *index, const tokens *text, const band *b) {
    memset(index->first, NO_TARGET, sizeof index->first);
    for (size_t c = 0; c < b->target_count; c++) {
        const size_t token = (size_t)b->first_target + c;
        if (token >= text->count) continue; /* The band reaches past an end of the text. */
        uint8_t *first = index->first + (uint32_t)text->words[token] % TARGET_SLOTS;
        index->next[c] = *first, *first = (uint8_t)c;
    }
}

/* Inputs that share negative samples. They are spread over the run, because neighbours would lose accuracy. */
typedef struct {
    size_t size;
    float *inputs[W2V_MAX_GROUP], *errors[W2V_MAX_GROUP], *centres[W2V_MAX_GROUP];
    float rates[W2V_MAX_GROUP + TILE_COLUMN], factors[W2V_MAX_GROUP], centre_factors[W2V_MAX_GROUP];
    float pairs[W2V_MAX_GROUP + TILE_COLUMN];  /* how many true pairs each input has */
    float weight;                              /* of a sample, for each true pair */
    float totals[W2V_MAX_GROUP + TILE_COLUMN]; /* of a sample, for each input */
    input_set set;
    uint8_t slots[MAX_RUN]; /* each member's place in these lists */
    target_index targets;
} group;

/* A pair's own target is no negative sample for it. If one is drawn, this returns corrected totals in `room`. */
static const float *totals_for(int32_t word, const tokens *text, const group *g, const band *b, float *room) {
    size_t c = g->targets.first[(uint32_t)word % TARGET_SLOTS];
    if (c == NO_TARGET) return g->totals;
    memcpy(room, g->totals, sizeof g->totals);
    for (; c != NO_TARGET; c = g->targets.next[c])
        if (text->words[(size_t)b->first_target + c] == word)
            for (input_set own = b->inputs_of[c] & g->set; own;) room[g->slots[w2v_take_lowest(&own)]] -= g->weight;
    return room;
}

/* Trains a group on `n` samples. With centres, its inputs also meet their own tokens, and that sets their errors. */
static void train_samples(negative_sampling *s, const tokens *text, const group *g, const band *b, size_t n,
                          int with_centres) {
    float *outputs[W2V_MAX_OUTPUTS], factors[W2V_MAX_OUTPUTS], room[W2V_MAX_OUTPUTS][W2V_MAX_GROUP + TILE_COLUMN];
    const float *totals[W2V_MAX_OUTPUTS + 1];
    for (size_t j = 0; j < n; j++) {
        const int32_t word = (int32_t)w2v_take_noise(&s->noise);
        const size_t later = w2v_draw_noise(&s->noise, s->model);
        enqueue(s->math, w2v_find_row(s->weights, later), later), prefetch_factor(s->model->noise_factors, later);
        outputs[j] = w2v_use_row(s->weights, (size_t)word);
        factors[j] = factor_of(s->model->noise_factors, (size_t)word);
        totals[j] = totals_for(word, text, g, b, room[j]);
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
    const float weight = is_centred(b) ? 1 : s->weight;
    group g = {0};
    index_targets(&g.targets, text, b);
    for (size_t first = 0; first < r->spacing; first++) {
        float total = 0, squares = 0;
        size_t k = 0;
        g.set = 0;
        for (size_t i = first; i < r->length; i += r->spacing) {
            if (with_centres) {
                g.centres[k] = text->target_rows[r->first + i];
                g.centre_factors[k] = factor_of(s->model->noise_factors, (size_t)text->words[r->first + i]);
            } else if (!pairs[i]) continue; /* as for most inputs, in the outer bands of a wide window */
            g.inputs[k] = r->inputs[i], g.errors[k] = r->errors[i], g.pairs[k] = pairs[i], g.rates[k] = r->rates[i];
            g.factors[k] = r->factors[i], g.slots[i] = (uint8_t)k++, g.set |= (input_set)1 << i;
            total += pairs[i], squares += pairs[i] * pairs[i];
        }
        g.size = k;
        /* In short sentences the inputs' pairs differ. This mean of them gives as much noise as if they did not. */
        const float usual_pairs = total ? ceilf(squares / total) : 0;
        size_t samples = (size_t)ceilf(usual_pairs * (float)s->model->negative / weight);
        g.weight = (float)s->model->negative / (float)(samples ? samples : 1);
        for (k = 0; k < g.size; k++) g.totals[k] = g.pairs[k] * g.weight;
        for (int has_centres = with_centres; (samples || has_centres) && !*s->stop; has_centres = 0) {
            const size_t n = next_part(samples, W2V_MAX_OUTPUTS);
            train_samples(s, text, &g, b, n, has_centres);
            samples -= n;
        }
    }
}
