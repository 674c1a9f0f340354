#include "infer.h"

#include "inputs.h"
#include "noise.h"

enum {
    DRAWS_AHEAD = 16, /* of negative samples: their rows are fetched meanwhile */
    SHARING = 4, /* tokens with joined inputs meet the same samples, whose rows take longer to load than to multiply */
};

typedef struct {
    const w2v_model *model;
    const volatile int *stop;
    arithmetic whole, slot; /* for an input, and for the tag's part of it */
    tokens text;            /* those that survived this epoch's sub-sampling */
    w2v_rows vectors, tags; /* The fresh tag is the only row of `tags`. */
    float *input, **inputs;

    /* The outputs of the last few tokens. The tag takes one step for all, so that no token waits for the one before. */
    size_t output_count, scored;
    float *outputs[W2V_MAX_OUTPUTS], labels[W2V_MAX_OUTPUTS + W2V_PADDING], rates[W2V_MAX_OUTPUTS + W2V_PADDING];

    w2v_noise noise;
    uint64_t state; /* of the random stream for sub-sampling and windows */
} document;

static void lay_out(document *d, arena *memory, size_t ids) {
    d->tags.shared = carve(memory, d->model->dims * sizeof(float));
    d->inputs = carve_rows(memory, SHARING, w2v_width(d->model, W2V_NOISE_WEIGHTS));
    d->text = carve_tokens(memory, ids, 1);
}

size_t w2v_infer_scratch_bytes(const w2v_model *model, size_t ids) {
    document d = {model};
    arena memory = open_arena(NULL);
    lay_out(&d, &memory, ids);
    return measured_bytes(memory);
}

static inline float *noise_row(const document *d, size_t word) {
    return d->model->noise_weights + word * d->whole.context.dims;
}

/* In a joined row, the processor's own prefetcher does the rest. */
static inline void draw_sample(document *d) {
    w2v_prefetch_far(noise_row(d, w2v_draw_noise(&d->noise, d->model)), d->model->dims);
}

static inline float *take_sample(document *d) {
    draw_sample(d);
    return noise_row(d, w2v_take_noise(&d->noise));
}

/* Makes a token's input, and returns the share of its error that the tag gets. In DBOW the input is the tag itself. */
static inline float gather(document *d, int32_t token) {
    static const int32_t only_tag = 0;
    const source text = {&d->slot, d->model, &d->text, &d->vectors, &d->tags};
    piece p = {.at = token, .length = 1, .end = (int32_t)d->text.count, .tags = &only_tag, .tag_count = 1};
    p.tag_factors = d->whole.ones;
    if (d->model->documents == W2V_CONCATENATION) gather_slots(&text, &p, d->input);
    if (d->model->documents != W2V_DM) return 1;
    float size;
    draw_window(&p, d->model, &d->state);
    gather_contexts(&text, &p, &d->input, &size);
    return d->model->divide_error ? 1 / size : 1;
}

static void score(document *d) {
    const w2v_tile tile = {&d->input, NULL, d->outputs + d->scored, 1, d->output_count - d->scored};
    d->whole.kernel->score_tile(&d->whole.context, d->whole.steps + d->scored, &tile);
    d->scored = d->output_count;
}

/* One step of gradient ascent for the tag. In a joined input it fills every tag's slot. */
static void step_tag(document *d) {
    const size_t n = d->output_count, slots = d->model->documents == W2V_CONCATENATION ? d->model->tag_slots : 1;
    if (!n) return;
    score(d);
    d->whole.kernel->steps(d->whole.steps, NULL, (w2v_pairs){d->labels, d->whole.ones, d->rates}, n);
    for (size_t slot = 0; slot < slots; slot++) {
        for (size_t j = 0; slot && j < n; j++) d->outputs[j] += d->model->dims;
        step_row(&d->slot, d->tags.shared, d->whole.steps, d->outputs, n);
    }
    d->output_count = d->scored = 0;
}

static inline void add_output(document *d, float *row, float label, float rate) {
    d->outputs[d->output_count] = row, d->labels[d->output_count] = label, d->rates[d->output_count] = rate;
    if (++d->output_count == W2V_MAX_OUTPUTS) step_tag(d);
}

