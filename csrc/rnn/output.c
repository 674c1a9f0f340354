#include "output.h"

#include <string.h>

#include "../denormals.h"

/* So many tokens meet so many classes at a time, so that the operands of each product stay in the cache. */
enum { MOST_TOKENS = 640, PANEL = 64 };

/* Places in the workspace, for a chunk of C tokens. */
typedef struct {
    size_t chunk, score_stride, input_stride, turned_stride;
    size_t scores;        /* (C, V) */
    size_t panel;         /* (D + 1, PANEL) of the weights, or of their gradient */
    size_t turned_panel;  /* (PANEL, D) */
    size_t d_scores;      /* (C, PANEL) */
    size_t turned_inputs; /* (D + 1, C), with the bias's input of 1 */
    size_t d_inputs;      /* (C, D) */
    size_t end;
} layout;

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static layout lay_out(const w2v_output *o) {
    const size_t chunks = o->tokens / MOST_TOKENS + 1, C = (o->tokens + chunks - 1) / chunks;
    layout l = {C, w2v_padded(o->classes), w2v_padded(o->dims), w2v_padded(C)};
    l.panel = l.scores + C * l.score_stride;
    l.turned_panel = l.panel + (o->dims + 1) * PANEL;
    l.d_scores = l.turned_panel + PANEL * l.input_stride;
    l.turned_inputs = l.d_scores + C * PANEL;
    l.d_inputs = l.turned_inputs + (o->dims + 1) * l.turned_stride;
    l.end = l.d_inputs + C * l.input_stride;
    return l;
}

size_t w2v_output_workspace(const w2v_output *output) { return lay_out(output).end; }

static void copy(float *to, size_t to_stride, const float *from, size_t from_stride, size_t rows, size_t width) {
    for (size_t i = 0; i < rows; i++) memcpy(to + i * to_stride, from + i * from_stride, width * sizeof(float));
}

static void transpose(float *restrict to, size_t to_stride, const float *from, size_t from_stride, size_t rows,
                      size_t width) {
    for (size_t start = 0; start < rows; start += W2V_ROW_ALIGNMENT)
        for (size_t j = 0; j < width; j++)
            for (size_t i = start; i < smaller(start + W2V_ROW_ALIGNMENT, rows); i++)
                to[j * to_stride + i] = from[i * from_stride + j];
}

/* C (m, n) = start + A (m, k) B (k, n). The padding of n is computed too, and never read. */
static void multiply(w2v_product p, size_t m, size_t n, size_t k, const w2v_output *o) {
    p.m = m, p.n = w2v_columns(n), p.k = k, p.blas = o->blas;
    o->kernel->product(&p);
}

static void score(const w2v_output *o, const layout *l) {
    float *const panel = o->workspace + l->panel;
    for (size_t first = 0; first < o->classes; first += PANEL) {
        const size_t width = smaller(PANEL, o->classes - first);
        float *const scores = o->workspace + l->scores + first;
        copy(panel, PANEL, o->weights + first, o->classes, o->dims + 1, width);
        multiply((w2v_product){scores, panel + o->dims * PANEL, o->inputs, panel, l->score_stride, 0, o->dims, PANEL},
                 o->tokens, width, o->dims, o);
    }
}

/* Turns the scores into their gradient, scale * (probability - 1 for the target). */
static void judge(w2v_outcome *outcome, float scale, const w2v_output *o, const layout *l) {
    for (size_t t = 0; t < o->tokens; t++) {
        float *const scores = o->workspace + l->scores + t * l->score_stride;
        const float of_target = scores[o->targets[t]];
        const w2v_normaliser normaliser = o->kernel->softmax(scores, o->classes, scale);
        scores[o->targets[t]] -= scale;
        outcome->loss += (double)normaliser.top - of_target + normaliser.log_sum;
        outcome->right += of_target == normaliser.top;
    }
}

static void differentiate(float *d_weights, float *d_inputs, int is_first, const w2v_output *o, const layout *l) {
    static const float zeros[PANEL];
    const size_t T = o->tokens, D = o->dims, V = o->classes, stride = l->input_stride;
    float *const panel = o->workspace + l->panel, *const turned_panel = o->workspace + l->turned_panel;
    float *const d_scores = o->workspace + l->d_scores, *const turned_inputs = o->workspace + l->turned_inputs;
    float *const sums = o->workspace + l->d_inputs;

    transpose(turned_inputs, l->turned_stride, o->inputs, D, T, D);
    for (size_t t = 0; t < T; t++) turned_inputs[D * l->turned_stride + t] = 1;
    memset(sums, 0, T * stride * sizeof(float));
    for (size_t first = 0; first < V; first += PANEL) {
        const size_t width = smaller(PANEL, V - first);
        copy(d_scores, PANEL, o->workspace + l->scores + first, l->score_stride, T, width);

        copy(panel, PANEL, o->weights + first, V, D, width);
        transpose(turned_panel, stride, panel, PANEL, D, width);
        multiply((w2v_product){sums, sums, d_scores, turned_panel, stride, stride, PANEL, stride}, T, D, width, o);

        if (!is_first) copy(panel, PANEL, d_weights + first, V, D + 1, width);
        const float *const start = is_first ? zeros : panel;
        multiply(
            (w2v_product){panel, start, turned_inputs, d_scores, PANEL, is_first ? 0 : PANEL, l->turned_stride, PANEL},
            D + 1, width, T, o);
        copy(d_weights + first, V, panel, PANEL, D + 1, width);
    }
    copy(d_inputs, D, sums, stride, T, D);
}

w2v_outcome w2v_output_loss(const w2v_output_gradients *d, const w2v_output *output) {
    const layout l = lay_out(output);
    const unsigned mode = w2v_flush_denormals();
    w2v_outcome outcome = {0};
    memset(output->workspace + l.panel, 0, (l.turned_inputs - l.panel) * sizeof(float)); /* the panels' padding */
    for (size_t first = 0; first < output->tokens; first += l.chunk) {
        w2v_output chunk = *output;
        chunk.tokens = smaller(l.chunk, output->tokens - first);
        chunk.inputs += first * chunk.dims, chunk.targets += first;
        score(&chunk, &l);
        judge(&outcome, d ? d->scale : 1, &chunk, &l);
        if (d) differentiate(d->weights, d->inputs + first * chunk.dims, first == 0, &chunk, &l);
    }
    w2v_restore_denormals(mode);
    return outcome;
}
