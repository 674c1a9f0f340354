"""The text classifier: its speed beside PyTorch's, and its accuracy. `--labelled` names the data's folder."""

import functools
import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks import jobs, networks
from w2vlite import Tokenizer
from w2vlite.classic import DocumentVectors
from w2vlite.rnn import TextClassifier

DEFAULT_FIT = """
import pickle, sys, time, w2vlite
embeddings, training, test = pickle.load(open(sys.argv[1], "rb"))
embeddings = embeddings and w2vlite.KeyedVectors.load_word2vec_format(embeddings, binary=True)
start = time.perf_counter()
model = w2vlite.rnn.TextClassifier(embeddings, seed=int(sys.argv[2])).fit(*training)
print(time.perf_counter() - start, model.score(*test))
"""

CELLS = {"lstm": "LSTM", "gru": "GRU", "rnn": "plain RNN"}


@pytest.mark.table("pytorch")
@pytest.mark.parametrize("cell", CELLS)
def test_training(race, folder, cell):
    race(f"{CELLS[cell]} classifier, two epochs", (networks.prepare_classifier, cell, folder))


@pytest.mark.parametrize("cell", [pytest.param("lstm", marks=pytest.mark.table("pytorch")), "gru", "rnn"])
def test_prediction(race, folder, cell):
    case, preparation = (
        f"{CELLS[cell]} classifier, predicting one sentence",
        (networks.prepare_classifier, cell, folder),
    )
    sentences = len(networks.read_set(folder, "polarity")[1][0])
    race(case, preparation, networks.predict, rounds=9, first=networks.train, per=sentences)


@pytest.mark.table("baselines")
def test_baselines(record, folder, english):
    """The tutorial's classifiers, on the TREC questions. Each baseline has scikit-learn's default settings."""
    words = TfidfVectorizer(ngram_range=(1, 2))
    models = {
        "mean word vector, linear SVM": make_pipeline(DocumentVectors(english), LinearSVC()),
        "TF-IDF of words and word pairs, linear SVM": make_pipeline(words, LinearSVC()),
        "`TextClassifier` without word vectors": TextClassifier(seed=0),
        "`TextClassifier` with word vectors": TextClassifier(english, seed=0),
    }
    training, test = networks.read_set(folder, "trec")
    for name, model in models.items():
        record(name, "w2vlite", jobs.timed(functools.partial(model.fit, *training))[0], Accuracy=model.score(*test))


@pytest.mark.parametrize("name", ["trec", "polarity", "zh-reviews"])
def test_default_fit_against_an_earlier_commit(record, pytestconfig, folder, request, earlier_build, tmp_path, name):
    if embeddings := None if name.startswith("zh") else tmp_path / "vectors.bin":
        request.getfixturevalue("english").save_word2vec_format(embeddings, binary=True)
    (job := tmp_path / "job").write_bytes(pickle.dumps((embeddings, *networks.read_set(folder, name))))
    builds = {pytestconfig.getoption("against"): earlier_build, "this tree": pytestconfig.rootpath}
    results = {contender: [] for contender in builds}
    for seed in range(pytestconfig.getoption("rounds")):
        for contender, build in builds.items():  # `python -c` imports from the folder that it runs in
            output = subprocess.check_output([sys.executable, "-c", DEFAULT_FIT, job, str(seed)], cwd=build)
            results[contender].append(dict(zip(["seconds", "Accuracy"], map(float, output.split()), strict=True)))
    for contender, runs in results.items():
        record(f"{name}, default fit", contender, **jobs.summary(runs))


