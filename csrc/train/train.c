#include "train.h"

#include "documents.h"
#include "inputs.h"
#include "negative_sampling.h"
#include "tree.h"

enum { LEXEMES_AHEAD = 32 }; /* how many tokens before its use an entry of the lexicon is fetched */

size_t w2v_train_scratch_bytes(const w2v_trainer *trainer, size_t tokens, size_t sentences) {
    worker w = {.trainer = trainer};
    return lay_out(&w, NULL, tokens, sentences, 0) + W2V_CACHE_LINE;
}

static size_t subsample(worker *w, const w2v_sentences *sentences, uint64_t state) {
    const w2v_lexeme *lexicon = w->model->lexicon;
    const int32_t *ids = sentences->ids;
    const int64_t last = sentences->ends[sentences->count - 1] - 1;
    int32_t *words = w->words, *kept_ids = w->ids;
    size_t kept = 0;
    int64_t token = 0;
    for (size_t s = 0; s < sentences->count; s++) {
        for (const int64_t end = sentences->ends[s]; token < end; token++) {
            w2v_prefetch_to_read(lexicon + ids[token + LEXEMES_AHEAD < last ? token + LEXEMES_AHEAD : last]);
            const int32_t id = ids[token];
            const w2v_lexeme lexeme = lexicon[id];
            words[kept] = lexeme.row, kept_ids[kept] = id;
            kept += (lexeme.row >= 0) & (lexeme.keep >= w2v_draw(&state) >> 32);
        }
        w->ends[s] = kept;
    }
    return kept;
}

/* Lists the rows of the tokens up to `end`. */
static void find_rows(worker *w, size_t end) {
    const size_t first = w->found;
    const uint32_t *words = (const uint32_t *)w->words + first;
    w->found = smaller(end, w->token_count);
    if (w->model->documents != W2V_DBOW || w->model->skip_gram)
        w2v_list_rows(&w->vectors, w->input_rows + first, words, w->found - first);
    if (w->noise_rows.shared) w2v_list_rows(&w->noise_rows, w->target_rows + first, words, w->found - first);
}

/* Moves on to the next run. */
static void next_run(worker *w, run *r) {
    uint8_t seen[REPEAT_SLOTS] = {0};
    r->first += r->length;
    const int32_t *words = w->words + r->first, most = (int32_t)smaller(MAX_RUN, w->token_count - r->first);
    int32_t length = 0;
    while (length < most && ++seen[(uint32_t)words[length] % REPEAT_SLOTS] <= MAX_REPEATS) length++;
    r->length = (size_t)length, r->spacing = parts_of(r->length, w->trainer->group_size), r->highest_rate = 0;
    for (int32_t i = 0; i < length;) {
        while (w->ends[w->sentence] <= r->first + (size_t)i) w->sentence++;
        const int32_t start = (int32_t)(w->sentence ? w->ends[w->sentence - 1] : 0) - (int32_t)r->first;
        const int32_t end = (int32_t)(w->ends[w->sentence] - r->first), stop = lesser(end, length);
        const float rate = w->rates[w->sentence];
        if (rate > r->highest_rate) r->highest_rate = rate;
        const input_set sentence = ~(input_set)0 >> (MAX_RUN - (stop - i)) << i;
        for (; i < stop; i++)
            r->before[i] = i - start, r->after[i] = end - 1 - i, r->sentences[i] = sentence, r->rates[i] = rate;
    }
    for (int32_t i = length; i < MAX_RUN; i++) r->before[i] = r->after[i] = -1;
}

/* Queues the rows of the run after this one. */
static void prefetch_run(worker *w, const run *r) {
    drop_stale_prefetches(w);
    const size_t end = smaller(r->first + r->length + MAX_RUN + MAX_OFFSETS / 2, w->token_count);
    for (size_t k = w->prefetched; k < end; k++) {
        const size_t word = (size_t)w->words[k];
        enqueue(w, k < w->found ? w->input_rows[k] : w2v_find_row(&w->vectors, word));
        if (w->model->negative) enqueue(w, k < w->found ? w->target_rows[k] : w2v_find_row(&w->noise_rows, word));
    }
    w->prefetched = end;
}

