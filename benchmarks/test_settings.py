"""Other settings and other kinds of corpus, mostly on the first two million tokens."""

import functools
import subprocess
import sys

import pytest

from benchmarks.jobs import Job, take_turns, write_prefix

in_manual = pytest.mark.table("settings")
SETTINGS = [
    {"vector_size": 50},
    {"vector_size": 77},
    {"vector_size": 128},
    {"vector_size": 300},
    {"sample": 0},
    {"window": 10, "negative": 15},
]
TREE = {"hs": 1, "negative": 0}
each_library = pytest.mark.parametrize("library", ["gensim", "w2vlite"])
each_architecture = pytest.mark.parametrize("architecture", ["skip-gram", "CBOW"])


def settings_of(architecture, **others):
    return {"sg": int(architecture == "skip-gram"), "workers": 2, **others}


@each_library
@pytest.mark.parametrize("settings", [*SETTINGS, TREE], ids=str)
@each_architecture
def test_setting(run_job, prefix, architecture, settings, library):
    case = ", ".join(f"{name}={value}" for name, value in settings.items())
    run_job(f"{architecture}, `{case}`", library, Job(library, prefix, settings_of(architecture, **settings)))


@each_library
def test_fasttext_cbow(run_job, prefix, library):
    run_job("FastText CBOW", library, Job(library, prefix, settings_of("CBOW"), model="FastText"))


@in_manual
@each_library
@each_architecture
def test_high_learning_rate(run_job, prefix, architecture, library):
    run_job(f"{architecture}, `alpha=0.1`", library, Job(library, prefix, settings_of(architecture, alpha=0.1)))


@each_library
@each_architecture
def test_large_vocabulary(run_job, million_words, architecture, library):
    job = Job(library, million_words, settings_of(architecture, min_count=1))
    run_job(f"{architecture}, a million words", library, job)


@in_manual
@each_library
@pytest.mark.parametrize("source", ["list", "iterable"])
def test_python_input(run_job, prefix, source, library):
    case = "skip-gram, from a list" if source == "list" else "skip-gram, from an iterable that tokenizes in Python"
    run_job(case, library, Job(library, prefix, settings_of("skip-gram"), source))


@in_manual
@each_library
@each_architecture
def test_small_corpus(run_job, corpus, architecture, library):
    job = Job(library, write_prefix(corpus, 60_000), settings_of(architecture), "list")
    run_job(f"{architecture}, a list of only 60,000 tokens", library, job, rounds=3)


@pytest.mark.table("small-calls")
def test_import(record):
    imports = {
        name: functools.partial(subprocess.check_call, [sys.executable, "-c", f"from {name}.models import Word2Vec"])
        for name in ("gensim", "w2vlite")
    }
    for name, seconds in take_turns(imports, rounds=9).items():
        record("start Python and import `Word2Vec`", name, seconds)
