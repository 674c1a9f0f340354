"""Rows of float32 to and from decimal text. Both functions may decline; see csrc/decimal.h."""

from cpython.bytes cimport PyBytes_FromStringAndSize

cdef extern from "decimal.h" nogil:
    enum: W2V_MAX_DECIMAL_BYTES
    int w2v_parse_floats(float *values, const char *text, size_t bytes, size_t count)
    size_t w2v_format_floats(char *text, const float *values, size_t count)


def parse_row(bytes line not None, float[::1] row not None):
    """Fill `row` from a line that is one word and then numbers. Return the word, or None to decline."""
    cdef const char *text = line
    cdef Py_ssize_t size = len(line), key_end = 0
    while key_end < size and text[key_end] not in b" \t\r\v\f":
        key_end += 1
    if key_end + 1 < size and text[key_end + 1] in b" \t\r\v\f":  # some of that may belong to the word
        return None
    if key_end == 0 or w2v_parse_floats(&row[0], text + key_end, size - key_end, row.shape[0]):
        return None
    return line[:key_end]


def format_row(const float[::1] row not None):
    """Return each value after a space, or None to decline."""
    cdef bytes text = PyBytes_FromStringAndSize(NULL, row.shape[0] * W2V_MAX_DECIMAL_BYTES)
    cdef size_t size = w2v_format_floats(text, &row[0], row.shape[0])
    return text[:size] if size else None
