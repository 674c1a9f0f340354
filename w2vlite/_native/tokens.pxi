# Tokenizing. What Unicode says of a character always comes from Python.

from cpython.unicode cimport (
    PyUnicode_4BYTE_KIND, PyUnicode_DATA, PyUnicode_FromKindAndData, PyUnicode_GetLength, PyUnicode_KIND,
    PyUnicode_Substring,
)
from cpython.ref cimport Py_INCREF, Py_XDECREF
from cpython.mem cimport PyMem_RawFree, PyMem_RawRealloc

import unicodedata

cdef extern from "spacing.h" nogil:
    enum: W2V_CODE_POINTS, W2V_MOST_GROWTH, W2V_UNDESCRIBED, W2V_HARD, W2V_APART, W2V_ORDERED_MARK, W2V_MARK, W2V_LETTER
    ctypedef struct w2v_character:
        char bytes[6]
        uint8_t size, kind
    size_t w2v_space_tokens(char *out, size_t *written, const char *text, size_t bytes, const w2v_character *characters)
    bint w2v_ends_stretch(char byte)

cdef enum:
    RECENT_BITS = 16
    WORTH_RELEASING = 4096  # bytes. Getting the GIL back can take as long as rewriting fewer does.

cdef struct RecentWord:
    uint64_t high, low  # its characters, one in each byte
    PyObject *word

cdef RecentWord recent_words[1 << RECENT_BITS]
cdef uint8_t is_mark[W2V_CODE_POINTS]  # 0 until it is known, and then 1 for no and 2 for yes
cdef bint is_latin_letter[256]


cdef inline bint is_letter(Py_UCS4 character) noexcept:
    """This is what `re` matches with ``[^\\W\\d]``."""
    return character == "_" or (character.isalnum() and not character.isdecimal())


for _code in range(256):
    is_latin_letter[_code] = is_letter(_code)


cdef inline str decoded(const char *start, Py_ssize_t size):
    return PyUnicode_DecodeUTF8(start, size, "surrogatepass")


cdef struct Buffer:
    char *data
    size_t capacity


cdef inline char *room_for(Buffer *buffer, size_t size) except NULL nogil:
    """Let the buffer hold at least so many bytes. It keeps its content, and leaves the new pages untouched."""
    cdef void *larger
    if size >= buffer.capacity:
        larger = PyMem_RawRealloc(buffer.data, 2 * size + 256)
        if larger == NULL:
            with gil:
                raise MemoryError()
        buffer.data, buffer.capacity = <char *>larger, 2 * size + 256
    return buffer.data


ctypedef fused code_unit:
    uint8_t
    uint16_t
    uint32_t


cdef inline short_word(text, Py_ssize_t start, Py_ssize_t end, uint64_t high, uint64_t low):
    """Return a slice. Equal words mostly come as one object, which saves memory and the time to hash them."""
    cdef RecentWord *recent = &recent_words[(low + 31 * high) * 0x9E3779B97F4A7C15ULL >> 64 - RECENT_BITS]
    if (recent.low ^ low) | (recent.high ^ high):
        word = PyUnicode_Substring(text, start, end)
        Py_INCREF(word)
        Py_XDECREF(recent.word)
        recent[0] = RecentWord(high, low, <PyObject *>word)
    return <object>recent.word


cdef list runs_in(text, const code_unit *units, Py_ssize_t size, double shortest, double longest, bint skips_underscored):
    cdef Py_ssize_t start, at = 0
    cdef uint64_t high, low, all_bits
    cdef list words = []
    while at < size:
        start, high, low, all_bits = at, 0, 0, 0
        while at < size and (is_latin_letter[units[at]] if units[at] < 256 else is_letter(units[at])):
            high, low, all_bits = high << 8 | low >> 56, low << 8 | units[at], all_bits | units[at]
            at += 1
        if at > start and shortest <= at - start <= longest and not (skips_underscored and units[start] == ord("_")):
            if all_bits < 256 and at - start <= 16:
                words.append(short_word(text, start, at, high, low))
            else:
                words.append(PyUnicode_Substring(text, start, at))
        at += 1
    return words


