/* The routines of kernel.h in vector registers, written once. The including file has chosen an instruction set.
 *
 * A row is read in strips of LANES columns, and a panel is a few neighbouring strips. The last strip covers the row's
 * last LANES columns, so it overlaps the one before. A row thus needs no padding or alignment, only `dims >= LANES`.
 * To add to a row, the last strip is masked, or else loaded first and stored last.
 *
 * INLINE functions get their counts as constants, so that their loops unroll and their arrays become registers.
 */
#include "kernel.h"

enum {
    WIDEST_TILE_PANEL = 6,
    WIDEST_PANEL = 13, /* with one operand, all but three of AVX2's registers can hold sums */
};

/* The first column of a panel's first strip, and of its last. */
typedef struct {
    size_t first, last;
} panel;

/* Where those strips of one row lie in memory. */
typedef struct {
    float *first, *last;
} strips;

INLINE size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
INLINE size_t strips_in(size_t dims) { return (dims + LANES - 1) / LANES; }
INLINE mask all_lanes(void) { return ~(mask){0}; }
INLINE mask lanes_of_last_strip(size_t dims) { return last_lanes(dims - (strips_in(dims) - 1) * LANES); }
INLINE float *strip_at(strips row, size_t k, size_t width) { return k + 1 < width ? row.first + k * LANES : row.last; }

INLINE panel panel_at(size_t strip, size_t width, size_t dims) {
    return (panel){strip * LANES, smaller((strip + width - 1) * LANES, dims - LANES)};
}

INLINE strips strips_of(float *row, panel part) {
    float *first = row + part.first;
    __asm__("" : "+r"(first)); /* or GCC would keep each strip's column in a register of its own, and run out */
    return (strips){first, row + part.last};
}

/* Prefetches a panel of a coming row, if there is one. A long row arrives sooner in parts than all at once. */
INLINE void prefetch_panel(const float *row, panel part, size_t width) {
    enum { STRIPS_IN_LINE = W2V_CACHE_LINE / sizeof(vec) };
    if (!row) return;
    const strips own = strips_of((float *)row, part);
    EACH(k, (width + STRIPS_IN_LINE - 1) / STRIPS_IN_LINE) w2v_prefetch_line((char *)own.first + k * W2V_CACHE_LINE);
    w2v_prefetch_line((char *)(own.last + LANES - 1));
}

/* The last two panels share what is left, so that the overlapping strips are in the same one. */
INLINE size_t next_width(size_t left) {
    return left <= WIDEST_PANEL ? left : left < 2 * WIDEST_PANEL ? (left + 1) / 2 : WIDEST_PANEL;
}

/* Writes the sum of the lanes of each vector. */
INLINE void add_up_lanes(float *totals, const vec *sums, size_t count) {
    UNROLL for (size_t k = 0; k < count; k += LANES) store(totals + k, sum_each(sums + k, count - k));
}

static TARGET void steps(float *scores, double *loss, w2v_pairs pairs, size_t count) {
    vec total_loss = {0};
    for (size_t k = 0; k < count; k += LANES) {
        const vec score = load(scores + k), positives = load(pairs.positives + k), totals = load(pairs.totals + k);
        if (loss) { /* in a form that subtracts no large numbers */
            const vec linear = larger((totals - positives) * score, -positives * score);
            const mask is_counted = ~last_lanes(k + LANES > count ? k + LANES - count : 0);
            total_loss += keep(totals * softplus(-magnitude(score)) + linear, is_counted);
        }
        store(scores + k, load(pairs.rates + k) * (positives - totals * sigmoid(score)));
    }
    if (loss) *loss += sum_each(&total_loss, 1)[0];
}

/* Tiles */

INLINE void score_strip(vec *sums, const w2v_tile *tile, float *const *outputs, size_t at, mask lanes, size_t m,
                        size_t n, int has_centres) {
    vec held[REGISTERS];
    if (m <= n) { /* the shorter side stays in registers while the longer one passes */
        EACH(i, m) held[i] = in_register(keep(load(tile->inputs[i] + at), lanes));
        EACH(j, n) {
            const vec passing = in_register(load(outputs[j] + at));
            EACH(i, m) sums[j * m + i] += held[i] * passing;
        }
        EACH(i, has_centres * m) sums[n * m + i] += held[i] * load(tile->centres[i] + at);
    } else {
        EACH(j, n) held[j] = in_register(load(outputs[j] + at));
        EACH(i, m) {
            const vec passing = in_register(keep(load(tile->inputs[i] + at), lanes));
            EACH(j, n) sums[j * m + i] += held[j] * passing;
            if (has_centres) sums[n * m + i] += passing * load(tile->centres[i] + at);
        }
    }
}

