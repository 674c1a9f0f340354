/* Trains on sentences: sub-samples them and cuts them into runs (run.h, documents.h). For each run, it gathers the
 * inputs (inputs.h, subwords.h), trains them on their targets (band.h, negative_sampling.h, tree.h), and scatters the
 * errors to the inputs' rows. rows.h says where a thread keeps a row, and step.h changes it. */
#pragma once

#include "../kernel/kernel.h"
#include "../model.h"
#include "replica.h"

enum { W2V_MAX_GROUP = 22 }; /* a third of a run; larger groups lose accuracy */

typedef struct {
    const w2v_model *model;
    const w2v_kernel *kernel;
    const w2v_blas *blas;
    size_t hot_rows, hot_nodes; /* how many words' rows, and tree nodes, a thread keeps to itself; at most `words` */
    size_t first_hot_node;      /* words are hottest from row 0 on, and tree nodes just below the root */
    size_t near_rows;           /* so many words' rows stay in the thread's cache, and are not prefetched */
    uint32_t merge_after;       /* runs */
    size_t cached_words;        /* see subwords.h; 0 unless the model has n-grams */
    size_t group_size;          /* how many inputs share negative samples: from 1 to W2V_MAX_GROUP */
    float sample_weight;        /* in skip-gram, how many of word2vec's negative samples one of ours stands for */
    int compute_loss;
    uint8_t *touched[W2V_MATRICES]; /* (rows): each is NULL, or gets a 1 for each row that training uses */
    const volatile int *stop; /* another thread sets this to end the call early */
} w2v_trainer;

typedef struct {
    int64_t trained_words;
    double loss;
} w2v_result;

size_t w2v_train_scratch_bytes(const w2v_trainer *trainer, size_t ids, size_t sentences);

/* Trains the model, or else starts `replica` afresh and trains that. Threads may call this at once, each with its own
 * scratch. There must be fewer than 2^30 ids. */
w2v_result w2v_train(const w2v_trainer *trainer, w2v_replica *replica, const w2v_sentences *sentences, uint64_t seed,
                     void *scratch);
