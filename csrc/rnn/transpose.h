/* Transposing a matrix. The including file provides `vec`, LANES, INLINE and TARGET, and with several lanes SHUFFLE. */
#include "kernel.h"

#if LANES > 1
/* Lane k of the two rows that differ in one bit of their number, once that bit has changed places with the lane's. */
#define UPPER_LANE(k, bit) ((k) & (bit) ? LANES + ((k) ^ (bit)) : (k))
#define LOWER_LANE(k, bit) ((k) & (bit) ? LANES + (k) : ((k) ^ (bit)) % LANES)
#define EXCHANGE(rows, bit)                                                                             \
    EACH(i, LANES) if ((bit) < LANES && !(i & (bit))) {                                                 \
        const vec a = rows[i], b = rows[(i + (bit)) % LANES];                                           \
        rows[i] = SHUFFLE(a, b, UPPER_LANE, bit), rows[(i + (bit)) % LANES] = SHUFFLE(a, b, LOWER_LANE, bit); \
    }

INLINE void transpose_square(float *to, size_t to_stride, const float *from, size_t from_stride) {
    vec rows[LANES];
    EACH(i, LANES) rows[i] = load(from + i * from_stride);
    EXCHANGE(rows, 1) EXCHANGE(rows, 2) EXCHANGE(rows, 4) EXCHANGE(rows, 8)
    EACH(i, LANES) store(to + i * to_stride, rows[i]);
}
#else
INLINE void transpose_square(float *to, size_t to_stride, const float *from, size_t from_stride) {
    (void)to_stride, (void)from_stride;
    *to = *from;
}
#endif

static TARGET void transpose(float *to, size_t to_stride, const float *from, size_t from_stride, size_t rows,
                             size_t columns) {
    const size_t whole_rows = rows - rows % LANES, whole_columns = columns - columns % LANES;
    for (size_t i = 0; i < whole_rows; i += LANES)
        for (size_t j = 0; j < whole_columns; j += LANES)
            transpose_square(to + j * to_stride + i, to_stride, from + i * from_stride + j, from_stride);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = i < whole_rows ? whole_columns : 0; j < columns; j++)
            to[j * to_stride + i] = from[i * from_stride + j];
}
