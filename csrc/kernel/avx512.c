#include "../simd/targets.h"

#if W2V_X86_TILES
#include "../simd/avx512.h"
#include "vectorized.h"
#endif
