#include "train.h"

#include "rows.h"

enum {
    NOISE_RUN = 256,  /* noise words drawn at a time, so that their table look-ups overlap */
    NOISE_AHEAD = 10, /* how many draws before its use a noise word's row is prefetched */
    WORDS_AHEAD = 2,  /* the same for the words of the text */
    SHARED_NOISE = 2 * W2V_MAX_INPUTS, /* at most this many context words meet the same noise words */
};

typedef struct {
    const w2v_trainer *trainer;
    w2v_rows vectors, noise_rows, tree_rows;
    w2v_block block;

    int32_t *words; /* the rows of the tokens that survived sub-sampling */
    size_t *ends;   /* where each sentence ends in `words` */

    float **context, *locks;
    float **outputs, *labels;
    float *hidden, *error; /* CBOW's input row and its gradient */

    uint64_t window_state, noise_state;
    uint32_t noise[NOISE_RUN + NOISE_AHEAD];
    size_t next_noise;
} worker;

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t whole_lines(size_t bytes) { return (bytes + W2V_CACHE_LINE - 1) / W2V_CACHE_LINE * W2V_CACHE_LINE; }

static void *carve(uintptr_t *cursor, size_t bytes) {
    void *start = (void *)*cursor;
    *cursor += whole_lines(bytes);
    return start;
}

static w2v_rows carve_rows(uintptr_t *cursor, const w2v_trainer *trainer, float *shared, size_t first_hot) {
    const size_t dims = trainer->model->dims, row_bytes = whole_lines(dims * sizeof(float));
    w2v_rows rows = {.kernel = trainer->kernel, .shared = shared, .dims = dims, .first_hot = first_hot,
                     .hot_count = shared ? trainer->hot_rows : 0, .stride = row_bytes / sizeof(float),
                     .merge_after = trainer->merge_after};
    rows.own = carve(cursor, rows.hot_count * row_bytes);
    rows.base = carve(cursor, rows.hot_count * row_bytes);
    rows.uses = carve(cursor, (rows.hot_count + 1) * sizeof *rows.uses);
    return rows;
}

/* Points the worker's arrays into the scratch memory at `cursor`, and returns where they end. */
static uintptr_t lay_out(worker *w, const w2v_trainer *trainer, size_t tokens, size_t sentences, uintptr_t cursor) {
    const w2v_model *model = trainer->model;
    const size_t context = smaller((size_t)model->left + model->right, tokens) + 1;
    const size_t outputs = trainer->longest_path + 2 + model->negative;
    cursor = whole_lines(cursor);
    w->vectors = carve_rows(&cursor, trainer, model->vectors, 0);
    w->noise_rows = carve_rows(&cursor, trainer, model->noise_weights, 0);
    w->tree_rows = carve_rows(&cursor, trainer, model->tree_weights, trainer->first_hot_node);
    w->words = carve(&cursor, (tokens + 1) * sizeof *w->words);
    w->ends = carve(&cursor, sentences * sizeof *w->ends);
    w->context = carve(&cursor, context * sizeof *w->context);
    w->locks = carve(&cursor, context * sizeof *w->locks);
    w->outputs = carve(&cursor, outputs * sizeof *w->outputs);
    w->labels = carve(&cursor, outputs * sizeof *w->labels);
    w->hidden = carve(&cursor, model->dims * sizeof(float));
    w->error = carve(&cursor, model->dims * sizeof(float));
    w->block.scratch = carve(&cursor, trainer->blas ? w2v_block_scratch(model->dims) * sizeof(float) : 0);
    return cursor;
}

size_t w2v_train_scratch_bytes(const w2v_trainer *trainer, size_t tokens, size_t sentences) {
    worker w;
    return lay_out(&w, trainer, tokens, sentences, 0) + W2V_CACHE_LINE;
}

static size_t subsample(worker *w, const w2v_sentences *sentences, uint64_t state) {
    const w2v_lexeme *lexicon = w->trainer->model->lexicon;
    size_t kept = 0;
    int64_t token = 0;
    for (size_t s = 0; s < sentences->count; s++) {
        for (; token < sentences->ends[s]; token++) {
            const w2v_lexeme lexeme = lexicon[sentences->ids[token]];
            w->words[kept] = lexeme.row;
            kept += (lexeme.row >= 0) & (lexeme.keep >= w2v_draw(&state) >> 32);
        }
        w->ends[s] = kept;
    }
    return kept;
}

static void draw_noise(worker *w, size_t first) {
    const w2v_alias *table = w->trainer->noise;
    const uint32_t words = (uint32_t)w->trainer->model->words;
    uint64_t state = w->noise_state;
    for (size_t k = first; k < NOISE_RUN + NOISE_AHEAD; k++) w->noise[k] = w2v_draw_alias(table, words, &state);
    w->noise_state = state;
    w->next_noise = 0;
}

static inline size_t next_noise_word(worker *w) {
    if (w->next_noise == NOISE_RUN) {
        memcpy(w->noise, w->noise + NOISE_RUN, NOISE_AHEAD * sizeof *w->noise);
        draw_noise(w, NOISE_AHEAD);
    }
    w2v_prefetch_row(&w->noise_rows, w->noise[w->next_noise + NOISE_AHEAD]);
    return w->noise[w->next_noise++];
}

/* Lists the output rows that predict `target`, with their labels, and returns how many there are. */
static inline size_t gather_outputs(worker *w, size_t target) {
    const w2v_model *model = w->trainer->model;
    size_t n = 0;
    if (model->tree_weights) {
        for (int64_t k = model->path_starts[target]; k < model->path_starts[target + 1]; k++) {
            w->outputs[n] = w2v_use_row(&w->tree_rows, model->path_nodes[k]);
            w->labels[n++] = (float)(1 - model->path_bits[k]);
        }
    }
    if (model->negative) {
        w->outputs[n] = w2v_use_row(&w->noise_rows, target);
        w->labels[n++] = 1;
        for (size_t k = 0; k < model->negative; k++) {
            const size_t noise = next_noise_word(w);
            if (noise == target) continue;
            w->outputs[n] = w2v_use_row(&w->noise_rows, noise);
            w->labels[n++] = 0;
        }
    }
    return n;
}

