"""Choosing a classifier or a tagger: ours beside the usual linear ones, each from raw text and on two cores."""

import functools
import os
import pickle
import subprocess
import sys
import timeit

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks import jobs, networks
from benchmarks.test_shipping import SETS
from w2vlite import KeyedVectors, Tokenizer, rnn
from w2vlite.rnn._tagger import span_f1

ENGLISH, MULTILINGUAL = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"


class FastTextClassifier:
    def __init__(self, spaced, path):
        self.spaced, self.path = spaced, path

    def fit(self, texts, labels):
        import fasttext

        lines = (f"__label__{label} {self.spaced(text)}\n" for text, label in zip(texts, labels, strict=True))
        self.path.write_text("".join(lines), "utf-8")
        self.model = fasttext.train_supervised(str(self.path), epoch=25, lr=0.5, wordNgrams=2, thread=2, verbose=0)

    def predict(self, texts):
        return [label.removeprefix("__label__") for (label,) in self.model.predict(list(map(self.spaced, texts)))[0]]

    def save(self, path):
        self.model.save_model(str(path))


@pytest.mark.table("classifiers")
@pytest.mark.parametrize("name", SETS)
def test_classifiers(record, folder, tmp_path, name):
    training, (texts, labels) = networks.read_set(folder, name)
    is_chinese = name.startswith("zh")
    split = Tokenizer("chinese" if is_chinese else "words")
    split(texts[0])

    def add(contender, model, seconds):
        path = tmp_path / "model"
        model.save(path) if hasattr(model, "save") else path.write_bytes(pickle.dumps(model))
        predicting = min(timeit.repeat(lambda: model.predict(training[0][:5000]), number=1, repeat=3))
        figures = {
            "Accuracy": np.mean(np.equal(model.predict(texts), labels)),
            "Texts a second": int(round(5000 / predicting, -2)),
        }
        record(SETS[name], contender, seconds, **figures, **{"File MB": f"{path.stat().st_size / 1e6:.1f}"})

    def fit(contender, model):
        seconds, _ = jobs.timed(lambda: model.fit(*training))
        add(contender, model, seconds)
        return model, seconds

    spaced = (lambda text: " ".join(split(text))) if is_chinese else str.lower  # The English sets are spaced already.
    theirs, seconds = fit("fastText", FastTextClassifier(spaced, tmp_path / "lines"))
    seconds += jobs.timed(
        lambda: theirs.model.quantize(str(theirs.path), cutoff=20_000, retrain=True, thread=2, verbose=0)
    )[0]
    add("fastText, quantised", theirs, seconds)
    counter = TfidfVectorizer(tokenizer=split, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True)
    fit("TF-IDF and an SVM", make_pipeline(counter, LinearSVC()))
    ours = functools.partial(rnn.TextClassifier, seed=0, workers=2)
    fit("w2vlite, small", ours(hidden_size=32, embedding_size=32))
    model, seconds = fit("w2vlite", ours())
    compressing, small = jobs.timed(model.compress)
    add("w2vlite, compressed", small, seconds + compressing)
    table = KeyedVectors.from_pretrained(f"sentence-transformers/{MULTILINGUAL if is_chinese else ENGLISH}")
    fit("w2vlite, with MiniLM's vectors", ours(table))


PREDICT = """
import pickle, sys, timeit, numpy
from pathlib import Path
from w2vlite.rnn import TextClassifier

(texts, labels), test = pickle.loads(Path("data").read_bytes())
if not Path("model").exists():
    TextClassifier(seed=0).fit(texts, labels).save("model")
model = TextClassifier.load("model").compress().set_params(workers=int(sys.argv[1]))
print(numpy.median(timeit.repeat(lambda: model.predict(texts), number=1, repeat=7)), model.score(*test))
"""


@pytest.mark.parametrize("name", ["trec", "polarity"])
def test_compressed_beside_an_earlier_commit(record, pytestconfig, folder, earlier_build, tmp_path, name):
    (tmp_path / "data").write_bytes(pickle.dumps(networks.read_set(folder, name)))
    for workers in "12":
        for contender, build in {"earlier": earlier_build, "now": pytestconfig.rootpath}.items():
            command, environment = [sys.executable, "-c", PREDICT, workers], os.environ | {"PYTHONPATH": str(build)}
            seconds, accuracy = map(float, subprocess.check_output(command, cwd=tmp_path, env=environment).split())
            record(f"{SETS[name]}, `workers={workers}`", contender, seconds, Accuracy=accuracy)


def features_of(words):
    """Each word with its neighbours, its ends and its shape."""
    padded = ["<s>", "<s>", *map(str.lower, words), "</s>", "</s>"]
    return [
        [
            *(f"word{step}={padded[at + step]}" for step in range(5)),
            *(f"pair{step}={padded[at + step]} {padded[at + step + 1]}" for step in (1, 2)),
            *(f"end{step}={padded[at + step][-size:]}" for step in (1, 2, 3) for size in (2, 3)),
            *("bias", f"start={padded[at + 2][:3]}", f"shape={word.istitle(), word.isupper(), word.isdigit()}"),
        ]
        for at, word in enumerate(words)
    ]


@pytest.mark.table("taggers")
def test_taggers(record, folder, tmp_path):
    import pycrfsuite

    training, (texts, labels) = (networks.read_conll(folder / f"conll2000.{part}.txt") for part in ("train", "test"))
    path = tmp_path / "model"

    def fit_crfsuite():
        trainer = pycrfsuite.Trainer(params={"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False)
        for words, tags in zip(*training, strict=True):
            trainer.append(features_of(words), tags)
        trainer.train(str(path))
        (tagger := pycrfsuite.Tagger()).open(str(path))
        return lambda sentences: [tagger.tag(features_of(words)) for words in sentences]

    def add(contender, seconds, predict):
        predicting, predicted = jobs.timed(lambda: predict(texts))
        figures = {"Span F1": span_f1(predicted, labels), "Texts a second": int(round(len(texts) / predicting, -2))}
        record("CoNLL-2000 chunks", contender, seconds, **figures, **{"File MB": f"{path.stat().st_size / 1e6:.1f}"})

    add("python-crfsuite", *jobs.timed(fit_crfsuite))
    seconds, model = jobs.timed(lambda: rnn.SequenceTagger(seed=0, workers=2).fit(*training))
    for contender, each in {"w2vlite": model, "w2vlite, compressed": model.compress()}.items():
        each.save(path)
        add(contender, seconds, each.predict)
