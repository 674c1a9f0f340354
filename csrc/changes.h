/* What replicas did to a matrix, as the rows that changed. Each routine is one pass over memory. */
#ifndef W2V_CHANGES_H
#define W2V_CHANGES_H

#include <stddef.h>
#include <stdint.h>

/* The upper half of a float. That halves the traffic, and its rounding is far below the noise of the steps. */
typedef uint16_t w2v_bfloat;

typedef struct {
    int32_t *rows;    /* rising */
    w2v_bfloat *sums; /* (count, dims): the sum of the replicas' changes */
    double *squares;  /* the sum of their squared norms */
    size_t count;
} w2v_changes;

/* Lists `trained` - `base`, and returns the count. `out` has room for all `words`. */
size_t w2v_find_changes(w2v_changes out, const float *trained, const float *base, size_t words, size_t dims);

/* Returns the count. `out` has room for the rows of both. */
size_t w2v_add_changes(w2v_changes out, w2v_changes first, w2v_changes second, size_t dims);

/* out = base + sum * min(1, max(boldness * squares, safe_norm^2) / |sum|^2) */
void w2v_apply_changes(float *out, const float *base, w2v_changes changes, double boldness, double safe_norm,
                       size_t words, size_t dims);

#endif
