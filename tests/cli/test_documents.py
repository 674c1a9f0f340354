import pytest

from tests.helpers import SMALL, TINY, tagged
from w2vlite import Doc2Vec, KeyedVectors


@pytest.fixture
def documents(cli):
    (model := Doc2Vec(tagged(TINY), dm=0, sample=0, **SMALL)).save("documents")
    return model


def test_info_describes_the_tags(cli, documents):
    facts = cli.json("info", "documents")
    assert (facts["class"], facts["mode"], facts["tags"], facts["words"]) == ("Doc2Vec", "dbow", 20, 6)


def test_convert_writes_the_words_or_the_documents(cli, documents, model):
    assert "--documents" in cli.result("convert", "documents", "words.txt").stderr
    cli("convert", "documents", "tags.txt", "--documents")
    assert (KeyedVectors.load_word2vec_format("tags.txt", key_type=int)[[0, 7]] == documents.dv[[0, 7]]).all()
    assert "holds a Word2Vec" in cli.error("convert", model, "none.txt", "--documents")


def test_convert_goes_to_gensim_and_back(cli, documents):
    pytest.importorskip("gensim")
    cli("convert", "documents", "theirs", "--to", "gensim")
    cli("convert", "theirs", "back")
    assert (Doc2Vec.load("back").infer_vector(["oak"]) == documents.infer_vector(["oak"])).all()
