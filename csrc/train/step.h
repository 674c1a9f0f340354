/* Every gradient step on a row of weights is taken by a function of this file.
 *
 * A row's step is its gradient times the learning rate, times the row's own factor. That factor holds its adaptive step
 * and, for an input, its lock factor. The errors of inputs already include the rate.
 */
#pragma once

#include "rows.h"
#include "run.h"

enum {
    TILE_PAIRS = W2V_MAX_INPUTS * (W2V_MAX_OUTPUTS + 1) + W2V_PADDING,
    TILE_COLUMN = 8, /* W2V_MAX_INPUTS, rounded up, because copies of a fixed size are quicker */
};

/* A kernel, set up for rows of one length. */
typedef struct {
    const w2v_kernel *kernel;
    w2v_context context;
    size_t near_rows; /* see train.h */
    double *loss;     /* NULL unless it is wanted */
    float steps[TILE_PAIRS], ones[TILE_PAIRS], equal_rates[TILE_PAIRS];
} arithmetic;

/* `math` must start as zeros. */
static inline void set_up(arithmetic *math, const w2v_kernel *kernel, const w2v_blas *blas, size_t dims) {
    math->kernel = kernel, math->context.blas = blas, math->context.dims = dims;
    for (size_t k = 0; k < TILE_PAIRS; k++) math->ones[k] = 1;
}

/* The kernel will prefetch a word's row between its own steps, unless the row is near already. */
static inline void enqueue(arithmetic *math, const float *row, size_t word) {
    w2v_enqueue(&math->context.coming, row, word >= math->near_rows);
}

static inline float factor_of(const float *factors, size_t index) { return factors ? factors[index] : 1; }

static inline void prefetch_factor(const float *factors, size_t index) {
    if (factors) w2v_prefetch_to_read(factors + index);
}

/* Returns the size of the next of the fewest, and most even, parts of at most `most`. */
static inline size_t next_part(size_t left, size_t most) {
    return left <= most ? left : parts_of(left, parts_of(left, most));
}

/* Output rows */

/* Returns the rates of a tile whose pairs all have this one. */
static inline const float *at_rate(arithmetic *math, float rate) {
    if (math->equal_rates[0] != rate)
        for (size_t k = 0; k < TILE_PAIRS; k++) math->equal_rates[k] = rate;
    return math->equal_rates;
}

/* The outputs are stepped at once, and the inputs' steps are added to their errors. */
static inline void step_tile(arithmetic *math, const w2v_tile *tile, w2v_pairs pairs) {
    math->kernel->score_tile(&math->context, math->steps, tile);
    math->kernel->steps(math->steps, math->loss, pairs, tile->m * (tile->n + (tile->centres != NULL)));
    math->kernel->update_tile(&math->context, tile, math->steps);
}

/* Input rows */

/* rows[i] += factors[i] * errors[i] */
static inline void step_rows(arithmetic *math, float *const *rows, const float *factors, float *const *errors,
                             size_t count) {
    math->kernel->scale_rows(&math->context, rows, 1, factors, errors, count);
}

/* row += the sum of factors[i] * errors[i] */
static inline void step_row(arithmetic *math, float *row, const float *factors, float *const *errors, size_t count) {
    math->kernel->add_rows(&math->context, row, factors, errors, count);
}

/* rows[i] += factors[i] * the sum of the errors in window i */
static inline void step_by_windows(arithmetic *math, float *const *rows, const float *factors, float *const *errors,
                                   w2v_windows windows) {
    math->kernel->sum_windows(&math->context, rows, 1, factors, errors, windows);
}
