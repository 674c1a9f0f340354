"""Fixtures for the benchmarks. A benchmark with the marker `table` gives its rows to that table of the manual."""

import contextlib
import itertools
import shutil
import subprocess
import sys
import timeit
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from benchmarks import jobs, networks, tables
from w2vlite import Word2Vec, utils
from w2vlite._native.vectors import available_kernels
from w2vlite._support import usable_variants
from w2vlite.corpus import stdlib_sentences

rows = defaultdict(list)


def pytest_addoption(parser):
    parser.addoption("--corpus", type=Path, help="a text file, perhaps compressed; by default, the demo's corpus")
    parser.addoption("--labelled", type=Path, help="a folder of labelled sets; see docs/performance.md")
    parser.addoption("--against", help="an earlier commit, to build and race")
    parser.addoption("--scheduler", help="the address of a Dask cluster to measure")
    parser.addoption("--rounds", type=int, default=3, help="runs of each w2vlite job, whose median is shown")
    parser.addoption("--processor", help="the name of this processor; with it, the results are stored for the manual")


@pytest.fixture(scope="session")
def corpus(pytestconfig, tmp_path_factory):
    """The corpus as a plain file, as gensim's file mode needs it."""
    path = tmp_path_factory.mktemp("corpus") / "corpus.txt"
    if source := pytestconfig.getoption("corpus"):
        with utils.open(source, "rb") as packed, path.open("wb") as plain:
            shutil.copyfileobj(packed, plain)
    else:
        path.write_text("".join(" ".join(sentence) + "\n" for sentence in stdlib_sentences()), "utf-8")
    return path


@pytest.fixture(scope="session")
def prefix(corpus):
    return jobs.write_prefix(corpus, 2_000_000)


@pytest.fixture(scope="session")
def million_words(prefix):
    """The prefix, with a million words that occur once each spread between its lines."""
    lines, numbers = prefix.read_text("utf-8").splitlines(), itertools.count()
    each = -(-1_000_000 // len(lines))
    path = prefix.with_name("million.txt")
    with path.open("w", encoding="utf-8") as file:
        for line in lines:
            print(line, " ".join(f"item{next(numbers)}" for _ in range(each)), sep="\n", file=file)
    return path


@pytest.fixture
def record(request, pytestconfig):
    """Add a row to the benchmark's table. Speed is relative to the first row of the same case."""

    def add(case, contender, seconds=None, **columns):
        marker, row = request.node.get_closest_marker("table"), {"case": case, "contender": contender}
        row |= {"seconds": seconds and float(f"{seconds:.4g}"), **columns}
        rows[marker.args[0] if marker else request.node.originalname].append(row)
        if marker and (processor := pytestconfig.getoption("processor")):
            tables.store(processor, marker.args[0], row)

    return add


@pytest.fixture
def run_job(record, pytestconfig):
    """Train in fresh processes, with the seeds from 1 on. A peer runs once, because it is slow."""

    def run(case, contender, job, rounds=None):
        rounds = rounds or (pytestconfig.getoption("rounds") if job.library == "w2vlite" else 1)
        runs = [jobs.run(job, seed, pytestconfig.getoption("labelled")) for seed in range(1, rounds + 1)]
        record(case, contender, **jobs.summary(runs))

    return run


@pytest.fixture(scope="session")
def folder(pytestconfig):
    return pytestconfig.getoption("labelled") or pytest.skip("needs --labelled")


@pytest.fixture(scope="session")
def earlier_build(pytestconfig, tmp_path_factory):
    name = pytestconfig.getoption("against") or pytest.skip("needs --against")
    git = ["git", "-C", pytestconfig.rootpath]
    commit = subprocess.check_output([*git, "rev-parse", "--verify", f"{name}^{{commit}}"], text=True).strip()
    target = pytestconfig.cache.mkdir(f"build-{commit}")
    if not (target / "w2vlite").exists():
        source = tmp_path_factory.mktemp("source") / "source.tar"
        subprocess.check_call([*git, "archive", "--prefix=source/", "--output", source, commit])
        subprocess.check_call([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", target, source])
    return target


@pytest.fixture(scope="session")
def english(corpus):
    return Word2Vec(corpus_file=corpus, sg=1, workers=2).wv


@pytest.fixture
def race(record, pytestconfig):
    """Time networks in turns, so that a slow spell of the machine affects all contenders alike."""

    def run(case, preparation, function=networks.train, rounds=None, first=None, per=1):
        prepare, *arguments = preparation
        with contextlib.ExitStack() as stack:
            pools = {name: stack.enter_context(jobs.fresh_process()) for name in ("PyTorch", "w2vlite")}
            for name, pool in pools.items():
                pool.submit(prepare, name, *arguments).result()
                if first:
                    pool.submit(first).result()
            turns = [
                [pool.submit(timeit.timeit, function, number=1).result() for pool in pools.values()]
                for _ in range(rounds or pytestconfig.getoption("rounds"))
            ]
            for (name, pool), seconds in zip(pools.items(), np.median(turns, axis=0), strict=True):
                record(case, name, seconds / per, **pool.submit(networks.report).result())

    return run


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    for name, own_rows in rows.items():
        terminalreporter.write_line(f"\n{name}, with the {usable_variants(list(available_kernels()))[0]} kernel:\n")
        terminalreporter.write(tables.markdown(own_rows))
