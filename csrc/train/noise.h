/* Negative samples, by stratified sampling.
 *
 * The words share the range from 0 to 2^31, each with a part as long as its probability. The samples are the words at
 * the points of a scrambled van der Corput sequence: each block of 2^k points has one in every 2^k-th of the range. So
 * every sample has the right distribution, but a word comes up at nearly regular intervals. Independent draws would
 * come in clumps, which costs accuracy when many inputs share each one.
 *
 * The scrambling matters: with a fixed step between points, a model would learn which words are drawn together.
 * Doc2Vec's training keeps to independent draws, because their noise helps to tell documents apart.
 */
#pragma once

#include "../model.h"
#include "../prefetch.h"
#include "../random.h"

enum {
    W2V_NOISE_BATCH = 16, /* points are made together, in vector registers */
    W2V_NOISE_LAG = 16,   /* A point's two look-ups are each prefetched so many draws ahead. */
    W2V_NOISE_RING = 128, /* holds all that has been begun, and not yet taken */
};

typedef struct {
    uint64_t seed;
    int is_independent;
    uint32_t begun, taken, points[W2V_NOISE_RING], words[W2V_NOISE_RING];
} w2v_noise;

static inline uint32_t w2v_swap_bits(uint32_t x, uint32_t mask, int shift) {
    return (x & mask) << shift | (x >> shift & mask);
}

/* Each step of the hash is one-to-one, and lets a bit change only higher ones. Reversing the bits then makes the
 * lowest k bits of `number` choose the 2^k-th of the range. The factors are arbitrary, but even. */
static inline uint32_t w2v_stratified_point(uint32_t number, uint64_t seed) {
    const uint32_t odd = (uint32_t)(seed >> 32) | 1;
    uint32_t x = number * odd + (uint32_t)seed;
    x ^= x * 0x9E3779BAu, x += odd >> 16;
    x ^= x * 0xBF58476Eu, x ^= x * 0x94D049BCu;
    x = w2v_swap_bits(w2v_swap_bits(w2v_swap_bits(x, 0x55555555, 1), 0x33333333, 2), 0x0F0F0F0F, 4);
    return w2v_swap_bits(w2v_swap_bits(x, 0x00FF00FF, 8), 0xFFFF, 16) >> 1;
}

static void w2v_make_points(w2v_noise *noise) {
    uint32_t *points = noise->points + noise->begun % W2V_NOISE_RING;
    for (uint32_t k = 0, first = noise->begun; k < W2V_NOISE_BATCH; k++)
        points[k] = noise->is_independent ? (uint32_t)(w2v_draw(&noise->seed) >> 33)
                                          : w2v_stratified_point(first + k, noise->seed);
}

static inline const uint32_t *w2v_guide_of(const w2v_model *model, uint32_t point) {
    return model->noise_table + model->words + ((uint64_t)point * model->words >> 31);
}

/* Moves three samples on by one stage each, and returns the word of the one that is now ready to be taken. */
static inline uint32_t w2v_draw_noise(w2v_noise *noise, const w2v_model *model) {
    if (noise->begun % W2V_NOISE_BATCH == 0) w2v_make_points(noise);
    const uint32_t *ends = model->noise_table, *points = noise->points;
    const uint32_t newest = noise->begun++ % W2V_NOISE_RING, guided = (newest - W2V_NOISE_LAG) % W2V_NOISE_RING;
    const uint32_t ready = (guided - W2V_NOISE_LAG) % W2V_NOISE_RING;
    w2v_prefetch_to_read(w2v_guide_of(model, points[newest]));
    noise->words[guided] = *w2v_guide_of(model, points[guided]);
    w2v_prefetch_to_read(ends + noise->words[guided]);
    uint32_t word = noise->words[ready];
    word += ends[word] <= points[ready]; /* mostly enough */
    while (ends[word] <= points[ready]) word++;
    return noise->words[ready] = word;
}

/* `noise` must start as zeros. The caller then draws as many samples ahead as it needs time to fetch their rows. */
static inline void w2v_start_noise(w2v_noise *noise, const w2v_model *model, uint64_t seed, int is_independent) {
    noise->seed = seed, noise->is_independent = is_independent;
    for (size_t k = 0; k < 2 * W2V_NOISE_LAG; k++) w2v_draw_noise(noise, model);
}

static inline uint32_t w2v_take_noise(w2v_noise *noise) { return noise->words[noise->taken++ % W2V_NOISE_RING]; }
