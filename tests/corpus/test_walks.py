import pickle
from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy import sparse, stats

import w2vlite
from tests.helpers import assert_same_weights
from w2vlite import RandomWalks, Word2Vec
from w2vlite._native.text import Walker
from w2vlite.corpus import IdCache


def random_weights(directed, weighted, nodes=9):
    """Return a graph with triangles, loops, a leaf and, if it is directed, a dead end."""
    rng = np.random.default_rng(3)
    weights = (rng.random((nodes, nodes)) < 0.5) * (rng.lognormal(size=(nodes, nodes)) if weighted else 1.0)
    weights[:, -1] = weights[-1] = 0
    weights[0, -1] = 1
    return weights if directed else np.triu(weights) + np.triu(weights, 1).T


def step_probabilities(weights, previous, here, p, q):
    """The reference: the transition probabilities of the node2vec paper."""
    bias = np.ones(len(weights))
    if previous is not None:
        bias[weights[previous] == 0] = 1 / q
        bias[previous] = 1 / p
    return weights[here] * bias / (weights[here] @ bias)


def chance_of_walks(walks, weights, p, q):
    """Return the p-value of a G-test of all steps against the reference. An impossible step gives 0."""
    steps = defaultdict(Counter)
    for walk in walks:
        for previous, here, node in zip([None, *walk], walk, walk[1:], strict=False):
            steps[previous, here][node] += 1
    statistic = freedom = 0
    for (previous, here), counts in steps.items():
        expected = step_probabilities(weights, previous, here, p, q) * counts.total()
        if expected[list(counts)].min() < 1e-6:
            return 0
        statistic += 2 * sum(count * np.log(count / expected[node]) for node, count in counts.items())
        freedom += np.count_nonzero(expected > 0.1) - 1
    return stats.chi2.sf(statistic, max(freedom, 1))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("p", "q"), [(1, 1), (0.5, 2), (4, 0.25), (0.1, 1), (30, 30), (1e30, 1e30), (1e30, 1e-30), (1e-30, 1), (1e30, 1)]
)
def test_steps_have_the_probabilities_of_the_paper(p, q, weighted, directed):
    weights = random_weights(directed, weighted)
    walks = list(RandomWalks(sparse.csr_array(weights), 1500, 8, p, q, directed=directed))
    assert chance_of_walks(walks, weights, p, q) > 0.001
    assert all(len(walk) == 8 or not weights[walk[-1]].any() for walk in walks)
    assert Counter(walk[0] for walk in walks) == dict.fromkeys(range(len(weights)), 1500)


def test_the_statistical_test_notices_a_small_bias():
    weights = random_weights(directed=False, weighted=True)
    assert chance_of_walks(RandomWalks(sparse.csr_array(weights), 1500, 8, 0.5, 2.3), weights, 0.5, 2) < 0.001


@pytest.mark.parametrize(("p", "q", "share_of_returns"), [(1, 1e300, 1), (1e300, 1, 0), (1e-300, 1e-300, 0)])
def test_a_hub_with_a_heavy_edge_does_not_stall_extreme_walks(p, q, share_of_returns):
    """A pass over the hub's edges in each step would take hours."""
    leaves = np.arange(1, 200_000)
    edges = np.column_stack([0 * leaves, leaves, np.where((leaves == 1) & (p > 1), 1e12, 1)])
    walks = np.array(list(RandomWalks(edges, 1, 6, p, q)))
    from_leaves = walks[walks[:, 0] > 0]
    assert np.mean(from_leaves[:, 2] == from_leaves[:, 4]) == pytest.approx(share_of_returns, abs=0.001)


def test_isolated_nodes_and_dead_ends():
    graph = sparse.coo_array(([1, 1], ([0, 1], [1, 2])), (4, 4))
    assert sorted(RandomWalks(graph, 1, directed=True)) == [[0, 1, 2], [1, 2], [2], [3]]
    assert sorted(w2vlite.node2vec(graph, directed=True).index_to_key) == [0, 1, 2, 3]
    assert sorted(RandomWalks(sparse.coo_array((2, 2)), 1)) == [[0], [1]]


