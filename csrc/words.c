#include "words.h"

#include <string.h>

#include "prefetch.h"
#include "random.h"

enum { BATCH = 32 }; /* words whose slots are fetched together, so that their cache misses overlap */

typedef struct {
    const uint8_t *start;
    size_t length;
    uint64_t head;
    size_t slot; /* where its search starts */
} word;

/* The length in bytes of the white-space character at p, or 0 if there is none. */
static inline size_t space_length(const uint8_t *p, const uint8_t *end) {
    const uint8_t first = p[0];
    if (first > ' ' && first < 0xC2) return 0;
    if (first <= ' ') return first >= 0x1C || (first >= '\t' && first <= '\r');
    if (first == 0xC2) return end - p >= 2 && (p[1] == 0x85 || p[1] == 0xA0) ? 2 : 0;
    if (first < 0xE1 || first > 0xE3 || end - p < 3 || p[1] >> 6 != 2 || p[2] >> 6 != 2) return 0;
    const unsigned code = (first & 0x0Fu) << 12 | (p[1] & 0x3Fu) << 6 | (p[2] & 0x3Fu);
    const int is_space = code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 || code == 0x2029 ||
                         code == 0x202F || code == 0x205F || code == 0x3000;
    return is_space ? 3 : 0;
}

/* Takes the printable ASCII among the first eight bytes at once: most words end there, at no predictable place. */
static inline word plain_start(const uint8_t *p) {
    const uint64_t ones = 0x0101010101010101u;
    const uint64_t bytes = p[0] | (uint64_t)p[1] << 8 | (uint64_t)p[2] << 16 | (uint64_t)p[3] << 24 |
                           (uint64_t)p[4] << 32 | (uint64_t)p[5] << 40 | (uint64_t)p[6] << 48 | (uint64_t)p[7] << 56;
    const uint64_t others = ((bytes - '!' * ones) | bytes) & 0x80 * ones;
    const uint64_t plain = ((others & -others) >> 7) - 1;
    return (word){.start = p, .length = (size_t)((plain & ones) * ones >> 56), .head = bytes & plain};
}

static inline word read_word(const uint8_t *p, const uint8_t *end) {
    word w = end - p >= 8 ? plain_start(p) : (word){.start = p};
    for (; p + w.length < end && !space_length(p + w.length, end); w.length++)
        if (w.length < 8) w.head |= (uint64_t)p[w.length] << 8 * w.length;
    w.head |= (uint64_t)(w.length < 8) * ' ' << 8 * (w.length % 8);
    if (w.head == 0) w.head = ' '; /* eight NULs; no other word can have this head */
    return w;
}

static inline uint64_t hash_word(const word *w, uint64_t seed) {
    uint64_t hash = w2v_mix(w->head ^ seed);
    for (size_t at = 8; at < w->length; at += 8) {
        uint64_t part; /* the last part overlaps the one before, so as not to read past the word */
        memcpy(&part, w->start + (at + 8 <= w->length ? at : w->length - 8), 8);
        hash = w2v_mix(hash ^ part);
    }
    return hash;
}

static inline int is_spelled_at(const w2v_word_table *table, size_t offset, const word *w) {
    return offset + w->length < table->spelling_bytes && table->spellings[offset + w->length] == ' ' &&
           memcmp(table->spellings + offset, w->start, w->length) == 0;
}

/* The word's id, which is new if need be; -1 if there is no room for it. */
static inline int32_t intern(w2v_word_table *table, const word *w) {
    const size_t mask = table->slot_count - 1;
    size_t at = w->slot;
    for (; table->slots[at].head; at = (at + 1) & mask) {
        const w2v_word_slot *slot = &table->slots[at];
        if (slot->head == w->head && (w->length < 8 || is_spelled_at(table, slot->offset, w))) return slot->id;
    }
    if (table->word_count >= table->slot_count / 4 * 3) return -1; /* searches in a fuller table would be long */
    if (w->length >= table->spelling_capacity - table->spelling_bytes) return -1;
    table->slots[at] = (w2v_word_slot){w->head, (uint32_t)table->spelling_bytes, (int32_t)table->word_count++};
    memcpy(table->spellings + table->spelling_bytes, w->start, w->length);
    table->spelling_bytes += w->length;
    table->spellings[table->spelling_bytes++] = ' ';
    return table->slots[at].id;
}

int w2v_split_words(w2v_tokens *tokens, w2v_word_table *table, const char *text, size_t bytes) {
    const uint8_t *p = (const uint8_t *)text, *const end = p + bytes;
    size_t count = 0, lines = 0;
    while (p < end) {
        word batch[BATCH], *w = batch;
        while (p < end && w < batch + BATCH) {
            const size_t space = space_length(p, end);
            if (space == 0) {
                *w = read_word(p, end);
                w->slot = hash_word(w, table->seed) & (table->slot_count - 1);
                w2v_prefetch_to_read(table->slots + w->slot);
                p += w++->length;
                p += p < end && *p == ' ';
                continue;
            }
            if (*p == '\n') {
                if (lines == tokens->capacity) return -1;
                tokens->line_ends[lines++] = (int64_t)count + (w - batch);
            }
            p += space;
        }
        for (const word *next = batch; next < w; next++)
            if (count == tokens->capacity || (tokens->ids[count++] = intern(table, next)) < 0) return -1;
    }
    tokens->token_count = count;
    tokens->line_count = lines;
    return 0;
}

size_t w2v_pack_words(w2v_tokens *tokens, char *out, const char *text, size_t bytes) {
    const uint8_t *p = (const uint8_t *)text, *const end = p + bytes;
    size_t written = 0, count = 0, lines = 0;
    while (p < end) {
        size_t length = space_length(p, end);
        if (length == 0) {
            length = read_word(p, end).length;
            if (length <= 8 && end - p >= 8) memcpy(out + written, p, 8); /* The next word overwrites the surplus. */
            else memcpy(out + written, p, length);
            written += length, tokens->ids[count++] = (int32_t)length;
        } else if (*p == '\n') {
            tokens->line_ends[lines++] = (int64_t)count;
        }
        p += length;
    }
    tokens->token_count = count, tokens->line_count = lines;
    return written;
}
