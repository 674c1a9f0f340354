"""Estimators take the vectors of words that their FastText embeddings lack from the n-grams."""

import numpy as np
import pytest

from tests.peer import gensim
from w2vlite import FastText
from w2vlite.classic import DocumentVectors
from w2vlite.rnn import SequenceTagger, TextClassifier

STEMS = ["birchwood", "sandstone"]
TEXTS = [[f"{stem}{k}" for k in range(at, at + 3)] for at in range(30) for stem in STEMS]
LABELS = ["tree", "rock"] * 30
UNSEEN = [["Birchwoods"], ["sandstones"], ["birchwoody", "birchwood1"], ["sandstony"]]


@pytest.fixture(scope="module", params=["ours", "gensim's"])
def wv(request):
    kind = FastText if request.param == "ours" else gensim.models.FastText
    return kind(TEXTS[:30] * 20, vector_size=8, min_count=1, sample=0, bucket=999, workers=1).wv


@pytest.mark.parametrize("freeze", [False, True])
def test_a_classifier(wv, freeze, tmp_path):
    TextClassifier(wv, freeze_embeddings=freeze, hidden_size=8).fit(TEXTS, LABELS).save(tmp_path / "saved")
    assert TextClassifier.load(tmp_path / "saved").predict(UNSEEN).tolist() == ["tree", "rock"] * 2


@pytest.mark.parametrize("spelling", [False, True])
def test_a_tagger(wv, spelling):
    tagger = SequenceTagger(wv, spelling=spelling, hidden_size=8).fit(TEXTS, [[label] * 3 for label in LABELS])
    assert [list(tags) for tags in tagger.predict([text * 3 for text in UNSEEN[:2]])] == [["tree"] * 3, ["rock"] * 3]


def test_document_vectors(wv):
    np.testing.assert_allclose(DocumentVectors(wv).fit(TEXTS).transform(["sandstones"])[0], wv["sandstones"], rtol=1e-5)
