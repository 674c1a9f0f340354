/* Tokenizes UTF-8 text by rewriting each character, so that white space comes to stand between all tokens.
 *
 * The caller knows Unicode, and describes each character. Any stretch between spaces that depends on more than that,
 * such as an emoji with a modifier or an accent that is yet to be composed, is left to the caller too.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { W2V_CODE_POINTS = 0x110000, W2V_MOST_GROWTH = 3 };

/* The kinds of character. Only a mark depends on the character before it. */
enum {
    W2V_UNDESCRIBED,
    W2V_HARD,
    W2V_APART,         /* a space, or a token by itself */
    W2V_ORDERED_MARK,  /* follows a letter or a W2V_MARK. Two of these in a row may have to change places. */
    W2V_MARK,          /* follows a letter or any mark */
    W2V_LETTER,
};

typedef struct {
    char bytes[6]; /* what takes its place, which is at most W2V_MOST_GROWTH times as long */
    uint8_t size, kind;
} w2v_character;

/* Rewrites text up to the first stretch that it cannot do, and returns how many bytes it has read.
 * `out` has room for W2V_MOST_GROWTH times the bytes, and 8 more. No ASCII character may be unknown, hard or a mark. */
size_t w2v_space_tokens(char *out, size_t *written, const char *text, size_t bytes, const w2v_character *characters);

/* Whether a byte ends a stretch. */
static inline int w2v_ends_stretch(char byte) { return byte == ' ' || byte == '\n' || byte == '\t'; }
