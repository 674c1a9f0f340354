"""`node2vec`: from a graph's edges to a vector for each node."""

import inspect
from typing import Any

import numpy as np

from .._support import map_in_order, thread_count
from ..corpus import RandomWalks
from ..vectors import KeyedVectors
from ._word2vec import Word2Vec

_DEFAULTS = {"sg": 1, "epochs": 1, "vector_size": 128, "min_count": 1, "adaptive": False, "workers": -1}
_NODES_AT_ONCE = 4096


def node2vec(graph: Any, *, smooth: bool = True, **settings: Any) -> KeyedVectors:
    """Return a vector for each node of a graph, learned from random walks.

    Args:
        graph: Anything that `RandomWalks` takes, or the walks themselves.
        smooth: Whether to average each trained vector once with the mean of its neighbours.
        **settings: Those of `RandomWalks` and of `Word2Vec`. `seed` goes to both. These defaults differ from
            `Word2Vec`'s: ``sg=1, epochs=1, vector_size=128, min_count=1, adaptive=False, workers=-1``.
    """
    of_walks = {name: settings.pop(name) for name in inspect.signature(RandomWalks).parameters.keys() & settings.keys()}
    for old, new in (("size", "vector_size"), ("iter", "epochs")):
        if old in settings and new not in settings:
            settings[new] = settings.pop(old)
    settings = _DEFAULTS | {"seed": of_walks.get("seed", 1)} | settings
    # This checks the settings before a long read. A model without a corpus takes no checkpoint.
    Word2Vec(**{name: value for name, value in settings.items() if name not in ("checkpoint", "checkpoint_every")})
    if isinstance(graph, RandomWalks) and (unused := of_walks.keys() - {"seed"}):
        raise TypeError(f"the walks are already set up, so give {min(unused)}= to RandomWalks")
    walks = graph if isinstance(graph, RandomWalks) else RandomWalks(graph, **of_walks)
    wv = Word2Vec(walks, **settings).wv
    if smooth:
        wv.vectors = _smoothed(wv, walks, thread_count(settings["workers"]))
    return wv


def _smoothed(wv: KeyedVectors, walks: RandomWalks, threads: int) -> np.ndarray:
    """Return the mean of each vector and its neighbours' weighted mean. An edge's direction plays no part in this."""
    numbers = {node: number for number, node in enumerate(walks.nodes)}
    order, vectors = np.array([numbers[key] for key in wv.index_to_key], np.int32), wv.vectors
    links = (walks._links + walks._links.T if walks._is_directed else walks._links)[:, order]
    smoothed = np.empty_like(vectors)

    def smooth(first: int) -> None:
        part = links[order[rows := slice(first, first + _NODES_AT_ONCE)]]
        totals = part.sum(axis=1)
        part.data = (part.data / np.repeat(totals, np.diff(part.indptr))).astype(np.float32)
        smoothed[rows] = np.where(totals[:, None] > 0, (vectors[rows] + part @ vectors) / 2, vectors[rows])

    list(map_in_order(smooth, range(0, len(order), _NODES_AT_ONCE), threads))
    return smoothed
