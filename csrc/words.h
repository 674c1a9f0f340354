/* Splits UTF-8 text where Python's str.split() does, and numbers the words as they first appear. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t head;   /* the first eight bytes of "word ", which decide most comparisons; 0 if free */
    uint32_t offset; /* where the word starts in `spellings` */
    int32_t id;
} w2v_word_slot;

typedef struct {
    w2v_word_slot *slots; /* zeroed by the caller; a power of two of them */
    size_t slot_count;
    char *spellings; /* every word so far, in order of id, each followed by a space */
    size_t spelling_capacity, spelling_bytes;
    size_t word_count;
    uint64_t seed; /* varies the hash, so that no fixed text makes every word collide */
} w2v_word_table;

typedef struct {
    int32_t *ids;       /* one per token */
    int64_t *line_ends; /* for each line feed: the tokens before it */
    size_t capacity;    /* of each array */
    size_t token_count, line_count;
} w2v_tokens;

/* Returns 0, or -1 if the table or `tokens` is too small for this text. */
int w2v_split_words(w2v_tokens *tokens, w2v_word_table *table, const char *text, size_t bytes);

/* Copies the words to `out` without the spaces between them, and gives their sizes in place of ids. `out` has room for
 * the text and 8 more bytes, and `tokens` for one entry for each byte. Returns the number of bytes in `out`. */
size_t w2v_pack_words(w2v_tokens *tokens, char *out, const char *text, size_t bytes);
