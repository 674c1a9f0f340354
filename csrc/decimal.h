/* Rows of float32 as decimal text, independent of the locale.
 *
 * Both routines handle the numbers that real vectors hold, exactly, in plain double arithmetic. They
 * decline the rest (NaN, 1e-40, thirty digits), which the caller then converts in a slower way.
 */
#pragma once

#include <stddef.h>

enum { W2V_MAX_DECIMAL_BYTES = 16 }; /* per number, with its space */

/* Reads exactly `count` numbers, each after spaces or tabs. Returns 0, or -1 to decline. */
int w2v_parse_floats(float *values, const char *text, size_t bytes, size_t count);

/* Writes a space and the shortest decimal that reads back the same, for each value, as NumPy does.
 * Returns the bytes written, or 0 to decline. */
size_t w2v_format_floats(char *text, const float *values, size_t count);
