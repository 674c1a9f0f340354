#include "output.h"

#include <string.h>

#include "../denormals.h"
#include "../prefetch.h"

/* So many tokens meet so many classes at a time, so that the operands of each product stay in the cache. */
enum { MOST_TOKENS = 640, PANEL = 64, ROWS_AHEAD = 8 };

/* Places in the workspace, for a chunk of C tokens and P panels of classes. */
typedef struct {
    size_t chunk, panels, share_stride, input_stride, turned_stride;
    size_t scores;        /* (P, C, PANEL): each panel's own softmax */
    size_t shares;        /* (C, P): what each panel weighs in the whole softmax */
    size_t of_targets;    /* (C): the target's score */
    size_t tops;          /* (C): the top score */
    size_t panel;         /* (D + 1, PANEL) of the weights, or of their gradient */
    size_t turned_panel;  /* (PANEL, D) */
    size_t turned_inputs; /* (D + 1, C), with the bias's input of 1 */
    size_t d_inputs;      /* (C, D) */
    size_t end;
} layout;

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static layout lay_out(const w2v_output *o) {
    const size_t chunks = o->tokens / MOST_TOKENS + 1, C = (o->tokens + chunks - 1) / chunks;
    const size_t P = (o->classes + PANEL - 1) / PANEL;
    layout l = {C, P, w2v_padded(P), w2v_padded(o->dims), w2v_padded(C)};
    l.shares = l.scores + P * C * PANEL;
    l.of_targets = l.shares + C * l.share_stride;
    l.tops = l.of_targets + l.turned_stride;
    l.panel = l.tops + l.turned_stride;
    l.turned_panel = l.panel + (o->dims + 1) * PANEL;
    l.turned_inputs = l.turned_panel + PANEL * l.input_stride;
    l.d_inputs = l.turned_inputs + (o->dims + 1) * l.turned_stride;
    l.end = l.d_inputs + C * l.input_stride;
    return l;
}

size_t w2v_output_workspace(const w2v_output *output) { return lay_out(output).end; }

