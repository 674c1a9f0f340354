#include "train.h"

#include "documents.h"
#include "inputs.h"
#include "negative_sampling.h"
#include "subwords.h"
#include "tree.h"

/* Owns the parts of one call. Only this file sees it, and it hands each gather, objective and scatter its own part. */
typedef struct {
    const w2v_trainer *trainer;
    const w2v_model *model;
    arithmetic math;
    w2v_rows matrices[W2V_MATRICES];
    tokens text;
    size_t listed; /* The tokens before this one have their rows in `text`. */
    float **inputs, **errors;
    subwords subwords;
    negative_sampling sampling;
    tree_softmax tree;
    uint64_t state; /* of the random stream for windows */
    int are_merges_due;
} worker;

static w2v_hot_rows hot_rows_of(const w2v_trainer *trainer, size_t matrix) {
    const w2v_model *model = trainer->model;
    if (matrix == W2V_NGRAM_VECTORS) return (w2v_hot_rows){model->buckets, model->hot_ngram_count, model->hot_ngrams};
    if (matrix == W2V_TREE_WEIGHTS) return (w2v_hot_rows){trainer->first_hot_node, trainer->hot_nodes};
    const int is_by_word = matrix == W2V_NOISE_WEIGHTS || (matrix == W2V_VECTORS && !model->ngram_vectors);
    return (w2v_hot_rows){0, is_by_word ? trainer->hot_rows : 0};
}

static w2v_rows carve_matrix(arena *memory, const w2v_trainer *trainer, w2v_replica *replica, size_t matrix) {
    const size_t dims = w2v_width(trainer->model, matrix);
    w2v_rows rows = {w2v_matrix(trainer->model, matrix), dims, w2v_stride(dims), trainer->touched[matrix]};
    if (replica) rows.copies = replica->matrices + matrix;
    else if (rows.shared) rows.hot = hot_rows_of(trainer, matrix);
    rows.hot.own = carve(memory, rows.hot.count * rows.stride * sizeof(float));
    rows.hot.base = carve(memory, rows.hot.count * rows.stride * sizeof(float));
    return rows;
}

static void lay_out(worker *w, arena *memory, w2v_replica *replica, size_t ids, size_t sentences) {
    const w2v_model *model = w->model;
    const size_t covered = smaller(ids, MAX_RUN + (size_t)model->left + model->right); /* by a run's contexts */
    const size_t longest_run = model->documents ? MAX_RUN : smaller(ids, MAX_RUN); /* Each tag may take a token anew. */
    for (size_t m = 0; m < W2V_MATRICES; m++) w->matrices[m] = carve_matrix(memory, w->trainer, replica, m);
    w->text = carve_tokens(memory, ids, sentences);
    w->inputs = carve_rows(memory, longest_run, w2v_width(model, W2V_NOISE_WEIGHTS));
    w->errors = carve_rows(memory, longest_run, w2v_width(model, W2V_NOISE_WEIGHTS));
    if (!model->ngram_vectors) return;
    w->subwords = (subwords){&w->math, model, w->matrices + W2V_VECTORS, w->matrices + W2V_NGRAM_VECTORS};
    carve_subwords(&w->subwords, memory, w->trainer->cached_words, model->skip_gram ? 0 : covered);
}

size_t w2v_train_scratch_bytes(const w2v_trainer *trainer, size_t ids, size_t sentences) {
    worker w = {trainer, trainer->model};
    arena memory = open_arena(NULL);
    lay_out(&w, &memory, NULL, ids, sentences);
    return measured_bytes(memory);
}

