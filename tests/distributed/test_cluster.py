import gzip
import logging
import os
import subprocess
import sys

import dask.bag
import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin

from tests.helpers import MODES, SMALL, TINY, as_text, assert_same_weights, python_command, run_python, topic_purity
from tests.helpers import train as train_further
from w2vlite import FastText, TextsCorpus, Word2Vec
from w2vlite.distributed import train
from w2vlite.distributed._corpus import RemoteCorpus

EVERY_TOKEN = {**SMALL, "sample": 0, "rounds": 2}
REPEATABLE = {**EVERY_TOKEN, "deterministic": True}


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    # Dask gives up a worker that is absent this long after it died, even if it came back and a later test killed it.
    patience = dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    with patience, LocalCluster(**settings, silence_logs=logging.CRITICAL) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def text(write, topics):
    return write(as_text(topics))


def words_by_epoch(model):
    return [epoch["words"] for epoch in model.history]


@pytest.mark.once
@pytest.mark.parametrize("mode", MODES)
def test_each_architecture_and_objective_learns(client, text, mode):
    model = train(text, client, compute_loss=True, **mode, **EVERY_TOKEN)
    assert topic_purity(model.wv) > 0.99
    assert words_by_epoch(model) == [240_000] * 2
    assert model.history[1]["loss"] < model.history[0]["loss"]


def test_adaptive_steps_learn_a_small_corpus_better(client, write, lee):
    path = write(as_text(lee))
    models = [train(path, client, vector_size=32, compute_loss=True, adaptive=each) for each in (True, False)]
    assert models[0].history[-1]["loss"] < 0.97 * models[1].history[-1]["loss"]


def test_subwords(client, text):
    model = train(text, client, subwords=True, bucket=5001, **EVERY_TOKEN)
    assert (type(model), topic_purity(model.wv) > 0.99) == (FastText, True)
    assert model.wv.similarity("c17x", "c3") > 0.9 > model.wv.similarity("c17x", "d3")


def test_the_vocabulary_is_that_of_one_machine_and_the_model_is_ordinary(client, write, lee, tmp_path):
    write("\ufeff" + as_text(lee[:250]).replace("\n", "\r\n\ufeff"), "corpus/a.txt")
    write(gzip.compress(as_text(lee[250:]).encode()), "corpus/b.txt.gz")
    write(as_text(lee[:150]).replace("\n", " "), "corpus/c.txt")
    for number in range(9):
        write("only here " * number, f"corpus/d{number}.txt")
    settings = {"min_count": 2, "max_final_vocab": 5000, "sample": 0, "vector_size": 8, "epochs": 1, "hs": 1}
    model = train(str(tmp_path / "corpus" / "*"), replicas=5, rounds=1, **settings)
    alone = Word2Vec(TextsCorpus(tmp_path / "corpus"), **settings)
    assert model.wv.index_to_key == alone.wv.index_to_key
    np.testing.assert_array_equal(model.wv.expandos["count"], alone.wv.expandos["count"])
    assert (model.corpus_count, model.corpus_total_words) == (alone.corpus_count, alone.corpus_total_words)
    assert words_by_epoch(model) == words_by_epoch(alone)

    assert type(model) is Word2Vec
    model.save(tmp_path / "saved")
    assert_same_weights(model, Word2Vec.load(tmp_path / "saved"))
    before = model.syn1neg.copy()
    model.build_vocab(TINY, update=True)
    np.testing.assert_array_equal(model.syn1neg[: len(before)], before)
    assert train_further(model, TINY)[1] == 75


def test_the_client_gets_the_warnings(client, text, write):
    with pytest.warns(UserWarning, match="is one string"):
        train(dask.bag.read_text(write(as_text(TINY), "tiny.txt")), client, **EVERY_TOKEN)
    with pytest.warns(UserWarning, match="single token"):
        train(write("text,id\noak,1\n", "a.csv"), client, **EVERY_TOKEN)


