/* Vectors of LANES floats. The including file defines LANES and TARGET. */
#include <stdint.h>
#include <string.h>

#include "../kernel.h"

#define INLINE static inline __attribute__((always_inline)) TARGET
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 16")
#endif
#define EACH(index, count) UNROLL for (size_t index = 0; index < (count); index++)

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t mask __attribute__((vector_size(4 * LANES)));
typedef uint32_t bits __attribute__((vector_size(4 * LANES)));
typedef float quad __attribute__((vector_size(16)));
typedef float unaligned_vec __attribute__((vector_size(4 * LANES), aligned(4)));

INLINE vec load(const float *p) { return *(const unaligned_vec *)p; }
INLINE void store(float *p, vec v) { *(unaligned_vec *)p = v; }
INLINE void add_to(float *p, vec v) { store(p, load(p) + v); }
INLINE vec splat(float x) { return x - (vec){0}; }
INLINE vec keep(vec v, mask lanes) { return (vec)((mask)v & lanes); }
INLINE vec choose(mask lanes, vec yes, vec no) { return (vec)(((mask)yes & lanes) | ((mask)no & ~lanes)); }

/* Keeps GCC from loading a value again for each of its uses, which would make loads the bottleneck. */
INLINE vec in_register(vec v) {
#ifdef X86_REGISTERS
    __asm__("" : "+v"(v));
#endif
    return v;
}

/* True in the last `count` lanes. */
INLINE mask last_lanes(size_t count) {
    static const int32_t ramp[32] = {[16] = -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    mask lanes;
    memcpy(&lanes, ramp + 16 - LANES + count, sizeof lanes);
    return lanes;
}

/* Picks lanes i and j of each group of four, from a and then from b: one instruction on x86. */
#define GROUP(at, i, j) at + i, at + j, LANES + at + i, LANES + at + j
#if LANES == 4
#define GROUPS(i, j) GROUP(0, i, j)
#elif LANES == 8
#define GROUPS(i, j) GROUP(0, i, j), GROUP(4, i, j)
#else
#define GROUPS(i, j) GROUP(0, i, j), GROUP(4, i, j), GROUP(8, i, j), GROUP(12, i, j)
#endif
#ifdef __clang__
#define PICK(a, b, i, j) __builtin_shufflevector(a, b, GROUPS(i, j))
#else
#define PICK(a, b, i, j) __builtin_shuffle(a, b, (mask){GROUPS(i, j)})
#endif

INLINE vec add_pairs(vec a, vec b) { return PICK(a, b, 0, 2) + PICK(a, b, 1, 3); }

/* The sums of the lanes of four vectors, for little more than the price of one. */
INLINE quad sum_lanes(vec a, vec b, vec c, vec d) {
    const union {
        vec whole;
        quad groups[LANES / 4];
    } partial = {add_pairs(add_pairs(a, b), add_pairs(c, d))};
    quad sums = partial.groups[0];
    UNROLL for (int group = 1; group < LANES / 4; group++) sums += partial.groups[group];
    return sums;
}

/* Lane k is the sum of the lanes of vectors[k]. Only the first `count` matter, but all must be readable. */
INLINE vec sum_each(const vec *vectors, size_t count) {
    quad sums[4] = {{0}};
    UNROLL for (size_t k = 0; k < LANES; k += 4) {
        if (k < count) sums[k / 4] = sum_lanes(vectors[k], vectors[k + 1], vectors[k + 2], vectors[k + 3]);
    }
#define QUAD(k) sums[k][0], sums[k][1], sums[k][2], sums[k][3]
#if LANES == 4
    return sums[0];
#elif LANES == 8
    return (vec){QUAD(0), QUAD(1)};
#else
    return (vec){QUAD(0), QUAD(1), QUAD(2), QUAD(3)};
#endif
}

INLINE vec magnitude(vec x) { return (vec)((mask)x & INT32_MAX); }

/* exp(-x), with x clamped to the range of scores; the relative error is below 4e-6. */
INLINE vec exp_negative(vec x) {
    const vec limit = (vec)((mask)splat(W2V_MAX_SCORE) | ((mask)x & INT32_MIN));
    const vec power = choose(magnitude(x) < W2V_MAX_SCORE, x, limit) * -1.44269504f;
    /* Adding 1.5 * 2^23 leaves the nearest integer in the low bits. Taylor's series gives 2^f for the rest. */
    const vec whole = power + 12582912.0f;
    const vec f = power - (whole - 12582912.0f), f2 = f * f;
    const vec series = (1 + 0.693147181f * f) +
                       f2 * ((0.240226507f + 0.0555041087f * f) + f2 * (0.00961812911f + 0.00133335581f * f));
    return (vec)((bits)series + ((bits)whole << 23));
}

INLINE vec sigmoid(vec x) { return 1 / (1 + exp_negative(x)); }

/* log(1 + exp(x)) = max(x, 0) + log(1 + e) with e = exp(-|x|), and log(1 + e) = 2 atanh(e / (2 + e)). */
INLINE vec softplus(vec x) {
    const vec e = exp_negative(magnitude(x)), u = e / (2 + e), u2 = u * u;
    return keep(x, x > 0) + u * (2 + u2 * (2.0f / 3 + u2 * (2.0f / 5 + u2 * (2.0f / 7 + u2 * (2.0f / 9)))));
}
