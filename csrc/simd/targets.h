/* Which variants this compiler can build, and this processor can run. Tiles need GCC's or Clang's vector types. */
#pragma once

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
#if W2V_X86_TILES
#include <cpuid.h>

/* Not __builtin_cpu_supports, which needs a runtime library that clang-cl does not link. */
static inline int w2v_ask_processor(void) {
    const unsigned basics = bit_OSXSAVE | bit_AVX | bit_FMA, ymm_state = 0x06, zmm_state = 0xE6;
    unsigned a, b, c, d, saved; /* the registers that the operating system saves */
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & basics) != basics) return 2;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2) || (saved & ymm_state) != ymm_state) return 2;
    return !(b & bit_AVX512F) || (saved & zmm_state) != zmm_state;
}

/* Asking takes a virtual machine tens of microseconds, so the answer is kept. */
static inline int w2v_missing_variants(void) {
    static _Atomic int missing = -1;
    if (missing < 0) missing = w2v_ask_processor();
    return missing;
}

/* Whether a processor with AVX-512 also has its products of bytes. */
static inline int w2v_has_vnni(void) {
    static _Atomic int has = -1;
    unsigned a, b, c, d;
    if (has < 0) has = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (c & bit_AVX512VNNI);
    return has;
}

#define W2V_FOR_AVX2 __attribute__((target("avx2"), flatten))
#else
static inline int w2v_missing_variants(void) { return 0; }
#define W2V_FOR_AVX2
#endif

/* Defines `function` as the plain C `loops`, which are also compiled for AVX2. Without FMA, both give the same bits. */
#define W2V_DEFINE_WIDEST(function, loops, parameters, ...)                     \
    W2V_FOR_AVX2 static void function##_avx2 parameters { loops(__VA_ARGS__); } \
    void function parameters { (w2v_missing_variants() < 2 ? function##_avx2 : loops)(__VA_ARGS__); }

/* Defines `function(index)`, which gives the tables that this processor can run, fastest first, and then NULL. */
#define W2V_DEFINE_DISPATCH(function, table)                                         \
    extern const table W2V_VARIANTS(, table);                                        \
    const table *function(size_t index) {                                            \
        const table *const all[] = {W2V_VARIANTS(&, table)};                         \
        const size_t first = (size_t)w2v_missing_variants();                         \
        return index < sizeof all / sizeof *all - first ? all[first + index] : NULL; \
    }