def test_a_table_with_a_named_tokenizer(client, write):
    table = write("id,text\n" + '1,"很干净,\nMüller"\n' * 5000, "a.csv")
    model = train(table, client, text_column="text", tokenizer="chinese", **EVERY_TOKEN)
    assert (set(model.wv.index_to_key), model.corpus_count) == ({"很", "干净", ",", "Müller"}, 5000)


def test_a_scheduler_without_the_package_is_named(client, text, monkeypatch):
    monkeypatch.setitem(sys.modules, "w2vlite", None)  # the scheduler runs in this process
    with pytest.raises(ImportError, match="w2vlite must be installed for the cluster's scheduler"):
        RemoteCorpus(client, text, {})


def test_a_bag_trains_like_its_file(client, text, topics):
    from_bag = train(dask.bag.read_text(text, blocksize=200_000).map(str.split), client, **EVERY_TOKEN)
    assert_same_weights(from_bag, train([text], client, **EVERY_TOKEN))
    with pytest.warns(UserWarning, match="single token"):
        few = train(dask.bag.from_sequence([[1, 2], [], [2]], npartitions=3), client, replicas=7, **EVERY_TOKEN)
    assert (few.wv.index_to_key, few.corpus_count, words_by_epoch(few)) == ([2, 1], 3, [3, 3])


def test_each_line_is_read_once_and_on_a_worker(client, write, tmp_path):
    def tokenizer(line):
        with open(tmp_path / "readers", "a") as log:
            print(os.getpid(), file=log)
        return list(line)

    model = train(
        write("橡树榆树\n".encode("utf-16"), "wide.txt"), client, tokenizer=tokenizer, encoding="utf-16", **EVERY_TOKEN
    )
    assert model.wv.index_to_key[0] == "树"
    assert int((tmp_path / "readers").read_text()) in client.run(os.getpid).values()


@pytest.mark.once
@pytest.mark.parametrize(("victims", "settings"), [(1, EVERY_TOKEN), (1, REPEATABLE), (2, REPEATABLE)], ids=str)
def test_workers_killed_in_a_round_cost_no_data(client, text, tmp_path, caplog, victims, settings):
    class Assassin(WorkerPlugin):
        seen = 0

        def transition(self, key, start, finish, **kwargs):
            self.seen += finish == "executing" and str(key).startswith("train_through")
            for number in range(victims * (self.seen == 5)):
                if not os.path.exists(marker := tmp_path / f"killed{number}"):
                    try:
                        marker.touch(exist_ok=False)
                    except FileExistsError:
                        continue
                    os._exit(9)

    client.wait_for_workers(2, timeout=100)
    unbroken = train(text, client, replicas=2, **settings)
    client.register_plugin(Assassin(), name="assassin")
    try:
        model = train(text, client, replicas=2, **settings)
    finally:
        client.wait_for_workers(2, timeout=100)
        client.unregister_worker_plugin("assassin")
    assert len(list(tmp_path.glob("killed*"))) == victims
    assert "a worker was lost" in caplog.text
    assert words_by_epoch(model) == [240_000] * 2
    assert topic_purity(model.wv) > 0.99
    if model.deterministic:
        assert_same_weights(model, unbroken)


@pytest.fixture
def after_each_round(caplog):
    def listen(action):
        listeners.append(lambda record: "PROGRESS" in record.msg and action(record.getMessage()))
        logger.addFilter(listeners[-1])

    logger, listeners = logging.getLogger("w2vlite.distributed._run"), []
    caplog.set_level("INFO", logger.name)
    yield listen
    logger.removeFilter(*listeners)


def test_the_scheduler_forgets_finished_rounds(client, text, after_each_round):
    scheduler, tasks = client.cluster.scheduler, []
    of_other_tests = set(scheduler.tasks)
    after_each_round(lambda message: tasks.append(len(set(scheduler.tasks) - of_other_tests)))
    train(text, client, **EVERY_TOKEN | {"rounds": 100})
    assert len(tasks) > 200
    assert np.median(tasks[-50:]) <= max(tasks[:50]) < 40


