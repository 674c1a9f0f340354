/* The cosines of an exact search. Each row's length is taken in the same pass, so that none has to be kept. */
#pragma once

#include "kernel.h"

typedef struct {
    const w2v_kernel *kernel;
    const float *rows; /* count by dims */
    const float *unit; /* or NULL, to get the rows' lengths in place of cosines */
    float *results;    /* one for each row; a row of zeros has the cosine 0 */
    size_t count, dims;
    _Atomic size_t next_row; /* 0 at first */
} w2v_measurement;

/* Measures the next block of rows until none is left. Several threads may share one job. */
void w2v_measure(w2v_measurement *job);
