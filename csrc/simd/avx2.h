#define VARIANT(table) table##_avx2
#define NAME "avx2"
#define LANES 8
#define REGISTERS 16
#define TARGET __attribute__((target("avx2,fma")))
#define X86_REGISTERS
#include "vector.h"
