/* What replicas on several machines did to a matrix, as lists of the rows that changed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "merge.h"

/* A row's change is `dims` small integers, and then the exponent field of the power of two that they are multiples of.
 * That is a quarter of the traffic of floats, and the rounding, about 1% of the change, is far below its noise. */
typedef struct {
    int32_t *rows;  /* rising */
    int8_t *values; /* (count, dims + 1) */
    size_t count;
} w2v_changes;

/* The same rows of the agreed weights, and of the copy that is being trained. */
typedef struct {
    float *agreed, *trained;
    uint8_t *touched;
    size_t rows, dims;
} w2v_stripe;

/* Ends a slice: found = trained - agreed, for the touched rows, whose marks it clears and for which `found` has room.
 * Unless the copy `keeps` its changes, those rows become the agreed ones again. `scratch` has room for a row. */
void w2v_take_changes(w2v_stripe stripe, w2v_changes *found, int keeps, float *scratch);

/* Puts the merged changes, which have every row of `kept`, in the place of those:
 *
 *     agreed += merged
 *     trained += merged - kept
 *
 * An untouched row has learned nothing since, and becomes exactly the agreed one. */
void w2v_apply_changes(w2v_stripe stripe, w2v_changes merged, w2v_changes kept);

/* Merges the replicas' changes, and uses up `parts`. `out` has room for all their rows, and `scratch` for two rows.
 * It stops at a change that is not finite. */
void w2v_merge_changes(int *is_finite, w2v_changes *out, w2v_changes *parts, size_t replicas, w2v_merge_rule rule,
                       size_t dims, float *scratch);
