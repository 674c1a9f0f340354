/* libFuzzer target: the table of counts, against a search through all the keys, with just the promised room. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "counts.h"

static double occurrences(const w2v_key *keys, size_t n, w2v_key key) {
    double count = 0;
    for (size_t k = 0; k < n; k++) count += keys[k].size == key.size && !memcmp(keys[k].start, key.start, key.size);
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size < 2) return 0;
    char *text = calloc(size + W2V_KEY_PADDING, 1);
    w2v_key *keys = malloc(size * sizeof *keys), key;
    size_t n = 0;
    memcpy(text, data, size);
    for (size_t at = 2, start = 2; at < size; at++)
        if (text[at] == ' ') keys[n++] = (w2v_key){text + start, at - start, 1}, start = at + 1;

    w2v_counts table = {.slot_count = n + 1, .seed = data[0]};
    table.tags = malloc(table.slot_count), table.places = malloc(table.slot_count * sizeof *table.places);
    table.records = malloc(size + n * W2V_HEADER_BYTES + W2V_KEY_PADDING);
    w2v_index_records(&table, 0);
    w2v_add_keys(&table, keys, n);
    const uint64_t floor = data[1] % 4;
    w2v_index_records(&table, floor);
    w2v_find_keys(&table, keys, n);
    for (size_t k = 0; k < n; k++) {
        const double expected = occurrences(keys, n, keys[k]);
        assert(keys[k].count == (expected < (double)floor ? 0 : expected));
    }

    w2v_index_records(&table, n + 1);
    w2v_number_keys(&table, keys, n);
    for (size_t k = 0, place = 0; k < n; k++) {
        if (occurrences(keys, k, keys[k])) continue;
        place = w2v_read_key(&table, place, &key);
        assert(occurrences(&key, 1, keys[k]) && key.count == keys[k].count);
    }
    free(text), free(keys), free(table.tags), free(table.places), free(table.records);
    return 0;
}
