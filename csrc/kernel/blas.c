/* The routines of kernel.h in plain C and BLAS: for any compiler, and for rows narrower than a vector register. */
#include <math.h>
#include <string.h>

#include "kernel.h"

static float dot(const w2v_context *context, const float *a, const float *b) {
    return w2v_dot(context->blas, a, b, (int)context->dims);
}

static void add(const w2v_context *context, float *to, float factor, const float *row) {
    if (factor != 0) w2v_axpy(context->blas, to, row, factor, (int)context->dims);
}

static void steps(float *scores, double *loss, w2v_pairs pairs, size_t count) {
    for (size_t k = 0; k < count; k++) {
        const float score = scores[k], positives = pairs.positives[k], total = pairs.totals[k];
        const float odds = expf(-fminf(fabsf(score), W2V_MAX_SCORE)); /* of the less likely label */
        if (loss) *loss += total * log1pf(odds) + (score > 0 ? (total - positives) * score : positives * -score);
        scores[k] = pairs.rates[k] * (positives - total * (score > 0 ? 1 : odds) / (1 + odds));
    }
}

static void score_tile(w2v_context *context, float *scores, const w2v_tile *tile) {
    for (size_t j = 0; j < tile->n; j++)
        for (size_t i = 0; i < tile->m; i++) *scores++ = dot(context, tile->inputs[i], tile->outputs[j]);
    for (size_t i = 0; tile->centres && i < tile->m; i++) *scores++ = dot(context, tile->inputs[i], tile->centres[i]);
}

static void update_tile(w2v_context *context, const w2v_tile *tile, const float *steps) {
    for (size_t i = 0; tile->centres && i < tile->m; i++) {
        const float step = steps[tile->n * tile->m + i];
        w2v_prefetch_next(&context->coming, context->dims);
        memset(tile->errors[i], 0, context->dims * sizeof(float));
        add(context, tile->errors[i], step, tile->centres[i]);
        add(context, tile->centres[i], tile->centre_factors[i] * step, tile->inputs[i]);
    }
    for (size_t j = 0; j < tile->n; j++, steps += tile->m) {
        w2v_prefetch_next(&context->coming, context->dims);
        for (size_t i = 0; i < tile->m; i++)
            add(context, tile->errors[i], tile->error_factors[i] * steps[i], tile->outputs[j]);
        for (size_t i = 0; i < tile->m; i++)
            add(context, tile->outputs[j], tile->factors[j] * steps[i], tile->inputs[i]);
    }
}

static void scale_rows(w2v_context *context, float *const *c, int adds, const float *factors, float *const *rows,
                       size_t m) {
    for (size_t i = 0; i < m; i++) {
        if (!adds) memset(c[i], 0, context->dims * sizeof(float));
        add(context, c[i], factors[i], rows[i]);
    }
}

static void add_rows(w2v_context *context, float *c, const float *factors, float *const *rows, size_t m) {
    for (size_t i = 0; i < m; i++) add(context, c, factors[i], rows[i]);
}

static void sum_windows(w2v_context *context, float *const *c, int adds, const float *scales, float *const *rows,
                        w2v_windows w) {
    for (int32_t i = 0, centre = w.first; i < w.count; i++, centre++) {
        if (!adds) memset(c[i], 0, context->dims * sizeof(float));
        for (int32_t k = centre > w.left ? centre - w.left : 0; k <= centre + w.right && k < w.rows; k++)
            if (k != centre) add(context, c[i], scales ? scales[i] : 1, rows[k]);
    }
}

static void compare_changes(float *products, const float *shared, const float *own, const float *base, size_t dims) {
    float ours_by_others = 0, ours_squared = 0, others_squared = 0;
    for (size_t c = 0; c < dims; c++) {
        ours_by_others += (own[c] - base[c]) * (shared[c] - base[c]);
        ours_squared += (own[c] - base[c]) * (own[c] - base[c]);
        others_squared += (shared[c] - base[c]) * (shared[c] - base[c]);
    }
    products[0] = ours_by_others, products[1] = ours_squared, products[2] = others_squared;
}

static void merge_change(float *shared, float *own, float *base, float share, size_t dims) {
    for (size_t c = 0; c < dims; c++) shared[c] = base[c] = own[c] = shared[c] + share * (own[c] - base[c]);
}

static void measure_rows(float *products, float *squares, const float *rows, const float *query, size_t m,
                         size_t dims) {
    for (size_t i = 0; i < m; i++, rows += dims) {
        float product = 0, square = 0;
        for (size_t c = 0; c < dims; c++) product += rows[c] * query[c], square += rows[c] * rows[c];
        products[i] = product, squares[i] = square;
    }
}

const w2v_kernel w2v_kernel_blas = {
    "blas", 1, steps, score_tile, update_tile, scale_rows, add_rows, sum_windows, compare_changes, merge_change,
    measure_rows,
};
