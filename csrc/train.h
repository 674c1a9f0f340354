/* Trains on a unit of work: sub-samples it, forms windows, draws noise words, and hands blocks to a kernel. */
#ifndef W2V_TRAIN_H
#define W2V_TRAIN_H

#include "kernel.h"
#include "model.h"

typedef struct {
    const w2v_model *model;
    const w2v_kernel *kernel;
    const w2v_blas *blas;
    size_t longest_path;
    size_t hot_rows;       /* how many rows of each matrix a thread keeps to itself; at most `words` */
    size_t first_hot_node; /* words are hottest from row 0 on, and tree nodes just below the root */
    uint32_t merge_after;
    int compute_loss;
    const volatile int *stop; /* another thread sets this to end the call early */
} w2v_trainer;

typedef struct {
    int64_t trained_words;
    double loss;
} w2v_result;

size_t w2v_train_scratch_bytes(const w2v_trainer *trainer, size_t tokens, size_t sentences);

/* Threads may call this at once, each with its own scratch. */
w2v_result w2v_train(const w2v_trainer *trainer, const w2v_sentences *sentences, uint64_t seed, void *scratch);

#endif
