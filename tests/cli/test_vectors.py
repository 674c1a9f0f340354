import os

import numpy as np
import pytest

from tests.helpers import assert_same_weights, random_vectors
from tests.peer import gensim
from w2vlite import KeyedVectors, Phrases, Word2Vec


def test_similar_and_analogy_give_pythons_answers(cli, model, trained):
    def pairs(records):
        return [(record["word"], record["similarity"]) for record in records]

    found = cli.json("similar", model, "a1", "b2", "-n", 3)
    assert {word: pairs(near) for word, near in found.items()} == {
        word: trained.wv.most_similar(word, topn=3) for word in ("a1", "b2")
    }
    assert pairs(cli.json("analogy", model, "a1", "b1", "a2")) == trained.wv.most_similar(["b1", "a2"], ["a1"])
    assert len(cli("similar", model, "a1", "-n", 3).splitlines()) == 2 + 3


def test_an_unknown_word_gets_near_spellings(cli):
    random_vectors(["queen", "London", "zebra"]).save("words")
    assert cli.error("similar", "words", "quen").endswith("did you mean 'queen'?")
    assert cli.error("analogy", "words", "queen", "zebra", "LONDON").endswith("did you mean 'London'?")
    assert cli.error("similar", "words", "xyz\x1b").endswith("'xyz\\x1b' is not in the vocabulary")


def test_keys_may_be_numbers_and_stay_text(cli):
    random_vectors([7, 0, 1000]).save("nodes")
    assert {near["word"] for near in cli.json("similar", "nodes", "0")["0"]} == {7, 1000}
    random_vectors(["oak", "a|b\n\x1b[2J"]).save("odd")
    assert "a\\|b\\n\\x1b[2J" in cli("similar", "odd", "oak")


@pytest.mark.parametrize(
    ("name", "flags", "kind"),
    [
        ("out.txt", [], "word2vec"),
        ("out.bin.gz", [], "word2vec-binary"),
        ("out.txt", ["--to", "glove"], "glove"),
        ("out", ["--vectors-only"], "w2vlite"),
    ],
)
def test_vectors_convert_there_and_back(cli, model, trained, name, flags, kind):
    cli("convert", model, name, *flags)
    facts = cli.json("info", name)
    assert (facts["format"], facts["class"], facts["words"], facts["dimensions"]) == (kind, "KeyedVectors", 100, 16)
    cli("convert", name, "back")
    back = KeyedVectors.load("back")
    np.testing.assert_array_equal(back[trained.wv.index_to_key], trained.wv.vectors)


def test_a_model_converts_to_gensim_and_back(cli, model, trained, topics):
    load = gensim.models.Word2Vec.load
    cli("convert", model, "theirs", "--to", "gensim")
    theirs = load("theirs")
    assert theirs.train(topics[:10], total_examples=10, epochs=1) == (120, 120)
    theirs.save("split", sep_limit=0)
    assert "is an input" in cli.error("convert", "split", "split.wv.vectors.npy")
    assert cli.json("convert", "theirs", "ours")["from"] == "gensim"
    assert_same_weights(Word2Vec.load("ours"), trained)


def test_convert_keeps_its_input(cli, model):
    (os.link if os.name == "nt" else os.symlink)(model, "link.txt")
    assert "is an input" in cli.error("convert", model, "link.txt")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"just some text\n", "line 1"),
        (b"2 2\noak 1\nelm 1 2\n", "line 2"),
        (b"PK\x03\x04", "file.txt"),
    ],
)
def test_a_bad_file_is_one_line(cli, write, content, cause):
    assert cause in cli.error("info", write(content))


def test_what_has_no_vectors_is_described_but_not_searched(cli):
    Phrases([["new", "york"]]).save("phrases")
    assert "Phrases<3 vocab" in cli("info", "phrases")
    assert "holds a Phrases, not word vectors" in cli.error("similar", "phrases", "new")


def test_evaluate(cli, model, trained, write):
    pairs = write("one,other,rating\na1,a2,9\nb1,b2,8\na1,c1,1\nd1,e1,2\na1,unknown,5\n", "pairs.csv")
    best = trained.wv.most_similar(["a2", "b1"], ["a1"])[0][0]
    questions = write(f": first\na1 a2 b1 {best}\na1 a2 b1 e1\n: second\na1 a2 b1 unknown\n")
    rated, asked = cli.json("evaluate", model, "--pairs", pairs, "--analogies", questions)
    assert (rated["score"], rated["known"], rated["total"]) == (trained.wv.evaluate_word_pairs(pairs, ",")[1][0], 4, 5)
    assert (asked["score"], asked["known"], asked["total"]) == (0.5, 2, 3)
    assert asked["sections"]["second"] == {"score": None, "known": 0}
    assert cli.result("evaluate", model, "--analogies", write("", "none.txt")).exit_code == 1
