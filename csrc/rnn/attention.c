#include "attention.h"

#include "../denormals.h"

void w2v_attend(float *contexts, const w2v_attention *a) {
    const size_t D = a->width;
    float *weights = a->weights;
    for (size_t s = 0; s < a->query_batch->count; s++) {
        const size_t m = w2v_length(a->query_batch, s), n = w2v_length(a->memory_batch, s);
        if (!m || !n) continue;
        const size_t at_queries = a->query_batch->starts[s] * D, at_memory = a->memory_batch->starts[s] * D;
        w2v_matmul(a->blas, weights, a->queries + at_queries, 'N', a->memory + at_memory, 'T', m, n, D);
        for (size_t i = 0; i < m; i++) a->kernel->softmax(weights + i * n, n);
        w2v_matmul(a->blas, contexts + at_queries, weights, 'N', a->memory + at_memory, 'N', m, D, n);
        weights += m * n;
    }
}

/* From the gradient of a softmax's results to that of its scores. */
static void through_softmax(float *restrict d, const float *weights, size_t count) {
    float mean = 0;
    for (size_t j = 0; j < count; j++) mean += weights[j] * d[j];
    for (size_t j = 0; j < count; j++) d[j] = weights[j] * (d[j] - mean);
}

void w2v_attend_backward(float *d_queries, float *d_memory, float *scratch, const float *d_contexts,
                         const w2v_attention *a) {
    const size_t D = a->width;
    const float *weights = a->weights;
    const unsigned mode = w2v_flush_denormals();
    for (size_t s = 0; s < a->query_batch->count; s++) {
        const size_t m = w2v_length(a->query_batch, s), n = w2v_length(a->memory_batch, s);
        if (!m || !n) continue;
        const size_t at_queries = a->query_batch->starts[s] * D, at_memory = a->memory_batch->starts[s] * D;
        w2v_matmul(a->blas, scratch, d_contexts + at_queries, 'N', a->memory + at_memory, 'T', m, n, D);
        for (size_t i = 0; i < m; i++) through_softmax(scratch + i * n, weights + i * n, n);
        w2v_matmul(a->blas, d_queries + at_queries, scratch, 'N', a->memory + at_memory, 'N', m, D, n);
        /* The memory is used twice: it is scored, and it is averaged. */
        w2v_matmul(a->blas, d_memory + at_memory, weights, 'T', d_contexts + at_queries, 'N', n, D, m);
        w2v_gemm(a->blas, d_memory + at_memory, D, 1, (w2v_operand){scratch, n, 'T'},
                 (w2v_operand){a->queries + at_queries, D, 'N'}, n, D, m);
        weights += m * n;
    }
    w2v_restore_denormals(mode);
}
