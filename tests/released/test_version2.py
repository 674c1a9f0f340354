"""The files of format version 2 open whole, and its unfinished checkpoints resume."""

import json
import pickle
import sysconfig

import numpy as np
import pytest

from tests.helpers import TINY, tagged, train
from tests.released.version2 import FIXTURES, SAVED, UNFINISHED_FITS, UNFINISHED_RUNS, flat, of_words
from w2vlite import Doc2Vec, Word2Vec, utils

EXPECTED = json.loads((FIXTURES / "v2.json").read_text())


@pytest.mark.parametrize("way", ["read", "mapped", "pickled", "saved again"])
@pytest.mark.parametrize("name", SAVED)
def test_every_class_opens_whole(name, way, tmp_path):
    path = FIXTURES / f"v2.{name}"
    if name == "tokenizer":
        pytest.importorskip("jieba")
    if way == "pickled":
        pytest.importorskip("numpy", "2", "NumPy 1 cannot unpickle what NumPy 2 wrote")
        loaded = pickle.loads(path.with_name(f"{path.name}.pickle").read_bytes())
    elif way == "saved again":
        utils.SaveLoad.load(path).save(tmp_path / "again")
        loaded = utils.SaveLoad.load(tmp_path / "again")
    else:
        loaded = utils.SaveLoad.load(path, "c" if way == "mapped" else None)
    np.testing.assert_allclose(flat(SAVED[name][1](loaded)), EXPECTED[name], rtol=1e-4, atol=1e-6)
    assert not getattr(loaded, "adaptive", False)
    if isinstance(loaded, Doc2Vec):
        assert loaded.infer_vector(TINY[0]).any()
        assert train(loaded, tagged(TINY, lambda number: loaded.dv.index_to_key[0])) == (75, 75)
    elif isinstance(loaded, Word2Vec):
        assert train(loaded, TINY) == (75, 75)


def test_rare_words_are_still_remembered():
    model = Word2Vec.load(FIXTURES / "v2.word2vec")
    model.build_vocab([["larch"]], update=True)
    assert model.wv.get_vecattr("larch", "count") == 2


@pytest.mark.parametrize("name", UNFINISHED_RUNS)
def test_an_unfinished_run_opens_and_resumes(name, write, caplog):
    caplog.set_level("INFO", "w2vlite")
    if name == "run-dask":
        pytest.importorskip("distributed")
    checkpoint = write((FIXTURES / f"v2.{name}").read_bytes(), "run")
    with pytest.warns(UserWarning, match="unfinished run, with 0 of 2 epochs done"):
        assert flat(of_words(Word2Vec.load(checkpoint))) == EXPECTED[name]
    model = UNFINISHED_RUNS[name](checkpoint)
    assert "resuming" in caplog.text
    assert not model.adaptive
    assert [epoch["words"] for epoch in model.history] == [model.corpus_total_words] * 2


@pytest.mark.parametrize("name", UNFINISHED_FITS)
def test_an_unfinished_fit_ends_as_an_unbroken_one_did(name, write):
    if name == "fit-forecaster" and sysconfig.get_platform() != "linux-x86_64":
        pytest.skip("this system's sines may differ in the last bit, so the series is not the checkpoint's")
    checkpoint, (fit, fingerprint) = write((FIXTURES / f"v2.{name}").read_bytes(), "fit"), UNFINISHED_FITS[name]
    with pytest.warns(UserWarning, match="unfinished fit, with the best of 2 epochs"):
        earlier = utils.SaveLoad.load(checkpoint)
    model = fit(checkpoint)
    assert (model.history_[:2], len(model.history_)) == (earlier.history_, 3)
    np.testing.assert_allclose(flat(fingerprint(model)), EXPECTED[name], rtol=1e-3, atol=1e-4)
