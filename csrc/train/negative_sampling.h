/* Negative sampling on a run: a few inputs are a tile with the words near them, or with negative samples. */
#ifndef W2V_NEGATIVE_SAMPLING_H
#define W2V_NEGATIVE_SAMPLING_H

#include <math.h>

#include "worker.h"

enum {
    BAND_TILE_SIZE = 3, /* inputs: with more, too many of a tile's pairs lie outside the window */
    MANY_DIMS = 200,
    TARGET_SLOTS = 1024,
    NO_TARGET = 255,
};

/* In skip-gram an input with p pairs needs p * `negative` samples. Fewer, with more weight each, give the same expected
 * gradient. A weight of 2.5 would lose 0.01 on analogies at 100 dimensions and 0.02 at 300, but nothing beside a tree.
 * A high rate leaves less room for it, and n-grams leave none: with them a weight of 2 loses 0.01. */
static const float MAX_WEIGHT = 2, MAX_WEIGHT_IN_MANY_DIMS = 1.7f, MAX_WEIGHT_WITH_TREE = 3, MAX_WEIGHTED_RATE = 0.06f;

static float sample_weight(const w2v_model *model, const run *r, const band *b) {
    if (is_centred(b) || model->ngram_vectors) return 1;
    const float without_tree = model->dims < MANY_DIMS ? MAX_WEIGHT : MAX_WEIGHT_IN_MANY_DIMS;
    const float most = model->tree_weights ? MAX_WEIGHT_WITH_TREE : without_tree;
    return fmaxf(fminf(most, MAX_WEIGHTED_RATE / r->highest_rate), 1);
}

/* Trains neighbouring inputs on all the targets that any of them has. A pair outside a window has a count of 0. */
static void train_positives(worker *w, const run *r, const band *b) {
    _Static_assert(BAND_TILE_SIZE == 3, "`columns` has the counts for each set of three inputs");
    static const float columns[8][4] = {{0}, {1}, {0, 1}, {1, 1}, {0, 0, 1}, {1, 0, 1}, {0, 1, 1}, {1, 1, 1}};
    for (size_t i = 0, m; i < r->length; i += m) {
        m = smaller(r->length - i, BAND_TILE_SIZE);
        /* The targets' places, counted from input i. */
        const int32_t first = greater(b->first_offset, -r->before[i]);
        const int32_t last = (int32_t)m - 1 + lesser(b->last_offset, r->after[i + m - 1]);
        if (first > last) continue;
        const size_t n = (size_t)(last - first + 1);
        const input_set *inputs_of = b->inputs_of + i + (first - b->first_offset);
        for (size_t j = 0; j < n; j++) { /* each column covers the excess of the one before */
            memcpy(w->positives + j * m, columns[inputs_of[j] >> i & 7], sizeof *columns);
            memcpy(w->tile_rates + j * m, r->rates + i, sizeof *columns);
        }
        float *const *targets = w->target_rows + ((ptrdiff_t)(r->first + i) + first);
        train_tile(w, (w2v_tile){w->inputs + i, w->errors + i, targets, m, n}, w->positives, w->positives);
    }
    if (w->is_merging) w2v_merge_listed(&w->noise_rows, w->target_rows + r->first, r->length);
}

static inline int32_t take_sample(worker *w) {
    int32_t *slot = w->samples + w->samples_taken++ % SAMPLES_AHEAD;
    const int32_t word = *slot;
    *slot = (int32_t)w2v_draw_noise(&w->noise, w->model);
    enqueue(w, w2v_find_row(&w->noise_rows, (size_t)*slot));
    return word;
}

/* Where each word is among a band's targets: a hash table of chains, in which NO_TARGET ends each. */
typedef struct {
    uint8_t first[TARGET_SLOTS], next[MAX_RUN + MAX_OFFSETS];
} target_index;

static void index_targets(target_index *index, const worker *w, const band *b) {
    memset(index->first, NO_TARGET, sizeof index->first);
    for (size_t c = 0; c < b->target_count; c++) {
        const size_t token = (size_t)b->first_target + c;
        if (token >= w->token_count) continue; /* the band reaches past an end of the unit */
        uint8_t *first = index->first + (uint32_t)w->words[token] % TARGET_SLOTS;
        index->next[c] = *first, *first = (uint8_t)c;
    }
}

