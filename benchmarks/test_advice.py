"""The measurements behind the manual's advice: settings for word vectors, phrases, and features for documents."""

import logging

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from benchmarks import documents, jobs, networks
from benchmarks.test_quality import quality_of, spelled
from benchmarks.test_shipping import SETS
from w2vlite import FastText, Phrases, TextsCorpus, Tokenizer, Word2Vec
from w2vlite.classic import DocumentVectors, WordNet
from w2vlite.models.phrases import ENGLISH_CONNECTOR_WORDS

PARTS = {"1M tokens": 20, "19M tokens": 1}
CALLS = [
    (Word2Vec, {}),
    (Word2Vec, {"adaptive": False}),
    (Word2Vec, {"cbow_corrected": True}),
    (Word2Vec, {"sg": 1}),
    (Word2Vec, {"sg": 1, "epochs": 15}),
    (Word2Vec, {"sg": 1, "window": 10}),
    (Word2Vec, {"sg": 1, "vector_size": 300}),
    (FastText, {}),
    (FastText, {"sg": 1}),
]
PHRASE_SETTINGS = [{"threshold": 10}, {"threshold": 100}, {"min_count": 20}]
PHRASE_SETTINGS += [{"scoring": "npmi", "threshold": threshold} for threshold in (0.5, 0.7)]
FEW_LABELS = 200


@pytest.mark.table("advice-words")
@pytest.mark.parametrize(("kind", "settings"), CALLS, ids=str)
@pytest.mark.parametrize("size", PARTS)
def test_word_vectors(record, corpus, folder, size, kind, settings):
    logging.disable(logging.WARNING)
    path = jobs.write_share(corpus, PARTS[size])
    seconds, model = jobs.timed(lambda: kind(corpus_file=path, workers=2, **settings))
    units = model.wv.get_normed_vectors()
    cosines = np.sum(units * np.random.default_rng(0).permutation(units), axis=1)
    call = f"`{kind.__name__}({spelled(settings).strip('`')})`"
    record(size, call, seconds, **quality_of(model, folder), **{"Random pair": float(np.median(cosines))})


@pytest.mark.table("advice-phrases")
@pytest.mark.parametrize("settings", PHRASE_SETTINGS, ids=str)
def test_phrases(record, corpus, settings):
    found = Phrases(TextsCorpus(corpus), connector_words=ENGLISH_CONNECTOR_WORDS, **settings).export_phrases()
    wordnet = WordNet()
    known = sum(bool(wordnet.synsets(phrase)) for phrase in found)
    record(
        spelled(settings), "w2vlite", Phrases=len(found), **{"In WordNet": known, "Share": f"{known / len(found):.0%}"}
    )


def doc2vec(texts, **settings):
    return DocumentVectors(documents.train("w2vlite", texts, min_count=2, **settings)[1]).fit(texts)


@pytest.mark.table("advice-documents")
@pytest.mark.parametrize("name", SETS)
def test_features_of_documents(record, folder, english, name):
    """Every feature is learned from all training texts. The classifier gets all their labels, or only a few."""
    split = Tokenizer("chinese" if name.startswith("zh") else "words", lowercase=True)
    (texts, labels), (test_texts, test_labels) = (
        (list(map(split, texts)), np.array(labels)) for texts, labels in networks.read_set(folder, name)
    )
    features = {
        "TF-IDF": TfidfVectorizer(analyzer=list, sublinear_tf=True).fit(texts),
        "`Doc2Vec()`": doc2vec(texts),
        "`Doc2Vec(dm=0)`": doc2vec(texts, dm=0),
        "`Doc2Vec(dm=0, epochs=30)`": doc2vec(texts, dm=0, epochs=30),
        "mean word vector, from these texts": DocumentVectors(Word2Vec(texts, sg=1, min_count=2).wv).fit(texts),
    }
    if not name.startswith("zh"):
        features["mean word vector, from 19M tokens"] = DocumentVectors(english).fit(texts)
    samples = [np.random.default_rng(seed).permutation(len(texts))[:FEW_LABELS] for seed in range(10)]
    for contender, feature in features.items():
        rows, test_rows = (normalize(feature.transform(each)) for each in (texts, test_texts))
        scores = [
            LinearSVC().fit(rows[chosen], labels[chosen]).score(test_rows, test_labels)
            for chosen in [np.arange(len(texts)), *samples]
        ]
        record(SETS[name], contender, **{"All labels": scores[0], f"With {FEW_LABELS}": float(np.mean(scores[1:]))})
