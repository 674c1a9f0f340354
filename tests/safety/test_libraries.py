"""The code agrees with the libraries and the systems that it stands on."""

import collections
import os
import socket
import sys
import threading
from pathlib import Path

import pytest
from distributed import Client, LocalCluster, Status, Worker
from threadpoolctl import threadpool_info, threadpool_limits

from tests.helpers import SMALL, TINY, as_text, not_on_windows, random_vectors, run_python
from w2vlite import Word2Vec, distributed, rnn
from w2vlite._support import _processor, single_threaded_blas
from w2vlite.models.fasttext import load_facebook_model, load_facebook_vectors

LOCAL = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@pytest.mark.parametrize("imported", ["import w2vlite", ""], ids=["before", "after"])
@not_on_windows("fork")
def test_an_index_answers_in_the_fork_of_a_program_that_has_used_faiss(imported):
    program = f"""
        import multiprocessing, faiss, numpy as np
        {imported}
        faiss.omp_set_num_threads(4)
        faiss.Kmeans(8, 30).train(np.random.default_rng(0).random((5000, 8), np.float32))

        def query():
            from tests.helpers import random_vectors
            wv = random_vectors(range(20_000))
            index = wv.build_index()
            return len(wv.most_similar(1, indexer=index)), len(wv.most_similar_batch(range(99), indexer=index))

        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(query).get(60), faiss.omp_get_max_threads())
    """
    assert run_python(program) == "(10, 99) 4\n"


@pytest.mark.once
def test_building_an_index_takes_little_memory():
    program = """
        import faiss
        from tests.helpers import random_vectors
        from w2vlite._support import peak_megabytes
        wv = random_vectors(range(20_000), size=100)
        before = peak_megabytes() or 0
        wv.build_index()
        print((peak_megabytes() or 0) - before)
    """
    assert float(run_python(program)) < 200


def blas_counts():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_overlapping_calls_restore_blas_and_leave_its_limits_to_the_user():
    def second_call():
        with single_threaded_blas():
            has_begun.set()
            first_has_ended.wait(60)

    has_begun, first_has_ended, before = threading.Event(), threading.Event(), blas_counts()
    with single_threaded_blas():
        (second := threading.Thread(target=second_call)).start()
        has_begun.wait(60)
    meanwhile = blas_counts()
    first_has_ended.set()
    second.join()
    assert 1 in meanwhile
    assert blas_counts() == before

    def limit():
        with threadpool_limits(3):
            seen.append(blas_counts())

    seen = []
    (user := threading.Thread(target=limit)).start()
    user.join()
    assert seen == [{3}]


def test_no_empty_batch_is_made_for_onnx_runtime():
    classifier = rnn.TextClassifier(epochs=1).fit(["oak", "elm"], [0, 1])
    for model in (classifier, rnn.SequenceTagger(epochs=1).fit([["oak", "elm"]], [[0, 1]])):
        with pytest.raises(ValueError, match="empty batch"):
            model.onnx_inputs([])


@pytest.fixture
def text(write):
    return write(as_text(TINY * 20))


@pytest.mark.once
def test_workers_that_the_scheduler_knows_by_another_name(text):
    async def start_worker():
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        names = {"host": "127.0.0.1", "port": port, "contact_address": f"tcp://localhost:{port}"}
        return await Worker(cluster.scheduler_address, nthreads=1, dashboard_address="127.0.0.1:0", **names)

    with LocalCluster(n_workers=0, **LOCAL) as cluster, Client(cluster) as client:
        workers = [cluster.sync(start_worker) for _ in range(2)]
        assert len(distributed.train(text, client, sample=0, **SMALL).history) == 2
        for worker in workers:
            cluster.sync(worker.close)


@pytest.mark.once
def test_a_paused_worker_is_left_out(text, caplog):
    async def pause():
        cluster.workers[0].status = Status.paused

    caplog.set_level("INFO", "w2vlite")
    with LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **LOCAL) as cluster, Client(cluster) as client:
        cluster.sync(pause)
        assert len(distributed.train(text, client, sample=0, **SMALL).history) == 2


@pytest.mark.once
def test_an_adaptive_cluster_grows_to_its_maximum(text, caplog):
    caplog.set_level("INFO", "w2vlite")
    with LocalCluster(n_workers=1, threads_per_worker=1, **LOCAL) as cluster, Client(cluster) as client:
        adaptive = cluster.adapt(minimum=1, maximum=3, interval="20ms", wait_count=10_000)
        distributed.train(text, client, sample=0, **SMALL)
        client.wait_for_workers(3, 60)
        assert ("with 3 replicas" in caplog.text, adaptive.minimum) == (True, 1)


@pytest.mark.once
def test_an_unsupervised_fasttext_model_with_labels_in_its_text(write, tmp_path):
    fasttext = pytest.importorskip("fasttext")
    text = write("".join(f"__label__{len(words)} {' '.join(words)}\n" for words in TINY))
    theirs = fasttext.train_unsupervised(str(text), dim=4, bucket=9, minCount=1, lr=0, thread=12, verbose=0)
    theirs.save_model(path := str(tmp_path / "model.bin"))
    for wv in (load_facebook_vectors(path, mmap="r"), load_facebook_model(path).wv):
        assert wv.index_to_key == theirs.words
        assert wv["oaks"] == pytest.approx(theirs["oaks"], abs=1e-6)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_system_that_reports_no_peak(monkeypatch):
    monkeypatch.setattr(Path, "read_bytes", lambda path: b"Name:\tpython\nVmRSS:\t100 kB\n")
    assert _processor.peak_megabytes() is None


@pytest.mark.parametrize("listed", ["cpu,cpuacct", "cpuacct,cpu"])
def test_both_spellings_of_a_control_group(write, tmp_path, listed):
    write(f"3:{listed}:/job\n", "proc/self/cgroup")
    write("250000", "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us")
    write("100000", "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us")
    assert _processor._core_quotas(os.fspath(tmp_path)) == [3]


@pytest.mark.parametrize("container", [dict, collections.OrderedDict, lambda pairs: list(dict(pairs).values())])
@pytest.mark.parametrize(
    "call",
    [
        lambda large: rnn.TextClassifier(large).fit(["oak", "elm"], [0, 1]),
        lambda large: Word2Vec(trim_rule=large),
        lambda large: Word2Vec(alpha=large),
        lambda large: random_vectors().align_to(large),
    ],
)
def test_an_error_quotes_only_the_start_of_a_large_argument(call, container):
    class Counted:
        def __repr__(self):
            quoted.append(self)
            return "Counted()"

    quoted = []
    with pytest.raises(TypeError, match="Counted"):
        call(container((number, Counted()) for number in range(1000)))
    assert len(quoted) <= 25
