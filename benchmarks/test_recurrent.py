"""The text classifier: its speed beside PyTorch's, and its accuracy. `--labelled` names the data's folder."""

import itertools
import pickle
import subprocess
import sys
import timeit

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks import networks
from w2vlite.rnn import TextClassifier

DEFAULT_FIT = """
import pickle, sys, time, w2vlite
embeddings, training, test = pickle.load(open(sys.argv[1], "rb"))
embeddings = embeddings and w2vlite.KeyedVectors.load_word2vec_format(embeddings, binary=True)
start = time.perf_counter()
model = w2vlite.rnn.TextClassifier(embeddings, seed=int(sys.argv[2])).fit(*training)
print(time.perf_counter() - start, model.score(*test))
"""

each_cell = pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])


@each_cell
def test_training(race, folder, cell):
    contenders = ["PyTorch, padded", "PyTorch, packed", "w2vlite"]
    race(f"{cell}, two epochs", contenders, (networks.prepare_classifier, cell, folder))


@each_cell
def test_prediction(race, folder, cell):
    case, preparation = f"{cell}, the test sentences one by one", (networks.prepare_classifier, cell, folder)
    race(case, ["PyTorch", "w2vlite"], preparation, networks.predict, rounds=15, first=networks.train)


@pytest.mark.parametrize("name", ["trec", "polarity", "zh-reviews"])
def test_default_fit_against_an_earlier_commit(
    benchmark, record, pytestconfig, folder, request, earlier_build, tmp_path, name
):
    if embeddings := None if name.startswith("zh") else tmp_path / "vectors.bin":
        request.getfixturevalue("english").save_word2vec_format(embeddings, binary=True)
    (job := tmp_path / "job").write_bytes(pickle.dumps((embeddings, *networks.read_set(folder, name))))
    builds = {pytestconfig.getoption("against"): earlier_build, "this tree": pytestconfig.rootpath}
    results = {contender: [] for contender in builds}

    def take_turns():
        for contender, build in builds.items():  # `python -c` imports from the folder that it runs in
            command = [sys.executable, "-c", DEFAULT_FIT, job, str(len(results[contender]))]
            results[contender].append(list(map(float, subprocess.check_output(command, cwd=build).split())))

    benchmark.pedantic(take_turns, rounds=pytestconfig.getoption("rounds"))
    for contender, rounds in results.items():
        seconds, scores = np.transpose(rounds)
        quality = f"accuracy {scores.mean():.4f} {scores.round(3)}"
        record(f"{name}, default fit", contender, seconds=seconds.mean(), quality=quality)


@pytest.mark.parametrize("count", [1, 1000])
def test_beside_onnx_runtime(benchmark, record, folder, tmp_path, count):
    """We go from tokens to probabilities. ONNX Runtime is given the ids, and runs in whichever way suits it best."""
    import onnxruntime

    texts, labels = networks.read_set(folder, "polarity")[0]
    texts = [text.split() for text in texts]
    model = TextClassifier(epochs=1, pretrain_epochs=0, seed=0).fit(texts[::4], labels[::4])
    model.to_onnx(tmp_path / "model.onnx")
    texts = sorted(texts[:1000], key=len)
    calls = {}
    for threads, size in itertools.product((1, 2), [1] if count == 1 else [16, 64, 250, 1000]):
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(tmp_path / "model.onnx", settings)
        batches = [model.onnx_inputs(texts[at : at + size]) for at in range(0, 1000, size)]
        calls[f"ONNX Runtime, {threads} threads, batches of {size}"] = lambda session=session, batches=batches: [
            session.run(None, batch)[0] for batch in batches
        ]
    calls["w2vlite"] = lambda: [model.predict_proba(texts[at : at + count]) for at in range(0, 1000, count)]
    times = []
    benchmark.pedantic(lambda: times.append([timeit.timeit(call, number=1) for call in calls.values()]), rounds=7)
    seconds = dict(zip(calls, np.median(times, axis=0), strict=True))
    for contender in (min(list(calls)[:-1], key=seconds.get), "w2vlite"):
        gap = np.abs(np.vstack(calls[contender]()) - model.predict_proba(texts)).max()
        record(
            f"1,000 texts, {count:,} at a time", contender, seconds=seconds[contender], quality=f"differs by {gap:.0e}"
        )


@pytest.mark.parametrize(
    "settings", [{}, {"class_weight": "balanced", "monitor": "macro_f1"}], ids=["plain", "balanced"]
)
def test_rare_classes(benchmark, record, folder, english, request, settings):
    """Every TREC class but two is cut to its first 40 training questions."""
    (texts, labels), test = networks.read_set(folder, "trec")
    kept = [at for at, label in enumerate(labels) if label in ("ENTY", "HUM") or labels[:at].count(label) < 40]
    training, scores = ([texts[at] for at in kept], [labels[at] for at in kept]), []

    def fit():
        model = TextClassifier(english, seed=len(scores), **settings).fit(*training)
        scores.append(f1_score(test[1], model.predict(test[0]), average="macro"))

    benchmark.pedantic(fit, rounds=3)
    record(
        "TREC with rare classes",
        request.node.callspec.id,
        quality=f"macro-F1 {np.mean(scores):.3f} {np.round(scores, 3)}",
    )


def joined_pairs(texts, labels):
    pairs = np.random.default_rng(0).integers(len(texts), size=(len(texts), 2))
    return [f"{texts[a]} {texts[b]}".lower() for a, b in pairs], [sorted({labels[a], labels[b]}) for a, b in pairs]


@pytest.mark.parametrize("contender", ["fastText", "w2vlite"])
def test_several_labels(benchmark, record, folder, tmp_path, contender):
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
        model = benchmark.pedantic(lambda: fasttext.train_supervised(str(path), **settings))
        predicted = [
            [label.removeprefix("__label__") for label in own] for own in model.predict(test_texts, -1, 0.5)[0]
        ]
    else:
        predicted = benchmark.pedantic(lambda: TextClassifier(seed=0).fit(texts, labels)).predict(test_texts)
    as_matrix = MultiLabelBinarizer().fit(labels).transform
    score = f1_score(as_matrix(test_labels), as_matrix(predicted), average="micro")
    record("pairs of TREC questions", contender, quality=f"micro-F1 {score:.3f}")