/* The band of the offsets from `first` to `last`, without 0. */
static void make_band(band *b, const run *r, int32_t first, int32_t last) {
    const int32_t span = last - first, has_centre = first < 0 && last > 0, last_input = (int32_t)r->length - 1;
    b->first_offset = first, b->last_offset = last;
    b->first_target = (ptrdiff_t)r->first + first, b->target_count = r->length + (size_t)span;
    for (int32_t i = 0; i <= last_input; i++)
        b->pairs[i] = (float)greater(lesser(last, r->after[i]) - greater(first, -r->before[i]) + 1 - has_centre, 0);
    input_set in_reach = 0; /* it moves along with the target */
    for (int32_t target = first; target <= last_input + last; target++) {
        const int32_t nearest = lesser(greater(target, 0), last_input), beyond = target - nearest;
        const int shares_sentence = (beyond >= -r->before[nearest]) & (beyond <= r->after[nearest]);
        in_reach = in_reach << 1 | ((target <= last) & (target != 0));
        b->inputs_of[target - first] = in_reach & r->sentences[nearest] & -(input_set)shares_sentence;
    }
}

static void train_outputs(worker *w, const run *r, const band *b) {
    const w2v_model *model = w->model;
    if (model->tree_weights) train_tree(w, r, b);
    else if (!is_centred(b) && model->negative) train_positives(w, r, b);
    if (model->negative) train_negatives(w, r, b, !model->tree_weights && is_centred(b));
}

/* The offset of a token's k-th neighbour, counted from the left. */
static inline int32_t offset_of(size_t k, int32_t left) { return (int32_t)k - left + ((int32_t)k >= left); }

/* Each word predicts its neighbours, from `left` before it to `right` after it. */
static void train_skip_gram(worker *w, const run *r, int32_t left, int32_t right) {
    const size_t size = (size_t)left + (size_t)right;
    for (size_t done = 0, count; done < size && !*w->trainer->stop; done += count) {
        band b;
        count = next_part(size - done, MAX_OFFSETS);
        make_band(&b, r, offset_of(done, left), offset_of(done + count - 1, left));
        gather_words(w, r);
        train_outputs(w, r, &b);
        scatter_to_words(w, r);
    }
}

/* Each word is predicted by its neighbours together. */
static void train_cbow(worker *w, const run *r, int32_t left, int32_t right) {
    band b;
    float sizes[MAX_RUN];
    gather_contexts(w, r, left, right, sizes);
    for (size_t i = 0; i < r->length; i++) b.pairs[i] = sizes[i] > 0 ? 1.0f : 0.0f;
    centre_band(&b, r);
    train_outputs(w, r, &b);
    scatter_to_contexts(w, r, left, right, sizes);
}

/* The reach of one side of the window, but no further than any of the run's sentences goes. */
static int32_t reach(uint32_t side, uint64_t shrink, const int32_t *room) {
    int32_t most = 0;
    for (size_t i = 0; i < MAX_RUN; i++) most = greater(most, room[i]);
    return (int32_t)smaller(side - w2v_below(shrink, side), (size_t)most);
}

static void train_run(worker *w, const run *r) {
    const w2v_model *model = w->model;
    /* One draw shrinks both sides for the whole run, each by a uniform share of its own size. */
    const uint64_t shrink = model->shrink_windows ? w2v_draw(&w->window_state) : 0;
    /* As in gensim, the words in a window predict its centre. So a word's targets lie in the mirrored window. */
    if (model->skip_gram)
        train_skip_gram(w, r, reach(model->right, shrink, r->before), reach(model->left, shrink, r->after));
    else
        train_cbow(w, r, reach(model->left, shrink, r->before), reach(model->right, shrink, r->after));
}

