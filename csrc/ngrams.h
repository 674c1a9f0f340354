/* fastText's character n-grams: their buckets, and the vectors that are composed from them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t min_n, max_n; /* in code points */
    uint32_t buckets;    /* above 0 */
} w2v_ngram_rule;

uint32_t w2v_hash_ngram(const uint8_t *bytes, size_t size);

/* Counts the n-grams of a word in UTF-8, which has its brackets. Unless `buckets` is NULL, it gets the bucket of each. */
size_t w2v_hash_ngrams(uint32_t *buckets, const uint8_t *word, size_t size, w2v_ngram_rule rule);

/* Adds these rows of a matrix to `sum`. The matrix need not be aligned, as it may lie in a mapped file. */
void w2v_add_rows(float *sum, const uint8_t *matrix, size_t dims, const uint32_t *rows, size_t count);
