"""Corpora and files: tokenizing, phrases, random walks, numbering words, counting neighbours, and reading rows."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.dict cimport PyDict_GetItemWithError
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DecodeUTF8

import os

include "common.pxi"
include "cooccurrence.pxi"
include "files.pxi"
include "tokens.pxi"
include "counts.pxi"
include "phrases.pxi"
include "walks.pxi"

cdef extern from "prefetch.h" nogil:
    void w2v_prefetch_to_read(const void *address)

cdef extern from "random.h" nogil:
    uint64_t w2v_mix(uint64_t x)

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
    size_t w2v_pack_words(w2v_tokens *tokens, char *out, const char *text, size_t bytes)


def pack_words(bytes text not None):
    """Split UTF-8 as ``str.split`` does. Return the words without spaces between them, their sizes, and line ends."""
    cdef Py_ssize_t size = len(text)
    if size >= 2**31:
        raise ValueError("a piece of text must be shorter than 2 GB")
    cdef char[::1] packed = np.empty(size + 8, np.int8)
    cdef int32_t[::1] sizes = np.empty(size + 1, np.int32)
    cdef int64_t[::1] line_ends = np.empty(size + 1, np.int64)
    cdef w2v_tokens tokens = w2v_tokens(&sizes[0], &line_ends[0], size + 1, 0, 0)
    cdef const char *utf8 = text
    with nogil:
        size = w2v_pack_words(&tokens, &packed[0], utf8, size)
    return (&packed[0])[:size], sizes.base[:tokens.token_count].copy(), line_ends.base[:tokens.line_count].copy()


cdef class WordSplitter:
    """Splits text as ``str.split`` does and numbers the words. For one thread at a time.

    To bound its memory, it forgets every word and numbers from 0 again once it has `most_words`, or the bytes of so many.
    """

    cdef w2v_word_table table
    cdef unsigned char[::1] slots, spellings
    cdef size_t most_words

    def __cinit__(self, size_t most_words=2**40):
        self.most_words, self.table.seed = most_words, int.from_bytes(os.urandom(8), "little")
        self.start_over(16, 0)

    def __len__(self):
        return self.table.word_count

    def words(self, const int64_t[::1] ids not None):
        """Return the words that have these ids, and all words in UTF-8."""
        cdef bytes spellings = self.table.spellings[:self.table.spelling_bytes]
        cdef const char *text = spellings
        cdef uint32_t[::1] starts = np.zeros(len(self) + 1, np.uint32)
        cdef Py_ssize_t k, size = len(spellings)
        for k in range(starts.shape[0] - 1):
            starts[k + 1] = <const char *>memchr(text + starts[k], ord(" "), size - starts[k]) + 1 - text
        return [decoded(text + starts[ids[k]], starts[ids[k] + 1] - 1 - starts[ids[k]]) for k in range(len(ids))], spellings

    cdef start_over(self, size_t slot_count, size_t spelling_bytes):
        if slot_count > 2**31 or spelling_bytes >= 2**32:
            raise MemoryError("the text has too many distinct words to count")
        # The allocator would keep a thread's outgrown tables.
        cdef unsigned char[::1] slots = own_pages(slot_count * sizeof(w2v_word_slot))
        self.spellings, self.slots = own_pages(spelling_bytes + 1), slots
        self.table.slots, self.table.slot_count = <w2v_word_slot *>&self.slots[0], slot_count
        self.table.spellings, self.table.spelling_capacity = <char *>&self.spellings[0], spelling_bytes
        self.table.spelling_bytes = self.table.word_count = 0

    cdef grow(self, size_t slot_count, size_t more_bytes):
        """Make a larger table. The known words are split again, which gives them the same ids."""
        cdef unsigned char[::1] known = self.spellings
        cdef size_t size = self.table.spelling_bytes, count = self.table.word_count
        self.start_over(slot_count, 2 * (size + more_bytes))
        self.try_to_split(<char *>&known[0], size, count + 1)

    cdef try_to_split(self, const char *text, size_t size, size_t most_tokens):
        ids, line_ends = np.empty(most_tokens, np.int32), np.empty(most_tokens, np.int64)
        cdef int32_t[::1] id_view = ids
        cdef int64_t[::1] end_view = line_ends
        cdef w2v_tokens tokens = w2v_tokens(&id_view[0], &end_view[0], most_tokens, 0, 0)
        cdef int status
        with nogil:
            status = w2v_split_words(&tokens, &self.table, text, size)
        if status:
            return None
        ids.resize(tokens.token_count, refcheck=False)  # in place, as many pieces may be waiting
        return ids, line_ends[:tokens.line_count].copy()

    def split(self, bytes text not None):
        """Return the ids of UTF-8 text, its line ends, the id of the first new word, and the new words in UTF-8."""
        cdef Py_ssize_t size = len(text)
        cdef const char *utf8 = text
        if self.table.word_count >= self.most_words or self.table.spelling_bytes // 16 >= self.most_words:
            self.start_over(self.table.slot_count, size + 1)
        cdef size_t first_new = self.table.word_count, known_bytes = self.table.spelling_bytes
        cdef bint is_crowded = 2 * first_new > self.table.slot_count
        if is_crowded or known_bytes + size >= self.table.spelling_capacity:
            self.grow(self.table.slot_count << is_crowded, size + 1)
        while (tokens := self.try_to_split(utf8, size, len(text) + 1)) is None:
            self.grow(self.table.slot_count * (8 if self.table.slot_count < 2**14 else 2), size + 1)
        return *tokens, first_new, self.table.spellings[known_bytes:self.table.spelling_bytes]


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


cdef struct IntegerSlot:
    int64_t value
    int64_t number  # plus one, and 0 in a free slot


cdef class IntegerNumbers:
    """Numbers integers as they first appear. For one thread at a time."""

    cdef IntegerSlot[::1] slots
    cdef int64_t count
    cdef uint64_t seed

    def __cinit__(self):
        self.slots, self.seed = np.zeros(1024, "i8, i8"), int.from_bytes(os.urandom(8), "little")

    @cython.boundscheck(False)
    @cython.initializedcheck(False)
    def number(self, const int64_t[::1] values not None):
        """Return each value's number, and the places of the values that are new."""
        cdef int32_t[::1] ids = np.empty(values.shape[0], np.int32)
        cdef int64_t[::1] new = np.empty(values.shape[0], np.int64)
        cdef Py_ssize_t k, new_count = 0, size = values.shape[0]
        cdef IntegerSlot *slot
        with nogil:
            for k in range(size):
                w2v_prefetch_to_read(&self.slots[self.first_slot(values[min(k + 16, size - 1)])])
                slot = self.slot_of(values[k])
                if slot.number:
                    ids[k] = slot.number - 1
                    continue
                slot[0], ids[k], new[new_count] = IntegerSlot(values[k], self.count + 1), self.count, k
                self.count += 1
                new_count += 1
                if 2 * self.count > self.slots.shape[0]:
                    with gil:
                        self.grow()
        return ids.base, new.base[:new_count]

    @cython.final
    cdef inline size_t first_slot(self, int64_t value) noexcept nogil:
        return w2v_mix(value ^ self.seed) & (self.slots.shape[0] - 1)

    @cython.final
    @cython.boundscheck(False)
    @cython.initializedcheck(False)
    cdef inline IntegerSlot *slot_of(self, int64_t value) noexcept nogil:
        cdef size_t at = self.first_slot(value)
        while self.slots[at].value != value and self.slots[at].number:
            at = (at + 1) & (self.slots.shape[0] - 1)
        return &self.slots[at]

    cdef grow(self):
        cdef IntegerSlot[::1] old = self.slots
        cdef Py_ssize_t k
        if self.count >= 2**30:
            raise MemoryError("the corpus has too many distinct tokens to count")
        self.slots = np.zeros(2 * old.shape[0], "i8, i8")
        for k in range(old.shape[0]):
            if old[k].number:
                self.slot_of(old[k].value)[0] = old[k]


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


def batch_bounds(const int64_t[::1] ends not None, Py_ssize_t first, int64_t batch_words, int64_t tokens):
    """From the sentence `first` on, the bounds of greedy batches, until they hold so many `tokens`."""
    cdef int64_t start = ends[first - 1] if first else 0, origin = start
    bounds = [first]
    while first < ends.shape[0] and start - origin < tokens:
        first += 1
        while first < ends.shape[0] and ends[first] - start <= batch_words:
            first += 1
        start = ends[first - 1]
        bounds.append(first)
    return bounds