/* Inputs that share negative samples. They are spread over the run, because neighbours would lose accuracy. */
typedef struct {
    size_t size, members[W2V_MAX_GROUP];
    float *inputs[W2V_MAX_GROUP + W2V_PADDING], *errors[W2V_MAX_GROUP];
    float rates[W2V_MAX_GROUP + W2V_PADDING];
    float weight;                              /* of a sample, for each true pair */
    float totals[W2V_MAX_GROUP + W2V_PADDING]; /* of a sample, for each input */
    input_set set;
    uint8_t slots[MAX_RUN]; /* each member's place in these lists */
    target_index targets;
} group;

/* A pair's own target is no negative sample for it. If one is drawn, this returns corrected totals in `room`. */
static const float *totals_for(int32_t word, const worker *w, const group *g, const band *b, float *room) {
    size_t c = g->targets.first[(uint32_t)word % TARGET_SLOTS];
    if (c == NO_TARGET) return g->totals;
    memcpy(room, g->totals, sizeof g->totals);
    for (; c != NO_TARGET; c = g->targets.next[c])
        if (w->words[(size_t)b->first_target + c] == word)
            for (input_set own = b->inputs_of[c] & g->set; own;) room[g->slots[w2v_take_lowest(&own)]] -= g->weight;
    return room;
}

static void train_samples(worker *w, const group *g, const band *b, size_t n) {
    float *outputs[W2V_MAX_OUTPUTS], room[W2V_MAX_OUTPUTS][W2V_MAX_GROUP + W2V_PADDING];
    const float *totals[W2V_MAX_OUTPUTS];
    for (size_t j = 0; j < n; j++) {
        const int32_t word = take_sample(w);
        outputs[j] = w2v_row(&w->noise_rows, (size_t)word);
        totals[j] = totals_for(word, w, g, b, room[j]);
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

/* In CBOW each input has one target. This sets a group's `errors`, and leaves it cached for its negative samples. */
static void train_centres(worker *w, group *g, const band *b) {
    float *rows[W2V_MAX_GROUP + W2V_PADDING];
    for (size_t k = 0; k < g->size; k++) rows[k] = w->target_rows[(size_t)b->first_target + g->members[k]];
    for (size_t k = g->size; k < g->size + W2V_PADDING; k++) rows[k] = g->inputs[k] = g->inputs[0];
    w->kernel->score_rows(&w->context, w->steps, g->inputs, rows, g->size);
    w->kernel->steps(w->steps, w->loss, (w2v_pairs){g->totals, g->totals, g->rates}, g->size);
    w->kernel->scale_rows(&w->context, g->errors, 0, w->steps, rows, g->size);
    w->kernel->scale_rows(&w->context, rows, 1, w->steps, g->inputs, g->size);
    if (w->is_merging) w2v_merge_listed(&w->noise_rows, rows, g->size);
}

static void train_negatives(worker *w, const run *r, const band *b, int with_centres) {
    const float *pairs = b->pairs;
    const float weight = sample_weight(w->model, r, b);
    group g = {0};
    index_targets(&g.targets, w, b);
    for (size_t first = 0; first < r->spacing; first++) {
        float total = 0, squares = 0;
        size_t k = 0;
        g.set = 0;
        for (size_t i = first; i < r->length; i += r->spacing) {
            if (!pairs[i] && !with_centres) continue; /* as for most inputs, in the outer bands of a wide window */
            g.inputs[k] = w->inputs[i], g.errors[k] = w->errors[i], g.totals[k] = pairs[i], g.rates[k] = r->rates[i];
            g.members[k] = i, g.slots[i] = (uint8_t)k++, g.set |= (input_set)1 << i;
            total += pairs[i], squares += pairs[i] * pairs[i];
        }
        g.size = k;
        if (with_centres) train_centres(w, &g, b);
        /* In short sentences the inputs' pairs differ. This mean of them gives as much noise as if they did not. */
        const float usual_pairs = total ? ceilf(squares / total) : 0;
        size_t samples = (size_t)ceilf(usual_pairs * (float)w->model->negative / weight);
        g.weight = (float)w->model->negative / (float)(samples ? samples : 1);
        for (k = 0; k < g.size; k++) g.totals[k] *= g.weight;
        for (size_t n; samples && !*w->trainer->stop; samples -= n) {
            n = next_part(samples, W2V_MAX_OUTPUTS);
            train_samples(w, &g, b, n);
        }
    }
}

#endif
