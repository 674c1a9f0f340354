import os
import subprocess
import sys

import numpy as np
import pytest

from tests.helpers import as_text, assert_same_weights, python_command
from w2vlite import FrozenPhrases, KeyedVectors, TextsCorpus, Word2Vec, node2vec
from w2vlite.cli import _reporting
from w2vlite.formats import CheckpointFile

FAST = ["--vector-size", 8, "--epochs", 2, "--workers", 1]


def test_it_trains_what_python_does(cli, text):
    result = cli.json("train", text, "-o", "model", "--sg", "--hs", "--window", 3, "--seed", 4, *FAST)
    expected = Word2Vec(TextsCorpus(text), sg=1, hs=1, window=3, seed=4, vector_size=8, epochs=2, workers=1)
    assert_same_weights(Word2Vec.load("model"), expected)
    assert (result["words"], result["tokens"]) == (100, 36_000)


def test_adaptive_steps_can_be_turned_off(cli, text):
    cli("train", text, "-o", "model", "--no-adaptive", *FAST)
    expected = Word2Vec(TextsCorpus(text), adaptive=False, vector_size=8, epochs=2, workers=1)
    assert_same_weights(Word2Vec.load("model"), expected)


def test_raw_text_in_several_files(cli, write):
    lines = [f"Word{k} in New York, again{k % 50}." for k in range(400)]
    files = write("\n".join(lines[:200]), "a.txt"), write("\n".join(lines[200:]), "b.txt")
    assert "--tokenizer words" in cli.result("train", *files, "-o", "model", *FAST).stderr
    flags = ["--lowercase", "--tokenizer", "words", "--save-phrases", "phrases", "--phrase-threshold", 1, "--sample", 0]
    assert not cli.result("train", *files, "-o", "model", *flags, *FAST, "-q").stderr
    assert Word2Vec.load("model").wv.get_vecattr("new_york", "count") == 400
    assert FrozenPhrases.load("phrases")[["new", "york"]] == ["new_york"]


@pytest.mark.parametrize("tokenizer", [[], ["--tokenizer", "words"]])
def test_phrases_stop_at_punctuation_and_may_join_twice(cli, write, tokenizer):
    lines = [f"w{k} ( especially , x{k} new york times y{k} banco de españa z{k} yes, sir" for k in range(400)]
    flags = [write("\n".join(lines)), "-o", "model", "--phrase-threshold", 1, *tokenizer, *FAST]

    def phrases(*more):
        cli("train", *flags, *more)
        return {word for word in Word2Vec.load("model").wv.index_to_key if "_" in word}

    assert phrases("--phrases") == {"new_york", "banco_de"}
    twice = ["--phrase-passes", 2, "--connector-words", "de,la", "--save-phrases", "first"]
    assert "for each" in cli.result("train", *flags, *twice).stderr
    assert phrases(*twice, "--save-phrases", "second") == {"new_york_times", "banco_de_españa"}
    assert FrozenPhrases.load("second")[["new_york", "times"]] == ["new_york_times"]


def test_chinese(cli, write):
    corpus = write(("我们喜欢北京的天气\n" * 20).encode("gbk"))
    assert "--encoding" in cli.error("train", corpus, "-o", "model", "--chinese")
    cli("train", corpus, "-o", "model", "--chinese", "--encoding", "gbk", *FAST)
    assert set(Word2Vec.load("model").wv.index_to_key) == {"我们", "喜欢", "北京", "的", "天气"}


@pytest.mark.parametrize(("cbow", "binary", "alpha"), [(1, 0, 0.05), (0, 1, 0.025)])
def test_the_original_tools_flags(cli, text, write, cbow, binary, alpha):
    flags = "-size 8 -window 2 -sample 1e-2 -hs 1 -negative 0 -threads 1 -iter 2 -min-count 3 -debug 0 -classes 0"
    files = ["-train", text, "-output", "out", "-save-vocab", "vocab", "-accuracy", write(": a\na1 a2 b1 b2\n")]
    assert "(accuracy)" in cli("train", *files, "-cbow", cbow, "-binary", binary, *flags.split())
    settings = {"vector_size": 8, "window": 2, "sample": 1e-2, "hs": 1, "negative": 0, "workers": 1, "epochs": 2}
    expected = Word2Vec(TextsCorpus(text), sg=1 - cbow, alpha=alpha, **settings).wv
    saved = KeyedVectors.load_word2vec_format("out", "vocab", binary=binary)
    np.testing.assert_array_equal(saved.vectors, expected.vectors)
    np.testing.assert_array_equal(saved.expandos["count"], expected.expandos["count"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o model -classes 5", "-classes is not supported"),
        ("-o model -cbow yes", "0 or 1"),
        ("-o model -size", "needs a value"),
        ("-o model --window 0", "window"),
        ("-o model --min-count 100000", "--min-count 100000"),
        ("-o nowhere/model", "folder that does not exist"),
        ("-o .", "is a folder"),
        ("-o model --save-vocab ./model", "two outputs"),
        ("", "--output"),
    ],
)
def test_errors_are_one_line_and_leave_nothing(cli, text, flags, cause):
    assert cause in cli.error("train", text, *flags.split())
    assert os.listdir() == [text.name]


