"""Searching a million trained vectors of 100 dimensions: exactly, with an index, and in a worker that maps them."""

import functools
import time
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import w2vlite
from benchmarks import jobs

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


@pytest.mark.table("exact-search")
def test_exact_batch(record, monkeypatch, items):
    # FAISS has its own OpenBLAS, which may not know the processor. Give it the kernel that NumPy's has chosen.
    kernels = [library["architecture"] for library in threadpool_info() if library["internal_api"] == "openblas"]
    monkeypatch.setenv("OPENBLAS_CORETYPE", kernels[0] if kernels else "")
    import faiss

    wv = w2vlite.KeyedVectors.load(items)
    keys, units, flat = some_keys(wv), wv.get_normed_vectors(), faiss.IndexFlatIP(wv.vector_size)
    flat.add(units)
    queries, products = units[list(map(wv.get_index, keys))], np.empty((QUERIES, 4000), np.float32)
    in_stock, bought = np.random.default_rng(0).random(len(wv)) < 0.9, [some_keys(wv, 50, k) for k in range(QUERIES)]
    keys_in_stock = np.array(wv.index_to_key, object)[in_stock].tolist()
    calls = {
        "NumPy's matrix products, with no ranking": lambda: [
            np.matmul(queries, units[k - 4000 : k].T, products) for k in range(4000, len(wv) + 1, 4000)
        ],
        "FAISS's flat index": lambda: flat.search(queries, TOPN + 1),
        "`most_similar_batch`": lambda: wv.most_similar_batch(keys),
        "with `allow=` a mask of 90% of the items": lambda: wv.most_similar_batch(keys, allow=in_stock),
        "with `allow=` the keys of those": lambda: wv.most_similar_batch(keys, allow=keys_in_stock),
        "with `exclude=` 50 keys for each query": lambda: wv.most_similar_batch(keys, exclude=bought),
    }
    theirs = flat.search(queries, TOPN + 1)[0][:, 1:]
    np.testing.assert_allclose(wv.most_similar_batch(keys, as_arrays=True)[1], theirs, atol=1e-5)
    assert len({library.get("architecture") for library in threadpool_info()} - {None}) <= 1
    for name, seconds in jobs.take_turns(calls, rounds=3).items():
        record(f"{QUERIES:,} queries", name, seconds)


def own_megabytes():
    return int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0]) // 2**10


@pytest.mark.table("index")
@pytest.mark.parametrize("vectors", ["items", "documents"])
def test_index(record, request, tmp_path, vectors):
    from gensim.similarities.annoy import AnnoyIndexer

    wv = w2vlite.KeyedVectors.load(request.getfixturevalue(vectors))
    keys, builders = some_keys(wv), {"`build_index()`": wv.build_index}
    if vectors == "documents":
        builders["gensim's `AnnoyIndexer`, 50 trees"] = lambda: AnnoyIndexer(wv.to_gensim(), ANNOY_TREES)
    searches, columns = {"exact search": wv.most_similar}, {"exact search": {}}
    for name, build in builders.items():
        seconds, index = jobs.timed(build)
        index.save(str(path := tmp_path / "index"))
        topn = TOPN + ("Annoy" in name)  # Annoy also finds the query's own key
        searches[name] = functools.partial(wv.most_similar, topn=topn, indexer=index)
        pairs = zip(map(searches[name], keys), wv.most_similar_batch(keys), strict=True)
        recall = np.mean([[key in dict(found) for key, _ in exact] for found, exact in pairs])
        columns[name] = {"Recall": recall, "Seconds to build": round(seconds), "File MB": path.stat().st_size // 2**20}
    calls = {name: lambda search=search: [*map(search, keys[:50])] for name, search in searches.items()}
    for name, seconds in jobs.take_turns(calls).items():
        record(vectors, name, seconds / 50, **columns[name])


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


@pytest.mark.table("worker")
@pytest.mark.parametrize("way", ["read into memory", "memory-mapped", "memory-mapped, with an index"])
def test_worker(record, items, tmp_path, way):
    index_path = tmp_path / "index" if "index" in way else None
    if index_path:
        w2vlite.KeyedVectors.load(items).build_index().save(index_path)
    seconds, megabytes = jobs.in_fresh_process(serve, items, "r" if "mapped" in way else None, "1234", index_path)
    record(way, "w2vlite", seconds, **{"Private MB": megabytes})