def letter_runs(text, double shortest, double longest, bint skips_underscored):
    """Return each run of letters and underscores of such a length, perhaps without those that start with "_"."""
    if not isinstance(text, str):
        raise TypeError(f"expected a string, not {type(text).__name__}")
    cdef Py_ssize_t size = PyUnicode_GetLength(text)
    if PyUnicode_KIND(text) == 1:
        return runs_in(text, <uint8_t *>PyUnicode_DATA(text), size, shortest, longest, skips_underscored)
    if PyUnicode_KIND(text) == 2:
        return runs_in(text, <uint16_t *>PyUnicode_DATA(text), size, shortest, longest, skips_underscored)
    return runs_in(text, <uint32_t *>PyUnicode_DATA(text), size, shortest, longest, skips_underscored)


def without_marks(str text not None):
    """Return the text without the characters of the category Mn."""
    cdef bytearray room = bytearray(4 * len(text) + 4)
    cdef Py_UCS4 *kept = <Py_UCS4 *><char *>room
    cdef Py_UCS4 character
    cdef Py_ssize_t count = 0
    for character in text:
        if not is_mark[<uint32_t>character]:
            is_mark[<uint32_t>character] = 1 + (unicodedata.category(character) == "Mn")
        kept[count] = character
        count += is_mark[<uint32_t>character] == 1
    return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, kept, count)


cdef class Spacer:
    """Returns a text in UTF-8, with white space between its tokens. Its line feeds stay.

    `describe` gives a character's kind and what takes its place; see csrc/spacing.h. `split` gives the tokens of
    a stretch that C cannot do.
    """

    HARD, APART, ORDERED_MARK, MARK, LETTER = W2V_HARD, W2V_APART, W2V_ORDERED_MARK, W2V_MARK, W2V_LETTER

    cdef w2v_character *characters
    cdef unsigned char[::1] memory
    cdef object describe, split

    def __cinit__(self, describe, split):
        self.memory = own_pages(W2V_CODE_POINTS * sizeof(w2v_character), W2V_CODE_POINTS * sizeof(w2v_character))
        self.characters, self.describe, self.split = <w2v_character *>&self.memory[0], describe, split
        for code in range(128):
            self.learn(code)

    cdef learn(self, Py_UCS4 character):
        kind, replacement = self.describe(character)
        cdef bytes utf8 = replacement.encode("utf-8", "surrogatepass")
        cdef w2v_character entry
        if len(utf8) > min(W2V_MOST_GROWTH * len(str(character).encode("utf-8", "surrogatepass")), sizeof(entry.bytes)):
            raise ValueError(f"{replacement!r} is too long to take the place of a character")
        memcpy(entry.bytes, <char *>utf8, len(utf8))
        entry.size, entry.kind = len(utf8), kind
        memcpy(&self.characters[<uint32_t>character], &entry, sizeof(entry))  # one store, as threads may be reading

    def __call__(self, text):
        cdef bytes utf8 = str.encode(text, "utf-8", "surrogatepass")
        cdef const char *start = utf8
        cdef size_t written, end, left = len(utf8), read = left
        cdef bytes room = PyBytes_FromStringAndSize(NULL, W2V_MOST_GROWTH * left + 8)
        cdef char *out = room
        cdef Py_UCS4 character
        cdef list parts = []
        while left:
            if read >= WORTH_RELEASING:
                with nogil:
                    read = w2v_space_tokens(out, &written, start, left, self.characters)
            else:
                read = w2v_space_tokens(out, &written, start, left, self.characters)
            parts.append(out[:written])
            end = read
            while end < left and not w2v_ends_stretch(start[end]):
                end += 1
            if stretch := decoded(start + read, end - read):
                for character in stretch:
                    if self.characters[<uint32_t>character].kind == W2V_UNDESCRIBED:
                        self.learn(character)
                parts.append(" ".join(self.split(stretch)).encode("utf-8", "surrogatepass"))
            start, left = start + end, left - end
        return b"".join(parts)
