"""Doc2Vec with 2 workers: its speed over five epochs, its quality, and its growth with the number of documents."""

import importlib
import itertools
import multiprocessing
import time
import timeit
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

from benchmarks import jobs, networks

MODES = {"DBOW": {"dm": 0}, "DM": {"dm": 1}, "concatenation": {"dm": 1, "dm_concat": 1}}
INFERRED, SAMPLE, SEEDS = 2000, 8000, 3

each_library = pytest.mark.parametrize("library", ["gensim", "w2vlite"])


def in_fresh_process(benchmark, function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return benchmark.pedantic(lambda: pool.submit(function, *arguments).result())


def train(library, texts=None, **settings):
    """Return the model, and the seconds that it took."""
    module = importlib.import_module(f"{library}.models.doc2vec")
    documents = texts and [module.TaggedDocument(words, [number]) for number, words in enumerate(texts)]
    started = time.perf_counter()
    return module.Doc2Vec(documents, workers=2, **settings), time.perf_counter() - started


def infer(model, texts):
    return (
        model.infer_vectors(texts) if hasattr(model, "infer_vectors") else np.array([*map(model.infer_vector, texts)])
    )


def own_share(model, vectors, step=1):
    """How often a vector's nearest document is its own, which for the i-th is number i * step."""
    units = model.dv.get_normed_vectors()
    nearest = np.concatenate([(part @ units.T).argmax(axis=1) for part in np.array_split(vectors, 40)])
    return np.mean(nearest == np.arange(len(vectors)) * step)


def read_lines(corpus, limit=None, step=1):
    with corpus.open(encoding="utf-8") as lines:
        return [line.split() for line in itertools.islice(lines, 0, limit, step)]


def whole_job(library, corpus, source, mode):
    given = {"texts": read_lines(corpus)} if source == "list" else {"corpus_file": str(corpus)}
    model, seconds = train(library, epochs=5, **given, **MODES[mode])
    peak, step = jobs.peak_megabytes(), len(model.dv) // SAMPLE + 1
    share = own_share(model, infer(model, read_lines(corpus, step=step)), step)
    return {"seconds": seconds, "peak_mb": peak, "quality": f"finds its own {share:.3f}"}


@each_library
@pytest.mark.parametrize("source", ["corpus_file", "list"])
@pytest.mark.parametrize("mode", MODES)
def test_training(benchmark, record, corpus, mode, source, library):
    record(f"{mode}, {source}", library, **in_fresh_process(benchmark, whole_job, library, corpus, source, mode))


@pytest.mark.parametrize("mode", MODES)
def test_inference(benchmark, record, corpus, mode):
    """All infer ten epochs with the same weights, and take turns."""
    ours, texts = train("w2vlite", corpus_file=corpus, epochs=2, **MODES[mode])[0], read_lines(corpus, INFERRED)
    ours.epochs = 10
    theirs = ours.to_gensim()
    ways = {
        "gensim, a loop": lambda: infer(theirs, texts),
        "a loop of infer_vector": lambda: [*map(ours.infer_vector, texts)],
        "infer_vectors": lambda: ours.infer_vectors(texts),
    }
    turns = benchmark.pedantic(lambda: [[timeit.timeit(way, number=1) for way in ways.values()] for _ in range(5)])
    for (name, way), seconds in zip(ways.items(), np.median(turns, axis=0), strict=True):
        quality = f"finds its own {own_share(ours, np.array(way())):.3f}"
        record(f"{mode}, inferring {INFERRED:,} documents", name, seconds=seconds, quality=quality)


@each_library
@pytest.mark.parametrize("mode", ["DBOW", "DM"])
@pytest.mark.parametrize("name", ["polarity", "zh-reviews"])
def test_quality(benchmark, record, folder, name, mode, library):
    from sklearn.linear_model import LogisticRegression

    from w2vlite import Tokenizer

    split, sets = str.split if name == "polarity" else Tokenizer("chinese"), []
    for part in ("train", "test"):
        texts, labels = networks.read_columns(folder / f"{name}.{part}.tsv", "text", "label")
        sets.append((list(map(split, texts)), labels))
    (texts, labels), (test_texts, test_labels) = sets

    def scores(seed):
        model, seconds = train(library, texts, min_count=2, epochs=20, seed=seed, **MODES[mode])
        classifier = LogisticRegression(max_iter=1000).fit(vectors := infer(model, texts), labels)
        return seconds, classifier.score(infer(model, test_texts), test_labels), own_share(model, vectors)

    seconds, accuracy, share = np.mean(benchmark.pedantic(lambda: [*map(scores, range(1, SEEDS + 1))]), axis=0)
    record(f"{mode}, {name}", library, seconds=seconds, quality=f"accuracy {accuracy:.3f}, finds its own {share:.3f}")


@each_library
@pytest.mark.parametrize("mode", ["DBOW", "DM"])
def test_long_documents(benchmark, record, prefix, mode, library):
    """300 documents of 4,000 tokens, each to be found from the whole of it and from parts of 40."""
    texts = np.reshape(np.array(prefix.read_text("utf-8").split()[:1_200_000], object), (300, -1)).tolist()
    model, seconds = benchmark.pedantic(lambda: train(library, texts, min_count=2, **MODES[mode]))
    parts = np.mean([own_share(model, infer(model, [text[k : k + 40] for text in texts])) for k in range(0, 4000, 400)])
    quality = f"finds its own {own_share(model, infer(model, texts)):.3f}, from a part {parts:.3f}"
    record(f"{mode}, long documents", library, seconds=seconds, quality=quality)


def short_documents(path):
    model, seconds = train("w2vlite", corpus_file=path, epochs=5)
    vectors = f"the tags' vectors take {model.dv.vectors.nbytes / 2**20:.0f} MB"
    return {"seconds": seconds, "peak_mb": jobs.peak_megabytes(), "note": vectors}


@pytest.mark.parametrize("count", [500_000, 5_000_000])
def test_growth(benchmark, record, prefix, tmp_path, count):
    words = prefix.read_text("utf-8").split()
    lines = itertools.cycle([" ".join(words[k : k + 10]) + "\n" for k in range(0, 1_000_000, 10)])
    with (tmp_path / "short.txt").open("w", encoding="utf-8") as file:
        file.writelines(itertools.islice(lines, count))
    record(
        "DM, documents of 10 words",
        f"{count:,}",
        **in_fresh_process(benchmark, short_documents, tmp_path / "short.txt"),
    )
