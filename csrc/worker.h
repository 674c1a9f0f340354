/* What one thread needs to train on a unit of work, and its place in the scratch memory. Private to train.c. */
#ifndef W2V_WORKER_H
#define W2V_WORKER_H

#include "noise.h"
#include "rows.h"
#include "train.h"

enum { COPIED_AT_ONCE = 12 }; /* rows of a context, so each list of rows has that much room to spare */

/* Walks a stretch of the unit, one centre word at a time. Each step has one block from each stream. */
typedef struct {
    size_t centre, sentence;
    size_t context_count, context_done, output_count, outputs_done;
    float **context, *scales;
    float **outputs, *labels;
    w2v_block block;
    float *hidden; /* CBOW's input row */
} stream;

typedef struct {
    const w2v_trainer *trainer;
    w2v_rows vectors, noise_rows, tree_rows;
    w2v_step step;

    size_t word_count;
    int32_t *words; /* the rows of the tokens that survived sub-sampling */
    int32_t *ids;   /* their ids */
    float **inputs; /* their vectors */
    size_t *ends;   /* where each sentence ends in `words` */
    const float *rates;

    stream streams[W2V_MAX_BLOCKS];
    w2v_noise noise;
    uint64_t window_state;
    size_t until_merge;
} worker;

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t whole_lines(size_t bytes) {
    return (bytes + W2V_CACHE_LINE - 1) / W2V_CACHE_LINE * W2V_CACHE_LINE;
}

static void *carve(uintptr_t *cursor, size_t bytes) {
    void *start = (void *)*cursor;
    *cursor += whole_lines(bytes);
    return start;
}

static w2v_rows carve_rows(uintptr_t *cursor, const w2v_trainer *trainer, float *shared, size_t first_hot) {
    const size_t dims = trainer->model->dims, row_bytes = whole_lines(dims * sizeof(float));
    w2v_rows rows = {.kernel = trainer->kernel,
                     .shared = shared,
                     .dims = dims,
                     .first_hot = first_hot,
                     .hot_count = shared ? trainer->hot_rows : 0,
                     .stride = row_bytes / sizeof(float)};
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
    w->noise = (w2v_noise){
        .table = model->noise_table, .words = (uint32_t)model->words, .rows = &w->noise_rows, .set_size = model->negative};
    w->noise.pool = carve(&cursor, W2V_NOISE_SETS * model->negative * sizeof *w->noise.pool);
    w->words = carve(&cursor, (tokens + 1) * sizeof *w->words);
    w->ids = carve(&cursor, (tokens + 1) * sizeof *w->ids);
    w->inputs = carve(&cursor, (tokens + COPIED_AT_ONCE) * sizeof *w->inputs);
    w->ends = carve(&cursor, sentences * sizeof *w->ends);
    for (stream *s = w->streams; s < w->streams + W2V_MAX_BLOCKS; s++) {
        s->context = carve(&cursor, (context + COPIED_AT_ONCE) * sizeof *s->context);
        s->scales = carve(&cursor, context * sizeof *s->scales);
        s->outputs = carve(&cursor, outputs * sizeof *s->outputs);
        s->labels = carve(&cursor, (outputs + W2V_LABEL_SLACK) * sizeof *s->labels);
        s->hidden = carve(&cursor, model->dims * sizeof(float));
    }
    w->step.scratch = carve(&cursor, trainer->blas ? w2v_step_scratch(model->dims) * sizeof(float) : 0);
    return cursor;
}

#endif
