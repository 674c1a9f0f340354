/* Fetches rows into the cache, for writing, ahead of their use. */
#pragma once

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

/* Within a longer row, the processor's own prefetcher takes over. */
static inline size_t w2v_bytes_to_prefetch(size_t dims) { return dims < 512 ? dims * sizeof(float) : 2048; }

static inline void w2v_prefetch_row(const float *row, size_t dims) {
    const char *line = (const char *)row, *last = line + w2v_bytes_to_prefetch(dims) - 1;
    for (; line + 2 * W2V_CACHE_LINE < last; line += 3 * W2V_CACHE_LINE)
        for (int k = 0; k < 3; k++) w2v_prefetch_line(line + k * W2V_CACHE_LINE);
    for (; line < last; line += W2V_CACHE_LINE) w2v_prefetch_line(line);
    w2v_prefetch_line(last);
}

/* Into the second level only, when more rows are on their way than the first can hold. */
static inline void w2v_prefetch_far(const float *row, size_t dims) {
#if defined(__GNUC__) || defined(__clang__)
    const char *line = (const char *)row, *last = line + w2v_bytes_to_prefetch(dims) - 1;
    for (; line < last; line += W2V_CACHE_LINE) __builtin_prefetch(line, 0, 2);
    __builtin_prefetch(last, 0, 2);
#else
    (void)row, (void)dims;
#endif
}

/* Rows that will be needed soon. A core waits on only a dozen or two misses at once, so to ask for many rows together
 * would stall it. Instead, the arithmetic asks for a piece of a row between its own steps. */
enum { W2V_QUEUE_SIZE = 1024, W2V_PIECE_FLOATS = 112 /* seven cache lines */ };

typedef struct {
    size_t head, tail;
    const float *pieces[W2V_QUEUE_SIZE];
} w2v_queue;

static inline void w2v_enqueue(w2v_queue *queue, const float *row, size_t dims) {
    size_t tail = queue->tail;
    for (size_t at = 0; at < w2v_bytes_to_prefetch(dims) / sizeof(float); at += W2V_PIECE_FLOATS)
        queue->pieces[tail++ % W2V_QUEUE_SIZE] = row + at;
    queue->tail = tail;
}

/* Asks for about this many floats from the head of the queue. */
static inline void w2v_prefetch_queued(w2v_queue *queue, size_t floats) {
    for (size_t done = 0; done < floats && queue->head != queue->tail; done += W2V_PIECE_FLOATS) {
        const char *line = (const char *)queue->pieces[queue->head++ % W2V_QUEUE_SIZE];
        for (int k = 0; k < 3; k++) w2v_prefetch_line(line + k * W2V_CACHE_LINE);
        if (floats > 3 * W2V_CACHE_LINE / sizeof(float)) /* short rows leave their neighbours alone */
            for (int k = 3; k < 7; k++) w2v_prefetch_line(line + k * W2V_CACHE_LINE);
    }
}