INLINE void score_block(w2v_context *context, float *scores, const w2v_tile *tile, size_t first, size_t m, size_t n,
                        int has_centres) {
    const size_t dims = context->dims;
    /* A block of wider vectors has twice the pairs, so it fetches twice the rows. */
    EACH(k, (LANES + 7) / 8) w2v_prefetch_next(&context->coming, dims);
    vec sums[REGISTERS];
    EACH(k, m * (n + has_centres)) sums[k] = (vec){0};
    score_strip(sums, tile, tile->outputs + first, dims - LANES, lanes_of_last_strip(dims), m, n, has_centres);
    for (size_t at = 0; at + LANES < dims; at += LANES)
        score_strip(sums, tile, tile->outputs + first, at, all_lanes(), m, n, has_centres);
    add_up_lanes(scores + first * m, sums, m * (n + has_centres));
}

INLINE void score_outputs(w2v_context *context, float *scores, const w2v_tile *tile, size_t m) {
    /* Sums take three quarters of the vector registers, and the address of each input and output a general one. */
    const size_t block = smaller(REGISTERS * 3 / 4 / m, m == 1 ? 8 : 6), n = tile->n;
    size_t j = 0;
    for (; j + block <= n; j += block) score_block(context, scores, tile, j, m, block, 0);
    if (tile->centres) WITH_CONSTANT(rest, n - j + 1, block, score_block(context, scores, tile, j, m, rest - 1, 1));
    else WITH_CONSTANT(rest, n - j, block - 1, score_block(context, scores, tile, j, m, rest, 0));
}

static TARGET void score_tile(w2v_context *context, float *scores, const w2v_tile *tile) {
    WITH_CONSTANT(m, tile->m, W2V_MAX_INPUTS, score_outputs(context, scores, tile, m));
}

/* Holds a panel of the inputs and of their errors in registers, and walks the outputs once. */
INLINE void update_panel(const w2v_tile *tile, const float *steps, size_t at, mask lanes, size_t m, size_t width,
                         int has_centres) {
    vec inputs[W2V_MAX_INPUTS][WIDEST_TILE_PANEL], errors[W2V_MAX_INPUTS][WIDEST_TILE_PANEL];
    EACH(i, m)
        EACH(k, width) inputs[i][k] = keep(load(tile->inputs[i] + at + k * LANES), lanes), errors[i][k] = (vec){0};
    EACH(i, has_centres * m) {
        const float step = steps[tile->n * m + i];
        float *row = tile->centres[i] + at;
        EACH(k, width) {
            const vec before = in_register(load(row + k * LANES));
            errors[i][k] = step * before;
            store(row + k * LANES, before + step * tile->centre_factors[i] * inputs[i][k]);
        }
    }
    for (size_t j = 0; j < tile->n; j++, steps += m) {
        float *row = tile->outputs[j] + at;
        const float factor = tile->factors[j], only_step = factor * steps[0]; /* if m is 1 */
        vec own_steps[W2V_MAX_INPUTS];
        EACH(k, width) {
            const vec before = in_register(load(row + k * LANES));
            vec changes[2]; /* One long chain of sums would fill the processor's queue. */
            EACH(i, m) {
                if (k == 0) own_steps[i] = splat(steps[i]);
                multiply_add(&errors[i][k], own_steps[i], before);
                if (i < 2) changes[i] = in_register(own_steps[i] * inputs[i][k]);
                else multiply_add(changes + i % 2, own_steps[i], inputs[i][k]);
            }
            if (m == 1) store(row + k * LANES, before + only_step * inputs[0][k]);
            else store(row + k * LANES, before + factor * (changes[0] + changes[1]));
        }
    }
    EACH(i, m) {
        const vec factor = keep(splat(tile->error_factors[i]), lanes);
        float *error = tile->errors[i] + at;
        if (has_centres) EACH(k, width) store(error + k * LANES, errors[i][k]);
        else EACH(k, width) add_to(error + k * LANES, factor * errors[i][k]);
    }
}

