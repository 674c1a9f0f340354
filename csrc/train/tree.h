/* The hierarchical softmax on a run: the inputs that predict a target, and the nodes on its path, are a tile.
 *
 * In skip-gram an input has several targets, whose paths all start with the same few nodes. So each input meets each
 * of those nodes only once, with counts of how often it goes either way.
 */
#pragma once

#include <math.h>

#include "band.h"
#include "step.h"

enum {
    TOP_LEVELS = 3, /* a fourth has eight nodes, which is more than the targets of a usual window */
    TOP_NODES = (1 << TOP_LEVELS) - 1,
    COUNT_BITS = 4,     /* enough for WIDEST_BAND */
    CACHED_LEVELS = 11, /* these are nearly always in the cache */
};

/* The limit on an input's targets times the rate, which is a little above the default settings. Longer steps would
 * overshoot, so beyond it fewer inputs step from the same top at once. */
static const float MAX_STEP = 0.3f;

typedef struct {
    arithmetic *math;
    const w2v_model *model;
    const w2v_rows *nodes, *targets; /* The targets' rows are those of negative sampling, if that is on too. */
    const volatile int *stop;
    float positives[TILE_PAIRS], totals[TILE_PAIRS], rates[TILE_PAIRS]; /* of a tile's pairs */
} tree_softmax;

typedef struct {
    size_t levels;
    int64_t nodes[TOP_NODES]; /* the children of k are 2 k + 1 and 2 k + 2; -1 for a node that no path has met */
    uint64_t counts[MAX_RUN]; /* field 2 k + b counts the input's targets that leave node k by the branch b */
} tree_top;

static inline w2v_span path_of(const w2v_model *model, const tokens *text, size_t token) {
    const int64_t *starts = model->path_starts + text->ids[smaller(token, text->count - 1)];
    return (w2v_span){starts[0], starts[1]};
}

/* Each step of this chain of look-ups would miss the cache, so each is started a target or two before the next. */
static inline void prefetch_paths(const tree_softmax *t, const tokens *text, size_t token) {
    const w2v_model *model = t->model;
    w2v_prefetch_to_read(model->path_starts + text->ids[smaller(token + 5, text->count - 1)]);
    const w2v_span later = path_of(model, text, token + 4), next = path_of(model, text, token + 2);
    w2v_prefetch_to_read(model->path_nodes + later.at);
    w2v_prefetch_to_read(model->path_nodes + later.end);
    w2v_prefetch_to_read(model->path_bits + later.at);
    for (int64_t k = next.at + CACHED_LEVELS; k < next.end; k++) {
        w2v_prefetch_row(w2v_find_row(t->nodes, model->path_nodes[k]), t->nodes->dims);
        prefetch_factor(model->tree_factors, model->path_nodes[k]);
    }
}

/* Takes the top off a path, and returns its counts. A program may have written paths that form no tree. */
static inline uint64_t leave_top(const w2v_model *model, tree_top *top, w2v_span *p) {
    uint64_t counts = 0;
    for (size_t level = 0, k = 0; level < top->levels && p->at < p->end; level++) {
        if (top->nodes[k] >= 0 && top->nodes[k] != model->path_nodes[p->at]) break;
        top->nodes[k] = model->path_nodes[p->at];
        const size_t field = 2 * k + (model->path_bits[p->at++] & 1);
        counts += (uint64_t)1 << COUNT_BITS * field, k = field + 1;
    }
    return counts;
}

static void train_top(tree_softmax *t, const run *r, const tree_top *top, size_t most_inputs) {
    float *nodes[TOP_NODES], factors[TOP_NODES];
    size_t shifts[TOP_NODES], n = 0;
    for (size_t k = 0; k < TOP_NODES; k++)
        if (top->nodes[k] >= 0) {
            nodes[n] = w2v_use_row(t->nodes, (size_t)top->nodes[k]);
            factors[n] = factor_of(t->model->tree_factors, (size_t)top->nodes[k]);
            shifts[n++] = 2 * k * COUNT_BITS;
        }
    float *inputs[MAX_RUN], *errors[MAX_RUN], rates[MAX_RUN], error_factors[MAX_RUN];
    uint64_t counts[MAX_RUN];
    size_t count = 0;
    for (int32_t i = 0; i < r->length; i++)
        if ((counts[count] = top->counts[i])) {
            inputs[count] = r->inputs[i], errors[count] = r->errors[i];
            error_factors[count] = r->factors[i], rates[count++] = r->rates[i];
        }
    for (size_t first = 0, m; first < count; first += m) {
        m = next_part(count - first, most_inputs);
        for (size_t j = 0, pair = 0; j < n; j++)
            for (size_t i = first; i < first + m; i++, pair++) {
                const int32_t both = (int32_t)(counts[i] >> shifts[j]), mask = (1 << COUNT_BITS) - 1;
                t->positives[pair] = (float)(both & mask);
                t->totals[pair] = (float)((both & mask) + (both >> COUNT_BITS & mask));
                t->rates[pair] = rates[i];
            }
        const w2v_tile tile = {inputs + first, errors + first, nodes, m, n, error_factors + first, factors};
        step_tile(t->math, &tile, (w2v_pairs){t->positives, t->totals, t->rates});
    }
    w2v_merge_hot(t->math->kernel, t->nodes, nodes, n);
}

