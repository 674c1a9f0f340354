"""Counting co-occurrences, beside a plain Python counter."""

import multiprocessing
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor

from benchmarks.jobs import peak_megabytes
from w2vlite import TextsCorpus
from w2vlite.classic import Cooccurrence

WINDOW = 5


def count_in_python(path):
    """A Counter for each word, updated by slices, is the quickest plain way."""
    counts = defaultdict(Counter)
    with path.open(encoding="utf-8") as lines:
        for words in map(str.split, lines):
            for at, word in enumerate(words):
                counts[word].update(words[max(at - WINDOW, 0) : at] + words[at + 1 : at + 1 + WINDOW])
    return counts


def count_in_c(path):
    return Cooccurrence(WINDOW).fit(TextsCorpus(path)).matrix_


def measure(count, path):
    started = time.perf_counter()
    counts = count(path)
    figures = {"seconds": time.perf_counter() - started, "peak_mb": peak_megabytes()}
    if isinstance(counts, dict):
        cells, total = sum(map(len, counts.values())), sum(row.total() for row in counts.values())
    else:
        cells, total = counts.nnz, counts.sum()
    return {**figures, "quality": f"{total:,.0f} pairs in {cells:,} cells"}


def test_cooccurrence(benchmark, record, corpus, pytestconfig):
    def run(count):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(measure, count, corpus).result()

    ours = []
    benchmark.pedantic(lambda: ours.append(run(count_in_c)), rounds=pytestconfig.getoption("rounds"))
    record("co-occurrence", "Python", **run(count_in_python))
    record("co-occurrence", "w2vlite", **sorted(ours, key=lambda figures: figures["seconds"])[len(ours) // 2])
