/* The three cells, forward and backward, on one token's rows.
 * The including file provides `vec`, LANES, INLINE, TARGET and `sigmoid`. */
#include <string.h>

#include "kernel.h"

/* `count` units from `at` on, of `hidden`. Rows hold one block of `hidden` floats for each gate. */
typedef struct {
    size_t at, count, hidden;
} strip;

INLINE vec get(const float *row, size_t block, strip units) {
    vec value = {0};
    memcpy(&value, row + block * units.hidden + units.at, units.count * sizeof(float));
    return value;
}

INLINE void put(float *row, size_t block, strip units, vec value) {
    memcpy(row + block * units.hidden + units.at, &value, units.count * sizeof(float));
}

/* The sigmoid's clamp would turn NaN into a number. Adding 0 * x lets it show. */
INLINE vec gate(vec x) { return sigmoid(x) + 0 * x; }
INLINE vec squash(vec x) { return 2 * gate(2 * x) - 1; } /* tanh */

INLINE vec both_terms(w2v_token t, size_t block, strip s) { return get(t.term, block, s) + get(t.gates, block, s); }

INLINE void put_gradients(w2v_token t, size_t block, strip s, vec of_input, vec of_state) {
    put(t.term, block, s, get(t.term, block, s) + of_input);
    put(t.d_gates, block, s, of_state);
}

INLINE void put_gradient(w2v_token t, size_t block, strip s, vec both) { put_gradients(t, block, s, both, both); }

/* h = tanh(U x + W h + b) */
INLINE void plain_forward(w2v_token t, strip s) {
    const vec h = squash(both_terms(t, 0, s));
    put(t.gates, 0, s, h);
    put(t.h, 0, s, h);
}

INLINE void plain_backward(w2v_token t, strip s) {
    const vec h = get(t.gates, 0, s);
    put_gradient(t, 0, s, get(t.h, 0, s) * (1 - h * h));
    put(t.h, 0, s, (vec){0});
}

/* c = f c + i g */
INLINE void lstm_cell(w2v_token t, strip s) {
    const vec i = gate(both_terms(t, 0, s)), f = gate(both_terms(t, 1, s));
    const vec g = squash(both_terms(t, 2, s)), o = gate(both_terms(t, 3, s));
    const vec last_c = get(t.c, 0, s), c = f * last_c + i * g;
    put(t.gates, 0, s, i), put(t.gates, 1, s, f), put(t.gates, 2, s, g), put(t.gates, 3, s, o);
    put(t.memo, 0, s, last_c);
    put(t.c, 0, s, c);
}

/* h = o tanh(c) */
INLINE void lstm_output(w2v_token t, strip s) { put(t.h, 0, s, get(t.gates, 3, s) * squash(get(t.c, 0, s))); }

INLINE void lstm_backward(w2v_token t, strip s) {
    const vec i = get(t.gates, 0, s), f = get(t.gates, 1, s), g = get(t.gates, 2, s), o = get(t.gates, 3, s);
    const vec last_c = get(t.memo, 0, s), tanh_c = squash(f * last_c + i * g);
    const vec dh = get(t.h, 0, s), dc = get(t.c, 0, s) + dh * o * (1 - tanh_c * tanh_c);
    put_gradient(t, 0, s, dc * g * i * (1 - i));
    put_gradient(t, 1, s, dc * last_c * f * (1 - f));
    put_gradient(t, 2, s, dc * i * (1 - g * g));
    put_gradient(t, 3, s, dh * tanh_c * o * (1 - o));
    put(t.c, 0, s, dc * f);
    put(t.h, 0, s, (vec){0});
}

/* n = tanh(U x + b + r (W h + b')), and h = (1 - z) n + z h */
INLINE void gru_forward(w2v_token t, strip s) {
    const vec r = gate(both_terms(t, 0, s)), z = gate(both_terms(t, 1, s));
    const vec of_state = get(t.gates, 2, s), n = squash(get(t.term, 2, s) + r * of_state);
    put(t.gates, 0, s, r), put(t.gates, 1, s, z), put(t.gates, 2, s, n);
    put(t.memo, 0, s, of_state);
    put(t.h, 0, s, n + z * (get(t.h, 0, s) - n));
}

INLINE void gru_backward(w2v_token t, strip s) {
    const vec r = get(t.gates, 0, s), z = get(t.gates, 1, s), n = get(t.gates, 2, s);
    const vec dh = get(t.h, 0, s), dn = dh * (1 - z) * (1 - n * n);
    put_gradient(t, 0, s, dn * get(t.memo, 0, s) * r * (1 - r));
    put_gradient(t, 1, s, dh * (get(t.last_h, 0, s) - n) * z * (1 - z));
    put_gradients(t, 2, s, dn, dn * r);
    put(t.h, 0, s, dh * z);
}

#define OVER_STRIPS(cell)                                                                  \
    static TARGET void cell##_token(w2v_token token, size_t hidden) {                      \
        size_t at = 0;                                                                     \
        for (; at + LANES <= hidden; at += LANES) cell(token, (strip){at, LANES, hidden}); \
        if (at < hidden) cell(token, (strip){at, hidden % LANES, hidden});                 \
    }

OVER_STRIPS(plain_forward)
OVER_STRIPS(plain_backward)
OVER_STRIPS(lstm_cell)
OVER_STRIPS(lstm_output)
OVER_STRIPS(lstm_backward)
OVER_STRIPS(gru_forward)
OVER_STRIPS(gru_backward)

/* In one pass, each strip's second tanh would wait for its first. */
static TARGET void lstm_forward_token(w2v_token token, size_t hidden) {
    lstm_cell_token(token, hidden);
    lstm_output_token(token, hidden);
}

#define GATE_ROUTINES                                                        \
    .forward = {plain_forward_token, lstm_forward_token, gru_forward_token}, \
    .backward = {plain_backward_token, lstm_backward_token, gru_backward_token}
