#include "output.h"

#include <string.h>

#include "../denormals.h"
#include "../prefetch.h"
#include "../random.h"

/* A product takes at most MOST_TOKENS tokens and a panel of PANEL classes, so that its operands stay in the cache. */
enum { MOST_TOKENS = 640, PANEL = 64, ROWS_AHEAD = 8 };

/* Places in the workspace, for a chunk of C tokens and P panels of classes. */
typedef struct {
    size_t chunk, panels, share_stride, input_stride;
    size_t scores;       /* (P, C, PANEL): each panel's own softmax */
    size_t shares;       /* (C, P): what each panel weighs in the whole softmax */
    size_t of_targets;   /* (C): the target's score */
    size_t tops;         /* (C): the top score */
    size_t panel;        /* (D + 1, PANEL) of the weights, or of their gradient */
    size_t turned_panel; /* (PANEL, D) */
    size_t inputs;       /* (C, D + 1) of the tokens that take part in a panel, with the bias's input of 1 */
    size_t d_sampled;    /* (C, D): what the panel adds to their gradient */
    size_t d_inputs;     /* (C, D) */
    size_t end;
} layout;

static layout lay_out(const w2v_output *o) {
    const size_t chunks = o->tokens / MOST_TOKENS + 1, C = (o->tokens + chunks - 1) / chunks;
    const size_t P = (o->classes + PANEL - 1) / PANEL;
    layout l = {C, P, w2v_padded(P), w2v_padded(o->dims + 1)};
    l.shares = l.scores + P * C * PANEL;
    l.of_targets = l.shares + C * l.share_stride;
    l.tops = l.of_targets + w2v_columns(C);
    l.panel = l.tops + w2v_columns(C);
    l.turned_panel = l.panel + (o->dims + 1) * PANEL;
    l.inputs = l.turned_panel + PANEL * l.input_stride;
    l.d_sampled = l.inputs + C * l.input_stride;
    l.d_inputs = l.d_sampled + C * l.input_stride;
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
            const w2v_normaliser normaliser = o->kernel->softmax(scores, width);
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
        const w2v_normaliser whole = o->kernel->softmax(o->workspace + l->shares + t * l->share_stride, l->panels);
        loss += o->token_weights[t] * ((double)whole.top - of_target + whole.log_sum);
    }
    return loss;
}

/* Lists the tokens that take part in a panel's gradient, and returns how many. The panel's first rows become the
 * gradients of their scores: the probability, less 1 for the target. */
static size_t d_scores_of(size_t *tokens, size_t panel, w2v_output_gradients *d, const w2v_output *o, const layout *l) {
    float *const scores = scores_of(panel, o, l);
    const size_t width = w2v_columns(smaller(PANEL, o->classes - panel * PANEL));
    size_t count = 0;
    for (size_t t = 0; t < o->tokens; t++) {
        const float share = o->workspace[l->shares + t * l->share_stride + panel];
        const int has_target = (size_t)o->targets[t] / PANEL == panel;
        const float chance = !has_target && d->sampling && d->sampling * share < 1 ? d->sampling * share : 1;
        if (chance < 1 && (float)(w2v_draw(&d->seed) >> 40) >= chance * (1 << 24)) continue;
        const float weight = d->scale * o->token_weights[t], factor = weight * share / chance;
        float *const row = scores + count * PANEL;
        for (size_t j = 0; j < width; j++) row[j] = factor * scores[t * PANEL + j];
        if (has_target) row[o->targets[t] % PANEL] -= weight;
        tokens[count++] = t;
    }
    return count;
}

static void add_rows(float *restrict sums, const float *restrict rows, const size_t *places, size_t count,
                     size_t stride) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < stride; j++) sums[places[i] * stride + j] += rows[i * stride + j];
}

static void differentiate(w2v_output_gradients *d, int is_first, const w2v_output *o, const layout *l) {
    const size_t T = o->tokens, D = o->dims, V = o->classes, stride = l->input_stride;
    float *const panel = o->workspace + l->panel, *const turned_panel = o->workspace + l->turned_panel;
    float *const inputs = o->workspace + l->inputs, *const sums = o->workspace + l->d_inputs;
    size_t tokens[MOST_TOKENS], gathered = 0;

    memset(sums, 0, T * stride * sizeof(float));
    for (size_t first = 0; first < V; first += PANEL) {
        const size_t width = smaller(PANEL, V - first), count = d_scores_of(tokens, first / PANEL, d, o, l);
        const float *const d_scores = scores_of(first / PANEL, o, l);
        float *const added = count == T ? sums : o->workspace + l->d_sampled;
        if (count < T) memset(added, 0, count * stride * sizeof(float));

        copy(panel, PANEL, o->weights + first, V, D, width);
        o->kernel->transpose(turned_panel, stride, panel, PANEL, D, width);
        multiply((w2v_product){added, added, d_scores, turned_panel, stride, stride, PANEL, stride}, count, D, width,
                 o);
        if (count < T) add_rows(sums, added, tokens, count, stride);

        for (size_t i = 0; i < count && (count < T || gathered < T); i++)
            memcpy(inputs + i * stride, o->inputs + tokens[i] * D, D * sizeof(float)), inputs[i * stride + D] = 1;
        gathered = count;
        if (is_first) memset(panel, 0, (D + 1) * PANEL * sizeof(float));
        else copy(panel, PANEL, d->weights + first, V, D + 1, width);
        multiply((w2v_product){panel, panel, inputs, d_scores, PANEL, PANEL, stride, PANEL, .is_a_transposed = 1},
                 D + 1, width, count, o);
        copy(d->weights + first, V, panel, PANEL, D + 1, width);
    }
    copy(d->inputs, D, sums, stride, T, D);
}

double w2v_output_loss(const w2v_output_gradients *d, const w2v_output *output) {
    const layout l = lay_out(output);
    const unsigned mode = w2v_flush_denormals();
    double loss = 0;
    memset(output->workspace + l.panel, 0, (l.inputs - l.panel) * sizeof(float)); /* the panels' padding */
    for (size_t first = 0; first < output->tokens; first += l.chunk) {
        w2v_output chunk = *output;
        chunk.tokens = smaller(l.chunk, output->tokens - first);
        chunk.inputs += first * chunk.dims, chunk.targets += first, chunk.token_weights += first;
        if (chunk.predicted) chunk.predicted += first;
        score(&chunk, &l);
        loss += sum_losses(&chunk, &l);
        if (!d) continue;
        w2v_output_gradients of_chunk = *d;
        of_chunk.inputs += first * chunk.dims, of_chunk.seed += first;
        differentiate(&of_chunk, first == 0, &chunk, &l);
    }
    w2v_restore_denormals(mode);
    return loss;
}
