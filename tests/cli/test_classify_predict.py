import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner

from w2vlite.cli import main


@pytest.fixture
def predict(cli, write):
    table = write("Review,Stars\n" + "good film,5\nbad film,1\nso so,3\n" * 20, "train.csv")
    options = (
        "--text-column",
        "review",
        "--label-column",
        "stars",
        "--hidden-size",
        8,
        "--learning-rate",
        0.02,
        "--seed",
        0,
    )
    cli("classify", "train", table, "-o", "classifier", *options)
    return "classify", "predict", "classifier"


def labels_and_texts(output):
    return [tuple(line.split("\t")[::2]) for line in output.splitlines()]


def test_plain_lines_each_get_an_answer(cli, predict, write):
    content, expected = "\ufeffgood, film\r\n\r\nbad film", [("5", "good, film"), ("1", "bad film")]
    assert labels_and_texts(cli(*predict, write(content)))[::2] == expected
    for arguments in (predict, (*predict, "-")):
        assert labels_and_texts(CliRunner().invoke(main, arguments, input=content.encode()).stdout)[::2] == expected
    assert [len(cli.json(*predict, write("review\nbad film", "a.csv"), *flag)) for flag in ([], ["--lines"])] == [1, 2]
    assert cli.json(*predict, write("")) == []


def test_a_pipe_is_answered_line_by_line(predict):
    command = [sys.executable, "-m", "w2vlite", *predict]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process,
        ThreadPoolExecutor() as pool,
    ):
        try:
            for label, text in (("5", "good film"), ("1", "bad film")):
                print(text, file=process.stdin, flush=True)
                assert labels_and_texts(pool.submit(process.stdout.readline).result(60)) == [(label, text)]
        finally:
            process.stdin.close()


def test_a_table_on_standard_input(predict):
    result = CliRunner().invoke(main, [*predict, "--json", "--text-column", "review"], input="id,review\n1,bad film\n")
    assert [(each["label"], each["text"]) for each in json.loads(result.stdout)] == [("1", "bad film")]


def test_top_and_threshold(cli, predict):
    def ask(*options):
        return cli.json(*predict, "--text", "good film", *options)[0]

    assert ask("--top", 2)["label"][0] == "5"
    assert ask("--top", 9)["probability"] == sorted(ask("--top", 3)["probability"], reverse=True)
    assert [ask(*options)["label"] for options in (["--top", 3, "--threshold", 0.5], ["--threshold", 1])] == [
        ["5"],
        None,
    ]
    assert cli(*predict, "--text", "good | film").splitlines()[2].endswith(r"| good \| film |")


def test_the_training_columns_are_remembered(cli, predict, write):
    assert cli.json("classify", "evaluate", "classifier", "train.csv")["accuracy"] == 1
    for content in ("text,review\nbad film,good film\n", "text\ngood film\n"):
        assert cli.json(*predict, write(content, "new.csv"))[0]["label"] == "5"


@pytest.mark.parametrize(
    ("own", "ours"), [("id", "predicted,probability"), ("probability", "predicted_2,probability_2")]
)
def test_its_own_output_gains_no_columns(cli, predict, write, own, ours):
    cli(*predict, write(f"{own},review\n7,good film\n", "new.csv"), "-o", "once.csv")
    cli(*predict, "once.csv", "-o", "twice.csv")
    assert Path("twice.csv").read_bytes() == Path("once.csv").read_bytes()
    assert Path("twice.csv").read_text("utf-8-sig").startswith(f"{own},review,{ours}\n7,good film,5,")
