import csv
import json
import unicodedata
from pathlib import Path

import pytest

from w2vlite.rnn import TextClassifier

FAST = ["--hidden-size", 8, "--epochs", 12, "--learning-rate", 0.02, "--seed", 0, "--workers", 1]


@pytest.fixture
def rows(topics):
    return [(" ".join(words[:4]), words[0][0]) for words in topics[:300]]


@pytest.fixture
def table(write, rows):
    return write("Id;Review;Topic\r\n" + "".join(f"{k};{a};{b}\r\n" for k, (a, b) in enumerate(rows)), "table.csv")


NAMES = ["--text-column", "review", "--label-column", "topic"]


@pytest.fixture
def classifier(cli, table, model):
    result = cli.json("classify", "train", table, "-o", "classifier", "--embeddings", model, *NAMES, *FAST)
    assert (result["texts"], result["classes"], result["held_out_accuracy"]) == (300, list("abcde"), 1)
    return "classifier"


def test_predict(cli, classifier, write):
    answers = cli.json("classify", "predict", classifier, "--text", "c1 c2", "--text", "e7")
    assert [answer["label"] for answer in answers] == ["c", "e"]
    assert answers[0]["probability"] == pytest.approx(TextClassifier.load(classifier).predict_proba(["c1 c2"]).max())

    new = write('id,text\n-1,"=HYPERLINK(""x""), b1 b2"\n2,\n3,d3\n', "new.csv")
    assert len(cli("classify", "predict", classifier, new).splitlines()) == 2 + 3
    for name in ("out.csv", "out.jsonl"):
        cli("classify", "predict", classifier, new, "-o", name)
    first, _, last = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert (first["id"], first["text"], last["predicted"]) == ("-1", '\'=HYPERLINK("x"), b1 b2', "d")
    assert json.loads(Path("out.jsonl").read_text().splitlines()[0])["text"] == '=HYPERLINK("x"), b1 b2'


def test_evaluate(cli, classifier, write):
    test = write("text\tlabel\na1 a2\ta\na3 a4\ta\na5 a6\tb\nb1 b2\tb\nb1 b3\tnew\n", "test.tsv")
    result = cli.json("classify", "evaluate", classifier, test)
    assert (result["accuracy"], result["confusion"]) == (0.6, [[2, 0, 0], [1, 1, 0], [0, 1, 0]])
    assert result["classes"]["a"] == {"precision": 2 / 3, "recall": 1, "f1": 0.8, "texts": 2}
    assert "never seen the labels ['new']" in cli.result("classify", "evaluate", classifier, test).stderr
    assert "among the classes" in cli.error("classify", "evaluate", classifier, write("text,label\na1,7\n"))


def test_numbers_as_labels_match_in_every_format(cli, write, rows):
    texts, labels = [text for text, _ in rows], [int(label == "a") for _, label in rows]
    TextClassifier(hidden_size=8, epochs=12, learning_rate=0.02, seed=0).fit(texts, labels).save("numbers")
    for content in ("text,label\na1 a2,1.0\nb1 b2, 0\n", '{"text": "a1 a2", "label": 1}\n{"text": ["b1"], "label": 0}'):
        assert cli.json("classify", "evaluate", "numbers", write(content))["accuracy"] == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("text,label\noak,a\nelm,\n", "line 3: 'label' is empty"),
        ("text,label\n", "no rows"),
        ("body,label\noak,a\n", "no column named 'text'; its header is ['body', 'label']"),
        ("text,label\noak,a\nelm,a\n", "at least two classes"),
        ('{"text": "oak", "label": ["a", "b"]}', "line 1: a label is one string"),
        ('{"text": "oak", "label": "a"}\n{"label": "b"}', "line 2: 'text' must be a text"),
        ("text,label\ncafé,a\n".encode("cp1252"), "--encoding"),
    ],
)
def test_bad_tables(cli, write, content, cause):
    assert cause in cli.error("classify", "train", write(content, "bad.csv"), "-o", "out")


def test_no_input_is_overwritten(cli, classifier, table, model, write):
    for command in [
        ["classify", "train", table, "-o", table],
        ["classify", "train", table, "-o", model, "--embeddings", model],
        ["classify", "predict", classifier, table, "-o", table],
        ["classify", "predict", classifier, table, "-o", classifier],
        ["plot", "words", model, "a1", "-o", model],
        ["plot", "curves", model, "-o", model],
        ["plot", "gradients", classifier, table, "-o", table],
        ["plot", "confusion", classifier, table, "-o", classifier],
        ["plot", "projector", write("oak 1 2", "vectors.tsv"), "-o", "."],
    ]:
        assert "is an input" in cli.error(*command)


def test_pictures(cli, classifier, table, model):
    for command in [
        ["words", model, "a1", "b1"],
        ["curves", model],
        ["curves", classifier],
        ["gradients", classifier, table, *NAMES],
        ["confusion", classifier, table, *NAMES],
    ]:
        cli("plot", *command, "-o", "picture.png")
        assert Path("picture.png").read_bytes().startswith(b"\x89PNG")
        Path("picture.png").unlink()
    cli("plot", "projector", model, "-o", "logs", "--limit", 7)
    assert len(Path("logs/metadata.tsv").read_text().splitlines()) == 7
    assert cli.json("info", classifier)["classes"] == list("abcde")


def test_an_accent_reads_alike_however_it_is_written(cli, write):
    content = "text,label\n" + "café crème,thé\nrosé,vin\n" * 5
    joined, apart = write(content, "joined.csv"), write(unicodedata.normalize("NFD", content), "apart.csv")
    assert cli.json("classify", "train", apart, "-o", "classifier", *FAST)["classes"] == ["thé", "vin"]
    assert cli.json("classify", "predict", "classifier", joined) == cli.json("classify", "predict", "classifier", apart)


def test_likely_slips_get_a_warning(cli, write):
    table = write("text,label\noak,Tree\nelm,tree.\n ,herb\n", "slips.csv")
    warnings = cli.result("classify", "train", table, "-o", "classifier", *FAST).stderr
    assert "1 of the 3 texts" in warnings
    assert "'Tree' and 'tree.'" in warnings