@pytest.mark.parametrize("flag", ["-o", "--save-vocab", "--checkpoint", "--save-phrases"])
@pytest.mark.parametrize("corpus", ["text.txt", "*.txt", "."])
def test_the_corpus_is_never_overwritten(cli, text, flag, corpus):
    os.link(text, ".alias")
    assert "is an input" in cli.error("train", corpus, "-o", "model", flag, ".alias")


def test_the_same_command_resumes(cli, text, monkeypatch):
    def save_and_stop(self, snapshot, is_finished):
        save(self, snapshot, is_finished)
        if len(snapshot.history) == 1:
            raise KeyboardInterrupt

    command, save = ["train", text, "-o", "model", "--checkpoint", "model", *FAST], CheckpointFile.save
    with monkeypatch.context() as patch:
        patch.setattr(CheckpointFile, "save", save_and_stop)
        assert cli.result(*command).exit_code == 1
    assert cli.json("info", "model")["is_unfinished_checkpoint"]
    with pytest.warns(UserWarning, match="unfinished run, with 1 of 2 epochs"):
        first_epoch = Word2Vec.load("model").history
    cli(*command)
    assert Word2Vec.load("model").history[:-1] == first_epoch


def test_on_a_scheduler(cli, write, topics):
    from distributed import LocalCluster

    local = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**local) as cluster:
        corpus = write(as_text(topics[:500]).upper())
        cli("train", corpus, "-o", "model", "--lowercase", "--scheduler", cluster.scheduler_address, *FAST)
    model = Word2Vec.load("model")
    assert ("a1" in model.wv, model.history[0]["rounds"]) == (True, 1)


def test_progress_is_plain_lines_in_a_pipe(cli, text, monkeypatch):
    monkeypatch.setattr(_reporting, "SECONDS_BEFORE_PROGRESS", 0)
    result = cli.result("train", text, "-o", "model", *FAST)
    assert "Training: 50%, " in result.stderr
    assert " left\nTraining: done in " in result.stderr
    assert not {"\r", "\x1b"} & set(result.stderr)
    assert len(result.stdout.splitlines()) == 1
    assert not cli.result("train", text, "-o", "model", "--quiet", *FAST).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_is_a_bar_on_a_terminal(text, tmp_path):
    import fcntl
    import termios

    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, np.uint16([24, 120, 0, 0]).tobytes())
    program = "from w2vlite.cli import _reporting, main; _reporting.SECONDS_BEFORE_PROGRESS = 0; main()"
    subprocess.run(python_command(program, "train", text, "-o", tmp_path / "model", *FAST), stderr=terminal, check=True)
    shown = os.read(screen, 1 << 16).decode()
    assert "\rTraining: 100%|" in shown
    assert "tokens/s" in shown


def test_walks_give_what_node2vec_gives(cli, write):
    edges = write("source,target\n" + "".join(f"{node},{(node * 7 + 1) % 30}\n" for node in range(30)), "edges.csv")
    assert cli.json("train", edges, "--walks", "--q", 2, "--directed", "--workers", 1, "-o", "nodes.bin")["nodes"] == 30
    saved, expected = (
        KeyedVectors.load_word2vec_format("nodes.bin", binary=True),
        node2vec(edges, q=2, directed=True, workers=1),
    )
    assert saved.index_to_key == expected.index_to_key
    np.testing.assert_array_equal(saved.vectors, expected.vectors)
    assert "--lowercase cannot go with --walks" in cli.error("train", edges, "--walks", "--lowercase", "-o", "x")
    assert "--q goes with --walks" in cli.error("train", edges, "--q", 2, "-o", "x")
    assert "--header or --no-header" in cli.error("train", write("a,b\nc,d\n"), "--walks", "-o", "x")
    assert "edges.csv" in cli.error("train", edges, "--walks", "-o", edges, "--format", "word2vec")