/* Lists the rows of the tokens up to `end`, and their factors. */
static void list_rows(worker *w, size_t end) {
    const w2v_model *model = w->model;
    const size_t first = w->listed, count = (w->listed = smaller(end, w->text.count)) - first;
    const uint32_t *ids = (const uint32_t *)w->text.ids + first, *words = (const uint32_t *)w->text.words + first;
    float *input_factors = w->text.input_factors + first, *target_factors = w->text.target_factors + first;
    if (model->documents != W2V_DBOW || model->skip_gram) {
        w2v_use_rows(w->matrices + W2V_VECTORS, w->text.input_rows + first, words, count);
        for (size_t k = 0; k < count; k++) input_factors[k] = factor_of(model->factors, ids[k]);
    }
    if (model->negative) {
        w2v_use_rows(w->matrices + W2V_NOISE_WEIGHTS, w->text.target_rows + first, words, count);
        for (size_t k = 0; k < count; k++) target_factors[k] = factor_of(model->noise_factors, words[k]);
    }
}

static void set_merges_due(worker *w, int are_due) {
    for (size_t m = 0; m < W2V_MATRICES; m++) w->matrices[m].hot.is_due = are_due && w->matrices[m].hot.count;
    w->subwords.cache.is_due = are_due;
    w->are_merges_due = are_due;
}

/* Merging the hot rows of every k-th run merges each row about once in k uses, with nothing to count. */
static inline void plan_merges(worker *w, uint32_t run_number) {
    const int are_due = run_number % w->trainer->merge_after == 0;
    if (are_due != w->are_merges_due) set_merges_due(w, are_due);
}

/* What the arithmetic has left in the queue is needed now. */
static void prefetch_overdue(w2v_context *context) {
    while (w2v_queued(&context->coming, 0)) w2v_prefetch_next(&context->coming, context->dims);
}

/* Trains the outputs on a run whose inputs predict their own tokens, and sets its errors. */
static void predict_centres(worker *w, const tokens *text, const run *r) {
    const w2v_model *model = w->model;
    const int is_only_sampled = model->negative && !model->tree_weights;
    band b;
    make_centred_band(&b, r);
    if (!is_only_sampled) clear_rows(r->errors, (size_t)r->length, w->math.context.dims);
    if (model->tree_weights) train_tree(&w->tree, text, r, &b);
    if (model->negative) train_negatives(&w->sampling, text, r, &b, is_only_sampled);
}

/* All of a band's steps start from the same input, and their variance grows with the square of the rate. So a high rate
 * narrows the bands. The tree has a limit of its own, and n-grams would take too long to gather again. */
static size_t widest_band(const w2v_model *model, float rate) {
    const float rate_of_one_target = 0.1f, ratio = rate_of_one_target / rate;
    if (model->tree_weights || model->ngram_vectors) return WIDEST_BAND;
    return (size_t)fmaxf(fminf(ratio * ratio, WIDEST_BAND), 1);
}

/* Each word predicts its neighbours. All of an input's pairs must meet the same copy of it: to train the row itself
 * loses 0.015 on analogies at 300 dimensions. But without n-grams, its errors go straight to the row. */
static void train_skip_gram(worker *w, const pieces *all, run *r) {
    const w2v_model *model = w->model;
    const size_t first = (size_t)r->first, length = (size_t)r->length;
    band windows, b;
    const size_t size = (size_t)find_windows(&windows, r, all, model, draw_shrink(model, &w->state));
    const size_t widest = widest_band(model, r->highest_rate);
    if (!model->ngram_vectors) r->errors = w->text.input_rows + first, r->factors = w->text.input_factors + first;
    for (size_t done = 0, count; size > 1 && done < size && !*w->trainer->stop; done += count) {
        count = next_part(size - done, widest);
        make_band(&b, r, &windows, (int32_t)done, (int32_t)count);
        if (model->ngram_vectors) {
            gather_subwords(&w->subwords, &w->text, first, length, r->inputs, 1);
            clear_rows(r->errors, length, model->dims);
        } else w->math.kernel->scale_rows(&w->math.context, r->inputs, 0, w->math.ones, r->errors, length);
        if (model->tree_weights) train_tree(&w->tree, &w->text, r, &b);
        else if (model->negative) train_positives(&w->sampling, &w->text, r, &b);
        if (model->negative) train_negatives(&w->sampling, &w->text, r, &b, 0);
        if (model->ngram_vectors) scatter_to_subwords(&w->subwords, &w->text, first, length, r->errors);
        else w2v_merge_hot(w->math.kernel, w->matrices + W2V_VECTORS, r->errors, length);
    }
}

