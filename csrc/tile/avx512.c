#include "targets.h"

#if W2V_X86_TILES
#define KERNEL w2v_kernel_avx512
#define NAME "avx512"
#define LANES 16
#define REGISTERS 32
#define TARGET __attribute__((target("avx512f,avx2,fma")))
#define X86_REGISTERS
#include "tile.h"
#endif