/* Trains the rest of a path, where the branch 0 has the label 1. With negative sampling too, the target's own row is
 * one more output. That costs less than another tile. */
static void train_path(tree_softmax *t, const tokens *text, size_t token, w2v_span path, float *const *inputs,
                       float *const *errors, const float *error_factors, size_t count, float rate) {
    static const float columns[2][TILE_COLUMN] = {{1, 1, 1, 1, 1, 1, 1, 1}, {0}};
    const w2v_model *model = t->model;
    do {
        const size_t nodes = smaller((size_t)(path.end - path.at), W2V_MAX_OUTPUTS - 1);
        const uint8_t *bits = model->path_bits + path.at;
        float *outputs[W2V_MAX_OUTPUTS], factors[W2V_MAX_OUTPUTS];
        size_t n = 0;
        w2v_use_rows(t->nodes, outputs, model->path_nodes + path.at, nodes);
        for (; n < nodes; n++) factors[n] = factor_of(model->tree_factors, model->path_nodes[path.at++]);
        if (model->negative && path.at == path.end)
            factors[n] = text->target_factors[token], outputs[n++] = text->target_rows[token];
        for (size_t k = 0, m = 0; n && k < count; k += m) {
            if (m != next_part(count - k, W2V_MAX_INPUTS)) {
                m = next_part(count - k, W2V_MAX_INPUTS);
                for (size_t j = 0; j < n; j++)
                    memcpy(t->positives + j * m, columns[j < nodes ? bits[j] : 0], sizeof *columns);
            }
            const w2v_tile tile = {inputs + k, errors + k, outputs, m, n, error_factors + k, factors};
            step_tile(t->math, &tile, (w2v_pairs){t->positives, t->math->ones, at_rate(t->math, rate)});
        }
        w2v_merge_hot(t->math->kernel, t->nodes, outputs, n);
        w2v_merge_hot(t->math->kernel, t->targets, outputs, n);
    } while (path.at < path.end);
}

/* Trains the inputs from `first` on that predict a token. They are all in its sentence, and so have one rate. */
static inline void train_target(tree_softmax *t, const tokens *text, const run *r, const band *b, tree_top *top,
                                int32_t first, int32_t token) {
    prefetch_paths(t, text, (size_t)token);
    w2v_span path = path_of(t->model, text, (size_t)token);
    const uint64_t counts = leave_top(t->model, top, &path);
    float *inputs[MAX_RUN], *errors[MAX_RUN], error_factors[MAX_RUN];
    size_t count = 0;
    for (int32_t i = first; i < r->length && b->firsts[i] <= token; i++)
        if (predicts(b, r, i, token)) {
            inputs[count] = r->inputs[i], errors[count] = r->errors[i], error_factors[count++] = r->factors[i];
            top->counts[i] += counts;
        }
    if (count) train_path(t, text, (size_t)token, path, inputs, errors, error_factors, count, r->rates[first]);
}

/* Adds to `errors`, and updates the nodes' rows. */
static void train_tree(tree_softmax *t, const tokens *text, const run *r, const band *b) {
    int32_t most_pairs = 0;
    for (int32_t i = 0; i < r->length; i++) most_pairs = greater(most_pairs, (int32_t)b->pairs[i]);
    const float excess = fmaxf((float)most_pairs * r->highest_rate / MAX_STEP, 1);
    const int shares_top = most_pairs > 2 && excess <= W2V_MAX_INPUTS;
    tree_top top = {.levels = shares_top ? TOP_LEVELS : 0};
    for (size_t k = 0; k < TOP_NODES; k++) top.nodes[k] = -1;
    for (int32_t first = 0, token = 0; first < r->length; first++) /* `first` is the first input that has the token. */
        for (token = greater(token, b->firsts[first]); token < b->ends[first] && !*t->stop; token++)
            train_target(t, text, r, b, &top, first, token);
    if (shares_top) train_top(t, r, &top, (size_t)(W2V_MAX_INPUTS / excess));
}
