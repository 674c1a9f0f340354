"""Node classification from random walks, where small vocabularies and high rates punish stale rows."""

import logging

import gensim
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score

import w2vlite
from benchmarks import jobs

# name: (nodes, communities, a node's expected links inside its community and outside, seeds)
GRAPHS = {"60 nodes": (60, 3, 5.0, 2.0, 20), "2,000 nodes": (2000, 10, 5.0, 4.0, 2)}
OBJECTIVES = {"negative=5": {"negative": 5}, "hs=1, negative=0": {"hs": 1, "negative": 0}}
SCHEDULES = {"window=5, alpha=0.025": {"window": 5}, "window=30, alpha=0.05": {"window": 30, "alpha": 0.05}}
WALKS_PER_NODE, WALK_LENGTH = 10, 40


def community_walks(nodes, communities, inside, outside, seed):
    """Return random walks over a stochastic block model, and each node's community."""
    rng, labels, size = np.random.default_rng(seed), np.arange(nodes) % communities, nodes / communities
    chance = np.where(labels[:, None] == labels, inside / size, outside / (nodes - size))
    links = np.triu(rng.random((nodes, nodes)) < chance, 1)
    links |= links.T
    links[np.diag_indices(nodes)] = ~links.any(axis=1)  # a lone node links to itself
    neighbours, degrees = np.nonzero(links)[1], links.sum(axis=1)
    steps = [rng.permutation(np.repeat(np.arange(nodes), WALKS_PER_NODE))]
    for _ in range(WALK_LENGTH - 1):
        steps.append(neighbours[(np.cumsum(degrees) - degrees)[steps[-1]] + rng.integers(degrees[steps[-1]])])
    return np.transpose(steps).astype(str).tolist(), labels


def settings_of(objective, schedule):
    return {"sg": 1, "vector_size": 64, "min_count": 1, "workers": 2, **OBJECTIVES[objective], **SCHEDULES[schedule]}


def accuracy(wv, labels):
    vectors = wv[[str(node) for node in range(len(labels))]]
    halves = StratifiedShuffleSplit(5, test_size=0.5, random_state=0)
    return cross_val_score(LogisticRegression(max_iter=1000), vectors, labels, cv=halves).mean()


@pytest.mark.parametrize("library", [gensim, w2vlite], ids=["gensim", "w2vlite"])
@pytest.mark.parametrize("schedule", SCHEDULES, ids=["narrow", "wide"])
@pytest.mark.parametrize(
    ("graph", "objective"),
    [
        pytest.param("60 nodes", "negative=5", marks=pytest.mark.table("graphs")),
        pytest.param("60 nodes", "hs=1, negative=0", marks=pytest.mark.table("graphs")),
        pytest.param("2,000 nodes", "negative=5", marks=pytest.mark.table("graphs")),
        ("2,000 nodes", "hs=1, negative=0"),
    ],
)
def test_node_classification(record, caplog, graph, objective, schedule, library):
    caplog.set_level(logging.ERROR)
    *shape, seeds = GRAPHS[graph]
    settings = settings_of(objective, schedule)

    def run(seed):
        walks, labels = community_walks(*shape, seed)
        seconds, model = jobs.timed(lambda: library.models.Word2Vec(walks, seed=seed, **settings))
        return {"seconds": seconds, "Accuracy": accuracy(model.wv, labels)}

    record(f"{graph}, `{objective}, {schedule}`", library.__name__, **jobs.summary([*map(run, range(seeds))]))
