"""FastText in Facebook's files and in gensim's."""

import bz2
import gzip
import io
import pickle
import struct

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, as_text, run_python, train
from tests.peer import datapath, gensim
from w2vlite import FastText, KeyedVectors, Word2Vec
from w2vlite._training import Tree
from w2vlite.models.fasttext import load_facebook_model, load_facebook_vectors, save_facebook_model
from w2vlite.rnn import TextClassifier

SETTINGS = SMALL | {"bucket": 50, "sample": 0}
UNKNOWN = ["unheard", "café", "木", ""]


def as_bytes(model):
    save_facebook_model(model, file := io.BytesIO())
    return file.getvalue()


def assert_same_vectors(ours, theirs):
    assert ours.index_to_key == theirs.index_to_key
    np.testing.assert_allclose(ours.vectors, theirs.vectors, atol=1e-6)
    np.testing.assert_allclose(ours[UNKNOWN], theirs[UNKNOWN], atol=1e-6)


@pytest.fixture(scope="module")
def small():
    return FastText(TINY, **SETTINGS)


@pytest.mark.parametrize("mmap", [None, "r"])
@pytest.mark.parametrize("name", ["lee_fasttext", "lee_fasttext_new", "non_ascii_fasttext", "cp852_fasttext"])
def test_vectors_match_gensims(name, mmap):
    path = datapath(f"{name}.bin")
    assert_same_vectors(load_facebook_vectors(path, mmap=mmap), gensim.models.fasttext.load_facebook_vectors(path))


@pytest.mark.parametrize(("suffix", "pack"), [(".bin.gz", gzip), (".bin.bz2", bz2)])
def test_compressed_both_ways(small, tmp_path, suffix, pack):
    save_facebook_model(small, path := tmp_path / f"model{suffix}")
    assert pack.decompress(path.read_bytes()) == as_bytes(small)
    assert_same_vectors(load_facebook_model(path).wv, small.wv)


def test_a_mapped_model_composes_nothing_for_one_word_and_trains_on_a_copy(small, write):
    path = write(content := as_bytes(small), "model.bin")
    model = load_facebook_model(path, mmap="c")
    np.testing.assert_array_equal(model.wv[["oak", "oaks"]], small.wv[["oak", "oaks"]])
    assert (model.wv._key_table.vectors, type(model.wv.vectors_ngrams)) == (None, np.memmap)
    train(model, TINY)
    assert path.read_bytes() == content != as_bytes(model)


@pytest.mark.once
@pytest.mark.parametrize("loss", ["ns", "hs"])
def test_with_facebooks_own_package(topics, write, tmp_path, loss):
    fasttext = pytest.importorskip("fasttext")
    settings = {"dim": 8, "bucket": 999, "loss": loss, "t": 1, "epoch": 20, "verbose": 0}
    settings["thread"] = 11  # with fewer, fastText 0.9.3 leaves part of its matrix uninitialised
    # Equal counts, which Facebook and gensim order differently in a tree.
    corpus = [[f"{topic}{k}" for k in np.roll(range(8), turn)] for turn in range(300) for topic in "abc"]
    theirs = fasttext.train_unsupervised(str(write(as_text(corpus))), **settings)
    theirs.save_model(str(path := tmp_path / "theirs.bin"))
    model, words = load_facebook_model(path), [word for word in theirs.words if word != "</s>"] + UNKNOWN
    np.testing.assert_allclose(model.wv[words], [theirs[word] for word in words], atol=1e-6)
    assert as_bytes(model) == path.read_bytes()
    assert (model.hs, model.negative) == {"ns": (0, 5), "hs": (1, 0)}[loss]
    assert sum(chance for word, chance in model.predict_output_word(["b3"], 25) if word[0] in "b<") > 0.85

    for settings in ({}, {"bucket": 0}, {"hs": 1, "negative": 0}):
        save_facebook_model(ours := FastText(topics[:99], **SETTINGS | settings), path)
        words, theirs = ours.wv.index_to_key + UNKNOWN * bool(ours.wv.bucket), fasttext.load_model(str(path))
        np.testing.assert_allclose(ours.wv[words], [theirs[word] for word in words], atol=1e-6)


@pytest.mark.parametrize("negative", [0, 5])
def test_a_tree_of_ours_reads_back(negative):
    model = FastText(TINY, hs=1, negative=negative, **SETTINGS)
    loaded = load_facebook_model(io.BytesIO(as_bytes(model)))
    assert dict(loaded.predict_output_word(["oak"])) == pytest.approx(dict(model.predict_output_word(["oak"])))
    assert loaded.syn1.any() == (not negative)


def test_a_tree_that_cannot_be_rebuilt_is_refused(write):
    model, path = FastText(TINY, hs=1, negative=0, tree="random", **SETTINGS), write("the earlier file")
    with pytest.raises(ValueError, match=r"output weights would be lost; keep them with model\.save"):
        save_facebook_model(model, path)
    assert path.read_text() == "the earlier file"


def test_facebooks_tree_takes_an_inner_node_first():
    assert np.diff(Tree.huffman([2, 2, 1, 1], as_facebook=True).starts).tolist() == [1, 2, 3, 3]


