/* Which variants this compiler can build, and this processor can run. Tiles need GCC's or Clang's vector types. */
#ifndef W2V_SIMD_TARGETS_H
#define W2V_SIMD_TARGETS_H

#include <stddef.h>

#if (defined(__GNUC__) || defined(__clang__)) && defined(__x86_64__)
#define W2V_TILES 1
#define W2V_X86_TILES 1
#define W2V_VARIANTS(prefix, table) \
    prefix table##_avx512, prefix table##_avx2, prefix table##_baseline, prefix table##_lanes16, prefix table##_blas
#elif defined(__GNUC__) || defined(__clang__)
#define W2V_TILES 1
#define W2V_X86_TILES 0
#define W2V_VARIANTS(prefix, table) prefix table##_baseline, prefix table##_lanes16, prefix table##_blas
#else
#define W2V_TILES 0
#define W2V_X86_TILES 0
#define W2V_VARIANTS(prefix, table) prefix table##_blas
#endif

/* How many variants at the head of the list this processor lacks. */
static inline size_t w2v_missing_variants(void) {
#if W2V_X86_TILES
    /* These also ask whether the operating system saves the wide registers. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 2;
    if (!__builtin_cpu_supports("avx512f")) return 1;
#endif
    return 0;
}

/* Defines `function(index)`, which gives the tables that this processor can run, fastest first, and then NULL. */
#define W2V_DEFINE_DISPATCH(function, table)                                         \
    extern const table W2V_VARIANTS(, table);                                        \
    const table *function(size_t index) {                                            \
        const table *const all[] = {W2V_VARIANTS(&, table)};                         \
        const size_t first = w2v_missing_variants();                                 \
        return index < sizeof all / sizeof *all - first ? all[first + index] : NULL; \
    }

#endif
