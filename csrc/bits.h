/* Sets of small numbers, as the bits of a word. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Takes the lowest member out of a set, which must have one. */
static inline size_t w2v_take_lowest(uint64_t *set) {
    size_t lowest = 0;
#if defined(__GNUC__) || defined(__clang__)
    lowest = (size_t)__builtin_ctzll(*set);
#else
    while (!(*set >> lowest & 1)) lowest++;
#endif
    *set &= *set - 1;
    return lowest;
}
