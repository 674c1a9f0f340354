#define VARIANT(table) table##_avx512
#define NAME "avx512"
#define LANES 16
#define REGISTERS 32
#define TARGET __attribute__((target("avx512f,avx2,fma")))
#define X86_REGISTERS
#include "vector.h"
