#include "sweep.h"

#include <math.h>
#include <string.h>

#include "../denormals.h"
#include "../prefetch.h"
#include "../squares.h"

static const size_t GATES[W2V_CELLS] = {1, 4, 3}, MEMOS[W2V_CELLS] = {0, 1, 1}, STATES[W2V_CELLS] = {1, 2, 1};

enum { STEPS_BETWEEN_CHECKS = 1024, ROWS_BETWEEN_CHECKS = 16384, TOKENS_IN_A_PASS = 128, MOST_TILED_GATES = 1024 };

static int is_stopped(const w2v_sweep *s, size_t done, size_t interval) {
    return done && done % interval == 0 && s->should_stop();
}

size_t w2v_gate_stride(w2v_cell cell, size_t hidden) { return w2v_padded(GATES[cell] * hidden); }

static size_t input_of(const w2v_sweep *s, size_t row) { return s->input_rows ? (size_t)s->input_rows[row] : row; }

/* Offsets into the workspace. The tape has a slot for each token, step by step, and within a step in the batch's order.
 * Each input ends in a 1 for the bias, so that one product gives the gradients of weights and bias. */
typedef struct {
    size_t gate_stride, state_stride, input_stride, memo_stride;
    size_t terms;      /* (U, G): each input's term of the gates, and later that term's gradient */
    size_t gates;      /* (T, G) on the tape; without one, (B, G) */
    size_t memos;      /* (T, H + 1 + memo) on the tape: the last hidden state, a 1, and the cell's memo; else 1 row */
    size_t states;     /* (2, B, H) in the batch's order */
    size_t levels;     /* (B, H) bytes, for the integer product */
    size_t inputs;     /* (U, D + 1): a copy, for the backward pass */
    size_t transposed; /* (G, H): weight_hh, for the backward pass */
    size_t numbers;    /* (B + U) integers, for the backward pass */
    size_t end;
} layout;

static layout lay_out(const w2v_sweep *s) {
    const size_t B = s->batch->count, T = s->batch->tokens, U = s->input_count, H = s->hidden, taped = !!s->keeps_tape;
    layout l = {w2v_gate_stride(s->cell, H), w2v_padded(H), w2v_padded(s->dims + 1),
                w2v_padded(H + 1 + MEMOS[s->cell] * H)};
    l.gates = l.terms + U * l.gate_stride;
    l.memos = l.gates + (taped ? T : B) * l.gate_stride;
    l.states = l.memos + (taped ? T : 1) * l.memo_stride;
    l.levels = l.states + 2 * B * l.state_stride;
    l.inputs = l.levels + !taped * w2v_columns(B * l.state_stride / sizeof(float));
    l.transposed = l.inputs + taped * U * l.input_stride;
    l.numbers = l.transposed + taped * GATES[s->cell] * H * l.state_stride;
    l.end = l.numbers + taped * w2v_columns((B + U) * sizeof(int64_t) / sizeof(float));
    return l;
}

size_t w2v_sweep_workspace(const w2v_sweep *sweep) { return lay_out(sweep).end; }

static size_t length_at(const w2v_sweep *s, size_t place) { return w2v_length(s->batch, s->batch->order[place]); }
static size_t step_count(const w2v_sweep *s) { return s->batch->count ? length_at(s, 0) : 0; }

static size_t row_at(const w2v_sweep *s, size_t place, size_t step) {
    const int64_t *bounds = s->batch->starts + s->batch->order[place];
    return s->is_reversed ? bounds[1] - 1 - step : bounds[0] + step;
}

static float *state_at(const w2v_sweep *s, const layout *l, size_t part, size_t place) {
    return s->workspace + l->states + (part * s->batch->count + place) * l->state_stride;
}

static float *gates_at(const w2v_sweep *s, const layout *l, size_t slot) {
    return s->workspace + l->gates + slot * l->gate_stride;
}

static float *last_h_at(const w2v_sweep *s, const layout *l, size_t slot) {
    return s->workspace + l->memos + (s->keeps_tape ? slot : 0) * l->memo_stride;
}

static w2v_token token_at(const w2v_sweep *s, const layout *l, size_t place, size_t slot, size_t term) {
    return (w2v_token){
        .term = term < s->known_count ? (float *)s->known_terms + term * l->gate_stride /* which is only read */
                                      : s->workspace + l->terms + (term - s->known_count) * l->gate_stride,
        .gates = gates_at(s, l, slot),
        .memo = last_h_at(s, l, slot) + s->hidden + 1,
        .last_h = last_h_at(s, l, slot),
        .h = state_at(s, l, 0, place),
        .c = state_at(s, l, 1, place),
    };
}

