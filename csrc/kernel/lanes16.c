#include "../simd/targets.h"

#if W2V_TILES
#include "../simd/lanes16.h"
/* Unrolled, this variant for tests would take longer to compile than all the other C together. */
#undef INLINE
#undef UNROLL
#define INLINE static
#define UNROLL
#include "vectorized.h"
#endif
