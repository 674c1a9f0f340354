#include "ngrams.h"

#include <string.h>

#include "prefetch.h"

static const uint32_t FNV_START = 2166136261u, FNV_PRIME = 16777619u;
enum { ROWS_AHEAD = 4 };

/* FNV-1a, but for the sign extension, on which every published model depends. */
static inline uint32_t hash_byte(uint32_t hash, uint8_t byte) { return (hash ^ (uint32_t)(int8_t)byte) * FNV_PRIME; }

static inline int continues_character(uint8_t byte) { return (byte & 0xC0) == 0x80; }

uint32_t w2v_hash_ngram(const uint8_t *bytes, size_t size) {
    uint32_t hash = FNV_START;
    for (size_t k = 0; k < size; k++) hash = hash_byte(hash, bytes[k]);
    return hash;
}

size_t w2v_hash_ngrams(uint32_t *buckets, const uint8_t *word, size_t size, w2v_ngram_rule rule) {
    size_t count = 0;
    for (size_t start = 0; start < size; start++) {
        if (continues_character(word[start])) continue;
        uint32_t hash = FNV_START;
        for (size_t end = start, n = 1; end < size && n <= rule.max_n; n++) {
            do hash = hash_byte(hash, word[end++]);
            while (end < size && continues_character(word[end]));
            const int is_lone_bracket = n == 1 && (start == 0 || end == size);
            if (n < rule.min_n || is_lone_bracket) continue;
            if (buckets) buckets[count] = hash % rule.buckets;
            count++;
        }
    }
    return count;
}

void w2v_add_rows(float *restrict sum, const uint8_t *restrict matrix, size_t dims, const uint32_t *rows, size_t count) {
    const size_t row_bytes = dims * sizeof(float);
    for (size_t k = 0; k < count; k++) {
        for (size_t at = 0; k + ROWS_AHEAD < count && at < w2v_bytes_to_prefetch(dims); at += W2V_CACHE_LINE)
            w2v_prefetch_to_read(matrix + rows[k + ROWS_AHEAD] * row_bytes + at);
        const uint8_t *row = matrix + rows[k] * row_bytes;
        for (size_t i = 0; i < dims; i++) {
            float value;
            memcpy(&value, row + i * sizeof value, sizeof value);
            sum[i] += value;
        }
    }
}
