"""The text classifier: its speed beside PyTorch's, and its accuracy. `--labelled` names the data's folder."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from benchmarks import networks
from w2vlite import Word2Vec
from w2vlite.rnn import TextClassifier

each_cell = pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])


@pytest.fixture(scope="module")
def folder(pytestconfig):
    return pytestconfig.getoption("labelled") or pytest.skip("needs --labelled")


@pytest.fixture
def in_process(folder, contender, cell):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(networks.prepare, contender, cell, folder, "polarity", epochs=2).result()
        yield lambda function: pool.submit(function).result()


@pytest.mark.parametrize("contender", ["PyTorch, padded", "PyTorch, packed", "w2vlite"])
@each_cell
def test_training(benchmark, record, pytestconfig, in_process, contender, cell):
    benchmark.pedantic(in_process, (networks.train,), rounds=pytestconfig.getoption("rounds"))
    record(f"{cell}, two epochs", contender, **in_process(networks.report))


@pytest.mark.parametrize("contender", ["PyTorch", "w2vlite"])
@each_cell
def test_prediction(benchmark, record, in_process, contender, cell):
    in_process(networks.train)
    benchmark.pedantic(in_process, (networks.predict,), rounds=9, warmup_rounds=1)
    record(f"{cell}, the test sentences one by one", contender, **in_process(networks.report))


@pytest.fixture(scope="module")
def english(corpus):
    return Word2Vec(corpus_file=corpus, sg=1, workers=2).wv


@pytest.mark.parametrize("name", ["trec", "polarity", "zh-reviews"])
def test_accuracy(benchmark, record, folder, request, name):
    embeddings = None if name.startswith("zh") else request.getfixturevalue("english")
    training, test = (networks.read_labelled(folder / f"{name}.{part}.tsv") for part in ("train", "test"))
    models = []
    benchmark.pedantic(lambda: models.append(TextClassifier(embeddings, seed=len(models)).fit(*training)), rounds=3)
    scores = [model.score(*test) for model in models]
    record(
        f"{name}, default settings", "w2vlite", quality=f"accuracy {np.mean(scores):.3f}", note=str(np.round(scores, 3))
    )
