"""Doc2Vec beside gensim's."""

import gensim
import numpy as np
import pytest
from gensim.test.utils import datapath

from tests.embedding.test_doc2vec import SETTINGS, assert_same_model, each_mode
from tests.embedding.test_tags import MIXED
from tests.helpers import TINY, tagged, train
from w2vlite import Doc2Vec, KeyedVectors


@each_mode
def test_both_start_alike(mode):
    mode = {"cbow_mean": 0} if "dm_mean" in mode else mode
    ours, theirs = Doc2Vec(min_count=2, hs=1, adaptive=False, **mode), gensim.models.Doc2Vec(min_count=2, hs=1, **mode)
    for model in (ours, theirs):
        model.build_vocab(MIXED)
    assert_same_model(ours, theirs)
    assert (str(ours), ours.dm, ours.dbow, ours.layer1_size) == (
        str(theirs),
        theirs.dm,
        theirs.dbow,
        theirs.layer1_size,
    )
    assert [name for name in (*vars(theirs), *dir(theirs)) if name[0] != "_" and not hasattr(ours, name)] == []
    assert {name: column.tolist() for name, column in theirs.dv.expandos.items()} == {
        name: column.tolist() for name, column in ours.dv.expandos.items()
    }
    assert ours.dm_concat or ours.estimate_memory() == theirs.estimate_memory()


@each_mode
def test_a_model_goes_to_gensim_and_back(mode, tmp_path):
    ours = Doc2Vec(MIXED, **SETTINGS, **mode)
    theirs = ours.to_gensim()
    assert_same_model(ours, theirs)
    train(theirs, tagged(TINY))
    theirs.save(str(tmp_path / "model"), sep_limit=10)
    for back in (Doc2Vec.from_gensim(theirs), Doc2Vec.load(tmp_path / "model")):
        assert_same_model(back, theirs)
        assert str(back) == str(ours)
        train(back, MIXED)
    theirs.dv.save(str(tmp_path / "tags"))
    found = KeyedVectors.load(tmp_path / "tags").most_similar(3)
    assert [tag for tag, _ in found] == [tag for tag, _ in theirs.dv.most_similar(3)]


@each_mode
def test_inference_agrees_with_gensims(topics, mode, monkeypatch):
    """On the mean of many draws. gensim's start is the same in each, so it is set to the mean of ours."""
    monkeypatch.setattr("gensim.models.doc2vec.pseudorandom_weak_vector", lambda size, **_: np.zeros(size, np.float32))
    ours = Doc2Vec(tagged(topics[:500]), **SETTINGS | {"epochs": 10}, adaptive=False, **mode)
    theirs, text = ours.to_gensim(), topics[-1] + topics[-2]
    expected = np.mean([theirs.infer_vector(text, epochs=30) for _ in range(60)], axis=0)
    found = []
    for ours.seed in range(60):
        found.append(ours.infer_vector(text, epochs=30))
    assert np.linalg.norm(np.mean(found, axis=0) - expected) < 0.15 * np.linalg.norm(expected)


@pytest.mark.parametrize("parts", [{}, {"doctag_vec": True}, {"doctag_vec": True, "word_vec": False, "binary": True}])
def test_vector_files_are_gensims(tmp_path, parts):
    ours = Doc2Vec(MIXED[:-1], **SETTINGS)
    for name, model in (("ours", ours), ("theirs", ours.to_gensim())):
        model.save_word2vec_format(str(tmp_path / name), **parts)
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()


@pytest.mark.parametrize(
    "name", ["doc2vec_old", "doc2vec_old_sep", "old_d2v_models/d2v_3.1.0.mdl", "old_d2v_models/d2v_3.4.0.mdl"]
)
def test_the_layouts_before_4_open_and_train(name):
    model = Doc2Vec.load(datapath(name))
    assert model.dv.vectors.shape == ((300, 100) if name.startswith("doc2vec") else (2, 4))
    documents = tagged([model.wv.index_to_key] * 2, model.dv.index_to_key.__getitem__)
    before, model.sample = model.dv.vectors[:2].copy(), 0
    train(model, documents, epochs=2)
    assert (model.dv.vectors[:2] != before).any(axis=1).all()
    assert model.dv.most_similar([model.infer_vector(documents[0].words)])
