# Sentences as one piece of UTF-8, and tables that count or number slices of it.

cdef extern from "counts.h" nogil:
    enum: W2V_HEADER_BYTES, W2V_SIZE_BITS, W2V_KEY_PADDING
    ctypedef struct w2v_counts:
        uint8_t *tags
        uint32_t *places
        size_t slot_count
        char *records
        size_t record_bytes, key_count
        uint64_t seed
    ctypedef struct w2v_key:
        const char *start
        size_t size
        double count
    void w2v_find_keys(const w2v_counts *table, w2v_key *keys, size_t n)
    void w2v_add_keys(w2v_counts *table, w2v_key *keys, size_t n)
    void w2v_number_keys(w2v_counts *table, w2v_key *keys, size_t n)
    size_t w2v_read_key(const w2v_counts *table, size_t place, w2v_key *key)
    void w2v_index_records(w2v_counts *table, uint64_t floor)

cdef extern from "Python.h":
    object PyUnicode_AsEncodedString(object text, const char *encoding, const char *errors)
    bint PyUnicode_IS_ASCII(object text)

cdef enum:
    KEYS_AT_ONCE = 256

cdef uint64_t hash_seed = int.from_bytes(os.urandom(8), "little")


@cython.final
cdef class Text:
    """Sentences in UTF-8, with the delimiter after each token. So every phrase is a slice, just as gensim spells it.

    For one thread at a time.
    """

    cdef bytes delimiter
    cdef size_t gap  # the delimiter's size
    cdef Buffer utf8, start_room, end_room, key_room, place_room
    cdef size_t *starts  # of each token, and of the one that is yet to come
    cdef int64_t *ends  # of each sentence, in tokens
    cdef w2v_key *keys  # of the last `list_keys`
    cdef size_t *places  # of the tokens that it found to be no connectors
    cdef readonly size_t tokens, sentences

    def __cinit__(self, delimiter):
        self.delimiter = str.encode(delimiter, "utf-8", "surrogatepass")
        self.gap = len(self.delimiter)
        self.reserve(0, 0)
        self.starts[0] = 0

    def __dealloc__(self):
        PyMem_RawFree(self.utf8.data)
        PyMem_RawFree(self.start_room.data)
        PyMem_RawFree(self.end_room.data)
        PyMem_RawFree(self.key_room.data)
        PyMem_RawFree(self.place_room.data)

    def take(self, sentences, size_t enough):
        """Add token lists from an iterator until there are `enough` tokens. Return any that is not all strings."""
        for tokens in sentences:
            if not self.add(tokens):
                return tokens
            if self.tokens + self.sentences >= enough:
                break

    def add_packed(self, const uint8_t[::1] packed not None, const int32_t[::1] sizes not None,
                   const int64_t[::1] ends not None):
        """Add sentences whose tokens have these sizes, and nothing between them."""
        cdef Py_ssize_t k, count = sizes.shape[0], read = 0
        cdef const char *source = <const char *>&packed[0] if packed.shape[0] else NULL
        cdef const char *delimiter = self.delimiter
        if np.min(sizes, initial=0) < 0 or np.sum(sizes, dtype=np.int64) != packed.shape[0]:
            raise ValueError("the tokens' sizes do not match their bytes")
        if np.diff(ends, prepend=0).min(initial=0) < 0 or np.max(ends, initial=0) != count:
            raise ValueError("the sentence ends do not match the tokens")
        self.reserve(count, ends.shape[0])
        room_for(&self.utf8, self.starts[self.tokens] + packed.shape[0] + count * self.gap + W2V_KEY_PADDING)
        with nogil:
            for k in range(ends.shape[0]):
                self.ends[self.sentences + k] = self.tokens + ends[k]
            self.sentences += ends.shape[0]
            for k in range(count):
                if sizes[k] <= 16 and read + 16 <= packed.shape[0]:  # The next token overwrites the surplus.
                    memcpy(self.utf8.data + self.starts[self.tokens], source + read, 16)
                elif sizes[k]:  # If all tokens are empty, there is no source.
                    memcpy(self.utf8.data + self.starts[self.tokens], source + read, sizes[k])
                self.end_token(sizes[k], delimiter)
                read += sizes[k]

    def sentence_ends(self):
        return np.frombuffer(bytearray((<char *>self.ends)[:8 * self.sentences]), np.int64)

    cdef int reserve(self, size_t tokens, size_t sentences) except -1:
        self.starts = <size_t *>room_for(&self.start_room, (self.tokens + tokens + 1) * sizeof(size_t))
        self.ends = <int64_t *>room_for(&self.end_room, (self.sentences + sentences) * sizeof(int64_t))
        return 0

    cdef int add(self, list tokens) except -1:
        """Add a sentence, and return whether all its tokens were strings."""
        cdef const char *source
        cdef size_t size
        self.reserve(len(tokens), 1)
        for token in tokens:
            if not isinstance(token, str):
                return False
            size = PyUnicode_GetLength(token)
            if not PyUnicode_IS_ASCII(token):  # Asking the string for its UTF-8 would make it keep a copy.
                token = PyUnicode_AsEncodedString(token, "utf-8", "surrogatepass")
                source, size = <bytes>token, len(<bytes>token)
            else:
                source = <const char *>PyUnicode_DATA(token)
            room_for(&self.utf8, self.starts[self.tokens] + size + self.gap + W2V_KEY_PADDING)
            memcpy(self.utf8.data + self.starts[self.tokens], source, size)
            self.end_token(size, self.delimiter)
        self.ends[self.sentences] = self.tokens
        self.sentences += 1
        return True

    cdef inline void end_token(self, size_t size, const char *delimiter) noexcept nogil:
        cdef size_t end = self.starts[self.tokens] + size
        if self.gap == 1:
            self.utf8.data[end] = delimiter[0]
        else:
            memcpy(self.utf8.data + end, delimiter, self.gap)
        self.tokens += 1
        self.starts[self.tokens] = end + self.gap

    cdef inline w2v_key key(self, size_t first, size_t last) noexcept nogil:
        """Return the tokens from `first` to `last`, with the count 1."""
        return w2v_key(self.utf8.data + self.starts[first], self.starts[last + 1] - self.gap - self.starts[first], 1)

    cdef Py_ssize_t list_keys(self, size_t start, size_t end, const w2v_counts *connectors, bint with_words) except -1 nogil:
        """Fill `places` and `keys` for these tokens, and return the number of keys.

        There is a key for each pair of neighbours in `places`. `with_words`, the order is a, b, a_b, c, b_c and so on.
        """
        cdef size_t k, words = 0, count = 0
        self.keys = <w2v_key *>room_for(&self.key_room, 2 * (end - start) * sizeof(w2v_key))
        self.places = <size_t *>room_for(&self.place_room, (end - start) * sizeof(size_t))
        if connectors:
            for k in range(start, end):
                self.keys[k - start] = self.key(k, k)
            w2v_find_keys(connectors, self.keys, end - start)
        for k in range(start, end):
            self.places[words] = k
            words += not (connectors and self.keys[k - start].count)
        for k in range(words):
            if with_words:
                self.keys[count] = self.key(self.places[k], self.places[k])
                count += 1
            if k:
                self.keys[count] = self.key(self.places[k - 1], self.places[k])
                count += 1
        return count


