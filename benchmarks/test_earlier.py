"""Whole jobs against an earlier commit. The two builds take turns."""

import pytest

from benchmarks import jobs, test_graphs, test_sessions, test_settings
from benchmarks.test_settings import each_architecture, settings_of

SETTINGS = {
    "sg-100": {"sg": 1},
    "cbow-100": {"sg": 0},
    "sg-300": {"sg": 1, "vector_size": 300},
    "cbow-300": {"sg": 0, "vector_size": 300},
    "sg-32": {"sg": 1, "vector_size": 32},
    "cbow-tree": {"sg": 0, "hs": 1, "negative": 0},
    "sg-both": {"sg": 1, "hs": 1, "negative": 3},
}


@pytest.fixture
def builds(pytestconfig, earlier_build):
    return {pytestconfig.getoption("against"): earlier_build, "this tree": None}


@pytest.mark.parametrize("case", SETTINGS)
def test_against_an_earlier_commit(record, pytestconfig, corpus, builds, case):
    """Each round has its own seed."""
    runs = {}
    for seed in range(1, pytestconfig.getoption("rounds") + 1):
        for name, build in builds.items():
            job = jobs.Job("w2vlite", corpus, {"workers": 2, **SETTINGS[case]}, "reader", installed_in=build)
            runs.setdefault(name, []).append(jobs.run(job, seed, pytestconfig.getoption("labelled")))
    for name, own_runs in runs.items():
        record(case, name, **jobs.summary(own_runs))


@pytest.fixture
def race_builds(record, pytestconfig, builds, tmp_path):
    """Compare the speed alone. `text` is a file, or else a list of sentences."""

    def run(case, text, settings, more_rounds=1):
        path = text
        if isinstance(text, list):
            (path := tmp_path / "text").write_text("".join(" ".join(sentence) + "\n" for sentence in text))
        with jobs.fresh_process() as first, jobs.fresh_process() as second:
            calls = {}
            for pool, (name, build) in zip((first, second), builds.items(), strict=True):
                job = jobs.Job("w2vlite", path, settings, "file" if path is text else "list", installed_in=build)
                pool.submit(jobs.prepare, job).result()
                calls[name] = lambda pool=pool: pool.submit(jobs.train).result()
            for name, seconds in jobs.take_turns(calls, more_rounds * pytestconfig.getoption("rounds")).items():
                record(case, name, seconds)

    return run


@pytest.mark.parametrize("settings", [*test_settings.SETTINGS, test_settings.TREE, {"kernel": "blas"}], ids=str)
@each_architecture
def test_earlier_setting(race_builds, prefix, architecture, settings):
    race_builds(f"{architecture}, {settings}", prefix, settings_of(architecture, **settings))


@each_architecture
def test_earlier_large_vocabulary(race_builds, million_words, architecture):
    race_builds(architecture, million_words, settings_of(architecture, min_count=1))


@pytest.mark.parametrize("schedule", test_graphs.SCHEDULES, ids=["narrow", "wide"])
@pytest.mark.parametrize("objective", test_graphs.OBJECTIVES, ids=["negative", "tree"])
@pytest.mark.parametrize("is_real", [False, True], ids=["small", "real"])
def test_earlier_graph(race_builds, folder, is_real, objective, schedule):
    walks, _ = test_graphs.real_walks(folder, "lastfm") if is_real else test_graphs.small_walks(0)
    settings = test_graphs.SETTINGS | test_graphs.OBJECTIVES[objective] | test_graphs.SCHEDULES[schedule]
    case = f"{'LastFM Asia' if is_real else '60 nodes'}, {objective}, {schedule}"
    race_builds(case, walks, settings | {"epochs": 1 if is_real else 5}, more_rounds=1 if is_real else 10)


@pytest.mark.parametrize("ns_exponent", [0.75, -0.5])
@each_architecture
def test_earlier_sessions(race_builds, folder, architecture, ns_exponent):
    settings = test_sessions.SETTINGS | settings_of(architecture, ns_exponent=ns_exponent)
    sessions = test_sessions.read_sessions(folder, "beauty")
    race_builds(f"{architecture}, {ns_exponent=}", sessions, settings, more_rounds=2)
