"""Node classification from random walks: `Word2Vec` on lists of them, and the whole job of `node2vec`."""

import logging
import os
import subprocess
import sys

import gensim
import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

import w2vlite
from benchmarks import jobs
from benchmarks.tables import ROOT
from benchmarks.test_clients import PYTHON

GRAPHS = {"lastfm": "LastFM Asia", "facebook": "Facebook pages"}
OBJECTIVES = {"negative=5": {"negative": 5}, "hs=1, negative=0": {"hs": 1, "negative": 0}}
SCHEDULES = {"window=5, alpha=0.025": {"window": 5}, "window=30, alpha=0.05": {"window": 30, "alpha": 0.05}}
SETTINGS = {"sg": 1, "vector_size": 128, "min_count": 1, "workers": 2}
WALKS_PER_NODE, WALK_LENGTH = 10, 40
SMALL_NODES, COMMUNITIES, LINKS_INSIDE, LINKS_OUTSIDE, SMALL_SEEDS = 60, 3, 5, 2, 20
RIVALS = {"gensim": "gensim, training alone", "pecanpy": "PecanPy", "fastnode2vec": "fastnode2vec", "prone": "ProNE"}

each_library = pytest.mark.parametrize("library", [gensim, w2vlite], ids=["gensim", "w2vlite"])


def walks_over(edges, nodes, seed):
    graph = sparse.coo_array((np.ones(len(edges)), tuple(edges.T)), (nodes, nodes))
    return [list(map(str, walk)) for walk in w2vlite.RandomWalks(graph, WALKS_PER_NODE, WALK_LENGTH, seed=seed)]


def real_graph(folder, name):
    """Return a graph's edges, and each node's class."""
    edges, classes = (
        np.loadtxt(folder / "graphs" / f"{name}.{part}.csv", int, delimiter=",", skiprows=1)
        for part in ("edges", "target")
    )
    return edges, classes[classes[:, 0].argsort(), 1]


def small_walks(seed):
    """Return walks over a small stochastic block model, and each node's community."""
    labels, size = np.arange(SMALL_NODES) % COMMUNITIES, SMALL_NODES / COMMUNITIES
    chance = np.where(labels[:, None] == labels, LINKS_INSIDE / size, LINKS_OUTSIDE / (SMALL_NODES - size))
    edges = np.argwhere(np.triu(np.random.default_rng(seed).random(chance.shape) < chance, 1))
    return walks_over(edges, SMALL_NODES, seed), labels


def scores(library, walks, labels, **settings):
    logging.disable(logging.WARNING)
    seconds, model = jobs.timed(lambda: library.models.Word2Vec(walks, **SETTINGS | settings))
    return {"seconds": seconds, "Accuracy": accuracy(model.wv[list(map(str, range(len(labels))))], labels, 0.5)}


def accuracy(vectors, labels, share_of_labels):
    splits = StratifiedShuffleSplit(5, test_size=1 - share_of_labels, random_state=0)
    return cross_val_score(LogisticRegression(max_iter=1000), vectors, labels, cv=splits).mean()


@each_library
@pytest.mark.parametrize("epochs", [pytest.param(1, marks=pytest.mark.table("graphs")), 5])
@pytest.mark.parametrize("name", GRAPHS)
def test_real_graph(record, pytestconfig, folder, name, epochs, library):
    edges, labels = real_graph(folder, name)
    graph, rounds = (
        (walks_over(edges, len(labels), 0), labels),
        pytestconfig.getoption("rounds") if library is w2vlite else 1,
    )
    runs = [scores(library, *graph, epochs=epochs, seed=seed) for seed in range(1, rounds + 1)]
    record(f"{GRAPHS[name]}, `epochs={epochs}`", library.__name__, **jobs.summary(runs))


@each_library
@pytest.mark.parametrize("schedule", SCHEDULES, ids=["narrow", "wide"])
@pytest.mark.parametrize("objective", OBJECTIVES, ids=["negative", "tree"])
def test_small_graph(record, objective, schedule, library):
    """With so few nodes, many steps of a run start from the same row."""
    settings = {"vector_size": 64, **OBJECTIVES[objective], **SCHEDULES[schedule]}
    runs = [scores(library, *small_walks(seed), seed=seed, **settings) for seed in range(SMALL_SEEDS)]
    record(f"60 simulated nodes, `{objective}, {schedule}`", library.__name__, **jobs.summary(runs))


@pytest.mark.table("node2vec")
@pytest.mark.skipif(not PYTHON.exists(), reason="needs: make build/clients/installed")
@pytest.mark.parametrize("library", [*RIVALS, "w2vlite"])
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.5, 2)])
@pytest.mark.parametrize("name", GRAPHS)
def test_whole_job(record, pytestconfig, folder, tmp_path, name, p, q, library):
    if library == "prone" and q != 1:
        pytest.skip("ProNE takes no walks")
    edges, labels = real_graph(folder, name)
    np.save(tmp_path / "edges.npy", edges)
    python = sys.executable if library in ("gensim", "w2vlite") else PYTHON
    command = [python, ROOT / "benchmarks" / "graphs.py", library, "edges.npy", str(p), str(q), "vectors.npy"]

    def run():
        output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)})
        return {
            "seconds": float(output.split()[-1]),
            "Accuracy": accuracy(np.load(tmp_path / "vectors.npy"), labels, 0.2),
        }

    runs = [run() for _ in range(pytestconfig.getoption("rounds") if library == "w2vlite" else 1)]
    record(f"{GRAPHS[name]}, `p={p}, q={q}`", RIVALS.get(library, library), **jobs.summary(runs))


def embed_generated(nodes, p, q):
    """The graph has 20 edges for each node, and hubs. Half of the edges stay within one of ten communities."""
    rng = np.random.default_rng(0)
    edges = np.empty((20 * nodes, 2), np.int32)
    for part in np.array_split(edges, 100):
        sources, targets = rng.integers(nodes, size=len(part)), (nodes * rng.random(len(part)) ** 3).astype(int)
        part.T[:] = sources, np.where(rng.random(len(part)) < 0.5, targets // 10 * 10 + sources % 10, targets)
    seconds, wv = jobs.timed(lambda: w2vlite.node2vec(edges, walk_length=WALK_LENGTH, p=p, q=q, workers=2))
    peak, sample = jobs.peak_megabytes(), rng.choice(nodes, 10_000, replace=False)
    return {"seconds": seconds, "Peak MB": peak, "Accuracy": accuracy(wv[sample.tolist()], sample % 10, 0.2)}


@pytest.mark.parametrize(("p", "q"), [pytest.param(1, 1, marks=pytest.mark.table("large-graphs")), (0.5, 2)])
@pytest.mark.parametrize("nodes", [100_000, 1_000_000])
def test_large_graph(record, nodes, p, q):
    case = f"{nodes:,} nodes, {20 * nodes:,} edges, `p={p}, q={q}`"
    record(case, "w2vlite", **jobs.in_fresh_process(embed_generated, nodes, p, q))
