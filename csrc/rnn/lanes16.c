#include "../simd/targets.h"

#if W2V_TILES
#include "../simd/lanes16.h"
#include "tile.h"
#endif
