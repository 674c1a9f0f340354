# Joining phrases. `PhraseJoiner._matches` in corpus/_phrases.py is the slow reference.

from libc.math cimport INFINITY, log

cdef enum:
    LONGEST_JUDGED = 200  # bytes. Looking up every prefix of a longer key would take quadratic time.
    LARGEST_SPARE = 1 << 20  # bytes


cdef class Joiner:
    """Joins each pair that a subclass accepts, from the left and without overlap."""

    cdef str delimiter
    cdef Counts connectors
    cdef const w2v_counts *skipped
    cdef double threshold
    cdef bint needs_words
    cdef bint is_steady  # whether nothing can change its phrases, so that it needs no GIL
    cdef Text spare  # the last call's buffers, for reuse; None while a call is using them

    def __init__(self, delimiter, Counts connectors, double threshold):
        self.delimiter, self.connectors, self.threshold = str(delimiter), connectors, threshold
        self.skipped = &connectors.c if connectors else NULL

    cdef int look_up(self, w2v_key *keys, size_t count) except -1 nogil:
        """Set the keys' counts. A pair whose count is not above 0 is never joined."""
        raise NotImplementedError()

    cdef int accepts(self, w2v_key first, w2v_key last, w2v_key pair) except -1 nogil:
        raise NotImplementedError()

    cdef Py_ssize_t match(self, Text text, size_t start, size_t end) except -1 nogil:
        """Return the number of phrases in these tokens, and leave their first and last tokens in `text.places`."""
        cdef size_t k = 0, found = 0, count = text.list_keys(start, end, self.skipped, self.needs_words)
        cdef size_t step = 1 + self.needs_words, pairs = count // step
        cdef w2v_key first, last, pair
        self.look_up(text.keys, count)
        while k < pairs:
            pair = text.keys[step * k + 2 * self.needs_words]
            if pair.count > 0:
                if self.needs_words:
                    first, last = text.keys[2 * k - 1 if k else 0], text.keys[2 * k + 1]
                else:
                    first, last = text.key(text.places[k], text.places[k]), text.key(text.places[k + 1], text.places[k + 1])
                if first.size and self.accepts(first, last, pair):  # As in gensim, an empty token starts nothing.
                    text.places[2 * found], text.places[2 * found + 1] = text.places[k], text.places[k + 1]
                    found += 1
                    k += 1
            k += 1
        return found

    def join(self, list tokens not None):
        """Return a sentence with its phrases joined, or None if a token is no string."""
        cdef Text text = self.spare or Text(self.delimiter)
        cdef list joined = tokens[:]  # which a scorer cannot change
        cdef size_t k, read = 0, written = 0
        cdef w2v_key phrase
        self.spare, text.tokens, text.sentences = None, 0, 0
        if not text.add(joined):
            return None
        for k in range(<size_t>self.match(text, 0, text.tokens)):
            while read < text.places[2 * k]:
                joined[written] = joined[read]
                read, written = read + 1, written + 1
            phrase = text.key(read, text.places[2 * k + 1])
            joined[written] = decoded(phrase.start, phrase.size)
            read, written = text.places[2 * k + 1] + 1, written + 1
        if written < read:
            del joined[written:read]
        self.spare = text if text.utf8.capacity + text.key_room.capacity < LARGEST_SPARE else None
        return joined

    def phrases_in(self, list tokens not None):
        """Return the words of each phrase in a sentence, or None if a token is no string."""
        cdef Text text = Text(self.delimiter)
        cdef Py_ssize_t k
        if not text.add(tokens):
            return None
        return [tokens[text.places[2 * k]:text.places[2 * k + 1] + 1] for k in range(self.match(text, 0, text.tokens))]

    def join_text(self, Text text not None):
        """Join the phrases of all sentences, in place."""
        if self.is_steady:
            with nogil:
                self.join_sentences(text)
        else:
            self.join_sentences(text)

    cdef int join_sentences(self, Text text) except -1 nogil:
        """Join without moving any bytes, by dropping the start of each token that continues a phrase."""
        cdef size_t sentence, k, read = 0, written = 0, end, found
        for sentence in range(text.sentences):
            end = text.ends[sentence]
            found = self.match(text, read, end)
            for k in range(found + 1):
                while read < (text.places[2 * k] + 1 if k < found else end):
                    text.starts[written] = text.starts[read]
                    read, written = read + 1, written + 1
                if k < found:
                    read = text.places[2 * k + 1] + 1
            text.ends[sentence] = written
        text.starts[written], text.tokens = text.starts[read], written
        return 0


