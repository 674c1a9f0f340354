/* The arithmetic of word2vec, as a table of routines with one implementation per instruction set.
 *
 * A block is m input rows X and n output rows O, each of `dims` floats. One step of gradient ascent
 * on the log-likelihood of the labels is
 *
 *     G = rate * (labels - sigmoid(X O'))      errors += scales * G O      O += G' X
 *
 * Skip-gram passes context rows as both inputs and errors. CBOW passes their mean as the one input, whose
 * error then goes to each of them. A row may occur more than once, and then receives every one of its updates.
 *
 * Each stage of a block waits on the one before, which leaves a core mostly idle. So a step takes a few
 * unrelated blocks through each stage together: a tile scores them all, and then updates them all.
 */
#ifndef W2V_KERNEL_H
#define W2V_KERNEL_H

#include <stddef.h>

#include "blas.h"
#include "sigmoid.h"

enum {
    /* Six inputs and their errors fill AVX2's registers. Taller blocks also learn worse, since an
     * output row then takes many steps at once from the same stale score. */
    W2V_MAX_INPUTS = 6,
    W2V_MAX_OUTPUTS = 48,
    W2V_MAX_BLOCKS = 4,
    W2V_LABEL_SLACK = 32,
};

typedef struct {
    float *const *inputs;  /* (m) */
    float *const *errors;  /* (error_count): one for each input, or any number for a single input */
    const float *scales;   /* (error_count) */
    float *const *outputs; /* (n) */
    const float *labels;   /* (n): 1 or 0; readable for W2V_LABEL_SLACK more */
    size_t m, n, error_count;
    float rate;
} w2v_block;

typedef struct {
    w2v_block *blocks[W2V_MAX_BLOCKS];
    size_t count, dims;
    double *loss;         /* gains the blocks' negative log-likelihood, unless NULL */
    const w2v_blas *blas; /* for the BLAS kernel, as is... */
    float *scratch;       /* ...this room for w2v_step_scratch(dims) floats */
} w2v_step;

static inline size_t w2v_step_scratch(size_t dims) { return 2 * (W2V_MAX_INPUTS + W2V_MAX_OUTPUTS) * dims; }

typedef struct {
    const char *name;
    size_t min_dims;
    void (*step)(const w2v_step *step);
    /* sum = scale * (rows[0] + ... + rows[count - 1]) */
    void (*sum_rows)(float *sum, float *const *rows, float scale, size_t count, size_t dims);
    /* Adds what `own` has learned since it equalled `base` to `shared`, then sets all three alike. */
    void (*merge_row)(float *shared, float *own, float *base, size_t dims);
} w2v_kernel;

/* The share of a thread's change d to keep, given the change o that other threads made meanwhile.
 * Threads that start from the same row tend to correct the same error, and the sum of eight such
 * corrections diverges. So the part of d that o has already made is left out, but only if they lie
 * within 45 degrees. With many threads o dwarfs d, and a chance overlap would cancel half of all
 * changes: always the half that follows the row's drift, which costs similarity scores up to 0.08. */
static inline float w2v_merge_share(float d_dot_o, float d_dot_d, float o_dot_o) {
    if (d_dot_o <= 0 || 2 * d_dot_o * d_dot_o < d_dot_d * o_dot_o) return 1;
    return d_dot_o >= d_dot_d ? 0 : 1 - d_dot_o / d_dot_d;
}

/* The kernels that this processor can run, fastest first; NULL past the last, which is "blas". */
const w2v_kernel *w2v_available_kernel(size_t index);

#endif
