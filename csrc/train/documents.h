/* Doc2Vec: each word of a document is predicted from the document's tags, alone or with the word's context.
 *
 * A run of consecutive tokens would step 64 times from the same tag, and push it with the same negative samples each
 * time. So here a run has a short piece from each of several documents, and a group has one token of each piece.
 */
#ifndef W2V_DOCUMENTS_H
#define W2V_DOCUMENTS_H

#include "inputs.h"
#include "worker.h"

enum {
    /* In DM, where they share most of their contexts. Joined inputs share nothing, and DBOW would lose 0.02 in
     * self-retrieval if four tokens stepped from the same tag, so those take one token at a time. */
    PIECE_TOKENS = 4,
    MAX_PIECES = MAX_RUN / PIECE_TOKENS,
    MAX_TAG_REPEATS = 2, /* pieces of one run, as when tags are class labels */
};

/* The tokens from `at` on, of a document that reaches from `start` to `end`. In DBOW each tag has pieces of its own. */
typedef struct {
    int32_t start, at, length, end;
    int32_t left, right; /* the window */
    float rate;
    const int32_t *tags;
    size_t tag_count;
} piece;

typedef struct {
    size_t count;
    piece each[MAX_PIECES];
} pieces;

/* The documents of a unit, which take turns. */
typedef struct {
    const w2v_sentences *documents;
    size_t next_document, next_tag;
    pieces waiting;
    /* The tokens in the order of the text. The worker's lists hold only those of the run. */
    const int32_t *ids, *words;
    float *const *target_rows;
} rotation;

static inline piece piece_from(const worker *w, piece p, int32_t at) {
    p.at = at, p.length = lesser(p.end - at, w->model->documents == W2V_DM ? PIECE_TOKENS : 1);
    return p;
}

static void open_documents(const worker *w, rotation *turns) {
    const w2v_sentences *documents = turns->documents;
    const size_t most = smaller(MAX_PIECES, w->trainer->group_size);
    while (turns->waiting.count < most && turns->next_document < documents->count) {
        const size_t d = turns->next_document;
        const w2v_span tags = documents->tag_spans[d];
        const size_t left = (size_t)(tags.end - tags.at) - turns->next_tag;
        const int is_dbow = w->model->documents == W2V_DBOW;
        const piece p = {.start = d ? (int32_t)w->ends[d - 1] : 0,
                         .end = (int32_t)w->ends[d],
                         .rate = documents->rates[d],
                         .tags = documents->tags + tags.at + turns->next_tag,
                         .tag_count = is_dbow ? left > 0 : left};
        if (p.start < p.end && (p.tag_count || !is_dbow))
            turns->waiting.each[turns->waiting.count++] = piece_from(w, p, p.start);
        if (p.tag_count < left) turns->next_tag++;
        else turns->next_document++, turns->next_tag = 0;
    }
}

static void prefetch_piece(worker *w, const rotation *turns, const piece *p) {
    const w2v_model *model = w->model;
    for (int32_t k = p->at; model->negative && k < p->at + p->length; k++) enqueue(w, turns->target_rows[k]);
    for (size_t k = 0; p->at == p->start && k < smaller(p->tag_count, PIECE_TOKENS); k++)
        w2v_enqueue(&w->context.coming, w2v_find_row(&w->tag_rows, (size_t)p->tags[k]), model->dims);
    if (model->documents == W2V_DBOW) return;
    const int32_t ahead = (int32_t)smaller(model->right, MAX_OFFSETS);
    for (int32_t k = p->at == p->start ? p->at : p->at + ahead; k < lesser(p->at + p->length + ahead, p->end); k++)
        w2v_enqueue(&w->context.coming, w->input_rows[k], model->dims);
}

