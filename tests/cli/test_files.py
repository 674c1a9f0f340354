"""What the commands do with real files, pipes and redirections."""

import json
import os
import shlex
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import not_on_windows, run_python
from w2vlite import KeyedVectors, Word2Vec
from w2vlite.cli._reporting import as_json_text
from w2vlite.rnn import TextClassifier

W2VLITE = f"{shlex.quote(sys.executable)} -m w2vlite"
REVIEWS = [("good", "a fine, kind film"), ("bad", "a dull film")] * 10


def shell(command, **variables):
    return subprocess.run(["bash", "-c", command], capture_output=True, timeout=120, env=os.environ | variables)


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(Word2Vec, "scan_vocab", lambda *_, **__: pytest.fail("the work has begun"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "{uri}"], "is an input"),
        (["-o", "q.onnx"], "cannot be written as .onnx"),
        (["-o", "out.xlsx.gz"], "cannot be written as .xlsx"),
        (["-o", "v.txt.lz4"], "smart_open[lz4]"),
        (["-o", "locked"], "read-only"),
        (["-o", "x" * 300], "Error: xxx" if os.name == "nt" else "too long"),
        (["-o", "http://localhost/m"], "only be read"),
        (["-o", "m", "--save-vocab", "locked"], "read-only"),
        (["-o", "m", "--analogies", "locked"], "section header"),
    ],
)
@pytest.mark.usefixtures("no_training")
def test_what_would_fail_after_training_fails_before(cli, text, write, monkeypatch, options, cause):
    write("oak", "locked").chmod(0o444)
    monkeypatch.setitem(sys.modules, "lz4", None)
    assert cause in cli.error("train", text, *(each.format(uri=text.as_uri()) for each in options))


def test_a_format_option_overrides_the_name(cli, model):
    assert "--to" in cli.error("convert", model, "v.tsv")
    cli("convert", model, "v.tsv", "--to", "glove")
    assert len(KeyedVectors.load_word2vec_format("v.tsv")) == 100


@not_on_windows("/dev/stdout")
def test_standard_output_gets_the_data_alone(cli, model, write):
    cli("convert", model, "v.txt")
    log, command = write("earlier\n", "log.txt"), f"{W2VLITE} convert {model} /dev/stdout --to word2vec"
    done = shell(f"{command} >> log.txt; {command} | cat")
    assert (log.read_bytes(), done.stdout) == (b"earlier\n" + Path("v.txt").read_bytes(), Path("v.txt").read_bytes())


@not_on_windows("/dev/stdout")
def test_a_pipe_is_trained_on_or_named(cli, text):
    command = f"{W2VLITE} train {text} <(cat {text}) -o m --json"
    assert json.loads(shell(f"{command} --lowercase").stdout)["tokens"] == 72_000
    refused = shell(f"{command} --phrases")
    assert (refused.returncode, b"/dev/fd/" in refused.stderr) == (1, True)


def test_cut_keys_can_be_replaced(cli, write):
    path = write(b"2 1\noak 1\n" + ("橡" * 33).encode()[:98] + b" 1\n")
    assert "--unicode-errors 'replace'" in cli.error("similar", path, "oak")
    assert "\ufffd" in cli("similar", path, "oak", "--unicode-errors", "replace")


@pytest.mark.parametrize("output", [[], ["-output", "v"]])
def test_the_original_tools_vocabulary(cli, write, output):
    cli("train", "-train", write("oak elm oak\n" * 5), "-save-vocab", "vocab", *output)
    assert Path("vocab").read_text() == "</s> 5\noak 10\nelm 5\n"


def test_training_on_a_column(cli, write):
    path = write("id,label,review\n" + "".join(f'7,{label},"{text}"\n' for label, text in REVIEWS), "reviews.csv")
    assert "--text-column" in cli.result("train", path, "-o", "m").stderr
    cli("train", path, "-o", "m", "--text-column", "review", "--tokenizer", "auto")
    assert set(Word2Vec.load("m").wv.index_to_key) == {"a", "fine", ",", "kind", "film", "dull"}


def test_every_table_gives_the_same_classifier(cli, write):
    forms = {
        "text.txt": ("".join(f"__label__{label} {text}\n" for label, text in REVIEWS), []),
        "bare.tsv": ("".join(f"{label}\t{text}\n" for label, text in REVIEWS), ["--label-column=1", "--text-column=2"]),
    }
    answers = []
    for name, (content, options) in forms.items():
        cli("classify", "train", write(content, name), "-o", "c", "--epochs", 2, "--seed", 0, *options)
        answers.append(cli.json("classify", "predict", "c", name, *options[1:]))
    assert answers[0] == answers[1]
    assert "name it .csv" in cli.error("classify", "predict", "c", "text.txt", "-o", "out.xlsx")


def test_python_and_the_command_agree_on_decomposed_text(cli):
    classifier, text = TextClassifier(epochs=2).fit(["rất tốt", "rất tệ"], [1, 0]), unicodedata.normalize("NFD", "tốt")
    classifier.save("c")
    (answer,) = cli.json("classify", "predict", "c", "--text", text)
    assert answer["probability"] == pytest.approx(classifier.predict_proba([text]).max())


def test_a_tokenizer_that_is_not_imported_is_one_line(cli, tmp_path):
    program = """
        from w2vlite.rnn import TextClassifier
        def mine(text): return text.split()
        TextClassifier(tokenizer=mine, epochs=1).fit(["oak", "elm"], [0, 1]).save("c")
    """
    run_python(program, cwd=tmp_path)
    assert "__main__.mine" in cli.error("classify", "predict", "c", "--text", "oak")


def test_a_sparse_matrix_prints_as_plain_json():
    result = {"a": {"1": 0.5}, "confusion": np.array([[0, 0, 0], [3, 0, 12], [0, 1, 0]])}
    assert as_json_text(result) == json.dumps(result, default=np.ndarray.tolist)
