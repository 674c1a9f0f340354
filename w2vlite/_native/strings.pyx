"""A list of distinct strings and its hash table, in three arrays that can be mapped from a file.

Saved files hold these arrays, so the hash and the order of probing can never change.
"""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp

import numpy as np


cdef Py_ssize_t first_slot(bytes spelling, Py_ssize_t slots):
    """FNV-1a, with its high bits folded into the low ones."""
    cdef uint64_t value = 0xCBF29CE484222325ULL
    cdef uint8_t byte
    for byte in spelling:
        value = (value ^ byte) * 0x100000001B3ULL
    return (value ^ value >> 32) % <uint64_t>slots


def pack_strings(strings):
    """The arguments of `StringTable`: all the UTF-8, where each string starts in it, and the slots."""
    cdef list spellings = [string.encode("utf-8", "surrogatepass") for string in strings]
    cdef int64_t[::1] starts = np.zeros(len(spellings) + 1, np.int64)
    cdef int32_t[::1] slots = np.full(2 * len(spellings) + 1, -1, np.int32)
    cdef Py_ssize_t number, slot
    for number, spelling in enumerate(spellings):
        starts[number + 1] = starts[number] + len(spelling)
        slot = first_slot(spelling, slots.shape[0])
        while slots[slot] >= 0:
            slot = (slot + 1) % slots.shape[0]
        slots[slot] = number
    return np.frombuffer(b"".join(spellings), np.uint8), starts.base, slots.base


cdef class StringTable:
    """Reads what `pack_strings` made. A mapped file is not verified, so every index is checked as it is used."""

    cdef const uint8_t[::1] text
    cdef const int64_t[::1] starts
    cdef const int32_t[::1] slots

    def __cinit__(self, text not None, starts not None, slots not None):
        self.text, self.starts, self.slots = text, starts, slots
        if self.slots.shape[0] != 2 * self.starts.shape[0] - 1:
            raise ValueError("the table of keys is damaged")

    def __len__(self):
        return self.starts.shape[0] - 1

    def __getitem__(self, Py_ssize_t number):
        cdef Py_ssize_t size = self.size_of(number)
        return PyUnicode_DecodeUTF8(<const char *>&self.text[self.starts[number]], size, "surrogatepass") if size else ""

    def find(self, string not None):
        """The string's number, or -1."""
        cdef bytes spelling = str.encode(string, "utf-8", "surrogatepass")
        cdef Py_ssize_t _, number, size = len(spelling), slot = first_slot(spelling, self.slots.shape[0])
        for _ in range(self.slots.shape[0]):
            number = self.slots[slot]
            if number < 0:
                return -1
            if self.size_of(number) == size and not (size and memcmp(&self.text[self.starts[number]], <char *>spelling, size)):
                return number
            slot = (slot + 1) % self.slots.shape[0]
        raise ValueError("the table of keys is damaged")

    cdef Py_ssize_t size_of(self, Py_ssize_t number) except -1:
        if not 0 <= number < self.starts.shape[0] - 1:
            raise IndexError("there is no key of that number")
        if not 0 <= self.starts[number] <= self.starts[number + 1] <= self.text.shape[0]:
            raise ValueError("the table of keys is damaged")
        return self.starts[number + 1] - self.starts[number]
