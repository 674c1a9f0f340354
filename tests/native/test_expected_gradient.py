"""The kernel samples windows, shares negative samples and weights them. On average it must take word2vec's step."""

import itertools
import math

import numpy as np
import pytest
from scipy.special import expit

from tests.native.cases import problem
from w2vlite._native.vectors import Model, Noise, Trainer, available_kernels
from w2vlite._training._fast import SAMPLE_WEIGHT

WORDS, NEGATIVE, RATE, DRAWS = 12, 5, 1e-4, 4000
NOISE = np.arange(1, WORDS + 1) / np.arange(1, WORDS + 1).sum()


def true_step(vectors, outputs, sentences, skip_gram, window):
    """word2vec's step at the rate 1, summed over every window size and negative sample with its probability."""
    steps = np.zeros((2, *vectors.shape))
    shares = (np.arange(count := math.lcm(*filter(None, window))) + 0.5) / count
    for sentence, (left, right) in itertools.product(sentences, np.ceil(np.outer(shares, window)).astype(int)):
        for place, target in enumerate(sentence):
            context = [*sentence[max(place - left, 0) : place], *sentence[place + 1 : place + 1 + right]]
            is_target = np.arange(WORDS) == target
            for members in [[word] for word in context] if skip_gram else filter(None, [context]):
                hidden = vectors[members].mean(axis=0)
                pulls = (is_target - expit(outputs @ hidden)) * np.where(is_target, 1, NEGATIVE * NOISE) / count
                np.add.at(steps[0], members, pulls @ outputs)
                steps[1] += np.outer(pulls, hidden)
    return steps


@pytest.mark.parametrize("skip_gram", [True, False], ids=["sg", "cbow"])
@pytest.mark.parametrize("window", [(3, 3), (5, 2), (0, 4), (17, 17)], ids=str)
def test_the_mean_step_is_word2vecs_gradient(skip_gram, window):
    options = {"rows": np.arange(WORDS), "keep": [2**32 - 1] * WORDS, "noise": Noise(np.cumsum(NOISE) * 1e6)}
    arguments, _ = problem(16, skip_gram, NEGATIVE, words=WORDS, window=window, **options)
    ids, ends = np.random.default_rng(0).integers(WORDS, size=100, dtype=np.int32), np.int64([1, 3, 7, 20, 70, 100])
    matrices = arguments["vectors"], arguments["noise_weights"]
    start, total = np.array(matrices), np.zeros((2, WORDS, 16))
    trainer = Trainer(Model(**arguments), next(iter(available_kernels())), sample_weight=SAMPLE_WEIGHT)
    for seed in range(DRAWS):
        trainer.train(ids, ends, np.full(len(ends), RATE, np.float32), seed)
        total += np.array(matrices) - start
        matrices[0][:], matrices[1][:] = start

    expected = true_step(*start.astype(np.float64), np.split(ids, ends[:-1]), skip_gram, window)
    for mean, true in zip(total / DRAWS / RATE, expected, strict=True):
        assert np.linalg.norm(mean - true) < 0.02 * np.linalg.norm(true)
