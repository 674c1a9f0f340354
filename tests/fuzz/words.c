/* libFuzzer target: the tokenizer, on any bytes, with tables that are often too small. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "words.h"

/* Each token must be spelled in the text after the one before it, and each word must have one id. */
static void check(const w2v_tokens *tokens, const w2v_word_table *table, const char *text, size_t bytes) {
    const char **starts = malloc((table->word_count + 1) * sizeof *starts), *at = text;
    starts[0] = table->spellings;
    for (size_t id = 0; id < table->word_count; id++) {
        const char *space = memchr(starts[id], ' ', table->spellings + table->spelling_bytes - starts[id]);
        assert(space > starts[id]);
        starts[id + 1] = space + 1;
        for (size_t other = 0; other < id; other++)
            assert(starts[other + 1] - starts[other] != starts[id + 1] - starts[id] ||
                   memcmp(starts[other], starts[id], space - starts[id]));
    }
    for (size_t k = 0; k < tokens->token_count; k++) {
        const int32_t id = tokens->ids[k];
        assert(id >= 0 && (size_t)id < table->word_count);
        const size_t length = starts[id + 1] - starts[id] - 1;
        for (; assert(at + length <= text + bytes), memcmp(at, starts[id], length); at++)
            assert((signed char)*at <= ' ');
        at += length;
    }
    for (size_t k = 0; k < tokens->line_count; k++)
        assert(tokens->line_ends[k] <= (int64_t)tokens->token_count &&
               (k == 0 || tokens->line_ends[k - 1] <= tokens->line_ends[k]));
    free(starts);
}

/* The sizes of packed words add up, in arrays of just the promised size. */
static void check_packing(const char *text, size_t bytes) {
    w2v_tokens tokens = {malloc(bytes * sizeof(int32_t)), malloc(bytes * sizeof(int64_t)), bytes};
    char *out = malloc(bytes + 8);
    size_t written = w2v_pack_words(&tokens, out, text, bytes);
    for (size_t k = 0; k < tokens.token_count; k++) written -= (size_t)tokens.ids[k];
    assert(written == 0);
    free(out), free(tokens.ids), free(tokens.line_ends);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 3) return 0;
    w2v_word_table table = {.slot_count = 4u << data[0] % 7, .spelling_capacity = 4u * data[1], .seed = data[0]};
    w2v_tokens tokens = {.capacity = data[2]};
    table.slots = calloc(table.slot_count, sizeof *table.slots);
    table.spellings = malloc(table.spelling_capacity);
    tokens.ids = malloc(tokens.capacity * sizeof *tokens.ids);
    tokens.line_ends = malloc(tokens.capacity * sizeof *tokens.line_ends);
    const char *text = (const char *)data + 3;
    for (int pass = 0; pass < 2; pass++) /* the second meets known words */
        if (w2v_split_words(&tokens, &table, text, size - 3) == 0) check(&tokens, &table, text, size - 3);
    check_packing(text, size - 3);
    free(table.slots), free(table.spellings), free(tokens.ids), free(tokens.line_ends);
    return 0;
}
