/* What one thread needs to train on a unit of work, and its place in the scratch memory. Private to train.c. */
#ifndef W2V_WORKER_H
#define W2V_WORKER_H

#include "../bits.h"
#include "../noise.h"
#include "../random.h"
#include "rows.h"
#include "train.h"

enum {
    MAX_RUN = 64,     /* tokens. Longer runs are no faster, and lose accuracy. */
    MAX_OFFSETS = 15, /* of a band. A wider window takes several, and the inputs learn from each before the next. */
    PADDED_RUN = MAX_RUN + W2V_PADDING,
    SAMPLES_AHEAD = 64, /* a negative sample is drawn this long before its use, so that its row is cached */
    TILE_COLUMN = 8,    /* W2V_MAX_INPUTS, rounded up: copies of a fixed size are quicker */
    TILE_PAIRS = W2V_MAX_INPUTS * W2V_MAX_OUTPUTS + W2V_PADDING,
    /* Each occurrence of a word in a run steps from the same row, and too many such steps would overshoot. */
    MAX_REPEATS = 8,
    REPEAT_SLOTS = 1024, /* words that share a slot only end a run early */
};

typedef uint64_t input_set; /* bit i stands for the run's input i */
_Static_assert(MAX_RUN == 64, "an input_set has one bit for each input");

/* Consecutive tokens, which may span sentences. */
typedef struct {
    size_t first, length;
    size_t spacing; /* of the inputs that share negative samples */
    int32_t before[MAX_RUN], after[MAX_RUN]; /* how many tokens of its sentence lie on each side of each */
    input_set sentences[MAX_RUN];            /* the inputs in each one's sentence */
    float rates[PADDED_RUN], highest_rate;
} run;

/* What the inputs of a run predict. The token `first_target + c` is a target of the inputs in `inputs_of[c]`. */
typedef struct {
    int32_t first_offset, last_offset;
    ptrdiff_t first_target;
    size_t target_count;
    input_set inputs_of[MAX_RUN + MAX_OFFSETS];
    float pairs[MAX_RUN]; /* how many targets each input has */
} band;

/* The band in which each input predicts its own token, unless its entry of `pairs` is 0. */
static inline void centre_band(band *b, const run *r) {
    b->first_offset = b->last_offset = 0;
    b->first_target = (ptrdiff_t)r->first, b->target_count = r->length;
    for (size_t i = 0; i < r->length; i++) b->inputs_of[i] = (input_set)(b->pairs[i] > 0) << i;
}

/* Whether each input predicts its own token, as in all but skip-gram. */
static inline int is_centred(const band *b) { return b->first_offset == 0 && b->last_offset == 0; }

/* The means of the commonest words' rows (subwords.h). */
typedef struct {
    size_t count;
    int32_t *ids;      /* -1 until the word occurs */
    float *own, *base; /* as they are trained, and as they were at the last merge */
    float *spare;      /* two rows */
} word_cache;

typedef struct {
    const w2v_trainer *trainer;
    const w2v_model *model;
    const w2v_kernel *kernel;
    w2v_context context;
    w2v_rows vectors, noise_rows, tree_rows, ngram_rows, tag_rows;
    word_cache cache;
    double *loss;

    /* The tokens that survived sub-sampling. */
    size_t token_count;
    int32_t *ids, *words;
    float **input_rows, **target_rows;
    size_t *ends; /* where each sentence ends */
    const float *rates;
    size_t sentence;          /* where the last run ended */
    size_t prefetched, found; /* the tokens whose rows are queued, and those whose rows are in the lists above */

    /* The gathered inputs of a run, and the rows that their errors are added to. */
    float **inputs, *const *errors;
    float *input_room[1 + MAX_RUN], *error_room[1 + MAX_RUN]; /* each starts with the same row of zeros */
    size_t row_bytes;
    w2v_window *windows;

    /* In CBOW with n-grams: a row for each word of a run's windows, and how many rows the words before it have. */
    float **composed;
    double *rows_before;

    float steps[TILE_PAIRS], positives[TILE_PAIRS], totals[TILE_PAIRS], tile_rates[TILE_PAIRS];
    float zeros[TILE_PAIRS], ones[TILE_PAIRS];

    int32_t samples[SAMPLES_AHEAD];
    size_t samples_taken;
    w2v_noise noise;
    uint64_t window_state;
    int is_merging; /* whether this run merges the private rows and cached words that it uses */
} worker;

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline int32_t lesser(int32_t a, int32_t b) { return a < b ? a : b; }
static inline int32_t greater(int32_t a, int32_t b) { return a > b ? a : b; }
static inline size_t parts_of(size_t count, size_t most) { return (count + most - 1) / most; }
static inline size_t whole_lines(size_t bytes) { return parts_of(bytes, W2V_CACHE_LINE) * W2V_CACHE_LINE; }
static inline void enqueue(worker *w, const float *row) { w2v_enqueue(&w->context.coming, row, w->context.dims); }

/* The size of the next of the fewest, and most even, parts of at most `most`. */
static inline size_t next_part(size_t left, size_t most) {
    return left <= most ? left : parts_of(left, parts_of(left, most));
}

