#include "scores.h"

#include <string.h>

/* Enough for the sweeps of every layer. Above the first, each token has an input of its own. */
static size_t sweep_workspace(const w2v_classifier *c) {
    w2v_sweep largest = c->first;
    largest.input_count = largest.batch->tokens;
    return w2v_sweep_workspace(&largest);
}

size_t w2v_scores_workspace(const w2v_classifier *c) {
    const size_t B = c->first.batch->count, T = c->first.batch->tokens, H = c->first.hidden;
    return sweep_workspace(c) + 2 * B * H + 2 * (B + T) * c->directions * H;
}

static void apply_output_layer(float *restrict scores, const float *features, size_t width, const w2v_classifier *c) {
    memcpy(scores, c->output_weights + width * c->classes, c->classes * sizeof *scores);
    for (size_t j = 0; j < width; j++)
        for (size_t k = 0; k < c->classes; k++) scores[k] += features[j] * c->output_weights[j * c->classes + k];
}

int w2v_scores(float *scores, const w2v_classifier *c) {
    w2v_sweep sweep = c->first;
    const size_t B = sweep.batch->count, T = sweep.batch->tokens, H = sweep.hidden, width = c->directions * H;
    const size_t stride = w2v_gate_stride(sweep.cell, H), integer_cells = stride * w2v_integer_height(H);
    float *const rows = sweep.workspace + sweep_workspace(c); /* (2, T, width): layers take turns */
    float *const state = rows + 2 * T * width, *const pooled = state + 2 * B * H;

    sweep.output_stride = width;
    for (size_t layer = 0; layer < c->layers; layer++) {
        float *outputs = rows + layer % 2 * T * width;
        for (size_t direction = 0; direction < c->directions; direction++) {
            memset(state, 0, 2 * B * H * sizeof *state);
            sweep.is_reversed = direction == 1;
            if (w2v_sweep_forward(outputs + direction * H, state, &sweep)) return 1;
            sweep.weights += (sweep.dims + H + 2) * stride;
            if (sweep.known_count) sweep.known_terms += sweep.known_count * stride;
            if (sweep.integer_weights) sweep.integer_weights = (const float *)sweep.integer_weights + integer_cells;
        }
        sweep.inputs = outputs, sweep.input_count = T, sweep.dims = width;
        sweep.input_rows = NULL, sweep.known_count = 0;
    }
    const w2v_pooling pooling = {c->pooling, c->directions == 2, width, sweep.batch, (int32_t *)(pooled + B * width)};
    w2v_pool(pooled, sweep.inputs, &pooling);
    for (size_t s = 0; s < B; s++) apply_output_layer(scores + s * c->classes, pooled + s * width, width, c);
    return 0;
}
