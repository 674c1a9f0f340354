/* What every processor of the family has: SSE2 on x86-64, NEON on Arm. */
#define VARIANT(table) table##_baseline
#ifdef __ARM_NEON
#define NAME "neon"
#define REGISTERS 32
#else
#define NAME "baseline"
#define REGISTERS 16
#endif
#define LANES 4
#define TARGET
#include "vector.h"
