"""Whole programs, and all that comes before training: tokenizing, phrases and reading. The text is 3.8M tokens."""

import collections
import functools
import json
import subprocess
import sys
import zlib

import gensim
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import w2vlite
from benchmarks import jobs, programs
from w2vlite import KeyedVectors, TextsCorpus, Tokenizer, Word2Vec

PROGRAMS = {
    "phrases": "`simple_preprocess`, two `Phrases` and `Word2Vec`",
    "streaming": "a generator with `simple_preprocess` and a frozen phraser",
    "documents": "Doc2Vec from raw text, with 1,000 queries",
    "stems": "`preprocess_string` and `Word2Vec`",
    "subwords": "FastText on a generator, with a callback",
}
ENDINGS = {",": 0.06, ".": 0.05, "\u2019s": 0.005, ")": 0.005, "": 0.88}


@pytest.fixture(scope="module")
def plain(corpus):
    return jobs.write_share(corpus, 5)


@pytest.fixture(scope="module")
def raw(plain):
    """The same text with punctuation, a capital after each full stop, and accents in one word of thirty."""
    rng, path = np.random.default_rng(0), plain.with_name("raw.txt")
    accented = functools.cache(lambda word: word if zlib.crc32(word.encode()) % 30 else word.replace("e", "é"))
    with path.open("w", encoding="utf-8") as file:
        for words in map(str.split, plain.read_text("utf-8").splitlines()):
            endings = rng.choice(list(ENDINGS), len(words), p=list(ENDINGS.values())).tolist()
            text = " ".join(accented(word) + ending for word, ending in zip(words, endings, strict=True))
            print(". ".join(map(str.capitalize, text.split(". "))), file=file)
    return path


@pytest.mark.table("programs")
@pytest.mark.parametrize("name", PROGRAMS)
def test_whole_program(record, pytestconfig, raw, tmp_path, name):
    def run(*python):
        command = [sys.executable, *python, programs.__file__, name, raw, tmp_path / "vectors"]
        seconds, report = jobs.timed(lambda: json.loads(subprocess.check_output(command)))
        print(name, *python, {stage: round(each, 2) for stage, each in report["seconds"].items()})
        vocabularies.add(report["vocabulary"])
        vectors = KeyedVectors.load_word2vec_format(tmp_path / "vectors", binary=True)
        *_, mean = jobs.quality(vectors, pytestconfig.getoption("labelled")).items()
        return dict([("seconds", seconds), mean])

    vocabularies = set()
    record(PROGRAMS[name], "gensim", **run())
    runs = [run("-m", "w2vlite", "run") for _ in range(pytestconfig.getoption("rounds"))]
    record(PROGRAMS[name], "w2vlite", **jobs.summary(runs))
    assert len(vocabularies) == 1


def use_up(items):
    collections.deque(items, 0)


@pytest.mark.table("stages")
def test_stages(record, raw):
    lines = raw.read_text("utf-8").splitlines()
    corpus = list(map(gensim.utils.simple_preprocess, lines))

    def stages(library):
        phrases, utils = library.models.Phrases(corpus), library.utils
        frozen = phrases.freeze()
        return {
            "`simple_preprocess`": lambda: list(map(utils.simple_preprocess, lines)),
            "the same with `deacc=True`": lambda: [utils.simple_preprocess(line, deacc=True) for line in lines],
            "`Phrases(corpus)`": lambda: library.models.Phrases(corpus),
            "`freeze()`": phrases.freeze,
            "`phraser[sentence]`, frozen": lambda: use_up(frozen[sentence] for sentence in corpus),
            "the same, not frozen": lambda: use_up(phrases[sentence] for sentence in corpus),
        }

    theirs, ours = stages(gensim), stages(w2vlite)
    for case in theirs:
        record(case, "gensim", jobs.timed(theirs[case])[0])
        record(case, "w2vlite", jobs.take_turns({case: ours[case]})[case])


def count_phrases(library, path):
    models = (gensim if library == "gensim" else w2vlite).models
    before = jobs.peak_megabytes()
    seconds, _ = jobs.timed(lambda: models.Phrases(models.word2vec.LineSentence(str(path))))
    return {"seconds": seconds, "Added MB": jobs.peak_megabytes() - before}


@pytest.mark.table("stages")
@pytest.mark.parametrize("library", ["gensim", "w2vlite"])
def test_phrases_of_a_file(record, plain, library):
    record("`Phrases(LineSentence(path))`", library, **jobs.in_fresh_process(count_phrases, library, plain))


def test_reading(record, plain, raw, tmp_path):
    """Each contender is read and counted."""
    sentences, numbers = [line.split() for line in plain.read_text("utf-8").splitlines()], {}
    ids = [[numbers.setdefault(word, len(numbers)) for word in sentence] for sentence in sentences]
    tokens, lines = np.concatenate(ids), raw.read_text("utf-8").splitlines()
    words = Tokenizer("words", lowercase=True)
    pq.write_table(pa.table({"text": lines}), tmp_path / "raw.parquet")
    corpora = {
        "a plain file": TextsCorpus(plain),
        'raw text, with `Tokenizer("words", lowercase=True)`': TextsCorpus(raw, tokenizer=words),
        "the same from Parquet": TextsCorpus(tmp_path / "raw.parquet", tokenizer=words),
        "the same with `from_texts`": TextsCorpus.from_texts(lines, tokenizer=words),
        "lists of strings": sentences,
        "a matrix of integers": tokens[: len(tokens) // 50 * 50].reshape(-1, 50),
        "an Arrow column of integers": pa.array(ids),
        "a Polars column of integers": pl.Series(ids),
        "an Arrow column of strings": pa.array(sentences),
        "a Polars column of strings": pl.Series(sentences),
    }
    calls = {name: functools.partial(Word2Vec(workers=2).scan_vocab, each) for name, each in corpora.items()}
    for name, seconds in jobs.take_turns(calls).items():
        record("counting the words", name, seconds)
