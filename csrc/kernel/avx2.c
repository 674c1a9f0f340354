#include "../simd/targets.h"

#if W2V_X86_TILES
#include "../simd/avx2.h"
#include "vectorized.h"
#endif
