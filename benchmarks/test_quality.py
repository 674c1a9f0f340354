"""The quality of the same call in both libraries: where adaptive steps should gain, and where they could do harm."""

import copy
import functools
import logging

import gensim
import pytest

import w2vlite
from benchmarks import jobs
from benchmarks.test_settings import TREE, each_architecture, settings_of

PARTS = {"1M tokens": 20, "3.8M tokens": 5}  # the first twentieth and the first fifth of the corpus
HARD_SETTINGS = [{"epochs": 50}, {"alpha": 0.1}, {"window": 30}, {"negative": 20}]
HARD_SETTINGS += [{"ns_exponent": 0}, {"ns_exponent": -0.5}]
CURVE_EPOCHS, ALPHAS = (1, 2, 5, 10, 20), (0.025, 0.05, 0.075, 0.1, 0.15)

each_library = pytest.mark.parametrize("library", [gensim, w2vlite], ids=["gensim", "w2vlite"])


def spelled(settings):
    return "`" + ", ".join(f"{name}={value!r}" for name, value in settings.items()).replace("'", '"') + "`"


@pytest.fixture
def compare(record, pytestconfig, folder):
    """Record the quality of what `train(seed)` returns: for one seed of gensim, and as the mean of several of ours."""
    logging.disable(logging.WARNING)

    def run(case, library, train):
        seeds = range(1, 1 + (pytestconfig.getoption("rounds") if library is w2vlite else 1))
        record(case, library.__name__, **jobs.summary([quality_of(train(seed), folder) for seed in seeds]))

    return run


def quality_of(model, folder):
    return jobs.quality(jobs.plain_vectors(model.wv.index_to_key, model.wv.vectors), folder)


def from_file(library, path, architecture, model="Word2Vec", **settings):
    kind = getattr(library.models, model)
    return lambda seed: kind(corpus_file=str(path), seed=seed, **settings_of(architecture, **settings))


@pytest.mark.table("little-text")
@each_library
@each_architecture
@pytest.mark.parametrize(
    ("size", "model", "settings"),
    [*((size, "Word2Vec", {}) for size in PARTS), ("1M tokens", "FastText", {}), ("1M tokens", "Word2Vec", TREE)],
)
def test_little_text(run_job, corpus, size, model, settings, architecture, library):
    case = f"{size}: {model} {architecture}" + f", {spelled(settings)}" * bool(settings)
    path, name = jobs.write_share(corpus, PARTS[size]), library.__name__
    run_job(case, name, jobs.Job(name, path, settings_of(architecture, **settings), model=model))


@each_library
@pytest.mark.parametrize(
    ("model", "architecture", "settings"),
    [
        *(("Word2Vec", each, TREE | {"negative": count}) for count in (0, 3) for each in ("skip-gram", "CBOW")),
        ("FastText", "CBOW", {}),
        ("FastText", "CBOW", TREE),
        ("FastText", "skip-gram", TREE),
    ],
)
def test_other_objectives(compare, corpus, model, architecture, settings, library):
    case = f"{model} {architecture}" + f", {spelled(settings)}" * bool(settings)
    compare(case, library, from_file(library, corpus, architecture, model, **settings))


@each_library
@each_architecture
@pytest.mark.parametrize("settings", HARD_SETTINGS, ids=str)
def test_hard_setting(compare, corpus, settings, architecture, library):
    path = jobs.write_share(corpus, PARTS["1M tokens"])
    compare(f"{architecture}, {spelled(settings)}", library, from_file(library, path, architecture, **settings))


def train_on(model, path, epochs=5):
    model.train(corpus_file=str(path), total_words=len(path.read_bytes().split()), epochs=epochs)


def fine_tune(model, path, earlier):
    model.build_vocab(corpus_file=str(path))
    for word in model.wv.key_to_index.keys() & earlier.wv.key_to_index.keys():
        model.wv.vectors[model.wv.key_to_index[word]] = earlier.wv[word]
    train_on(model, path)


def update(model, path, _):
    first, second = path.with_name("first.txt"), path.with_name("second.txt")
    lines = path.read_bytes().splitlines(keepends=True)
    for half, its_lines in ((first, lines[::2]), (second, lines[1::2])):
        half.write_bytes(b"".join(its_lines))
        model.build_vocab(corpus_file=str(half), update=half is second)
        train_on(model, half)


def loop(model, path, _):
    model.build_vocab(corpus_file=str(path))
    for _ in range(5):
        train_on(model, path, epochs=1)


def count_placeholders(model, path, _):
    counted = copy.deepcopy(model)
    counted.build_vocab(corpus_file=str(path))
    model.min_count = 1
    model.build_vocab([[word] for word in counted.wv.index_to_key[::-1]])  # equal counts are sorted last to first
    train_on(model, path)


PROGRAMS = {
    "fine-tuning vectors of other text": fine_tune,
    "`update=True` with the second half": update,
    "five calls of `train(epochs=1)`": loop,
    "`build_vocab` on placeholders": count_placeholders,
}


@pytest.fixture(scope="module")
def pretrained(corpus):
    """A model for each architecture, of the second half of the corpus."""
    lines, path = corpus.read_bytes().splitlines(keepends=True), corpus.with_name("other-text.txt")
    path.write_bytes(b"".join(lines[len(lines) // 2 :]))
    return {each: from_file(w2vlite, path, each, adaptive=False)(0) for each in ("skip-gram", "CBOW")}


@each_library
@each_architecture
@pytest.mark.parametrize("program", PROGRAMS, ids=[each.__name__ for each in PROGRAMS.values()])
def test_misleading_counts(compare, corpus, pretrained, program, architecture, library):
    def train(seed):
        model = library.models.Word2Vec(seed=seed, **settings_of(architecture))
        PROGRAMS[program](model, jobs.write_share(corpus, PARTS["1M tokens"]), pretrained[architecture])
        return model

    compare(f"{architecture}, {program}", library, train)


@pytest.mark.table("curve")
def test_quality_against_time(record, corpus, folder):
    """The default call, which trains CBOW. gensim gets a second line, with the rate that scores best at five epochs."""
    path = jobs.write_share(corpus, PARTS["3.8M tokens"])
    logging.disable(logging.WARNING)

    @functools.cache
    def run(library, epochs, alpha):
        seconds, model = jobs.timed(lambda: from_file(library, path, "CBOW", epochs=epochs, alpha=alpha)(1))
        return {"seconds": seconds, **quality_of(model, folder)}

    best = max(ALPHAS, key=lambda alpha: run(gensim, 5, alpha)["Mean of 5 scores"])
    # The names stay the same whichever rate wins, so that the rows replace those of an earlier run.
    lines = {"gensim": (gensim, ALPHAS[0]), "gensim, best alpha": (gensim, best), "w2vlite": (w2vlite, ALPHAS[0])}
    for name, (library, alpha) in lines.items():
        for epochs in CURVE_EPOCHS:
            record(f"`epochs={epochs}`", name, **run(library, epochs, alpha), Alpha=alpha)
