"""`deterministic=True` repeats its bits, and many threads learn as much as one, in either mode."""

import contextlib
import threading

import numpy as np
import pytest

from tests.helpers import MODES, SMALL, TINY, as_text, assert_same_weights, topic_purity, train
from w2vlite import Word2Vec
from w2vlite._support._processor import _core_quotas
from w2vlite._training import CallbackAny2Vec, Run

SETTINGS = SMALL | {"workers": 4, "deterministic": True, "compute_loss": True, "sample": 0.005}
TOPICS, WORDS_PER_TOPIC = 40, 100
ONE_WORD = [[], ["oak"], []]


@pytest.fixture
def on_cores(monkeypatch):
    def run(cores, *corpus, **settings):
        monkeypatch.setenv("W2VLITE_CORES", str(cores))
        return Word2Vec(*corpus, **SETTINGS | settings)

    return run


def assert_same_run(model, other):
    assert_same_weights(model, other)
    assert [(e["words"], e["loss"]) for e in model.history] == [(e["words"], e["loss"]) for e in other.history]


class AfterEachBatch(CallbackAny2Vec):
    def on_batch_end(self, model):
        pass


@pytest.mark.parametrize("settings", [*MODES, {"workers": -1}, {"kernel": "blas"}, {"workers": 33}], ids=str)
def test_the_cores_have_no_say(on_cores, topics, settings):
    model = on_cores(1, topics, **settings)
    assert topic_purity(model.wv) > 0.99
    for cores in (2, 3, 7):
        assert_same_run(on_cores(cores, topics, **settings), model)


@pytest.mark.parametrize(
    "settings", [{"softmax": True}, {"kernel": "gensim"}, {"callbacks": [AfterEachBatch()]}], ids=min
)
def test_what_has_no_rounds_repeats_too(on_cores, topics, settings):
    assert_same_run(on_cores(1, topics[:4000], **settings), on_cores(4, topics[:4000], **settings))


@pytest.mark.parametrize("corpus", [TINY, [["oak", "elm"] * 70_000], ONE_WORD], ids=["tiny", "line", "word"])
def test_odd_corpora(on_cores, corpus):
    with pytest.warns(UserWarning, match="single token") if corpus is ONE_WORD else contextlib.nullcontext():
        model = on_cores(1, corpus, sample=0)
        assert_same_run(on_cores(4, corpus, sample=0), model)
    assert model.history[0]["words"] == sum(map(len, corpus))


def test_a_file_and_further_training(on_cores, topics, write):
    models = [on_cores(cores, corpus_file=write(as_text(topics))) for cores in (1, 4)]
    assert_same_run(*models)
    for cores, model in enumerate(models, 2):
        on_cores(cores)
        model.build_vocab(TINY, update=True)
        train(model, TINY + topics)
    assert_same_run(*models)


def test_the_way_the_corpus_is_read_has_no_say(on_cores, topics):
    assert_same_run(on_cores(2, topics, cache=False), on_cores(3, topics))


def test_the_seed_has_a_say(on_cores, topics):
    assert not np.array_equal(on_cores(2, topics, seed=2).syn1neg, on_cores(2, topics).syn1neg)


@pytest.mark.parametrize("saves", [2, 3, 5])
def test_a_checkpoint_resumes_on_other_cores(on_cores, topics, tmp_path, monkeypatch, saves):
    def save_then_stop(training, **options):
        save(training, **options)
        positions.append((training.position.epoch, training.position.steps))
        if len(positions) == saves:
            raise KeyboardInterrupt

    save, positions, options = Run.save_checkpoint, [], {"checkpoint": tmp_path / "run", "checkpoint_every": 0}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(Run, "save_checkpoint", save_then_stop)
        on_cores(3, topics, **options)
    assert positions[1] == (0, 1)
    with pytest.raises(ValueError, match="differs in workers"):
        on_cores(3, topics, workers=3, **options)
    assert_same_run(on_cores(1, topics, **options), on_cores(2, topics))


@pytest.fixture(scope="module")
def zipfian():
    """A million tokens. A quarter are of the sentence's topic, and the rest are stop words; all follow Zipf's law."""
    rng, shape = np.random.default_rng(0), (50_000, 20)
    topics = ((TOPICS + 1) ** rng.random((shape[0], 1))).astype(int) * (rng.random(shape) < 0.25)
    ranks = (WORDS_PER_TOPIC ** rng.random(shape)).astype(int)
    return (topics * WORDS_PER_TOPIC + ranks).tolist()


def share_of_neighbours_on_topic(wv):
    words = [word for word in wv.index_to_key if word >= WORDS_PER_TOPIC]
    neighbours = np.array([[key for key, _ in near] for near in wv.most_similar_batch(words, topn=5)])
    return np.mean(neighbours // WORDS_PER_TOPIC == np.array(words)[:, None] // WORDS_PER_TOPIC)


@pytest.mark.parametrize("mode", [{"sg": 0}, {"sg": 1}, {"sg": 1, "hs": 1, "negative": 0}], ids=str)
def test_32_threads_learn_what_one_does(on_cores, zipfian, mode):
    settings = {"vector_size": 32, "min_count": 5, "epochs": 3, "sample": 1e-3, "compute_loss": False, **mode}
    alone, free, in_rounds = (
        share_of_neighbours_on_topic(on_cores(workers, zipfian, workers=workers, deterministic=repeats, **settings).wv)
        for workers, repeats in ((1, False), (32, False), (32, True))
    )
    assert alone > 0.55
    assert min(free, in_rounds) > alone - 0.03


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000", "cpu.max": "800000 100000"}, [3, 8]),
        ("0::/elsewhere", {"cpu.max": "5000 100000"}, [1]),
        (
            "3:cpu,cpuacct:/docker/x",
            {"cpu,cpuacct/cpu.cfs_quota_us": "200", "cpu,cpuacct/cpu.cfs_period_us": "100"},
            [2],
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, []),
    ],
)
def test_a_containers_quota_counts(write, tmp_path, groups, files, expected):
    write(groups + "\n", "proc/self/cgroup")
    for name, text in files.items():
        write(text + "\n", f"sys/fs/cgroup/{name}")
    assert _core_quotas(str(tmp_path)) == expected


def test_brief_epochs_need_no_thread_and_train_the_same(monkeypatch):
    def train(brief_seconds):
        monkeypatch.setattr("w2vlite._training._epoch._BRIEF_SECONDS", brief_seconds)
        started.clear()
        return Word2Vec([list("abcdefgh")] * 500, sample=0, epochs=4, workers=2).wv.vectors, len(started)

    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (started.append(thread), start(thread)))
    (on_threads, many), (inline, few) = train(0), train(np.inf)
    np.testing.assert_array_equal(on_threads, inline)
    assert many - few == 3
