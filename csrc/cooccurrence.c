#include "cooccurrence.h"

#include "bits.h"
#include "prefetch.h"

enum { PLACES_AHEAD = 12 };

void w2v_index_places(uint32_t *places, int64_t *starts, const int32_t *text, size_t length, size_t words) {
    for (size_t at = 0; at < length; at++)
        if (text[at] >= 0) starts[(size_t)text[at] + 2]++;
    for (size_t word = 0; word < words; word++) starts[word + 2] += starts[word + 1];
    for (size_t at = 0; at < length; at++)
        if (text[at] >= 0) places[starts[(size_t)text[at] + 1]++] = (uint32_t)at;
}

/* The columns in use are marked in two levels: a bit for each word, and a bit for each 64 of those. Reading them
 * gives a row in order, without sorting it or scanning the vocabulary. */
static size_t groups_of_64(size_t count) { return (count + 63) / 64; }

size_t w2v_mark_count(size_t words) { return groups_of_64(words) + groups_of_64(groups_of_64(words)); }

static inline void add_side(double *sums, uint64_t *marks, uint64_t *summary, const int32_t *at, ptrdiff_t step,
                            const double *weights, size_t reach) {
    for (size_t k = 0; k < reach && *(at += step) != W2V_BOUNDARY; k++) {
        if (*at == W2V_UNKNOWN) continue;
        const size_t word = (size_t)*at;
        sums[word] += weights[k];
        marks[word / 64] |= (uint64_t)1 << word % 64;
        summary[word / 4096] |= (uint64_t)1 << word / 64 % 64;
    }
}

size_t w2v_count_rows(int32_t *columns, double *values, int64_t *lengths, const w2v_neighbours *corpus, size_t first,
                      size_t last, double *sums, uint64_t *marks) {
    const size_t groups = groups_of_64(corpus->words);
    uint64_t *summary = marks + groups;
    size_t count = 0;
    for (size_t row = first; row < last; row++) {
        for (int64_t k = corpus->starts[row]; k < corpus->starts[row + 1] && !*corpus->stop; k++) {
            if (k + PLACES_AHEAD < corpus->starts[last]) {
                const int32_t *later = corpus->text + corpus->places[k + PLACES_AHEAD];
                w2v_prefetch_to_read((const void *)((uintptr_t)later - W2V_CACHE_LINE / 2));
                w2v_prefetch_to_read((const void *)((uintptr_t)later + W2V_CACHE_LINE / 2));
            }
            const int32_t *at = corpus->text + corpus->places[k];
            add_side(sums, marks, summary, at, -1, corpus->weights, corpus->left);
            add_side(sums, marks, summary, at, 1, corpus->weights + corpus->left, corpus->right);
        }
        const size_t before = count;
        for (size_t top = 0; top < groups_of_64(groups); top++) {
            while (summary[top]) {
                const size_t group = top * 64 + w2v_take_lowest(summary + top);
                while (marks[group]) {
                    const size_t word = group * 64 + w2v_take_lowest(marks + group);
                    columns[count] = (int32_t)word;
                    values[count++] = sums[word];
                    sums[word] = 0;
                }
            }
        }
        lengths[row - first] = (int64_t)(count - before);
    }
    return count;
}