@pytest.fixture(scope="module")
def communities():
    """Edges among 600 nodes, three quarters of which stay within one of three communities."""
    rng = np.random.default_rng(0)
    sources, targets = rng.integers(600, size=(2, 4000))
    return np.column_stack([sources, np.where(rng.random(4000) < 0.62, targets // 3 * 3 + sources % 3, targets)])


def test_every_pass_gives_the_same_walks(communities):
    walks = RandomWalks(communities, 2, 5, q=2, seed=None)
    assert list(walks) == list(walks) == list(pickle.loads(pickle.dumps(walks)))
    assert len(walks) == len(list(walks)) == 1200
    assert list(walks) != list(RandomWalks(communities, 2, 5, q=2, seed=None))
    assert list(RandomWalks(communities, 2, 5, seed=4)) == list(RandomWalks(communities, 2, 5, seed=4))


@pytest.mark.parametrize("settings", [{"workers": 1}, {"workers": 3, "deterministic": True, "min_count": 400}])
def test_training_takes_the_same_walks_without_lists_or_a_cache(communities, settings, monkeypatch):
    walks = RandomWalks(communities, 5, 80, 0.5, 2, directed=settings["workers"] == 1)
    expected = Word2Vec(list(walks), vector_size=8, epochs=2, **settings)
    monkeypatch.setattr(RandomWalks, "__iter__", lambda _: pytest.fail("the walks became lists"))
    monkeypatch.setattr(IdCache, "record", lambda *_: pytest.fail("the walks were stored"))
    model = Word2Vec(walks, vector_size=8, epochs=2, **settings)
    assert model.wv.index_to_key == expected.wv.index_to_key
    assert_same_weights(model, expected)


def test_a_subclass_may_change_the_walks():
    class Named(RandomWalks):
        def __iter__(self):
            return ([f"n{node}" for node in walk] for walk in super().__iter__())

    assert sorted(Word2Vec(Named([(0, 1)])).wv.index_to_key) == ["n0", "n1"]


def test_node2vec_finds_communities(communities):
    wv = w2vlite.node2vec(communities, vector_size=16)
    assert type(wv) is w2vlite.KeyedVectors
    assert np.mean([wv.most_similar(node, topn=1)[0][0] % 3 == node % 3 for node in range(600)]) > 0.9


@pytest.mark.parametrize("directed", [False, True])
def test_smoothing_averages_each_vector_with_its_neighbours(directed):
    edges = [("a", "b", 3), ("c", "a", 1), ("d", "d", 0)]
    plain, smoothed = (w2vlite.node2vec(edges, directed=directed, smooth=each, workers=1) for each in (False, True))
    a, b, c, d = plain[list("abcd")]
    np.testing.assert_allclose(
        smoothed[list("abcd")], [a / 2 + (3 * b + c) / 8, (a + b) / 2, (a + c) / 2, d], rtol=0, atol=1e-6
    )


def test_node2vec_repeats_and_resumes(communities, tmp_path):
    settings = {"size": 8, "walk_length": 20, "deterministic": True, "workers": 2, "min_count": 150}
    first, again = (w2vlite.node2vec(communities, checkpoint=tmp_path / "run", **settings) for _ in range(2))
    assert 300 < len(first) < 600
    np.testing.assert_array_equal(first.vectors, again.vectors)
    walks = RandomWalks(communities, walk_length=settings.pop("walk_length"))
    np.testing.assert_array_equal(first.vectors, w2vlite.node2vec(walks, **settings).vectors)
    with pytest.raises(TypeError, match="give p= to RandomWalks"):
        w2vlite.node2vec(walks, p=2)


@pytest.mark.parametrize("settings", [{"p": 0}, {"q": -1}, {"q": np.nan}, {"walk_length": 0}, {"walks_per_node": 1.5}])
def test_bad_settings(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        RandomWalks([(0, 1)], **settings)


@pytest.mark.parametrize(
    ("starts", "targets", "origin"),
    [([0, 2], [0], 0), ([0, 1], [1], 0), ([0, 1], [-1], 0), ([1, 1], [0], 0), ([0, 2, 1], [0], 0), ([0, 1], [0], 1)],
)
def test_the_binding_checks_the_graph(starts, targets, origin):
    with pytest.raises(ValueError, match=r"CSR|do not match|lacks|must start"):
        Walker(np.int64(starts), np.int32(targets), None, True, 1, 1, 1).walk(np.int32([origin]), 3, 0)
