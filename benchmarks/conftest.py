"""Fixtures for the benchmarks, and the table that they print."""

import contextlib
import multiprocessing
import shutil
import subprocess
import sys
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from benchmarks import jobs, networks
from w2vlite import Word2Vec, utils
from w2vlite._native.train import available_kernels
from w2vlite.corpus._stdlib import stdlib_sentences

rows = []


def pytest_addoption(parser):
    parser.addoption("--corpus", type=Path, help="a text file, perhaps compressed; by default, the demo's corpus")
    parser.addoption("--labelled", type=Path, help="a folder of labelled sets; see docs/performance.md")
    parser.addoption("--against", help="an earlier commit, to build and race")
    parser.addoption("--scheduler", help="the address of a Dask cluster to measure")
    parser.addoption("--rounds", type=int, default=3, help="runs of each w2vlite job, whose median is shown")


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


@pytest.fixture
def record(benchmark):
    """Adds the finished benchmark to the table. Speed is relative to the first row of its case."""

    def add(case, contender, **details):
        benchmark.extra_info.update(details)
        rows.append({"case": case, "contender": contender, "seconds": benchmark.stats["median"], **details})

    return add


@pytest.fixture
def run_job(benchmark, record, pytestconfig):
    def run(case, contender, job, rounds=None):
        pools = []

        def start():
            while pools:
                pools.pop().shutdown()
            pools.append(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
            pools[0].submit(jobs.prepare, job).result()

        rounds = rounds or (pytestconfig.getoption("rounds") if job.library == "w2vlite" else 1)
        benchmark.group = case
        benchmark.pedantic(lambda: pools[0].submit(jobs.train).result(), setup=start, rounds=rounds)
        with pools[0] as pool:
            record(case, contender, **pool.submit(jobs.report).result())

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
def race(benchmark, record, pytestconfig):
    """Times the contenders in turns, so that a slow spell of the machine falls on all of them. Ours comes last."""

    def run(case, contenders, preparation, function=networks.train, rounds=None, first=None):
        prepare, *arguments = preparation
        rounds = rounds or pytestconfig.getoption("rounds")
        with contextlib.ExitStack() as stack:
            context = multiprocessing.get_context("spawn")
            pools = {name: stack.enter_context(ProcessPoolExecutor(1, context)) for name in contenders}
            seconds = {name: [] for name in contenders}
            for name, pool in pools.items():
                pool.submit(prepare, name, *arguments).result()
                if first:
                    pool.submit(first).result()

            def take_turns(*names):
                for name in names:
                    seconds[name].append(pools[name].submit(timeit.timeit, function, number=1).result())

            benchmark.pedantic(lambda: take_turns("w2vlite"), setup=lambda: take_turns(*contenders[:-1]), rounds=rounds)
            for name, pool in pools.items():
                record(case, name, seconds=np.median(seconds[name]), **pool.submit(networks.report).result())

    return run


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    if not rows:
        return
    write = terminalreporter.write_line
    write(f"\nKernel variant: {next(iter(available_kernels()))}. Speed is relative to each case's first row.")
    write("Quality of word vectors: analogies / WordSim-353 / SimLex-999.\n")
    write("| Case | Contender | Seconds | Speed | Peak MB | Quality |\n|---|---|--:|--:|--:|---|")
    for case in dict.fromkeys(row["case"] for row in rows):
        group = [row for row in rows if row["case"] == case]
        for row in group:
            memory = f"{row['peak_mb']:.0f}" if "peak_mb" in row else ""
            quality = row.get("quality", "") + (f" ({row['note']})" if "note" in row else "")
            speed = group[0]["seconds"] / row["seconds"]
            write(f"| {case} | {row['contender']} | {row['seconds']:.3g} | {speed:.1f}x | {memory} | {quality} |")
