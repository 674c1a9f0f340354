#include "targets.h"

#if W2V_X86_TILES
#define KERNEL w2v_kernel_avx2
#define NAME "avx2"
#define LANES 8
#define REGISTERS 16
#define TARGET __attribute__((target("avx2,fma")))
#define X86_REGISTERS
#include "tile.h"
#endif
