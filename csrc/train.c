#include "train.h"

#include "noise.h"
#include "rows.h"

enum {
    WORDS_AHEAD = 3, /* how many targets before its use a row is prefetched */
    PAGES_AHEAD = 16,
    CACHED_LEVELS = 8, /* the top of the tree is always in the cache */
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

    w2v_noise noise;
    uint64_t window_state;
    size_t until_merge;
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
                     .hot_count = shared ? trainer->hot_rows : 0, .stride = row_bytes / sizeof(float)};
    rows.own = carve(cursor, rows.hot_count * row_bytes);
    rows.base = carve(cursor, rows.hot_count * row_bytes);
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
    w->noise = (w2v_noise){.table = trainer->noise, .words = (uint32_t)model->words, .rows = &w->noise_rows,
                           .pool_size = w2v_noise_pool_size(model->negative)};
    w->noise.pool = carve(&cursor, w->noise.pool_size * sizeof *w->noise.pool);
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
    const int64_t tokens = sentences->ends[sentences->count - 1];
    for (size_t s = 0; s < sentences->count; s++) {
        for (; token < sentences->ends[s]; token++) {
            w2v_prefetch_to_read(lexicon + sentences->ids[token + 32 < tokens ? token + 32 : token]);
            const w2v_lexeme lexeme = lexicon[sentences->ids[token]];
            w->words[kept] = lexeme.row;
            kept += (lexeme.row >= 0) & (lexeme.keep >= w2v_draw(&state) >> 32);
        }
        w->ends[s] = kept;
    }
    return kept;
}

/* Lists the output rows that predict `target`, with their labels, and returns how many there are. */
static inline size_t gather_outputs(worker *w, size_t target) {
    const w2v_model *model = w->trainer->model;
    size_t n = 0;
    if (model->tree_weights) {
        const w2v_rows tree = w->tree_rows;
        for (int64_t k = model->path_starts[target], end = model->path_starts[target + 1]; k < end; k++, n++) {
            w->outputs[n] = w2v_row(&tree, model->path_nodes[k]);
            w->labels[n] = (float)(1 - model->path_bits[k]);
        }
        if (model->negative) memset(w->labels + n + 1, 0, model->negative * sizeof(float));
    }
    if (model->negative) {
        w->outputs[n] = w2v_row(&w->noise_rows, target);
        w->labels[n] = 1;
        n += 1 + w2v_take_noise(w->outputs + n + 1, &w->noise, w->outputs[n], model->negative);
    }
    return n;
}

/* Merging the rows of every k-th block merges each row about once in k uses, with nothing to count. */
static inline void merge_if_due(worker *w, float *const *inputs, size_t m, size_t n) {
    if (++w->until_merge < w->trainer->merge_after || !w->trainer->hot_rows) return;
    w->until_merge = 0;
    w2v_merge_listed(&w->vectors, inputs, m);
    w2v_merge_listed(&w->noise_rows, w->outputs, n);
    w2v_merge_listed(&w->tree_rows, w->outputs, n);
}

/* Lists the rows of the words first..last-1 other than the centre, and returns how many there are. */
static inline size_t gather_context(worker *w, size_t first, size_t centre, size_t last, float scale) {
    const float *locks = w->trainer->model->locks;
    const size_t m = last - first - 1;
    for (size_t i = 0; i < m; i++) {
        const size_t word = (size_t)w->words[first + i + (first + i >= centre)];
        w->context[i] = w2v_row(&w->vectors, word);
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
        merge_if_due(w, w->block.inputs, w->block.m, n);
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
    merge_if_due(w, w->context, m, n);
}

static inline void prefetch_words(const worker *w, size_t centre, size_t word_count) {
    const w2v_model *model = w->trainer->model;
    if (centre % PAGES_AHEAD == 0) {
        for (size_t k = centre + PAGES_AHEAD; k < smaller(centre + 2 * PAGES_AHEAD, word_count); k++) {
            w2v_prefetch_page(w2v_row(&w->vectors, (size_t)w->words[k]));
            if (model->negative) w2v_prefetch_page(w2v_row(&w->noise_rows, (size_t)w->words[k]));
        }
    }
    const size_t entering = (size_t)w->words[smaller(centre + model->right + WORDS_AHEAD, word_count - 1)];
    const size_t target = (size_t)w->words[smaller(centre + WORDS_AHEAD, word_count - 1)];
    w2v_prefetch_row(w2v_row(&w->vectors, entering), model->dims);
    if (model->negative) w2v_prefetch_row(w2v_row(&w->noise_rows, target), model->dims);
    if (model->tree_weights) {
        /* Each step of this chain of look-ups would miss the cache, so each is started one target earlier. */
        const size_t next = (size_t)w->words[smaller(centre + WORDS_AHEAD + 1, word_count - 1)];
        w2v_prefetch_to_read(model->path_starts + w->words[smaller(centre + WORDS_AHEAD + 2, word_count - 1)]);
        w2v_prefetch_to_read(model->path_nodes + model->path_starts[next]);
        w2v_prefetch_to_read(model->path_nodes + model->path_starts[next + 1]);
        w2v_prefetch_to_read(model->path_bits + model->path_starts[next]);
        for (int64_t k = model->path_starts[target] + CACHED_LEVELS; k < model->path_starts[target + 1]; k++)
            w2v_prefetch_row(w2v_row(&w->tree_rows, model->path_nodes[k]), model->dims);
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
    w.noise.state = w2v_draw(&seed);
    if (trainer->model->negative) w2v_fill_noise(&w.noise);
    memset(w.labels, 0, (1 + trainer->model->negative) * sizeof(float)); /* only a tree path overwrites these */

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
