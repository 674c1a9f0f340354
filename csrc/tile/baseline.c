/* What every processor of the family has: SSE2 on x86-64, NEON on Arm. */
#include "targets.h"

#if W2V_TILES
#define KERNEL w2v_kernel_baseline
#ifdef __ARM_NEON
#define NAME "neon"
#define REGISTERS 32
#else
#define NAME "baseline"
#define REGISTERS 16
#endif
#define LANES 4
#define TARGET
#include "tile.h"
#endif
