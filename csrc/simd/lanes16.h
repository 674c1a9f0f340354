/* AVX-512's shapes built from baseline instructions. Slow, but it lets any machine test that logic. */
#ifndef __clang__
#pragma GCC optimize("O1") /* at -O3, GCC takes longer over this variant than over all the other C */
#endif
#define VARIANT(table) table##_lanes16
#define NAME "lanes16"
#define LANES 16
#define REGISTERS 32
#define TARGET
#include "vector.h"
