import pytest

from w2vlite import FastText, KeyedVectors


@pytest.mark.parametrize("name", ["model", "model.bin", "model.bin.gz"])
def test_every_command_opens_them(cli, text, write, name):
    cli("train", text, "-o", "model", "--subwords", "--bucket", 999, "--max-n", 4, "--sample", 0, "--vector-size", 16)
    if name != "model":
        cli("convert", "model", name, "--to", "fasttext")
    facts = cli.json("info", name)
    assert (facts["class"], facts["bucket"], facts["max_n"], facts["words"]) == ("FastText", 999, 4, 100)
    assert cli.json("similar", name, "c17x")["c17x"][0]["word"].startswith("c")
    assert cli.json("evaluate", name, "--pairs", write("a1\ta2\t9\na1\tb2\t1\nc1\tc2\t8\n", "pairs.tsv"))
    cli("convert", name, "words.vec")
    assert (KeyedVectors.load_word2vec_format("words.vec").vectors == FastText.load("model").wv.vectors).all()


def test_options_that_need_subwords_and_formats_that_lose_them(cli, text, model):
    assert "--subwords" in cli.error("train", text, "-o", "out", "--bucket", 9)
    assert "--subwords" in cli.error("train", text, "-o", "out.bin", "--format", "fasttext")
    assert "not a Word2Vec" in cli.error("convert", model, "out.bin", "--to", "fasttext")
    assert "holds no n-grams" in cli.result("train", text, "-o", "out.bin", "--subwords", "--bucket", 9).stderr
