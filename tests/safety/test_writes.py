"""A write never destroys what was there."""

import contextlib
import os
import random
import subprocess

import numpy as np
import pytest

from tests.helpers import (
    SMALL,
    TINY,
    AfterEpoch,
    Reiterable,
    as_text,
    assert_same_weights,
    python_command,
    random_vectors,
    run_python,
    tagged,
    train,
)
from w2vlite import Doc2Vec, FastText, Word2Vec, distributed, rnn, utils

SETTINGS = SMALL | {"sample": 0, "epochs": 6}
TEXTS, LABELS = ["an oak", "a fir"] * 10, ["broadleaf", "conifer"] * 10
NETWORK = {"hidden_size": 4, "epochs": 4, "workers": 1}
RUNS = {
    "Word2Vec": lambda **settings: Word2Vec(TINY, **SETTINGS | settings),
    "without a seed": lambda **settings: Word2Vec(TINY, **SETTINGS | {"seed": None} | settings),
    "own iterable": lambda **settings: Word2Vec(Reiterable(TINY), **SETTINGS | settings),
    "FastText": lambda **settings: FastText(TINY, bucket=20, **SETTINGS | settings),
    "Doc2Vec": lambda **settings: Doc2Vec(tagged(TINY), **SETTINGS | settings),
}


@contextlib.contextmanager
def interrupted_at_save(number):
    """Press Ctrl-C in place of the rename that would finish this save."""
    renames, replace = [], os.replace

    def counted(*paths):
        renames.append(paths)
        if len(renames) == number:
            raise KeyboardInterrupt
        replace(*paths)

    with pytest.MonkeyPatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
        patch.setattr(os, "replace", counted)
        yield
    assert len(renames) >= number


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_a_repeated_call_returns_the_finished_model(run, tmp_path):
    path, epochs = tmp_path / "run", []
    finished = run(checkpoint=path)
    finished.save(path)
    content = path.read_bytes()
    again = run(checkpoint=path, callbacks=[AfterEpoch(epochs.append)])
    assert_same_weights(again, finished)
    assert (epochs, again.history, again.train_count, path.read_bytes()) == ([], finished.history, 1, content)


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_another_run_replaces_a_model_only_when_it_is_finished(run, tmp_path):
    path, epochs = tmp_path / "run.gz", []
    finished = run(checkpoint=path)
    with interrupted_at_save(4):
        run(checkpoint=path, window=2)
    assert_same_weights(utils.SaveLoad.load(path), finished)
    other = run(checkpoint=path, window=2, callbacks=[AfterEpoch(epochs.append)])
    assert (len(epochs), len(other.history), list(tmp_path.iterdir())) == (4, 6, [path])
    assert_same_weights(utils.SaveLoad.load(path), other)


def test_a_model_that_was_changed_since_is_not_taken_for_the_result(tmp_path):
    model = RUNS["Word2Vec"](checkpoint=tmp_path / "run")
    model.remove_words(["oak"])
    model.save(tmp_path / "run")
    assert_same_weights(RUNS["Word2Vec"](checkpoint=tmp_path / "run"), RUNS["Word2Vec"]())


def test_each_call_of_a_loop_trains(tmp_path):
    model = RUNS["Word2Vec"]()
    for _ in range(3):
        train(model, TINY, checkpoint=tmp_path / "run")
    assert len(model.history) == len(Word2Vec.load(tmp_path / "run").history) == 9


def test_an_update_resumes_in_the_file_that_it_was_loaded_from(tmp_path):
    def update(**options):
        model, more = Word2Vec.load(path), [["larch", "oak"]] * 9
        model.build_vocab(more, update=True)
        train(model, more, 5, **options)
        return model

    RUNS["Word2Vec"]().save(path := tmp_path / "model")
    unbroken, epochs = update(), []
    with interrupted_at_save(4):
        update(checkpoint=path)
    assert_same_weights(update(checkpoint=path, callbacks=[AfterEpoch(epochs.append)]), unbroken)
    assert len(epochs) == 3
    assert_same_weights(Word2Vec.load(path), unbroken)


@pytest.mark.parametrize("settings", [{}, {"cache": False}])
@pytest.mark.parametrize("kind", [Word2Vec, Doc2Vec])
def test_another_iterable_with_the_same_counts_is_refused(kind, settings, tmp_path):
    def run(sentences):
        corpus = Reiterable(tagged(sentences) if kind is Doc2Vec else sentences)
        return kind(corpus, checkpoint=tmp_path / "run", **SETTINGS | settings)

    with interrupted_at_save(3):
        run(TINY)
    with pytest.raises(ValueError, match="differs in text") as refusal:
        run([*TINY[:-1], TINY[-1][::-1]])
    assert "delete" not in str(refusal.value)
    assert len(run(TINY).history) == 6


def test_a_corpus_that_shuffles_itself_resumes(tmp_path):
    class Shuffled:
        def __iter__(self):
            return iter(shuffler.sample(TINY, len(TINY)))

    def run():
        model, epochs = Word2Vec(**SETTINGS), []
        model.build_vocab(TINY)
        options = {"checkpoint": tmp_path / "run", "callbacks": [AfterEpoch(epochs.append)]}
        model.train(Shuffled(), total_examples=len(TINY), epochs=6, **options)
        return len(epochs)

    shuffler = random.Random(0)
    with interrupted_at_save(4):
        run()
    assert run() == 4


@pytest.mark.once
def test_a_cluster_returns_a_finished_run_and_refuses_another_text(write, tmp_path):
    def run(sentences):
        return distributed.train(write(as_text(sentences)), checkpoint=tmp_path / "run", **SETTINGS)

    finished, other = run(TINY), [*TINY[:-1], TINY[-1][::-1]]
    assert run(TINY).history == finished.history
    with interrupted_at_save(3):
        run(other)
    assert Word2Vec.load(tmp_path / "run").history == finished.history
    with pytest.raises(ValueError, match="differs in text"):
        run([*TINY[:-2], TINY[-2][::-1], TINY[-1]])