/* Copies the state of some of the sweep's sequences into the workspace. */
static void read_state(const float *state, const w2v_batch *some, const w2v_sweep *s, const layout *l) {
    memset(s->workspace + l->states, 0, (l->levels - l->states) * sizeof(float));
    for (size_t part = 0; part < STATES[s->cell]; part++)
        for (size_t place = 0; place < some->count; place++)
            memcpy(state_at(s, l, part, place), state + (part * s->batch->count + some->order[place]) * s->hidden,
                   s->hidden * sizeof(float));
}

static void write_state(float *state, const w2v_batch *some, const w2v_sweep *s, const layout *l) {
    for (size_t part = 0; part < STATES[s->cell]; part++)
        for (size_t place = 0; place < some->count; place++)
            memcpy(state + (part * s->batch->count + some->order[place]) * s->hidden, state_at(s, l, part, place),
                   s->hidden * sizeof(float));
}

static const float *hidden_weights(const w2v_sweep *s, const layout *l) {
    return s->weights + (s->dims + 1) * l->gate_stride;
}

/* terms (m, G) = rows (m, k) weights (k, G) + the bias, which follows the weights */
static w2v_product projection(float *terms, const float *rows, size_t stride, const float *weights, size_t k,
                              const w2v_sweep *s) {
    const size_t gate_stride = w2v_gate_stride(s->cell, s->hidden), n = w2v_columns(GATES[s->cell] * s->hidden);
    return (w2v_product){
        terms,          weights + k * gate_stride, rows, weights, gate_stride, 0, stride, gate_stride, .n = n, .k = k,
        .blas = s->blas};
}

void w2v_project(float *terms, const float *inputs, size_t count, const w2v_sweep *s) {
    w2v_product of_inputs = projection(terms, inputs, s->dims, s->weights, s->dims, s);
    of_inputs.m = count;
    s->kernel->product(&of_inputs);
}

static void multiply_in_integers(const w2v_product *p, const w2v_sweep *s, const layout *l) {
    uint8_t *const levels = (uint8_t *)(s->workspace + l->levels);
    s->kernel->integer_product(&(w2v_integer_product){p->c, p->a, s->integer_weights, levels, p->c_stride, p->a_stride,
                                                      p->m, p->n, p->k, p->from_right});
}

/* Most known terms have left the cache since their last use. */
static void prefetch_next_term(const w2v_sweep *s, const layout *l, size_t place, size_t step, size_t running) {
    if (++place == running) place = 0, step++;
    if (step == length_at(s, place)) return;
    const float *term = token_at(s, l, place, 0, input_of(s, row_at(s, place, step))).term;
    for (size_t j = 0; j < l->gate_stride; j += W2V_ROW_ALIGNMENT) w2v_prefetch_to_read(term + j);
}

static void copy_with_one(float *copy, const float *row, size_t count) {
    memcpy(copy, row, count * sizeof(float));
    copy[count] = 1;
}

static int forward(float *outputs, float *state, const w2v_sweep *s) {
    const layout l = lay_out(s);
    const size_t D = s->dims, H = s->hidden, steps = step_count(s), inputs = s->input_count;

    for (size_t row = 0; row < inputs && s->keeps_tape; row++)
        copy_with_one(s->workspace + l.inputs + row * l.input_stride, s->inputs + row * D, D);
    for (size_t row = 0; row < inputs; row += ROWS_BETWEEN_CHECKS) {
        if (is_stopped(s, row, ROWS_BETWEEN_CHECKS)) return 1;
        float *terms = s->workspace + l.terms + row * l.gate_stride;
        w2v_project(terms, s->inputs + row * D, smaller(ROWS_BETWEEN_CHECKS, inputs - row), s);
    }
    w2v_product of_state = projection(NULL, state_at(s, &l, 0, 0), l.state_stride, hidden_weights(s, &l), H, s);
    read_state(state, s->batch, s, &l);
    const int starts_at_zero = w2v_sum_squares(state, s->batch->count * H) == 0;
    /* Only a state that starts at zero is sure to stay between -1 and 1. */
    const int takes_integers = s->integer_weights && s->kernel->integer_product && starts_at_zero && !s->keeps_tape;
    for (size_t step = 0, running = s->batch->count, slot = 0; step < steps; step++) {
        if (is_stopped(s, step, STEPS_BETWEEN_CHECKS)) return 1;
        while (length_at(s, running - 1) <= step) running--;
        if (!s->keeps_tape) slot = 0;
        of_state.c = gates_at(s, &l, slot);
        of_state.m = running, of_state.k = step == 0 && starts_at_zero ? 0 : H, of_state.from_right = step % 2;
        if (takes_integers && step) multiply_in_integers(&of_state, s, &l);
        else s->kernel->product(&of_state);
        for (size_t place = 0; place < running; place++, slot++) {
            const size_t row = row_at(s, place, step);
            const w2v_token token = token_at(s, &l, place, slot, input_of(s, row));
            if (s->known_count) prefetch_next_term(s, &l, place, step, running);
            if (s->keeps_tape) copy_with_one(last_h_at(s, &l, slot), token.h, H);
            s->kernel->forward[s->cell](token, H);
            memcpy(outputs + row * s->output_stride, token.h, H * sizeof(float));
        }
    }
    write_state(state, s->batch, s, &l);
    return 0;
}

