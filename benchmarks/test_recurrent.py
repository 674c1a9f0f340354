"""The text classifier: its speed beside PyTorch's, and its accuracy. `--labelled` names the data's folder."""

import contextlib
import multiprocessing
import timeit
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
def race(benchmark, record, folder, cell):
    """Times the contenders in turns, so that a slow spell of the machine falls on all of them. Ours comes last."""

    def run(case, contenders, function, rounds, first=None):
        with contextlib.ExitStack() as stack:
            context = multiprocessing.get_context("spawn")
            pools = {name: stack.enter_context(ProcessPoolExecutor(1, context)) for name in contenders}
            seconds = {name: [] for name in contenders}
            for name, pool in pools.items():
                pool.submit(networks.prepare, name, cell, folder, "polarity", epochs=2).result()
                if first:
                    pool.submit(first).result()

            def take_turns(*names):
                for name in names:
                    seconds[name].append(pools[name].submit(timeit.timeit, function, number=1).result())

            benchmark.pedantic(lambda: take_turns("w2vlite"), setup=lambda: take_turns(*contenders[:-1]), rounds=rounds)
            for name, pool in pools.items():
                record(case, name, seconds=np.median(seconds[name]), **pool.submit(networks.report).result())

    return run


@each_cell
def test_training(race, pytestconfig, cell):
    contenders = ["PyTorch, padded", "PyTorch, packed", "w2vlite"]
    race(f"{cell}, two epochs", contenders, networks.train, pytestconfig.getoption("rounds"))


@each_cell
def test_prediction(race, cell):
    race(f"{cell}, the test sentences one by one", ["PyTorch", "w2vlite"], networks.predict, 15, first=networks.train)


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