/* The rows of a panel lie too far apart for the processor's own prefetcher. */
static void copy(float *to, size_t to_stride, const float *from, size_t from_stride, size_t rows, size_t width) {
    for (size_t i = 0; i < rows; i++) {
        const size_t ahead = smaller(i + ROWS_AHEAD, rows - 1);
        if (to_stride > from_stride) w2v_prefetch_row(to + ahead * to_stride, width);
        else
            for (size_t j = 0; j < width; j += W2V_ROW_ALIGNMENT) w2v_prefetch_to_read(from + ahead * from_stride + j);
        memcpy(to + i * to_stride, from + i * from_stride, width * sizeof(float));
    }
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

static float *scores_of(size_t panel, const w2v_output *o, const layout *l) {
    return o->workspace + l->scores + panel * l->chunk * PANEL;
}

static size_t argmax(const float *values, size_t count) {
    size_t best = 0;
    for (size_t j = 1; j < count; j++) best = values[j] > values[best] ? j : best;
    return best;
}

/* Each panel is normalised on its own, while it is still in the cache. */
static void score(const w2v_output *o, const layout *l) {
    float *const panel = o->workspace + l->panel, *const tops = o->workspace + l->tops;
    for (size_t p = 0, first = 0; p < l->panels; p++, first += PANEL) {
        const size_t width = smaller(PANEL, o->classes - first);
        float *scores = scores_of(p, o, l);
        copy(panel, PANEL, o->weights + first, o->classes, o->dims + 1, width);
        multiply((w2v_product){scores, panel + o->dims * PANEL, o->inputs, panel, PANEL, 0, o->dims, PANEL}, o->tokens,
                 width, o->dims, o);
        for (size_t t = 0; t < o->tokens; t++, scores += PANEL) {
            if ((size_t)o->targets[t] / PANEL == p) o->workspace[l->of_targets + t] = scores[o->targets[t] % PANEL];
            const w2v_normaliser normaliser = o->kernel->softmax(scores, width, 1);
            o->workspace[l->shares + t * l->share_stride + p] = normaliser.top + normaliser.log_sum;
            if (!o->predicted || (p && tops[t] >= normaliser.top)) continue;
            tops[t] = normaliser.top, o->predicted[t] = (int64_t)(first + argmax(scores, width));
        }
    }
}

static double sum_losses(const w2v_output *o, const layout *l) {
    double loss = 0;
    for (size_t t = 0; t < o->tokens; t++) {
        const float of_target = o->workspace[l->of_targets + t];
        const w2v_normaliser whole = o->kernel->softmax(o->workspace + l->shares + t * l->share_stride, l->panels, 1);
        loss += o->token_weights[t] * ((double)whole.top - of_target + whole.log_sum);
    }
    return loss;
}

/* Turns a panel into the gradient of its scores, scale * (probability - 1 for the target). */
static float *d_scores_of(size_t panel, size_t width, float scale, const w2v_output *o, const layout *l) {
    float *const scores = scores_of(panel, o, l);
    for (size_t t = 0; t < o->tokens; t++) {
        float *const row = scores + t * PANEL;
        const float weight = scale * o->token_weights[t], factor = weight * o->workspace[l->shares + t * l->share_stride + panel];
        for (size_t j = 0; j < width; j++) row[j] *= factor;
        if ((size_t)o->targets[t] / PANEL == panel) row[o->targets[t] % PANEL] -= weight;
    }
    return scores;
}

static void differentiate(const w2v_output_gradients *d, int is_first, const w2v_output *o, const layout *l) {
    static const float zeros[PANEL];
    const size_t T = o->tokens, D = o->dims, V = o->classes, stride = l->input_stride;
    float *const panel = o->workspace + l->panel, *const turned_panel = o->workspace + l->turned_panel;
    float *const turned_inputs = o->workspace + l->turned_inputs, *const sums = o->workspace + l->d_inputs;

    transpose(turned_inputs, l->turned_stride, o->inputs, D, T, D);
    for (size_t t = 0; t < T; t++) turned_inputs[D * l->turned_stride + t] = 1;
    memset(sums, 0, T * stride * sizeof(float));
    for (size_t first = 0; first < V; first += PANEL) {
        const size_t width = smaller(PANEL, V - first);
        const float *const d_scores = d_scores_of(first / PANEL, width, d->scale, o, l);

        copy(panel, PANEL, o->weights + first, V, D, width);
        transpose(turned_panel, stride, panel, PANEL, D, width);
        multiply((w2v_product){sums, sums, d_scores, turned_panel, stride, stride, PANEL, stride}, T, D, width, o);

        if (!is_first) copy(panel, PANEL, d->weights + first, V, D + 1, width);
        const float *const start = is_first ? zeros : panel;
        multiply(
            (w2v_product){panel, start, turned_inputs, d_scores, PANEL, is_first ? 0 : PANEL, l->turned_stride, PANEL},
            D + 1, width, T, o);
        copy(d->weights + first, V, panel, PANEL, D + 1, width);
    }
    copy(d->inputs, D, sums, stride, T, D);
}

double w2v_output_loss(const w2v_output_gradients *d, const w2v_output *output) {
    const layout l = lay_out(output);
    const unsigned mode = w2v_flush_denormals();
    double loss = 0;
    memset(output->workspace + l.panel, 0, (l.turned_inputs - l.panel) * sizeof(float)); /* the panels' padding */
    for (size_t first = 0; first < output->tokens; first += l.chunk) {
        w2v_output chunk = *output;
        chunk.tokens = smaller(l.chunk, output->tokens - first);
        chunk.inputs += first * chunk.dims, chunk.targets += first, chunk.token_weights += first;
        if (chunk.predicted) chunk.predicted += first;
        score(&chunk, &l);
        loss += sum_losses(&chunk, &l);
        if (!d) continue;
        const w2v_output_gradients of_chunk = {d->weights, d->inputs + first * chunk.dims, d->scale};
        differentiate(&of_chunk, first == 0, &chunk, &l);
    }
    w2v_restore_denormals(mode);
    return loss;
}
