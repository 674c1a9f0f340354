#include "train.h"

#include "worker.h"

enum {
    WORDS_AHEAD = 2,                   /* how many targets before its use a row is prefetched */
    CACHED_LEVELS = 8,                 /* the top of the tree is always in the cache */
    SHARED_NOISE = 2 * W2V_MAX_INPUTS, /* at most this many context words meet the same noise words */
};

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
            w->ids[kept] = sentences->ids[token];
            kept += (lexeme.row >= 0) & (lexeme.keep >= w2v_draw(&state) >> 32);
        }
        w->ends[s] = kept;
    }
    return kept;
}

/* Lists the output rows that predict the centre word, with their labels. */
static inline void gather_outputs(worker *w, stream *s) {
    const w2v_model *model = w->trainer->model;
    const size_t target = (size_t)w->words[s->centre];
    size_t n = 0;
    if (model->tree_weights) {
        const w2v_rows tree = w->tree_rows;
        const int64_t *path = model->path_starts + w->ids[s->centre];
        for (int64_t k = path[0]; k < path[1]; k++, n++) {
            s->outputs[n] = w2v_row(&tree, model->path_nodes[k]);
            s->labels[n] = (float)(1 - model->path_bits[k]);
        }
        if (model->negative) memset(s->labels + n + 1, 0, model->negative * sizeof(float));
    }
    if (model->negative) {
        s->outputs[n] = w2v_row(&w->noise_rows, target);
        s->labels[n] = 1;
        n += 1 + w2v_take_noise(s->outputs + n + 1, &w->noise, s->outputs[n]);
    }
    s->output_count = n;
}

/* Draws the centre word's window, and lists the other rows in it. */
static inline void gather_context(worker *w, stream *s, size_t left, size_t right) {
    const w2v_model *model = w->trainer->model;
    const size_t centre = s->centre;
    while (w->ends[s->sentence] <= centre) s->sentence++;
    const size_t start = s->sentence ? w->ends[s->sentence - 1] : 0;

    const size_t first = centre - smaller(left, centre - start);
    const size_t m = smaller(centre + right, w->ends[s->sentence] - 1) - first;
    /* Copying more than is needed saves a branch that cannot be predicted. */
    for (size_t i = 0; i <= m; i += COPIED_AT_ONCE)
        memcpy(s->context + i, w->inputs + first + i, COPIED_AT_ONCE * sizeof *s->context);
    s->context[centre - first] = w->inputs[first + m]; /* the last word takes the centre's place */
    s->context_count = m;
    s->context_done = 0;

    const int divides = model->divide_error && !model->skip_gram;
    for (size_t i = 0; (model->locks || divides) && i < m; i++) {
        const size_t word = (size_t)w->ids[first + (first + i == centre ? m : i)];
        s->scales[i] = (model->locks ? model->locks[word] : 1) / (divides ? (float)m : 1);
    }
}

static inline void prefetch_words(const worker *w, size_t centre) {
    const w2v_model *model = w->trainer->model;
    const size_t last = w->word_count - 1, target = (size_t)w->words[smaller(centre + WORDS_AHEAD, last)];
    w2v_prefetch_row(w->inputs[smaller(centre + model->right + WORDS_AHEAD, last)], model->dims);
    if (model->negative) w2v_prefetch_row(w2v_row(&w->noise_rows, target), model->dims);
    if (model->tree_weights) {
        /* Each step of this chain of look-ups would miss the cache, so each is started one target earlier. */
        const size_t next = (size_t)w->ids[smaller(centre + WORDS_AHEAD + 1, last)];
        w2v_prefetch_to_read(model->path_starts + w->ids[smaller(centre + WORDS_AHEAD + 2, last)]);
        w2v_prefetch_to_read(model->path_nodes + model->path_starts[next]);
        w2v_prefetch_to_read(model->path_nodes + model->path_starts[next + 1]);
        w2v_prefetch_to_read(model->path_bits + model->path_starts[next]);
        const int64_t *path = model->path_starts + w->ids[smaller(centre + WORDS_AHEAD, last)];
        for (int64_t k = path[0] + CACHED_LEVELS; k < path[1]; k++)
            w2v_prefetch_row(w2v_row(&w->tree_rows, model->path_nodes[k]), model->dims);
    }
}

/* Merging the rows of every k-th step merges each row about once in k uses, with nothing to count. */
static inline void merge_if_due(worker *w) {
    if (++w->until_merge < w->trainer->merge_after || !w->trainer->hot_rows) return;
    w->until_merge = 0;
    for (size_t k = 0; k < w->step.count; k++) {
        const w2v_block *block = w->step.blocks[k];
        w2v_merge_listed(&w->vectors, block->errors, block->error_count);
        w2v_merge_listed(&w->noise_rows, block->outputs, block->n);
        w2v_merge_listed(&w->tree_rows, block->outputs, block->n);
    }
}

