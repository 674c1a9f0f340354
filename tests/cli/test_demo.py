from click.testing import CliRunner

from w2vlite.cli import main


def test_the_demo_trains_on_the_standard_library():
    result = CliRunner().invoke(main, ["demo"])
    assert result.exit_code == 0, result.output
    assert "tokens a second" in result.output
    assert " file  " in result.output


def test_the_demo_trains_on_a_named_corpus(write, topics):
    path = write("\n".join(map(" ".join, topics)))
    output = CliRunner().invoke(main, ["demo", str(path), "--word", "c3"]).output
    assert "240,000 tokens, 100 words" in output
    assert all(word.startswith("c") for word in output.splitlines()[-1].split())


def test_a_missing_corpus_is_one_line():
    result = CliRunner().invoke(main, ["demo", "missing.txt"])
    assert result.exit_code == 1
    assert result.output.splitlines()[-1].startswith("Error: ")
    assert "missing.txt" in result.output.splitlines()[-1]
