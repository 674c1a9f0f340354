#include "dropout.h"

#include "random.h"
#include "simd/targets.h"

static void drop(float *restrict kept, const float *restrict values, size_t count, double rate, uint64_t seed) {
    enum { AT_ONCE = 64 };
    const uint16_t threshold = (uint16_t)(rate * 65536);
    const float scale = 65536.0f / (65536 - threshold);
    for (size_t start = 0; start < count; start += AT_ONCE) {
        uint16_t chances[AT_ONCE];
        for (size_t i = 0; i < AT_ONCE; i += 4) {
            const uint64_t draw = w2v_draw(&seed);
            for (size_t k = 0; k < 4; k++) chances[i + k] = (uint16_t)(draw >> 16 * k);
        }
        const size_t size = count - start < AT_ONCE ? count - start : AT_ONCE;
        for (size_t i = 0; i < size; i++) /* a comparison would become a branch, which cannot be predicted */
            kept[start + i] = values[start + i] * (scale * (float)((chances[i] - threshold + 65536) >> 16));
    }
}

W2V_DEFINE_WIDEST(w2v_dropout, drop, (float *kept, const float *values, size_t count, double rate, uint64_t seed), kept,
                  values, count, rate, seed)
