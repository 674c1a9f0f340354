#include "alias.h"

void w2v_build_alias(w2v_alias *table, double *weights, uint32_t *stack, uint32_t count) {
    double total = 0;
    for (uint32_t i = 0; i < count; i++) total += weights[i];

    /* Buckets below the mean weight pile up from the start of `stack`, and the others from its end. */
    uint32_t light_end = 0, heavy_start = count;
    for (uint32_t i = 0; i < count; i++) {
        weights[i] *= count / total;
        table[i] = (w2v_alias){0, i};
        stack[weights[i] < 1 ? light_end++ : --heavy_start] = i;
    }
    while (light_end > 0 && heavy_start < count) {
        const uint32_t light = stack[--light_end], heavy = stack[heavy_start];
        table[light] = (w2v_alias){(uint32_t)(weights[light] * 4294967296.0), heavy};
        weights[heavy] = (weights[heavy] - 1) + weights[light];
        if (weights[heavy] < 1) {
            heavy_start++;
            stack[light_end++] = heavy;
        }
    }
}