/* Each word is predicted by its neighbours together. */
static void train_cbow(worker *w, pieces *all, run *r) {
    const source words = {&w->math, w->model, &w->text, w->matrices + W2V_VECTORS};
    for (size_t k = 0; k < all->count; k++) draw_window(all->each + k, w->model, &w->state);
    EACH_PIECE(p, all) {
        const int32_t i = p->at - r->first;
        if (w->model->ngram_vectors) gather_subword_contexts(&w->subwords, &w->text, p, r->inputs + i, r->sizes + i);
        else gather_contexts(&words, p, r->inputs + i, r->sizes + i);
    }
    predict_centres(w, &w->text, r);
    float *const *errors = context_errors(&words, r);
    EACH_PIECE(p, all) {
        if (w->model->ngram_vectors) scatter_to_subword_contexts(&w->subwords, &w->text, p, errors);
        else scatter_to_contexts(&words, p, errors);
        errors += p->length;
    }
}

/* Moves on to the next run, and cuts it into a piece of each sentence. `sentence` follows the runs along. */
static void next_run(worker *w, pieces *all, run *r, const float *rates, size_t *sentence) {
    const size_t *ends = w->text.ends;
    uint8_t seen[REPEAT_SLOTS] = {0};
    r->first += r->length;
    const int32_t *words = w->text.words + r->first, most = lesser(MAX_RUN, (int32_t)w->text.count - r->first);
    int32_t length = 0;
    while (length < most && ++seen[(uint32_t)words[length] % REPEAT_SLOTS] <= MAX_REPEATS) length++;
    r->length = length, r->spacing = parts_of((size_t)length, w->trainer->group_size);
    all->count = 0, r->highest_rate = 0;
    for (int32_t i = 0; i < length;) {
        const int32_t at = r->first + i;
        while (ends[*sentence] <= (size_t)at) ++*sentence;
        const int32_t start = (int32_t)(*sentence ? ends[*sentence - 1] : 0), end = (int32_t)ends[*sentence];
        piece p = {start, at, lesser(end - at, length - i), end, .rate = rates[*sentence]};
        for (const int32_t stop = i + p.length; i < stop; i++) r->rates[i] = p.rate;
        if (p.rate > r->highest_rate) r->highest_rate = p.rate;
        all->each[all->count++] = p;
    }
}

/* Queues the rows from token `first` to the end of the run after this one, and returns that end. */
static size_t prefetch_run(worker *w, const run *r, size_t first) {
    const w2v_rows *vectors = w->matrices + W2V_VECTORS, *targets = w->matrices + W2V_NOISE_WEIGHTS;
    const size_t end = smaller((size_t)(r->first + r->length) + MAX_RUN + WIDEST_BAND / 2, w->text.count);
    prefetch_overdue(&w->math.context);
    for (size_t k = first; k < end; k++) {
        const size_t word = (size_t)w->text.words[k];
        enqueue(&w->math, k < w->listed ? w->text.input_rows[k] : w2v_find_row(vectors, word), word);
        if (w->model->negative)
            enqueue(&w->math, k < w->listed ? w->text.target_rows[k] : w2v_find_row(targets, word), word);
    }
    return end;
}

static void train_words(worker *w, const float *rates) {
    const uint32_t widest = w->model->left > w->model->right ? w->model->left : w->model->right;
    run r = {.inputs = w->inputs, .errors = w->errors, .factors = w->math.ones};
    pieces all;
    size_t sentence = 0, prefetched = 0;
    for (uint32_t number = 1; (size_t)(r.first + r.length) < w->text.count && !*w->trainer->stop; number++) {
        next_run(w, &all, &r, rates, &sentence);
        /* A replica copies rows as late as it can, when they have been prefetched. */
        if (w->listed < w->text.count) list_rows(w, (size_t)(r.first + r.length) + widest);
        prefetched = prefetch_run(w, &r, prefetched);
        plan_merges(w, number);
        if (w->model->skip_gram) train_skip_gram(w, &all, &r);
        else train_cbow(w, &all, &r);
    }
}

