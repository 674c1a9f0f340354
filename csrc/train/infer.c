#include "infer.h"

#include <string.h>

#include "../noise.h"
#include "../random.h"

enum {
    DRAWS_AHEAD = 16, /* of negative samples: their rows are fetched meanwhile */
    /* So many tokens with joined inputs meet the same samples, whose rows take longer to load than to multiply.
     * `score_rows` reads that many rows at once. */
    SHARING = 4,
};

typedef struct {
    const w2v_inference *settings;
    const w2v_model *model;
    w2v_context whole, slot; /* for an input, and for the tag's part of it */
    float *tag, *input, *inputs[SHARING];

    /* The tokens that survived this epoch's sub-sampling. */
    int32_t count, *ids;
    float **rows;

    /* The outputs of the last few tokens. The tag takes one step for all, so that no token waits for the one before. */
    size_t output_count, scored;
    float *outputs[W2V_MAX_OUTPUTS], labels[W2V_MAX_OUTPUTS + W2V_PADDING];
    float steps[W2V_MAX_OUTPUTS + W2V_PADDING];
    float rates[W2V_MAX_OUTPUTS + W2V_PADDING], ones[W2V_MAX_OUTPUTS + W2V_PADDING];

    float *samples[DRAWS_AHEAD];
    size_t samples_taken;
    w2v_noise noise;
    uint64_t state;
} document;

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static size_t whole_lines(size_t floats) { return (floats + 15) / 16 * 16; }

size_t w2v_infer_scratch_bytes(const w2v_model *model, size_t tokens) {
    const size_t floats = whole_lines(model->dims) + SHARING * whole_lines(w2v_width(model, W2V_NOISE_WEIGHTS));
    return W2V_CACHE_LINE + floats * sizeof(float) + tokens * (sizeof(float *) + sizeof(int32_t));
}

static inline float *draw_sample(document *d) {
    const w2v_model *model = d->model;
    float *row = model->noise_weights + w2v_draw_noise(&d->noise, model) * d->whole.dims;
    w2v_prefetch_far(row, d->model->dims); /* in a joined row, the processor's own prefetcher does the rest */
    return row;
}

static void subsample(document *d, const int32_t *ids, size_t tokens) {
    const w2v_model *model = d->model;
    d->count = 0;
    for (size_t k = 0; k < tokens; k++) {
        const w2v_lexeme lexeme = model->lexicon[ids[k]];
        const size_t row = lexeme.row < 0 ? 0 : (size_t)lexeme.row;
        d->ids[d->count] = ids[k], d->rows[d->count] = model->vectors + row * model->dims;
        d->count += (lexeme.row >= 0) & (lexeme.keep >= w2v_draw(&d->state) >> 32);
    }
}

/* Makes a token's input, and returns the share of its error that the tag gets. */
static float gather(document *d, int32_t token) {
    const w2v_model *model = d->model;
    const w2v_kernel *kernel = d->settings->kernel;
    for (size_t slot = 0; model->documents == W2V_CONCATENATION && slot < w2v_slots(model); slot++) {
        const int64_t k = token + w2v_offset_in_slot(model, slot);
        const float *word = k < 0 || k >= d->count ? model->vectors + model->null_row * model->dims : d->rows[k];
        memcpy(d->input + slot * model->dims, slot < model->tag_slots ? d->tag : word, model->dims * sizeof(float));
    }
    if (model->documents != W2V_DM) return 1;
    const uint64_t shrink = model->shrink_windows ? w2v_draw(&d->state) : 0;
    const int64_t first = (int64_t)token - (model->left - w2v_below(shrink, model->left));
    const int64_t end = (int64_t)token + 1 + (model->right - w2v_below(shrink, model->right));
    w2v_window context = {first < 0 ? 0 : (int32_t)first, end > d->count ? d->count : (int32_t)end, token, 1};
    const float share = 1 / (float)(context.end - context.first); /* the tag stands in for the centre */
    if (model->cbow_mean) context.scale = share;
    kernel->sum_windows(&d->whole, &d->input, 0, d->rows, &context, 1);
    kernel->scale_rows(&d->whole, &d->input, 1, &context.scale, &d->tag, 1);
    return model->divide_error ? share : 1;
}

static void score(document *d) {
    const w2v_tile tile = {&d->input, NULL, d->outputs + d->scored, 1, d->output_count - d->scored};
    d->settings->kernel->score_tile(&d->whole, d->steps + d->scored, &tile);
    d->scored = d->output_count;
}

/* One step of gradient ascent for the tag. In a joined input it fills every tag's slot. */
static void step(document *d) {
    const w2v_kernel *kernel = d->settings->kernel;
    const size_t n = d->output_count, slots = d->model->documents == W2V_CONCATENATION ? d->model->tag_slots : 1;
    if (!n) return;
    score(d);
    kernel->steps(d->steps, NULL, (w2v_pairs){d->labels, d->ones, d->rates}, n);
    for (size_t slot = 0; slot < slots; slot++) {
        for (size_t j = 0; slot && j < n; j++) d->outputs[j] += d->slot.dims;
        kernel->add_rows(&d->slot, d->tag, d->steps, d->outputs, n);
    }
    d->output_count = d->scored = 0;
}

