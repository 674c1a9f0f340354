import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from tests.helpers import TINY, random_vectors, tagged
from w2vlite import Doc2Vec, Word2Vec
from w2vlite.classic import DocumentVectors

WV = random_vectors(["oak", "elm", "ash", "fir", "yew", "pine", "Oak"])


def test_the_mean_of_known_words():
    with pytest.warns(UserWarning, match="cover only 44%"):
        rows = DocumentVectors(WV).fit_transform(iter(["oak, ELM and oak!", ["Oak"], "nothing known", ""]))
    expected = [WV[["oak", "elm", "oak"]].mean(axis=0), WV["Oak"], np.zeros(8), np.zeros(8)]
    np.testing.assert_allclose(rows, expected, atol=1e-6)
    assert DocumentVectors(WV).fit(["oak"]).transform(["unknown"]).tolist() == [[0] * 8]


@pytest.mark.parametrize("normalize", [False, True])
def test_weights_are_scikit_learns(normalize):
    fitted, texts = [" ".join(words) for words in TINY[:3]], ["oak oak yew Oak", "pine elm"]
    tfidf = TfidfVectorizer(norm="l1", lowercase=False, vocabulary=WV.index_to_key).fit(fitted)
    expected = tfidf.transform(texts) @ WV.vectors
    expected /= np.linalg.norm(expected, axis=1, keepdims=True) if normalize else 1
    ours = DocumentVectors(WV, weighting="tfidf", normalize=normalize).fit(fitted)
    np.testing.assert_allclose(ours.transform(texts), expected, atol=1e-6)


def test_in_a_grid_search(topics):
    texts, labels = pd.Series(map(" ".join, topics[:200])), [words[0][0] for words in topics[:200]]
    pipeline = make_pipeline(DocumentVectors(Word2Vec(topics[:2000], vector_size=8, sample=0)), LogisticRegression())
    search = GridSearchCV(pipeline, {"documentvectors__weighting": ["mean", "tfidf"]}, cv=2).fit(texts, labels)
    assert search.best_score_ == 1
    assert len(search.best_estimator_[:1].get_feature_names_out()) == 8


def test_saving(tmp_path):
    ours = DocumentVectors(WV, weighting="tfidf").fit(TINY)
    ours.save(tmp_path / "saved")
    for twin in (DocumentVectors.load(tmp_path / "saved"), pickle.loads(pickle.dumps(ours))):
        np.testing.assert_array_equal(twin.transform(TINY), ours.transform(TINY))


def test_errors():
    with pytest.raises(ValueError, match="call fit first"):
        DocumentVectors(WV).transform(["oak"])
    with pytest.raises(ValueError, match="weighting"):
        DocumentVectors(WV, weighting="max").fit(["oak"])
    with pytest.raises(TypeError, match="not a single string"):
        DocumentVectors(WV).fit("oak elm")
    with pytest.raises(TypeError, match="embeddings must be"):
        DocumentVectors("words.model").fit(["oak"])


def test_a_doc2vec_infers_the_vectors_in_a_pipeline(topics, tmp_path):
    model = Doc2Vec(tagged(topics[:500]), dm=0, sample=0, vector_size=16, epochs=20, workers=1)
    texts, labels = [" ".join(words).upper() for words in topics[-200:]], [words[0][0] for words in topics[-200:]]
    assert cross_val_score(make_pipeline(DocumentVectors(model), LogisticRegression()), texts, labels).min() > 0.95
    DocumentVectors(model).fit(texts).save(tmp_path / "saved")
    found = DocumentVectors.load(tmp_path / "saved").transform([texts[-1] + " unknown", "unknown"])
    np.testing.assert_array_equal(found, [model.infer_vector(topics[-1]), np.zeros(16)])
    for unfit in (DocumentVectors(model, weighting="tfidf"), DocumentVectors(Doc2Vec())):
        with pytest.raises(ValueError, match="Doc2Vec"):
            unfit.fit(texts)
