#include "counts.h"

#include <string.h>

#include "prefetch.h"
#include "random.h"

enum { BATCH = 64 }; /* keys whose slots and records are fetched together, so that their cache misses overlap */

typedef struct {
    uint64_t head[2]; /* the key's first 16 bytes, filled up with zeros */
    uint64_t mask[2]; /* of those that belong to it */
    size_t slot;
    uint8_t tag;
} search;

static inline uint64_t load(const void *from) {
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline size_t size_in(uint64_t header) { return header & ((1u << W2V_SIZE_BITS) - 1); }

static inline search start_search(const w2v_counts *table, const w2v_key *key) {
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX};
    const char *mask = (const char *)ones_then_zeros + (key->size < 16 ? 16 - key->size : 0);
    search s = {.mask = {load(mask), load(mask + 8)}};
    s.head[0] = load(key->start) & s.mask[0], s.head[1] = load(key->start + 8) & s.mask[1];
    uint64_t hash = w2v_mix((w2v_mix(s.head[0] ^ table->seed) + key->size) ^ s.head[1]);
    for (size_t at = 16; at < key->size; at += 8) /* The last part overlaps the one before. */
        hash = w2v_mix(hash ^ load(key->start + (at + 8 <= key->size ? at : key->size - 8)));
    s.slot = w2v_below(hash, (uint32_t)table->slot_count);
    s.tag = (uint8_t)hash + !(uint8_t)hash;
    w2v_prefetch_to_read(table->tags + s.slot);
    w2v_prefetch_to_read(table->places + s.slot);
    return s;
}

static inline void next_slot(const w2v_counts *table, search *s) {
    s->slot = s->slot + 1 < table->slot_count ? s->slot + 1 : 0;
}

/* Returns the key's record. If there is none, it returns NULL, and the search has reached a free slot. */
static inline char *find(const w2v_counts *table, const w2v_key *key, search *s) {
    for (; table->tags[s->slot]; next_slot(table, s)) {
        if (table->tags[s->slot] != s->tag) continue;
        char *record = table->records + table->places[s->slot];
        const char *known = record + W2V_HEADER_BYTES;
        const uint64_t other_bits = ((load(known) & s->mask[0]) ^ s->head[0]) | ((load(known + 8) & s->mask[1]) ^ s->head[1]);
        if (other_bits | (size_in(load(record)) ^ key->size)) continue;
        if (key->size <= 16 || !memcmp(known + 16, key->start + 16, key->size - 16)) return record;
    }
    return NULL;
}

static inline void take_slot(w2v_counts *table, const search *s, size_t place) {
    table->tags[s->slot] = s->tag, table->places[s->slot] = (uint32_t)place;
    table->key_count++;
}

typedef enum { FIND, ADD, NUMBER } action;

static inline void visit(w2v_counts *table, w2v_key *keys, size_t n, action what) {
    for (size_t size; n; keys += size, n -= size) {
        search searches[BATCH];
        size = n < BATCH ? n : BATCH;
        for (size_t k = 0; k < size; k++) searches[k] = start_search(table, keys + k);
        for (size_t k = 0; k < size; k++) w2v_prefetch_to_read(table->records + table->places[searches[k].slot]);
        for (size_t k = 0; k < size; k++) {
            char *record = find(table, keys + k, searches + k);
            if (!record && what != FIND) {
                take_slot(table, searches + k, table->record_bytes);
                const uint64_t header = (uint64_t)(what == NUMBER ? table->key_count : 0) << W2V_SIZE_BITS | keys[k].size;
                record = table->records + table->record_bytes;
                memcpy(record, &header, sizeof header);
                memcpy(record + W2V_HEADER_BYTES, keys[k].start, keys[k].size);
                table->record_bytes += W2V_HEADER_BYTES + keys[k].size;
            }
            if (what == ADD) {
                const uint64_t header = load(record) + ((uint64_t)(int64_t)keys[k].count << W2V_SIZE_BITS);
                memcpy(record, &header, sizeof header);
            } else {
                keys[k].count = record ? (double)(int64_t)(load(record) >> W2V_SIZE_BITS) : 0;
            }
        }
    }
}

void w2v_find_keys(const w2v_counts *table, w2v_key *keys, size_t n) {
    w2v_counts unchanged = *table;
    visit(&unchanged, keys, n, FIND);
}

void w2v_add_keys(w2v_counts *table, w2v_key *keys, size_t n) { visit(table, keys, n, ADD); }

void w2v_number_keys(w2v_counts *table, w2v_key *keys, size_t n) { visit(table, keys, n, NUMBER); }

size_t w2v_read_key(const w2v_counts *table, size_t place, w2v_key *key) {
    const uint64_t header = load(table->records + place);
    *key = (w2v_key){table->records + place + W2V_HEADER_BYTES, size_in(header), (double)(int64_t)(header >> W2V_SIZE_BITS)};
    return place + W2V_HEADER_BYTES + key->size;
}

void w2v_index_records(w2v_counts *table, uint64_t floor) {
    const size_t end = table->record_bytes;
    memset(table->tags, 0, table->slot_count);
    memset(table->places, 0, table->slot_count * sizeof *table->places);
    table->record_bytes = table->key_count = 0;
    for (size_t place = 0, next; place < end;) {
        search searches[BATCH];
        size_t places[BATCH], size = 0;
        for (w2v_key key; place < end && size < BATCH; place = next) {
            next = w2v_read_key(table, place, &key);
            if (key.count < (double)floor) continue;
            searches[size] = start_search(table, &key), places[size++] = table->record_bytes;
            if (table->record_bytes < place) memmove(table->records + table->record_bytes, table->records + place, next - place);
            table->record_bytes += next - place;
        }
        for (size_t k = 0; k < size; k++) {
            while (table->tags[searches[k].slot]) next_slot(table, searches + k);
            take_slot(table, searches + k, places[k]);
        }
    }
}