@pytest.mark.table("onnx")
@pytest.mark.parametrize("count", [1, 1000])
def test_beside_onnx_runtime(record, folder, tmp_path, count):
    """We go from text to probabilities. ONNX Runtime is given the ids, and runs in whichever way suits it best."""
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    texts, labels = networks.read_set(folder, "polarity")[0]
    model, texts = TextClassifier(epochs=2, seed=0).fit(texts, labels), list(map(Tokenizer("words"), texts))
    model.to_onnx(tmp_path / "model.onnx")
    quantize_dynamic(tmp_path / "model.onnx", tmp_path / "quantised.onnx")
    texts, calls, sizes = sorted(texts[:1000], key=len), {}, [1] if count == 1 else [16, 64, 250, 1000]
    for graph, threads, size in itertools.product(("model", "quantised"), (1, 2), sizes):
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(tmp_path / f"{graph}.onnx", settings)
        batches = [model.onnx_inputs(texts[at : at + size]) for at in range(0, 1000, size)]
        calls[f"ONNX Runtime{', quantised' * (graph != 'model')}", threads, size] = (
            lambda session=session, batches=batches: [session.run(None, batch)[0] for batch in batches]
        )
    strings = list(map(" ".join, texts))
    for name, each in {"w2vlite": model, "w2vlite, compressed": model.compress()}.items():
        calls[name,] = lambda each=each: [each.predict_proba(strings[at : at + count]) for at in range(0, 1000, count)]
    seconds = jobs.take_turns(calls, rounds=7)
    for contender in dict.fromkeys(name for name, *_ in calls):
        best = min((way for way in calls if way[0] == contender), key=seconds.get)
        error = np.abs(np.vstack(calls[best]()) - model.predict_proba(texts)).mean()
        record(f"1,000 sentences, {count:,} in a call", contender, seconds[best], **{"Mean error": error})


@pytest.mark.parametrize(
    "settings", [{}, {"class_weight": "balanced", "monitor": "macro_f1"}], ids=["plain", "balanced"]
)
def test_rare_classes(record, folder, english, settings):
    """Every TREC class but two is cut to its first 40 training questions."""
    (texts, labels), test = networks.read_set(folder, "trec")
    kept = [at for at, label in enumerate(labels) if label in ("ENTY", "HUM") or labels[:at].count(label) < 40]
    training = [texts[at] for at in kept], [labels[at] for at in kept]

    def run(seed):
        seconds, model = jobs.timed(lambda: TextClassifier(english, seed=seed, **settings).fit(*training))
        return {"seconds": seconds, "F1": f1_score(test[1], model.predict(test[0]), average="macro")}

    contender = '`class_weight="balanced", monitor="macro_f1"`' if settings else "the defaults"
    record("rare classes (macro-F1)", contender, **jobs.summary([*map(run, range(3))]))


def joined_pairs(texts, labels):
    pairs = np.random.default_rng(0).integers(len(texts), size=(len(texts), 2))
    return [f"{texts[a]} {texts[b]}".lower() for a, b in pairs], [sorted({labels[a], labels[b]}) for a, b in pairs]


@pytest.mark.parametrize("contender", ["fastText", "w2vlite"])
def test_several_labels(record, folder, tmp_path, contender):
    """Random pairs of TREC questions, each joined into one text. Neither library has pretrained vectors."""
    (texts, labels), (test_texts, test_labels) = (joined_pairs(*part) for part in networks.read_set(folder, "trec"))
    if contender == "fastText":
        import fasttext

        lines = (
            "".join(f"__label__{label} " for label in own) + f"{text}\n"
            for text, own in zip(texts, labels, strict=True)
        )
        (path := tmp_path / "train.txt").write_text("".join(lines), "utf-8")
        settings = {"loss": "ova", "epoch": 25, "lr": 0.5, "wordNgrams": 2, "thread": 2, "verbose": 0}
        seconds, model = jobs.timed(lambda: fasttext.train_supervised(str(path), **settings))
        predicted = [
            [label.removeprefix("__label__") for label in own] for own in model.predict(test_texts, -1, 0.5)[0]
        ]
    else:
        seconds, model = jobs.timed(lambda: TextClassifier(seed=0).fit(texts, labels))
        predicted = model.predict(test_texts)
    as_matrix = MultiLabelBinarizer().fit(labels).transform
    score = f1_score(as_matrix(test_labels), as_matrix(predicted), average="micro")
    record("two labels for a text (micro-F1)", contender, seconds, F1=score)
