#include "sweep.h"

#include <math.h>
#include <string.h>

#include "../denormals.h"
#include "../squares.h"

static const size_t GATES[W2V_CELLS] = {1, 4, 3}, MEMOS[W2V_CELLS] = {0, 1, 1}, STATES[W2V_CELLS] = {1, 2, 1};

enum { STEPS_BETWEEN_CHECKS = 1024, ROWS_BETWEEN_CHECKS = 16384, TOKENS_IN_A_PASS = 128 };

static int is_stopped(const w2v_sweep *s, size_t done, size_t interval) {
    return done && done % interval == 0 && s->should_stop && s->should_stop();
}

size_t w2v_gate_stride(w2v_cell cell, size_t hidden) { return w2v_padded(GATES[cell] * hidden); }

/* Offsets into the workspace. */
typedef struct {
    size_t gate_stride, state_stride, tape_stride;
    size_t gates;  /* (T + 1, G): with `input_rows`, the last row is a token's copy of the row that it shares */
    size_t tape;   /* (T, D + H + 2 + memo): what each row of the weights met, and the memo; else one row of scratch */
    size_t states; /* (2, B, H) in the batch's order */
    size_t recurrent;  /* (B, G) */
    size_t transposed; /* (G, H): weight_hh, for the backward pass */
    size_t numbers;    /* (2, B) integers, for the backward pass */
    size_t end;
} layout;

