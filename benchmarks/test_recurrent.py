"""The text classifier: its speed beside PyTorch's, and its accuracy. `--labelled` names the data's folder."""

import numpy as np
import pytest

from benchmarks import networks
from w2vlite import Word2Vec
from w2vlite.rnn import TextClassifier

each_cell = pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])


@each_cell
def test_training(race, folder, cell):
    contenders = ["PyTorch, padded", "PyTorch, packed", "w2vlite"]
    race(f"{cell}, two epochs", contenders, (networks.prepare_classifier, cell, folder))


@each_cell
def test_prediction(race, folder, cell):
    case, preparation = f"{cell}, the test sentences one by one", (networks.prepare_classifier, cell, folder)
    race(case, ["PyTorch", "w2vlite"], preparation, networks.predict, rounds=15, first=networks.train)


@pytest.fixture(scope="module")
def english(corpus):
    return Word2Vec(corpus_file=corpus, sg=1, workers=2).wv


@pytest.mark.parametrize("name", ["trec", "polarity", "zh-reviews"])
def test_accuracy(benchmark, record, folder, request, name):
    embeddings = None if name.startswith("zh") else request.getfixturevalue("english")
    training, test = (
        networks.read_columns(folder / f"{name}.{part}.tsv", "text", "label") for part in ("train", "test")
    )
    models = []
    benchmark.pedantic(lambda: models.append(TextClassifier(embeddings, seed=len(models)).fit(*training)), rounds=3)
    scores = [model.score(*test) for model in models]
    record(
        f"{name}, default settings", "w2vlite", quality=f"accuracy {np.mean(scores):.3f}", note=str(np.round(scores, 3))
    )
