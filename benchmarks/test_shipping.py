"""Trained networks in use: how small they get, and whether their explanations are faithful."""

import numpy as np
import pytest

from benchmarks import networks
from w2vlite import rnn


def compression(model, score, tmp_path):
    figures = []
    for each in (model, model.compress()):
        each.save(tmp_path / "model")
        figures.append(f"{(tmp_path / 'model').stat().st_size / 1e6:.2f} MB at {score(each):.4f}")
    return " to ".join(figures)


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


@pytest.mark.parametrize("name", ["trec", "trec with embeddings", "zh-reviews"])
def test_classifier(benchmark, record, folder, request, tmp_path, name):
    training, test = networks.read_set(folder, name.split()[0])
    embeddings = request.getfixturevalue("english") if "embeddings" in name else None
    model = benchmark.pedantic(lambda: rnn.TextClassifier(embeddings, seed=0).fit(*training))
    top, random = changed_by_deleting(model, test[0][:500])
    sizes = compression(model, lambda each: each.score(*test), tmp_path)
    record(name, "w2vlite", quality=sizes, note=f"deleting changes {top:.0%} of the labels, or at random {random:.0%}")


def test_tagger(benchmark, record, folder, tmp_path):
    training, test = (networks.read_conll(folder / f"conll2000.{part}.txt") for part in ("train", "test"))
    model = benchmark.pedantic(lambda: rnn.SequenceTagger(seed=0).fit(*training))
    record("CoNLL-2000, span F1", "w2vlite", quality=compression(model, lambda each: each.span_f1(*test), tmp_path))
