"""How long Ctrl-C takes to end a run."""

import signal
import subprocess
import sys
import time

import pytest

PROGRAM = """
import signal, sys, w2vlite
signal.signal(signal.SIGINT, signal.default_int_handler)  # which a background job lacks
try:
    print(flush=True)
    w2vlite.Word2Vec(corpus_file=sys.argv[1], sg=1, workers=2, epochs=1000, {settings})
except KeyboardInterrupt:
    print(flush=True)
"""
# name: (settings, seconds before the interrupt)
MOMENTS = {
    "while counting": ("", 0.3),
    "while training": ("", 3),
    "while training huge blocks": ("vector_size=1000, window=100, negative=500", 4),
    'with kernel="gensim"': ("kernel='gensim'", 3),
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_interrupt(benchmark, record, corpus, moment):
    settings, delay = MOMENTS[moment]
    runs = []

    def start():
        command = [sys.executable, "-c", PROGRAM.format(settings=settings), corpus]
        runs.append(subprocess.Popen(command, stdout=subprocess.PIPE))
        runs[-1].stdout.readline()
        time.sleep(delay)

    def interrupt():
        runs[-1].send_signal(signal.SIGINT)
        runs[-1].stdout.readline()

    benchmark.pedantic(interrupt, setup=start, rounds=3)
    assert [run.wait() for run in runs] == [0] * len(runs)
    record(f"Ctrl-C {moment}", "w2vlite")
