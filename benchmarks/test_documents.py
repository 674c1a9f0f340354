"""Doc2Vec with 2 workers: lists of documents, inference, quality, and growth."""

import itertools

import numpy as np
import pytest

from benchmarks import jobs, networks
from benchmarks.documents import MODES, infer, read_lines, self_retrieval, train, whole_job

INFERRED, SEEDS = 2000, 3

each_library = pytest.mark.parametrize("library", ["gensim", "w2vlite"])
in_manual = pytest.mark.table("doc2vec")


@in_manual
@each_library
@pytest.mark.parametrize("mode", MODES)
def test_training(record, corpus, mode, library):
    run = jobs.in_fresh_process(whole_job, library, jobs.write_share(corpus, 5), "a list", mode)
    record(f"{mode}, on 3.8M tokens", library, **run)


@pytest.mark.table("inference")
@pytest.mark.parametrize("mode", MODES)
def test_inference(record, corpus, mode):
    """All contenders infer for ten epochs with the same weights."""
    corpus = jobs.write_share(corpus, 5)
    ours, texts = train("w2vlite", corpus_file=corpus, **MODES[mode])[1], read_lines(corpus, INFERRED)
    theirs = ours.to_gensim()
    ways = {
        "gensim, `infer_vector`": lambda: infer(theirs, texts),
        "w2vlite, `infer_vector`": lambda: [*map(ours.infer_vector, texts)],
        "w2vlite, `infer_vectors`": lambda: ours.infer_vectors(texts),
    }
    for name, seconds in jobs.take_turns(ways, rounds=3).items():
        record(mode, name, seconds, **{"Self-retrieval": self_retrieval(ours, np.array(ways[name]()))})


@each_library
@pytest.mark.parametrize("mode", ["DBOW", "DM"])
@pytest.mark.parametrize("name", [pytest.param("polarity", marks=in_manual), "zh-reviews"])
def test_quality(record, folder, name, mode, library):
    from sklearn.linear_model import LogisticRegression

    from w2vlite import Tokenizer

    split = str.split if name == "polarity" else Tokenizer("chinese")
    (texts, labels), (test_texts, test_labels) = (
        (list(map(split, texts)), labels) for texts, labels in networks.read_set(folder, name)
    )

    def scores(seed):
        seconds, model = train(library, texts, min_count=2, seed=seed, **MODES[mode])
        classifier = LogisticRegression(max_iter=1000).fit(vectors := infer(model, texts), labels)
        accuracy = classifier.score(infer(model, test_texts), test_labels)
        return {"seconds": seconds, "Self-retrieval": self_retrieval(model, vectors), "Accuracy": accuracy}

    record(f"{mode}, on the {name} set", library, **jobs.summary([*map(scores, range(1, SEEDS + 1))]))


@each_library
@pytest.mark.parametrize("mode", ["DBOW", "DM"])
def test_long_documents(record, prefix, mode, library):
    """Each of up to 300 documents of 4,000 tokens is to be found from all of it, and from parts of 40 tokens."""
    words = prefix.read_text("utf-8").split()[:1_200_000]
    texts = [words[end - 4000 : end] for end in range(4000, len(words) + 1, 4000)]
    seconds, model = train(library, texts, min_count=2, **MODES[mode])
    parts = [self_retrieval(model, infer(model, [text[k : k + 40] for text in texts])) for k in range(0, 4000, 400)]
    record(mode, library, seconds, Whole=self_retrieval(model, infer(model, texts)), Parts=np.mean(parts))


def short_documents(path):
    seconds, model = train("w2vlite", corpus_file=path, epochs=5)
    return {"seconds": seconds, "Peak MB": jobs.peak_megabytes(), "MB of vectors": model.dv.vectors.nbytes // 2**20}


@pytest.mark.parametrize("count", [500_000, 5_000_000])
def test_growth(record, prefix, tmp_path, count):
    words, path = prefix.read_text("utf-8").split(), tmp_path / "short.txt"
    lines = itertools.cycle([" ".join(words[k : k + 10]) + "\n" for k in range(0, 1_000_000, 10)])
    with path.open("w", encoding="utf-8") as file:
        file.writelines(itertools.islice(lines, count))
    record("DM, documents of 10 words", f"{count:,}", **jobs.in_fresh_process(short_documents, path))
