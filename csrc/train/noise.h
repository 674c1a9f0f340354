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
#include "../random.h"

enum {
    W2V_NOISE_BATCH = 32, /* Samples are drawn together, so that their look-ups wait for memory together. */
    W2V_NOISE_RING = 128, /* holds a batch, and the samples that have been drawn but not yet taken */
};

typedef struct {
    uint64_t seed;
    int is_independent;
    uint32_t drawn, taken, words[W2V_NOISE_RING];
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

static void w2v_draw_batch(w2v_noise *noise, const w2v_model *model) {
    const uint32_t *ends = model->noise_table, *guide = ends + model->words;
    uint32_t points[W2V_NOISE_BATCH], *words = noise->words + noise->drawn % W2V_NOISE_RING;
    for (uint32_t k = 0; k < W2V_NOISE_BATCH; k++)
        points[k] = noise->is_independent ? (uint32_t)(w2v_draw(&noise->seed) >> 33)
                                          : w2v_stratified_point(noise->drawn + k, noise->seed);
    for (size_t k = 0; k < W2V_NOISE_BATCH; k++) words[k] = guide[(uint64_t)points[k] * model->words >> 31];
    for (size_t k = 0; k < W2V_NOISE_BATCH; k++) words[k] += ends[words[k]] <= points[k]; /* mostly enough */
    for (size_t k = 0; k < W2V_NOISE_BATCH; k++)
        while (ends[words[k]] <= points[k]) words[k]++;
}

/* Returns a word that will be taken later, so that the caller can fetch its row meanwhile. */
static inline uint32_t w2v_draw_noise(w2v_noise *noise, const w2v_model *model) {
    if (noise->drawn % W2V_NOISE_BATCH == 0) w2v_draw_batch(noise, model);
    return noise->words[noise->drawn++ % W2V_NOISE_RING];
}

static inline uint32_t w2v_take_noise(w2v_noise *noise) { return noise->words[noise->taken++ % W2V_NOISE_RING]; }
