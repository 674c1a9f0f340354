"""Skip-gram on a Dask cluster of one-thread worker processes, beside gensim and our own threads."""

import logging
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import pytest
from distributed import Client, LocalCluster

import w2vlite.distributed
from benchmarks.jobs import Job, peak_megabytes, quality

CASE = "skip-gram, across workers"
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def train(address, path, settings):
    """In a process of its own, so that the peak memory is the client's alone."""

    def sent():
        return sum(client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values())

    logging.disable(logging.WARNING)
    with Client(address) as client:
        client.run(exec, "import w2vlite.distributed._run")  # as on a cluster that has been used before
        before, started = sent(), time.perf_counter()
        model = w2vlite.distributed.train(path, client, sg=1, **settings)
        figures = {"seconds": time.perf_counter() - started, "peak_mb": peak_megabytes()}
        rounds, megabytes = sum(epoch["rounds"] for epoch in model.history), (sent() - before) / 1e6
    note = f"{rounds} rounds in {model.total_train_time:.1f} s, {megabytes / rounds:.0f} MB a round"
    return {**figures, "quality": quality(model.wv), "note": note}


@pytest.fixture
def run_clusters(benchmark, record):
    """`contenders` maps each name to its workers. They take turns, so that a busy spell hits them all."""

    def run(case, contenders, path, repeats=1, **settings):
        def once():
            for name, workers in contenders.items():
                with (
                    LocalCluster(n_workers=workers, threads_per_worker=1, **LOOPBACK) as cluster,
                    ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool,
                ):
                    results[name].append(pool.submit(train, cluster.scheduler_address, path, settings).result())

        results = {name: [] for name in contenders}
        benchmark.pedantic(once, rounds=repeats)
        for name, runs in results.items():
            runs.sort(key=lambda result: result["seconds"])
            median = runs[repeats // 2]
            median["note"] += f"; from {runs[0]['seconds']:.1f} to {runs[-1]['seconds']:.1f} s" * (repeats > 1)
            record(case, name, **median)

    return run


def test_workers(run_clusters, corpus, pytestconfig):
    run_clusters(CASE, {"1 worker": 1, "2 workers": 2}, corpus, pytestconfig.getoption("rounds"))


def test_eight_replicas(run_clusters, corpus):
    run_clusters(CASE, {"8 replicas on 2 workers": 2}, corpus, replicas=8)


@pytest.mark.parametrize("library", ["w2vlite", "gensim"])
def test_one_machine(run_job, corpus, library):
    run_job(CASE, f"{library}, 2 threads", Job(library, corpus, {"sg": 1, "workers": 2}, "reader"))


@pytest.mark.parametrize(("copies", "workers"), [(1, 2), (5, 2), (1, 8)])
def test_client_memory(run_clusters, corpus, copies, workers):
    contenders = {f"{copies} x the corpus, {workers} workers": workers}
    run_clusters("the client, one epoch", contenders, [corpus] * copies, min_count=5 * copies, epochs=1, rounds=1)