/* Chooses the inputs of the stream's next block. */
static inline void take_inputs(worker *w, stream *s) {
    const w2v_model *model = w->trainer->model;
    w2v_block *block = &s->block;
    if (s->context_done % SHARED_NOISE == 0) gather_outputs(w, s);
    s->outputs_done = 0;
    block->rate = w->rates[s->sentence];
    block->errors = s->context + s->context_done;
    block->scales = s->scales + s->context_done;
    if (model->skip_gram) {
        block->inputs = block->errors;
        block->m = block->error_count = smaller(s->context_count - s->context_done, W2V_MAX_INPUTS);
    } else {
        block->inputs = &s->hidden;
        block->m = 1;
        block->error_count = s->context_count;
        const float scale = model->cbow_mean ? 1.0f / (float)s->context_count : 1;
        w->trainer->kernel->sum_rows(s->hidden, s->context, scale, s->context_count, model->dims);
    }
    s->context_done += block->error_count;
}

/* Adds the stream's next block to the step, and says whether its centre word has more. */
static inline int add_block(worker *w, stream *s) {
    if (s->outputs_done == s->output_count) {
        if (s->context_done == s->context_count) return 0;
        take_inputs(w, s);
    }
    w2v_block *block = w->step.blocks[w->step.count++] = &s->block;
    block->outputs = s->outputs + s->outputs_done;
    block->labels = s->labels + s->outputs_done;
    block->n = smaller(s->output_count - s->outputs_done, W2V_MAX_OUTPUTS);
    s->outputs_done += block->n;
    return (s->outputs_done < s->output_count) | (s->context_done < s->context_count);
}

static void train_streams(worker *w) {
    const w2v_model *model = w->trainer->model;
    /* A tree's blocks are long enough to keep a core busy, and they all meet at the root. */
    const size_t count = model->tree_weights ? 1 : W2V_MAX_BLOCKS, stretch = (w->word_count + count - 1) / count;
    for (stream *s = w->streams; s < w->streams + count; s++) {
        memset(s->labels, 0, (w->trainer->longest_path + 2 + model->negative + W2V_LABEL_SLACK) * sizeof(float));
        for (size_t i = 0; i < smaller((size_t)model->left + model->right, w->word_count); i++) s->scales[i] = 1;
    }
    for (size_t place = 0; place < stretch && !*w->trainer->stop; place++) {
        /* One draw shrinks both sides, each by a uniform share of its own size. The streams share it, so
         * that their blocks have the same shape, and the kernel's branches are predicted. */
        const uint64_t shrink = model->shrink_windows ? w2v_draw(&w->window_state) : 0;
        const size_t left = model->left - w2v_below(shrink, model->left);
        const size_t right = model->right - w2v_below(shrink, model->right);
        for (size_t k = 0; k < count && k * stretch + place < w->word_count; k++) {
            w->streams[k].centre = k * stretch + place;
            prefetch_words(w, w->streams[k].centre);
            gather_context(w, w->streams + k, left, right);
        }
        for (int more = 1; more && !*w->trainer->stop;) {
            more = 0;
            w->step.count = 0;
            for (stream *s = w->streams; s < w->streams + count; s++) more |= add_block(w, s);
            w->trainer->kernel->step(&w->step);
            merge_if_due(w);
        }
    }
}

w2v_result w2v_train(const w2v_trainer *trainer, const w2v_sentences *sentences, uint64_t seed, void *scratch) {
    w2v_result result = {0, 0};
    if (sentences->count == 0) return result;

    worker w = {.trainer = trainer, .rates = sentences->rates};
    lay_out(&w, trainer, (size_t)sentences->ends[sentences->count - 1], sentences->count, (uintptr_t)scratch);
    w.step.dims = trainer->model->dims;
    w.step.blas = trainer->blas;
    w.step.loss = trainer->compute_loss ? &result.loss : NULL;
    w.word_count = subsample(&w, sentences, w2v_draw(&seed));
    for (size_t k = 0; k < w.word_count; k++) w.inputs[k] = w2v_row(&w.vectors, (size_t)w.words[k]);
    w.window_state = w2v_draw(&seed);
    w.noise.state = w2v_draw(&seed);
    if (trainer->model->negative) w2v_fill_noise(&w.noise);

    w2v_rows *const matrices[] = {&w.vectors, &w.noise_rows, &w.tree_rows};
    for (int k = 0; k < 3; k++) w2v_open_rows(matrices[k]);
    train_streams(&w);
    for (int k = 0; k < 3; k++) w2v_close_rows(matrices[k]);
    result.trained_words = (int64_t)w.word_count;
    return result;
}
