/* Random walks over a graph, with the bias of node2vec (Grover and Leskovec, 2016).
 *
 * A step from a node takes one of its edges, in proportion to the edge's weight times one of three factors: `back` if
 * the edge leads to the previous node, `near` if it leads to a node to which the previous one has an edge too, and `far`
 * otherwise. Nothing is stored for pairs of edges, so memory is linear in the edges.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const int64_t *starts;  /* Node v has the edges from starts[v] up to starts[v + 1]. */
    const int32_t *targets; /* rising within each node */
    const double *sums;     /* each edge's weight plus those of its node's earlier edges, or NULL if all weigh 1 */
    double back, near, far;
    int is_directed; /* or else every edge has a twin of the same weight in the other direction */
    const int *stop;
} w2v_graph;

/* Writes a walk from each of `count` origins into a row of `walks`, which has `length` columns. A dead end leaves
 * the rest of its row unwritten. The walk in row k depends only on its origin and on `seed` + k. */
void w2v_walk(int32_t *walks, int64_t *lengths, const w2v_graph *graph, const int32_t *origins, size_t count,
              size_t length, uint64_t seed);
