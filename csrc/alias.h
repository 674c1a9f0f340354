/* Walker's alias method: a weighted draw for the price of one table look-up. */
#ifndef W2V_ALIAS_H
#define W2V_ALIAS_H

#include "random.h"

typedef struct {
    uint32_t own_share; /* of 2^32: how often this bucket yields its own index */
    uint32_t other;     /* what it yields otherwise */
} w2v_alias;

/* `weights` (count; not negative, with a positive sum) is overwritten; `stack` (count) is scratch. */
void w2v_build_alias(w2v_alias *table, double *weights, uint32_t *stack, uint32_t count);

static inline uint32_t w2v_draw_alias(const w2v_alias *table, uint32_t count, uint64_t *state) {
    const uint64_t draw = w2v_draw(state);
    const uint32_t bucket = w2v_below(draw, count);
    /* Arithmetic in place of a branch, which could not be predicted. */
    const uint32_t own = -(uint32_t)((uint32_t)draw < table[bucket].own_share);
    return (bucket & own) | (table[bucket].other & ~own);
}

#endif
