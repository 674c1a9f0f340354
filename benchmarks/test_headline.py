"""The whole job on the whole corpus: 100 dimensions, 5 epochs, 2 workers."""

import pytest

from benchmarks.jobs import Job

SETTINGS = {
    "skip-gram": {"sg": 1},
    "CBOW": {"sg": 0},
    "skip-gram, hs=1, negative=3": {"sg": 1, "hs": 1, "negative": 3},
}
# id: (name in the table, library, source, further settings)
CONTENDERS = {
    "gensim_file": ("gensim, corpus_file", "gensim", "file", {}),
    "w2vlite_file": ("w2vlite, corpus_file", "w2vlite", "file", {}),
    "w2vlite_reader": ("w2vlite, LineSentence", "w2vlite", "reader", {}),
    "w2vlite_blas": ('w2vlite, kernel="blas"', "w2vlite", "file", {"kernel": "blas"}),
    "fasttext": ("fastText", "fastText", "file", {}),
    "gensim_reader": ("gensim, LineSentence", "gensim", "reader", {}),
}


@pytest.mark.parametrize("contender", CONTENDERS)
@pytest.mark.parametrize("case", SETTINGS, ids=["sg", "cbow", "tree"])
def test_training(run_job, corpus, case, contender):
    name, library, source, extra = CONTENDERS[contender]
    if library == "fastText" and "hs" in SETTINGS[case]:
        pytest.skip("fastText cannot train both objectives at once")
    job = Job(library, corpus, {"workers": 2, **SETTINGS[case], **extra}, source)
    run_job(case, name, job, rounds=1 if extra.get("kernel") == "blas" else None)
