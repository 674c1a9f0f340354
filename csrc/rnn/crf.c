#include "crf.h"

#include <string.h>

#include "../simd/targets.h"

static void add_scaled(double *restrict sums, const double *restrict row, double factor, size_t count) {
    for (size_t j = 0; j < count; j++) sums[j] += factor * row[j];
}

static void normalise(double *row, const double *weights, size_t count) {
    double total = 0;
    for (size_t j = 0; j < count; j++) total += weights ? row[j] * weights[j] : row[j];
    for (size_t j = 0; j < count; j++) row[j] /= total;
}

static void forward_backward(double *forward, double *backward, const w2v_chain *c) {
    const size_t K = c->labels;
    memset(forward, 0, c->batch->tokens * K * sizeof *forward);
    memset(backward, 0, c->batch->tokens * K * sizeof *backward);
    for (size_t s = 0; s < c->batch->count; s++) {
        const size_t first = (size_t)c->batch->starts[s] * K, end = (size_t)c->batch->starts[s + 1] * K;
        for (size_t at = first; at < end; at += K) {
            if (at == first) add_scaled(forward + at, c->moves + K * K, 1, K);
            for (size_t i = 0; i < K && at > first; i++)
                add_scaled(forward + at, c->moves + i * K, forward[at - K + i], K);
            for (size_t j = 0; j < K; j++) forward[at + j] *= c->emitted[at + j];
            normalise(forward + at, NULL, K);
        }
        for (size_t next = end; next > first; next -= K) {
            double *const row = backward + next - K;
            for (size_t j = 0; j < K; j++)
                if (next == end) row[j] = 1;
                else add_scaled(row, c->moves_back + j * K, c->emitted[next + j] * backward[next + j], K);
            normalise(row, forward + next - K, K);
        }
    }
}

W2V_DEFINE_WIDEST(w2v_forward_backward, forward_backward, (double *forward, double *backward, const w2v_chain *chain),
                  forward, backward, chain)

/* The label whose total is highest with its transition to `next`. The first of equals wins. */
static size_t best_before(const double *totals, const double *transitions, size_t next, size_t K) {
    size_t best = 0;
    double highest = totals[0] + transitions[next];
    for (size_t i = 1; i < K; i++) {
        const double sum = totals[i] + transitions[i * (K + 1) + next];
        best = sum > highest ? i : best, highest = sum > highest ? sum : highest;
    }
    return best;
}

void w2v_viterbi(int64_t *path, double *totals, const double *transitions, size_t tokens, size_t K) {
    add_scaled(totals, transitions + K * (K + 1), 1, K);
    for (double *last = totals; last < totals + (tokens - 1) * K; last += K)
        for (size_t j = 0; j < K; j++) {
            const size_t i = best_before(last, transitions, j, K);
            last[K + j] += last[i] + transitions[i * (K + 1) + j];
        }
    for (size_t next = K; tokens--;)
        path[tokens] = (int64_t)(next = best_before(totals + tokens * K, transitions, next, K));
}
