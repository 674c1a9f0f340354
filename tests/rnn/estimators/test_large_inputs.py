"""Prediction holds one batch of scores, and a long text does not hold up Ctrl-C."""

import signal
import threading
import tracemalloc

import numpy as np
import pytest

from w2vlite._native.networks import this_thread
from w2vlite.rnn import LSTM, Sequences, SequenceTagger, TextClassifier, _classifier
from w2vlite.rnn._loop import thread_runner

QUICK = {"epochs": 1, "hidden_size": 4, "embedding_size": 4}
WORDS = [f"w{number}" for number in range(1000)]
LONG = Sequences(np.ones((3000, 2), np.float32), [3000])


@pytest.mark.parametrize("kind", [TextClassifier, SequenceTagger])
def test_many_classes_cost_one_batch(kind, monkeypatch):
    monkeypatch.setattr(_classifier, "_SCORES_AT_ONCE", 100_000)
    texts = [[word] * (1 if kind is TextClassifier else 8) for word in WORDS]
    model = kind(**QUICK, workers=1).fit(texts, WORDS if kind is TextClassifier else texts)
    tracemalloc.start()
    answers = model.predict(texts * 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(WORDS) * 20 * sum(map(len, texts)) / 4
    np.testing.assert_array_equal(answers[-50:], model.predict(texts[-50:]))


def test_a_signal_ends_a_sweep(monkeypatch):
    classifier, checks = TextClassifier(**QUICK).fit(["oak", "elm"], [0, 1]), []

    def press_ctrl_c():  # called from within the sweep, so the signal cannot come at any other time
        checks.append(1)
        signal.raise_signal(signal.SIGINT)

    trace = LSTM(2, 2).forward(LONG)
    monkeypatch.setattr(this_thread, "is_abandoned", press_ctrl_c, raising=False)
    for work in (
        lambda: classifier.predict(["oak " * 50_000]),
        lambda: LSTM(2, 2).forward(LONG),
        lambda: trace.backward(trace.outputs),
    ):
        with pytest.raises(KeyboardInterrupt):
            work()
    assert len(checks) == 3


def test_a_worker_stops_when_its_caller_has():
    has_started, errors = threading.Event(), []

    def work(is_caller):
        if is_caller:
            has_started.wait(60)
            raise KeyboardInterrupt
        has_started.set()
        try:
            for _ in range(20_000):
                LSTM(2, 2)(LONG)
        except InterruptedError as error:
            errors.append(error)

    with pytest.raises(KeyboardInterrupt), thread_runner(2) as run:
        run(work, [(True,), (False,)])
    assert len(errors) == 1
