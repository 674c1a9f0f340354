"""Files and queries, on 50,000 random vectors of 300 dimensions."""

import zlib

import gensim
import numpy as np
import pytest

import w2vlite
from benchmarks.jobs import gensim_data, timed

ROWS, DIMENSIONS, QUERIES = 50_000, 300, 1000
QUESTIONS = gensim_data("questions-words.txt")

pytestmark = [
    pytest.mark.table("files"),
    pytest.mark.parametrize("library", [gensim, w2vlite], ids=["gensim", "w2vlite"]),
]
checksums = {}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The vectors as {binary: path}. Their keys include every word of the analogy questions."""
    words = list(dict.fromkeys(QUESTIONS.read_text("utf-8").lower().split()))
    vectors = w2vlite.KeyedVectors(DIMENSIONS)
    rows = np.random.default_rng(0).standard_normal((ROWS, DIMENSIONS), np.float32) / 10
    vectors.add_vectors(words + [f"word{number}" for number in range(ROWS - len(words))], rows)
    paths = {binary: tmp_path_factory.mktemp("vectors") / "vectors" for binary in (False, True)}
    for binary, path in paths.items():
        vectors.save_word2vec_format(path, binary=binary)
    return paths


@pytest.fixture
def vectors(files, library):
    loaded = library.models.KeyedVectors.load_word2vec_format(str(files[True]), binary=True)
    loaded.fill_norms()
    return loaded


@pytest.fixture
def measure(record, library):
    """Time a call, and check that both libraries give the same result."""

    def run(case, call, as_bytes, rounds=3, is_slow_in_gensim=False):
        runs = [timed(call) for _ in range(1 if is_slow_in_gensim and library is gensim else rounds)]
        record(case, library.__name__, np.median([seconds for seconds, _ in runs]))
        checksum = zlib.crc32(as_bytes(runs[-1][1]))
        assert checksums.setdefault(case, checksum) == checksum

    return run


def keys_of(answers):
    return repr([[key for key, _ in answer] for answer in answers]).encode()


@pytest.mark.parametrize("binary", [False, True], ids=["text", "binary"])
def test_load(measure, files, binary, library):
    measure(
        f"load word2vec {'binary' if binary else 'text'}",
        lambda: library.models.KeyedVectors.load_word2vec_format(str(files[binary]), binary=binary),
        lambda loaded: loaded.vectors.tobytes(),
        is_slow_in_gensim=not binary,
    )


def test_save_text(measure, vectors, tmp_path):
    path = tmp_path / "vectors.txt"
    measure("save word2vec text", lambda: vectors.save_word2vec_format(str(path)), lambda _: path.read_bytes(), 3, True)


def test_one_query(measure, vectors):
    measure("one `most_similar`", lambda: [vectors.most_similar("king")], keys_of, rounds=200)


def test_many_queries(measure, vectors, library):
    keys = vectors.index_to_key[:QUERIES]
    search = vectors.most_similar_batch if library is w2vlite else lambda keys: list(map(vectors.most_similar, keys))
    measure(
        f"{QUERIES:,} queries: a loop in gensim, `most_similar_batch` here",
        lambda: search(keys),
        keys_of,
        is_slow_in_gensim=True,
    )


def test_analogies(measure, vectors):
    def answers(result):
        return repr([(section["correct"], section["incorrect"]) for section in result[1]]).encode()

    measure("`evaluate_word_analogies`", lambda: vectors.evaluate_word_analogies(str(QUESTIONS)), answers, 3, True)
