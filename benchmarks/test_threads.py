"""Speed, memory and quality as threads are added, on the whole corpus; and what would hold back many cores."""

import os
import time

import pytest

from benchmarks.jobs import Job
from benchmarks.test_headline import SETTINGS
from w2vlite import Word2Vec
from w2vlite._training import BlockTrainer
from w2vlite.corpus import LineSentence, join, read_blocks

each_case = pytest.mark.parametrize("case", SETTINGS, ids=["sg", "cbow", "tree"])


@pytest.mark.parametrize("mode", ["default", "deterministic"])
@pytest.mark.parametrize("workers", [1, 2, 8, 32])
@each_case
def test_threads(run_job, corpus, case, workers, mode):
    """Threads beyond the machine's cores cannot add speed. They show what many threads do to quality."""
    is_deterministic = mode == "deterministic"
    if is_deterministic and workers == 1:
        pytest.skip("one worker needs no rounds")
    uncapped = {} if is_deterministic else {"W2VLITE_CORES": str(workers)}  # the rounds do not depend on the threads
    settings = {"workers": workers, "deterministic": is_deterministic, **SETTINGS[case]}
    job = Job("w2vlite", corpus, settings, "reader", uncapped)
    run_job(f"threads, {case}", f"workers={workers}, {mode}", job, rounds=1 if workers > 2 else None)


@each_case
def test_serial_share(benchmark, record, corpus, prefix, case):
    """Both are shares of the job's processor time. Work of the calling thread counts even while the others train."""

    def job():
        before = [clock() for clock in clocks]
        Word2Vec(LineSentence(corpus), workers=2, **SETTINGS[case])
        return [clock() - start for clock, start in zip(clocks, before, strict=True)]

    clocks = time.perf_counter, time.process_time, time.thread_time
    Word2Vec(LineSentence(prefix, limit=1000))  # imports what reads files
    wall, busy, calling = benchmark.pedantic(job)
    note = f"one thread runs alone for {(2 * wall - busy) / busy:.1%}; the calling thread does {calling / busy:.1%}"
    record(f"serial share, {case}", "workers=2", note=note)


@pytest.mark.parametrize("mode", ["default", "deterministic"])
@pytest.mark.parametrize("workers", [2, 16, 64])
@each_case
def test_shared_writes(benchmark, record, corpus, monkeypatch, case, workers, mode):
    """In the last of five epochs. A row counts each time that it is trained where others see it, or is merged."""
    monkeypatch.setenv("W2VLITE_CORES", str(workers if mode == "default" else os.cpu_count()))
    model = Word2Vec(workers=workers, deterministic=mode == "deterministic", **SETTINGS[case])
    model.build_vocab(LineSentence(corpus))
    text = join(list(read_blocks(LineSentence(corpus), model.wv.key_to_index, threads=2)))
    trainer = BlockTrainer(model._trainable_state(), seed=0)
    benchmark.pedantic(trainer.train, ([text], (0.005, 0.0001), 0, 4 * len(text.ids)))
    note = f"{trainer.shared_writes * 4 * model.vector_size / len(text.ids):.0f} bytes a token"
    record(f"shared writes, {case}", f"workers={workers}, {mode}", note=note)
