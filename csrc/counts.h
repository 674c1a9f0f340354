/* A compact table of strings and their counts, which keeps the order in which they came. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    W2V_HEADER_BYTES = 8, /* of a record: its count above its key's size */
    W2V_SIZE_BITS = 24,
    W2V_KEY_PADDING = 16, /* So many bytes after any key must be readable, as short keys are read in one piece. */
};

typedef struct {
    uint8_t *tags;    /* for each slot, a byte of its key's hash; 0 if it is free */
    uint32_t *places; /* for each slot, where its record starts */
    size_t slot_count;
    char *records; /* a header and then the key, one after the other */
    size_t record_bytes, key_count;
    uint64_t seed; /* varies the hash, so that no fixed text makes every key collide */
} w2v_counts;

typedef struct {
    const char *start;
    size_t size;
    double count;
} w2v_key;

/* Sets each key's count, which is 0 if the table lacks it. */
void w2v_find_keys(const w2v_counts *table, w2v_key *keys, size_t n);

/* Adds each key's count to the table's. There must be room for all the keys, and a slot to spare. */
void w2v_add_keys(w2v_counts *table, w2v_key *keys, size_t n);

/* Like w2v_add_keys, but the "count" of the k-th distinct key is k, and each key is told its own. */
void w2v_number_keys(w2v_counts *table, w2v_key *keys, size_t n);

/* Reads the record at `place`, and returns where the next one starts. */
size_t w2v_read_key(const w2v_counts *table, size_t place, w2v_key *key);

/* Drops the records whose count is below `floor`, and fills the slots anew. */
void w2v_index_records(w2v_counts *table, uint64_t floor);
