/* A compressed layer's product with its hidden states, in 8-bit integers. It is for AVX2, and for AVX-512 with VNNI.
 * It names the instructions itself, because clang-cl declares only the intrinsics of the whole file's target. */
#include "kernel.h"

enum { INTEGER_ROWS = REGISTERS / 16 + 2, INTEGER_VECTORS = REGISTERS / 8 };

/* Each lane of a vector holds four bytes. This adds eight products of a state's byte and a weight to each sum. */
INLINE mask add_products(mask sums, const mask states[2], const mask weights[2]) {
#if LANES == 16
    EACH(half, 2) __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(states[half]), "v"(weights[half]));
    return sums;
#else
    /* Four products fit in 16 bits, because the weights have at most six. */
    mask pairs[2], fours;
    EACH(half, 2) __asm__("vpmaddubsw %2, %1, %0" : "=x"(pairs[half]) : "x"(states[half]), "x"(weights[half]));
    __asm__("vpaddw %2, %1, %0" : "=x"(fours) : "x"(pairs[0]), "x"(pairs[1]));
    __asm__("vpmaddwd %1, %0, %0" : "+x"(fours) : "x"(0x10001 + (mask){0}));
    return sums + fours;
#endif
}

INLINE const float *strip_cell(const w2v_integer_product *p, size_t column, size_t row) {
    const size_t strip = column / W2V_ROW_ALIGNMENT, height = w2v_integer_height(p->k);
    return (const float *)p->b + (strip * height + row) * W2V_ROW_ALIGNMENT + column % W2V_ROW_ALIGNMENT;
}

INLINE void integer_tile(const w2v_integer_product *p, size_t row, size_t column, size_t m, size_t width) {
    const size_t depth = w2v_integer_height(p->k) - 2;
    mask sums[INTEGER_ROWS][INTEGER_VECTORS];
    EACH(i, m)
        EACH(j, width) sums[i][j] = (mask){0};
    for (size_t k = 0; k < depth; k += 2) {
        mask weights[INTEGER_VECTORS][2], states[2];
        EACH(j, width)
            EACH(half, 2) weights[j][half] = (mask)in_register(load(strip_cell(p, column + j * LANES, k + half)));
        EACH(i, m) {
            EACH(half, 2) {
                int32_t four;
                memcpy(&four, p->levels + (row + i) * p->a_stride + 4 * (k + half), 4);
                states[half] = four + (mask){0};
            }
            EACH(j, width) sums[i][j] = add_products(sums[i][j], states, weights[j]);
        }
    }
    EACH(j, width) {
        const size_t at = column + j * LANES;
        const vec scale = load(strip_cell(p, at, depth)), bias = load(strip_cell(p, at, depth + 1));
        EACH(i, m) store(p->c + (row + i) * p->c_stride + at, bias + scale * __builtin_convertvector(sums[i][j], vec));
    }
}

INLINE void integer_panel(const w2v_integer_product *p, size_t column, size_t width) {
    size_t row = 0;
    for (; row + INTEGER_ROWS <= p->m; row += INTEGER_ROWS) integer_tile(p, row, column, INTEGER_ROWS, width);
    WITH_CONSTANT(m, p->m - row, INTEGER_ROWS - 1, integer_tile(p, row, column, m, width));
}

INLINE void round_states(uint8_t *restrict levels, const float *restrict states, size_t count) {
    for (size_t j = 0; j < count; j++) {
        /* Adding 1.5 * 2^23 leaves the nearest integer in the low bits. */
        const float sum = states[j] * 127 + (12582912.0f + 128);
        uint32_t low;
        memcpy(&low, &sum, 4);
        levels[j] = (uint8_t)low;
    }
}

static TARGET void integer_product(const w2v_integer_product *given) {
#if LANES == 16
    extern const w2v_rnn_kernel w2v_rnn_kernel_avx2;
    if (!w2v_has_vnni()) {
        w2v_rnn_kernel_avx2.integer_product(given);
        return;
    }
#endif
    const w2v_integer_product p = *given;
    const size_t step = INTEGER_VECTORS * LANES, panels = p.n / step;
    round_states(p.levels, p.a, p.m * p.a_stride);
    for (size_t i = 0; i < panels; i++) integer_panel(&p, (p.from_right ? panels - 1 - i : i) * step, INTEGER_VECTORS);
    for (size_t column = panels * step; column < p.n; column += LANES) integer_panel(&p, column, 1);
}
