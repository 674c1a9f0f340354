import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import random_vectors
from tests.peer import gensim
from w2vlite import KeyedVectors

KEYS = [f"w{k}" for k in range(30)]
keys = st.sampled_from(KEYS)
key_lists = st.lists(keys, min_size=1, max_size=4, unique=True)
arrays = st.integers(0, 99).map(lambda seed: np.random.default_rng(seed).normal(size=8).astype(np.float32))
terms = keys | arrays | st.integers(0, 29)
topns = st.none() | st.integers(-1, 40)
limits = st.none() | st.integers(1, 40)
with_unknown = key_lists.map(lambda words: [*words, "unknown"])
two_keys = st.lists(keys, min_size=2, max_size=2, unique=True)

QUERIES = {
    "most_similar": st.tuples(
        st.lists(terms | st.tuples(keys, st.floats(0.5, 3)), min_size=1, max_size=3),
        st.none() | arrays | keys.map(lambda key: [(key, -0.3)]),
        topns,
        st.integers(0, 5),
        st.none() | st.integers(6, 40),
        limits,
    ),
    # With the same words on both sides every score is 1, and rounding alone orders them.
    "most_similar_cosmul": st.tuples(keys | key_lists, st.none() | key_lists, topns).filter(
        lambda arguments: set(np.ravel(arguments[0])) != set(arguments[1] or ())
    ),
    "similar_by_word": st.tuples(keys, topns, limits),
    "similar_by_key": st.tuples(keys, topns, limits),
    "similar_by_vector": st.tuples(arrays, topns, limits),
    "similarity": two_keys,
    "distance": two_keys,
    "distances": st.tuples(keys | arrays, st.just(()) | key_lists),
    "cosine_similarities": st.tuples(arrays, st.lists(arrays, min_size=1).map(np.array)),
    "n_similarity": st.tuples(with_unknown, key_lists),
    "closer_than": two_keys,
    "rank": two_keys,
    "most_similar_to_given": st.tuples(keys, key_lists),
    "rank_by_centrality": st.tuples(st.lists(keys, min_size=3, unique=True), st.booleans()),
    "doesnt_match": st.tuples(st.lists(keys, min_size=3, unique=True).map(lambda words: ["unknown", *words])),
    "relative_cosine_similarity": st.tuples(keys, keys, st.integers(1, 5)),
    "get_mean_vector": st.tuples(
        st.tuples(terms, terms, st.just("unknown")), st.sampled_from([None, [2, -1, 5]]), st.booleans(), st.booleans()
    ),
    "get_vector": st.tuples(keys | st.integers(0, 29), st.booleans()),
    "get_normed_vectors": st.tuples(),
    "get_index": st.tuples(keys | st.integers(-2, 40), st.just(-7)),
    "has_index_for": st.tuples(keys | st.integers(-2, 40) | st.text()),
    "__getitem__": st.tuples(keys | key_lists),
}


def assert_alike(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, list | tuple):
        assert len(ours) == len(theirs)
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif isinstance(theirs, str | int):
        assert ours == theirs
    else:
        assert (np.shape(ours), np.asarray(ours).dtype) == (np.shape(theirs), np.asarray(theirs).dtype)
        np.testing.assert_allclose(ours, theirs, rtol=2e-4, atol=2e-6)


@pytest.mark.filterwarnings("ignore:Call to deprecated `init_sims`:DeprecationWarning")  # within gensim's cosmul
@pytest.mark.parametrize("query", QUERIES)
@given(data=st.data(), seed=st.integers(0, 9))
def test_query_matches_gensims(query, data, seed):
    arguments = data.draw(QUERIES[query])
    ours, theirs = (random_vectors(KEYS, seed=seed, kind=kind) for kind in (KeyedVectors, gensim.models.KeyedVectors))
    assert_alike(getattr(ours, query)(*arguments), getattr(theirs, query)(*arguments))


def test_cosmul_honours_restrict_vocab():
    assert {key for key, _ in random_vectors().most_similar_cosmul("yew", restrict_vocab=2)} == {"oak", "elm"}


def test_a_zero_vector_is_similar_to_nothing():
    vectors = random_vectors()
    vectors["void"] = np.zeros(8)
    assert dict(vectors.most_similar("oak"))["void"] == vectors.similarity("void", "oak") == 0


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda kv: kv.most_similar("larch"), KeyError, "larch"),
        (lambda kv: kv.most_similar(), ValueError, "no input"),
        (lambda kv: kv.most_similar([np.ones(3)]), ValueError, "size 8"),
        (lambda kv: kv.most_similar([["oak", "elm"]]), TypeError, "pair"),
        (lambda kv: kv.most_similar("oak", topn="3"), TypeError, "topn"),
        (lambda kv: kv.most_similar("oak", restrict_vocab=-1), ValueError, "restrict_vocab"),
        (lambda kv: kv.n_similarity([], ["oak"]), ZeroDivisionError, "empty"),
        (lambda kv: kv.doesnt_match(["larch"]), ValueError, "empty"),
        (lambda kv: kv["oak"].fill(0), ValueError, "read-only"),
    ],
)
def test_a_bad_query_names_its_cause(call, error, message):
    with pytest.raises(error, match=message):
        call(random_vectors())