static inline void add_output(document *d, float *row, float label, float rate) {
    d->outputs[d->output_count] = row, d->labels[d->output_count] = label, d->rates[d->output_count] = rate;
    if (++d->output_count == W2V_MAX_OUTPUTS) step(d);
}

static inline float *take_sample(document *d) {
    float **slot = d->samples + d->samples_taken++ % DRAWS_AHEAD, *row = *slot;
    *slot = draw_sample(d);
    return row;
}

static inline float *target_of(const document *d, int32_t token) {
    return d->model->noise_weights + (size_t)d->model->lexicon[d->ids[token]].row * d->whole.dims;
}

static void add_path(document *d, int32_t token, float rate) {
    const w2v_model *model = d->model;
    const int64_t *starts = model->path_starts + d->ids[token];
    for (int64_t k = starts[0]; k < starts[1]; k++)
        add_output(d, model->tree_weights + model->path_nodes[k] * d->whole.dims, !model->path_bits[k], rate);
}

static void train_token(document *d, int32_t token, float rate) {
    rate *= gather(d, token);
    if (d->model->tree_weights) add_path(d, token, rate);
    if (d->model->negative) {
        float *target = target_of(d, token);
        add_output(d, target, 1, rate);
        for (size_t k = 0; k < d->model->negative; k++) {
            float *sample = take_sample(d);
            if (sample != target) add_output(d, sample, 0, rate);
        }
    }
    score(d);
}

/* Trains up to SHARING tokens with joined inputs: on their paths, their targets, and the samples that they share. */
static void train_joined(document *d, int32_t first, float rate) {
    const w2v_kernel *kernel = d->settings->kernel;
    const size_t m = smaller(SHARING, (size_t)(d->count - first));
    float *targets[SHARING], *samples[W2V_MAX_OUTPUTS];
    for (size_t i = 0; i < m; i++) {
        d->input = d->inputs[i], gather(d, first + (int32_t)i);
        if (d->model->tree_weights) add_path(d, first + (int32_t)i, rate), step(d);
    }
    if (!d->model->negative) return;
    for (size_t i = 0; i < SHARING; i++) targets[i] = target_of(d, first + (int32_t)smaller(i, m - 1));
    kernel->score_rows(&d->whole, d->steps, d->inputs, targets, d->scored = m);
    for (size_t i = 0; i < m; i++) add_output(d, targets[i], 1, rate);
    for (size_t left = d->model->negative, n; left && !*d->settings->stop; left -= n) {
        n = smaller(left, (W2V_MAX_OUTPUTS - d->scored) / m);
        for (size_t j = 0; j < n; j++) samples[j] = take_sample(d);
        kernel->score_tile(&d->whole, d->steps + d->scored, &(w2v_tile){d->inputs, NULL, samples, m, n});
        d->scored += n * m;
        for (size_t j = 0; j < n; j++)
            for (size_t i = 0; i < m; i++) add_output(d, samples[j], 0, samples[j] == targets[i] ? 0 : rate);
        step(d);
    }
}

void w2v_infer(const w2v_inference *inference, float *vector, const int32_t *ids, size_t tokens, uint64_t seed,
               void *scratch) {
    const w2v_model *model = inference->model;
    const size_t dims = model->dims, width = w2v_width(model, W2V_NOISE_WEIGHTS);
    document d = {.settings = inference, .model = model, .state = w2v_draw(&seed)};
    d.noise.seed = w2v_draw(&seed);
    d.whole.dims = width, d.slot.dims = dims, d.whole.blas = d.slot.blas = inference->blas;
    d.tag = (float *)(((uintptr_t)scratch / W2V_CACHE_LINE + 1) * W2V_CACHE_LINE);
    for (size_t i = 0; i < SHARING; i++) d.inputs[i] = d.tag + whole_lines(dims) + i * whole_lines(width);
    d.input = model->documents == W2V_DBOW ? d.tag : d.inputs[0];
    d.rows = (float **)(d.inputs[SHARING - 1] + whole_lines(width)), d.ids = (int32_t *)(d.rows + tokens);
    for (size_t j = 0; j < W2V_MAX_OUTPUTS; j++) d.ones[j] = 1;
    for (size_t k = 0; model->negative && k < DRAWS_AHEAD; k++) d.samples[k] = draw_sample(&d);

    for (size_t c = 0; c < dims; c++) d.tag[c] = ((float)(w2v_draw(&seed) >> 40) / (1 << 24) - 0.5f) / (float)dims;
    const int is_joined = model->documents == W2V_CONCATENATION;
    const uint64_t falls = inference->epochs > 1 ? inference->epochs - 1 : 1;
    const double fall = (inference->first_rate - inference->last_rate) / (double)falls;
    for (uint64_t epoch = 0; epoch < inference->epochs && !*inference->stop; epoch++) {
        subsample(&d, ids, tokens);
        const float rate = (float)(inference->first_rate - fall * (double)epoch);
        for (int32_t token = 0; token < d.count && !*inference->stop; token += is_joined ? SHARING : 1)
            if (is_joined) train_joined(&d, token, rate);
            else train_token(&d, token, rate);
        step(&d);
    }
    memcpy(vector, d.tag, dims * sizeof(float));
}
