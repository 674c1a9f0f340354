from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import SMALL, TINY, random_vectors, tagged
from w2vlite import Doc2Vec, FastText, KeyedVectors
from w2vlite.vectors import _exact_search

IDS = list(range(1000, 1300))
ITEMS = random_vectors(IDS)
some_ids = st.lists(st.sampled_from(IDS), max_size=6)


def keys_of(answer):
    return [key for key, _ in answer]


def nearest(vectors, basket, topn=10, allow=None, exclude=()):
    """By sorting every key."""
    scores = dict(zip(vectors.index_to_key, vectors.most_similar(basket, topn=None), strict=True))
    kept = [key for key in scores if key not in {*basket, *exclude} and (allow is None or key in allow)]
    return sorted(kept, key=scores.__getitem__, reverse=True)[:topn]


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a few hundred rows take several groups, blocks and threads."""
    monkeypatch.setattr(_exact_search, "_QUERIES_AT_ONCE", 3)
    monkeypatch.setattr(_exact_search, "_PRODUCTS_AT_ONCE", 210)
    monkeypatch.setattr(_exact_search, "_PRODUCTS_FOR_A_THREAD", 20)
    monkeypatch.setattr(_exact_search, "blas_threads", lambda: 3)


@given(
    st.lists(st.tuples(st.sets(st.sampled_from(IDS), min_size=1, max_size=3).map(list), some_ids), max_size=7),
    st.sampled_from([0, 0.02, 0.5, 0.95]),
    st.sampled_from([1, 10, 400]),
    st.sampled_from([None, 100]),
    st.sampled_from([np.float16, np.float32, np.float64]),
)
def test_filtered_answers_are_exact(small_blocks, users, share, topn, limit, dtype):
    vectors, mask = random_vectors(IDS), np.random.default_rng(topn).random(len(IDS)) < share
    vectors.vectors = vectors.vectors.astype(dtype)
    baskets, allowed = [basket for basket, _ in users], np.array(IDS)[mask].tolist()
    bought = [nearest(vectors, basket, 3, allowed) + others for basket, others in users]
    answers = vectors.most_similar_batch(baskets, topn=topn, restrict_vocab=limit, allow=mask, exclude=bought)
    for basket, own, answer in zip(baskets, bought, answers, strict=True):
        expected = nearest(vectors, basket, topn, set(allowed) & set(IDS[:limit]), own)
        alone = vectors.most_similar(basket, topn=topn, restrict_vocab=limit, allow=allowed, exclude=own)
        assert keys_of(answer) == keys_of(alone) == expected
        scores = vectors.most_similar(basket, topn=None)
        assert [score for _, score in answer] == pytest.approx([scores[key - 1000] for key in expected], abs=1e-5)


@pytest.mark.parametrize(
    "form",
    [
        *(list, set, tuple, iter, dict.fromkeys, np.array, pd.Index, pd.DataFrame, pa.array),
        lambda keys: pd.Series(keys, index=range(7, 7 + len(keys))),
        lambda keys: np.array(keys, float),
        lambda keys: np.isin(IDS, keys),
        lambda keys: np.isin(IDS, keys).tolist(),
        lambda keys: np.isin(IDS[::-1], keys)[::-1],
        lambda keys: pd.Series(IDS).isin(keys),
        lambda keys: pd.Series(IDS).isin(keys).astype("boolean"),
    ],
)
def test_every_form_of_a_filter(form):
    keys = IDS[::3]
    assert keys_of(ITEMS.most_similar(1001, allow=form(keys))) == nearest(ITEMS, [1001], allow=keys)
    assert keys_of(ITEMS.most_similar_batch([1001], exclude=form(keys))[0]) == nearest(ITEMS, [1001], exclude=keys)


@pytest.mark.parametrize(
    "form", [iter, np.array, pd.Series, pa.array, lambda lists: np.array([np.isin(IDS, keys) for keys in lists])]
)
def test_every_form_of_lists_for_each_query(form):
    lists = [nearest(ITEMS, [key], 4) for key in IDS[:2]]
    answers = ITEMS.most_similar_batch(IDS[:2], topn=2, exclude=form(lists))
    assert list(map(keys_of, answers)) == [nearest(ITEMS, [key], 6)[4:] for key in IDS[:2]]


def test_a_user_without_purchases_excludes_nothing():
    lists = pd.Series({"ann": nearest(ITEMS, [1000], 1)}).reindex(["bo", "ann"])
    first, second = ITEMS.most_similar_batch([1000, 1000], exclude=lists)
    assert keys_of(first)[1:] == keys_of(second)[:-1]


def test_one_key_and_tuples_are_keys():
    assert keys_of(random_vectors().most_similar("oak", allow="elm")) == ["elm"]
    pairs = random_vectors([(1, 2), (3, 4), (5, 6)])
    assert list(map(keys_of, pairs.most_similar_batch([(1, 2)], exclude=[(3, 4)]))) == [[(5, 6)]]


def test_unknown_keys_are_skipped_on_request():
    baskets, options = [[7, 1000], [7], [], 7], {"allow": [7, *IDS[:50]], "ignore_missing": True}
    answers = ITEMS.most_similar_batch(baskets, exclude=[[7]] * 4, **options)
    assert list(map(keys_of, answers)) == [nearest(ITEMS, [1000], allow=IDS[:50]), [], [], []]
    assert ITEMS.most_similar([7, 1000], [8], ignore_missing=True) == ITEMS.most_similar(1000)
    assert ITEMS.most_similar([7], [1000], ignore_missing=True) == []


def test_an_array_of_integers_is_a_basket_only_among_integer_keys():
    basket = np.array(IDS[:8])  # as long as a vector
    expected = nearest(ITEMS, IDS[:8])
    assert keys_of(ITEMS.most_similar(basket)) == expected
    assert keys_of(ITEMS.most_similar_batch(basket[np.newaxis])[0]) == expected
    assert keys_of(ITEMS.most_similar_batch(pd.Series([basket]))[0]) == expected
    for vectors, search in ((ITEMS, "similar_by_vector"), (random_vectors(), "most_similar")):
        assert keys_of(getattr(vectors, search)(basket)) == keys_of(vectors.most_similar(basket.astype(float)))


@pytest.mark.parametrize(
    ("keys", "dtype", "filler"),
    [(IDS[:5], np.int64, -1), (list("abcde"), object, None), ([1, 2, 3, "d", 2**70], object, None)],
)
def test_two_arrays(small_blocks, keys, dtype, filler):
    vectors, options = random_vectors(keys), {"topn": 6, "ignore_missing": True}
    found, scores = vectors.most_similar_batch([*keys, "unknown"], as_arrays=True, **options)
    assert (found.dtype, found.shape, scores.shape) == (dtype, (6, 6), (6, 6))
    for row, answer in enumerate(vectors.most_similar_batch([*keys, "unknown"], **options)):
        assert found[row].tolist() == keys_of(answer) + [filler] * (6 - len(answer))
        np.testing.assert_array_equal(scores[row], [score for _, score in answer] + [np.nan] * (6 - len(answer)))


def test_rows_without_a_vector_stay_out_whatever_is_allowed():
    reserved = KeyedVectors(2, count=9)
    reserved.add_vectors(["a", "b"], [[1, 0], [-1, 0]])
    assert reserved.most_similar("a", allow=np.ones(9, bool)) == [("b", -1)]
    dv = Doc2Vec(tagged(TINY[:3], lambda number: 2 * number), **SMALL).dv
    assert keys_of(dv.most_similar(np.array([0, 2]), allow=range(5))) == [4]


def test_fasttext_knows_every_word():
    wv = FastText(TINY, bucket=99, **SMALL).wv
    answer = wv.most_similar_batch(["oaks"], exclude=["oak", "elms"], ignore_missing=True)[0]
    assert keys_of(answer) == keys_of(
        wv.most_similar("oaks", exclude="elms", allow=["ash", "elm", "fir", "pine", "yew"])
    )
    assert len(answer) == 5


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"allow": np.ones(299, bool)}, ValueError, "mask of 299 values, but there are 300 rows"),
        ({"exclude": [np.ones(9, bool)] * 2}, ValueError, "mask of 9 values"),
        ({"allow": np.arange(300) % 2}, TypeError, r"astype\(bool\)"),
        ({"allow": pd.array([True] * 299 + [None])}, TypeError, "looks like a mask"),
        ({"allow": [7]}, KeyError, "allow has the unknown key 7; ignore_missing"),
        ({"exclude": [["1000"], []]}, KeyError, "exclude has '1000', but the keys are of another type"),
        ({"exclude": [[1000]]}, ValueError, "1 lists for 2 queries"),
        ({"exclude": [[1000], 1001]}, TypeError, "1001 among lists"),
        ({"allow": [[1000], [1001]]}, TypeError, "only exclude"),
        ({"allow": True}, TypeError, "keys, or a boolean mask"),
        ({"allow": bool}, TypeError, "keys, or a boolean mask"),
        ({"exclude": scipy.sparse.eye(2, 300)}, TypeError, "keys, or a boolean mask"),
        ({"indexer": object()}, TypeError, "build_index"),
    ],
)
def test_a_bad_filter_names_its_cause(options, error, message):
    with pytest.raises(error, match=message):
        ITEMS.most_similar_batch(IDS[:2], **options)


def test_all_similarities_cannot_be_filtered():
    with pytest.raises(ValueError, match="topn=None"):
        ITEMS.most_similar(1000, topn=None, exclude=[1001])


def test_threads_query_while_rows_move(small_blocks):
    vectors, allowed = random_vectors(IDS), IDS[200:]
    expected = [nearest(vectors, [key], allow=allowed) for key in allowed[:9]]
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(vectors.most_similar_batch, allowed[:9], allow=allowed) for _ in range(30)]
        for key in IDS[:200]:
            del vectors[key]
    assert all(list(map(keys_of, future.result())) == expected for future in futures)
