#include "words.h"

#include <string.h>

#include "random.h"

/* The length in bytes of the white-space character at p, or 0 if there is none. */
static inline size_t space_length(const uint8_t *p, const uint8_t *end) {
    const uint8_t first = p[0];
    if (first > ' ' && first < 0xC2) return 0;
    if (first <= ' ') return first >= 0x1C || (first >= '\t' && first <= '\r');
    if (first == 0xC2) return end - p >= 2 && (p[1] == 0x85 || p[1] == 0xA0) ? 2 : 0;
    if (first < 0xE1 || first > 0xE3 || end - p < 3) return 0;
    const unsigned code = (first & 0x0Fu) << 12 | (p[1] & 0x3Fu) << 6 | (p[2] & 0x3Fu);
    const int is_space = code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 || code == 0x2029 ||
                         code == 0x202F || code == 0x205F || code == 0x3000;
    return is_space ? 3 : 0;
}

static inline uint64_t hash_word(const uint8_t *word, size_t length, uint64_t head, uint64_t seed) {
    uint64_t hash = w2v_mix(head ^ seed);
    for (size_t at = 8; at < length; at += 8) {
        uint64_t part; /* the last part overlaps the one before, so as not to read past the word */
        memcpy(&part, word + (at + 8 <= length ? at : length - 8), 8);
        hash = w2v_mix(hash ^ part);
    }
    return hash;
}

static inline int is_spelled_at(const w2v_word_table *table, size_t offset, const uint8_t *word, size_t length) {
    return offset + length < table->spelling_bytes && table->spellings[offset + length] == ' ' &&
           memcmp(table->spellings + offset, word, length) == 0;
}

/* The word's id, which is new if need be; -1 if there is no room for it. */
static inline int32_t intern(w2v_word_table *table, const uint8_t *word, size_t length, uint64_t head) {
    const size_t mask = table->slot_count - 1;
    size_t at = hash_word(word, length, head, table->seed) & mask;
    for (; table->slots[at].head; at = (at + 1) & mask) {
        const w2v_word_slot *slot = &table->slots[at];
        if (slot->head == head && (length < 8 || is_spelled_at(table, slot->offset, word, length))) return slot->id;
    }
    if (table->word_count >= mask || length >= table->spelling_capacity - table->spelling_bytes) return -1;
    table->slots[at] = (w2v_word_slot){head, (uint32_t)table->spelling_bytes, (int32_t)table->word_count++};
    memcpy(table->spellings + table->spelling_bytes, word, length);
    table->spelling_bytes += length;
    table->spellings[table->spelling_bytes++] = ' ';
    return table->slots[at].id;
}

int w2v_split_words(w2v_tokens *tokens, w2v_word_table *table, const char *text, size_t bytes) {
    const uint8_t *p = (const uint8_t *)text, *const end = p + bytes;
    size_t count = 0, lines = 0;
    while (p < end) {
        const size_t space = space_length(p, end);
        if (space) {
            if (*p == '\n' && (lines == 0 || tokens->line_ends[lines - 1] != (int64_t)count)) {
                if (lines == tokens->capacity) return -1;
                tokens->line_ends[lines++] = (int64_t)count;
            }
            p += space;
            continue;
        }
        const uint8_t *word = p;
        uint64_t head = 0;
        do {
            if (p - word < 8) head |= (uint64_t)*p << 8 * (p - word);
        } while (++p < end && !space_length(p, end));
        const size_t length = (size_t)(p - word);
        if (length < 8) head |= (uint64_t)' ' << 8 * length;
        if (head == 0) head = ' '; /* eight NULs; no other word can have this head */
        const int32_t id = intern(table, word, length, head);
        if (id < 0 || count == tokens->capacity) return -1;
        tokens->ids[count++] = id;
    }
    tokens->token_count = count;
    tokens->line_count = lines;
    return 0;
}
