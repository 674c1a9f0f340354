# The rows of word2vec's text and binary files, and the table of keys in our own files.

cdef extern from "decimal.h" nogil:
    enum: W2V_MAX_DECIMAL_BYTES
    int w2v_parse_floats(float *values, const char *text, size_t bytes, size_t count)
    size_t w2v_format_floats(char *text, const float *values, size_t count)


def parse_row(bytes line not None, float[::1] row not None):
    """Fill `row` from a line that is one word and then numbers. Return the word, or None to decline (csrc/decimal.h)."""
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


def split_records(bytes data not None, size_t row_bytes, size_t most):
    """A record is a key, a space and a row. Return the keys and joined rows of the whole ones, and the rest of `data`."""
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


cdef Py_ssize_t first_slot(bytes spelling, Py_ssize_t slots):
    """FNV-1a, with its high bits folded into the low ones. Saved files depend on it, and on the order of probing."""
    cdef uint64_t value = 0xCBF29CE484222325ULL
    cdef uint8_t byte
    for byte in spelling:
        value = (value ^ byte) * 0x100000001B3ULL
    return (value ^ value >> 32) % <uint64_t>slots


def pack_strings(strings):
    """Return the arguments of `StringTable`: all the UTF-8, where each string starts in it, and the slots."""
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
    """Distinct strings and their hash table. A mapped file is not verified, so every index is checked as it is used."""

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
        return decoded(<const char *>&self.text[self.starts[number]], size) if size else ""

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