@pytest.mark.parametrize("as_file", [True, False])
def test_a_file_cut_anywhere_is_refused(small, write, as_file):
    content = as_bytes(small)
    for size in [*range(260), len(content) // 2, len(content) - 1]:
        with pytest.raises((EOFError, ValueError), match=r"cut off|not a fastText model"):
            load_facebook_model(write(content[:size], "cut.bin") if as_file else io.BytesIO(content[:size]))
    with pytest.raises(ValueError, match="damaged"):
        load_facebook_model(write(content + b"x", "long.bin") if as_file else io.BytesIO(content + b"x"))


@pytest.mark.parametrize("value", [-7, 2**31 - 1])
@pytest.mark.parametrize(
    "offset", [8, 32, 36, 40, 48, 64, 68, 72], ids=["dim", "loss", "model", "bucket", "maxn", "size", "words", "labels"]
)
def test_absurd_headers(small, write, offset, value):
    content = bytearray(as_bytes(small))
    struct.pack_into("<i", content, offset, value)
    with pytest.raises((EOFError, ValueError), match=r"absurd\.bin is (damaged|cut off)"):
        load_facebook_vectors(write(bytes(content), "absurd.bin"))


def test_other_files_are_named(small, write, tmp_path):
    with pytest.raises(NotImplementedError, match="supervised"):
        load_facebook_vectors(datapath("pang_lee_polarity_fasttext.bin"))
    for load in (TextClassifier.load, FastText.load, KeyedVectors.load_word2vec_format):
        with pytest.raises(ValueError, match=r"classifier.*only the fasttext package"):
            load(datapath("pang_lee_polarity_fasttext.bin"))
    with pytest.raises(ValueError, match="load_word2vec_format"):
        load_facebook_vectors(datapath("lee_fasttext.vec"))
    small.save(tmp_path / "ours")
    with pytest.raises(ValueError, match="is a saved model"):
        load_facebook_model(tmp_path / "ours")
    for load in (FastText.load, KeyedVectors.load_word2vec_format):
        with pytest.raises(ValueError, match="load_facebook_vectors"):
            load(write(as_bytes(small), "model.bin"))


def test_what_the_format_cannot_hold(tmp_path):
    with pytest.raises(ValueError, match="cannot hold the word"):
        save_facebook_model(FastText(TINY, null_word=1, **SETTINGS), tmp_path / "model.bin")
    with pytest.raises(TypeError, match="not a Word2Vec"):
        save_facebook_model(Word2Vec(TINY), tmp_path / "model.bin")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("separately", [False, True])
def test_gensims_files_and_objects(tmp_path, separately):
    theirs = gensim.models.FastText(TINY, hs=1, callbacks=[], **SETTINGS)
    theirs.save(str(tmp_path / "theirs"), sep_limit=0 if separately else 10**9)
    theirs.wv.save(str(tmp_path / "wv"))
    assert_same_vectors(KeyedVectors.load(tmp_path / "wv"), theirs.wv)
    for ours in (FastText.load(tmp_path / "theirs", mmap="c"), FastText.from_gensim(theirs)):
        assert_same_vectors(ours.wv, theirs.wv)
        ours.wv["larch"] = np.ones(16)
        train(ours, TINY)
        ours.to_gensim().save(str(tmp_path / "back"))
        back = gensim.models.FastText.load(str(tmp_path / "back"))
        assert_same_vectors(ours.wv, back.wv)
        assert train(back, TINY) == train(ours.to_gensim(), TINY) == (75, 75)


def test_a_file_of_gensim_3_with_rows_for_some_buckets():
    path = datapath("compatible-hash-true.model")
    ours, theirs = FastText.load(path), gensim.models.FastText.load(path)
    np.testing.assert_allclose(ours.wv.vectors, theirs.wv.vectors, atol=1e-6)
    assert train(ours, [ours.wv.index_to_key] * 9)[1] == 9 * len(ours.wv)


def test_the_faulty_hash_of_earlier_gensims_is_refused(tmp_path):
    theirs = gensim.models.FastText(TINY, **SETTINGS)
    theirs.wv.compatible_hash = False
    theirs.save(str(tmp_path / "model"))
    with pytest.raises(TypeError, match=r"gensim 3\.6"):
        FastText.load(tmp_path / "model")


def test_patched_gensim_trains_ours_and_saves_its_own(tmp_path):
    pytest.importorskip("gensim")
    program = """
        import pickle, w2vlite
        w2vlite.patch_gensim()
        from gensim.models import FastText, fasttext
        from tests.helpers import TINY
        model = FastText(TINY, bucket=50)
        assert isinstance(model, w2vlite.FastText) and fasttext.FastText is FastText
        model.save("model")
        model.wv.save("wv")
        fasttext.save_facebook_model(FastText.load("model"), "model.bin")
        assert isinstance(fasttext.load_facebook_model("model.bin"), FastText)
        pickle.dump(model.wv["oaks"], open("vector", "wb"))
    """
    run_python(program, cwd=tmp_path)
    expected = pickle.loads((tmp_path / "vector").read_bytes())
    for wv in (
        gensim.models.FastText.load(str(tmp_path / "model")).wv,
        gensim.models.KeyedVectors.load(str(tmp_path / "wv")),
        load_facebook_vectors(tmp_path / "model.bin"),
    ):
        np.testing.assert_allclose(wv["oaks"], expected, atol=1e-6)
