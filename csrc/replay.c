#include "replay.h"

#include <math.h>
#include <string.h>

enum {
    LARGEST_SCORE = 6,
    STEPS_PER_UNIT = W2V_SIGMOID_STEPS / LARGEST_SCORE / 2, /* 83 and not 83.33, so the table is a little off */
};

typedef struct {
    const w2v_replay *replay;
    const w2v_model *model;
    const int32_t *ids;
    float *hidden, *error;
    float rate;
    uint64_t state;
    double loss;
} walk;

typedef struct {
    int64_t first, centre, last; /* `last` is one past the end */
} window;

/* Meets one output row. It adds to the loss, and it may also learn. */
typedef void visitor(walk *w, const float *input, float *output, int label);
/* Visits the output rows that predict the word with this id. */
typedef void objective(walk *w, const float *input, size_t id, visitor *visit);

void w2v_replay_fill_tables(w2v_replay *replay) {
    for (int k = 0; k < W2V_SIGMOID_STEPS; k++) {
        const float odds = (float)exp((k / (float)W2V_SIGMOID_STEPS * 2.0 - 1) * LARGEST_SCORE);
        replay->sigmoids[k] = (float)(odds / (odds + 1.0));
        replay->log_sigmoids[k] = (float)log(replay->sigmoids[k]);
    }
}

void w2v_replay_select(int32_t *ids, int64_t *ends, const w2v_model *model, const w2v_sentences *sentences,
                       uint64_t *state) {
    int64_t token = 0, kept = 0;
    for (size_t s = 0; s < sentences->count; s++) {
        for (; token < sentences->ends[s]; token++) {
            const w2v_lexeme lexeme = model->lexicon[sentences->ids[token]];
            if (lexeme.row >= 0 && (!state || lexeme.keep >= w2v_replay_draw(state))) ids[kept++] = sentences->ids[token];
        }
        ends[s] = kept;
    }
}

static inline int table_step(float score) { return (int)((score + (double)LARGEST_SCORE) * STEPS_PER_UNIT); }

/* Adds a pair's loss and returns 1, unless its score is beyond the table or NaN. */
static inline int rate_pair(walk *w, float *score, const float *input, const float *output, int label) {
    *score = w2v_dot(w->replay->blas, input, output, (int)w->model->dims);
    if (!(fabsf(*score) < LARGEST_SCORE)) return 0;
    w->loss -= w->replay->log_sigmoids[table_step(label ? *score : -*score)];
    return 1;
}

static void only_rate(walk *w, const float *input, float *output, int label) {
    float score;
    rate_pair(w, &score, input, output, label);
}

static void learn(walk *w, const float *input, float *output, int label) {
    float score;
    if (!rate_pair(w, &score, input, output, label)) return;
    const float gain = ((float)label - w->replay->sigmoids[table_step(score)]) * w->rate;
    w2v_axpy(w->replay->blas, w->error, output, gain, (int)w->model->dims);
    w2v_axpy(w->replay->blas, output, input, gain, (int)w->model->dims);
}

static void down_the_tree(walk *w, const float *input, size_t id, visitor *visit) {
    const w2v_model *model = w->model;
    for (int64_t k = model->path_starts[id]; k < model->path_starts[id + 1]; k++)
        visit(w, input, model->tree_weights + model->path_nodes[k] * model->dims, !model->path_bits[k]);
}

static size_t draw_noise(walk *w) {
    const uint32_t *bounds = w->model->noise_bounds;
    size_t low = 0, high = w->model->words - 1;
    const uint32_t point = w2v_replay_draw(&w->state) % bounds[high];
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (bounds[middle] < point) low = middle + 1;
        else high = middle;
    }
    return low;
}

static void against_noise(walk *w, const float *input, size_t id, visitor *visit) {
    const w2v_model *model = w->model;
    const size_t target = (size_t)model->lexicon[id].row;
    visit(w, input, model->noise_weights + target * model->dims, 1);
    for (size_t k = 0; k < model->negative; k++) {
        const size_t noise = draw_noise(w);
        if (noise != target) visit(w, input, model->noise_weights + noise * model->dims, 0);
    }
}

