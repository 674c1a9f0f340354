#include "spacing.h"

#include <string.h>

/* Returns the length of the character at p, which is not ASCII, or 0 if it is cut off or out of range. */
static inline size_t decode(const uint8_t *p, const uint8_t *end, uint32_t *code) {
    const size_t size = *p < 0xE0 ? 2 : *p < 0xF0 ? 3 : 4;
    if ((size_t)(end - p) < size) return 0;
    *code = *p & 0x7Fu >> size;
    for (size_t k = 1; k < size; k++) *code = *code << 6 | (p[k] & 0x3Fu);
    return *code < W2V_CODE_POINTS ? size : 0;
}

/* Stops at the first character that it cannot do. */
static size_t rewrite(char *out, size_t *written, const char *text, size_t bytes, const w2v_character *characters) {
    const uint8_t *const start = (const uint8_t *)text, *const end = start + bytes, *p = start;
    char *to = out;
    for (uint32_t code, before = ' '; p < end; before = code) {
        size_t size = 1;
        if ((code = *p) >= 0x80 && !(size = decode(p, end, &code))) break;
        const w2v_character now = characters[code]; /* in one piece, as another thread may be describing it */
        if (size > 1 && now.kind != W2V_LETTER && now.kind != W2V_APART) {
            const uint8_t least_before = now.kind == W2V_MARK ? W2V_ORDERED_MARK : W2V_MARK;
            if (now.kind <= W2V_HARD || characters[before].kind < least_before) break;
        }
        memcpy(to, &now, sizeof now); /* The next copy overwrites the surplus. */
        to += now.size, p += size;
    }
    *written = (size_t)(to - out);
    return (size_t)(p - start);
}

size_t w2v_space_tokens(char *out, size_t *written, const char *text, size_t bytes, const w2v_character *characters) {
    size_t read = rewrite(out, written, text, bytes, characters);
    if (read == bytes) return read;
    while (read && !w2v_ends_stretch(text[read - 1])) read--;
    return rewrite(out, written, text, read, characters); /* again, to learn how much of the output stays */
}