/* Takes the pieces whose turn it is, up to one with a word or a tag of which the run has enough. */
static void next_pieces(worker *w, rotation *turns, pieces *taken) {
    const w2v_model *model = w->model;
    uint8_t words[REPEAT_SLOTS] = {0}, tags[REPEAT_SLOTS] = {0};
    pieces *waiting = &turns->waiting;
    open_documents(w, turns);
    for (taken->count = 0; taken->count < waiting->count; taken->count++) {
        piece p = waiting->each[taken->count];
        int fits = 1;
        for (int32_t k = p.at; k < p.at + p.length; k++) fits &= ++words[turns->words[k] % REPEAT_SLOTS] <= MAX_REPEATS;
        for (size_t k = 0; fits && k < p.tag_count; k++) fits = ++tags[p.tags[k] % REPEAT_SLOTS] <= MAX_TAG_REPEATS;
        if (!fits && taken->count) break;
        const uint64_t shrink = model->shrink_windows ? w2v_draw(&w->window_state) : 0;
        p.left = (int32_t)smaller(model->left - w2v_below(shrink, model->left), (size_t)(p.end - p.start));
        p.right = (int32_t)smaller(model->right - w2v_below(shrink, model->right), (size_t)(p.end - p.start));
        taken->each[taken->count] = p;
        prefetch_piece(w, turns, &p);
    }
    waiting->count -= taken->count;
    memmove(waiting->each, waiting->each + taken->count, waiting->count * sizeof(piece));
    for (const piece *p = taken->each; p < taken->each + taken->count; p++)
        if (p->at + p->length < p->end) waiting->each[waiting->count++] = piece_from(w, *p, p->at + p->length);
}

static inline float *tag_row(worker *w, const piece *p, size_t k) { return w2v_row(&w->tag_rows, (size_t)p->tags[k]); }

static inline float tag_lock(const worker *w, const piece *p, size_t k) {
    return w->model->tag_locks ? w->model->tag_locks[(size_t)p->tags[k] % w->model->tag_lock_count] : 1;
}

/* The context of a piece's i-th token. With the tags it has `size_of` rows. */
static inline w2v_window context_of(const piece *p, int32_t i) {
    const int32_t centre = p->at + i;
    return (w2v_window){greater(centre - p->left, p->start), lesser(centre + p->right + 1, p->end), centre, 1};
}

static inline float size_of(const piece *p, w2v_window context) {
    return (float)(context.end - context.first - 1) + (float)p->tag_count;
}

/* In DM, each input is the sum or the mean of a token's context and the tags. */
static void gather_with_tags(worker *w, const piece *p, float *const *inputs, float *pairs) {
    float scales[PIECE_TOKENS], *tags[PIECE_TOKENS];
    for (int32_t i = 0; i < p->length; i++) {
        const float size = size_of(p, w->windows[i] = context_of(p, i));
        scales[i] = w->windows[i].scale = w->model->cbow_mean && size ? 1 / size : 1, pairs[i] = size > 0;
    }
    w->kernel->sum_windows(&w->context, inputs, 0, w->input_rows, w->windows, (size_t)p->length);
    for (size_t k = 0; k < p->tag_count; k++) {
        for (int32_t i = 0; i < p->length; i++) tags[i] = i ? tags[0] : tag_row(w, p, k);
        w->kernel->scale_rows(&w->context, inputs, 1, scales, tags, (size_t)p->length);
    }
}

/* The tags get the errors of all the piece's tokens. In DM, each word also gets those of the tokens near it. */
static void scatter_to_tags(worker *w, const rotation *turns, const piece *p, float *const *piece_errors) {
    const w2v_model *model = w->model;
    const int32_t blank = -1;
    float *list[1 + PIECE_TOKENS] = {w->input_room[0]}, **errors = list + 1;
    memcpy(errors, piece_errors, (size_t)p->length * sizeof *errors);
    if (model->documents == W2V_DM) {
        for (int32_t i = 0; model->divide_error && i < p->length; i++) {
            const float size = size_of(p, context_of(p, i));
            for (size_t c = 0; size && c < model->dims; c++) errors[i][c] /= size;
        }
        const int32_t first = context_of(p, 0).first, count = context_of(p, p->length - 1).end - first;
        for (int32_t k = 0, i = first - p->at; k < count; k++, i++)
            w->windows[k] = (w2v_window){greater(i - p->right, 0), lesser(i + p->left + 1, p->length),
                                         i < 0 || i >= p->length ? blank : i,
                                         model->locks ? model->locks[turns->ids[first + k]] : 1};
        w->kernel->sum_windows(&w->context, w->input_rows + first, 1, errors, w->windows, (size_t)count);
        if (w->is_merging) w2v_merge_listed(&w->vectors, w->input_rows + first, (size_t)count);
    }
    for (size_t k = 0; k < p->tag_count; k++) {
        float locks[PIECE_TOKENS];
        for (size_t i = 0; i < PIECE_TOKENS; i++) locks[i] = tag_lock(w, p, k);
        w->kernel->add_rows(&w->context, tag_row(w, p, k), locks, errors, (size_t)p->length);
    }
}

