/* The vector kernel, written once. The including file has chosen an instruction set from simd/.
 *
 * A time step's product has few rows, too few to repay the repacking of the weights that BLAS does on each call.
 * This one reads them where they lie. Functions that take `m` or `width` are inlined with constants. */
#include "gates.h"
#include "softmax.h"
#include "transpose.h"

enum { TALLEST = 6, WIDEST = 4, ROWS_AT_ONCE = 16 * TALLEST, STREAMS = 4, STREAM_FLOATS = 512 };

/* m rows and `width` vectors of C, summed in registers. */
INLINE void product_tile(const w2v_product *p, size_t row, size_t column, size_t m, size_t width) {
    vec sums[TALLEST][WIDEST];
    EACH(i, m)
        EACH(j, width) sums[i][j] = load(p->start + (row + i) * p->start_stride + column + j * LANES);
    const size_t down = p->is_a_transposed ? 1 : p->a_stride, across = p->is_a_transposed ? p->a_stride : 1;
    const float *a = p->a + row * down, *b = p->b + column;
    for (size_t k = 0; k < p->k; k++, a += across, b += p->b_stride) {
        vec weights[WIDEST];
        EACH(j, width) weights[j] = in_register(load(b + j * LANES));
        EACH(i, m) {
            const vec factor = splat(a[i * down]);
            EACH(j, width) sums[i][j] += factor * weights[j];
        }
    }
    EACH(i, m)
        EACH(j, width) store(p->c + (row + i) * p->c_stride + column + j * LANES, sums[i][j]);
}

INLINE void product_panel(const w2v_product *p, size_t row, size_t end, size_t column, size_t width) {
    for (; row + TALLEST <= end; row += TALLEST) product_tile(p, row, column, TALLEST, width);
    WITH_CONSTANT(m, end - row, TALLEST - 1, product_tile(p, row, column, m, width));
}

/* Adds `depth` rows of B, each times its factor, to these columns of C's only row. */
INLINE void add_streams(const w2v_product *p, size_t k, size_t column, size_t end, size_t depth) {
    vec factors[STREAMS];
    EACH(i, depth) factors[i] = splat(p->a[(k + i) * (p->is_a_transposed ? p->a_stride : 1)]);
    for (const float *b = p->b + k * p->b_stride; column < end; column += W2V_ROW_ALIGNMENT)
        EACH(j, W2V_ROW_ALIGNMENT / LANES) {
            vec sum = load(p->c + column + j * LANES);
            EACH(i, depth) sum += factors[i] * load(b + i * p->b_stride + column + j * LANES);
            store(p->c + column + j * LANES, sum);
        }
}

/* With one row, the time goes into reading B. The processor fetches that fastest along its rows. */
INLINE void product_of_row(const w2v_product *p) {
    memmove(p->c, p->start, p->n * sizeof(float));
    for (size_t i = 0, parts = (p->n + STREAM_FLOATS - 1) / STREAM_FLOATS; i < parts; i++) {
        const size_t column = (p->from_right ? parts - 1 - i : i) * STREAM_FLOATS;
        const size_t end = p->n - column < STREAM_FLOATS ? p->n : column + STREAM_FLOATS;
        size_t k = 0;
        for (; k + STREAMS <= p->k; k += STREAMS) add_streams(p, k, column, end, STREAMS);
        for (; k < p->k; k++) add_streams(p, k, column, end, 1);
    }
}

static TARGET void product(const w2v_product *given) {
    const w2v_product p = *given;
    const size_t width = REGISTERS / 8;
    if (p.m == 1) product_of_row(&p);
    for (size_t row = 0; row < p.m && p.m > 1; row += ROWS_AT_ONCE) {
        const size_t end = p.m - row < ROWS_AT_ONCE ? p.m : row + ROWS_AT_ONCE;
        size_t column = 0;
        for (; column + width * LANES <= p.n; column += width * LANES) product_panel(&p, row, end, column, width);
        for (; width > 2 && column + 2 * LANES <= p.n; column += 2 * LANES) product_panel(&p, row, end, column, 2);
        for (; column < p.n; column += LANES) product_panel(&p, row, end, column, 1);
    }
}

#if defined(X86_REGISTERS) && LANES > 4
#include "integers.h"
#else
#define integer_product NULL
#endif

const w2v_rnn_kernel VARIANT(w2v_rnn_kernel) = {NAME, product, transpose, softmax, GATE_ROUTINES, integer_product};
