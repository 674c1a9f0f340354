from pathlib import Path

import onnxruntime
import pytest

from w2vlite.rnn import SequenceTagger

FAST = ["--hidden-size", 8, "--epochs", 15, "--learning-rate", 0.02, "--seed", 0, "--workers", 1]
CONLL = "the DT B-NP\n# # I-NP\nran VBD O\n\ncafés NNS B-NP\nran VBD O\n\n"


@pytest.fixture
def tagger(cli, write):
    result = cli.json(
        "tag", "train", write("-DOCSTART- -X- -X- O\n\n" + CONLL * 30, "train.txt"), "-o", "tagger", *FAST
    )
    assert (result["sentences"], result["classes"]) == (60, ["B-NP", "I-NP", "O"])
    return "tagger"


@pytest.mark.parametrize(
    "content",
    [
        CONLL,
        "\ufeff\r\n" + CONLL.replace("\n", " \r\n").strip(),
        "# id = 1\n" + CONLL.replace(" ", "\t"),
        CONLL.replace("é", "e\u0301"),
    ],
    ids=["clean", "from Windows", "tabs and a comment", "NFD"],
)
def test_evaluate_and_predict(cli, tagger, write, content):
    result = cli.json("tag", "evaluate", tagger, file := write(content))
    assert (result["span_f1"], result["tokens"], result["types"]["NP"]["support"]) == (1, 5, 2)
    assert "span F1 1.000" in cli("tag", "evaluate", tagger, file)
    assert cli.json("tag", "predict", tagger, file)[1] == {
        "tokens": ["cafés", "ran"],
        "labels": ["B-NP", "O"],
        "spans": [[0, 1, "NP"]],
    }


def test_predict_adds_a_column(cli, tagger, write):
    expected = "".join(f"{line} {line.split()[-1]}\n" if line else "\n" for line in CONLL.splitlines())
    assert cli("tag", "predict", tagger, write(CONLL)) == expected
    cli("tag", "predict", tagger, write("the\n#\n"), "-o", "out.txt")
    assert Path("out.txt").read_text() == "the B-NP\n# I-NP\n\n"


def test_conllu(cli, write):
    file = write("# text\n1-2\tdu\t_\t_\t_\n1\tde\tde\tADP\t_\n2\tle x\tle\tDET\t_\n\n" * 30, "fr.conllu")
    assert cli.json("tag", "train", file, "-o", "tagger", *FAST)["classes"] == ["ADP", "DET"]
    assert cli("tag", "evaluate", "tagger", file) == "Accuracy 1.000, on 60 tokens\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a B-x\nb\n", "line 2: there are 1 fields"),
        ("a\nb\n", "a token and a label"),
        ("\n", "no sentences"),
        (b"caf\xe9 O", "--encoding"),
    ],
)
def test_bad_files(cli, write, content, cause):
    assert cause in cli.error("tag", "train", write(content), "-o", "out")


def test_convert(cli, tagger, model):
    cli("convert", tagger, "small", "--compress", "--max-words", 2)
    assert len(SequenceTagger.load("small").vocabulary_) == 2
    cli("convert", tagger, "tagger.onnx")
    assert [each.name for each in onnxruntime.InferenceSession("tagger.onnx").get_inputs()] == [
        "ids",
        "spelling_ids",
        "lengths",
    ]
    assert "are for classifiers and taggers" in cli.error("convert", model, "words.onnx")
