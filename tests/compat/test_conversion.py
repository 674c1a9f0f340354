import gensim
import numpy as np
import pytest

import w2vlite
from tests.helpers import SMALL, TINY, assert_same_weights, random_vectors, train


def comparable(value):
    if hasattr(value, "index_to_key"):
        return comparable(vars(value))
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items() if not str(key).startswith("_")}
    if isinstance(value, np.random.RandomState):
        return value.get_state()
    return list(value) if isinstance(value, np.ndarray) and value.dtype == object else value


def test_gensims_model_comes_back_whole():
    theirs = gensim.models.Word2Vec(TINY, hs=1, sample=0.1, comment={"by": "us"}, **SMALL)
    theirs.wv.set_vecattr("oak", "height", 31.5)
    theirs.wv.next_index = len(theirs.wv)  # gensim leaves it at 0, where add_vector would overwrite a word
    ours = w2vlite.from_gensim(theirs)
    back = ours.to_gensim()
    assert (type(ours), type(ours.wv)) == (w2vlite.Word2Vec, w2vlite.KeyedVectors)
    assert (type(back), type(back.wv)) == (type(theirs), type(theirs.wv))
    np.testing.assert_equal({name: comparable(vars(back)[name]) for name in vars(theirs)}, comparable(vars(theirs)))
    for model in (theirs, back):
        train(model, TINY)
    assert_same_weights(back, theirs)
    assert not np.array_equal(ours.wv.vectors, back.wv.vectors)


def test_our_model_comes_back_whole(tmp_path):
    ours = w2vlite.Word2Vec(TINY, hs=1, kernel="blas", compute_loss=True, sample=0, **SMALL)
    w2vlite.to_gensim(ours).save(str(tmp_path / "model"))
    back = w2vlite.Word2Vec.from_gensim(gensim.models.Word2Vec.load(str(tmp_path / "model")))
    assert (back.kernel, back.history) == ("blas", ours.history)
    for model in (ours, back):
        train(model, TINY)
    assert_same_weights(back, ours)


def test_gensim_can_train_what_we_would_have_put_right_first():
    ours = w2vlite.Word2Vec(TINY, hs=1, sample=0, **SMALL | {"workers": -1})
    ours.wv.add_vectors(["larch"], np.ones((1, 16)))
    ours.wv.vectors = np.asfortranarray(ours.wv.vectors, np.float64)
    theirs = ours.to_gensim()
    assert train(theirs, [["larch", "oak"]] * 9) == (18, 18)
    assert 0 < np.abs(theirs.wv["larch"] - 1).max() < 0.5


def test_vectors_and_phrases():
    vectors = random_vectors()
    assert type(vectors.to_gensim()) is gensim.models.KeyedVectors
    np.testing.assert_array_equal(w2vlite.from_gensim(vectors.to_gensim())["oak"], vectors["oak"])
    phrases = w2vlite.Phrases(TINY, min_count=1, threshold=0.1, scoring="npmi")
    for ours in (phrases, phrases.freeze()):
        theirs = ours.to_gensim()
        assert theirs.scoring is gensim.models.phrases.npmi_scorer
        assert list(w2vlite.from_gensim(theirs)[TINY]) == list(theirs[TINY]) == list(ours[TINY]) != TINY


def test_other_models_are_refused():
    with pytest.raises(TypeError, match="not a TfidfModel"):
        w2vlite.from_gensim(gensim.models.TfidfModel())
    with pytest.raises(TypeError, match="not a KeyedVectors"):
        w2vlite.Word2Vec.from_gensim(gensim.models.KeyedVectors(3))
