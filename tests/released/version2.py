"""What the fixtures of format version 2 hold. Commit f29bf9d wrote them, with `python -m tests.released.version2`."""

import json
import os
import pickle
from pathlib import Path
from unittest import mock

import numpy as np

from tests.helpers import TINY, as_text, tagged
from tests.rnn.shapes import SHAPES
from w2vlite import Doc2Vec, FastText, Phrases, Tokenizer, Word2Vec, classic, distributed, rnn

FIXTURES = Path(__file__).with_name("fixtures")
SMALL = {"vector_size": 4, "min_count": 1, "sample": 0, "epochs": 2, "workers": 1}
NETWORK = {"hidden_size": 4, "embedding_size": 4, "epochs": 3, "workers": 1, "seed": 0}
TEXTS = [" ".join(words) for words in TINY]
KINDS = ["conifer" if "pine" in words else "broadleaf" for words in TINY]
SPANS = [["B-TREE", "I-TREE", *["O"] * (len(words) - 2)] for words in TINY]
CORPUS = TINY * 2000  # two units of work


def split_at_letter_l(text):
    return text.split("l")


def count_scorer(worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count):
    return bigram_count


def subwords():
    return FastText(TINY, bucket=20, hs=1, **SMALL)


def documents(tag_of=str, **settings):
    return Doc2Vec(tagged(TINY, tag_of), **SMALL | settings)


def classifier(labels=KINDS, **settings):
    return rnn.TextClassifier(**NETWORK | settings).fit(TEXTS, labels)


def tagger(**settings):
    return rnn.SequenceTagger(**NETWORK | settings).fit(TINY, SPANS)


def of_words(model):
    return [model.wv.vectors, *(getattr(model, name, 0) for name in ("syn1", "syn1neg"))]


def of_subwords(model):
    return [*of_words(model), model.wv.vectors_vocab, model.wv.vectors_ngrams, model.wv["oaken"]]


def of_documents(model):
    return [*of_words(model), model.dv.vectors, model.dv[model.dv.index_to_key[-1]]]


def of_classifier(model):
    return [model.predict_proba(["oak elm", "Pine yew larch", ""])]


def of_tagger(model):
    sentence = [["fir", "Oak", "larch", "yew"]]
    return [*model.predict_proba(sentence), model._transition_scores().clip(-99)]


# How each was made, and numbers that depend on all that it holds. Each is also there as a plain pickle.
SAVED = {
    "word2vec": (
        lambda: Word2Vec([*TINY, ["larch"]], remember_rare=9, deterministic=True, **SMALL | {"min_count": 2}),
        of_words,
    ),
    "fasttext": (subwords, of_subwords),
    "fasttext-vectors": (lambda: subwords().wv, of_subwords),
    "dm": (documents, of_documents),
    "dbow": (lambda: documents(lambda number: 2 * number, dm=0, dbow_words=1, hs=1), of_documents),
    "concatenation": (lambda: documents(dm_concat=1, window=1), of_documents),
    "phrases": (
        lambda: Phrases(TINY, 1, 6, scoring=count_scorer, connector_words=["ash"]),
        lambda phrases: [list(phrases.find_phrases(TINY).values())],
    ),
    "tokenizer": (
        lambda: Tokenizer("chinese", lowercase=True, dictionary=["蓝屏死机"]),
        lambda tokenizer: [list(map(len, tokenizer("总是蓝屏死机 Oak")))],
    ),
    "inferred": (
        lambda: classic.DocumentVectors(documents()).fit(TEXTS),
        lambda transformer: of_documents(transformer.embeddings),
    ),
    "multi-label": (lambda: classifier([words[:2] for words in TINY]), of_classifier),
    "compressed": (lambda: classifier().compress(), of_classifier),
    "subword-classifier": (lambda: classifier(embeddings=subwords().wv), of_classifier),
    "own-tokenizer": (
        lambda: classifier(tokenizer=split_at_letter_l),
        lambda model: [model.predict_proba([["oak e", "m ash oak"]])],
    ),
    "crf": (tagger, of_tagger),
    "compressed-crf": (lambda: tagger().compress(), of_tagger),
}


def on_cluster(checkpoint):
    (text := Path(checkpoint).with_name("corpus.txt")).write_text(as_text(CORPUS))
    try:
        return distributed.train(text, replicas=2, rounds=2, checkpoint=checkpoint, checkpoint_every=0, **SMALL)
    finally:
        text.unlink()


def run_of(kind, corpus, **settings):
    return lambda checkpoint: kind(corpus, checkpoint=checkpoint, checkpoint_every=0, **SMALL | settings)


def fit_of(shape):
    return lambda checkpoint: shape.fit(epochs=3, checkpoint=checkpoint)


# Calls that were interrupted right after their second checkpoint, which for a run lies within the first epoch.
UNFINISHED_RUNS = {
    "run": run_of(Word2Vec, CORPUS, hs=1),
    "run-deterministic": run_of(Word2Vec, CORPUS * 10, deterministic=True, workers=2),
    "run-gensim": run_of(Word2Vec, CORPUS, kernel="gensim"),
    "run-fasttext": run_of(FastText, CORPUS, bucket=20),
    "run-doc2vec": run_of(Doc2Vec, tagged(CORPUS, lambda number: f"d{number % 3}")),
    "run-dask": on_cluster,
}
UNFINISHED_FITS = {
    "fit-classifier": (lambda checkpoint: classifier(checkpoint=checkpoint), of_classifier),
    "fit-crf": (lambda checkpoint: tagger(checkpoint=checkpoint), of_tagger),
    **{
        f"fit-{name}": (fit_of(shape), lambda model, shape=shape: [shape.fingerprint(model)])
        for name, shape in SHAPES.items()
    },
}


def flat(arrays):
    return np.concatenate([np.ravel(each) for each in arrays]).tolist()


def _interrupt(call, name):
    with mock.patch("os.replace", wraps=os.replace) as replace:

        def stop_at_third(*paths):
            if replace.call_count == 3:
                raise KeyboardInterrupt
            return mock.DEFAULT

        replace.side_effect = stop_at_third
        try:
            call(name)
        except KeyboardInterrupt:
            return
    raise AssertionError(f"{name} was finished")


def _write_fixtures():
    os.chdir(FIXTURES)
    expected = {}
    for name, (make, fingerprint) in SAVED.items():
        made = make()
        made.save(f"v2.{name}")
        Path(f"v2.{name}.pickle").write_bytes(pickle.dumps(made, 4))
        expected[name] = flat(fingerprint(made))
    for name, call in UNFINISHED_RUNS.items():
        _interrupt(call, f"v2.{name}")
        expected[name] = flat(of_words(Word2Vec.load(f"v2.{name}")))
    for name, (call, fingerprint) in UNFINISHED_FITS.items():
        _interrupt(call, f"v2.{name}")
        expected[name] = flat(fingerprint(call(None)))  # of the fit, had it not been interrupted
    Path("v2.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    from tests.released import version2  # under this name, by which the files know its functions

    version2._write_fixtures()
