/* SplitMix64. Its n-th draw is a function of the seed and n alone, which makes streams cheap to start. */
#pragma once

#include <stdint.h>

static inline uint64_t w2v_mix(uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9u;
    x = (x ^ x >> 27) * 0x94D049BB133111EBu;
    return x ^ x >> 31;
}

#define W2V_STATE_STEP 0x9E3779B97F4A7C15u

static inline uint64_t w2v_draw(uint64_t *state) { return w2v_mix(*state += W2V_STATE_STEP); }

/* Maps the high half of a draw to 0..bound-1 without a division. */
static inline uint32_t w2v_below(uint64_t draw, uint32_t bound) { return (uint32_t)((draw >> 32) * bound >> 32); }