/* Merging the rows of every k-th run merges each row about once in k uses, with nothing to count. */
static int is_merging(const worker *w, size_t run_number) {
    const w2v_trainer *trainer = w->trainer;
    return (trainer->hot_rows || trainer->hot_nodes || w->model->hot_ngram_count || w->cache.count) &&
           run_number % trainer->merge_after == 0;
}

static void train_words(worker *w) {
    const size_t widest = w->model->left > w->model->right ? w->model->left : w->model->right;
    run r = {0};
    for (size_t number = 1; r.first + r.length < w->token_count && !*w->trainer->stop; number++) {
        next_run(w, &r);
        /* A replica copies rows as late as it can, when they have been prefetched. */
        if (w->vectors.copies) find_rows(w, r.first + r.length + widest);
        prefetch_run(w, &r);
        w->is_merging = is_merging(w, number);
        train_run(w, &r);
    }
}

/* Each run is chosen while the one before is still to be trained, so that its rows can be fetched meanwhile. */
static void train_documents(worker *w, const w2v_sentences *documents) {
    find_rows(w, w->token_count);
    rotation turns = {.documents = documents, .ids = w->ids, .words = w->words, .target_rows = w->target_rows};
    int32_t ids[MAX_RUN], words[MAX_RUN];
    float *target_rows[MAX_RUN];
    w->ids = ids, w->words = words, w->target_rows = target_rows, w->errors = w->error_room + 1;
    pieces both[2];
    run r = {0};
    band b = {0};
    next_pieces(w, &turns, both + 1);
    for (size_t number = 1; both[number % 2].count && !*w->trainer->stop; number++) {
        drop_stale_prefetches(w);
        next_pieces(w, &turns, both + (number + 1) % 2);
        w->is_merging = is_merging(w, number);
        gather_pieces(w, &turns, both + number % 2, &r, &b);
        train_outputs(w, &r, &b);
        scatter_pieces(w, &turns, both + number % 2);
    }
}

w2v_result w2v_train(const w2v_trainer *trainer, w2v_replica *replica, const w2v_sentences *sentences, uint64_t seed,
                     void *scratch) {
    w2v_result result = {0};
    const w2v_model *model = trainer->model;
    if (replica) w2v_clear_replica(replica, model);
    if (sentences->count == 0) return result;
    worker w = {.trainer = trainer, .model = model, .kernel = trainer->kernel, .rates = sentences->rates};
    const size_t tokens = (size_t)sentences->ends[sentences->count - 1];
    lay_out(&w, replica, tokens, sentences->count, (uintptr_t)scratch);
    memset(w.input_room[0], 0, w.row_bytes);
    w.context.dims = w.noise_rows.dims, w.context.blas = trainer->blas;
    w.loss = trainer->compute_loss ? &result.loss : NULL;
    for (size_t k = 0; k < TILE_PAIRS; k++) w.ones[k] = 1;

    w2v_rows *const matrices[] = {&w.vectors, &w.noise_rows, &w.tree_rows, &w.ngram_rows, &w.tag_rows};

    w.token_count = subsample(&w, sentences, w2v_draw(&seed));
    result.trained_words = (int64_t)w.token_count;
    if (!replica) find_rows(&w, w.token_count);
    w.window_state = w2v_draw(&seed);
    w.noise.seed = w2v_draw(&seed), w.noise.is_independent = model->documents;
    for (size_t k = 0; model->negative && k < SAMPLES_AHEAD; k++)
        w.samples[k] = (int32_t)w2v_draw_noise(&w.noise, model);

    for (int k = 0; k < W2V_MATRICES; k++) w2v_open_rows(matrices[k]);
    open_cache(&w);
    if (!model->documents || model->skip_gram) train_words(&w);
    if (model->documents) train_documents(&w, sentences);
    close_cache(&w);
    for (int k = 0; k < W2V_MATRICES; k++) w2v_close_rows(matrices[k]);
    return result;
}
