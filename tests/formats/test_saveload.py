import collections
import copy
import datetime
import decimal
import io
import json
import os
import pathlib
import pickle
import zipfile

import joblib
import numpy as np
import pytest

from tests.helpers import TINY, AfterEpoch, assert_same_weights, random_vectors, train
from w2vlite import KeyedVectors, Word2Vec


class Annotated(Word2Vec):
    pass


def vowel_hash(text):
    return sum(map(text.count, "aeiou"))


@pytest.fixture
def model():
    return Word2Vec(TINY, vector_size=8, min_count=1, hs=1, sample=0, workers=1)


def reopened(saved, **options):
    saved.save(file := io.BytesIO(), **options)
    return type(saved).load(io.BytesIO(file.getvalue()))


def rewrite_document(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["w2vlite.json"])
    change(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {**members, "w2vlite.json": json.dumps(document)}.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("way", ["model", "model.gz", "model.bz2", "handle", "pickle", "joblib", "deepcopy"])
def test_a_copy_goes_on_training_like_the_original(model, tmp_path, way):
    if way.startswith("model"):
        model.save(tmp_path / way)
        assert [path.name for path in tmp_path.iterdir()] == [way]
        twin = Word2Vec.load(tmp_path / way)
    elif way == "joblib":
        twin = joblib.load(*joblib.dump(model, tmp_path / way))
    else:
        twin = {"handle": reopened, "pickle": lambda m: pickle.loads(pickle.dumps(m)), "deepcopy": copy.deepcopy}[way](
            model
        )
    assert vars(twin).keys() >= vars(model).keys() - {
        "callbacks",
        "cache_dir",
        "stop_training",
        "_trim_rule",
        "_shows_progress",
        "_has_begun_training",
    }
    for each in (model, twin):
        each.build_vocab([["oak", "larch"]], update=True)
        train(each, TINY)
    assert_same_weights(twin, model)


def test_callbacks_and_rules_stay_behind():
    model = Word2Vec(TINY, callbacks=[AfterEpoch(lambda _: None)], trim_rule=lambda *_: None)
    assert reopened(model).callbacks == pickle.loads(pickle.dumps(model)).callbacks == ()


def test_mapped_weights_are_aligned_and_read_only(model, tmp_path):
    model.save(tmp_path / "model")
    mapped = Word2Vec.load(tmp_path / "model", mmap="r")
    assert_same_weights(mapped, model)
    assert isinstance(mapped.wv.vectors, np.memmap)
    assert mapped.wv.vectors.ctypes.data % 64 == mapped.syn1neg.ctypes.data % 64 == 0
    assert mapped.wv.most_similar("oak") == model.wv.most_similar("oak")
    with pytest.raises(ValueError, match="read-only"):
        train(mapped, TINY)
    if os.name != "nt":
        mapped.save(tmp_path / "model")  # over the very file that it maps

    private = Word2Vec.load(tmp_path / "model", mmap="c")
    train(private, TINY)
    assert_same_weights(Word2Vec.load(tmp_path / "model"), model)


def test_a_compressed_file_cannot_be_mapped(model, tmp_path):
    model.save(tmp_path / "model.gz")
    with pytest.raises(OSError, match="memory-map"):
        Word2Vec.load(tmp_path / "model.gz", mmap="r")


@pytest.mark.parametrize(
    "value",
    [
        {1: "a", ("b", 2.5): [None, True], "tuple": {"array": 0}},
        [float("inf"), -0.0, 2**80, b"\xff", "\ud800", 1j, range(3), frozenset({1}), {"x"}],
        [collections.Counter("aab"), collections.OrderedDict(a=1), collections.defaultdict(list, a=[1])],
        [collections.deque([1], 3), decimal.Decimal("1.10"), pathlib.Path("a/b")],
        [
            datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.timezone.utc),
            datetime.date(2020, 1, 2),
            datetime.timedelta(1, 2),
        ],
        [np.float32(0.1), np.int64(3), np.str_("oak"), np.bool_(True), np.datetime64("2020-01-02"), np.dtype("f2")],
        [
            np.arange(6).reshape(2, 3).T,
            np.array(["a", "bc"]),
            np.array([{"a": 1}, None]),
            np.zeros((0, 3)),
            np.array(5),
        ],
        [vowel_hash, hash, Annotated],
    ],
)
def test_a_subclass_keeps_its_plain_attributes(value):
    model = Annotated()
    model.extra = value
    loaded = reopened(model)
    assert type(loaded) is Annotated
    assert repr(loaded.extra) == repr(value)


def test_keys_and_attributes_keep_their_types():
    vectors = random_vectors([10, "10", (1, "a"), b"x", np.int64(7)])
    vectors.set_vecattr(10, "tags", ["tall"])
    vectors.key_to_index["ten"] = 0
    loaded = reopened(vectors)
    assert repr(loaded.index_to_key) == repr(vectors.index_to_key)
    assert loaded.get_vecattr("ten", "tags") == ["tall"]


@pytest.mark.parametrize("value", [lambda: 0, object(), "cycle"])
def test_what_cannot_be_saved_is_named_and_can_be_ignored(model, value):
    model.extra = [model] if value == "cycle" else value
    with pytest.raises(TypeError, match="attribute 'extra'"):
        reopened(model)
    assert reopened(model, ignore=["extra"]).extra is None


def test_what_is_not_imported_is_not_needed(tmp_path, monkeypatch, caplog):
    Annotated(TINY, hashfxn=vowel_hash).save(tmp_path / "model")
    monkeypatch.delitem(globals(), "Annotated")
    monkeypatch.delitem(globals(), "vowel_hash")
    loaded = Word2Vec.load(tmp_path / "model")
    assert type(loaded) is Word2Vec
    assert "Annotated is not imported" in caplog.text
    with pytest.raises(AttributeError, match=r"names the function .*vowel_hash"):
        reopened(loaded).hashfxn("oak")


def test_a_file_cannot_replace_a_method(tmp_path):
    vectors = random_vectors()
    vectors.most_similar = print
    vectors.save(tmp_path / "vectors")
    with pytest.raises(ValueError, match="would replace a method"):
        KeyedVectors.load(tmp_path / "vectors")


def test_the_wrong_class_is_refused(model, tmp_path):
    model.wv.save(tmp_path / "vectors")
    with pytest.raises(AttributeError, match=r"KeyedVectors\.load"):
        Word2Vec.load(tmp_path / "vectors")
    with pytest.raises(AttributeError, match="on the class"):
        model.load(tmp_path / "vectors")


def test_a_newer_format_asks_for_an_upgrade(model, tmp_path):
    model.save(tmp_path / "model")
    rewrite_document(tmp_path / "model", lambda document: document.update(version=99))
    with pytest.raises(ValueError, match="newer w2vlite"):
        Word2Vec.load(tmp_path / "model")


def test_any_damage_is_detected_or_harmless():
    vectors = random_vectors()
    vectors.save(file := io.BytesIO())
    whole, refused = file.getvalue(), 0
    for place in range(len(whole)):
        with pytest.raises(ValueError, match="the open file"):
            KeyedVectors.load(io.BytesIO(whole[:place]))
        try:
            loaded = KeyedVectors.load(io.BytesIO(whole[:place] + bytes([whole[place] ^ 0x21]) + whole[place + 1 :]))
        except ValueError:
            refused += 1
        else:
            assert (loaded.index_to_key, loaded.vectors.tobytes()) == (vectors.index_to_key, vectors.vectors.tobytes())
    assert refused > len(whole) * 0.7
