/* What a training routine knows of a model and a corpus. The binding has checked every index in them.
 * Tables have an entry for each id of the corpus, so a short corpus needs only short tables. */
#ifndef W2V_MODEL_H
#define W2V_MODEL_H

#include <stddef.h>
#include <stdint.h>

#include "alias.h"

/* What an id in the corpus stands for. */
typedef struct {
    int32_t row;   /* -1 for a word outside the vocabulary */
    uint32_t keep; /* an occurrence survives sub-sampling unless this is below a 32-bit draw */
} w2v_lexeme;

typedef struct {
    size_t words, dims;
    float *vectors;     /* (words, dims) */
    const float *locks; /* (ids): scales the updates of `vectors`; NULL for all ones */
    const w2v_lexeme *lexicon; /* (ids) */

    int skip_gram;
    int cbow_mean;    /* the input is the mean of the context, not its sum */
    int divide_error; /* each CBOW context word gets its share of the error, not all of it */
    int shrink_windows;
    uint32_t left, right; /* the window */

    size_t negative;      /* noise words per target; 0 turns negative sampling off */
    float *noise_weights; /* (words, dims) */
    const w2v_alias *noise_table; /* (words): for drawing them */
    const uint32_t *noise_bounds; /* (words): the same distribution as a running total, which ends above 0 */

    float *tree_weights;        /* (words, dims); NULL turns the hierarchical softmax off */
    const int64_t *path_starts; /* (ids + 1), into the next two */
    const uint32_t *path_nodes;
    const uint8_t *path_bits;

    size_t buckets, hot_ngram_count;
    float *ngram_vectors;        /* (buckets, dims); NULL if a word is only its row of `vectors` */
    const int64_t *ngram_starts; /* (ids + 1), into the next two */
    const uint32_t *ngrams;      /* a bucket, or `buckets` plus a place in `hot_ngrams` */
    const float *ngram_locks;    /* NULL for all ones */
    const uint32_t *hot_ngrams;  /* the buckets of which each thread trains its own copies */
} w2v_model;

enum { W2V_VECTORS, W2V_NOISE_WEIGHTS, W2V_TREE_WEIGHTS, W2V_NGRAM_VECTORS, W2V_MATRICES };

static inline float *w2v_matrix(const w2v_model *model, size_t number) {
    return (float *const[]){model->vectors, model->noise_weights, model->tree_weights, model->ngram_vectors}[number];
}

static inline size_t w2v_height(const w2v_model *model, size_t number) {
    return number == W2V_NGRAM_VECTORS ? model->buckets : model->words;
}

typedef struct {
    const int32_t *ids;
    const int64_t *ends; /* (count): where each sentence ends in `ids` */
    const float *rates;  /* (count) */
    size_t count;
    int64_t start; /* where the first one starts */
} w2v_sentences;

#endif
