/* Fetches rows into the cache, for writing, ahead of their use. */
#ifndef W2V_PREFETCH_H
#define W2V_PREFETCH_H

#include <stddef.h>

enum { W2V_CACHE_LINE = 64 };

static inline void w2v_prefetch_to_read(const void *address) {
#if defined(__GNUC__) || defined(__clang__)
    __builtin_prefetch(address);
#else
    (void)address;
#endif
}

static inline void w2v_prefetch_line(const char *line) {
#if (defined(__GNUC__) || defined(__clang__)) && defined(__x86_64__)
    __asm__ volatile("prefetchw %0" : : "m"(*line)); /* at the baseline target, the built-in would ask only to read */
#elif defined(__GNUC__) || defined(__clang__)
    __builtin_prefetch(line, 1);
#else
    (void)line;
#endif
}

static inline void w2v_prefetch_row(const float *row, size_t dims) {
    /* Within a longer row, the processor's own prefetcher takes over. */
    const size_t bytes = dims < 512 ? dims * sizeof(float) : 2048;
    const char *line = (const char *)row, *last = line + bytes - 1;
    for (; line + 2 * W2V_CACHE_LINE < last; line += 3 * W2V_CACHE_LINE)
        for (int k = 0; k < 3; k++) w2v_prefetch_line(line + k * W2V_CACHE_LINE);
    for (; line < last; line += W2V_CACHE_LINE) w2v_prefetch_line(line);
    w2v_prefetch_line(last);
}

#endif
