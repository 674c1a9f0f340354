"""Node classification from random walks. Walks repeat the same pairs, so longer steps or more of them do harm."""

import logging

import gensim
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

import w2vlite
from benchmarks import jobs

GRAPHS = {"lastfm": "LastFM Asia", "facebook": "Facebook pages"}
OBJECTIVES = {"negative=5": {"negative": 5}, "hs=1, negative=0": {"hs": 1, "negative": 0}}
SCHEDULES = {"window=5, alpha=0.025": {"window": 5}, "window=30, alpha=0.05": {"window": 30, "alpha": 0.05}}
SETTINGS = {"sg": 1, "vector_size": 128, "min_count": 1, "workers": 2}
WALKS_PER_NODE, WALK_LENGTH = 10, 40
SMALL_NODES, COMMUNITIES, LINKS_INSIDE, LINKS_OUTSIDE, SMALL_SEEDS = 60, 3, 5, 2, 20

pytestmark = [
    pytest.mark.table("graphs"),
    pytest.mark.parametrize("library", [gensim, w2vlite], ids=["gensim", "w2vlite"]),
]


def walks_over(edges, nodes, seed):
    """Return random walks over an undirected graph, in which a lone node links to itself."""
    lone = np.setdiff1d(np.arange(nodes), edges)
    starts, ends = np.vstack([edges, edges[:, ::-1], np.column_stack([lone, lone])]).T
    neighbours, degrees, rng = ends[starts.argsort()], np.bincount(starts), np.random.default_rng(seed)
    steps = [rng.permutation(np.repeat(np.arange(nodes), WALKS_PER_NODE))]
    for _ in range(WALK_LENGTH - 1):
        steps.append(neighbours[(np.cumsum(degrees) - degrees)[steps[-1]] + rng.integers(degrees[steps[-1]])])
    return np.arange(nodes).astype(str).astype(object)[np.transpose(steps)].tolist()


def real_walks(folder, name):
    """Return walks over a graph, and each node's class."""
    edges, classes = (
        np.loadtxt(folder / "graphs" / f"{name}.{part}.csv", int, delimiter=",", skiprows=1)
        for part in ("edges", "target")
    )
    return walks_over(edges, len(classes), 0), classes[classes[:, 0].argsort(), 1]


def small_walks(seed):
    """Return walks over a small stochastic block model, and each node's community."""
    labels, size = np.arange(SMALL_NODES) % COMMUNITIES, SMALL_NODES / COMMUNITIES
    chance = np.where(labels[:, None] == labels, LINKS_INSIDE / size, LINKS_OUTSIDE / (SMALL_NODES - size))
    edges = np.argwhere(np.triu(np.random.default_rng(seed).random(chance.shape) < chance, 1))
    return walks_over(edges, SMALL_NODES, seed), labels


def scores(library, walks, labels, **settings):
    logging.disable(logging.WARNING)
    seconds, model = jobs.timed(lambda: library.models.Word2Vec(walks, **SETTINGS | settings))
    vectors = model.wv[[str(node) for node in range(len(labels))]]
    halves = StratifiedShuffleSplit(5, test_size=0.5, random_state=0)
    accuracy = cross_val_score(LogisticRegression(max_iter=1000), vectors, labels, cv=halves).mean()
    return {"seconds": seconds, "Accuracy": accuracy}


@pytest.mark.parametrize("epochs", [1, 5])
@pytest.mark.parametrize("name", GRAPHS)
def test_real_graph(record, pytestconfig, folder, name, epochs, library):
    graph, rounds = real_walks(folder, name), pytestconfig.getoption("rounds") if library is w2vlite else 1
    runs = [scores(library, *graph, epochs=epochs, seed=seed) for seed in range(1, rounds + 1)]
    record(f"{GRAPHS[name]}, `epochs={epochs}`", library.__name__, **jobs.summary(runs))


@pytest.mark.parametrize("schedule", SCHEDULES, ids=["narrow", "wide"])
@pytest.mark.parametrize("objective", OBJECTIVES, ids=["negative", "tree"])
def test_small_graph(record, objective, schedule, library):
    """With so few nodes, many steps of a run start from the same row."""
    settings = {"vector_size": 64, **OBJECTIVES[objective], **SCHEDULES[schedule]}
    runs = [scores(library, *small_walks(seed), seed=seed, **settings) for seed in range(SMALL_SEEDS)]
    record(f"60 simulated nodes, `{objective}, {schedule}`", library.__name__, **jobs.summary(runs))
