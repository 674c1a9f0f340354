/* Fetches rows into the cache, for writing, ahead of their use. */
#ifndef W2V_PREFETCH_H
#define W2V_PREFETCH_H

#include <stddef.h>

enum { W2V_CACHE_LINE = 64 };

static inline void w2v_prefetch_to_read(const void *address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
#else
    (void)address;
#endif
}

static inline void w2v_prefetch_line(const char *line) {
#if defined(__GNUC__) && defined(__x86_64__)
    __asm__ volatile("prefetchw %0" : : "m"(*line)); /* at the baseline target, the built-in would ask only to read */
#elif defined(__GNUC__)
    __builtin_prefetch(line, 1);
#else
    (void)line;
#endif
}

/* A prefetch holds up the core until its page is looked up. Many look-ups in a row wait together. */
static inline void w2v_prefetch_page(const float *row) { w2v_prefetch_line((const char *)row); }

static inline void w2v_prefetch_row(const float *row, size_t dims) {
    /* Within a longer row, the processor's own prefetcher takes over. */
    const size_t bytes = dims < 512 ? dims * sizeof(float) : 2048;
    for (size_t at = 0; at < bytes; at += W2V_CACHE_LINE) w2v_prefetch_line((const char *)row + at);
    w2v_prefetch_line((const char *)row + bytes - 1);
}

#endif
