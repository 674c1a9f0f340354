/* One thread's supply of noise words.
 *
 * Fetching a random row costs more than the arithmetic on it. So the rows go round in a pool that fits the
 * cache, and each is used a few times before a fresh draw replaces it. Its turns come dozens of targets
 * apart, with unrelated contexts. That matters: reusing noise for neighbouring targets costs accuracy.
 */
#ifndef W2V_NOISE_H
#define W2V_NOISE_H

#include "alias.h"
#include "rows.h"

enum {
    W2V_NOISE_TURNS = 8,
    /* Sets of noise words in the pool. One more than a multiple of the turns, so that each is replaced in time. */
    W2V_NOISE_SETS = 49,
};

typedef struct {
    const w2v_alias *table;
    uint32_t words;
    uint64_t state;
    const w2v_rows *rows;
    float **pool; /* (W2V_NOISE_SETS, set_size) */
    size_t set_size, taken;
} w2v_noise;

static void w2v_draw_noise_set(w2v_noise *noise, float **set) {
    uint64_t state = noise->state;
    for (size_t k = 0; k < noise->set_size; k++)
        set[k] = w2v_row(noise->rows, w2v_draw_alias(noise->table, noise->words, &state));
    noise->state = state;
    for (size_t k = 0; k < noise->set_size; k++) {
        w2v_prefetch_row(set[k], noise->rows->dims);
        w2v_prefetch_to_read(noise->table + w2v_below(w2v_draw(&state), noise->words)); /* for the next set */
    }
}

static inline void w2v_fill_noise(w2v_noise *noise) {
    for (size_t set = 0; set < W2V_NOISE_SETS; set++) w2v_draw_noise_set(noise, noise->pool + set * noise->set_size);
}

/* Writes the next set's rows other than `target` to `rows`, and returns how many there are. */
static inline size_t w2v_take_noise(float **rows, w2v_noise *noise, const float *target) {
    float **set = noise->pool + noise->taken % W2V_NOISE_SETS * noise->set_size;
    size_t count = 0;
    for (size_t k = 0; k < noise->set_size; k++) {
        rows[count] = set[k];
        count += set[k] != target;
    }
    if (noise->taken++ % W2V_NOISE_TURNS == 0) w2v_draw_noise_set(noise, set);
    return count;
}

#endif
