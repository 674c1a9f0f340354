"""The whole job against an earlier commit. The two take turns, and each round has its own seed."""

import pytest

from benchmarks import jobs

SETTINGS = {
    "sg-100": {"sg": 1},
    "cbow-100": {"sg": 0},
    "sg-300": {"sg": 1, "vector_size": 300},
    "cbow-300": {"sg": 0, "vector_size": 300},
    "tree-100": {"sg": 1, "hs": 1, "negative": 3},
}


@pytest.mark.parametrize("case", SETTINGS)
def test_against_an_earlier_commit(record, pytestconfig, corpus, earlier_build, case):
    builds, runs = {pytestconfig.getoption("against"): earlier_build, "this tree": None}, {}
    for seed in range(1, pytestconfig.getoption("rounds") + 1):
        for name, build in builds.items():
            job = jobs.Job("w2vlite", corpus, {"workers": 2, **SETTINGS[case]}, "reader", installed_in=build)
            runs.setdefault(name, []).append(jobs.run(job, seed))
    for name, own_runs in runs.items():
        record(case, name, **jobs.summary(own_runs))
