"""The whole job against an earlier commit. The two take turns, and each round has its own seed."""

import multiprocessing
import timeit
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from benchmarks import jobs

SETTINGS = {
    "sg-100": {"sg": 1},
    "cbow-100": {"sg": 0},
    "sg-300": {"sg": 1, "vector_size": 300},
    "cbow-300": {"sg": 0, "vector_size": 300},
    "tree-100": {"sg": 1, "hs": 1, "negative": 3},
}


def run_alone(job):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(jobs.prepare, job).result()
        seconds = pool.submit(timeit.timeit, jobs.train, number=1).result()
        report = pool.submit(jobs.report).result()
    return seconds, report["peak_mb"], *map(float, report["quality"].split("/"))


@pytest.mark.parametrize("case", SETTINGS)
def test_against_an_earlier_commit(benchmark, record, pytestconfig, corpus, earlier_build, case):
    builds = {pytestconfig.getoption("against"): earlier_build, "this tree": None}
    results = {name: [] for name in builds}

    def take_turns():
        for name, build in builds.items():
            settings = {"workers": 2, "seed": len(results[name]) + 1, **SETTINGS[case]}
            results[name].append(run_alone(jobs.Job("w2vlite", corpus, settings, "reader", installed_in=build)))

    benchmark.pedantic(take_turns, rounds=pytestconfig.getoption("rounds"))
    for name, rounds in results.items():
        seconds, peak_mb, *scores = np.transpose(rounds)
        quality = " / ".join(f"{score.mean():.3f}" for score in scores)
        record(case, name, seconds=np.median(seconds), peak_mb=peak_mb.max(), quality=quality)
