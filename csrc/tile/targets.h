/* Which tiles this compiler can build. They need GCC's or Clang's vector types. */
#ifndef W2V_TILE_TARGETS_H
#define W2V_TILE_TARGETS_H

#include <stddef.h> /* keeps a file that builds no tile from being empty, which C forbids */

#if defined(__GNUC__) || defined(__clang__)
#define W2V_TILES 1
#else
#define W2V_TILES 0
#endif

#if W2V_TILES && defined(__x86_64__)
#define W2V_X86_TILES 1
#else
#define W2V_X86_TILES 0
#endif

#endif
