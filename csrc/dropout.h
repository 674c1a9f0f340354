#pragma once

#include <stddef.h>
#include <stdint.h>

/* Copies values, with a share `rate` (below 1) of them zeroed and the others scaled up to keep the mean.
 * The seed alone decides which, so the same call on a gradient is the backward pass. */
void w2v_dropout(float *kept, const float *values, size_t count, double rate, uint64_t seed);