INLINE void update_rows(w2v_context *context, w2v_tile tile, const float *steps, size_t m, int has_centres) {
    /* A strip takes 2 m registers. The steps take m more, and the output two. */
    const size_t fitting = (REGISTERS - 2 - m) / (2 * m), width = fitting ? smaller(fitting, WIDEST_TILE_PANEL) : 1;
    const size_t dims = context->dims;
    size_t at = 0;
    if (dims % LANES) update_panel(&tile, steps, dims - LANES, lanes_of_last_strip(dims), m, 1, has_centres);
    for (; at + width * LANES <= dims; at += width * LANES)
        update_panel(&tile, steps, at, all_lanes(), m, width, has_centres);
    for (; width > 1 && at + LANES <= dims; at += LANES)
        update_panel(&tile, steps, at, all_lanes(), m, 1, has_centres);
}

static TARGET void update_tile(w2v_context *context, const w2v_tile *tile, const float *steps) {
    if (tile->centres) WITH_CONSTANT(m, tile->m, W2V_MAX_INPUTS, update_rows(context, *tile, steps, m, 1));
    else WITH_CONSTANT(m, tile->m, W2V_MAX_INPUTS, update_rows(context, *tile, steps, m, 0));
}

/* Lists of rows */

INLINE vec scaled(const float *to, int adds, vec factor, const float *row) {
    return adds ? load(to) + factor * load(row) : factor * load(row);
}

static TARGET void scale_rows(w2v_context *context, float *const *c, int adds, const float *factors, float *const *rows,
                              size_t m) {
    const size_t last = context->dims - LANES;
    for (size_t i = 0; i < m; i++) {
        float *to = c[i], *row = rows[i];
        const vec factor = splat(factors[i]), end = scaled(to + last, adds, factor, row + last);
        for (size_t at = 0; at < last; at += LANES) store(to + at, scaled(to + at, adds, factor, row + at));
        store(to + last, end);
    }
}

INLINE void add_rows_panel(float *c, const float *factors, float *const *rows, size_t m, panel part, size_t width) {
    vec sums[WIDEST_PANEL];
    const strips to = strips_of(c, part);
    EACH(k, width) sums[k] = load(strip_at(to, k, width));
    for (size_t i = 0; i < m; i++) {
        const strips row = strips_of(rows[i], part);
        EACH(k, width) sums[k] += splat(factors[i]) * load(strip_at(row, k, width));
    }
    EACH(k, width) store(strip_at(to, k, width), sums[k]);
}

static TARGET void add_rows(w2v_context *context, float *c, const float *factors, float *const *rows, size_t m) {
    const size_t dims = context->dims;
    for (size_t strip = 0, width; strip < strips_in(dims); strip += width) {
        width = next_width(strips_in(dims) - strip);
        WITH_CONSTANT(k, width, WIDEST_PANEL, add_rows_panel(c, factors, rows, m, panel_at(strip, k, dims), k));
    }
}

INLINE void add_panel(vec *sums, float sign, float *row, panel part, size_t width) {
    const strips own = strips_of(row, part);
    EACH(k, width) sums[k] += sign * load(strip_at(own, k, width));
}

/* The sum of a window stays in registers, and gains and loses one row at a time. */
INLINE void sum_windows_panel(const w2v_queue *coming, float *const *c, int adds, const float *scales,
                              float *const *rows, w2v_windows w, panel part, size_t width) {
    const ptrdiff_t left = w.left, right = w.right, count = w.rows;
    vec sums[WIDEST_PANEL];
    EACH(k, width) sums[k] = (vec){0};
    for (ptrdiff_t k = w.first > left ? w.first - left : 0; k < w.first + right && k < count; k++)
        add_panel(sums, 1, rows[k], part, width);
    for (ptrdiff_t i = 0, centre = w.first; i < w.count; i++, centre++) {
        if (centre + right < count) add_panel(sums, 1, rows[centre + right], part, width);
        const int has_centre = 0 <= centre && centre < count;
        const strips own = strips_of(rows[has_centre ? centre : 0], part), to = strips_of(c[i], part);
        const vec scale = splat(scales ? scales[i] : 1), share = splat(has_centre ? 1.0f : 0.0f);
        vec last = scale * (sums[width - 1] - share * load(own.last));
        if (adds) {
            last += load(to.last);
            EACH(k, width - 1) add_to(to.first + k * LANES, scale * (sums[k] - share * load(own.first + k * LANES)));
        } else {
            EACH(k, width - 1) store(to.first + k * LANES, scale * (sums[k] - share * load(own.first + k * LANES)));
        }
        store(to.last, last);
        if (centre >= left) add_panel(sums, -1, rows[centre - left], part, width);
        prefetch_panel(w2v_queued(coming, (size_t)i), part, width);
    }
}

