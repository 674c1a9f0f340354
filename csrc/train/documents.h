/* Makes runs from documents, which take turns.
 *
 * A run of consecutive tokens would step 64 times from the same tag, and push it with the same negative samples each
 * time. So here a run has a short piece from each of several documents, and a group has one token of each piece.
 */
#pragma once

#include "inputs.h"

enum {
    /* The tokens of a piece in DM, where they share most of their contexts. Joined inputs share nothing, and DBOW would
     * lose 0.02 in self-retrieval if four tokens stepped from the same tag, so those take one token at a time. */
    PIECE_TOKENS = 4,
    MAX_PIECES = MAX_RUN / PIECE_TOKENS,
    MAX_TAG_REPEATS = 2, /* pieces of one run, as when tags are class labels */
};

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

static void open_documents(rotation *turns, const source *s) {
    const w2v_sentences *documents = turns->documents;
    while (turns->waiting.count < turns->most_pieces && turns->next_document < documents->count) {
        const size_t d = turns->next_document;
        const w2v_span tags = documents->tag_spans[d];
        const size_t left = (size_t)(tags.end - tags.at) - turns->next_tag;
        const int is_dbow = s->model->documents == W2V_DBOW;
        const piece p = {.start = d ? (int32_t)s->text->ends[d - 1] : 0,
                         .end = (int32_t)s->text->ends[d],
                         .rate = documents->rates[d],
                         .tags = documents->tags + tags.at + turns->next_tag,
                         .tag_factors = documents->tag_factors + tags.at + turns->next_tag,
                         .tag_count = is_dbow ? left > 0 : left};
        if (p.start < p.end && (p.tag_count || !is_dbow))
            turns->waiting.each[turns->waiting.count++] = piece_from(s->model, p, p.start);
        if (p.tag_count < left) turns->next_tag++;
        else turns->next_document++, turns->next_tag = 0;
    }
}

static void prefetch_piece(arithmetic *math, const source *s, const piece *p) {
    const w2v_model *model = s->model;
    const tokens *text = s->text;
    for (int32_t k = p->at; model->negative && k < p->at + p->length; k++)
        enqueue(math, text->target_rows[k], (size_t)text->words[k]);
    for (size_t k = 0; p->at == p->start && k < smaller(p->tag_count, PIECE_TOKENS); k++)
        w2v_prefetch_row(w2v_find_row(s->tags, (size_t)p->tags[k]), model->dims);
    if (model->documents == W2V_DBOW) return;
    const int32_t ahead = (int32_t)smaller(model->right, WIDEST_BAND);
    for (int32_t k = p->at == p->start ? p->at : p->at + ahead; k < lesser(p->at + p->length + ahead, p->end); k++) {
        if (model->documents == W2V_DM) enqueue(math, text->input_rows[k], (size_t)text->words[k]);
        else w2v_prefetch_row(text->input_rows[k], model->dims); /* The queue's rows are as long as a joined input. */
    }
}

/* Takes the pieces whose turn it is, up to one with a word or a tag of which the run has enough. */
static void next_pieces(arithmetic *math, rotation *turns, const source *s, uint64_t *state, pieces *taken) {
    uint8_t words[REPEAT_SLOTS] = {0}, tags[REPEAT_SLOTS] = {0};
    const int32_t *text = s->text->words;
    pieces *waiting = &turns->waiting;
    open_documents(turns, s);
    for (taken->count = 0; taken->count < waiting->count; taken->count++) {
        piece p = waiting->each[taken->count];
        int fits = 1;
        for (int32_t k = p.at; k < p.at + p.length; k++) fits &= ++words[text[k] % REPEAT_SLOTS] <= MAX_REPEATS;
        for (size_t k = 0; fits && k < p.tag_count; k++) fits = ++tags[p.tags[k] % REPEAT_SLOTS] <= MAX_TAG_REPEATS;
        if (!fits && taken->count) break;
        draw_window(&p, s->model, state);
        taken->each[taken->count] = p;
        prefetch_piece(math, s, &p);
    }
    waiting->count -= taken->count;
    memmove(waiting->each, waiting->each + taken->count, waiting->count * sizeof(piece));
    EACH_PIECE(p, taken)
        if (p->at + p->length < p->end) waiting->each[waiting->count++] = piece_from(s->model, *p, p->at + p->length);
}

/* Lays the pieces' tokens end to end in `targets`, and makes them a run. In DBOW, its inputs are the tags' own rows. */
static void gather_pieces(const source *s, const pieces *taken, tokens *targets, run *r) {
    const int mode = s->model->documents;
    int32_t i = 0;
    r->spacing = 1;
    EACH_PIECE(p, taken) {
        if ((size_t)p->length > r->spacing) r->spacing = (size_t)p->length;
        if (mode == W2V_DM) gather_contexts(s, p, r->inputs + i, r->sizes + i);
        else if (mode == W2V_DBOW) r->inputs[i] = tag_row(s, p, 0), r->sizes[i] = 1;
        else gather_slots(s, p, r->inputs[i]), r->sizes[i] = 1;
        for (int32_t token = p->at; token < p->at + p->length; token++, i++) {
            targets->ids[i] = s->text->ids[token], targets->words[i] = s->text->words[token], r->rates[i] = p->rate;
            if (!s->model->negative) continue;
            targets->target_rows[i] = s->text->target_rows[token];
            targets->target_factors[i] = s->text->target_factors[token];
        }
    }
    r->length = i, targets->count = (size_t)i;
}

static void scatter_to_pieces(const source *s, const pieces *taken, const run *r) {
    const int mode = s->model->documents;
    float *const *errors = mode == W2V_DM ? context_errors(s, r) : r->errors;
    EACH_PIECE(p, taken) {
        if (mode == W2V_DM) scatter_to_contexts(s, p, errors);
        else if (mode == W2V_DBOW) scatter_to_tags(s, p, errors);
        else scatter_to_slots(s, p, *errors);
        errors += p->length;
    }
}
