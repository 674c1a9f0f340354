"""Speed, memory and quality as threads are added, on a fifth of the corpus; and what would hold back many cores."""

import os
import time

import numpy as np
import psutil
import pytest

from benchmarks.jobs import Job, run, summary, write_share
from w2vlite import Word2Vec
from w2vlite.corpus import LineSentence

SETTINGS = {"skip-gram": {"sg": 1}, "CBOW": {"sg": 0}, "skip-gram, hs=1": {"sg": 1, "hs": 1, "negative": 3}}
each_case = pytest.mark.parametrize("case", SETTINGS)


@pytest.mark.parametrize("workers", [1, 2, 32])
@pytest.mark.parametrize("case", [pytest.param("skip-gram", marks=pytest.mark.table("threads")), *list(SETTINGS)[1:]])
def test_threads(record, pytestconfig, corpus, case, workers):
    """Threads beyond the machine's cores cannot add speed. They show what many threads do to quality."""
    corpus = write_share(corpus, 5)
    settings, uncapped = {"workers": workers, **SETTINGS[case]}, {"W2VLITE_CORES": str(workers)}
    modes = {f"`workers={workers}`": Job("w2vlite", corpus, settings, "reader", uncapped)}
    if workers > 1:  # One worker needs no rounds, and the rounds do not depend on how many threads run them.
        name = f"`workers={workers}, deterministic=True`"
        modes[name] = Job("w2vlite", corpus, {**settings, "deterministic": True}, "reader")
    seeds = range(1, pytestconfig.getoption("rounds") + 1)
    turns = [
        {name: run(job, seed, pytestconfig.getoption("labelled")) for name, job in modes.items()} for seed in seeds
    ]
    for name in modes:
        record(case, name, **summary([turn[name] for turn in turns]))


@pytest.fixture
def two_cores():
    if not hasattr(os, "sched_setaffinity"):
        pytest.skip("needs Linux")
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores := sorted(allowed)[:2])
    yield cores
    os.sched_setaffinity(0, allowed)


@each_case
def test_serial_share(record, pytestconfig, corpus, prefix, two_cores, case):
    """Both are shares of the job's processor time. Work of the calling thread counts even while the others train."""

    def idle():
        """One core is idle for as long as one thread works alone, or waits alone for the disk."""
        return sum(psutil.cpu_times(percpu=True)[core].idle for core in two_cores)

    def job():
        before = [clock() for clock in clocks]
        model = Word2Vec(LineSentence(corpus), workers=2, **SETTINGS[case])
        busy, alone, calling = (clock() - start for clock, start in zip(clocks, before, strict=True))
        del model  # which is no part of the job
        return alone / busy, calling / busy

    clocks = time.process_time, idle, time.thread_time
    Word2Vec(LineSentence(prefix, limit=1000))  # imports what reads files
    alone, calling = np.median([job() for _ in range(pytestconfig.getoption("rounds"))], axis=0)
    record(case, "w2vlite", **{"One thread alone": f"{alone:.2%}", "Calling thread": f"{calling:.2%}"})