@cython.final
cdef class FrozenJoiner(Joiner):
    """Joins the phrases whose `scores` exceed the threshold, in the `readings` that are listed for them, if any.

    If the scores `may_change`, it looks into their dict for each pair.
    """

    cdef object scores
    cdef Counts phrases, reading_places
    cdef const int64_t[::1] readings  # for each phrase: how many it has, and the bytes of their first and last words

    def __init__(self, delimiter, connectors, threshold, scores, readings, bint may_change):
        Joiner.__init__(self, delimiter, connectors, threshold)
        self.scores, places, sizes = scores, {}, [0]
        if not may_change:
            self.phrases = Counts.of({phrase: 1 for phrase, score in scores.items() if score > threshold})
        self.is_steady = self.phrases is not None
        for phrase, its_readings in readings.items():
            places[phrase] = len(sizes)
            sizes.append(len(its_readings))
            for first, last in its_readings:
                sizes += [len(word.encode("utf-8", "surrogatepass")) for word in (phrase[:first], phrase[len(phrase) - last:])]
        self.reading_places, self.readings = Counts.of(places) or Counts(), np.array(sizes, np.int64)

    cdef int look_up(self, w2v_key *keys, size_t count) except -1 nogil:
        cdef size_t k
        if self.is_steady:
            w2v_find_keys(&self.phrases.c, keys, count)
            return 0
        with gil:
            for k in range(count):
                score = value_in(self.scores, keys[k])
                keys[k].count = score is not None and score > self.threshold
        return 0

    cdef int accepts(self, w2v_key first, w2v_key last, w2v_key pair) except -1 nogil:
        cdef Py_ssize_t k, place = <Py_ssize_t>self.reading_places.count_of(pair.start, pair.size)
        for k in range(self.readings[place]):
            if self.readings[place + 2 * k + 1] == <int64_t>first.size and self.readings[place + 2 * k + 2] == <int64_t>last.size:
                return True
        return not place


cdef inline value_in(mapping, w2v_key key):
    if type(mapping) is dict:
        return (<dict>mapping).get(decoded(key.start, key.size))
    return mapping.get(decoded(key.start, key.size))


@cython.final
cdef class ScoringJoiner(Joiner):
    """Scores each pair from its `counts`, which are a table or a dict. `scoring` is "default", "npmi" or a function."""

    cdef object counts, scoring, min_count, words
    cdef Counts table
    cdef bint is_default, is_npmi
    cdef double least, total

    def __init__(self, delimiter, connectors, threshold, counts, scoring, min_count, words):
        Joiner.__init__(self, delimiter, connectors, threshold)
        self.counts, self.table, self.needs_words = counts, counts if type(counts) is Counts else None, True
        self.scoring, self.is_default, self.is_npmi = scoring, scoring == "default", scoring == "npmi"
        self.min_count, self.least, self.words, self.total = min_count, min_count, words, words

    cdef int look_up(self, w2v_key *keys, size_t count) except -1 nogil:
        cdef size_t k
        with gil:
            if self.table is not None:
                w2v_find_keys(&self.table.c, keys, count)
                return 0
            for k in range(count):
                keys[k].count = value_in(self.counts, keys[k]) or 0
        return 0

    cdef int accepts(self, w2v_key first, w2v_key last, w2v_key pair) except -1 nogil:
        with gil:
            return first.count > 0 and last.count > 0 and self.score(first.count, last.count, pair.count) > self.threshold

    @cython.cdivision(True)
    cdef double score(self, double first, double last, double pair) except? -1:
        cdef size_t size = self.table.c.key_count if self.table is not None else len(self.counts)
        if self.is_default:
            return (pair - self.least) / (first * last) * size
        if self.is_npmi:
            if pair < self.least or pair == self.total:
                return -INFINITY
            return log(pair / self.total / ((first / self.total) * (last / self.total))) / -log(pair / self.total)
        return self.scoring(worda_count=as_count(first), wordb_count=as_count(last), bigram_count=as_count(pair),
                            len_vocab=size, min_count=self.min_count, corpus_word_count=self.words)

    def candidates(self):
        """Return the keys of the table that may be phrases. Python then scores them, and rejects a few."""
        cdef bytes utf8 = self.delimiter.encode("utf-8", "surrogatepass")
        cdef const char *delimiter = utf8
        cdef size_t place = 0, cut, cuts, gap = len(utf8)
        cdef w2v_key key
        cdef double count, first, last
        cdef bint is_built_in = self.is_default or self.is_npmi
        cdef double least = self.least if is_built_in and self.threshold >= 0 else 0
        cdef list found = []
        if self.table is None:
            raise TypeError("the counts must be a table")
        cdef size_t additions = self.table.additions
        while place < self.table.c.record_bytes:
            place = w2v_read_key(&self.table.c, place, &key)
            if key.count < least or key.size < gap:
                continue
            first, last, cuts = INFINITY, INFINITY, 0  # the rarest words, with which our own scorers give the most
            for cut in range(key.size - gap + 1 if key.size <= LONGEST_JUDGED else 0):
                if not gap or (key.start[cut] == delimiter[0] and not memcmp(key.start + cut, delimiter, gap)):
                    cuts += 1
                    count = self.table.count_of(key.start, cut)
                    first = min(first, count or INFINITY)
                    count = self.table.count_of(key.start + cut + gap, key.size - cut - gap)
                    last = min(last, count or INFINITY)
            if key.size > LONGEST_JUDGED or (max(first, last) < INFINITY and cuts > 1 and not least):
                found.append(decoded(key.start, key.size))
            elif max(first, last) < INFINITY:
                is_phrase = self.score(first, last, key.count) > self.threshold
                if self.table.additions != additions:
                    raise RuntimeError("the counts have changed while their phrases were being scored")
                if is_phrase:
                    found.append(decoded(key.start, key.size))
        return found


cdef inline as_count(double count):
    return int(count) if count == <double><int64_t>min(count, 2.0**62) else count
