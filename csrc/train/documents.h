/* Makes runs from documents, which take turns.
 *
 * A run of consecutive tokens would step 64 times from the same tag, and push it with the same negative samples each
 * time. So here a run has a short piece from each of several documents, and a group has one token of each piece.
 */
#pragma once

#include "tags.h"

enum {
    MAX_PIECES = MAX_RUN / PIECE_TOKENS,
    MAX_TAG_REPEATS = 2, /* pieces of one run, as when tags are class labels */
};

typedef struct {
    size_t count;
    piece each[MAX_PIECES];
} pieces;

typedef struct {
    const w2v_sentences *documents;
    size_t most_pieces; /* of a run */
    size_t next_document, next_tag;
    pieces waiting;
} rotation;

static inline piece piece_from(const w2v_model *model, piece p, int32_t at) {
    p.at = at, p.length = lesser(p.end - at, model->documents == W2V_DM ? PIECE_TOKENS : 1);
    return p;
}

static void open_documents(rotation *turns, const tagged_text *t) {
    const w2v_sentences *documents = turns->documents;
    while (turns->waiting.count < turns->most_pieces && turns->next_document < documents->count) {
        const size_t d = turns->next_document;
        const w2v_span tags = documents->tag_spans[d];
        const size_t left = (size_t)(tags.end - tags.at) - turns->next_tag;
        const int is_dbow = t->model->documents == W2V_DBOW;
        const piece p = {.start = d ? (int32_t)t->text->ends[d - 1] : 0,
                         .end = (int32_t)t->text->ends[d],
                         .rate = documents->rates[d],
                         .tags = documents->tags + tags.at + turns->next_tag,
                         .tag_factors = documents->tag_factors + tags.at + turns->next_tag,
                         .tag_count = is_dbow ? left > 0 : left};
        if (p.start < p.end && (p.tag_count || !is_dbow))
            turns->waiting.each[turns->waiting.count++] = piece_from(t->model, p, p.start);
        if (p.tag_count < left) turns->next_tag++;
        else turns->next_document++, turns->next_tag = 0;
    }
}

static void prefetch_piece(arithmetic *math, const tagged_text *t, const piece *p) {
    const w2v_model *model = t->model;
    const tokens *text = t->text;
    for (int32_t k = p->at; model->negative && k < p->at + p->length; k++) {
        enqueue(math, text->target_rows[k], (size_t)text->words[k]);
        prefetch_factor(model->noise_factors, (size_t)text->words[k]);
    }
    for (size_t k = 0; p->at == p->start && k < smaller(p->tag_count, PIECE_TOKENS); k++)
        w2v_prefetch_row(w2v_find_row(t->tags, (size_t)p->tags[k]), model->dims);
    if (model->documents == W2V_DBOW) return;
    const int32_t ahead = (int32_t)smaller(model->right, MAX_OFFSETS);
    for (int32_t k = p->at == p->start ? p->at : p->at + ahead; k < lesser(p->at + p->length + ahead, p->end); k++) {
        if (model->documents == W2V_DM) enqueue(math, text->input_rows[k], (size_t)text->words[k]);
        else w2v_prefetch_row(text->input_rows[k], model->dims); /* The queue's rows are as long as a joined input. */
        prefetch_factor(model->factors, (size_t)text->ids[k]);
    }
}

/* Takes the pieces whose turn it is, up to one with a word or a tag of which the run has enough. */
static void next_pieces(arithmetic *math, rotation *turns, const tagged_text *t, uint64_t *state, pieces *taken) {
    uint8_t words[REPEAT_SLOTS] = {0}, tags[REPEAT_SLOTS] = {0};
    const int32_t *text = t->text->words;
    pieces *waiting = &turns->waiting;
    open_documents(turns, t);
    for (taken->count = 0; taken->count < waiting->count; taken->count++) {
        piece p = waiting->each[taken->count];
        int fits = 1;
        for (int32_t k = p.at; k < p.at + p.length; k++) fits &= ++words[text[k] % REPEAT_SLOTS] <= MAX_REPEATS;
        for (size_t k = 0; fits && k < p.tag_count; k++) fits = ++tags[p.tags[k] % REPEAT_SLOTS] <= MAX_TAG_REPEATS;
        if (!fits && taken->count) break;
        draw_window(&p, t->model, state);
        taken->each[taken->count] = p;
        prefetch_piece(math, t, &p);
    }
    waiting->count -= taken->count;
    memmove(waiting->each, waiting->each + taken->count, waiting->count * sizeof(piece));
    for (const piece *p = taken->each; p < taken->each + taken->count; p++)
        if (p->at + p->length < p->end) waiting->each[waiting->count++] = piece_from(t->model, *p, p->at + p->length);
}

/* Lays the pieces' tokens end to end in `targets`, and makes them a run. In DBOW, its inputs are the tags' own rows. */
static void gather_pieces(arithmetic *math, const tagged_text *t, const pieces *taken, tokens *targets, run *r,
                          float *sizes) {
    const int mode = t->model->documents;
    size_t at = 0;
    r->spacing = 1;
    for (const piece *p = taken->each; p < taken->each + taken->count; at += (size_t)p++->length) {
        if ((size_t)p->length > r->spacing) r->spacing = (size_t)p->length;
        for (size_t i = at, token = (size_t)p->at; i < at + (size_t)p->length; i++, token++) {
            targets->ids[i] = t->text->ids[token], targets->words[i] = t->text->words[token];
            if (t->model->negative) targets->target_rows[i] = t->text->target_rows[token];
            r->rates[i] = p->rate, sizes[i] = 1;
        }
        if (mode == W2V_DBOW) r->inputs[at] = tag_row(t, p, 0);
        else if (mode == W2V_DM) gather_tagged_contexts(math, t, p, r->inputs + at, sizes + at);
        else gather_slots(t, p, r->inputs[at]);
    }
    targets->count = r->length = at;
}

/* `math` is for rows as long as a tag. */
static void scatter_to_pieces(arithmetic *math, const tagged_text *t, const pieces *taken, const run *r,
                              const float *sizes, w2v_window *windows) {
    size_t at = 0;
    for (const piece *p = taken->each; p < taken->each + taken->count; at += (size_t)p++->length) {
        if (t->model->documents == W2V_DBOW) scatter_to_tags(math, t, p, r->errors + at);
        else if (t->model->documents == W2V_DM)
            scatter_to_tagged_contexts(math, t, p, r->errors + at, -1 - (int32_t)at, sizes + at, windows);
        else scatter_to_slots(math, t, p, r->errors[at]);
    }
}
