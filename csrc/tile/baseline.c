/* What every processor of the family has: SSE2 on x86-64, NEON on Arm. */
#include "targets.h"

#if W2V_TILES
#define KERNEL w2v_kernel_baseline
#ifdef __ARM_NEON
#define NAME "neon"
#else
#define NAME "baseline"
#endif
#define LANES 4
#define TARGET
#include "tile.h"
#endif