static TARGET void sum_windows(w2v_context *context, float *const *c, int adds, const float *scales, float *const *rows,
                               w2v_windows w) {
    const size_t dims = context->dims;
    for (size_t strip = 0, width; strip < strips_in(dims); strip += width) {
        width = next_width(strips_in(dims) - strip);
        WITH_CONSTANT(k, width, WIDEST_PANEL,
                      sum_windows_panel(&context->coming, c, adds, scales, rows, w, panel_at(strip, k, dims), k));
    }
    w2v_dequeue(&context->coming, (size_t)w.count);
}

/* Private rows */

INLINE vec change(const float *row, const float *base, size_t strip, size_t dims) {
    const size_t at = panel_at(strip, 1, dims).last;
    const mask lanes = strip + 1 < strips_in(dims) ? all_lanes() : lanes_of_last_strip(dims);
    return keep(load(row + at) - load(base + at), lanes);
}

static TARGET void compare_changes(float *products, const float *shared, const float *own, const float *base,
                                   size_t dims) {
    vec sums[3] = {{0}};
    for (size_t strip = 0; strip < strips_in(dims); strip++) {
        const vec ours = change(own, base, strip, dims), others = change(shared, base, strip, dims);
        sums[0] += ours * others;
        sums[1] += ours * ours;
        sums[2] += others * others;
    }
    const vec totals = sum_each(sums, 3);
    EACH(k, 3) products[k] = totals[k];
}

static TARGET void merge_change(float *shared, float *own, float *base, float share, size_t dims) {
    const size_t last = dims - LANES;
    const vec end = load(shared + last) + share * (load(own + last) - load(base + last));
    for (size_t at = 0; at < last; at += LANES) {
        const vec merged = load(shared + at) + share * (load(own + at) - load(base + at));
        store(shared + at, merged), store(own + at, merged), store(base + at, merged);
    }
    store(shared + last, end), store(own + last, end), store(base + last, end);
}

/* Searching */

/* Measures `count` rows that lie `gap` rows apart. Memory delivers several distant streams faster than one. */
INLINE void measure_together(float *products, float *squares, const float *rows, const float *query, size_t count,
                             size_t gap, size_t dims) {
    vec sums[8] = {{0}}; /* the products, and then the squares */
    for (size_t at = 0; at + LANES < dims; at += LANES) {
        const vec wanted = load(query + at);
        EACH(k, count) {
            const float *const place = rows + k * gap * dims + at;
            const vec row = in_register(load(place));
            __builtin_prefetch(place + 256);
            sums[k] += row * wanted, sums[4 + k] += row * row;
        }
    }
    EACH(k, count) {
        const vec row = keep(load(rows + (k * gap + 1) * dims - LANES), lanes_of_last_strip(dims));
        sums[k] += row * load(query + dims - LANES), sums[4 + k] += row * row;
    }
    const vec first = sum_each(sums, LANES < 8 ? 4 : 8), second = LANES < 8 ? sum_each(sums + 4, 4) : first;
    EACH(k, count) products[k * gap] = first[k], squares[k * gap] = second[(4 + k) % LANES];
}

static TARGET void measure_rows(float *products, float *squares, const float *rows, const float *query, size_t m,
                                size_t dims) {
    for (size_t i = 0; i < m / 4; i++)
        measure_together(products + i, squares + i, rows + i * dims, query, 4, m / 4, dims);
    for (size_t i = m / 4 * 4; i < m; i++)
        measure_together(products + i, squares + i, rows + i * dims, query, 1, 0, dims);
}

const w2v_kernel VARIANT(w2v_kernel) = {
    NAME, LANES, steps, score_tile, update_tile, scale_rows, add_rows, sum_windows, compare_changes, merge_change,
    measure_rows,
};