int w2v_sweep_forward(float *outputs, float *state, const w2v_sweep *s) {
    const unsigned mode = w2v_flush_denormals();
    const int has_stopped = forward(outputs, state, s);
    w2v_restore_denormals(mode);
    return has_stopped;
}

static void add_row(float *restrict sum, const float *restrict row, size_t count) {
    for (size_t j = 0; j < count; j++) sum[j] += row[j];
}

static void transpose_hidden_weights(const w2v_sweep *s, const layout *l) {
    const size_t H = s->hidden, G = GATES[s->cell] * H;
    float *const transposed = s->workspace + l->transposed;
    s->kernel->transpose(transposed, l->state_stride, hidden_weights(s, l), l->gate_stride, H, G);
    for (size_t g = 0; g < G && H < w2v_columns(H); g++)
        memset(transposed + g * l->state_stride + H, 0, (w2v_columns(H) - H) * sizeof(float));
}

static int is_zero(const float *values, size_t rows, size_t width, size_t stride) {
    int has_other = 0;
    for (size_t i = 0; i < rows && !has_other; i++)
        for (size_t j = 0; j < width; j++) has_other |= values[i * stride + j] != 0;
    return !has_other;
}

/* The sequences that get a gradient, and the inputs that they read. The others are idle, and cost nothing. */
typedef struct {
    w2v_batch batch; /* whose `starts` are those of the whole batch */
    int64_t *ranks;  /* (U): each input's number among the busy ones, or IDLE */
    size_t inputs;
} busy_part;

enum { IDLE = -1 };

static busy_part find_busy(const w2v_sweep_gradients *d, const w2v_sweep *s, const layout *l) {
    const w2v_batch *all = s->batch;
    int64_t *const order = (int64_t *)(s->workspace + l->numbers);
    busy_part busy = {{.starts = all->starts, .order = order}, order + all->count};
    for (size_t input = 0; input < s->input_count; input++) busy.ranks[input] = IDLE;
    for (size_t place = 0, H = s->hidden; place < all->count; place++) {
        const size_t k = (size_t)all->order[place], start = (size_t)all->starts[k], length = w2v_length(all, k);
        if (is_zero(d->outputs + start * s->output_stride, length, H, s->output_stride) &&
            is_zero(d->state + k * H, STATES[s->cell], H, all->count * H))
            continue;
        order[busy.batch.count++] = (int64_t)k, busy.batch.tokens += length;
        for (size_t row = start; row < start + length; row++) busy.ranks[input_of(s, row)] = 0;
    }
    for (size_t input = 0; input < s->input_count; input++)
        if (busy.ranks[input] != IDLE) busy.ranks[input] = (int64_t)busy.inputs++;
    return busy;
}

/* Turns the activations into the gradients of the gates' two terms. The busy tokens gather at the end of the tape. */
static int back_through_time(const w2v_sweep_gradients *d, const w2v_sweep *s, const busy_part *busy, const layout *l) {
    const size_t H = s->hidden;
    float *const dh = state_at(s, l, 0, 0);
    w2v_product to_last_state = {dh, dh, .b = s->workspace + l->transposed, .blas = s->blas};
    to_last_state.c_stride = to_last_state.start_stride = to_last_state.b_stride = l->state_stride;
    to_last_state.a_stride = l->gate_stride, to_last_state.n = w2v_columns(H), to_last_state.k = GATES[s->cell] * H;
    size_t slot = s->batch->tokens, kept = slot, running = 0, at_work = 0;
    for (size_t step = step_count(s); step--;) {
        if (is_stopped(s, step, STEPS_BETWEEN_CHECKS)) return 1;
        for (; running < s->batch->count && length_at(s, running) > step; running++)
            at_work += at_work < busy->batch.count && busy->batch.order[at_work] == s->batch->order[running];
        slot -= running;
        for (size_t place = running, rank = at_work; rank && place--;) {
            if (s->batch->order[place] != busy->batch.order[rank - 1]) continue;
            const size_t row = row_at(s, place, step);
            w2v_token token = token_at(s, l, --rank, slot + place, (size_t)busy->ranks[input_of(s, row)]);
            token.d_gates = gates_at(s, l, --kept);
            add_row(token.h, d->outputs + row * s->output_stride, H);
            d->norms[row] = (float)sqrt(w2v_sum_squares(token.h, H));
            s->kernel->backward[s->cell](token, H);
            memmove(last_h_at(s, l, kept), token.last_h, H * sizeof(float));
        }
        to_last_state.a = gates_at(s, l, kept), to_last_state.m = at_work;
        if (step && step % d->window == 0)
            for (size_t part = 0; part < 2; part++)
                memset(state_at(s, l, part, 0), 0, at_work * l->state_stride * sizeof(float));
        else if (at_work) s->kernel->product(&to_last_state);
    }
    return 0;
}

