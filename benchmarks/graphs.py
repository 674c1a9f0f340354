"""The whole job from an array of edges to node vectors, in several libraries.

Usage: python graphs.py LIBRARY EDGES.npy P Q VECTORS.npy. The last line of the output has the job's seconds.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np

WALKS_PER_NODE, WALK_LENGTH, SIZE, WINDOW, WORKERS = 10, 40, 128, 5, 2
Job = Callable[[], Any]  # returns a vector for each node, in the order of the nodes' numbers


def w2vlite(edges: np.ndarray, p: float, q: float) -> Job:
    """The defaults, but for the settings that all libraries share."""
    from w2vlite import node2vec

    settings = {"walks_per_node": WALKS_PER_NODE, "walk_length": WALK_LENGTH, "vector_size": SIZE, "window": WINDOW}
    return lambda: node2vec(edges, p=p, q=q, workers=WORKERS, **settings)[list(range(edges.max() + 1))]


def gensim(edges: np.ndarray, p: float, q: float) -> Job:
    """Training alone, on walks that are ready in a file, which is gensim's quickest way."""
    from gensim.models import Word2Vec

    from w2vlite import RandomWalks

    file = tempfile.NamedTemporaryFile("w")  # noqa: SIM115
    file.writelines(" ".join(map(str, walk)) + "\n" for walk in RandomWalks(edges, WALKS_PER_NODE, WALK_LENGTH, p, q))
    file.flush()
    settings = {"sg": 1, "epochs": 1, "min_count": 1, "vector_size": SIZE, "window": WINDOW, "workers": WORKERS}
    return lambda: Word2Vec(corpus_file=file.name, **settings).wv[list(map(str, range(edges.max() + 1)))]


def pecanpy(edges: np.ndarray, p: float, q: float) -> Job:
    """The quickest of its modes for these settings."""
    from pecanpy import graph, pecanpy

    def job() -> Any:
        lists = graph.AdjlstGraph()
        for source, target in edges.astype(str).tolist():
            lists.add_edge(source, target)
        mode = pecanpy.FirstOrderUnweighted if p == q == 1 else pecanpy.SparseOTF
        walker = mode.from_adjlst_graph(lists, p=p, q=q, workers=WORKERS)
        vectors = walker.embed(SIZE, WALKS_PER_NODE, WALK_LENGTH - 1, WINDOW)  # it counts steps, and not nodes
        return vectors[np.argsort(np.array(walker.nodes, int))]

    return job


def fastnode2vec(edges: np.ndarray, p: float, q: float) -> Job:
    """Its epochs are the walks from each node."""
    from fastnode2vec import Graph, Node2Vec

    def job() -> Any:
        graph = Graph(edges.astype(str).tolist(), directed=False, weighted=False, verbose=False)
        model = Node2Vec(graph, SIZE, WALK_LENGTH, WINDOW, p, q, workers=WORKERS)
        model.train(WALKS_PER_NODE, verbose=False)
        return model.wv[list(map(str, range(edges.max() + 1)))]

    return job


def prone(edges: np.ndarray, p: float, q: float) -> Job:
    """ProNE factorises the graph's matrix, and takes no walks."""
    from nodevectors import ProNE
    from scipy import sparse

    def job() -> Any:
        links = sparse.csr_matrix((np.ones(len(edges)), tuple(edges.T)), (edges.max() + 1,) * 2)
        return ProNE(SIZE).fit_transform(links + links.T)

    return job


if __name__ == "__main__":
    library, path, *bias, output = sys.argv[1:]
    prepare, ring = globals()[library], np.column_stack([np.arange(300), np.arange(1, 301) % 300])
    prepare(ring, *map(float, bias))()  # Numba compiles on first use.
    # PecanPy compiles again in every call, which takes nearly all the time of a tiny job.
    started, _ = time.perf_counter(), prepare(ring, *map(float, bias))() if library == "pecanpy" else None
    compiling = time.perf_counter() - started
    whole_job = prepare(np.load(path), *map(float, bias))
    started, result = time.perf_counter(), whole_job()
    print(time.perf_counter() - started - compiling)
    np.save(output, result)
