"""Interrupts, kills, forks and threads."""

import itertools
import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.helpers import (
    SMALL,
    TINY,
    Reiterable,
    as_text,
    assert_same_weights,
    no_thread_left,
    press_ctrl_c,
    python_command,
    run_python,
    train,
)
from w2vlite import Word2Vec
from w2vlite._support import map_in_order
from w2vlite.formats import CheckpointFile


class Crash(Exception):
    pass


def crash_after(saves, monkeypatch):
    save, count = CheckpointFile.save, itertools.count(1)

    def save_and_crash(*arguments, **options):
        save(*arguments, **options)
        if next(count) == saves:
            raise Crash

    monkeypatch.setattr(CheckpointFile, "save", save_and_crash)


@pytest.mark.parametrize("kernel", ["auto", "blas", "gensim"])
def test_an_interrupt_ends_even_one_endless_unit_and_leaves_a_usable_model(kernel):
    corpus = [[f"w{k % 50}" for k in range(10_000)]] * 10
    model = Word2Vec(sg=1, sample=0, window=10_000, negative=10_000, kernel=kernel, **SMALL)  # days of work
    model.build_vocab(corpus)

    def interrupt_once_training():
        while not model.syn1neg.any():
            time.sleep(0.01)
        press_ctrl_c()

    (watcher := threading.Thread(target=interrupt_once_training, daemon=True)).start()
    with no_thread_left(), pytest.raises(KeyboardInterrupt):
        train(model, corpus, start_alpha=1e-6, end_alpha=1e-6)
    watcher.join()
    model.window, model.negative = 2, 2
    assert train(model, corpus[:1]) == (10_000, 10_000)
    assert len(model.wv.most_similar("w1")) == 10


def test_an_interrupt_while_a_thread_starts_waits_for_its_work(monkeypatch):
    start, is_running, is_aborted, finished = threading.Thread.start, threading.Event(), threading.Event(), []

    def interrupted_start(thread):
        start(thread)
        is_running.wait(60)
        raise KeyboardInterrupt

    def work(item):
        is_running.set()
        is_aborted.wait(60)
        time.sleep(0.1)  # a kernel takes a moment to stop
        finished.append(item)

    monkeypatch.setattr(threading.Thread, "start", interrupted_start)
    with pytest.raises(KeyboardInterrupt):
        list(map_in_order(work, ["unit"], 1, abort=is_aborted.set))
    assert finished == ["unit"]


@pytest.mark.once
@pytest.mark.parametrize("saves", [1, 2, 4, 6])
@pytest.mark.parametrize(
    ("kernel", "source"),
    [("auto", "list"), ("auto", "iterable"), ("auto", "file"), ("gensim", "list"), ("gensim", "file")],
)
def test_a_resumed_run_has_the_bits_of_an_unbroken_one(topics, write, tmp_path, monkeypatch, kernel, source, saves):
    corpus = {
        "list": lambda: {"sentences": topics},
        "iterable": lambda: {"sentences": Reiterable(topics)},
        "file": lambda: {"corpus_file": write(as_text(topics))},
    }[source]()
    settings = {"kernel": kernel, "hs": 1, "compute_loss": True, **corpus, **SMALL}
    saving = {"checkpoint": tmp_path / "checkpoint", "checkpoint_every": 0}
    crash_after(saves, monkeypatch)
    with pytest.raises(Crash):
        Word2Vec(**settings, **saving)
    resumed, unbroken = Word2Vec(**settings, **saving), Word2Vec(**settings)
    assert_same_weights(resumed, unbroken)
    assert_same_weights(Word2Vec.load(tmp_path / "checkpoint"), unbroken)
    for key in ("words", "loss"):
        assert [epoch[key] for epoch in resumed.history] == pytest.approx([epoch[key] for epoch in unbroken.history])


@pytest.mark.parametrize(("workers", "later_workers"), [(2, 1), (1, 2)])
def test_a_long_epoch_resumes_on_other_threads_and_trains_each_word_once(tmp_path, monkeypatch, workers, later_workers):
    monkeypatch.setenv("W2VLITE_CORES", "2")
    monkeypatch.setattr("w2vlite._training._fast._SPANS_OF_THREAD", 1)  # so that this corpus counts as long
    corpus = [[f"w{k}" for k in range(100)]] * 9000
    settings = {"vector_size": 16, "sample": 0, "epochs": 1, "checkpoint": tmp_path / "checkpoint"}
    crash_after(2, monkeypatch)
    with pytest.raises(Crash):
        Word2Vec(corpus, workers=workers, checkpoint_every=0, **settings)
    assert Word2Vec(corpus, workers=later_workers, **settings).history[0]["words"] == 900_000


def test_a_killed_process_resumes_where_it_was(topics, write, tmp_path):
    path, checkpoint = write(as_text(topics)), tmp_path / "checkpoint"
    program = """
        import os, w2vlite
        from tests.helpers import SMALL, AfterEpoch
        killer = AfterEpoch(lambda model: len(model.history) == 3 and os._exit(9))
        w2vlite.Word2Vec(corpus_file=sys.argv[1], checkpoint=sys.argv[2], callbacks=[killer], **SMALL | {"epochs": 4})
    """
    assert subprocess.run(python_command(program, path, checkpoint), timeout=120).returncode == 9
    with pytest.raises(ValueError, match="unfinished run that differs in epochs"):
        Word2Vec(corpus_file=path, checkpoint=checkpoint, **SMALL)

    corpus, settings = Reiterable(topics), SMALL | {"epochs": 4}
    assert_same_weights(Word2Vec(corpus, checkpoint=checkpoint, **settings), Word2Vec(topics, **settings))
    assert corpus.passes == 3  # the count, and the last two epochs


def test_a_checkpoint_never_overwrites_another_kind_of_file(write):
    path = write("my notes")
    with pytest.raises(ValueError, match="not a saved model"):
        Word2Vec(TINY, checkpoint=path)
    assert path.read_text() == "my notes"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_training_works_after_a_fork():
    program = """
        import multiprocessing, w2vlite
        from tests.helpers import TINY, train

        def train_again(kernel):
            model.kernel = kernel
            return train(model, TINY * 4000)[1], len(model.wv.most_similar("oak"))

        model = w2vlite.Word2Vec(TINY * 4000, workers=2, epochs=1, kernel="blas")
        model.wv.most_similar("oak")
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(train_again, ["auto", "blas"]))
    """
    assert run_python(program) == "[(300000, 5), (300000, 5)]\n"


def test_threads_can_query_at_once_even_as_the_norms_are_dropped(lee):
    wv = Word2Vec(lee, **SMALL).wv
    words = wv.index_to_key[:300]
    expected = [wv.most_similar(word) for word in words]

    def query(word):
        wv.norms = None
        return wv.most_similar(word)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(query, words)) == expected


def test_threads_can_train_their_own_models_at_once(topics):
    with ThreadPoolExecutor(3) as pool:
        models = list(pool.map(lambda _: Word2Vec(topics, **SMALL), range(3)))
    for model in models:
        assert_same_weights(model, Word2Vec(topics, **SMALL))
