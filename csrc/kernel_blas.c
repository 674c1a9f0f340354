/* The kernel in plain C and BLAS: for any compiler, and for rows narrower than a vector register. */
#include <math.h>
#include <string.h>

#include "kernel.h"

static void train_block(const w2v_step *step, const w2v_block *block) {
    const w2v_blas *blas = step->blas;
    const int m = (int)block->m, n = (int)block->n, dims = (int)step->dims;
    float *x = step->scratch, *o = x + m * dims, *dx = o + n * dims, *d_o = dx + m * dims;
    float g[W2V_MAX_OUTPUTS * W2V_MAX_INPUTS]; /* (n, m) */

    for (int i = 0; i < m; i++) memcpy(x + i * dims, block->inputs[i], dims * sizeof(float));
    for (int j = 0; j < n; j++) memcpy(o + j * dims, block->outputs[j], dims * sizeof(float));
    w2v_matmul(blas, g, o, 'N', x, 'T', n, m, dims);
    for (int j = 0; j < n; j++) {
        const float label = block->labels[j];
        for (float *score = g + j * m; score < g + (j + 1) * m; score++) {
            const float miss = label ? -*score : *score;
            if (step->loss) *step->loss += fmaxf(miss, 0) + log1pf(expf(-fabsf(miss)));
            const float clamped = fabsf(*score) < W2V_MAX_SCORE ? *score : copysignf(W2V_MAX_SCORE, *score);
            *score = block->rate * (label - 1 / (1 + expf(-clamped)));
        }
    }
    w2v_matmul(blas, dx, g, 'T', o, 'N', m, dims, n);
    w2v_matmul(blas, d_o, g, 'N', x, 'N', n, dims, m);
    for (size_t i = 0; i < block->error_count; i++)
        w2v_axpy(blas, block->errors[i], m > 1 ? dx + i * dims : dx, block->scales[i], dims);
    for (int j = 0; j < n; j++) w2v_axpy(blas, block->outputs[j], d_o + j * dims, 1, dims);
}

static void step(const w2v_step *step) {
    for (size_t k = 0; k < step->count; k++) train_block(step, step->blocks[k]);
}

static void sum_rows(float *sum, float *const *rows, float scale, size_t count, size_t dims) {
    memset(sum, 0, dims * sizeof(float));
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < dims; c++) sum[c] += scale * rows[i][c];
}

static void merge_row(float *shared, float *own, float *base, size_t dims) {
    float d_dot_o = 0, d_dot_d = 0, o_dot_o = 0;
    for (size_t c = 0; c < dims; c++) {
        d_dot_o += (own[c] - base[c]) * (shared[c] - base[c]);
        d_dot_d += (own[c] - base[c]) * (own[c] - base[c]);
        o_dot_o += (shared[c] - base[c]) * (shared[c] - base[c]);
    }
    const float share = w2v_merge_share(d_dot_o, d_dot_d, o_dot_o);
    for (size_t c = 0; c < dims; c++) shared[c] = base[c] = own[c] = shared[c] + share * (own[c] - base[c]);
}

const w2v_kernel w2v_kernel_blas = {"blas", 1, step, sum_rows, merge_row};
