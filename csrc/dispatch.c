#include "kernel.h"
#include "tile/targets.h"

extern const w2v_kernel w2v_kernel_avx512, w2v_kernel_avx2, w2v_kernel_baseline, w2v_kernel_lanes16, w2v_kernel_blas;

const w2v_kernel *w2v_available_kernel(size_t index) {
    const w2v_kernel *kernels[5];
    size_t count = 0;
#if W2V_X86_TILES
    /* These also ask whether the operating system saves the wide registers. */
    const int has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (has_avx2 && __builtin_cpu_supports("avx512f")) kernels[count++] = &w2v_kernel_avx512;
    if (has_avx2) kernels[count++] = &w2v_kernel_avx2;
#endif
#if W2V_TILES
    kernels[count++] = &w2v_kernel_baseline;
    kernels[count++] = &w2v_kernel_lanes16;
#endif
    kernels[count++] = &w2v_kernel_blas;
    return index < count ? kernels[index] : NULL;
}
