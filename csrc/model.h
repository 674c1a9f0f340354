/* What a training routine knows of a model and a corpus. The binding has checked every index in them.
 * Tables have an entry for each id of the corpus, so a short corpus needs only short tables.
 * A factor scales the steps of one row, and a table of factors is NULL if all are 1. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* What an id in the corpus stands for. */
typedef struct {
    int32_t row;   /* -1 for a word outside the vocabulary */
    uint32_t keep; /* an occurrence survives sub-sampling unless this is below a 32-bit draw */
} w2v_lexeme;

/* The part of an array from `at` up to `end`. */
typedef struct {
    int64_t at, end;
} w2v_span;

/* What predicts a document's words: each tag alone, or the tags and the word's context, added up or side by side. */
enum { W2V_NO_DOCUMENTS, W2V_DBOW, W2V_DM, W2V_CONCATENATION };

typedef struct {
    size_t words, dims;
    float *vectors;       /* (words, dims) */
    const float *factors; /* (ids), for `vectors` */
    const w2v_lexeme *lexicon; /* (ids) */

    int skip_gram;
    int cbow_mean;    /* the input is the mean of the context, not its sum */
    int divide_error; /* each CBOW context word gets its share of the error, not all of it */
    int shrink_windows;
    uint32_t left, right; /* the window */

    size_t negative;      /* negative samples per target; 0 turns negative sampling off */
    float *noise_weights; /* (words, slots * dims) */
    const float *noise_factors;   /* (words) */
    const uint32_t *noise_bounds; /* (words): the running total of their weights, which ends above 0 */
    /* (2, words): that total scaled to end at 2^31; and the first word in each of `words` equal parts of that range */
    const uint32_t *noise_table;

    float *tree_weights;        /* (words, slots * dims); NULL turns the hierarchical softmax off */
    const float *tree_factors;  /* (words) */
    const int64_t *path_starts; /* (ids + 1), into the next two */
    const uint32_t *path_nodes;
    const uint8_t *path_bits;

    size_t buckets, hot_ngram_count;
    float *ngram_vectors;        /* (buckets, dims); NULL if a word is only its row of `vectors` */
    const int64_t *ngram_starts; /* (ids + 1), into the next two */
    const uint32_t *ngrams;      /* a bucket, or `buckets` plus a place in `hot_ngrams` */
    const float *ngram_factors;
    const uint32_t *hot_ngrams;  /* the buckets of which each thread trains its own copies */

    int documents; /* with W2V_DBOW, `skip_gram` trains the words too */
    size_t tags;
    float *tag_vectors;         /* (tags, dims) */
    size_t tag_slots, null_row; /* of a joined input; the row of `vectors` for slots outside the document */
    float null_factor;
} w2v_model;

enum { W2V_VECTORS, W2V_NOISE_WEIGHTS, W2V_TREE_WEIGHTS, W2V_NGRAM_VECTORS, W2V_TAG_VECTORS, W2V_MATRICES };

static inline float *w2v_matrix(const w2v_model *model, size_t number) {
    return (float *const[]){model->vectors, model->noise_weights, model->tree_weights, model->ngram_vectors,
                            model->tag_vectors}[number];
}

static inline size_t w2v_height(const w2v_model *model, size_t number) {
    return number == W2V_NGRAM_VECTORS ? model->buckets : number == W2V_TAG_VECTORS ? model->tags : model->words;
}

/* How many vectors an input has side by side: the tags, and then the context in the order of the text. */
static inline size_t w2v_slots(const w2v_model *model) {
    return model->documents == W2V_CONCATENATION ? model->tag_slots + model->left + model->right : 1;
}

static inline size_t w2v_width(const w2v_model *model, size_t number) {
    return model->dims * (number == W2V_NOISE_WEIGHTS || number == W2V_TREE_WEIGHTS ? w2v_slots(model) : 1);
}

typedef struct {
    const int32_t *ids;
    const int64_t *ends; /* (count): where each sentence ends in `ids` */
    const float *rates;  /* (count) */
    size_t count;

    const w2v_span *tag_spans; /* (count): where each one's tags are in `tags`; only for a model of documents */
    const int32_t *tags;       /* rows of `tag_vectors` */
    const float *tag_factors;  /* for each entry of `tags`; never NULL */
} w2v_sentences;