def test_a_network_returns_a_finished_fit_and_keeps_it_until_another_is_finished(tmp_path):
    def fit(**settings):
        return rnn.TextClassifier(**NETWORK | settings, checkpoint=path).fit(TEXTS, LABELS)

    path = tmp_path / "best"
    finished = fit()
    assert fit().history_ == finished.history_
    with interrupted_at_save(3):
        fit(hidden_size=5)
    assert rnn.TextClassifier.load(path).history_ == finished.history_
    assert fit(hidden_size=5).history_ == rnn.TextClassifier.load(path).history_ != finished.history_
    assert list(tmp_path.iterdir()) == [path]


def test_each_warm_start_trains(tmp_path):
    model = rnn.TextClassifier(**NETWORK, seed=0, warm_start=True, checkpoint=tmp_path / "best")
    assert len({model.fit(TEXTS, LABELS).history_[0]["loss"] for _ in range(3)}) == 3


@pytest.mark.parametrize("way", ["save", "pickle"])
def test_a_loaded_network_writes_to_no_path_from_its_file(way, tmp_path):
    model, copy = rnn.TextClassifier(**NETWORK, checkpoint=tmp_path / "best").fit(TEXTS, LABELS), tmp_path / "copy"
    best = (tmp_path / "best").read_bytes()
    model.save(copy) if way == "save" else utils.pickle(model, copy)
    (rnn.TextClassifier.load if way == "save" else utils.unpickle)(copy).fit(TEXTS, LABELS[::-1])
    assert (tmp_path / "best").read_bytes() == best
    assert os.fsencode(tmp_path) not in best + copy.read_bytes()


def test_an_interrupted_command_keeps_the_model_that_was_there(cli, write, tmp_path, monkeypatch):
    table = write("text,label\n" + "an oak,a\na fir,b\n" * 10, "table.csv")
    command = "classify", "train", table, "-o", "model", "--hidden-size", 4, "--epochs", 3
    cli(*command)
    finished = (tmp_path / "model").read_bytes()
    with interrupted_at_save(2):
        assert cli.result(*command, "--checkpoint", "progress").exit_code == 130
    assert (tmp_path / "model").read_bytes() == finished
    assert len(rnn.TextClassifier.load("model.interrupted").history_) == 2


KILLED_SAVE = """
    import os, w2vlite
    w2vlite.patch_gensim()
    from gensim.models import Word2Vec
    renames = []

    def counting(rename):
        def counted(*paths):
            renames.append(paths)
            if len(renames) == int(sys.argv[2]):
                os._exit(9)
            rename(*paths)
        return counted

    Word2Vec([["old", "older"]], min_count=1, sample=0, seed=1).save(sys.argv[1], sep_limit=0)
    os.replace, os.rename = counting(os.replace), counting(os.rename)
    Word2Vec([["new", "newer"]], min_count=1, sample=0, seed=2).save(sys.argv[1], sep_limit=0)
"""


@pytest.mark.once
@pytest.mark.parametrize("renames", range(1, 7))
def test_a_killed_save_of_several_files_never_mixes_two_models(renames, tmp_path):
    pytest.importorskip("gensim")
    path = tmp_path / "model"
    assert subprocess.run(python_command(KILLED_SAVE, path, renames), timeout=120).returncode == 9
    if renames > 2:
        with pytest.raises(ValueError, match=r"interrupted save.*move the files from the folder.*w2vlite-saving"):
            Word2Vec.load(path)
        for file in (tmp_path / "model.w2vlite-saving").iterdir():
            file.replace(tmp_path / file.name)
    words, seed = (["new", "newer"], 2) if renames > 2 else (["old", "older"], 1)
    assert_same_weights(Word2Vec.load(path), Word2Vec([words], min_count=1, sample=0, seed=seed))
    run_python(KILLED_SAVE, path, 0)
    assert [each.name for each in tmp_path.iterdir() if "w2vlite" in each.name] == []


def test_a_later_save_reclaims_the_drafts_of_killed_ones(tmp_path):
    program = """
        import os
        from tests.helpers import random_vectors
        os.replace = lambda *paths: os._exit(9)
        random_vectors().save(sys.argv[1])
    """
    for name in ("vectors", "vectors", "other"):
        subprocess.run(python_command(program, tmp_path / name), timeout=120)
    assert len(list(tmp_path.iterdir())) == 2
    random_vectors().save(tmp_path / "vectors")
    assert sorted(each.name[:8] for each in tmp_path.iterdir()) == [".w2vlite", "vectors"]


def test_a_save_spares_the_draft_of_one_that_is_under_way(tmp_path):
    def sentences():
        yield ["oak"]
        random_vectors().save(path)
        yield ["elm"]

    utils.save_as_line_sentence(sentences(), path := tmp_path / "file")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("oak\nelm\n", [path])


def test_an_annoy_index_and_its_keys_are_replaced_together(tmp_path):
    pytest.importorskip("annoy")
    from w2vlite.similarities.annoy import AnnoyIndexer

    AnnoyIndexer(random_vectors(), 2).save(tmp_path / "index")
    new = random_vectors("abcde", seed=1)
    with interrupted_at_save(2):
        AnnoyIndexer(new, 2).save(tmp_path / "index")
    (loaded := AnnoyIndexer()).load(tmp_path / "index")
    assert loaded.most_similar(new["c"], 1) == [("c", pytest.approx(1))]
    np.testing.assert_equal(sorted(os.listdir(tmp_path)), ["index", "index.dict"])
