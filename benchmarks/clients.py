"""Programs on public libraries that are built on gensim. They know nothing of w2vlite.

Usage: python clients.py NAME FOLDER. The last line of the output has the seconds of the library's call, and a score.
"""

import csv
import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import StandardScaler

WORKERS = 2
Result = tuple[float, Any, Any]  # seconds, a vector for each example, and their labels


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """Return the seconds that some work takes, and its result."""
    started, result = time.perf_counter(), work()
    return time.perf_counter() - started, result


def communities(size: int) -> tuple[Any, list[int]]:
    """A graph of ten faint communities, and each node's."""
    return nx.planted_partition_graph(10, size, 8 / size, 0.8 / size, seed=0), [k // size for k in range(10 * size)]


def node2vec(folder: Path) -> Result:
    """Skip-gram on walks, which are not timed."""
    from node2vec import Node2Vec

    graph, labels = communities(200)
    walks = Node2Vec(graph, walk_length=40, workers=WORKERS, quiet=True, seed=0)
    seconds, model = timed(lambda: walks.fit(window=10, min_count=1))
    return seconds, model.wv[list(map(str, graph))], labels


def rdf2vec(kind: str, **settings: Any) -> Result:
    """A smaller graph, as triples. Only the embedder is timed."""
    from pyrdf2vec import RDF2VecTransformer, embedders, graphs, walkers

    (graph, labels), triples = communities(50), graphs.KG()
    for first, second in graph.to_directed().edges:
        subject, other = (graphs.Vertex(f"http://example.org/nodes#{node}") for node in (first, second))
        triples.add_walk(subject, graphs.Vertex("http://example.org/links#to", True, subject, other), other)
    entities, walker = (
        [f"http://example.org/nodes#{node}" for node in graph],
        walkers.RandomWalker(4, 200, random_state=0, md5_bytes=None),
    )
    transformer = RDF2VecTransformer(getattr(embedders, kind)(workers=WORKERS, sg=1, **settings), [walker])
    walks = transformer.get_walks(triples, entities)
    return timed(lambda: transformer.fit(walks))[0], transformer.embedder.transform(entities), labels


def pyrdf2vec(folder: Path) -> Result:
    """Its Word2Vec."""
    return rdf2vec("Word2Vec")


def pyrdf2vec_fasttext(folder: Path) -> Result:
    """Its FastText, whose subclass of the vectors chooses its own n-grams."""
    return rdf2vec("FastText", vector_size=100, bucket=100_000)


def spec2vec(folder: Path) -> Result:
    """Simulated spectra. A family of compounds shares a tenth of their peaks."""
    from matchms import Spectrum
    from spec2vec import SpectrumDocument, calc_vector
    from spec2vec.model_building import train_new_word2vec_model

    rng, documents = np.random.default_rng(0), []
    families, labels = rng.integers(5000, size=(20, 30)), rng.integers(20, size=5000)
    for label in labels:
        peaks = np.unique([*rng.choice(families[label], 4), *rng.integers(5000, size=36)]) / 10 + 50
        documents.append(SpectrumDocument(Spectrum(peaks, rng.random(len(peaks)), metadata_harmonization=False)))
    seconds, model = timed(
        lambda: train_new_word2vec_model(documents, [15], str(folder / "spectra.model"), workers=WORKERS)
    )
    return seconds, [calc_vector(model, document) for document in documents], labels


def mol2vec(folder: Path) -> Result:
    """The 10,000 molecules that come with RDKit, and whether each is more lipophilic than the median."""
    from mol2vec import features
    from rdkit import Chem, RDConfig, RDLogger
    from rdkit.Chem import Crippen

    RDLogger.DisableLog("rdApp.*")
    with Path(RDConfig.RDDataDir, "Pains", "test_data", "wehi_mols.csv").open() as file:
        molecules = [Chem.MolFromSmiles(row[0]) for row in csv.reader(file)]
    sentences, values = (
        [features.mol2alt_sentence(each, 1) for each in molecules],
        list(map(Crippen.MolLogP, molecules)),
    )
    (path := folder / "molecules.txt").write_text("".join(" ".join(each) + "\n" for each in sentences))
    seconds, model = timed(lambda: features.train_word2vec_model(str(path), str(folder / "model"), n_jobs=WORKERS))
    return seconds, features.sentences2vec(sentences, model), values > np.median(values)


def karateclub(folder: Path) -> Result:
    """Graph2Vec, which is DBOW, on small-world graphs with three degrees of rewiring. Its hashing is timed too."""
    from karateclub import Graph2Vec

    labels = [number % 3 for number in range(6000)]
    graphs = [nx.connected_watts_strogatz_graph(50, 4, 0.1 + 0.1 * label) for label in labels]
    model = Graph2Vec(workers=WORKERS, epochs=30)
    return timed(lambda: model.fit(graphs))[0], model.get_embedding(), labels


if __name__ == "__main__":
    random.seed(0)
    seconds, vectors, labels = globals()[sys.argv[1]](Path(sys.argv[2]))
    scaled = StandardScaler().fit_transform(np.array(vectors))
    print(f"\n{seconds} {cross_val_score(LogisticRegression(max_iter=1000), scaled, labels).mean():.3f}")
