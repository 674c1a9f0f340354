import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, not_on_windows, random_vectors, run_python, train
from w2vlite import KeyedVectors, VectorIndex, Word2Vec
from w2vlite.vectors._exact_search import Search

ROWS = 12_000
QUERIES = list(range(0, ROWS, 120))


def clustered(size=15):
    rng, vectors = np.random.default_rng(0), KeyedVectors(size)
    rows = rng.normal(size=(60, size))[rng.integers(60, size=ROWS)] + rng.normal(size=(ROWS, size)) / 2
    vectors.add_vectors(list(range(ROWS)), rows * rng.uniform(0.1, 9, (ROWS, 1)))
    vectors.vectors[[1, 2]] = [[0], [np.nan]]
    return vectors


@pytest.fixture(scope="module")
def indexed():
    vectors = clustered()
    return vectors, vectors.build_index()


def recall(exact, found):
    return np.mean(
        [len(dict(some).keys() & dict(others)) / len(some) for some, others in zip(exact, found, strict=True)]
    )


def test_it_finds_the_neighbours_without_exact_search(indexed, monkeypatch, capfd):
    vectors, index = indexed
    exact = vectors.most_similar_batch(QUERIES)
    monkeypatch.delattr(Search, "rank")
    found = vectors.most_similar_batch(QUERIES, indexer=index)
    assert recall(exact, found) > 0.95
    assert index.recall >= 0.97
    assert dict(vectors.most_similar(0, indexer=index)) == pytest.approx(dict(found[0]))
    assert dict(found[0]) == pytest.approx({key: vectors.similarity(0, key) for key, _ in found[0]}, abs=1e-5)
    assert capfd.readouterr() == ("", "")


@pytest.mark.once
def test_it_is_tuned_to_the_recall():
    vectors = random_vectors(range(ROWS), size=24)  # without clusters, which is the hard case
    exact = vectors.most_similar_batch(QUERIES)
    rough, fine = (vectors.most_similar_batch(QUERIES, indexer=vectors.build_index(aim)) for aim in (0.5, 0.9))
    assert recall(exact, rough) < 0.87 < recall(exact, fine) < 1


@pytest.mark.parametrize("topn", [10, 300])
@pytest.mark.parametrize("name", ["half", "few", "far", "none", "first"])
@pytest.mark.once
def test_filters_leave_full_answers(indexed, name, topn):
    (vectors, index), luck = indexed, np.random.default_rng(1).random(ROWS)
    masks = {"half": luck < 0.5, "few": luck < 0.002, "far": vectors.vectors[:, 0] > 0, "none": luck < 0}
    options = {"topn": topn, "allow": masks.get(name), "restrict_vocab": 7000 if name == "first" else None}
    bought = [
        list(dict(answer))[: 3 * place] for place, answer in enumerate(vectors.most_similar_batch(QUERIES, topn=300))
    ]
    exact, found = (
        vectors.most_similar_batch(QUERIES, exclude=bought, indexer=each, **options) for each in (None, index)
    )
    assert list(map(len, found)) == list(map(len, exact))
    assert name == "none" or recall(exact, found) > 0.93
    allowed = masks.get(name, np.arange(ROWS) < 7000)
    for query, own, answer in zip(QUERIES, bought, found, strict=True):
        assert all(allowed[key] and key not in (query, *own) for key, _ in answer)


def test_odd_queries(indexed):
    vectors, index = indexed
    answers = vectors.most_similar_batch([-5, 1, 3], indexer=index, ignore_missing=True)
    assert list(map(len, answers)) == [0, 10, 10]
    with pytest.raises(ValueError, match=r"query \[2\] holds NaN"):
        vectors.most_similar_batch([1, 2], indexer=index)


@pytest.mark.parametrize("mmap", [None, "r"])
def test_saving_and_pickling(indexed, tmp_path, mmap):
    vectors, index = indexed
    vectors.save(tmp_path / "vectors")
    index.save(tmp_path / "index")
    loaded, expected = KeyedVectors.load(tmp_path / "vectors", mmap), vectors.most_similar_batch(QUERIES, indexer=index)
    for twin in (VectorIndex.load(tmp_path / "index", mmap), pickle.loads(pickle.dumps(index))):
        assert loaded.most_similar_batch(QUERIES, indexer=twin) == expected


@pytest.mark.parametrize(
    "damage",
    [
        lambda parts: {"codes": np.full_like(parts["codes"], 255)},
        lambda parts: {"codes": parts["codes"][:, 1:]},
        lambda parts: {"rows": parts["rows"][1:]},
        lambda parts: {"codebook": parts["codebook"][1:]},
        lambda parts: {"centres": parts["centres"][:0]},
        lambda parts: {"centres": parts["centres"][:, :0]},
    ],
)
def test_a_damaged_file_is_refused(indexed, tmp_path, damage):
    index = copy.copy(indexed[1])
    index._parts = index._parts | damage(index._parts)
    index.save(tmp_path / "index")
    with pytest.raises(ValueError, match="is damaged"):
        VectorIndex.load(tmp_path / "index")


@pytest.mark.parametrize(
    "change",
    [
        lambda vectors: vectors.add_vectors([-1], np.ones((1, 15))),
        lambda vectors: vectors.__setitem__(77, np.ones(15)),
        lambda vectors: vectors.remove_words([77]),
        lambda vectors: np.negative(vectors.vectors, out=vectors.vectors),
        lambda vectors: (vectors.vectors[77].fill(1), vectors.fill_norms(force=True)),
    ],
)
def test_changed_vectors_are_refused(indexed, change):
    vectors, index = clustered(), indexed[1]
    vectors.set_vecattr(0, "price", 5)
    assert vectors.most_similar(0, indexer=index)
    change(vectors)
    with pytest.raises(ValueError, match="stale"):
        vectors.most_similar(0, indexer=index)


def test_a_few_rows_are_searched_exactly_until_they_are_trained():
    model = Word2Vec(TINY, sample=0, **SMALL)
    index = model.wv.build_index()
    assert model.wv.most_similar_batch(["oak"], indexer=index) == model.wv.most_similar_batch(["oak"])
    train(model, TINY)
    with pytest.raises(ValueError, match="stale"):
        model.wv.most_similar_batch(["oak"], indexer=index)


def test_many_threads(indexed):
    vectors, index = indexed

    def ask(key):
        return vectors.most_similar(key, indexer=index, allow=np.arange(ROWS) % 7 != key % 7)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, QUERIES)) == list(map(ask, QUERIES))


@not_on_windows("fork")
def test_a_forked_worker_answers():
    program = """
        import multiprocessing
        from tests.helpers import random_vectors
        vectors = random_vectors(range(9000))
        index = vectors.build_index()
        def ask(keys):
            return len(vectors.most_similar_batch(keys, indexer=index))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(ask, [range(200)]).get(60))
    """
    assert run_python(program) == "200\n"
