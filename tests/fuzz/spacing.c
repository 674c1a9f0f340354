/* libFuzzer target: rewriting any bytes, with characters of every kind that grow as much as they may. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "spacing.h"

static w2v_character characters[W2V_CODE_POINTS];

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (size_t code = 0; !characters[W2V_CODE_POINTS - 1].size; code++)
        characters[code] = code < 128 ? (w2v_character){"abc", 3, W2V_LETTER} : (w2v_character){"abcabc", 6, code % 6};
    const char *text = (const char *)data;
    char *out = malloc(W2V_MOST_GROWTH * size + 8);
    size_t written;
    const size_t read = w2v_space_tokens(out, &written, text, size, characters);
    assert(read <= size && written <= W2V_MOST_GROWTH * read);
    for (size_t k = 0; k < written; k++) assert(out[k] == "abc"[k % 3]);
    free(out);
    return 0;
}
