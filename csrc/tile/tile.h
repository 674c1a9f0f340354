/* The register-tiled kernel, written once. The including file has chosen an instruction set from simd/.
 *
 * Rows are updated where they lie, in strips of LANES columns. The first strip covers a row's last LANES
 * columns, and a mask blanks those that it shares with another strip. So rows need no padding and no
 * alignment, only `dims >= LANES`.
 *
 * Functions that take `m` or a panel are inlined with a constant m or width, so that their arrays become registers.
 */
#include "../kernel.h"

/* `width` strips: one at `lead`, of which only `lanes` count, and the others side by side from `rest` on. */
typedef struct {
    size_t width, lead, rest;
    mask lanes;
} panel;

enum { WIDEST = 8, MOST_PAIRS = W2V_MAX_BLOCKS * W2V_MAX_OUTPUTS * W2V_MAX_INPUTS + 48 };

INLINE size_t column(panel part, size_t k) { return k ? part.rest + (k - 1) * LANES : part.lead; }
INLINE vec counted(vec v, panel part, size_t k) { return k ? v : keep(v, part.lanes); }

/* Runs CALL for each `part` of a row. The first takes the strips that the others, all `widest`, leave over. */
#define FOR_PANELS(widest, dims, CALL)                                                     \
    do {                                                                                   \
        const size_t whole = ((dims) - 1) / LANES, left = whole % (widest) + 1;            \
        const mask lanes = last_lanes((dims) - whole * LANES);                             \
        EACH(strips, widest)                                                               \
            if (left == strips + 1) {                                                      \
                const panel part = {strips + 1, (dims) - LANES, 0, lanes};                 \
                CALL;                                                                      \
            }                                                                              \
        for (size_t at = (left - 1) * LANES; at < whole * LANES; at += (widest) * LANES) { \
            const panel part = {widest, at, at + LANES, ~(mask){0}};                       \
            CALL;                                                                          \
        }                                                                                  \
    } while (0)

/* How many outputs to score at once. Each divides 6, the outputs of a block at the default settings. */
INLINE size_t group_size(size_t m) { return 7 * m < REGISTERS ? 6 : 3 * m + 3 < REGISTERS ? 3 : 2; }

INLINE void dot_strip(vec *sums, float *const *x, const float *const *o, size_t m, panel strip) {
    const size_t group = group_size(m);
    vec held[4]; /* the shorter side stays in registers while the longer one streams past */
    if (m <= group) {
        EACH(i, m) held[i] = keep(load(x[i] + strip.lead), strip.lanes);
        EACH(j, group) {
            const vec output = in_register(load(o[j] + strip.lead));
            EACH(i, m) sums[j * m + i] += held[i] * output;
        }
    } else {
        EACH(j, group) held[j] = keep(load(o[j] + strip.lead), strip.lanes);
        EACH(i, m) {
            const vec input = in_register(load(x[i] + strip.lead));
            EACH(j, group) sums[j * m + i] += held[j] * input;
        }
    }
}

/* A step's blocks, one after the other, each (n, m). Filler follows, up to the end of a vector. */
typedef struct {
    _Alignas(vec) float scores[MOST_PAIRS], labels[MOST_PAIRS], rates[MOST_PAIRS];
} pairs;

INLINE void score(pairs *all, size_t at, const w2v_block *block, size_t dims, size_t m) {
    const size_t n = block->n, group = group_size(m);
    for (size_t first = 0; first < n; first += group, at += group * m) {
        const float *o[6];
        EACH(j, group) o[j] = block->outputs[first + j < n ? first + j : first]; /* repeats fill a short group */
        vec sums[24];
        EACH(k, group * m) sums[k] = (vec){0};
        FOR_PANELS(1, dims, dot_strip(sums, block->inputs, o, m, part));
        UNROLL for (size_t k = 0; k < group * m; k += LANES) {
            const vec labels = load(block->labels + first + k / m);
            vec spread;
            EACH(lane, LANES) spread[lane] = labels[(k + lane) / m - k / m];
            store(all->scores + at + k, sum_each(sums + k, group * m - k));
            store(all->labels + at + k, spread);
            store(all->rates + at + k, splat(block->rate));
        }
    }
}

static TARGET float total_loss(const pairs *all, size_t count) {
    vec total = {0};
    for (size_t k = 0; k < count; k += LANES) {
        const mask filler = last_lanes(k + LANES > count ? k + LANES - count : 0);
        total += keep(softplus(load(all->scores + k) * (1 - 2 * load(all->labels + k))), ~filler);
    }
    return sum_each(&total, 1)[0];
}

/* The overlapping strips are both loaded before either is stored, and the masked one is stored first. */
INLINE void add_to_panel(float *row, const vec *change, float scale, panel part) {
    vec sums[WIDEST];
    EACH(k, part.width) sums[k] = load(row + column(part, k)) + scale * change[k];
    EACH(k, part.width) store(row + column(part, k), sums[k]);
}

