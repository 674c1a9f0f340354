/* Shares a unit of work among threads, in slices. The next free thread takes the next task.
 *
 * Without a team, a task trains the model on a slice. With one, the slices come in rounds: each trains a replica, and
 * then further tasks merge the replicas into the model, stripe by stripe. So no result depends on the threads.
 */
#ifndef W2V_SLICES_H
#define W2V_SLICES_H

#include <stdatomic.h>

#include "train.h"

typedef struct {
    const w2v_trainer *trainer;
    w2v_sentences text;
    size_t id_count;
    const int64_t *slice_starts; /* (slices + 1): sentences */
    size_t slices;
    uint64_t seed;
    w2v_result *results; /* (slices) */

    w2v_replica *team;           /* NULL, or enough for the slices of any round */
    const int64_t *round_starts; /* (rounds + 1): slices */
    const w2v_merge_rule *rules; /* (rounds) */
    size_t rounds, stripes;

    atomic_size_t tasks_taken, tasks_done;
    atomic_int has_bad_id; /* a slice with an id outside the lexicon is left out */
} w2v_slices;

/* Takes tasks while there are any, and returns whether all are done. With a team, it waits for that.
 * `scratch` is this thread's own, and suits any slice. */
int w2v_train_slices(w2v_slices *work, void *scratch);

#endif
