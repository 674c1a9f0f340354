#include "measurement.h"

#include <math.h>
#include <stdatomic.h>

#include "../simd/targets.h"

enum { BLOCK_ROWS = 1024 };

/* Outside this range, the squares of a row's values may have left the range of a float. */
static int is_ordinary(float square) { return (square > 1e-30f) & (square < 1e30f); }

static float measure_exactly(const float *row, const float *unit, size_t dims) {
    double product = 0, square = 0;
    for (size_t c = 0; c < dims; c++) product += unit ? (double)row[c] * unit[c] : 0, square += (double)row[c] * row[c];
    return (float)(unit && square ? product / sqrt(square) : sqrt(square));
}

static void measure_block(const w2v_measurement *job, size_t first, size_t count) {
    const float *const rows = job->rows + first * job->dims, *const unit = job->unit;
    float *const results = job->results + first, squares[BLOCK_ROWS];
    job->kernel->measure_rows(results, squares, rows, unit ? unit : rows, count, job->dims);
    int are_ordinary = 1;
    for (size_t i = 0; i < count; i++) {
        results[i] = unit ? results[i] / sqrtf(squares[i]) : sqrtf(squares[i]);
        are_ordinary &= is_ordinary(squares[i]);
    }
    for (size_t i = 0; !are_ordinary && i < count; i++)
        if (!is_ordinary(squares[i])) results[i] = measure_exactly(rows + i * job->dims, unit, job->dims);
}

static void measure(w2v_measurement *job) {
    for (size_t first; (first = atomic_fetch_add(&job->next_row, BLOCK_ROWS)) < job->count;)
        measure_block(job, first, job->count - first < BLOCK_ROWS ? job->count - first : BLOCK_ROWS);
}

W2V_DEFINE_WIDEST(w2v_measure, measure, (w2v_measurement *job), job)
