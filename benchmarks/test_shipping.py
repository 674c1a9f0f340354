"""Classifiers that start from vectors of the corpus: their accuracy, and whether their explanations are faithful."""

import numpy as np
import pytest

from benchmarks import jobs, networks
from w2vlite import rnn

SETS = {"trec": "TREC questions", "polarity": "sentence polarity", "zh-reviews": "Chinese reviews"}


def changed_by_deleting(model, texts):
    """How often the label changes when a fifth of a text's tokens go: those that speak most for it, or random ones."""
    rng, explained = np.random.default_rng(0), [pairs for pairs in map(model.explain, texts) if len(pairs) > 4]

    def labels_without(order):
        gone = [set(order(pairs)[: len(pairs) // 5]) for pairs in explained]
        return model.predict(
            [
                [token for at, (token, _) in enumerate(pairs) if at not in some]
                for pairs, some in zip(explained, gone, strict=True)
            ]
        )

    whole = labels_without(lambda pairs: [])
    top = labels_without(lambda pairs: np.argsort([-value for _, value in pairs]))
    return np.mean(top != whole), np.mean(labels_without(lambda pairs: rng.permutation(len(pairs))) != whole)


@pytest.mark.parametrize("name", ["trec", "polarity"])
def test_classifier(record, folder, english, name):
    training, test = networks.read_set(folder, name)
    seconds, model = jobs.timed(lambda: rnn.TextClassifier(english, seed=0).fit(*training))
    figures = {"Accuracy": model.score(*test)}
    figures["Labels changed"] = "{:.0%} / {:.0%}".format(*changed_by_deleting(model, test[0][:500]))
    record(SETS[name], "w2vlite", seconds, **figures)