/* d_weights (height, G) = the transpose of rows (count, height), times d_terms (count, G). The tokens of a pass stay in
 * the cache. In a wide layer each of their rows lies on a page of its own, and it pays to let BLAS repack them. */
static void differentiate(float *d_weights, size_t height, w2v_operand rows, w2v_operand d_terms, size_t count,
                          const w2v_sweep *s, const layout *l) {
    const size_t stride = l->gate_stride, G = GATES[s->cell] * s->hidden;
    w2v_product p = {d_weights, .c_stride = stride, .a_stride = rows.stride, .b_stride = stride, .blas = s->blas};
    p.m = height, p.n = w2v_columns(G), p.is_a_transposed = 1;
    p.start = memset(s->workspace + l->transposed, 0, p.n * sizeof(float));
    if (G > MOST_TILED_GATES) w2v_gemm(s->blas, d_weights, stride, 0, rows, d_terms, height, G, count);
    else
        for (size_t at = 0; !at || at < count; at += TOKENS_IN_A_PASS, p.start = d_weights, p.start_stride = stride) {
            p.a = rows.values + at * rows.stride, p.b = d_terms.values + at * stride;
            p.k = smaller(TOKENS_IN_A_PASS, count - at);
            s->kernel->product(&p);
        }
    for (size_t row = 0; row < height; row++) memset(d_weights + row * stride + G, 0, (stride - G) * sizeof(float));
}

/* The gradients of the inputs and of their weights, from those of the busy inputs' terms. */
static void back_to_inputs(const w2v_sweep_gradients *d, const w2v_sweep *s, const busy_part *busy, const layout *l) {
    const size_t D = s->dims, stride = l->input_stride, bytes = D * sizeof(float);
    float *const inputs = s->workspace + l->inputs;
    const w2v_operand d_terms = {s->workspace + l->terms, l->gate_stride, 'N'}, w = {s->weights, l->gate_stride, 'T'};
    for (size_t input = 0; input < s->input_count; input++)
        if (busy->ranks[input] != IDLE) memmove(inputs + busy->ranks[input] * stride, inputs + input * stride, bytes);
    differentiate(d->weights, D + 1, (w2v_operand){inputs, stride, 'T'}, d_terms, busy->inputs, s, l);
    w2v_gemm(s->blas, d->inputs, D, 0, d_terms, w, busy->inputs, D, GATES[s->cell] * s->hidden);
    for (size_t input = s->input_count; input--;)
        if (busy->ranks[input] == IDLE) memset(d->inputs + input * D, 0, bytes);
        else memmove(d->inputs + input * D, d->inputs + busy->ranks[input] * D, bytes);
}

static int backward(const w2v_sweep_gradients *d, const w2v_sweep *s) {
    const layout l = lay_out(s);
    const busy_part busy = find_busy(d, s, &l);

    memset(d->norms, 0, s->batch->tokens * sizeof(float));
    memset(s->workspace + l.terms, 0, busy.inputs * l.gate_stride * sizeof(float));
    transpose_hidden_weights(s, &l);
    read_state(d->state, &busy.batch, s, &l);
    if (back_through_time(d, s, &busy, &l)) return 1;
    write_state(d->state, &busy.batch, s, &l);

    const size_t first = s->batch->tokens - busy.batch.tokens;
    const w2v_operand last_h = {last_h_at(s, &l, first), l.memo_stride, 'T'};
    const w2v_operand d_gates = {gates_at(s, &l, first), l.gate_stride, 'N'};
    differentiate(d->weights + (s->dims + 1) * l.gate_stride, s->hidden + 1, last_h, d_gates, busy.batch.tokens, s, &l);
    back_to_inputs(d, s, &busy, &l);
    return 0;
}

int w2v_sweep_backward(const w2v_sweep_gradients *d, const w2v_sweep *s) {
    const unsigned mode = w2v_flush_denormals();
    const int has_stopped = backward(d, s);
    w2v_restore_denormals(mode);
    return has_stopped;
}
