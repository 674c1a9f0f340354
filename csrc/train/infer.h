/* Doc2Vec's inference: trains a fresh tag on a document, and writes to no weight of the model. */
#pragma once

#include "../kernel/kernel.h"
#include "../model.h"

typedef struct {
    const w2v_model *model;
    const w2v_kernel *kernel;
    const w2v_blas *blas;
    uint64_t epochs;
    double first_rate, last_rate;
    const volatile int *stop; /* another thread sets this to end the call early */
} w2v_inference;

size_t w2v_infer_scratch_bytes(const w2v_model *model, size_t ids);

/* Writes `vector` (dims), whose steps `factor` scales. A document has fewer than 2^30 tokens. */
void w2v_infer(const w2v_inference *inference, float *vector, const int32_t *ids, size_t count, float factor,
               uint64_t seed, void *scratch);
