"""Other settings and other kinds of corpus, mostly on the first two million tokens."""

import itertools
import subprocess
import sys

import pytest

from benchmarks.jobs import Job, UserCorpus, write_prefix

SKIP_GRAM = {"sg": 1, "workers": 2}
SETTINGS = {
    "vector_size=50": {"vector_size": 50},
    "vector_size=77": {"vector_size": 77},
    "vector_size=128": {"vector_size": 128},
    "vector_size=300": {"vector_size": 300},
    "window=10, negative=15": {"window": 10, "negative": 15},
    "sample=0": {"sample": 0},
}
each_library = pytest.mark.parametrize("library", ["gensim", "w2vlite"])
each_architecture = pytest.mark.parametrize("architecture", ["skip-gram", "CBOW"])


def settings_of(architecture, **others):
    return {"sg": int(architecture == "skip-gram"), "workers": 2, **others}


@pytest.fixture(scope="module")
def million_words(prefix):
    """The prefix, with a million words that occur once each spread between its lines."""
    lines, numbers = prefix.read_text("utf-8").splitlines(), itertools.count()
    each = -(-1_000_000 // len(lines))
    path = prefix.with_name("million.txt")
    with path.open("w", encoding="utf-8") as file:
        for line in lines:
            print(line, " ".join(f"item{next(numbers)}" for _ in range(each)), sep="\n", file=file)
    return path


@each_library
@pytest.mark.parametrize("setting", SETTINGS)
@each_architecture
def test_setting(run_job, prefix, architecture, setting, library):
    run_job(f"{architecture}, {setting}", library, Job(library, prefix, settings_of(architecture, **SETTINGS[setting])))


@each_library
@each_architecture
def test_large_vocabulary(run_job, million_words, architecture, library):
    job = Job(library, million_words, settings_of(architecture, min_count=1))
    run_job(f"{architecture}, a million words", library, job)


@each_library
def test_list(run_job, prefix, library):
    run_job("skip-gram, a list", library, Job(library, prefix, SKIP_GRAM, "list"))


def test_iterable_alone(benchmark, record, prefix):
    """The floor for the next test: one pass for the vocabulary and one for each epoch, with no training."""
    benchmark.pedantic(lambda: [sum(map(len, UserCorpus(prefix))) for _ in range(6)], rounds=3)
    record("skip-gram, a user's iterable", "six passes, no training")


@each_library
def test_iterable(run_job, prefix, library):
    run_job("skip-gram, a user's iterable", library, Job(library, prefix, SKIP_GRAM, "iterable"))


@each_library
@each_architecture
def test_small_corpus(run_job, corpus, architecture, library):
    job = Job(library, write_prefix(corpus, 60_000), settings_of(architecture), "list")
    run_job(f"{architecture}, 60,000 tokens", library, job, rounds=5)


@each_library
def test_import(benchmark, record, library):
    benchmark.pedantic(subprocess.check_call, ([sys.executable, "-c", f"import {library}"],), rounds=5, warmup_rounds=1)
    record("import", library)


@pytest.mark.parametrize("corrected", [False, True])
def test_corrected_cbow(run_job, corpus, corrected):
    job = Job("w2vlite", corpus, settings_of("CBOW", cbow_corrected=corrected))
    run_job("CBOW, whole corpus", f"cbow_corrected={corrected}", job)
