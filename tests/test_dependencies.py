"""Each dependency is used once, for what we rely on it to do. CI also runs this on the lowest versions allowed."""

import copy
import gzip
import lzma
import os
import subprocess
import sys

import numpy as np
import onnx
import openpyxl
import pytest
from sklearn.base import clone, is_classifier

from tests.helpers import TINY, as_text, not_on_windows, random_vectors
from w2vlite import KeyedVectors, TextsCorpus, Tokenizer, Word2Vec, distributed, plot
from w2vlite._support._blas import _libraries
from w2vlite.classic import Cooccurrence, Tfidf
from w2vlite.rnn import SequenceTagger, TextClassifier


@pytest.mark.parametrize(("name", "codec"), [("v.xz", lzma), ("v.GZ", gzip)])
def test_smart_open(tmp_path, name, codec):
    random_vectors().save_word2vec_format(tmp_path / name)
    assert codec.decompress((tmp_path / name).read_bytes()).startswith(b"5 8")
    assert len(KeyedVectors.load_word2vec_format(tmp_path / name)) == 5


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the libraries that are loaded from /proc")
def test_threadpoolctl_finds_every_blas():
    found = {os.path.realpath(library.filepath) for library in _libraries.__wrapped__()}
    with open("/proc/self/maps") as maps:
        assert found == {line.split()[-1] for line in maps if "openblas" in line.rpartition("/")[2]} != set()


def test_regex_and_jieba():
    assert Tokenizer("chinese")("很干净 किताब 👍🏽") == ["很", "干净", "किताब", "👍🏽"]


def test_numpy_and_scipy():
    assert Cooccurrence().fit(TINY).to_vectors(2).vectors.shape == (6, 2)
    assert Tfidf(norm="l2").fit_transform(TINY).shape == (20, 6)
    assert Word2Vec(TINY, kernel="blas", sample=0).wv.most_similar("oak")[0][1] < 1
    assert TextClassifier(epochs=30, seed=0).fit(["oak", "elm"] * 9, [0, 1] * 9).predict(["elm"]) == [1]


def test_scikit_learn():
    assert is_classifier(clone(TextClassifier(tokenizer=str.split)))
    assert SequenceTagger(epochs=1).fit([["oak", "elm"]], [["B-a", "O"]]).span_f1([["oak"]], [["B-b"]]) == 0


@not_on_windows("/dev/stdout")
def test_click_and_tqdm(write, tmp_path):
    command = [sys.executable, "-m", "w2vlite", "train", write(as_text(TINY)), "-o", "/dev/stdout", "--format=glove"]
    assert len(subprocess.check_output(command, timeout=120).splitlines()) == 6


def test_openpyxl(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text"], ["oak elm"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert list(TextsCorpus(tmp_path / "a.xlsx", text_column="text")) == [["oak", "elm"]]


def test_nltk(wordnet):
    assert wordnet.similarity("oak", "tree") == 0.5


def test_matplotlib(tmp_path):
    plot.word_map(random_vectors(), ["oak"], path=tmp_path / "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_pot():
    assert random_vectors().wmdistance(["oak", "elm"], ["elm", "fir"]) > 0


def test_dask(write):
    assert len(distributed.train(write(as_text(TINY)), sample=0, replicas=2).history) == 5


def test_gensim():
    pytest.importorskip("gensim")
    model = Word2Vec(TINY, sample=0)
    np.testing.assert_array_equal(Word2Vec.from_gensim(model.to_gensim()).wv.vectors, model.wv.vectors)


def test_faiss():
    vectors = random_vectors(range(20_000))
    index, options = vectors.build_index(), {"topn": 1, "allow": np.arange(20_000) % 5 > 0}
    assert (
        vectors.most_similar(0, indexer=copy.copy(index), **options)[0][0] == vectors.most_similar(0, **options)[0][0]
    )


def test_onnx(tmp_path):
    TextClassifier(epochs=1).fit(["oak", "elm"], [0, 1]).to_onnx(tmp_path / "a.onnx")
    onnx.checker.check_model(tmp_path / "a.onnx")
