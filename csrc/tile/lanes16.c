/* The AVX-512 tile built from baseline instructions. Slow, but it lets any machine test that logic. */
#include "targets.h"

#if W2V_TILES
#define KERNEL w2v_kernel_lanes16
#define NAME "lanes16"
#define LANES 16
#define REGISTERS 32
#define TARGET
#include "tile.h"
#endif
