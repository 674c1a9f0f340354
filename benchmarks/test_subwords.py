"""FastText on a tiny corpus, and the loading of a file as large as the published ones."""

import importlib

import numpy as np
import pytest

from benchmarks import jobs
from w2vlite import FastText
from w2vlite.models.fasttext import save_facebook_model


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


def first_vectors(path, library, function, options):
    load = getattr(importlib.import_module(f"{library}.models.fasttext"), function)

    def load_and_look_up():
        wv = getattr(loaded := load(str(path), **options), "wv", loaded)
        return wv[wv.index_to_key[-1]].sum() + wv["unknown"].sum()

    seconds, total = jobs.timed(load_and_look_up)
    return {"seconds": seconds, "Peak MB": jobs.peak_megabytes()}, total


@pytest.mark.table("facebook")
@pytest.mark.parametrize("function", ["load_facebook_model", "load_facebook_vectors"])
def test_a_large_file(record, large_file, function):
    ways, totals = [("gensim", {}), ("w2vlite", {}), ("w2vlite", {"mmap": "r"})], []
    for library, options in ways[: 2 if "model" in function else 3]:
        figures, total = jobs.in_fresh_process(first_vectors, large_file, library, function, options)
        record(f"`{function}`", library + ', `mmap="r"`' * bool(options), **figures)
        totals.append(total)
    assert totals == pytest.approx([totals[0]] * len(totals), abs=1e-5)