static layout lay_out(const w2v_sweep *s) {
    const size_t taped = s->dims + s->hidden + 2 + MEMOS[s->cell] * s->hidden;
    layout l = {w2v_gate_stride(s->cell, s->hidden), w2v_padded(s->hidden), w2v_padded(taped)};
    l.tape = l.gates + (s->batch->tokens + 1) * l.gate_stride;
    l.states = l.tape + (s->keeps_tape ? s->batch->tokens : 1) * l.tape_stride;
    l.recurrent = l.states + 2 * s->batch->count * l.state_stride;
    l.transposed = l.recurrent + s->batch->count * l.gate_stride;
    l.numbers = l.transposed + (s->keeps_tape ? GATES[s->cell] * s->hidden * l.state_stride : 0);
    l.end = l.numbers + w2v_columns(2 * s->batch->count * sizeof(int64_t) / sizeof(float));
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

static float *tape_at(const w2v_sweep *s, const layout *l, size_t row) {
    return s->workspace + l->tape + (s->keeps_tape ? row : 0) * l->tape_stride;
}

static w2v_token token_at(const w2v_sweep *s, const layout *l, size_t place, size_t row) {
    return (w2v_token){
        .gates = s->workspace + l->gates + row * l->gate_stride,
        .recurrent = s->workspace + l->recurrent + place * l->gate_stride,
        .memo = tape_at(s, l, row) + s->dims + s->hidden + 2,
        .last_h = tape_at(s, l, row) + s->dims + 1,
        .h = state_at(s, l, 0, place),
        .c = state_at(s, l, 1, place),
    };
}

/* `state` has `count` sequences, of which the sweep may run only some. */
static void read_state(const float *state, size_t count, const w2v_sweep *s, const layout *l) {
    memset(s->workspace + l->states, 0, (l->recurrent - l->states) * sizeof(float));
    for (size_t part = 0; part < STATES[s->cell]; part++)
        for (size_t place = 0; place < s->batch->count; place++)
            memcpy(state_at(s, l, part, place), state + (part * count + s->batch->order[place]) * s->hidden,
                   s->hidden * sizeof(float));
}

static void write_state(float *state, size_t count, const w2v_sweep *s, const layout *l) {
    for (size_t part = 0; part < STATES[s->cell]; part++)
        for (size_t place = 0; place < s->batch->count; place++)
            memcpy(state + (part * count + s->batch->order[place]) * s->hidden, state_at(s, l, part, place),
                   s->hidden * sizeof(float));
}

/* terms (m, G) = rows (m, k) weights (k, G) + the bias, which follows the weights */
static w2v_product projection(float *terms, const float *rows, size_t stride, const float *weights, size_t k,
                              const w2v_sweep *s) {
    const size_t gate_stride = w2v_gate_stride(s->cell, s->hidden), n = w2v_columns(GATES[s->cell] * s->hidden);
    return (w2v_product){
        terms,          weights + k * gate_stride, rows, weights, gate_stride, 0, stride, gate_stride, .n = n, .k = k,
        .blas = s->blas};
}

/* A bias meets the input 1, so that one product gives the gradients of all weights and biases. */
static void record(float *tape, const float *input, const float *last_h, const w2v_sweep *s) {
    memcpy(tape, input, s->dims * sizeof(float));
    memcpy(tape + s->dims + 1, last_h, s->hidden * sizeof(float));
    tape[s->dims] = tape[s->dims + 1 + s->hidden] = 1;
}

static int forward(float *outputs, float *state, const w2v_sweep *s) {
    const layout l = lay_out(s);
    const size_t H = s->hidden, steps = step_count(s), inputs = s->input_rows ? s->input_count : s->batch->tokens;
    const float *hidden_weights = s->weights + (s->dims + 1) * l.gate_stride;

    for (size_t row = 0; row < inputs; row += ROWS_BETWEEN_CHECKS) {
        if (is_stopped(s, row, ROWS_BETWEEN_CHECKS)) return 1;
        float *gates = s->workspace + l.gates + row * l.gate_stride;
        w2v_product of_inputs = projection(gates, s->inputs + row * s->dims, s->dims, s->weights, s->dims, s);
        of_inputs.m = inputs - row < ROWS_BETWEEN_CHECKS ? inputs - row : ROWS_BETWEEN_CHECKS;
        s->kernel->product(&of_inputs);
    }
    w2v_product of_state =
        projection(s->workspace + l.recurrent, state_at(s, &l, 0, 0), l.state_stride, hidden_weights, H, s);
    read_state(state, s->batch->count, s, &l);
    const int starts_at_zero = w2v_sum_squares(state, s->batch->count * H) == 0;
    for (size_t step = 0, running = s->batch->count; step < steps; step++) {
        if (is_stopped(s, step, STEPS_BETWEEN_CHECKS)) return 1;
        while (length_at(s, running - 1) <= step) running--;
        of_state.m = running, of_state.k = step == 0 && starts_at_zero ? 0 : H, of_state.from_right = step % 2;
        s->kernel->product(&of_state);
        for (size_t place = 0; place < running; place++) {
            const size_t row = row_at(s, place, step);
            const w2v_token token = token_at(s, &l, place, s->input_rows ? inputs : row);
            if (s->input_rows)
                memcpy(token.gates, token_at(s, &l, place, s->input_rows[row]).gates, of_state.n * sizeof(float));
            if (s->keeps_tape) record(tape_at(s, &l, row), s->inputs + row * s->dims, token.h, s);
            s->kernel->forward[s->cell](token, H);
            memcpy(outputs + row * s->output_stride, token.h, H * sizeof(float));
        }
    }
    write_state(state, s->batch->count, s, &l);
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
    const float *weights = s->weights + (s->dims + 1) * l->gate_stride;
    const size_t H = s->hidden, G = GATES[s->cell] * H;
    float *const transposed = s->workspace + l->transposed;
    s->kernel->transpose(transposed, l->state_stride, weights, l->gate_stride, H, G);
    for (size_t g = 0; g < G && H < w2v_columns(H); g++)
        memset(transposed + g * l->state_stride + H, 0, (w2v_columns(H) - H) * sizeof(float));
}

/* Turns each token's activations into the gradients of its two terms. */
static int back_through_time(const w2v_sweep_gradients *d, const w2v_sweep *s, const layout *l) {
    const size_t H = s->hidden;
    float *const dh = state_at(s, l, 0, 0);
    w2v_product to_last_state = {
        dh,
        dh,
        s->workspace + l->recurrent,
        s->workspace + l->transposed,
        l->state_stride,
        l->state_stride,
        l->gate_stride,
        l->state_stride,
        .n = w2v_columns(H),
        .k = GATES[s->cell] * H,
        .blas = s->blas,
    };
    for (size_t step = step_count(s), running = 0; step--;) {
        if (is_stopped(s, step, STEPS_BETWEEN_CHECKS)) return 1;
        while (running < s->batch->count && length_at(s, running) > step) running++;
        for (size_t place = 0; place < running; place++) {
            const size_t row = row_at(s, place, step);
            const w2v_token token = token_at(s, l, place, row);
            add_row(token.h, d->outputs + row * s->output_stride, H);
            d->norms[row] = (float)sqrt(w2v_sum_squares(token.h, H));
            s->kernel->backward[s->cell](token, H);
        }
        to_last_state.m = running;
        if (step && step % d->window == 0)
            for (size_t part = 0; part < 2; part++)
                memset(state_at(s, l, part, 0), 0, running * l->state_stride * sizeof(float));
        else s->kernel->product(&to_last_state);
    }
    return 0;
}

static int is_zero(const float *values, size_t rows, size_t width, size_t stride) {
    int has_other = 0;
    for (size_t i = 0; i < rows && !has_other; i++)
        for (size_t j = 0; j < width; j++) has_other |= values[i * stride + j] != 0;
    return !has_other;
}

/* Returns the batch without its idle sequences, which get no gradient. Its `starts` stay as they are. */
static w2v_batch leave_out_idle(int64_t *order, int64_t *is_idle, const w2v_sweep_gradients *d, const w2v_sweep *s) {
    const w2v_batch *all = s->batch;
    w2v_batch busy = {.starts = all->starts, .order = order};
    for (size_t place = 0, H = s->hidden; place < all->count; place++) {
        const size_t k = (size_t)all->order[place], length = w2v_length(all, k);
        is_idle[k] = is_zero(d->outputs + all->starts[k] * s->output_stride, length, H, s->output_stride) &&
                     is_zero(d->state + k * H, STATES[s->cell], H, all->count * H);
        if (is_idle[k]) memset(d->norms + all->starts[k], 0, length * sizeof(float));
        else order[busy.count++] = (int64_t)k, busy.tokens += length;
    }
    return busy;
}

/* Moves the rows of the busy sequences to the front of a matrix. */
static void pack(float *rows, size_t stride, const w2v_batch *all, const int64_t *is_idle) {
    for (size_t k = 0, packed = 0; k < all->count; k++) {
        const size_t start = (size_t)all->starts[k], length = is_idle[k] ? 0 : w2v_length(all, k);
        if (packed < start) memmove(rows + packed * stride, rows + start * stride, length * stride * sizeof(float));
        packed += length;
    }
}

/* Moves so many packed rows back, and fills the others with zeros. */
static void unpack(float *rows, size_t stride, size_t packed, const w2v_batch *all, const int64_t *is_idle) {
    for (size_t k = all->count; k-- && packed < (size_t)all->starts[k + 1];) {
        const size_t length = w2v_length(all, k), bytes = length * stride * sizeof(float);
        if (is_idle[k]) memset(rows + all->starts[k] * stride, 0, bytes);
        else memmove(rows + all->starts[k] * stride, rows + (packed -= length) * stride, bytes);
    }
}

/* The gradients of all rows of the weights in the first `width` columns. The tokens of a pass stay in the cache. */
static void differentiate(float *d_weights, size_t width, const w2v_sweep *s, const layout *l) {
    const size_t stride = l->gate_stride, tokens = s->batch->tokens;
    w2v_product p = {d_weights, .c_stride = stride, .a_stride = l->tape_stride, .b_stride = stride, .blas = s->blas};
    p.start = memset(s->workspace + l->transposed, 0, width * sizeof(float));
    p.m = s->dims + s->hidden + 2, p.n = width, p.is_a_transposed = 1;
    for (size_t at = 0; !at || at < tokens; at += TOKENS_IN_A_PASS, p.start = d_weights, p.start_stride = stride) {
        p.a = tape_at(s, l, at), p.b = s->workspace + l->gates + at * stride;
        p.k = tokens - at < TOKENS_IN_A_PASS ? tokens - at : TOKENS_IN_A_PASS;
        s->kernel->product(&p);
    }
}

static int backward(const w2v_sweep_gradients *d, const w2v_sweep *whole) {
    const layout l = lay_out(whole);
    const w2v_batch *all = whole->batch;
    int64_t *const order = (int64_t *)(whole->workspace + l.numbers), *const is_idle = order + all->count;
    const w2v_batch busy = leave_out_idle(order, is_idle, d, whole);
    w2v_sweep of_busy = *whole, *s = &of_busy;
    s->batch = &busy;
    const size_t D = s->dims, H = s->hidden, G = GATES[s->cell] * H, height = D + H + 2;

    transpose_hidden_weights(s, &l);
    read_state(d->state, all->count, s, &l);
    if (back_through_time(d, s, &l)) return 1;
    write_state(d->state, all->count, s, &l);

    pack(s->workspace + l.gates, l.gate_stride, all, is_idle);
    pack(s->workspace + l.tape, l.tape_stride, all, is_idle);
    const w2v_operand d_gates = {s->workspace + l.gates, l.gate_stride, 'N'};
    w2v_gemm(s->blas, d->inputs, D, 0, d_gates, (w2v_operand){s->weights, l.gate_stride, 'T'}, busy.tokens, D, G);
    unpack(d->inputs, D, busy.tokens, all, is_idle);
    differentiate(d->weights, w2v_columns(s->cell == W2V_GRU ? 2 * H : G), s, &l);
    if (s->cell == W2V_GRU) { /* the two terms of its last gate have different gradients */
        const float *tape = tape_at(s, &l, 0);
        const w2v_operand x = {tape, l.tape_stride, 'T'}, d_of_x = {d_gates.values + 2 * H, l.gate_stride, 'N'};
        const w2v_operand h = {tape + D + 1, l.tape_stride, 'T'}, d_of_h = {tape + height, l.tape_stride, 'N'};
        float *const of_x = d->weights + 2 * H, *const of_h = of_x + (D + 1) * l.gate_stride;
        w2v_gemm(s->blas, of_x, l.gate_stride, 0, x, d_of_x, D + 1, H, busy.tokens);
        w2v_gemm(s->blas, of_h, l.gate_stride, 0, h, d_of_h, H + 1, H, busy.tokens);
    }
    for (size_t row = 0; row < height; row++)
        memset(d->weights + row * l.gate_stride + G, 0, (l.gate_stride - G) * sizeof(float));
    return 0;
}

int w2v_sweep_backward(const w2v_sweep_gradients *d, const w2v_sweep *s) {
    const unsigned mode = w2v_flush_denormals();
    const int has_stopped = backward(d, s);
    w2v_restore_denormals(mode);
    return has_stopped;
}
