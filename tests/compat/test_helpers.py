"""`utils` and `matutils`, against gensim's."""

from importlib.util import find_spec

import gensim
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import w2vlite
from tests.helpers import random_vectors
from w2vlite import matutils, utils


@given(st.text(st.sampled_from("aZé_1 ,'ßİ\u0301中\n")) | st.text(), st.booleans(), st.integers(0, 3))
def test_tokenizing(text, deacc, min_len):
    for doc in (text, text.encode()):
        assert utils.simple_preprocess(doc, deacc, min_len, 5) == gensim.utils.simple_preprocess(doc, deacc, min_len, 5)
        assert list(utils.tokenize(doc, deacc=deacc)) == list(gensim.utils.tokenize(doc, deacc=deacc))
        assert utils.deaccent(doc) == gensim.utils.deaccent(doc)


@given(st.lists(st.integers(-50, 50), min_size=1, unique=True), st.none() | st.integers(0, 9), st.booleans())
def test_argsort(values, topn, reverse):
    assert list(matutils.argsort(values, topn, reverse)) == list(gensim.matutils.argsort(values, topn, reverse))


@given(st.lists(st.integers(-9, 9), min_size=1), st.sampled_from(["l1", "l2"]), st.sampled_from(["f4", "f8", "i8"]))
def test_unitvec(values, norm, dtype):
    ours, theirs = (module.unitvec(np.array(values, dtype), norm, True) for module in (matutils, gensim.matutils))
    np.testing.assert_allclose(ours[0], theirs[0], rtol=1e-6)
    assert ours[1] == pytest.approx(theirs[1])


@pytest.mark.parametrize("name", ["RepeatCorpus", "RepeatCorpusNTimes", "ClippedCorpus", "grouper"])
@pytest.mark.parametrize("number", [1, 2, 7])
def test_corpus_wrappers(name, number):
    corpus = [["oak"], ["elm"], ["ash"]]
    assert list(getattr(utils, name)(corpus, number)) == list(getattr(gensim.utils, name)(corpus, number))


@pytest.mark.parametrize("share_of_nan", [0, 0.5, 0.999])
def test_argsort_of_a_long_array(share_of_nan):
    values, chances = np.random.default_rng(0).random((2, 50_000))
    values[chances < share_of_nan] = np.nan
    assert matutils.argsort(values, 10, reverse=True).tolist() == np.argsort(-values)[:10].tolist()


@pytest.mark.parametrize("name", sorted(set(w2vlite.parsing.preprocessing.__all__) - {"preprocess_documents"}))
@given(st.text("<>the oak9_é.-\n\xa0A٣"))
def test_text_filters(name, text):
    ours, theirs = (getattr(library.parsing.preprocessing, name) for library in (w2vlite, gensim))
    given = text.split() if name.endswith("tokens") else text
    assert ours(given) == theirs(given)


@pytest.mark.skipif(not find_spec("annoy"), reason="Annoy has no wheel")
def test_annoys_files_pass_both_ways(tmp_path):
    from gensim.similarities.annoy import AnnoyIndexer

    vectors, kinds = random_vectors(), (w2vlite.similarities.annoy.AnnoyIndexer, AnnoyIndexer)
    for writer, reader, source in ((*kinds, vectors), (*kinds[::-1], vectors.to_gensim())):
        writer(source, 5).save(str(tmp_path / "index"))
        (loaded := reader()).load(str(tmp_path / "index"))
        exact = dict(vectors.most_similar([vectors["oak"]], topn=3))
        assert dict(vectors.most_similar("oak", topn=3, indexer=loaded)) == pytest.approx(exact, abs=1e-5)