def test_a_worker_that_joins_gets_replicas(text, after_each_round):
    def join(message):
        if "0 - PROGRESS: round 3" in message:
            cluster.scale(2)
            client.wait_for_workers(2, timeout=100)
        busy.append(sum(client.run(lambda dask_worker: bool(dask_worker.state.actors)).values()))

    local, busy = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}, []
    with LocalCluster(n_workers=1, **local) as cluster, Client(cluster, set_as_default=False) as client:
        alone = train(text, client, replicas=3, **REPEATABLE)
        after_each_round(join)
        assert_same_weights(train(text, client, replicas=3, **REPEATABLE), alone)
    assert (busy[0], busy[-1]) == (1, 2)


def test_a_killed_client_resumes(client, text, tmp_path):
    program = """
        import logging, os
        from distributed import Client
        from w2vlite.distributed import train

        logging.getLogger("w2vlite").setLevel(logging.INFO)
        logging.getLogger("w2vlite.distributed._run").addFilter(
            lambda record: "1 - PROGRESS: round 2" in record.getMessage() and os._exit(9)
        )
        train(sys.argv[1], Client(sys.argv[2]), checkpoint=sys.argv[3], checkpoint_every=0, **eval(sys.argv[4]))
    """
    path = tmp_path / "run"
    command = python_command(program, text, client.scheduler.address, path, REPEATABLE)
    assert subprocess.run(command, timeout=100).returncode == 9
    with pytest.warns(UserWarning, match="unfinished run"):
        first_epoch = Word2Vec.load(path).history
    with pytest.raises(ValueError, match="differs in replicas"):
        train(text, client, checkpoint=path, replicas=3, **REPEATABLE)
    with pytest.raises(ValueError, match="differs in kernel"):
        Word2Vec(corpus_file=text, checkpoint=path, sample=0, deterministic=True, **SMALL)
    model = train(text, client, checkpoint=path, **REPEATABLE)
    assert (model.history[:1], words_by_epoch(model)) == (first_epoch, [240_000] * 2)
    assert_same_weights(model, train(text, client, **REPEATABLE))
    assert_same_weights(model, Word2Vec.load(path))


@pytest.mark.parametrize(
    ("name", "content"),
    [("latin.txt", b"oak elm\n" * 90_000 + b"caf\xe9\n"), ("cut.gz", gzip.compress(b"oak elm\n" * 99)[:-9])],
    ids=["encoding", "cut"],
)
def test_a_bad_shard_is_named(client, write, name, content):
    with pytest.raises((OSError, ValueError), match=f"cannot read .*{name}"):
        train([write("oak elm"), write(content, name)], client, **SMALL)


def test_other_errors(client, write, text):
    with pytest.raises(ValueError, match="partition 1 of the bag"):
        train(dask.bag.from_sequence([["oak"], None], npartitions=2), client, **SMALL)
    with pytest.raises(FileNotFoundError, match="missing"):
        train("missing/*.txt", client)
    with pytest.raises(RuntimeError, match="the corpus is empty"):
        train(write("", "empty.txt"), client)
    with pytest.raises(TypeError, match="Dask bag"):
        train(TINY, client)
    with pytest.raises(FloatingPointError, match="diverged"):
        train(text, client, alpha=1e30, **SMALL)


@pytest.mark.parametrize(
    "setting", [{"max_vocab_size": 9}, {"softmax": True}, {"kernel": "gensim"}, {"replicas": 0}, {"client": "tcp://"}]
)
def test_refusals(setting):
    with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
        train("unread.txt", **setting)


def test_without_a_client_a_cluster_starts_and_stops(text):
    program = """
        import distributed, w2vlite.distributed
        print(w2vlite.distributed.train(sys.argv[1], sample=0, epochs=1).history[0]["words"])
        try:
            distributed.get_client()
        except ValueError:
            print("closed")
    """
    assert run_python(program, text).split() == ["240000", "closed"]
