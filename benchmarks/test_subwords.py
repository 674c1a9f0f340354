"""FastText with its defaults and 2 workers, and the loading of a file as large as the published ones."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from benchmarks import jobs
from benchmarks.test_headline import CONTENDERS
from w2vlite import FastText
from w2vlite.models.fasttext import load_facebook_model, load_facebook_vectors, save_facebook_model

SETTINGS = {"FastText, skip-gram": {"sg": 1}, "FastText, CBOW": {"sg": 0}}


@pytest.mark.parametrize("contender", [name for name in CONTENDERS if name != "w2vlite_blas"])
@pytest.mark.parametrize("case", SETTINGS, ids=["sg", "cbow"])
def test_training(run_job, corpus, case, contender):
    name, library, source, _ = CONTENDERS[contender]
    run_job(case, name, jobs.Job(library, corpus, {"workers": 2, **SETTINGS[case]}, source, model="FastText"))


@pytest.mark.parametrize("library", ["gensim", "w2vlite"])
def test_a_tiny_corpus(run_job, corpus, library):
    job = jobs.Job(library, jobs.write_prefix(corpus, 2000), {"workers": 2}, "reader", model="FastText")
    run_job("FastText, 2,000 tokens", library, job, rounds=3)


@pytest.fixture(scope="module")
def large_file(tmp_path_factory):
    """2.4 GB: half a million words and a million buckets, of 300 dimensions."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("large") / "model.bin"
    letters = rng.integers(ord("a"), ord("z") + 1, (500_000, 9), np.uint8)
    model = FastText(vector_size=300, min_n=5, max_n=5, bucket=1_000_000, min_count=1)
    model.build_vocab_from_freq(dict.fromkeys(letters.view("S9").ravel().astype(str).tolist(), 1))
    save_facebook_model(model, path)
    yield path
    path.unlink()


def first_vectors(path, way):
    if way.startswith("gensim"):
        from gensim.models import fasttext as theirs
    started = time.perf_counter()
    if way.startswith("gensim"):
        loaded = (theirs.load_facebook_model if "model" in way else theirs.load_facebook_vectors)(str(path))
    else:
        loaded = (load_facebook_model if "model" in way else load_facebook_vectors)(
            path, mmap="r" if "map" in way else None
        )
    wv = loaded.wv if "model" in way else loaded
    total = wv[wv.index_to_key[-1]].sum() + wv["unknown"].sum()
    return {"seconds": time.perf_counter() - started, "peak_mb": jobs.peak_megabytes(), "quality": f"sum {total:.6f}"}


@pytest.mark.parametrize("way", ["gensim, model", "gensim, vectors", "model", "vectors", "vectors, mapped"])
def test_a_large_file(benchmark, record, large_file, way):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = benchmark.pedantic(lambda: pool.submit(first_vectors, large_file, way).result())
    record(f"a .bin file of {large_file.stat().st_size / 2**20:.0f} MB", way, **result)
