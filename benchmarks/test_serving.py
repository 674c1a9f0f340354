"""Searching a million trained vectors of 100 dimensions: exactly, with an index, and in a worker that maps them."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import w2vlite

ROWS, QUERIES, TOPN, ANNOY_TREES = 1_000_000, 1000, 10, 50


def write_sessions(path, count=5_000_000):
    """Items lie on a ring. Most of a session's are within a hundred places of each other, and a few anywhere."""
    rng = np.random.default_rng(0)
    ring = rng.permutation(ROWS)
    shares = np.cumsum((ring + 1.0) ** -0.6)
    with path.open("w") as file:
        for lengths in np.split(2 + rng.poisson(4, count), 100):
            spreads = rng.choice([5e-5, 3e-3, 0.5], lengths.sum(), p=[0.63, 0.27, 0.1])
            places = (np.repeat(rng.random(len(lengths)), lengths) + rng.normal(0, spreads)) % 1
            items = iter(ring[np.searchsorted(shares, places * shares[-1])].tolist())
            file.writelines(" ".join(str(next(items)) for _ in range(length)) + "\n" for length in lengths.tolist())


@pytest.fixture(scope="module")
def items(tmp_path_factory):
    write_sessions(path := tmp_path_factory.mktemp("items") / "items")
    w2vlite.Word2Vec(corpus_file=path, sg=1, min_count=1, epochs=4, workers=-1).wv.save(path)
    return path


@pytest.fixture(scope="module")
def documents(tmp_path_factory, corpus):
    """The corpus, cut into a million pieces. Their vectors form no clear clusters, which is harder for an index."""
    words, path = corpus.read_text("utf-8").split(), tmp_path_factory.mktemp("documents") / "documents"
    if (length := len(words) // ROWS) < 10:
        pytest.skip("needs a corpus of ten million words")
    path.write_text("".join(" ".join(words[k * length : (k + 1) * length]) + "\n" for k in range(ROWS)), "utf-8")
    w2vlite.Doc2Vec(corpus_file=path, dm=0, epochs=5, workers=-1).dv.save(path)
    return path


def some_keys(wv, count=QUERIES, seed=0):
    return [wv.index_to_key[row] for row in np.random.default_rng(seed).choice(len(wv), count, replace=False)]


def seconds_of(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


@pytest.fixture
def take_turns(benchmark, record):
    """Times calls in turns, so that a slow spell of the machine falls on all of them."""

    def run(case, calls, rounds=5, per=1, **notes):
        times = []
        benchmark.pedantic(lambda: times.append(list(map(seconds_of, calls.values()))), rounds=rounds)
        for name, seconds in zip(calls, np.median(times, axis=0), strict=True):
            record(case, name, seconds=seconds / per, quality=notes.get(name, ""))

    return run


def test_exact_batch(take_turns, items):
    """FAISS's own BLAS may not know the processor; OPENBLAS_CORETYPE gives it the kernel that NumPy chose."""
    import faiss

    wv = w2vlite.KeyedVectors.load(items)
    keys, units, flat = some_keys(wv), wv.get_normed_vectors(), faiss.IndexFlatIP(wv.vector_size)
    flat.add(units)
    queries, products = units[list(map(wv.get_index, keys))], np.empty((QUERIES, 4000), np.float32)
    in_stock, bought = np.random.default_rng(0).random(len(wv)) < 0.9, [some_keys(wv, 50, k) for k in range(QUERIES)]
    keys_in_stock = np.array(wv.index_to_key, object)[in_stock].tolist()
    calls = {
        "bare products": lambda: [
            np.matmul(queries, units[k - 4000 : k].T, products) for k in range(4000, len(wv) + 1, 4000)
        ],
        "FAISS": lambda: flat.search(queries, TOPN + 1),
        "w2vlite": lambda: wv.most_similar_batch(keys),
        "allow 90%, by mask": lambda: wv.most_similar_batch(keys, allow=in_stock),
        "allow 90%, by keys": lambda: wv.most_similar_batch(keys, allow=keys_in_stock),
        "exclude 50 for each": lambda: wv.most_similar_batch(keys, exclude=bought),
    }
    agree = np.isclose(wv.most_similar_batch(keys, as_arrays=True)[1], calls["FAISS"]()[0][:, 1:], atol=1e-5).mean()
    kernels = {library.get("architecture") for library in threadpool_info()} - {None}
    take_turns(f"{QUERIES:,} exact queries", calls, FAISS=f"agrees {agree:.3f}; BLAS kernels {sorted(kernels)}")


def own_megabytes():
    return int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0]) / 2**10


@pytest.mark.parametrize("peer", ["w2vlite", "Annoy"])
@pytest.mark.parametrize("vectors", ["items", "documents"])
def test_index(take_turns, request, tmp_path, vectors, peer):
    from gensim.similarities.annoy import AnnoyIndexer

    wv = w2vlite.KeyedVectors.load(request.getfixturevalue(vectors))
    keys, start = some_keys(wv), time.perf_counter()
    index = wv.build_index() if peer == "w2vlite" else AnnoyIndexer(wv.to_gensim(), ANNOY_TREES)
    building, topn = time.perf_counter() - start, TOPN + (peer == "Annoy")  # Annoy also finds the query's own key
    index.save(str(tmp_path / "index"))
    calls = {
        "exact": lambda: [wv.most_similar(key) for key in keys[:50]],
        peer: lambda: [wv.most_similar(key, topn=topn, indexer=index) for key in keys[:50]],
    }
    found = (dict(wv.most_similar(key, topn=topn, indexer=index)) for key in keys)
    recall = np.mean(
        [[key in some for key, _ in exact] for some, exact in zip(found, wv.most_similar_batch(keys), strict=True)]
    )
    note = (
        f"recall {recall:.3f}; built in {building:.0f} s; file of {os.path.getsize(tmp_path / 'index') / 2**20:.0f} MB"
    )
    take_turns(f"one query on {vectors}, with {peer}", calls, per=50, **{peer: note})


def serve(path, mmap, key, index_path):
    if index_path:
        import faiss  # noqa: F401 - what a library takes is not the index's

    before, start = own_megabytes(), time.perf_counter()
    wv, index = (
        w2vlite.KeyedVectors.load(path, mmap=mmap),
        index_path and w2vlite.VectorIndex.load(index_path, mmap="r"),
    )
    wv.most_similar(key, indexer=index)
    seconds = time.perf_counter() - start
    for other, _ in wv.most_similar(key, topn=20, indexer=index):
        wv.most_similar(other, exclude=[key], indexer=index)
    return seconds, own_megabytes() - before


@pytest.mark.parametrize("way", ["read", "mapped", "mapped, with an index"])
def test_worker(benchmark, record, items, tmp_path, way):
    index_path = tmp_path / "index" if "index" in way else None
    if index_path:
        w2vlite.KeyedVectors.load(items).build_index().save(index_path)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        job = serve, items, None if way == "read" else "r", "1234", index_path
        seconds, megabytes = benchmark.pedantic(lambda: pool.submit(*job).result())
    record("from load to the first answer", way, seconds=seconds, quality=f"{megabytes:.0f} MB of its own")
