/* Trains one unit of work without Python, for a processor that only an emulator has. See test_neon.py.
 * Standard input holds arrays, each after its size in bytes. The results go to standard output. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "train/train.h"

static void *read_array(size_t *bytes) {
    if (fread(bytes, sizeof *bytes, 1, stdin) != 1) abort();
    void *array = *bytes ? malloc(*bytes) : NULL;
    if (fread(array, 1, *bytes, stdin) != *bytes) abort();
    return array;
}

int main(void) {
    size_t bytes, matrix_bytes[3];
    const int64_t *setting = read_array(&bytes);
    w2v_model model = {0};
    w2v_sentences sentences = {0};
    const int stop = 0;
    w2v_trainer trainer = {.model = &model, .merge_after = 2, .compute_loss = 1, .stop = &stop};
    trainer.group_size = W2V_MAX_GROUP, trainer.sample_weight = 1;
    trainer.kernel = w2v_available_kernel(0);
    if (strcmp(trainer.kernel->name, "neon")) abort();

    model.words = *setting++, model.dims = *setting++, model.skip_gram = *setting++, model.negative = *setting++;
    model.left = *setting++, model.right = *setting++, model.cbow_mean = model.shrink_windows = 1;
    trainer.hot_nodes = trainer.hot_rows = *setting++, sentences.count = *setting++;
    const uint64_t seed = *setting;
    float **const matrices[] = {&model.vectors, &model.noise_weights, &model.tree_weights};
    for (int k = 0; k < 3; k++) *matrices[k] = read_array(matrix_bytes + k);
    model.factors = read_array(&bytes);
    model.noise_factors = read_array(&bytes);
    model.tree_factors = read_array(&bytes);
    model.lexicon = (w2v_lexeme *)read_array(&bytes) + 1;
    model.path_starts = read_array(&bytes);
    model.path_nodes = read_array(&bytes);
    model.path_bits = read_array(&bytes);
    model.noise_table = read_array(&bytes);
    sentences.ids = read_array(&bytes);
    sentences.ends = read_array(&bytes);
    sentences.rates = read_array(&bytes);

    void *scratch = malloc(w2v_train_scratch_bytes(&trainer, sentences.ends[sentences.count - 1], sentences.count));
    const w2v_result result = w2v_train(&trainer, NULL, &sentences, seed, scratch);
    fwrite(&result, sizeof result, 1, stdout);
    for (int k = 0; k < 3; k++) fwrite(*matrices[k], 1, matrix_bytes[k], stdout);
    return 0;
}
