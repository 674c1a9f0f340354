/* AVX-512's shapes built from baseline instructions. Slow, but it lets any machine test that logic. */
#define VARIANT(table) table##_lanes16
#define NAME "lanes16"
#define LANES 16
#define REGISTERS 32
#define TARGET
#include "vector.h"
