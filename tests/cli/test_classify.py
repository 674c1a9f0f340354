import csv
import json
import unicodedata
from pathlib import Path

import pytest

from w2vlite.rnn import TextClassifier
from w2vlite.rnn._loop import TrainingRun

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
        ('{"text": "oak", "label": [["a"], "b"]}', "line 1: a label is one string"),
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


@pytest.mark.parametrize(
    ("options", "label"),
    [([], "common"), (["--class-weight", "rare=9"], "rare"), (["--weight-column", "weight"], "rare")],
)
def test_weights_and_validation(cli, write, options, label):
    table = write("text,label,weight\n" + "word,common,1\n" * 30 + "word,rare,9\n" * 10, "table.csv")
    held = write(f"text,label\nword,{label}\n", "held.csv")
    arguments = (
        "classify",
        "train",
        table,
        "-o",
        "model",
        "--validation",
        held,
        "--monitor",
        "macro_f1",
        *FAST,
        *options,
    )
    assert "--class-weight balanced may help" in cli.result(*arguments).stderr
    assert cli.json("classify", "predict", "model", "--text", "word")[0]["label"] == label


def test_bad_weights(cli, write):
    arguments = "classify", "train", write("text,label,weight\na,x,1\nb,y,-1\n", "table.csv"), "-o", "model"
    assert "line 3: a weight is" in cli.error(*arguments, "--weight-column", "weight")
    assert "LABEL=WEIGHT" in cli.error(*arguments, "--class-weight", "x")


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("t.csv", "text,label\n" + "oak,o\nelm,e\noak elm,o| e\nnone,\n" * 30, ["--label-separator", "|"]),
        ("t.txt", "__label__o oak\n__label__e elm\n__label__o __label__e oak elm\n" * 40, []),
        (
            "t.jsonl",
            "".join(
                f'{{"text": "{text}", "label": {label}}}\n'
                for text, label in [("oak", '"o"'), ("elm", '["e"]'), ("oak elm", '["o", "e"]')]
            )
            * 40,
            [],
        ),
    ],
    ids=["csv", "fastText", "jsonl"],
)
def test_several_labels(cli, write, name, content, options):
    table = write(content, name)
    cli("classify", "train", table, "-o", "model", *FAST, "--epochs", 30, *options)
    assert cli.json("classify", "evaluate", "model", table, *options)["micro_f1"] == 1
    assert "micro-F1 1.000" in cli("classify", "evaluate", "model", table, *options)
    both, one = cli.json("classify", "predict", "model", "--text", "oak elm", "--text", "oak")
    assert (sorted(both["label"]), len(both["probability"]), one["label"]) == (["e", "o"], 2, ["o"])
    cli("classify", "predict", "model", table, "-o", "out.csv", "--threshold", 0)
    assert next(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))["predicted"] == "o, e"
    assert "no confusion matrix" in cli.error("plot", "confusion", "model", table, "-o", "matrix.png")


def test_a_warm_start_keeps_the_settings(cli, classifier, write):
    more = write("text,label\n" + "".join(f"{kind}1 {kind}2,{kind}\n" for kind in "abcdez") * 20, "more.csv")
    assert cli.json("classify", "train", more, "-o", classifier, "--warm-start", classifier)["classes"] == list(
        "abcdez"
    )
    assert TextClassifier.load(classifier).predict(["z1 z2", "a1 a2"]).tolist() == ["z", "a"]


@pytest.mark.parametrize("checkpoint", ["checkpoint", "model"])
def test_ctrl_c_saves_the_best_epoch_and_the_checkpoint_resumes(cli, table, monkeypatch, checkpoint):
    epochs, train_epoch = [], TrainingRun._train_epoch

    def interrupt_the_fourth(*arguments):
        epochs.append(train_epoch(*arguments))
        if len(epochs) == 4:
            raise KeyboardInterrupt
        return epochs[-1]

    monkeypatch.setattr(TrainingRun, "_train_epoch", interrupt_the_fourth)
    arguments = "classify", "train", table, "-o", "model", "--checkpoint", checkpoint, *NAMES, *FAST
    result = cli.result(*arguments)
    assert (result.exit_code, "the best of 3" in result.stderr) == (130, True)
    assert cli.json("classify", "predict", "model", "--text", "c1 c2 c3")[0]["label"] == "c"
    assert (cli.json(*arguments)["epochs"], len(epochs)) == (12, 13)