/* What still waits to be fetched from earlier runs is mostly too late to help. */
static inline void drop_stale_prefetches(worker *w) {
    w2v_queue *coming = &w->context.coming;
    if (coming->tail - coming->head > SAMPLES_AHEAD) coming->head = coming->tail - SAMPLES_AHEAD;
}

static void *carve(uintptr_t *cursor, size_t bytes) {
    void *start = (void *)*cursor;
    *cursor += whole_lines(bytes);
    return start;
}

static w2v_rows carve_rows(uintptr_t *cursor, const w2v_trainer *trainer, w2v_replica *replica, size_t matrix) {
    const w2v_model *model = trainer->model;
    const size_t dims = w2v_width(model, matrix), row_bytes = w2v_stride(dims) * sizeof(float);
    w2v_rows rows = {.kernel = trainer->kernel,
                     .shared = w2v_matrix(model, matrix),
                     .dims = dims,
                     .stride = row_bytes / sizeof(float),
                     .touched = trainer->touched[matrix]};
    if (replica) {
        rows.copies = replica->matrices + matrix, rows.own = rows.copies->values, rows.places = rows.copies->places;
    } else if (rows.shared && matrix != W2V_TAG_VECTORS) {
        if (matrix == W2V_NGRAM_VECTORS)
            rows.first_hot = model->buckets, rows.hot_count = model->hot_ngram_count, rows.hot = model->hot_ngrams;
        else if (matrix == W2V_TREE_WEIGHTS)
            rows.first_hot = trainer->first_hot_node, rows.hot_count = trainer->hot_nodes;
        else if (matrix != W2V_VECTORS || !model->ngram_vectors) rows.hot_count = trainer->hot_rows;
        rows.own = carve(cursor, rows.hot_count * row_bytes);
        rows.base = carve(cursor, rows.hot_count * row_bytes);
    }
    return rows;
}

/* Points the worker's arrays into the scratch memory at `cursor`, and returns where they end. 0 only measures. */
static uintptr_t lay_out(worker *w, w2v_replica *replica, size_t tokens, size_t sentences, uintptr_t cursor) {
    const w2v_model *model = w->trainer->model;
    const int is_measuring = !cursor;
    cursor = whole_lines(cursor);
    w->vectors = carve_rows(&cursor, w->trainer, replica, W2V_VECTORS);
    w->noise_rows = carve_rows(&cursor, w->trainer, replica, W2V_NOISE_WEIGHTS);
    w->tree_rows = carve_rows(&cursor, w->trainer, replica, W2V_TREE_WEIGHTS);
    w->ngram_rows = carve_rows(&cursor, w->trainer, replica, W2V_NGRAM_VECTORS);
    w->tag_rows = carve_rows(&cursor, w->trainer, replica, W2V_TAG_VECTORS);
    const size_t cached = w->cache.count = w->trainer->cached_words, stride = w->vectors.stride * sizeof(float);
    w->cache.ids = carve(&cursor, cached * sizeof *w->cache.ids), w->cache.spare = carve(&cursor, 2 * stride);
    w->cache.own = carve(&cursor, cached * stride), w->cache.base = carve(&cursor, cached * stride);
    w->ids = carve(&cursor, (tokens + 1) * sizeof *w->ids);
    w->words = carve(&cursor, (tokens + 1) * sizeof *w->words);
    w->input_rows = carve(&cursor, tokens * sizeof *w->input_rows);
    w->target_rows = carve(&cursor, tokens * sizeof *w->target_rows);
    w->ends = carve(&cursor, sentences * sizeof *w->ends);
    const size_t in_windows = smaller(tokens, MAX_RUN + (size_t)model->left + model->right);
    w->windows = carve(&cursor, in_windows * sizeof *w->windows);

    /* With an odd number of cache lines, one column of many rows does not crowd into a few sets of the cache. */
    const size_t row_bytes = whole_lines(w->noise_rows.dims * sizeof(float)) | W2V_CACHE_LINE;
    const size_t rows = model->documents ? MAX_RUN : smaller(tokens, MAX_RUN); /* each tag may take a token anew */
    w->row_bytes = row_bytes;
    w->input_room[0] = w->error_room[0] = carve(&cursor, row_bytes);
    for (size_t i = 1; i <= rows; i++) w->input_room[i] = carve(&cursor, row_bytes);
    for (size_t i = 1; i <= rows; i++) w->error_room[i] = carve(&cursor, row_bytes);
    w->inputs = w->input_room + 1, w->errors = w->error_room + 1;
    if (model->ngram_vectors && !model->skip_gram) {
        w->rows_before = carve(&cursor, (in_windows + 1) * sizeof *w->rows_before);
        w->composed = carve(&cursor, in_windows * sizeof *w->composed);
        for (size_t i = 0; i < in_windows; i++) {
            float *row = carve(&cursor, row_bytes);
            if (!is_measuring) w->composed[i] = row;
        }
    }
    return cursor;
}

/* One step of gradient ascent on a tile. The outputs change at once, and the inputs' changes add up in `errors`. */
static inline void train_tile(worker *w, w2v_tile tile, const float *positives, const float *totals) {
    w->kernel->score_tile(&w->context, w->steps, &tile);
    w->kernel->steps(w->steps, w->loss, (w2v_pairs){positives, totals, w->tile_rates}, tile.m * tile.n);
    w->kernel->update_tile(&w->context, &tile, w->steps);
}

#endif
