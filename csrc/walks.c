#include "walks.h"

#include "prefetch.h"
#include "random.h"

enum { WALKERS = 32 }; /* They take turns, so that they wait for memory together. */
enum { NONE = -1 };

typedef struct {
    int64_t first, end;
} edges;

typedef struct {
    uint64_t random;
    int32_t *next, *end; /* in its row of the walks */
    int32_t previous;
    edges here, before;  /* of the node where it is, and of the previous one */
    double way_back;     /* the weight of the edge to the previous node */
    int64_t proposal;    /* an edge, or NONE for the way back */
    int64_t tries;       /* in this step */
} walker;

static inline double uniform(walker *w) { return (double)(int64_t)(w2v_draw(&w->random) >> 11) * 0x1p-53; }

static inline double weight_before(const w2v_graph *g, edges of, int64_t edge) {
    return !g->sums ? (double)(edge - of.first) : edge > of.first ? g->sums[edge - 1] : 0;
}

static inline double weight_of(const w2v_graph *g, edges of, int64_t edge) {
    return g->sums ? g->sums[edge] - weight_before(g, of, edge) : 1;
}

/* If the weights of these edges lie end to end, returns the edge at this point. */
static inline int64_t edge_at(const w2v_graph *g, edges of, double point) {
    int64_t at = of.first, size = of.end - of.first;
    if (!g->sums) return at + (point < (double)size ? (int64_t)point : size - 1);
    for (; size > 1; size -= size / 2) at += g->sums[at + size / 2 - 1] <= point ? size / 2 : 0;
    return at;
}

/* Returns the last of these edges whose target is at most `node`, or else the first. There must be one. */
static inline int64_t search(const w2v_graph *g, edges of, int32_t node) {
    int64_t at = of.first;
    for (int64_t size = of.end - at; size > 1; size -= size / 2) at += g->targets[at + size / 2] <= node ? size / 2 : 0;
    return at;
}

static inline int64_t edge_to(const w2v_graph *g, edges of, int32_t node) {
    const int64_t at = search(g, of, node);
    return g->targets[at] == node ? at : NONE;
}

/* Takes the next near edge from `own`, or returns NONE. Each list leaps ahead to the other, so the shorter sets the cost. */
static int64_t next_near(const w2v_graph *g, edges *own, edges *other, int32_t previous) {
    while (own->first < own->end && other->first < other->end) {
        const int32_t mine = g->targets[own->first], theirs = g->targets[other->first];
        if (mine < theirs) own->first = search(g, *own, theirs - 1) + 1;
        else if (theirs < mine) other->first = search(g, *other, mine - 1) + 1;
        else if (own->first++, other->first++, mine != previous) return own->first - 1;
    }
    return NONE;
}

/* Chooses an edge without rejection: first its kind, by the total weight of each, and then an edge of that kind. */
static int64_t choose_exactly(const w2v_graph *g, walker *w) {
    const int64_t way_back = edge_to(g, w->here, w->previous);
    const double back = way_back == NONE ? 0 : weight_of(g, w->here, way_back);
    int64_t edge, far_edges = w->here.end - w->here.first - (way_back != NONE);
    double near = 0;
    edges own = w->here, other = w->before;
    for (; (edge = next_near(g, &own, &other, w->previous)) != NONE; far_edges--) near += weight_of(g, w->here, edge);
    const double rest = weight_before(g, w->here, w->here.end) - back - near, far = far_edges && rest > 0 ? rest : 0;

    const double kind = uniform(w) * (back * g->back + near * g->near + far * g->far);
    if (kind < back * g->back) return way_back;
    const int is_near = kind < back * g->back + near * g->near;
    double point = uniform(w) * (is_near ? near : far);
    /* A point among the far edges alone moves past each edge of another kind that lies before it. */
    for (own = w->here, other = w->before; (edge = next_near(g, &own, &other, w->previous)) != NONE;) {
        const double weight = weight_of(g, w->here, edge);
        if (is_near && (point -= weight) < 0) return edge;
        if (!is_near && point >= weight_before(g, w->here, edge) - (edge > way_back ? back : 0)) point += weight;
    }
    if (back && point >= weight_before(g, w->here, way_back)) point += back;
    return edge_at(g, w->here, point > 0 ? point : 0);
}

