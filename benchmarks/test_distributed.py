"""A Dask cluster of one-thread worker processes, beside gensim and our own threads."""

import logging
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import psutil
import pytest
from distributed import Client, LocalCluster

import w2vlite.distributed
from benchmarks.jobs import Job, peak_megabytes, quality

CASES = {"skip-gram, across workers": {"sg": 1}, "CBOW, across workers": {"sg": 0}}
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
each_case = pytest.mark.parametrize("case", CASES, ids=["sg", "cbow"])


def train(address, path, settings, watches=False):
    """In a process of its own, so that the peak memory is the client's alone."""

    def watch(record):
        if "PROGRESS" in record.msg:
            tasks = client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
            seen.append(f"{tasks} tasks and {psutil.Process().memory_info().rss / 2**20:.0f} MB")

    def sent():
        """A loopback interface counts what all workers send."""
        by_host = client.run(lambda dask_worker: (dask_worker.ip, psutil.net_io_counters().bytes_sent))
        return sum(dict(by_host.values()).values())

    seen, logger = [], logging.getLogger("w2vlite.distributed._run")
    logger.setLevel(logging.INFO if watches else logging.ERROR)
    logger.addFilter(watch)
    with Client(address) as client:
        client.run(exec, "import smart_open, w2vlite.distributed._run")  # as on a cluster that has been used before
        before, started = sent(), time.perf_counter()
        model = w2vlite.distributed.train(path, client, **settings)
        figures = {"seconds": time.perf_counter() - started, "peak_mb": peak_megabytes()}
        rounds, megabytes = sum(epoch["rounds"] for epoch in model.history), (sent() - before) / 1e6
    note = f"{rounds} rounds in {model.total_train_time:.1f} s, {megabytes / rounds:.0f} MB a round"
    note += "".join(f"; {seen[k - 1]} after round {k}" for k in (10, 50, 200) if k <= len(seen))
    return {**figures, "quality": quality(model.wv), "note": note}


def train_apart(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(train, *arguments).result()


@pytest.fixture
def run_clusters(benchmark, record):
    """`contenders` maps each name to its workers. They take turns, so that a busy spell hits them all."""

    def run(case, contenders, path, repeats=1, watches=False, **settings):
        def once():
            for name, workers in contenders.items():
                with LocalCluster(n_workers=workers, threads_per_worker=1, **LOOPBACK) as cluster:
                    results[name].append(train_apart(cluster.scheduler_address, path, settings, watches))

        results = {name: [] for name in contenders}
        benchmark.pedantic(once, rounds=repeats)
        for name, runs in results.items():
            runs.sort(key=lambda result: result["seconds"])
            median = runs[repeats // 2]
            median["note"] += f"; from {runs[0]['seconds']:.1f} to {runs[-1]['seconds']:.1f} s" * (repeats > 1)
            record(case, name, **median)

    return run


def test_workers(run_clusters, corpus, pytestconfig):
    contenders = {"1 worker": 1, "2 workers": 2}
    run_clusters("skip-gram, across workers", contenders, corpus, pytestconfig.getoption("rounds"), sg=1)


@each_case
def test_eight_workers(run_clusters, corpus, case):
    run_clusters(case, {"8 workers": 8}, corpus, **CASES[case])


@each_case
@pytest.mark.parametrize("library", ["w2vlite", "gensim"])
def test_one_machine(run_job, corpus, library, case):
    run_job(case, f"{library}, 2 threads", Job(library, corpus, {"workers": 2, **CASES[case]}, "reader"))


def test_many_rounds(run_clusters, corpus):
    run_clusters("200 rounds", {"2 workers": 2}, corpus, watches=True, sg=1, rounds=40)


def test_your_cluster(benchmark, record, corpus, pytestconfig):
    """Its workers must see the corpus under the same path."""
    address = pytestconfig.getoption("scheduler") or pytest.skip("needs --scheduler")
    result = benchmark.pedantic(train_apart, (address, pytestconfig.getoption("corpus") or corpus, {"sg": 1}))
    record("skip-gram, across workers", address, **result)


@pytest.mark.parametrize(("copies", "workers"), [(1, 2), (5, 2), (1, 8)])
def test_client_memory(run_clusters, corpus, copies, workers):
    contenders = {f"{copies} x the corpus, {workers} workers": workers}
    run_clusters("the client, one epoch", contenders, [corpus] * copies, min_count=5 * copies, epochs=1, rounds=1)
