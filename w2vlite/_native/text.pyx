"""From text or Python tokens to ids."""

from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject
from libc.stdint cimport int32_t, int64_t, uint64_t

import os

import numpy as np


cdef extern from "Python.h":
    const char *PyUnicode_AsUTF8AndSize(object text, Py_ssize_t *size) except NULL

cdef extern from "words.h" nogil:
    ctypedef struct w2v_word_slot:
        pass
    ctypedef struct w2v_word_table:
        w2v_word_slot *slots
        size_t slot_count
        char *spellings
        size_t spelling_capacity, spelling_bytes, word_count
        uint64_t seed
    ctypedef struct w2v_tokens:
        int32_t *ids
        int64_t *line_ends
        size_t capacity, token_count, line_count
    int w2v_split_words(w2v_tokens *tokens, w2v_word_table *table, const char *text, size_t bytes)


cdef class WordSplitter:
    """Splits text as ``str.split`` does and numbers the words. For one thread at a time.

    Its memory is bounded: when the table is half full it forgets every word and numbers from 0 again.
    """

    cdef w2v_word_table table
    cdef unsigned char[::1] slots, spellings

    def __init__(self, int slot_bits=18):
        if not 2 <= slot_bits <= 24:
            raise ValueError(f"slot_bits must lie between 2 and 24, not {slot_bits}")
        self.table.slot_count = 1 << slot_bits
        self.table.seed = int.from_bytes(os.urandom(8), "little")

    cdef forget(self, size_t text_bytes):
        self.slots = np.zeros(self.table.slot_count * sizeof(w2v_word_slot), np.uint8)
        self.spellings = np.empty(self.table.slot_count * 6 + text_bytes + 1, np.uint8)
        self.table.slots = <w2v_word_slot *>&self.slots[0]
        self.table.spellings = <char *>&self.spellings[0]
        self.table.spelling_capacity = self.spellings.shape[0]
        self.table.spelling_bytes = self.table.word_count = 0

    def split(self, str text not None):
        """Return (ids, line ends, the id of the first new word, the new words)."""
        cdef Py_ssize_t size
        cdef const char *utf8 = PyUnicode_AsUTF8AndSize(text, &size)
        if size >= 1 << 30 or self.table.slot_count == 0:
            raise ValueError("the text is too long to split at once")
        if (2 * self.table.word_count >= self.table.slot_count
                or self.table.spelling_bytes + size >= self.table.spelling_capacity):
            self.forget(size)

        ids, line_ends = np.empty(len(text) // 2 + 2, np.int32), np.empty(len(text) // 2 + 2, np.int64)
        cdef int32_t[::1] id_view = ids
        cdef int64_t[::1] end_view = line_ends
        cdef w2v_tokens tokens = w2v_tokens(&id_view[0], &end_view[0], id_view.shape[0], 0, 0)
        cdef size_t first_new = self.table.word_count, known_bytes = self.table.spelling_bytes
        cdef int status
        with nogil:
            status = w2v_split_words(&tokens, &self.table, utf8, size)
        if status:
            self.forget(0)
            raise ValueError("the text has too many distinct words to split at once")
        new_words = self.table.spellings[known_bytes:self.table.spelling_bytes].decode("utf-8").split()
        return ids[:tokens.token_count], line_ends[:tokens.line_count], first_new, new_words


cdef inline int32_t number(object word, dict numbers, bint grow) except -2:
    cdef PyObject *found = PyDict_GetItemWithError(numbers, word)
    if found != NULL:
        return <object>found
    if not grow:
        return -1
    cdef Py_ssize_t new = len(numbers)
    numbers[word] = new
    return new


def number_words(list words not None, dict numbers not None, bint grow):
    """Look each word up. A missing one gets the next number if `grow`, and otherwise -1."""
    ids = np.empty(len(words), np.int32)
    cdef int32_t[::1] view = ids
    cdef Py_ssize_t k
    for k in range(view.shape[0]):
        view[k] = number(words[k], numbers, grow)
    return ids


def number_sentences(sentences, dict numbers not None, bint grow, Py_ssize_t enough):
    """Take token lists from an iterator until they hold `enough`; return (ids, sentence ends)."""
    cdef Py_ssize_t count = 0, k
    cdef list tokens, ends = []
    ids = np.empty(2 * enough, np.int32)
    cdef int32_t[::1] view = ids
    for tokens in sentences:
        if count + len(tokens) > view.shape[0]:
            view = ids = np.concatenate([ids[:count], np.empty(len(tokens), np.int32)])
        for k in range(len(tokens)):
            view[count + k] = number(tokens[k], numbers, grow)
        count += len(tokens)
        ends.append(count)
        if count + len(ends) >= enough:
            break
    return ids[:count], np.array(ends, np.int64)


def has_plain_tokens(list tokens not None):
    """Whether every token is a string or an integer, and so needs no closer look."""
    for token in tokens:
        if not (type(token) is str or type(token) is int or isinstance(token, (str, bytes, np.integer))):
            return False
    return True


def translate(int32_t[::1] ids not None, const int32_t[::1] table not None):
    """Replace each id with ``table[id]``, in place."""
    cdef Py_ssize_t k
    with nogil:
        for k in range(ids.shape[0]):
            ids[k] = table[ids[k]]


def tally(int64_t[::1] counts not None, const int32_t[::1] ids not None):
    """Add one to ``counts[id]`` for each id."""
    cdef Py_ssize_t k
    with nogil:
        for k in range(ids.shape[0]):
            counts[ids[k]] += 1