static inline int is_biased(const w2v_graph *g, const walker *w) {
    return w->previous != NONE && (g->back != g->near || g->far != g->near);
}

static inline double higher_factor(const w2v_graph *g) { return g->near > g->far ? g->near : g->far; }

/* Looks up the edges of a node that the walker has reached, and fetches what the first steps of searches will read. */
static inline void arrive(const w2v_graph *g, walker *w) {
    w->here = (edges){g->starts[w->next[-1]], g->starts[w->next[-1] + 1]};
    const int64_t last = w->here.end - 1, size = w->here.end - w->here.first;
    if (!size) w->end = w->next;
    for (int k = 0; size && g->sums && k < 8; k++) w2v_prefetch_to_read(g->sums + last - k * size / 8);
    for (int k = 0; size && g->far != g->near && k < 4; k++) w2v_prefetch_to_read(g->targets + last - k * size / 4);
}

/* The way back has a share of its own, so that a large factor for it causes no rejections. */
static inline void propose(const w2v_graph *g, walker *w) {
    const double total = weight_before(g, w->here, w->here.end);
    w->proposal = edge_at(g, w->here, uniform(w) * total);
    w2v_prefetch_to_read(g->targets + w->proposal);
    if (!is_biased(g, w)) return;
    if (g->is_directed && !w->tries) {
        const int64_t edge = edge_to(g, w->here, w->previous);
        w->way_back = edge == NONE ? 0 : weight_of(g, w->here, edge);
    }
    const double back = w->way_back * g->back;
    if (uniform(w) * (back + total * higher_factor(g)) < back) w->proposal = NONE;
}

static inline int is_accepted(const w2v_graph *g, walker *w, int32_t node) {
    const double height = uniform(w) * higher_factor(g);
    if (node == w->previous) return 0;
    if (height < g->near && height < g->far) return 1;
    return (edge_to(g, w->before, node) != NONE) == (height < g->near);
}

/* With extreme factors nearly every proposal fails. So the tries end once they have cost as much as an exact choice. */
static inline void decide(const w2v_graph *g, walker *w) {
    int64_t edge = w->proposal;
    if (is_biased(g, w) && edge != NONE && !is_accepted(g, w, g->targets[edge])) {
        if (++w->tries < w->here.end - w->here.first && w->tries < w->before.end - w->before.first) return;
        edge = choose_exactly(g, w);
    }
    const int32_t node = edge == NONE ? w->previous : g->targets[edge];
    if (edge != NONE) w->way_back = weight_of(g, w->here, edge);
    w->previous = w->next[-1], w->before = w->here, w->tries = 0;
    *w->next++ = node;
    w2v_prefetch_to_read(g->starts + node);
}

void w2v_walk(int32_t *walks, int64_t *lengths, const w2v_graph *graph, const int32_t *origins, size_t count,
              size_t length, uint64_t seed) {
    const w2v_graph g = *graph; /* A copy stays in registers. */
    walker team[WALKERS];
    size_t rows[WALKERS], active = 0, started = 0;
    while ((active || started < count) && !*(const volatile int *)g.stop) {
        for (; active < WALKERS && started < count; started++) {
            int32_t *row = walks + started * length;
            row[0] = origins[started], rows[active] = started;
            team[active++] = (walker){w2v_mix(seed + started), row + 1, row + length, .previous = NONE};
        }
        for (size_t k = 0; k < active;) {
            if (team[k].next < team[k].end && !team[k].tries) arrive(&g, team + k);
            if (team[k].next < team[k].end) {
                k++;
                continue;
            }
            lengths[rows[k]] = team[k].end - (walks + rows[k] * length);
            active--, team[k] = team[active], rows[k] = rows[active];
        }
        for (size_t k = 0; k < active; k++) propose(&g, team + k);
        for (size_t k = 0; k < active; k++) decide(&g, team + k);
    }
}
