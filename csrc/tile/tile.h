/* The register-tiled kernel, written once. The including file defines KERNEL, NAME, LANES and TARGET.
 *
 * Rows are updated where they lie, a strip of LANES columns at a time. When `dims` is no multiple of
 * LANES, one more strip covers the row's last LANES columns, and a mask blanks those it shares with
 * the strip before. So rows need no padding and no alignment, only `dims >= LANES`.
 *
 * Functions that take `m` are inlined with a constant m, so that their arrays become registers.
 */
#include "vector.h"

#define ALL_LANES (~(mask){0})

/* Runs CALL for each strip, with `column` and `lanes` set. The ragged strip goes first: a load that
 * overlaps a very recent store would stall. */
#define FOR_STRIPS(dims, CALL)                                           \
    do {                                                                 \
        if ((dims) % LANES) {                                            \
            const size_t column = (dims) - LANES;                        \
            const mask lanes = last_lanes((dims) % LANES);               \
            CALL;                                                        \
        }                                                                \
        for (size_t column = 0; column + LANES <= (dims); column += LANES) { \
            const mask lanes = ALL_LANES;                                \
            CALL;                                                        \
        }                                                                \
    } while (0)

enum {
    SUMS = 12, /* running dot products: enough to hide the latency of a multiply-add, few enough for AVX2 */
    SCORES = W2V_MAX_OUTPUTS * W2V_MAX_INPUTS + SUMS + 16,
};

/* How many outputs to score at once. Each divides 6, the outputs of a block at the default settings. */
INLINE size_t group_size(size_t m) { return m <= 2 ? 6 : m <= 4 ? 3 : 2; }

INLINE void dot_strip(vec *sums, float *const *x, const float *const *o, size_t m, size_t column, mask lanes) {
    UNROLL for (size_t i = 0; i < m; i++) {
        const vec input = keep(load(x[i] + column), lanes);
        UNROLL for (size_t j = 0; j < group_size(m); j++) sums[j * m + i] += input * load(o[j] + column);
    }
}

/* scores (n, m) = O X', followed by finite filler up to the end of a vector. */
INLINE void score(float *scores, const w2v_block *block, size_t m) {
    const size_t n = block->n, dims = block->dims, group = group_size(m);
    for (size_t first = 0; first < n; first += group) {
        const float *o[6];
        vec sums[SUMS];
        UNROLL for (size_t j = 0; j < group; j++) o[j] = block->outputs[first + j < n ? first + j : first];
        UNROLL for (size_t k = 0; k < SUMS; k++) sums[k] = (vec){0};
        FOR_STRIPS(dims, dot_strip(sums, block->inputs, o, m, column, lanes));
        UNROLL for (size_t k = 0; k < group * m; k += 4) {
            const quad four = sum_lanes(sums[k], sums[k + 1], sums[k + 2], sums[k + 3]);
            memcpy(scores + first * m + k, &four, sizeof four);
        }
    }
}

static TARGET float total_loss(const float *scores, const float *labels, size_t count) {
    vec total = {0};
    for (size_t k = 0; k < count; k += LANES) {
        const mask filler = last_lanes(k + LANES > count ? k + LANES - count : 0);
        total += keep(softplus(load(scores + k) * (1 - 2 * load(labels + k))), ~filler);
    }
    return sum_lanes(total, total, total, total)[0];
}

/* Holds a strip of the inputs and of their errors in registers, and walks the outputs once. */
INLINE void update_strip(const w2v_block *block, const float *g, size_t m, size_t column, mask lanes) {
    vec x[W2V_MAX_INPUTS], dx[W2V_MAX_INPUTS];
    UNROLL for (size_t i = 0; i < m; i++) {
        x[i] = keep(load(block->inputs[i] + column), lanes);
        dx[i] = (vec){0};
    }
    for (size_t j = 0; j < block->n; j++, g += m) {
        float *output = block->outputs[j] + column;
        const vec before = load(output);
        vec after = before;
        UNROLL for (size_t i = 0; i < m; i++) {
            dx[i] += g[i] * before;
            after += g[i] * x[i];
        }
        store(output, after);
    }
    UNROLL for (size_t i = 0; i < m; i++) {
        float *error = block->errors[i] + column;
        store(error, load(error) + block->scales[i] * keep(dx[i], lanes));
    }
}

INLINE void step_of_height(const w2v_block *block, size_t m) {
    const size_t count = block->n * m, dims = block->dims;
    float g[SCORES], labels[SCORES];
    store(g + count, (vec){0});
    store(labels + count, (vec){0});
    for (size_t j = 0; j < block->n; j++) {
        UNROLL for (size_t i = 0; i < m; i += LANES) store(labels + j * m + i, splat(block->labels[j]));
    }
    score(g, block, m);
    if (block->loss) *block->loss += total_loss(g, labels, count);
    for (size_t k = 0; k < count; k += LANES) store(g + k, block->rate * (load(labels + k) - sigmoid(load(g + k))));
    FOR_STRIPS(dims, update_strip(block, g, m, column, lanes));
}

static TARGET void step(const w2v_block *block) {
    switch (block->m) {
        case 1: step_of_height(block, 1); break;
        case 2: step_of_height(block, 2); break;
        case 3: step_of_height(block, 3); break;
        case 4: step_of_height(block, 4); break;
        case 5: step_of_height(block, 5); break;
        case 6: step_of_height(block, 6); break;
    }
}

INLINE void add_strip(float *row, vec change, size_t column, mask lanes) {
    store(row + column, load(row + column) + keep(change, lanes));
}

static TARGET void sum_rows(float *sum, float *const *rows, float scale, size_t count, size_t dims) {
    memset(sum, 0, dims * sizeof(float));
    for (size_t i = 0; i < count; i++) FOR_STRIPS(dims, add_strip(sum, scale * load(rows[i] + column), column, lanes));
}

static TARGET void add_to_rows(float *const *rows, const float *error, const float *scales, size_t count, size_t dims) {
    for (size_t i = 0; i < count; i++) {
        const float scale = scales[i];
        FOR_STRIPS(dims, add_strip(rows[i], scale * load(error + column), column, lanes));
    }
}

static TARGET void merge_row(float *shared, float *own, float *base, size_t dims) {
    vec d_dot_o = {0}, d_dot_d = {0};
    FOR_STRIPS(dims, {
        const vec d = keep(load(own + column) - load(base + column), lanes);
        d_dot_o += d * (load(shared + column) - load(base + column));
        d_dot_d += d * d;
    });
    const quad dots = sum_lanes(d_dot_o, d_dot_d, d_dot_o, d_dot_d);
    const float share = w2v_merge_share(dots[0], dots[1]);
    FOR_STRIPS(dims, add_strip(shared, share * (load(own + column) - load(base + column)), column, lanes));
    memcpy(own, shared, dims * sizeof(float));
    memcpy(base, own, dims * sizeof(float));
}

const w2v_kernel KERNEL = {NAME, LANES, step, sum_rows, add_to_rows, merge_row};