/* Each run is chosen while the one before is still to be trained, so that its rows can be fetched meanwhile. */
static void train_documents(worker *w, const w2v_sentences *documents) {
    const w2v_model *model = w->model;
    arithmetic slot_math = {0};
    set_up(&slot_math, w->trainer->kernel, w->trainer->blas, model->dims);
    const source text = {model->documents == W2V_CONCATENATION ? &slot_math : &w->math, model, &w->text,
                         w->matrices + W2V_VECTORS, w->matrices + W2V_TAG_VECTORS};
    rotation turns = {documents, smaller(MAX_PIECES, w->trainer->group_size)};
    int32_t ids[MAX_RUN], words[MAX_RUN];
    float *target_rows[MAX_RUN], target_factors[MAX_RUN], *tag_rows[MAX_RUN];
    tokens targets = {.ids = ids, .words = words, .target_rows = target_rows, .target_factors = target_factors};
    float **inputs = model->documents == W2V_DBOW ? tag_rows : w->inputs;
    run r = {.inputs = inputs, .errors = w->errors, .factors = w->math.ones};
    pieces both[2];
    list_rows(w, w->text.count);
    next_pieces(&w->math, &turns, &text, &w->state, both + 1);
    for (uint32_t number = 1; both[number % 2].count && !*w->trainer->stop; number++) {
        prefetch_overdue(&w->math.context);
        next_pieces(&w->math, &turns, &text, &w->state, both + (number + 1) % 2);
        plan_merges(w, number);
        gather_pieces(&text, both + number % 2, &targets, &r);
        predict_centres(w, &targets, &r);
        scatter_to_pieces(&text, both + number % 2, &r);
    }
}

w2v_result w2v_train(const w2v_trainer *trainer, w2v_replica *replica, const w2v_sentences *sentences, uint64_t seed,
                     void *scratch) {
    w2v_result result = {0};
    const w2v_model *model = trainer->model;
    if (replica) w2v_clear_replica(replica, model);
    if (sentences->count == 0) return result;
    worker w = {trainer, model};
    arena memory = open_arena(scratch);
    lay_out(&w, &memory, replica, (size_t)sentences->ends[sentences->count - 1], sentences->count);
    set_up(&w.math, trainer->kernel, trainer->blas, w2v_width(model, W2V_NOISE_WEIGHTS));
    w.math.loss = trainer->compute_loss ? &result.loss : NULL, w.math.near_rows = trainer->near_rows;
    const w2v_rows *targets = w.matrices + W2V_NOISE_WEIGHTS, *nodes = w.matrices + W2V_TREE_WEIGHTS;
    w.sampling = (negative_sampling){&w.math, model, targets, trainer->stop, trainer->sample_weight};
    w.tree = (tree_softmax){&w.math, model, nodes, targets, trainer->stop};

    subsample(&w.text, model->lexicon, *sentences, w2v_draw(&seed));
    result.trained_words = (int64_t)w.text.count;
    if (!replica) list_rows(&w, w.text.count);
    w.state = w2v_draw(&seed);
    if (model->negative) start_sampling(&w.sampling, w2v_draw(&seed));

    for (size_t m = 0; m < W2V_MATRICES; m++) w2v_open_hot(w.matrices + m);
    open_cache(&w.subwords);
    if (!model->documents || model->skip_gram) train_words(&w, sentences->rates);
    if (model->documents) train_documents(&w, sentences);
    set_merges_due(&w, 0);
    close_cache(&w.subwords);
    for (size_t m = 0; m < W2V_MATRICES; m++) w2v_close_hot(trainer->kernel, w.matrices + m);
    return result;
}
