/* The arithmetic of word2vec, as a table of routines with one implementation for each instruction set.
 *
 * A matrix is a list of pointers to rows of `dims` floats, which may lie in the model or in scratch memory. In a
 * tile, every input meets every output.
 *
 * A row may occur more than once in a list that a routine writes to, and then gets all its updates. It may not
 * be in another list too.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "../blas.h"
#include "../prefetch.h"
#include "../sigmoid.h"

enum {
    W2V_MAX_INPUTS = 6, /* of a tile: a strip of each, and of its error, fits in AVX2's 16 registers */
    W2V_MAX_OUTPUTS = 24,
    W2V_PADDING = 16, /* Routines work in whole vectors, so every array and list needs this many spare entries. */
};

typedef struct {
    size_t dims;
    w2v_queue coming;
    const w2v_blas *blas; /* only for the BLAS kernel */
} w2v_context;

typedef struct {
    float *const *inputs, *const *errors; /* m of each */
    float *const *outputs;                /* n */
    size_t m, n;
    const float *error_factors, *factors; /* m and n: each scales what its error or its output gains */
    /* NULL, or m of each. Input i then also meets centres[i], as if that were output n, with a factor of its own. */
    float *const *centres;
    const float *centre_factors;
} w2v_tile;

/* Windows that slide over a list of `rows` rows. Window i has the centre `first + i`, and takes those rows that lie up
 * to `left` before it or `right` after it. A centre may lie outside the list, but its window must then reach a row. */
typedef struct {
    int32_t first, count, left, right, rows;
} w2v_windows;

/* How often each of some pairs of rows occurs, and at what learning rate. */
typedef struct {
    const float *positives; /* the occurrences with the label 1 */
    const float *totals;    /* those with either label */
    const float *rates;
} w2v_pairs;

typedef struct {
    const char *name;
    size_t min_dims;

    /* Replaces each score s with the step that its pair takes up the log-likelihood:
     *     rate * (positives - total * sigmoid(s))
     * Unless `loss` is NULL, it gains total * log(1 + exp(s)) - positives * s. */
    void (*steps)(float *scores, double *loss, w2v_pairs pairs, size_t count);

    /* scores[j * m + i] = inputs[i] . outputs[j], and with centres, scores[n * m + i] = inputs[i] . centres[i] */
    void (*score_tile)(w2v_context *, float *scores, const w2v_tile *tile);
    /* For each j in turn, with g = steps[j * m + i] and for all i at once:
     *     errors[i] += error_factors[i] * g * outputs[j];  outputs[j] += factors[j] * g * inputs[i]
     * Centres come first, one by one. With them, the errors start from zero, and their factors must be 1. */
    void (*update_tile)(w2v_context *, const w2v_tile *tile, const float *steps);

    /* c[i] = factors[i] * rows[i], for i < m. With `adds`, that is added. */
    void (*scale_rows)(w2v_context *, float *const *c, int adds, const float *factors, float *const *rows, size_t m);
    /* c += the sum of factors[i] * rows[i], for i < m */
    void (*add_rows)(w2v_context *, float *c, const float *factors, float *const *rows, size_t m);
    /* c[i] = scales[i] * the sum of the rows in window i. With `adds`, that is added. NULL scales are 1. */
    void (*sum_windows)(w2v_context *, float *const *c, int adds, const float *scales, float *const *rows, w2v_windows);

    /* The dot products (d . o, d . d, o . o) of the changes d = own - base and o = shared - base. */
    void (*compare_changes)(float *products, const float *shared, const float *own, const float *base, size_t dims);
    /* shared += share * (own - base), after which `own` and `base` become copies of it */
    void (*merge_change)(float *shared, float *own, float *base, float share, size_t dims);

    /* For a search: products[i] = rows[i] . query and squares[i] = rows[i] . rows[i], for m rows laid end to end. These
     * two results need no padding. */
    void (*measure_rows)(float *products, float *squares, const float *rows, const float *query, size_t m, size_t dims);
} w2v_kernel;

/* The kernels that this processor can run, widest first; NULL past the last, which is "blas". */
const w2v_kernel *w2v_available_kernel(size_t index);
