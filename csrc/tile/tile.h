/* The register-tiled kernel, written once. The including file defines KERNEL, NAME, LANES and TARGET.
 *
 * Rows are updated where they lie, a strip of LANES columns at a time. When `dims` is no multiple of
 * LANES, one more strip covers the row's last LANES columns, and a mask blanks those it shares with
 * the strip before. So rows need no padding and no alignment, only `dims >= LANES`.
 *
 * Functions that take `m` are inlined with a constant m, so that their arrays become registers.
 */
#include "vector.h"

/* `width` strips side by side. Only `lanes` of each count. */
typedef struct {
    size_t column, width;
    mask lanes;
} panel;

#define PANELS_OF(width, dims, CALL)                                  \
    for (; column + (width) * LANES <= (dims); column += (width) * LANES) { \
        const panel part = {column, width, ~(mask){0}};               \
        CALL;                                                         \
    }

/* Runs CALL for each `part` of a row, as wide as possible up to `widest`. The ragged strip goes first,
 * since a load that overlaps a very recent store would stall. */
#define FOR_PANELS(widest, dims, CALL)                                     \
    do {                                                                   \
        if ((dims) % LANES) {                                              \
            const panel part = {(dims) - LANES, 1, last_lanes((dims) % LANES)}; \
            CALL;                                                          \
        }                                                                  \
        size_t column = 0;                                                 \
        if ((widest) > 6) PANELS_OF(widest, dims, CALL)                    \
        if ((widest) >= 6) PANELS_OF(6, dims, CALL)                        \
        if ((widest) >= 2) PANELS_OF(2, dims, CALL)                        \
        PANELS_OF(1, dims, CALL)                                           \
    } while (0)

enum {
    SUMS = 12, /* running dot products: enough to hide the latency of a multiply-add, few enough for AVX2 */
    SCORES = W2V_MAX_OUTPUTS * W2V_MAX_INPUTS + 16,
};

/* How many outputs to score at once. Each divides 6, the outputs of a block at the default settings. */
INLINE size_t group_size(size_t m) { return m <= 2 ? 6 : m <= 4 ? 3 : 2; }

INLINE void dot_strip(vec *sums, float *const *x, const float *const *o, size_t m, panel strip) {
    const size_t group = group_size(m);
    vec held[3]; /* the shorter side stays in registers while the longer one streams past */
    if (m <= group) {
        EACH(i, m) held[i] = keep(load(x[i] + strip.column), strip.lanes);
        EACH(j, group) {
            const vec output = in_register(load(o[j] + strip.column));
            EACH(i, m) sums[j * m + i] += held[i] * output;
        }
    } else {
        EACH(j, group) held[j] = keep(load(o[j] + strip.column), strip.lanes);
        EACH(i, m) {
            const vec input = in_register(load(x[i] + strip.column));
            EACH(j, group) sums[j * m + i] += held[j] * input;
        }
    }
}

/* scores (n, m) = O X', followed by finite filler up to the end of a vector. */
INLINE void score(float *scores, const w2v_block *block, size_t m) {
    const size_t n = block->n, dims = block->dims, group = group_size(m);
    for (size_t first = 0; first < n; first += group) {
        const float *o[6];
        EACH(j, group) o[j] = block->outputs[first + j < n ? first + j : first]; /* repeats fill a short group */
        vec sums[16];
        EACH(k, 16) sums[k] = (vec){0};
        FOR_PANELS(1, dims, dot_strip(sums, block->inputs, o, m, part));
        UNROLL for (size_t k = 0; k < group * m; k += LANES) store(scores + first * m + k, sum_each(sums + k, group * m - k));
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

/* Holds a panel of the inputs and of their errors in registers, and walks the outputs once. */
INLINE void update_panel(const w2v_block *block, const float *g, size_t m, panel part) {
    vec x[SUMS / 2], dx[SUMS / 2];
    EACH(i, m) EACH(k, part.width) {
        x[k * m + i] = keep(load(block->inputs[i] + part.column + k * LANES), part.lanes);
        dx[k * m + i] = (vec){0};
    }
    for (size_t j = 0; j < block->n; j++, g += m) {
        float *output = block->outputs[j] + part.column, gains[W2V_MAX_INPUTS];
        EACH(i, m) gains[i] = g[i];
        EACH(k, part.width) {
            const vec before = in_register(load(output + k * LANES));
            vec after = before;
            EACH(i, m) {
                dx[k * m + i] += gains[i] * before;
                after += gains[i] * x[k * m + i];
            }
            store(output + k * LANES, after);
        }
    }
    EACH(i, m) {
        float *error = block->errors[i] + part.column;
        const float scale = block->scales[i];
        EACH(k, part.width) add_to(error + k * LANES, scale * keep(dx[k * m + i], part.lanes));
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
    /* A pass of its own: within the loop above, each group would wait out the sigmoid's latency. */
    for (size_t k = 0; k < count; k += LANES) store(g + k, block->rate * (load(labels + k) - sigmoid(load(g + k))));
    FOR_PANELS(m == 1 ? 6 : m <= 3 ? 2 : 1, dims, update_panel(block, g, m, part));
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

INLINE void sum_panel(float *sum, float *const *rows, float scale, size_t count, panel part) {
    vec sums[SUMS];
    EACH(k, part.width) sums[k] = (vec){0};
    for (size_t i = 0; i < count; i++) EACH(k, part.width) sums[k] += load(rows[i] + part.column + k * LANES);
    EACH(k, part.width) store(sum + part.column + k * LANES, scale * sums[k]);
}

static TARGET void sum_rows(float *sum, float *const *rows, float scale, size_t count, size_t dims) {
    FOR_PANELS(SUMS, dims, sum_panel(sum, rows, scale, count, part));
}

INLINE void add_panel(float *const *rows, const float *error, const float *scales, size_t count, panel part) {
    vec errors[SUMS];
    EACH(k, part.width) errors[k] = keep(load(error + part.column + k * LANES), part.lanes);
    for (size_t i = 0; i < count; i++) {
        float *row = rows[i] + part.column;
        const float scale = scales[i];
        EACH(k, part.width) add_to(row + k * LANES, scale * errors[k]);
    }
}

static TARGET void add_to_rows(float *const *rows, const float *error, const float *scales, size_t count, size_t dims) {
    FOR_PANELS(SUMS, dims, add_panel(rows, error, scales, count, part));
}

INLINE vec change(const float *row, const float *base, panel strip) {
    return keep(load(row + strip.column) - load(base + strip.column), strip.lanes);
}

static TARGET void merge_row(float *shared, float *own, float *base, size_t dims) {
    vec d_dot_o = {0}, d_dot_d = {0};
    FOR_PANELS(1, dims, {
        d_dot_o += change(own, base, part) * change(shared, base, part);
        d_dot_d += change(own, base, part) * change(own, base, part);
    });
    const quad dots = sum_lanes(d_dot_o, d_dot_d, d_dot_o, d_dot_d);
    const float share = w2v_merge_share(dots[0], dots[1]);
    FOR_PANELS(1, dims, add_to(shared + part.column, share * change(own, base, part)));
    memcpy(own, shared, dims * sizeof(float));
    memcpy(base, own, dims * sizeof(float));
}

const w2v_kernel KERNEL = {NAME, LANES, step, sum_rows, add_to_rows, merge_row};
