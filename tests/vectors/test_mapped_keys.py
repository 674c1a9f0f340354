import copy
import pickle

import numpy as np
import pytest

from tests.helpers import SMALL, TINY, assert_same_weights, random_vectors, tagged, train
from w2vlite import Doc2Vec, FastText, KeyedVectors, Word2Vec
from w2vlite.vectors import _keys

KEYS = {
    "strings": ["oak", "", "12", "漢\0", "\ud800"],
    "integers": [12, -3, 0, 2**70, 1],
    "NumPy's integers": list(np.array([12, -3, 0, 5, 1])),
    "NumPy's strings": list(np.array(["oak", "12", "elm"])),
}


@pytest.fixture(autouse=True)
def _pack_however_few(monkeypatch):
    monkeypatch.setattr(_keys, "_FEWEST_KEYS", 0)


def mapped(saved, tmp_path, mmap="r"):
    saved.save(tmp_path / "saved")
    return type(saved).load(tmp_path / "saved", mmap=mmap)


def is_packed(vectors):
    return not vars(vectors._key_table).keys() & {"index_to_key", "key_to_index"}


@pytest.mark.filterwarnings("ignore:these keys are numbers")
@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_queries_unpack_nothing(tmp_path, keys):
    original = random_vectors(keys)
    loaded = mapped(original, tmp_path)
    for ask in (
        lambda wv: [wv.get_index(key, -1) for key in (*keys, 12, 12.0, 12.5, "12", b"oak", True, None, (1,), np.nan)],
        lambda wv: (wv.most_similar(keys[0]), wv.most_similar(keys[0], allow=keys[1:3])),
        lambda wv: wv.most_similar_batch(keys, exclude=[keys[:1]] * len(keys), as_arrays=True)[0].tolist(),
        lambda wv: (len(wv), wv[keys].tolist(), wv.similarity(*keys[:2]), wv.evaluate_sessions([keys])),
    ):
        assert repr(ask(loaded)) == repr(ask(original))
    assert is_packed(loaded)
    assert repr((loaded.index_to_key, loaded.key_to_index)) == repr((original.index_to_key, original.key_to_index))


@pytest.mark.parametrize("keys", [["oak", 1, 2.5], [1, np.int64(2)], [True, False], [("a", 1), ("b", 2)], []])
def test_other_keys_come_back_as_they_were(tmp_path, keys):
    assert repr(mapped(random_vectors(keys), tmp_path).index_to_key) == repr(keys)


@pytest.mark.parametrize("twin", [copy.copy, copy.deepcopy, lambda wv: pickle.loads(pickle.dumps(wv)), lambda wv: wv])
def test_a_mapped_store_can_still_change(tmp_path, twin):
    vectors = twin(mapped(random_vectors(), tmp_path, "c"))
    vectors.add_vectors(["new"], np.ones((1, 8)))
    del vectors["oak"]
    assert vectors.most_similar(np.ones(8))[0][0] == "new"
    (tmp_path / "again").mkdir()
    assert mapped(vectors, tmp_path / "again").key_to_index == {"elm": 0, "ash": 1, "fir": 2, "yew": 3, "new": 4}


class OwnPickling(KeyedVectors):
    def __getstate__(self):
        return self.__dict__


def test_a_subclass_that_pickles_its_dict(tmp_path):
    assert "oak" in pickle.loads(pickle.dumps(mapped(random_vectors(kind=OwnPickling), tmp_path)))


@pytest.mark.parametrize(("kind", "options"), [(Word2Vec, {"hs": 1}), (FastText, {"bucket": 50})])
def test_a_mapped_model_answers_and_then_trains_on(tmp_path, kind, options):
    model = kind(TINY, sample=0, **SMALL, **options)
    loaded = mapped(model, tmp_path, "c")
    assert loaded.wv.most_similar("oak") == model.wv.most_similar("oak")
    assert is_packed(loaded.wv)
    for each in (model, loaded):
        train(each, TINY)
    assert_same_weights(model, loaded)


def test_integer_tags_beside_names(tmp_path):
    dv = Doc2Vec(tagged(TINY, lambda number: f"d{number}" if number % 2 else number), **SMALL).dv
    loaded = mapped(dv, tmp_path)
    assert loaded.most_similar([2, "d1"], topn=99) == dv.most_similar([2, "d1"], topn=99)
    assert (loaded.index_to_key, loaded.key_to_index) == (dv.index_to_key, dv.key_to_index)