/* Lists the rows of the words first..last-1 other than the centre, and returns how many there are. */
static inline size_t gather_context(worker *w, size_t first, size_t centre, size_t last, float scale) {
    const float *locks = w->trainer->model->locks;
    const size_t m = last - first - 1;
    for (size_t i = 0; i < m; i++) {
        const size_t word = (size_t)w->words[first + i + (first + i >= centre)];
        w->context[i] = w2v_use_row(&w->vectors, word);
        w->locks[i] = locks ? scale * locks[word] : scale;
    }
    return m;
}

static inline void step_through_outputs(worker *w, size_t n) {
    for (size_t first = 0; first < n; first += W2V_MAX_OUTPUTS) {
        w->block.outputs = w->outputs + first;
        w->block.labels = w->labels + first;
        w->block.n = smaller(n - first, W2V_MAX_OUTPUTS);
        w->trainer->kernel->step(&w->block);
    }
}

static inline void train_skip_gram(worker *w, size_t first, size_t centre, size_t last) {
    const size_t m = gather_context(w, first, centre, last, 1);
    size_t n = 0;
    for (size_t done = 0; done < m && !*w->trainer->stop; done += W2V_MAX_INPUTS) {
        if (done % SHARED_NOISE == 0) n = gather_outputs(w, (size_t)w->words[centre]);
        w->block.m = smaller(m - done, W2V_MAX_INPUTS);
        w->block.inputs = w->block.errors = w->context + done;
        w->block.scales = w->locks + done;
        step_through_outputs(w, n);
    }
}

static inline void train_cbow(worker *w, size_t first, size_t centre, size_t last) {
    static const float whole = 1;
    const w2v_model *model = w->trainer->model;
    const w2v_kernel *kernel = w->trainer->kernel;
    const float share = 1.0f / (float)(last - first - 1);
    const size_t m = gather_context(w, first, centre, last, model->divide_error ? share : 1);
    const size_t n = gather_outputs(w, (size_t)w->words[centre]);
    kernel->sum_rows(w->hidden, w->context, model->cbow_mean ? share : 1, m, model->dims);
    memset(w->error, 0, model->dims * sizeof(float));
    w->block.m = 1;
    w->block.inputs = &w->hidden;
    w->block.errors = &w->error;
    w->block.scales = &whole;
    step_through_outputs(w, n);
    kernel->add_to_rows(w->context, w->error, w->locks, m, model->dims);
}

static inline void prefetch_words(const worker *w, size_t centre, size_t word_count) {
    const w2v_model *model = w->trainer->model;
    const size_t target = (size_t)w->words[smaller(centre + WORDS_AHEAD, word_count - 1)];
    w2v_prefetch_row(&w->vectors, (size_t)w->words[smaller(centre + model->right + WORDS_AHEAD, word_count - 1)]);
    if (model->negative) w2v_prefetch_row(&w->noise_rows, target);
    if (model->tree_weights) {
        for (int64_t k = model->path_starts[target]; k < model->path_starts[target + 1]; k++)
            if (model->path_nodes[k] < w->trainer->first_hot_node) w2v_prefetch_row(&w->tree_rows, model->path_nodes[k]);
    }
}

static void train_sentence(worker *w, size_t start, size_t end, size_t word_count) {
    const w2v_model *model = w->trainer->model;
    for (size_t centre = start; centre < end && !*w->trainer->stop; centre++) {
        /* One draw shrinks both sides, each by a uniform share of its own size. */
        const uint64_t shrink = model->shrink_windows ? w2v_draw(&w->window_state) : 0;
        const size_t first = centre - smaller(model->left - w2v_below(shrink, model->left), centre - start);
        const size_t last = smaller(centre + 1 + (model->right - w2v_below(shrink, model->right)), end);
        prefetch_words(w, centre, word_count);
        if (last - first < 2) continue;
        if (model->skip_gram) train_skip_gram(w, first, centre, last);
        else train_cbow(w, first, centre, last);
    }
}

w2v_result w2v_train(const w2v_trainer *trainer, const w2v_sentences *sentences, uint64_t seed, void *scratch) {
    w2v_result result = {0, 0};
    if (sentences->count == 0) return result;

    worker w = {.trainer = trainer};
    lay_out(&w, trainer, (size_t)sentences->ends[sentences->count - 1], sentences->count, (uintptr_t)scratch);
    w.block.dims = trainer->model->dims;
    w.block.blas = trainer->blas;
    w.block.loss = trainer->compute_loss ? &result.loss : NULL;
    const size_t word_count = subsample(&w, sentences, w2v_draw(&seed));
    w.window_state = w2v_draw(&seed);
    w.noise_state = w2v_draw(&seed);
    if (trainer->model->negative) draw_noise(&w, 0);

    w2v_rows *const matrices[] = {&w.vectors, &w.noise_rows, &w.tree_rows};
    for (int k = 0; k < 3; k++) w2v_open_rows(matrices[k]);
    for (size_t s = 0; s < sentences->count; s++) {
        w.block.rate = sentences->rates[s];
        train_sentence(&w, s ? w.ends[s - 1] : 0, w.ends[s], word_count);
    }
    for (int k = 0; k < 3; k++) w2v_close_rows(matrices[k]);
    result.trained_words = (int64_t)word_count;
    return result;
}
