"""How long Ctrl-C takes to end a run."""

import signal
import statistics
import subprocess
import sys
import time

import pytest

from benchmarks.jobs import timed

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
def test_interrupt(record, corpus, moment):
    settings, delay = MOMENTS[moment]

    def interrupt():
        command = [sys.executable, "-c", PROGRAM.format(settings=settings), corpus]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            time.sleep(delay)
            process.send_signal(signal.SIGINT)
            seconds = timed(process.stdout.readline)[0]
        assert process.returncode == 0
        return seconds

    record(f"Ctrl-C {moment}", "w2vlite", statistics.median(interrupt() for _ in range(3)))