/* What is in a slot of a joined input. Too few tags are repeated, and too many take turns. */
static inline float *row_in_slot(worker *w, const rotation *turns, const piece *p, size_t slot, float *lock) {
    const w2v_model *model = w->model;
    const int64_t token = p->at + w2v_offset_in_slot(model, slot);
    if (slot < model->tag_slots && p->tag_count) {
        const size_t k = (slot + (p->tag_count > model->tag_slots ? (size_t)(p->at - p->start) : 0)) % p->tag_count;
        return *lock = tag_lock(w, p, k), tag_row(w, p, k);
    }
    if (slot < model->tag_slots || token < p->start || token >= p->end)
        return *lock = model->null_lock, w2v_row(&w->vectors, model->null_row);
    return *lock = model->locks ? model->locks[turns->ids[token]] : 1, w->input_rows[token];
}

static void gather_slots(worker *w, const rotation *turns, const piece *p, float *input) {
    const size_t dims = w->model->dims;
    float lock;
    for (size_t slot = 0; slot < w2v_slots(w->model); slot++)
        memcpy(input + slot * dims, row_in_slot(w, turns, p, slot, &lock), dims * sizeof(float));
}

static void scatter_to_slots(worker *w, const rotation *turns, const piece *p, float *error) {
    const size_t width = w->context.dims, dims = w->context.dims = w->model->dims;
    for (size_t slot = 0; slot < w2v_slots(w->model); slot++, error += dims) {
        float lock, *row = row_in_slot(w, turns, p, slot, &lock);
        w->kernel->scale_rows(&w->context, &row, 1, &lock, &error, 1);
        if (w->is_merging) w2v_merge_listed(&w->vectors, &row, 1);
    }
    w->context.dims = width;
}

/* Makes the pieces the worker's run, with the band in which each input predicts its own token. */
static void gather_pieces(worker *w, const rotation *turns, const pieces *taken, run *r, band *b) {
    size_t at = 0;
    r->spacing = 1;
    for (const piece *p = taken->each; p < taken->each + taken->count; at += (size_t)p++->length) {
        if ((size_t)p->length > r->spacing) r->spacing = (size_t)p->length;
        for (size_t i = at, token = (size_t)p->at; i < at + (size_t)p->length; i++, token++) {
            w->ids[i] = turns->ids[token], w->words[i] = turns->words[token];
            r->rates[i] = p->rate, b->pairs[i] = 1;
            if (w->model->negative) w->target_rows[i] = turns->target_rows[token];
            if (w->model->documents == W2V_DBOW) w->inputs[i] = tag_row(w, p, 0);
        }
        if (w->model->documents == W2V_DM) gather_with_tags(w, p, w->inputs + at, b->pairs + at);
        if (w->model->documents == W2V_CONCATENATION) gather_slots(w, turns, p, w->inputs[at]);
    }
    w->token_count = r->length = at;
    centre_band(b, r);
    if (w->model->tree_weights || !w->model->negative) clear_errors(w, r); /* or else `train_centres` sets them */
}

static void scatter_pieces(worker *w, const rotation *turns, const pieces *taken) {
    float *const *errors = w->errors;
    for (const piece *p = taken->each; p < taken->each + taken->count; errors += p++->length)
        if (w->model->documents == W2V_CONCATENATION) scatter_to_slots(w, turns, p, *errors);
        else scatter_to_tags(w, turns, p, errors);
}

#endif
