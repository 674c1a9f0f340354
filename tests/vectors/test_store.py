import numpy as np
import pytest

from tests.helpers import random_vectors
from w2vlite import KeyedVectors


@pytest.mark.parametrize(
    "change",
    [
        lambda kv: kv.add_vectors(["new"], [kv["oak"] * 7]),
        lambda kv: kv.__setitem__("elm", kv["oak"] * 7),
        lambda kv: kv.add_vector("elm", kv["oak"] * 7),
        lambda kv: setattr(kv, "vectors", np.tile(kv["oak"] * 7, (5, 1))),
    ],
)
def test_norms_follow_changes(change):
    vectors = random_vectors()
    vectors.most_similar("oak")
    change(vectors)
    assert vectors.most_similar("oak")[0][1] == pytest.approx(1)


def test_known_keys_are_replaced_only_on_request():
    vectors = KeyedVectors(1)
    vectors.add_vectors(["oak", "elm", "oak"], [[1], [2], [3]])
    vectors.add_vectors(["elm", "ash"], [[4], [5]], extras={"height": [10, 20]})
    assert vectors.vectors.ravel().tolist() == [1, 2, 5]
    assert vectors.expandos["height"].tolist() == [0, 0, 20]
    vectors.add_vectors(["elm"], [[6]], replace=True)
    assert vectors["elm"] == 6


def test_reserved_rows_are_filled_first_and_never_shown(tmp_path):
    vectors = KeyedVectors(2, count=4)
    assert vectors.add_vector("oak", [1, 0]) == 0
    vectors.add_vectors(["elm"], [[-1, 0]])
    assert vectors.most_similar("oak") == [("elm", -1)]
    assert (vectors.rank("oak", "elm"), len(list(vectors))) == (1, 2)
    vectors.save_word2vec_format(tmp_path / "v.txt")
    assert (tmp_path / "v.txt").read_text() == "2 2\noak 1.0 0.0\nelm -1.0 0.0\n"
    vectors.add_vectors(["a", "b", "c"], np.ones((3, 2)))
    assert vectors.index_to_key == ["oak", "elm", "a", "b", "c"]
    with pytest.warns(UserWarning, match="one at a time"):
        assert vectors.add_vector("d", [1, 1]) == 5


@pytest.mark.parametrize(
    ("keys", "weights", "extras"),
    [
        (["a", "b"], np.ones((1, 8)), None),
        (["a"], np.ones(7), None),
        (["a", []], np.ones((2, 8)), None),
        (["a"], np.ones(8), {"x": []}),
    ],
)
def test_a_refused_addition_changes_nothing(keys, weights, extras):
    vectors = random_vectors()
    with pytest.raises((TypeError, ValueError)):
        vectors.add_vectors(keys, weights, extras)
    assert (len(vectors), len(vectors.key_to_index), vectors.vectors.shape) == (5, 5, (5, 8))


def test_integers_mean_rows_only_while_no_key_is_one():
    vectors = random_vectors()
    np.testing.assert_array_equal(vectors[1], vectors["elm"])
    vectors[30] = np.ones(8)
    assert 30 in vectors
    assert 1 not in vectors


def test_tuples_can_be_keys():
    vectors = random_vectors([("user", 1), ("item", 2)])
    assert vectors[("user", 1)].shape == (8,)
    assert vectors.most_similar(("user", 1))[0][0] == ("item", 2)


@pytest.mark.parametrize(
    "values", [(1, 2.5), (np.uint8(1), -300), ("a", "longer"), (1, "one"), (True, 7), (1, 2**70), (1, [2])]
)
def test_attributes_keep_the_values_they_are_given(values):
    vectors = random_vectors()
    for key, value in zip(("oak", "elm"), values, strict=True):
        vectors.set_vecattr(key, "note", value)
    assert (vectors.get_vecattr("oak", "note"), vectors.get_vecattr("elm", "note")) == values


def test_sorting_moves_everything_that_belongs_to_a_word():
    vectors, before = random_vectors(), random_vectors()
    vectors.expandos["count"], vectors.vectors_lockf = np.array([1, 5, 3, 5, 2]), np.float32([1, 1, 0, 1, 1])
    vectors.sort_by_descending_frequency()
    assert vectors.index_to_key == ["fir", "elm", "ash", "yew", "oak"]
    assert vectors.vectors_lockf[vectors.get_index("ash")] == 0
    np.testing.assert_array_equal(vectors[before.index_to_key], before.vectors)


@pytest.mark.parametrize("query", [lambda wv: wv["b"], lambda wv: wv[["a", "b"]], lambda wv: wv.most_similar("b")])
def test_too_few_vectors_are_named_as_the_cause(query):
    wv = KeyedVectors(2)
    wv.add_vectors(["a", "b"], np.eye(2))
    wv.vectors = wv.vectors[:1]
    with pytest.raises(ValueError, match="1 vectors for 2 keys"):
        query(wv)


class Plurals(KeyedVectors):
    """Gives "oaks" the vector of "oak"."""

    def __contains__(self, key):
        return self.has_index_for(key.removesuffix("s"))

    def get_vector(self, key, norm=False):
        return super().get_vector(key.removesuffix("s"), norm)


@pytest.mark.parametrize(
    "query",
    [
        lambda wv, word: wv[[word, "elm"]],
        lambda wv, word: wv.vectors_for_all([word, "elm"], copy_vecattrs=True).vectors,
        lambda wv, word: wv.most_similar(word, topn=None),
        lambda wv, word: wv.most_similar_cosmul([word], ["elm"], topn=None),
        lambda wv, word: dict(wv.most_similar_batch([word])[0])["elm"],
        lambda wv, word: wv.distances("elm", [word, "ash"]),
        lambda wv, word: wv.n_similarity([word], ["elm"]),
        lambda wv, word: sorted({*wv.closer_than(word, "elm"), "oak"}),
        lambda wv, word: sorted({*wv.closer_than("elm", word), "oak"}),
    ],
)
def test_every_query_finds_vectors_through_get_vector(query):
    vectors = random_vectors(kind=Plurals)
    vectors.set_vecattr("elm", "count", 3)
    np.testing.assert_array_equal(query(vectors, "oaks"), query(random_vectors(), "oak"))
