/* The arithmetic inside a network's loops, with one implementation per instruction set. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "../blas.h"

typedef enum { W2V_PLAIN, W2V_LSTM, W2V_GRU, W2V_CELLS } w2v_cell;

/* Rows that a product reads or writes in vectors are padded to a multiple of this many floats. */
enum { W2V_ROW_ALIGNMENT = 16 };

/* The columns that a product computes for a row of this many floats, which are whole cache lines. */
static inline size_t w2v_columns(size_t floats) {
    return (floats + W2V_ROW_ALIGNMENT - 1) / W2V_ROW_ALIGNMENT * W2V_ROW_ALIGNMENT;
}

/* An odd number of cache lines, as rows a power of two apart would compete for a few sets of the cache. */
static inline size_t w2v_padded(size_t floats) { return w2v_columns(floats) | W2V_ROW_ALIGNMENT; }

/* C (m, n) = start (m, n) + A (m, k) B (k, n), where n is a multiple of W2V_ROW_ALIGNMENT.
 * `start` is C itself, or with a stride of 0 a bias. */
typedef struct {
    float *c;
    const float *start, *a, *b;
    size_t c_stride, start_stride, a_stride, b_stride, m, n, k;
    const w2v_blas *blas; /* for the BLAS variant */
    int from_right;       /* a hint: B's last columns are still in the cache */
    int is_a_transposed;  /* whether `a` holds A's transpose (k, m) */
} w2v_product;

/* C (m, n) = a bias + A (m, k) B (k, n), where each value x of A lies from -1 to 1, and is rounded to 128 + 127 x.
 * B comes in strips of W2V_ROW_ALIGNMENT columns. A strip has w2v_integer_height(k) rows of 4-byte cells. A cell holds
 * four weights of a column, from -31 to 31. The last two rows are floats instead: the sum's scale, and the bias. */
typedef struct {
    float *c;
    const float *a;
    const void *b;
    uint8_t *levels; /* (m, a_stride) of scratch */
    size_t c_stride, a_stride, m, n, k;
    int from_right;
} w2v_integer_product;

static inline size_t w2v_integer_height(size_t k) { return (k + 7) / 8 * 2 + 2; }

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

/* One token of one sequence. H is the hidden size, and G is H times the cell's gates, in PyTorch's order. */
typedef struct {
    float *term;         /* (G) forward: the input's term; backward: its gradient, which is added to */
    float *gates;        /* (G) forward: from the last hidden state's term to the activations; backward: those */
    float *d_gates;      /* (G) backward: receives the gradient of the last hidden state's term; may be `gates` */
    float *memo;         /* (H) what else an LSTM's or a GRU's backward pass needs */
    const float *last_h; /* (H) the hidden state before this token */
    float *h, *c;        /* (H) forward: the state, updated; backward: its gradient, less what passes `d_gates` */
} w2v_token;

/* The log-probability of a score is score - top - log_sum. */
typedef struct {
    float top, log_sum;
} w2v_normaliser;

typedef struct {
    const char *name;
    void (*product)(const w2v_product *product);
    /* Writes the transpose of `from` (rows, columns). */
    void (*transpose)(float *to, size_t to_stride, const float *from, size_t from_stride, size_t rows, size_t columns);
    /* Turns `count` scores, at least one, into probabilities. */
    w2v_normaliser (*softmax)(float *row, size_t count);
    void (*forward[W2V_CELLS])(w2v_token token, size_t hidden);
    void (*backward[W2V_CELLS])(w2v_token token, size_t hidden);
    void (*integer_product)(const w2v_integer_product *product); /* NULL where floats are as fast */
} w2v_rnn_kernel;

/* The kernels that this processor can run, fastest first; NULL past the last, which is "blas". */
const w2v_rnn_kernel *w2v_available_rnn_kernel(size_t index);