@cython.final
cdef class Counts:
    """Strings and their counts, in a third of a dict's memory. Only reading it is safe on several threads."""

    cdef w2v_counts c
    cdef Buffer records
    cdef size_t additions  # how often `add_all` has run, so that a reader can notice a change

    def __cinit__(self):
        self.c.seed = hash_seed
        self.reserve(16, 0)

    def __dealloc__(self):
        PyMem_RawFree(self.c.places)
        PyMem_RawFree(self.records.data)

    @staticmethod
    def of(counts):
        """Return a table with the items of a dict, or None unless they are strings and ordinary counts."""
        cdef Counts table = Counts()
        cdef Text text = Text("")
        cdef size_t k
        if type(counts) is not dict:
            return None
        for key, count in (<dict>counts).items():
            if type(count) is not int or not 0 < count < 2**40:
                return None
        values = np.fromiter((<dict>counts).values(), np.float64, len(counts))
        if not text.add(list(counts)) or text.tokens != len(values):
            return None
        cdef double[::1] numbers = values
        cdef w2v_key one
        table.reserve(text.tokens, text.starts[text.tokens])
        for k in range(text.tokens):
            one = text.key(k, k)
            one.count = numbers[k]
            table.add(&one, 1)
        return table

    def __len__(self):
        return self.c.key_count

    def get(self, key, default=0):
        """Return a string's count."""
        cdef bytes padded = str.encode(key, "utf-8", "surrogatepass") + bytes(W2V_KEY_PADDING)
        return <int64_t>self.count_of(padded, len(padded) - W2V_KEY_PADDING) or default

    def as_dict(self):
        cdef w2v_key key
        cdef size_t place = 0
        cdef dict counts = {}
        while place < self.c.record_bytes:
            place = w2v_read_key(&self.c, place, &key)
            counts[decoded(key.start, key.size)] = <int64_t>key.count
        return counts

    def count_pairs(self, Text text not None, Counts connectors, size_t max_size, uint64_t floor):
        """Count words and pairs. After any sentence that leaves over `max_size`, prune below `floor` and raise that."""
        cdef size_t k, count
        cdef const w2v_counts *skipped = &connectors.c if connectors else NULL
        with nogil:
            for k in range(text.sentences):
                count = text.list_keys(text.ends[k - 1] if k else 0, text.ends[k], skipped, True)
                self.add(text.keys, count)
                if self.c.key_count > max_size:
                    w2v_index_records(&self.c, floor)
                    floor += 1
        return floor

    def count_shared(self, Counts other not None):
        """Return how many keys of the other table this one has too."""
        cdef w2v_key key
        cdef size_t place = 0, shared = 0
        while place < other.c.record_bytes:
            place = w2v_read_key(&other.c, place, &key)
            shared += self.count_of(key.start, key.size) > 0
        return shared

    def add_all(self, Counts other not None, uint64_t floor):
        """Add the counts of another table, and then prune below any `floor`. An error leaves this one as it was."""
        cdef w2v_key key
        cdef size_t place = 0
        if other is self:
            raise ValueError("a table cannot be added to itself")
        self.reserve(other.c.key_count, other.c.record_bytes)
        self.additions += 1
        while place < other.c.record_bytes:
            place = w2v_read_key(&other.c, place, &key)
            w2v_add_keys(&self.c, &key, 1)
        if floor:
            w2v_index_records(&self.c, floor)

    def number(self, Text text not None):
        """Number tokens as they first appear, in place of counting them. Return the ids, and the words that are new."""
        cdef int32_t[::1] ids = np.empty(text.tokens, np.int32)
        cdef w2v_key keys[KEYS_AT_ONCE]
        cdef size_t k, count, done = 0, place = self.c.record_bytes
        with nogil:
            while done < text.tokens:
                count = min(text.tokens - done, <size_t>KEYS_AT_ONCE)
                for k in range(count):
                    keys[k] = text.key(done + k, done + k)
                self.make_room(keys, count)
                w2v_number_keys(&self.c, keys, count)
                for k in range(count):
                    ids[done + k] = <int32_t>keys[k].count - 1
                done += count
        words = []
        while place < self.c.record_bytes:
            place = w2v_read_key(&self.c, place, keys)
            words.append(decoded(keys[0].start, keys[0].size))
        return ids.base, words

    cdef inline double count_of(self, const char *start, size_t size) noexcept nogil:
        cdef w2v_key key = w2v_key(start, size, 0)
        w2v_find_keys(&self.c, &key, 1)
        return key.count

    cdef int add(self, w2v_key *keys, size_t count) except -1 nogil:
        cdef size_t size
        while count:  # in parts, as a long sentence would reserve far more than it needs
            size = min(count, <size_t>KEYS_AT_ONCE)
            self.make_room(keys, size)
            w2v_add_keys(&self.c, keys, size)
            keys, count = keys + size, count - size
        return 0

    cdef int make_room(self, const w2v_key *keys, size_t count) except -1 nogil:
        cdef size_t k, total = 0, all_bits = 0
        for k in range(count):
            total, all_bits = total + keys[k].size, all_bits | keys[k].size
        if all_bits >> W2V_SIZE_BITS:
            raise ValueError("a word or a phrase may have at most 16 MB")
        return self.reserve(count, total)

    cdef int reserve(self, size_t keys, size_t key_bytes) except -1 nogil:
        """Make room for more keys. Slots are at most three quarters full."""
        cdef size_t size = self.c.record_bytes + keys * W2V_HEADER_BYTES + key_bytes, wanted = self.c.key_count + keys
        cdef size_t slot_count = wanted * (2 if wanted >> 18 else 4)  # a small table is better quick than compact
        cdef void *slots
        if size >> 31 > 1:
            raise MemoryError("the words and pairs take over 4 GB; lower max_vocab_size")
        self.c.records = room_for(&self.records, size + W2V_KEY_PADDING)
        if wanted > self.c.slot_count // 4 * (3 if wanted >> 18 else 2):
            slots = PyMem_RawRealloc(self.c.places, slot_count * (sizeof(uint32_t) + 1))
            if slots == NULL:
                raise MemoryError()
            self.c.places, self.c.tags, self.c.slot_count = <uint32_t *>slots, <uint8_t *>(<uint32_t *>slots + slot_count), slot_count
            w2v_index_records(&self.c, 0)
        return 0
