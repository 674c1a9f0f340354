"""Files that gensim saved: the samples that it installs, and fresh ones."""

import collections
import io
import os
import pickle
from pathlib import Path

import gensim
import numpy as np
import pytest
from gensim.test.utils import datapath

from tests.helpers import SMALL, TINY, assert_same_weights, run_python, train
from w2vlite import KeyedVectors, Phrases, Word2Vec

SAMPLES = Path(datapath(""))
OLD_MODELS = [
    *sorted(f"old_w2v_models/{path.name}" for path in SAMPLES.glob("old_w2v_models/*.mdl")),
    *("word2vec_3.3", "word2vec_old", "word2vec_old_sep", "model-from-gensim-3.8.0.w2v", "w2v-lee-v0.12.0"),
    *(f"word2vec_pre_kv{kind}_{python}" for kind in ("", "_sep") for python in ("py2", "py3", "py3_4")),
]
TOO_OLD_FOR_GENSIM = ("pre_kv", "v0.12", "_0.12", "_0.13.0", "_0.13.1", "_0.13.2", "_0.13.3", "word2vec_old")


def by_count(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count


class Calls:
    """Its pickle calls a function."""

    def __init__(self, function, *arguments):
        self.recipe = function, arguments

    def __reduce__(self):
        return self.recipe


@pytest.fixture
def theirs():
    return gensim.models.Word2Vec(TINY, hs=1, sample=0, **SMALL)


@pytest.mark.parametrize("name", OLD_MODELS)
def test_an_old_model_opens_and_goes_on_training(name):
    model = Word2Vec.load(SAMPLES / name)
    if not any(mark in name for mark in TOO_OLD_FOR_GENSIM):
        assert_same_weights(model, gensim.models.Word2Vec.load(datapath(name)))
    words, before = model.wv.index_to_key[-8:], model.wv.vectors.copy()
    assert len(model.wv.most_similar(words[0], topn=2)) == 2
    model.sample = 0
    model.build_vocab([[*words, "larch"]] * 9, update=True)
    train(model, [words] * 200)
    assert (model.wv[words] != before[-8:]).any(axis=1).all()


def test_words_that_gensim_3_always_kept_are_still_kept():
    thresholds = Word2Vec.load(SAMPLES / "model-from-gensim-3.8.0.w2v").wv.expandos["sample_int"]
    assert thresholds.min() > 0


def test_old_vectors_open():
    path = datapath("old_keyedvectors_320.dat")
    ours, expected = KeyedVectors.load(path), gensim.models.KeyedVectors.load(path)
    np.testing.assert_array_equal(ours[expected.index_to_key], expected.vectors)


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.glob("phrase[rs]-*")))
def test_old_phrases_open(name):
    ours, expected = Phrases.load(SAMPLES / name), gensim.models.Phrases.load(datapath(name))
    sentence = ["graph", "minors", "survey", "human", "interface", "system"]
    assert (type(ours).__name__, ours[sentence]) == (type(expected).__name__, expected[sentence])


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("sep_limit", [10, 10**6])
@pytest.mark.parametrize("name", ["model", "model.gz", "model.bz2"])
def test_a_fresh_model_trains_on_as_it_would_in_gensim(theirs, tmp_path, name, sep_limit, protocol):
    theirs.save(str(tmp_path / name), sep_limit=sep_limit, pickle_protocol=protocol)
    ours = Word2Vec.load(tmp_path / name)
    assert_same_weights(ours, theirs)
    ours.kernel = "gensim"
    assert train(ours, TINY) == train(theirs, TINY)
    np.testing.assert_allclose(ours.wv.vectors, theirs.wv.vectors, atol=1e-5)


def test_side_files_can_be_mapped_and_are_named_when_missing(theirs, tmp_path):
    theirs.save(str(tmp_path / "model"), sep_limit=10)
    assert isinstance(Word2Vec.load(tmp_path / "model", mmap="r").wv.vectors, np.memmap)
    (tmp_path / "model.syn1neg.npy").unlink()
    with pytest.raises(FileNotFoundError, match=r"side file.*syn1neg"):
        Word2Vec.load(tmp_path / "model")


def test_files_open_without_gensim(theirs, tmp_path):
    theirs.save(str(tmp_path / "model"), sep_limit=10)
    gensim.models.Phrases(TINY, min_count=1, threshold=0.1, scoring="npmi").freeze().save(str(tmp_path / "phrases"))
    program = """
        sys.modules["gensim"] = None  # so that importing it fails
        from w2vlite import Phrases, Word2Vec
        model, old = Word2Vec.load("model"), Word2Vec.load(sys.argv[1])
        print(model.train([["oak", "elm"]], total_words=2, epochs=1), len(old.wv))
        print(Phrases.load("phrases")[["fir", "pine"]])
    """
    assert run_python(program, SAMPLES / "word2vec_3.3", cwd=tmp_path) == "(2, 2) 4\n['fir_pine']\n"


@pytest.mark.parametrize("place", ["root", "attribute", "key", "array", "factory"])
@pytest.mark.parametrize("function", [os.mkdir, eval], ids=["mkdir", "eval"])
def test_opening_a_file_runs_no_code(theirs, tmp_path, function, place):
    marker = tmp_path / "ran"
    call = Calls(function, str(marker) if function is os.mkdir else f"__import__('os').mkdir({str(marker)!r})")
    theirs.comment = {
        "key": {call: 1},
        "array": np.array([call, None]),
        "factory": collections.defaultdict(Calls),
    }.get(place, call)
    content = pickle.dumps(call if place == "root" else theirs)
    with pytest.raises(pickle.UnpicklingError):
        Word2Vec.load(io.BytesIO(content))
    assert not marker.exists()
    pickle.loads(content)
    assert marker.exists() == (place != "factory")


def test_a_users_scorer_is_found_only_among_imported_modules(tmp_path):
    gensim.models.Phrases(TINY, min_count=1, threshold=4, scoring=by_count).save(str(tmp_path / "phrases"))
    assert Phrases.load(tmp_path / "phrases").scoring is by_count
    program = """
        from w2vlite import Phrases
        try:
            Phrases.load("phrases")[["oak", "elm"]]
        except AttributeError as error:
            print(error)
    """
    assert "by_count is not defined" in run_python(program, cwd=tmp_path)


@pytest.mark.parametrize("name", ["ft_model_2.3.0", "lda_3_0_1_model"])
def test_other_models_are_named(name):
    with pytest.raises(AttributeError, match=r"gensim\.models\.(fasttext|wrappers|ldamodel)"):
        Word2Vec.load(SAMPLES / name)


def test_a_cut_off_file_is_named(theirs):
    theirs.save(file := io.BytesIO())
    for size in range(2, len(file.getvalue()), 97):
        with pytest.raises(ValueError, match="the open file is damaged, cut off"):
            Word2Vec.load(io.BytesIO(file.getvalue()[:size]))
