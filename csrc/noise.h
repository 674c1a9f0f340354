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
    W2V_NOISE_GAP = 48, /* targets between two turns of a word */
    W2V_NOISE_RUN = 64, /* draws made at a time, so that their table look-ups overlap */
};

typedef struct {
    const w2v_alias *table;
    uint32_t words;
    uint64_t state;
    const w2v_rows *rows;
    float **pool;
    size_t pool_size, place;
    size_t until_fresh;
    float *fresh[W2V_NOISE_RUN];
    size_t fresh_taken;
} w2v_noise;

/* One more than a multiple of the turns, so that replacing at every such step visits all places alike. */
static inline size_t w2v_noise_pool_size(size_t negative) { return negative * W2V_NOISE_GAP + 1; }

static void w2v_draw_noise_run(w2v_noise *noise) {
    uint64_t state = noise->state;
    for (size_t k = 0; k < W2V_NOISE_RUN; k++) {
        noise->fresh[k] = w2v_row(noise->rows, w2v_draw_alias(noise->table, noise->words, &state));
        w2v_prefetch_page(noise->fresh[k]);
    }
    noise->state = state;
    for (size_t k = 0; k < W2V_NOISE_RUN; k++) /* the entries that the next run will need */
        w2v_prefetch_to_read(noise->table + w2v_below(w2v_draw(&state), noise->words));
}

static inline float *w2v_fresh_noise(w2v_noise *noise) {
    if (noise->fresh_taken % W2V_NOISE_RUN == 0) w2v_draw_noise_run(noise);
    return noise->fresh[noise->fresh_taken++ % W2V_NOISE_RUN];
}

static inline void w2v_fill_noise(w2v_noise *noise) {
    for (size_t k = 0; k < noise->pool_size; k++) noise->pool[k] = w2v_fresh_noise(noise);
}

/* Writes the next `count` noise rows other than `target` to `rows`, and returns how many there are. */
static inline size_t w2v_take_noise(float **rows, w2v_noise *noise, const float *target, size_t count) {
    size_t taken = 0, place = noise->place, until_fresh = noise->until_fresh;
    for (size_t k = 0; k < count; k++) {
        rows[taken] = noise->pool[place];
        taken += noise->pool[place] != target;
        if (until_fresh-- == 0) {
            noise->pool[place] = w2v_fresh_noise(noise);
            w2v_prefetch_row(noise->pool[place], noise->rows->dims);
            until_fresh = W2V_NOISE_TURNS - 1;
        }
        place = place + 1 < noise->pool_size ? place + 1 : 0;
    }
    noise->place = place;
    noise->until_fresh = until_fresh;
    return taken;
}

#endif
