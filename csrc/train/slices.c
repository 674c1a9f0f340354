#include "slices.h"

#include "../random.h"

#ifdef _WIN32
#include <windows.h>
#define sched_yield SwitchToThread
#else
#include <sched.h>
#endif

static void train_slice(w2v_slices *work, size_t slice, w2v_replica *replica, void *scratch) {
    const w2v_sentences *text = &work->text;
    const size_t first = (size_t)work->slice_starts[slice], end = (size_t)work->slice_starts[slice + 1];
    const int64_t start = first ? text->ends[first - 1] : 0, stop = end ? text->ends[end - 1] : 0;
    w2v_sentences part = *text;
    part.ends += first, part.rates += first, part.count = end - first, part.start = start;
    if (part.tag_spans) part.tag_spans += first;
    uint32_t is_bad = 0;
    for (int64_t k = start; k < stop; k++) is_bad |= (uint32_t)text->ids[k] + 1 > (uint32_t)work->id_count;
    for (size_t m = 0; replica && m < W2V_MATRICES; m++) replica->matrices[m].count = 0;
    if (is_bad) atomic_store(&work->has_bad_id, 1);
    else work->results[slice] = w2v_train(work->trainer, replica, &part, w2v_peek(work->seed, slice), scratch);
}

static inline size_t take_task(w2v_slices *work) { return atomic_fetch_add(&work->tasks_taken, 1); }

/* Tasks are taken in order, so whatever this waits for is running. Returns 0 if training has been stopped. */
static int wait_for(w2v_slices *work, size_t tasks) {
    while (atomic_load(&work->tasks_done) < tasks && !*work->trainer->stop) sched_yield();
    return !*work->trainer->stop;
}

static int train_rounds(w2v_slices *work, void *scratch) {
    size_t task = take_task(work), before = 0;
    for (size_t r = 0; r < work->rounds; r++) {
        const size_t first = (size_t)work->round_starts[r], slices = (size_t)work->round_starts[r + 1] - first;
        for (; task < before + slices + work->stripes; task = take_task(work)) {
            const size_t k = task - before;
            if (!wait_for(work, k < slices ? before : before + slices)) return 0;
            if (k < slices) train_slice(work, first + k, work->team + k, scratch);
            else w2v_merge_stripe(work->trainer->model, work->team, slices, k - slices, work->stripes, work->rules[r]);
            atomic_fetch_add(&work->tasks_done, 1);
        }
        before += slices + work->stripes;
    }
    return wait_for(work, before);
}

int w2v_train_slices(w2v_slices *work, void *scratch) {
    if (work->team) return train_rounds(work, scratch);
    for (size_t slice; !*work->trainer->stop && (slice = take_task(work)) < work->slices;) {
        train_slice(work, slice, NULL, scratch);
        atomic_fetch_add(&work->tasks_done, 1);
    }
    return atomic_load(&work->tasks_done) == work->slices;
}
