/* Gradient steps on chosen rows of a matrix. A layer whose weights all change is one long row. */
#ifndef W2V_OPTIMIZER_H
#define W2V_OPTIMIZER_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const int64_t *rows; /* (count): distinct rows of the weights */
    const float *values; /* (count, width) */
    size_t count, width;
    float scale; /* multiplies the values, for clipping */
} w2v_gradient;

/* velocity = momentum * velocity + gradient; weights -= rate * velocity */
void w2v_sgd(float *weights, float *velocity, const w2v_gradient *gradient, float rate, float momentum);

typedef struct {
    double rate, beta1, beta2, epsilon;
    uint64_t step; /* from 1 */
} w2v_adam_settings;

/* Kingma and Ba's Adam. `means` and `squares` are the running moments, shaped like the weights. */
void w2v_adam(float *weights, float *means, float *squares, const w2v_gradient *gradient, w2v_adam_settings settings);

/* sums[places[i]] += values[i], for `count` rows of `width`. */
void w2v_add_rows(float *sums, const int64_t *places, const float *values, size_t count, size_t width);

#endif
