/* Vectors of LANES floats. The including file defines LANES and TARGET. */
#include <stdint.h>
#include <string.h>

#include "../sigmoid.h"

#define INLINE static inline __attribute__((always_inline)) TARGET
#ifdef __clang__
#define UNROLL _Pragma("clang loop unroll(full)")
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif
#define EACH(index, count) UNROLL for (size_t index = 0; index < (count); index++)

/* Runs a statement with `name` as a constant that equals `value`, if that is from 1 to `most`, which is at most 16.
 * Clang 14 would unroll a loop over the values too late to keep the statement's arrays in registers. */
#define CASE(n, name, most, ...) case n: if (n <= (most)) { enum { name = n }; __VA_ARGS__; } break;
#define TWO_CASES(n, ...) CASE(n, __VA_ARGS__) CASE(n + 1, __VA_ARGS__)
#define FOUR_CASES(n, ...) TWO_CASES(n, __VA_ARGS__) TWO_CASES(n + 2, __VA_ARGS__)
#define EIGHT_CASES(n, ...) FOUR_CASES(n, __VA_ARGS__) FOUR_CASES(n + 4, __VA_ARGS__)
#define WITH_CONSTANT(name, value, ...) \
    do switch (value) { EIGHT_CASES(1, name, __VA_ARGS__) EIGHT_CASES(9, name, __VA_ARGS__) } while (0)

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t mask __attribute__((vector_size(4 * LANES)));
typedef uint32_t bits __attribute__((vector_size(4 * LANES)));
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

/* *sum += a * b. When nearly all registers hold sums, GCC would otherwise reorder the products and spill some. */
INLINE void multiply_add(vec *sum, vec a, vec b) {
#if defined(X86_REGISTERS) && LANES > 4
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(*sum) : "v"(a), "v"(b));
#else
    *sum += a * b;
#endif
}

/* True in the last `count` lanes. */
INLINE mask last_lanes(size_t count) {
    static const int32_t ramp[32] = {[16] = -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
    mask lanes;
    memcpy(&lanes, ramp + 16 - LANES + count, sizeof lanes);
    return lanes;
}

#if LANES == 4
#define EACH_LANE(F, ...) F(0, __VA_ARGS__), F(1, __VA_ARGS__), F(2, __VA_ARGS__), F(3, __VA_ARGS__)
#else
#define FOUR_LANES(F, k, ...) F(k, __VA_ARGS__), F(k + 1, __VA_ARGS__), F(k + 2, __VA_ARGS__), F(k + 3, __VA_ARGS__)
#define EIGHT_LANES(F, k, ...) FOUR_LANES(F, k, __VA_ARGS__), FOUR_LANES(F, k + 4, __VA_ARGS__)
#if LANES == 8
#define EACH_LANE(F, ...) EIGHT_LANES(F, 0, __VA_ARGS__)
#else
#define EACH_LANE(F, ...) EIGHT_LANES(F, 0, __VA_ARGS__), EIGHT_LANES(F, 8, __VA_ARGS__)
#endif
#endif

/* Lane k of the result is lane F(k, ...) of a and b laid end to end. */
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, EACH_LANE(__VA_ARGS__))
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (mask){EACH_LANE(__VA_ARGS__)})
#endif

/* Lane k, or the lane that differs from it in one bit, of a if k lacks that bit and otherwise of b. */
#define SAME_LANE(k, bit) ((k) + ((k) & (bit) ? LANES : 0))
#define OTHER_LANE(k, bit) (SAME_LANE(k, bit) ^ (bit) % LANES)
/* Halves the lanes of both. The first shuffle is only a blend, which more of a core's units can do. */
#define FOLD(a, b, bit) (SHUFFLE(a, b, SAME_LANE, bit) + SHUFFLE(a, b, OTHER_LANE, bit))

INLINE vec fold(vec a, vec b, size_t bit) {
    return bit == 1 ? FOLD(a, b, 1) : bit == 2 ? FOLD(a, b, 2) : bit == 4 ? FOLD(a, b, 4) : FOLD(a, b, 8);
}

/* Lane k is the sum of the lanes of vectors[k] for k below `count`, and otherwise 0. */
INLINE vec sum_each(const vec *vectors, size_t count) {
    vec sums[LANES];
    EACH(k, LANES) sums[k] = k < count ? vectors[k] : (vec){0};
    UNROLL for (size_t merged = 1; merged < LANES; merged *= 2) {
        EACH(k, LANES / merged / 2) {
            const vec a = sums[2 * k], b = sums[2 * k + 1];
            sums[k] = 2 * k * merged >= count ? (vec){0} : fold(a, b, merged);
        }
    }
    return sums[0];
}

INLINE vec magnitude(vec x) { return (vec)((mask)x & INT32_MAX); }

/* Both give b if either is NaN. GCC would not see that x86 has one instruction for each. */
#if defined(X86_REGISTERS) && LANES > 4
INLINE vec larger(vec a, vec b) { __asm__("vmaxps %2, %1, %0" : "=v"(a) : "v"(a), "v"(b)); return a; }
INLINE vec lower(vec a, vec b) { __asm__("vminps %2, %1, %0" : "=v"(a) : "v"(a), "v"(b)); return a; }
#else
INLINE vec larger(vec a, vec b) { return choose(a > b, a, b); }
INLINE vec lower(vec a, vec b) { return choose(a < b, a, b); }
#endif

/* For powers from -125 to 125. The relative error is below 4e-6. */
INLINE vec power_of_two(vec power) {
    /* Adding 1.5 * 2^23 leaves the nearest integer in the low bits. Taylor's series gives 2^f for the rest. */
    const vec whole = power + 12582912.0f;
    const vec f = power - (whole - 12582912.0f), f2 = f * f;
    const vec series =
        (1 + 0.693147181f * f) + f2 * ((0.240226507f + 0.0555041087f * f) + f2 * (0.00961812911f + 0.00133335581f * f));
    return (vec)((bits)series + ((bits)whole << 23));
}

INLINE vec exponential(vec x) { return power_of_two(x * 1.44269504f); }

/* exp(-x), with x clamped to the range of scores. */
INLINE vec exp_negative(vec x) {
    return power_of_two(lower(larger(x, splat(-W2V_MAX_SCORE)), splat(W2V_MAX_SCORE)) * -1.44269504f);
}

INLINE vec sigmoid(vec x) { return 1 / (1 + exp_negative(x)); }

/* log(1 + exp(x)) = max(x, 0) + log(1 + e) with e = exp(-|x|), and log(1 + e) = 2 atanh(e / (2 + e)). */
INLINE vec softplus(vec x) {
    const vec e = exp_negative(magnitude(x)), u = e / (2 + e), u2 = u * u;
    return keep(x, x > 0) + u * (2 + u2 * (2.0f / 3 + u2 * (2.0f / 5 + u2 * (2.0f / 7 + u2 * (2.0f / 9)))));
}
