#include "optimizer.h"

#include <math.h>
#include <string.h>

#include "denormals.h"
#include "prefetch.h"
#include "simd/targets.h"
#include "squares.h"

void w2v_sgd(float *restrict weights, float *restrict velocity, const w2v_gradient *gradient, float rate,
             float momentum) {
    const w2v_gradient g = *gradient;
    const unsigned mode = w2v_flush_denormals();
    for (size_t i = 0; i < g.count; i++)
        for (size_t j = 0, at = g.rows[i] * g.width; j < g.width; j++, at++) {
            velocity[at] = momentum * velocity[at] + g.scale * g.values[i * g.width + j];
            weights[at] -= rate * velocity[at];
        }
    w2v_restore_denormals(mode);
}

static void adam(float *restrict weights, float *restrict means, float *restrict squares, const w2v_gradient *gradient,
                 w2v_adam_settings s) {
    const w2v_gradient g = *gradient;
    /* The moments start at 0. Their corrections for that are folded into the rate and epsilon. */
    const double root = sqrt(1 - pow(s.beta2, (double)s.step));
    const float rate = (float)(s.rate * root / (1 - pow(s.beta1, (double)s.step))), epsilon = (float)(s.epsilon * root);
    const float mean_share = (float)(1 - s.beta1), square_share = (float)(1 - s.beta2);
    const unsigned mode = w2v_flush_denormals();
    for (size_t i = 0; i < g.count; i++) {
        const size_t next = g.rows[i + 2 < g.count ? i + 2 : i];
        if (next != (size_t)g.rows[i] + 2) /* an embedding's rows are scattered */
            for (size_t k = 0; k < 3; k++)
                w2v_prefetch_row((float *[]){weights, means, squares}[k] + next * g.width, g.width);
        for (size_t j = 0, at = g.rows[i] * g.width; j < g.width; j++, at++) {
            const float value = g.scale * g.values[i * g.width + j];
            means[at] += mean_share * (value - means[at]);
            squares[at] += square_share * (value * value - squares[at]);
            weights[at] -= rate * means[at] / (sqrtf(squares[at]) + epsilon);
        }
    }
    w2v_restore_denormals(mode);
}

W2V_DEFINE_WIDEST(w2v_adam, adam,
                  (float *weights, float *means, float *squares, const w2v_gradient *gradient, w2v_adam_settings s),
                  weights, means, squares, gradient, s)

static void sum_squares(double *sum, const float *values, size_t count) { *sum = w2v_sum_squares(values, count); }

W2V_DEFINE_WIDEST(w2v_squared_norm, sum_squares, (double *sum, const float *values, size_t count), sum, values, count)

void w2v_update_mean(float *restrict mean, const float *restrict values, size_t count, float share) {
    for (size_t i = 0; i < count; i++) mean[i] += share * (values[i] - mean[i]);
}

size_t w2v_merge_rows(int64_t *rows, float *restrict sums, size_t count, uint64_t *places, const w2v_gradient *added) {
    const w2v_gradient g = *added;
    for (size_t i = 0; i < g.count; i++) {
        uint64_t place = places[g.rows[i]];
        if (place >= count || rows[place] != g.rows[i]) {
            place = places[g.rows[i]] = count++;
            rows[place] = g.rows[i];
            memset(sums + place * g.width, 0, g.width * sizeof *sums);
        }
        for (size_t j = 0; j < g.width; j++) sums[place * g.width + j] += g.values[i * g.width + j];
    }
    return count;
}
