/* Counts which words stand near which, one row of the matrix at a time. A row's sums fit the cache, where a hash
 * table of all pairs would miss it at every step. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { W2V_UNKNOWN = -1, W2V_BOUNDARY = -2 };

typedef struct {
    const int32_t *text;    /* ids, with a boundary at both ends and between sentences */
    const uint32_t *places; /* word w stands at places[starts[w]] to places[starts[w + 1] - 1] */
    const int64_t *starts;
    const double *weights; /* of a neighbour at the distance 1, 2, ..., on the left and then on the right */
    size_t words, left, right;
    const volatile int *stop;
} w2v_neighbours;

/* Fills `places`, and `starts` (words + 2), which must come as zeros. */
void w2v_index_places(uint32_t *places, int64_t *starts, const int32_t *text, size_t length, size_t words);

size_t w2v_mark_count(size_t words);

/* Writes the rows from `first` to before `last` as sorted CSR, and returns their entries. A row has at most one for
 * each word and for each neighbour. `sums` (words) and `marks` are scratch, and come and go as zeros. */
size_t w2v_count_rows(int32_t *columns, double *values, int64_t *lengths, const w2v_neighbours *corpus, size_t first,
                      size_t last, double *sums, uint64_t *marks);
