import math
import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tests.helpers import TINY, as_text
from tests.peer import gensim
from w2vlite import TextsCorpus
from w2vlite.classic import Cooccurrence, OneHot, Tfidf


def test_one_hot_and_back():
    model = OneHot().fit(["b a c", "a c a"])
    rows = model.encode(["c", "x", "a"])
    assert model.words_ == ["a", "c", "b"]
    assert rows.toarray().tolist() == [[0, 1, 0], [0, 0, 0], [1, 0, 0]]
    assert model.decode(rows) == model.decode(rows.toarray()) == ["c", None, "a"]
    assert model.decode(model.encode("b")) == model.decode([0, 0, 1]) == ["b"]
    bags = model.transform([["b", "a", "b", "x"], []])
    assert bags.toarray().tolist() == [[1, 0, 1], [0, 0, 0]]
    assert model.inverse_transform(bags) == [["a", "b"], []]
    with pytest.raises(ValueError, match="row 0 has 2 words"):
        model.decode(bags)
    with pytest.raises(ValueError, match="3 columns"):
        model.decode([0, 1])


def test_a_word_in_every_document_weighs_nothing():
    model = Tfidf().fit(["the cat", "the dog dog", "the end"])
    words, weights = zip(*model.top_words("the dog cat dog fox"), strict=True)
    assert words == ("dog", "cat")
    np.testing.assert_array_max_ulp(weights, [2 * math.log(3), math.log(3)])  # NumPy's log may differ in the last bit
    assert model.set_params(norm="l2").transform([["the"], []]).nnz == 0
    assert model.transform([]).shape == (0, 4)


@pytest.mark.parametrize("norm", [None, "l1", "l2"])
@pytest.mark.parametrize("smooth", [False, True])
def test_tfidf_agrees_with_scikit_learn(lee, smooth, norm):
    ours = Tfidf(smooth=smooth, add=1, norm=norm).fit(lee[:200])
    theirs = TfidfVectorizer(analyzer=list, vocabulary=ours.vocabulary_, smooth_idf=smooth, norm=norm).fit(lee[:200])
    assert abs(ours.transform(lee) - theirs.transform(lee)).max() < 1e-12


@pytest.mark.parametrize("norm", [None, "l2"])
def test_tfidf_agrees_with_gensim(lee, norm):
    words = gensim.corpora.Dictionary(lee)
    theirs, ours = gensim.models.TfidfModel(dictionary=words, normalize=bool(norm)), Tfidf(base=2, norm=norm).fit(lee)
    for document in lee[:30]:
        expected = {words[number]: weight for number, weight in theirs[words.doc2bow(document)]}
        assert dict(ours.top_words(document, None)) == pytest.approx(expected)


@pytest.mark.parametrize("kind", [OneHot, Tfidf])
def test_every_source_gives_the_same(kind, write):
    expected = kind().fit(TINY).transform(TINY).toarray()
    for corpus in (iter(TINY), as_text(TINY).splitlines(), TextsCorpus(write("\ufeff" + as_text(TINY)))):
        np.testing.assert_array_equal(kind().fit_transform(corpus).toarray(), expected)


@pytest.mark.parametrize("kind", [OneHot, Tfidf])
def test_in_a_pipeline(kind):
    pipeline = clone(make_pipeline(kind(max_words=9), LogisticRegression())).fit(["a good film", "a bad film"], [1, 0])
    assert pipeline.predict(["so bad", "so good"]).tolist() == [0, 1]


@pytest.mark.parametrize("kind", [OneHot, Tfidf, Cooccurrence])
def test_saving(kind, tmp_path):
    model = kind(max_words=4).fit(TINY)
    model.save(tmp_path / "saved")
    for copy in (kind.load(tmp_path / "saved", mmap="r"), pickle.loads(pickle.dumps(model))):
        assert (copy.vocabulary_, copy.max_words) == (model.vocabulary_, 4)
        ours, theirs = (each.ppmi() if kind is Cooccurrence else each.transform(TINY) for each in (copy, model))
        np.testing.assert_array_equal(ours.toarray(), theirs.toarray())


@pytest.mark.parametrize("setting", [{"base": 1}, {"norm": "max"}, {"add": "1"}, {"max_words": 0}, {"min_count": 99}])
def test_a_failed_fit_keeps_the_earlier_one(setting):
    model = Tfidf().fit(["a b", "a"])
    with pytest.raises((TypeError, ValueError), match=next(iter(setting))):
        model.set_params(**setting).fit(TINY)
    assert (model.words_, len(model.idf_)) == (["a", "b"], 2)
