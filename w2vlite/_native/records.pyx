"""The records of a binary word2vec file: a key, a space, and a row of a fixed size."""

from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.string cimport memchr, memcpy


def split_records(bytes data not None, size_t row_bytes, size_t most):
    """Return the keys and the joined rows of the whole records in `data`, and what is left of it."""
    cdef const char *text = data
    cdef const char *space
    cdef size_t size = len(data), position = 0, count = 0
    cdef bytes rows = PyBytes_FromStringAndSize(NULL, size)
    cdef list keys = []
    while count < most:
        space = <const char *>memchr(text + position, ord(" "), size - position)
        if space == NULL or <size_t>(text + size - space - 1) < row_bytes:
            break
        while text[position] == ord("\n"):  # the C tool ends each row with a line feed
            position += 1
        keys.append(text[position : space - text])
        memcpy(<char *>rows + count * row_bytes, space + 1, row_bytes)
        position, count = space + 1 - text + row_bytes, count + 1
    return keys, memoryview(rows)[: count * row_bytes], data[position:]