static void add_path(document *d, int32_t token, float rate) {
    const w2v_model *model = d->model;
    const int64_t *starts = model->path_starts + d->text.ids[token];
    for (int64_t k = starts[0]; k < starts[1]; k++)
        add_output(d, model->tree_weights + model->path_nodes[k] * d->whole.context.dims, !model->path_bits[k], rate);
}

static void train_token(document *d, int32_t token, float rate) {
    rate *= gather(d, token);
    if (d->model->tree_weights) add_path(d, token, rate);
    if (d->model->negative) {
        float *target = noise_row(d, (size_t)d->text.words[token]);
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
    const w2v_kernel *kernel = d->whole.kernel;
    const size_t m = smaller(SHARING, d->text.count - (size_t)first);
    float *targets[SHARING], *samples[W2V_MAX_OUTPUTS];
    for (size_t i = 0; i < m; i++) {
        d->input = d->inputs[i], gather(d, first + (int32_t)i);
        if (d->model->tree_weights) add_path(d, first + (int32_t)i, rate), step_tag(d);
    }
    if (!d->model->negative) return;
    const int32_t *words = d->text.words + first;
    for (size_t i = 0; i < m; i++) targets[i] = noise_row(d, (size_t)words[i]);
    kernel->score_tile(&d->whole.context, d->whole.steps, &(w2v_tile){d->inputs, .m = m, .centres = targets});
    d->scored = m;
    for (size_t i = 0; i < m; i++) add_output(d, targets[i], 1, rate);
    for (size_t left = d->model->negative, n; left && !*d->stop; left -= n) {
        n = smaller(left, (W2V_MAX_OUTPUTS - d->scored) / m);
        for (size_t j = 0; j < n; j++) samples[j] = take_sample(d);
        const w2v_tile tile = {d->inputs, NULL, samples, m, n};
        kernel->score_tile(&d->whole.context, d->whole.steps + d->scored, &tile);
        d->scored += n * m;
        for (size_t j = 0; j < n; j++)
            for (size_t i = 0; i < m; i++) add_output(d, samples[j], 0, samples[j] == targets[i] ? 0 : rate);
        step_tag(d);
    }
}

void w2v_infer(const w2v_inference *inference, float *vector, const int32_t *ids, size_t count, float factor,
               uint64_t seed, void *scratch) {
    const w2v_model *model = inference->model;
    const size_t dims = model->dims;
    document d = {model, inference->stop, .vectors = {model->vectors, dims}, .state = w2v_draw(&seed)};
    arena memory = open_arena(scratch);
    lay_out(&d, &memory, count);
    set_up(&d.whole, inference->kernel, inference->blas, w2v_width(model, W2V_NOISE_WEIGHTS));
    set_up(&d.slot, inference->kernel, inference->blas, dims);
    float *tag = d.tags.shared;
    d.input = model->documents == W2V_DBOW ? tag : d.inputs[0];
    const uint64_t noise_seed = w2v_draw(&seed);
    if (model->negative) w2v_start_noise(&d.noise, model, noise_seed, 0);
    for (size_t k = 0; model->negative && k < DRAWS_AHEAD; k++) draw_sample(&d);

    for (size_t c = 0; c < dims; c++) tag[c] = ((float)(w2v_draw(&seed) >> 40) / (1 << 24) - 0.5f) / (float)dims;
    const int is_joined = model->documents == W2V_CONCATENATION;
    const int64_t end = (int64_t)count;
    const uint64_t falls = inference->epochs > 1 ? inference->epochs - 1 : 1;
    const double fall = (inference->first_rate - inference->last_rate) / (double)falls;
    for (uint64_t epoch = 0; epoch < inference->epochs && !*d.stop; epoch++) {
        d.state = subsample(&d.text, model->lexicon, (w2v_sentences){.ids = ids, .ends = &end, .count = 1}, d.state);
        if (model->documents != W2V_DBOW)
            w2v_use_rows(&d.vectors, d.text.input_rows, (const uint32_t *)d.text.words, d.text.count);
        const float rate = factor * (float)(inference->first_rate - fall * (double)epoch);
        for (int32_t token = 0; token < (int32_t)d.text.count && !*d.stop; token += is_joined ? SHARING : 1)
            if (is_joined) train_joined(&d, token, rate);
            else train_token(&d, token, rate);
        step_tag(&d);
    }
    memcpy(vector, tag, dims * sizeof(float));
}
