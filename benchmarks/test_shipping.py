"""Trained networks in use: how small they get, and whether their explanations are faithful."""

import numpy as np
import pytest

from benchmarks import jobs, networks
from w2vlite import rnn

SETS = {"trec": "TREC questions", "polarity": "sentence polarity", "zh-reviews": "Chinese reviews"}

pytestmark = pytest.mark.table("default-fits")


def compression(model, score, tmp_path):
    """Return the score and the file's size, before and after `compress`."""
    figures = {}
    for each, when in ((model, ""), (model.compress(), ", compressed")):
        each.save(path := tmp_path / "model")
        figures |= {f"Score{when}": score(each), f"File MB{when}": f"{path.stat().st_size / 1e6:.1f}"}
    return figures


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


@pytest.mark.parametrize("name", SETS)
def test_classifier(record, folder, request, tmp_path, name):
    training, test = networks.read_set(folder, name)
    embeddings = None if name.startswith("zh") else request.getfixturevalue("english")
    seconds, model = jobs.timed(lambda: rnn.TextClassifier(embeddings, seed=0).fit(*training))
    figures = compression(model, lambda each: each.score(*test), tmp_path)
    figures["Labels changed"] = "{:.0%} / {:.0%}".format(*changed_by_deleting(model, test[0][:500]))
    record(SETS[name], "w2vlite", seconds, **figures)
