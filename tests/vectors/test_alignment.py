import numpy as np
import pytest
from scipy.stats import ortho_group

from tests.helpers import SMALL, TINY, random_vectors
from w2vlite import FastText, KeyedVectors


def rotated(vectors, keys):
    other = KeyedVectors(vectors.vector_size)
    other.add_vectors(keys, vectors[keys] @ ortho_group.rvs(vectors.vector_size, random_state=0))
    return other


def test_the_shared_keys_give_the_rotation_for_all(tmp_path):
    original = random_vectors(range(50))
    original.set_vecattr(3, "price", 2.5)
    original.save(tmp_path / "vectors")
    whole = rotated(original, list(range(50)))
    other = whole.vectors_for_all(range(49, 20, -1))
    other["new"] = np.ones(8)
    for vectors in (original, KeyedVectors.load(tmp_path / "vectors", mmap="r")):
        aligned = vectors.align_to(other)
        np.testing.assert_allclose(aligned.vectors, whole.vectors, atol=1e-5)
        assert (aligned.index_to_key, aligned.get_vecattr(3, "price")) == (list(range(50)), 2.5)
        assert aligned.vectors.dtype == np.float32
        aligned.set_vecattr(3, "price", 9)
        assert vectors.get_vecattr(3, "price") == 2.5
        np.testing.assert_array_equal(vectors.vectors, random_vectors(range(50)).vectors)


def test_unknown_words_turn_with_the_known():
    wv = FastText(TINY, bucket=50, **SMALL | {"vector_size": 4}).wv
    other = rotated(wv, [*wv.index_to_key, "oaks"])
    np.testing.assert_allclose(wv.align_to(other)[["oaks", "elm"]], other[["oaks", "elm"]], atol=1e-5)


def test_what_cannot_be_aligned():
    vectors = random_vectors()
    with pytest.raises(ValueError, match="size 9, and these 8"):
        vectors.align_to(random_vectors(size=9))
    with pytest.raises(ValueError, match="share no key"):
        vectors.align_to(random_vectors([0, 1]))
    with pytest.raises(TypeError, match="KeyedVectors or a model"):
        vectors.align_to(vectors.vectors)
    with pytest.raises(ValueError, match="2 shared keys cannot fix a rotation in 8"):
        vectors.align_to(random_vectors(["oak", "elm"]))
