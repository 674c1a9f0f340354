"""A Dask cluster of one-thread worker processes."""

import logging
import time

import psutil
import pytest
from distributed import Client, LocalCluster

import w2vlite.distributed
from benchmarks.jobs import in_fresh_process, peak_megabytes, quality

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
in_manual = pytest.mark.table("dask")


def train(address, path, settings, watches=False, folder=None):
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
        figures = {"seconds": time.perf_counter() - started, "Client's peak MB": peak_megabytes()}
        rounds, megabytes = sum(epoch["rounds"] for epoch in model.history), (sent() - before) / 1e6
    figures |= {"Rounds": rounds, "MB sent in a round": round(megabytes / rounds), **quality(model.wv, folder)}
    return figures | {f"After round {k}": seen[k - 1] for k in (10, 50, 200) if k <= len(seen)}


@pytest.fixture
def run_clusters(record, pytestconfig):
    """`contenders` maps each name to its workers. They take turns, so that a busy spell hits them all."""

    def run(case, contenders, path, repeats=1, watches=False, **settings):
        runs, folder = {name: [] for name in contenders}, pytestconfig.getoption("labelled")
        for name, workers in [*contenders.items()] * repeats:
            with LocalCluster(n_workers=workers, threads_per_worker=1, **LOOPBACK) as cluster:
                runs[name].append(in_fresh_process(train, cluster.scheduler_address, path, settings, watches, folder))
        for name, own_runs in runs.items():
            record(case, name, **sorted(own_runs, key=lambda run: run["seconds"])[repeats // 2])

    return run


@in_manual
def test_workers(run_clusters, corpus, pytestconfig):
    run_clusters("skip-gram", {"1 worker": 1, "2 workers": 2}, corpus, pytestconfig.getoption("rounds"), sg=1)


@pytest.mark.parametrize("case", [pytest.param("skip-gram", marks=in_manual), "CBOW"])
def test_eight_workers(run_clusters, corpus, case):
    run_clusters(case, {"8 workers": 8}, corpus, sg=int(case == "skip-gram"))


def test_many_rounds(run_clusters, corpus):
    run_clusters("200 rounds", {"2 workers": 2}, corpus, watches=True, sg=1, rounds=40)


def test_your_cluster(record, corpus, pytestconfig):
    """Its workers must see the corpus under the same path."""
    address = pytestconfig.getoption("scheduler") or pytest.skip("needs --scheduler")
    result = in_fresh_process(train, address, pytestconfig.getoption("corpus") or corpus, {"sg": 1})
    record("skip-gram", address, **result)


@pytest.mark.parametrize(("copies", "workers"), [(1, 2), (5, 2), (1, 8)])
def test_client_memory(run_clusters, corpus, copies, workers):
    contenders = {f"{copies} x the corpus, {workers} workers": workers}
    run_clusters("the client, one epoch", contenders, [corpus] * copies, min_count=5 * copies, epochs=1, rounds=1)
