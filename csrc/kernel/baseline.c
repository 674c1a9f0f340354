#include "../simd/targets.h"

#if W2V_TILES
#include "../simd/baseline.h"
#include "vectorized.h"
#endif
