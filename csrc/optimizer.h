/* Gradient steps on chosen rows of a matrix. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const int64_t *rows; /* (count): rows of the weights */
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

/* Writes the sum of the squares of the values, for clipping. */
void w2v_squared_norm(double *sum, const float *values, size_t count);

/* mean += share * (values - mean) */
void w2v_update_mean(float *mean, const float *values, size_t count, float share);

/* Adds a gradient whose rows may repeat to the `count` distinct `rows` and their `sums`, and returns the new count.
 * `places` remembers where each row of the weights is listed, and may start with any values. */
size_t w2v_merge_rows(int64_t *rows, float *sums, size_t count, uint64_t *places, const w2v_gradient *added);