static inline float *vector_at(const walk *w, int64_t place) {
    return w->model->vectors + (size_t)w->model->lexicon[w->ids[place]].row * w->model->dims;
}

static void add_error(const walk *w, int64_t place) {
    const float lock = w->model->factors ? w->model->factors[w->ids[place]] : 1;
    w2v_axpy(w->replay->blas, vector_at(w, place), w->error, lock, (int)w->model->dims);
}

static void divide_by_context(float *row, size_t dims, window span) {
    const int64_t count = span.last - span.first - 1;
    const float share = count ? 1 / (float)count : 1;
    for (size_t c = 0; c < dims; c++) row[c] *= share;
}

static void predict_from_word(walk *w, int64_t place, int64_t centre, objective *outputs, visitor *visit) {
    memset(w->error, 0, w->model->dims * sizeof(float));
    outputs(w, vector_at(w, place), (size_t)w->ids[centre], visit);
    if (visit == learn) add_error(w, place);
}

static void predict_from_bag(walk *w, window span, objective *outputs, visitor *visit) {
    const size_t dims = w->model->dims;
    memset(w->hidden, 0, dims * sizeof(float));
    memset(w->error, 0, dims * sizeof(float));
    for (int64_t place = span.first; place < span.last; place++)
        if (place != span.centre) w2v_axpy(w->replay->blas, w->hidden, vector_at(w, place), 1, (int)dims);
    if (w->model->cbow_mean) divide_by_context(w->hidden, dims, span);
    outputs(w, w->hidden, (size_t)w->ids[span.centre], visit);
    if (visit != learn) return;
    if (w->model->divide_error) divide_by_context(w->error, dims, span);
    for (int64_t place = span.first; place < span.last; place++)
        if (place != span.centre) add_error(w, place);
}

static void predict(walk *w, window span, visitor *visit) {
    const int has_tree = w->model->tree_weights != NULL, has_noise = w->model->negative && visit == learn;
    if (!w->model->skip_gram) {
        if (has_tree) predict_from_bag(w, span, down_the_tree, visit);
        if (has_noise) predict_from_bag(w, span, against_noise, visit);
        return;
    }
    for (int64_t place = span.first; place < span.last && !*w->replay->stop; place++) {
        if (place == span.centre) continue;
        if (has_tree) predict_from_word(w, place, span.centre, down_the_tree, visit);
        if (has_noise) predict_from_word(w, place, span.centre, against_noise, visit);
    }
}

static void walk_sentence(walk *w, const w2v_sentences *selected, size_t s, const uint32_t *shrinks, visitor *visit) {
    const int64_t start = s ? selected->ends[s - 1] : 0, end = selected->ends[s];
    const int64_t left = w->model->left, right = w->model->right, widest = left > right ? left : right;
    for (int64_t centre = start; centre < end && !*w->replay->stop; centre++) {
        const int64_t shrink = shrinks ? shrinks[centre] % widest : 0;
        const int64_t first = centre - (left - shrink * left / widest);
        const int64_t last = centre + 1 + (right - shrink * right / widest);
        predict(w, (window){first > start ? first : start, centre, last < end ? last : end}, visit);
    }
}

double w2v_replay_train(const w2v_replay *replay, const w2v_sentences *selected, const uint32_t *shrinks,
                        uint64_t *state, float *scratch) {
    walk w = {replay, replay->model, selected->ids, scratch, scratch + replay->model->dims, 0, *state, 0};
    for (size_t s = 0; s < selected->count; s++) {
        w.rate = selected->rates[s];
        walk_sentence(&w, selected, s, shrinks, learn);
    }
    *state = w.state;
    return w.loss;
}

void w2v_replay_score(float *scores, const w2v_replay *replay, const w2v_sentences *selected, float *scratch) {
    for (size_t s = 0; s < selected->count; s++) {
        walk w = {replay, replay->model, selected->ids, scratch, scratch + replay->model->dims, 0, 0, 0};
        walk_sentence(&w, selected, s, NULL, only_rate);
        scores[s] = (float)(0 - w.loss);
    }
}