/* Holds a panel of the inputs and of their errors in registers, and walks the outputs once. */
INLINE void update_panel(const w2v_block *block, const float *g, size_t m, panel part) {
    vec x[W2V_MAX_INPUTS][WIDEST], dx[W2V_MAX_INPUTS][WIDEST];
    EACH(i, m)
        EACH(k, part.width) {
            x[i][k] = counted(load(block->inputs[i] + column(part, k)), part, k);
            dx[i][k] = (vec){0};
        }
    for (float *const *output = block->outputs, *const *end = output + block->n; output < end; output++, g += m) {
        float *row = *output;
        vec before[WIDEST], after[WIDEST];
        EACH(k, part.width) after[k] = before[k] = in_register(load(row + column(part, k)));
        EACH(i, m)
            EACH(k, part.width) {
                dx[i][k] += g[i] * before[k];
                after[k] += g[i] * x[i][k];
            }
        EACH(k, part.width) store(row + column(part, k), after[k]);
    }
    EACH(i, m) dx[i][0] = keep(dx[i][0], part.lanes);
    if (m > 1) {
        EACH(i, m) add_to_panel(block->errors[i], dx[i], block->scales[i], part);
    } else {
        for (size_t i = 0; i < block->error_count; i++) add_to_panel(block->errors[i], dx[0], block->scales[i], part);
    }
}

/* As many strips as leave registers for an output's, before and after, and for a gradient. */
INLINE size_t panel_width(size_t m) { return m > 1 ? (REGISTERS - 1) / (2 * m + 2) : REGISTERS > 16 ? WIDEST : 5; }

INLINE void update(const w2v_block *block, const float *g, size_t dims, size_t m) {
    FOR_PANELS(panel_width(m), dims, update_panel(block, g, m, part));
}

#define WITH_CONSTANT_M(block, function, ...)    \
    switch ((block)->m) {                        \
        case 1: function(__VA_ARGS__, 1); break; \
        case 2: function(__VA_ARGS__, 2); break; \
        case 3: function(__VA_ARGS__, 3); break; \
        case 4: function(__VA_ARGS__, 4); break; \
        case 5: function(__VA_ARGS__, 5); break; \
        case 6: function(__VA_ARGS__, 6); break; \
    }

static TARGET void score_block(pairs *all, size_t at, const w2v_block *block, size_t dims) {
    WITH_CONSTANT_M(block, score, all, at, block, dims)
}

static TARGET void update_block(const w2v_block *block, const float *g, size_t dims) {
    WITH_CONSTANT_M(block, update, block, g, dims)
}

static TARGET void step(const w2v_step *step) {
    pairs all;
    size_t count = 0;
    for (size_t k = 0; k < step->count; k++) {
        score_block(&all, count, step->blocks[k], step->dims);
        count += step->blocks[k]->m * step->blocks[k]->n;
    }
    store(all.scores + count, (vec){0});
    store(all.labels + count, (vec){0});
    store(all.rates + count, (vec){0});
    if (step->loss) *step->loss += total_loss(&all, count);

    float *g = all.scores;
    for (size_t k = 0; k < count; k += LANES)
        store(g + k, load(all.rates + k) * (load(all.labels + k) - sigmoid(load(g + k))));
    for (size_t k = 0; k < step->count; k++) {
        update_block(step->blocks[k], g, step->dims);
        g += step->blocks[k]->m * step->blocks[k]->n;
    }
}

INLINE void sum_panel(float *sum, float *const *rows, float scale, size_t count, panel part) {
    vec sums[WIDEST];
    EACH(k, part.width) sums[k] = (vec){0};
    for (size_t i = 0; i < count; i++)
        EACH(k, part.width) sums[k] += load(rows[i] + column(part, k));
    EACH(k, part.width) store(sum + column(part, k), scale * sums[k]);
}

static TARGET void sum_rows(float *sum, float *const *rows, float scale, size_t count, size_t dims) {
    FOR_PANELS(WIDEST, dims, sum_panel(sum, rows, scale, count, part));
}

INLINE vec change(const float *row, const float *base, panel strip) {
    return keep(load(row + strip.lead) - load(base + strip.lead), strip.lanes);
}

static TARGET void merge_row(float *shared, float *own, float *base, size_t dims) {
    vec products[3] = {{0}};
    FOR_PANELS(1, dims, {
        products[0] += change(own, base, part) * change(shared, base, part);
        products[1] += change(own, base, part) * change(own, base, part);
        products[2] += change(shared, base, part) * change(shared, base, part);
    });
    const vec dots = sum_each(products, 3);
    const float share = w2v_merge_share(dots[0], dots[1], dots[2]);
    FOR_PANELS(1, dims, add_to(shared + part.lead, share * change(own, base, part)));
    memcpy(own, shared, dims * sizeof(float));
    memcpy(base, own, dims * sizeof(float));
}

const w2v_kernel VARIANT(w2v_kernel) = {NAME, LANES, step, sum_rows, merge_row};
