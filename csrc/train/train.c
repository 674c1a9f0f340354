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
    w2v_window *windows;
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
    w->windows = carve(memory, covered * sizeof *w->windows);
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

/* Lists the rows of the tokens up to `end`. */
static void list_rows(worker *w, size_t end) {
    const size_t first = w->listed;
    const uint32_t *words = (const uint32_t *)w->text.words + first;
    w->listed = smaller(end, w->text.count);
    if (w->model->documents != W2V_DBOW || w->model->skip_gram)
        w2v_use_rows(w->matrices + W2V_VECTORS, w->text.input_rows + first, words, w->listed - first);
    if (w->model->negative)
        w2v_use_rows(w->matrices + W2V_NOISE_WEIGHTS, w->text.target_rows + first, words, w->listed - first);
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
static void predict_centres(worker *w, const tokens *text, const run *r, const float *sizes) {
    const w2v_model *model = w->model;
    const int is_only_sampled = model->negative && !model->tree_weights;
    band b;
    make_centred_band(&b, r, sizes);
    if (!is_only_sampled) clear_rows(r->errors, r->length, w->math.context.dims);
    if (model->tree_weights) train_tree(&w->tree, text, r, &b);
    if (model->negative) train_negatives(&w->sampling, text, r, &b, is_only_sampled);
}

/* Trains the outputs on a run whose inputs predict the tokens at these offsets, and adds to its errors. */
static void predict_neighbours(worker *w, const run *r, int32_t first_offset, int32_t last_offset) {
    band b;
    make_band(&b, r, first_offset, last_offset);
    if (w->model->tree_weights) train_tree(&w->tree, &w->text, r, &b);
    else if (w->model->negative) train_positives(&w->sampling, &w->text, r, &b);
    if (w->model->negative) train_negatives(&w->sampling, &w->text, r, &b, 0);
}

/* Returns the offset of a token's k-th neighbour, counted from the left. */
static inline int32_t offset_of(size_t k, int32_t left) { return (int32_t)k - left + ((int32_t)k >= left); }

/* All of a band's steps start from the same input, and their variance grows with the square of the rate. So a high rate
 * narrows the bands. The tree has a limit of its own, and n-grams would take too long to gather again. */
static size_t widest_band(const w2v_model *model, float rate) {
    const float rate_of_one_offset = 0.1f, ratio = rate_of_one_offset / rate;
    if (model->tree_weights || model->ngram_vectors) return MAX_OFFSETS;
    return (size_t)fmaxf(fminf(ratio * ratio, MAX_OFFSETS), 1);
}

/* Each word predicts its neighbours, from `left` before it to `right` after it. */
static void train_skip_gram(worker *w, run *r, int32_t left, int32_t right) {
    const size_t size = (size_t)left + (size_t)right, widest = widest_band(w->model, r->highest_rate);
    for (size_t done = 0, count; done < size && !*w->trainer->stop; done += count) {
        count = next_part(size - done, widest);
        if (w->model->ngram_vectors) {
            gather_subwords(&w->subwords, &w->text, r->first, r->length, r->inputs, 1);
            clear_rows(r->errors, r->length, w->model->dims);
        } else gather_words(&w->math, w->model, &w->text, r);
        predict_neighbours(w, r, offset_of(done, left), offset_of(done + count - 1, left));
        if (w->model->ngram_vectors) scatter_to_subwords(&w->subwords, &w->text, r->first, r->length, r->errors);
        else w2v_merge_hot(w->math.kernel, w->matrices + W2V_VECTORS, r->errors, r->length);
    }
}

/* Each word is predicted by its neighbours together. */
static void train_cbow(worker *w, const run *r, int32_t left, int32_t right) {
    contexts c = {.left = left, .right = right, .windows = w->windows};
    if (w->model->ngram_vectors) gather_subword_contexts(&w->subwords, &w->text, &c, r);
    else gather_contexts(&w->math, w->model, &w->text, &c, r);
    predict_centres(w, &w->text, r, c.sizes);
    if (w->model->ngram_vectors) scatter_to_subword_contexts(&w->subwords, &w->text, &c, r);
    else scatter_to_contexts(&w->math, w->model, w->matrices + W2V_VECTORS, &w->text, &c, r);
}

/* Moves on to the next run. `sentence` is where the last one ended, and the result is where this one ends. */
static size_t next_run(run *r, const tokens *text, const float *rates, size_t sentence) {
    uint8_t seen[REPEAT_SLOTS] = {0};
    r->first += r->length;
    const int32_t *words = text->words + r->first, most = (int32_t)smaller(MAX_RUN, text->count - r->first);
    int32_t length = 0;
    while (length < most && ++seen[(uint32_t)words[length] % REPEAT_SLOTS] <= MAX_REPEATS) length++;
    r->length = (size_t)length, r->highest_rate = 0;
    for (int32_t i = 0; i < length;) {
        while (text->ends[sentence] <= r->first + (size_t)i) sentence++;
        const int32_t start = (int32_t)(sentence ? text->ends[sentence - 1] : 0) - (int32_t)r->first;
        const int32_t end = (int32_t)(text->ends[sentence] - r->first), stop = lesser(end, length);
        const float rate = rates[sentence];
        if (rate > r->highest_rate) r->highest_rate = rate;
        const input_set members = ~(input_set)0 >> (MAX_RUN - (stop - i)) << i;
        for (; i < stop; i++)
            r->before[i] = i - start, r->after[i] = end - 1 - i, r->sentences[i] = members, r->rates[i] = rate;
    }
    for (int32_t i = length; i < MAX_RUN; i++) r->before[i] = r->after[i] = -1;
    return sentence;
}

/* Queues the rows from token `first` to the end of the run after this one, and returns that end. */
static size_t prefetch_run(worker *w, const run *r, size_t first) {
    const w2v_rows *vectors = w->matrices + W2V_VECTORS, *targets = w->matrices + W2V_NOISE_WEIGHTS;
    const size_t end = smaller(r->first + r->length + MAX_RUN + MAX_OFFSETS / 2, w->text.count);
    prefetch_overdue(&w->math.context);
    for (size_t k = first; k < end; k++) {
        const size_t word = (size_t)w->text.words[k];
        enqueue(&w->math, k < w->listed ? w->text.input_rows[k] : w2v_find_row(vectors, word), word);
        prefetch_factor(w->model->factors, (size_t)w->text.ids[k]), prefetch_factor(w->model->noise_factors, word);
        if (w->model->negative)
            enqueue(&w->math, k < w->listed ? w->text.target_rows[k] : w2v_find_row(targets, word), word);
    }
    return end;
}

/* Returns the reach of one side of the window, but no further than any of the run's sentences goes. */
static int32_t reach(uint32_t side, uint64_t shrink, const int32_t *room) {
    int32_t most = 0;
    for (size_t i = 0; i < MAX_RUN; i++) most = greater(most, room[i]);
    return shrunk(side, shrink, most);
}

static void train_words(worker *w, const float *rates) {
    const uint32_t left = w->model->left, right = w->model->right;
    run r = first_run(w->inputs, w->errors);
    size_t sentence = 0, prefetched = 0;
    for (size_t number = 1; r.first + r.length < w->text.count && !*w->trainer->stop; number++) {
        sentence = next_run(&r, &w->text, rates, sentence);
        r.spacing = parts_of(r.length, w->trainer->group_size);
        /* A replica copies rows as late as it can, when they have been prefetched. */
        if (w->listed < w->text.count) list_rows(w, r.first + r.length + (left > right ? left : right));
        prefetched = prefetch_run(w, &r, prefetched);
        plan_merges(w, (uint32_t)number);
        const uint64_t shrink = draw_shrink(w->model, &w->state);
        /* As in gensim, the words in a window predict its centre. So a word's targets lie in the mirrored window. */
        if (w->model->skip_gram) train_skip_gram(w, &r, reach(right, shrink, r.before), reach(left, shrink, r.after));
        else train_cbow(w, &r, reach(left, shrink, r.before), reach(right, shrink, r.after));
    }
}

/* Each run is chosen while the one before is still to be trained, so that its rows can be fetched meanwhile. */
static void train_documents(worker *w, const w2v_sentences *documents) {
    const w2v_model *model = w->model;
    const tagged_text source = {model, &w->text, w->matrices + W2V_VECTORS, w->matrices + W2V_TAG_VECTORS};
    rotation turns = {documents, smaller(MAX_PIECES, w->trainer->group_size)};
    arithmetic slot_math = {0}, *scatter_math = model->documents == W2V_CONCATENATION ? &slot_math : &w->math;
    set_up(&slot_math, w->trainer->kernel, w->trainer->blas, model->dims);
    int32_t ids[MAX_RUN], words[MAX_RUN];
    float *target_rows[MAX_RUN], *tag_rows[MAX_RUN], sizes[MAX_RUN];
    tokens targets = {.ids = ids, .words = words, .target_rows = target_rows};
    run r = first_run(model->documents == W2V_DBOW ? tag_rows : w->inputs, w->errors);
    pieces both[2];
    list_rows(w, w->text.count);
    next_pieces(&w->math, &turns, &source, &w->state, both + 1);
    for (size_t number = 1; both[number % 2].count && !*w->trainer->stop; number++) {
        prefetch_overdue(&w->math.context);
        next_pieces(&w->math, &turns, &source, &w->state, both + (number + 1) % 2);
        plan_merges(w, (uint32_t)number);
        gather_pieces(&w->math, &source, both + number % 2, &targets, &r, sizes);
        predict_centres(w, &targets, &r, sizes);
        scatter_to_pieces(scatter_math, &source, both + number % 2, &r, sizes, w->windows);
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
