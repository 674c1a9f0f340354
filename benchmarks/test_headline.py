"""The README's figures: the whole job on the whole corpus, with 5 epochs and 2 workers, given as `corpus_file`."""

import pytest

from benchmarks import documents, jobs

WORD_MODELS = {
    "Word2Vec skip-gram, 100 dimensions": ("Word2Vec", {"sg": 1}),
    "Word2Vec skip-gram, 300 dimensions": ("Word2Vec", {"sg": 1, "vector_size": 300}),
    "Word2Vec CBOW, 100 dimensions": ("Word2Vec", {"sg": 0}),
    "Word2Vec CBOW, 300 dimensions": ("Word2Vec", {"sg": 0, "vector_size": 300}),
    "FastText skip-gram": ("FastText", {"sg": 1}),
}

pytestmark = [pytest.mark.table("headline"), pytest.mark.parametrize("library", ["gensim", "w2vlite"])]


@pytest.mark.parametrize("case", WORD_MODELS, ids=["sg-100", "sg-300", "cbow-100", "cbow-300", "fasttext"])
def test_words(run_job, corpus, case, library):
    model, settings = WORD_MODELS[case]
    run_job(case, library, jobs.Job(library, corpus, {"workers": 2, **settings}, model=model))


@pytest.mark.parametrize("mode", ["DBOW", "DM"])
def test_documents(record, pytestconfig, corpus, mode, library):
    seeds = range(1, 1 + (pytestconfig.getoption("rounds") if library == "w2vlite" else 1))
    runs = [jobs.in_fresh_process(documents.whole_job, library, corpus, "corpus_file", mode, seed) for seed in seeds]
    record(f"Doc2Vec {mode}", library, **jobs.summary(runs))
