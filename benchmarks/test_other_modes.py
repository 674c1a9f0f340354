"""The whole corpus with the inputs, kernels and peers that the headline leaves out. This takes hours."""

import pytest

from benchmarks.jobs import Job

CASES = {
    "sg": ("Word2Vec", {"sg": 1}),
    "cbow": ("Word2Vec", {"sg": 0}),
    "sg-hs": ("Word2Vec", {"sg": 1, "hs": 1, "negative": 3}),
    "fasttext-sg": ("FastText", {"sg": 1}),
    "fasttext-cbow": ("FastText", {"sg": 0}),
}
# name: (library, source, further settings)
CONTENDERS = {
    "gensim, corpus_file": ("gensim", "file", {}),
    "gensim, LineSentence": ("gensim", "reader", {}),
    "the fasttext package": ("fastText", "file", {}),
    "w2vlite, corpus_file": ("w2vlite", "file", {}),
    "w2vlite, LineSentence": ("w2vlite", "reader", {}),
    "w2vlite, BLAS kernel": ("w2vlite", "file", {"kernel": "blas"}),
}


@pytest.mark.parametrize("contender", CONTENDERS)
@pytest.mark.parametrize("case", CASES)
def test_training(run_job, corpus, case, contender):
    (model, settings), (library, source, extra) = CASES[case], CONTENDERS[contender]
    if library == "fastText" and "hs" in settings:
        pytest.skip("the fasttext package cannot train both objectives at once")
    run_job(case, contender, Job(library, corpus, {"workers": 2, **settings, **extra}, source, model=model))
