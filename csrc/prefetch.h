/* Fetches rows into the cache, for writing, ahead of their use. */
#pragma once

#include <stddef.h>

enum { W2V_CACHE_LINE = 64 };

/* GCC takes a function that only prefetches for one without effects, and drops its calls. The asm prevents that. */
#if defined(__GNUC__) || defined(__clang__)
#define W2V_PREFETCH(address, ...) do { __builtin_prefetch(address, __VA_ARGS__); __asm__ volatile(""); } while (0)
#else
#define W2V_PREFETCH(address, ...) (void)(address)
#endif

static inline void w2v_prefetch_to_read(const void *address) { W2V_PREFETCH(address, 0); }

static inline void w2v_prefetch_line(const char *line) {
#if (defined(__GNUC__) || defined(__clang__)) && defined(__x86_64__)
    __asm__ volatile("prefetchw %0" : : "m"(*line)); /* at the baseline target, the built-in would ask only to read */
#else
    W2V_PREFETCH(line, 1);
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
    const char *line = (const char *)row, *last = line + w2v_bytes_to_prefetch(dims) - 1;
    for (; line < last; line += W2V_CACHE_LINE) W2V_PREFETCH(line, 0, 2);
    W2V_PREFETCH(last, 0, 2);
}

/* Rows that will be needed soon. A core waits on only a dozen or two misses at once, so to ask for many rows together
 * would stall it. Instead, the arithmetic asks for a row or two between its own steps. */
enum { W2V_QUEUE_SIZE = 512 };

typedef struct {
    size_t head, tail;
    const float *rows[W2V_QUEUE_SIZE];
} w2v_queue;

/* Whether a row is wanted is a coin toss, so there is no branch. */
static inline void w2v_enqueue(w2v_queue *queue, const float *row, int is_wanted) {
    queue->rows[queue->tail % W2V_QUEUE_SIZE] = row;
    queue->tail += (size_t)is_wanted;
}

/* Returns the row at this place from the head, or NULL. */
static inline const float *w2v_queued(const w2v_queue *queue, size_t place) {
    return place < queue->tail - queue->head ? queue->rows[(queue->head + place) % W2V_QUEUE_SIZE] : NULL;
}

static inline void w2v_dequeue(w2v_queue *queue, size_t count) {
    queue->head = count < queue->tail - queue->head ? queue->head + count : queue->tail;
}

static inline void w2v_prefetch_next(w2v_queue *queue, size_t dims) {
    if (queue->head != queue->tail) w2v_prefetch_row(queue->rows[queue->head++ % W2V_QUEUE_SIZE], dims);
}
