/* A classifier's prediction in one call. For a sentence, a call for each layer would take as long as the arithmetic. */
#pragma once

#include "pooling.h"
#include "sweep.h"

typedef struct {
    w2v_sweep first; /* with the batch and its inputs; the weights and known terms of the other sweeps follow its own */
    size_t layers, directions, classes;
    w2v_pooling_mode pooling;
    const float *output_weights; /* (directions * H + 1, classes), with the bias last */
} w2v_classifier;

/* The floats that `first.workspace` must have. */
size_t w2v_scores_workspace(const w2v_classifier *classifier);

/* Writes the scores (B, classes). Returns 1 if it was stopped. */
int w2v_scores(float *scores, const w2v_classifier *classifier);
