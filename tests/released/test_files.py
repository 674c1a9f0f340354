"""Files of every released format must open, whole, for ever. Add fixtures for a new format; never replace one."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import TINY, as_text, run_python, train
from tests.released.runs import CORPUS, RUNS, SETTINGS
from tests.rnn.shapes import SHAPES
from w2vlite import (
    FrozenPhrases,
    KeyedVectors,
    Phrases,
    Tokenizer,
    VectorIndex,
    Word2Vec,
    classic,
    distributed,
    rnn,
    utils,
)
from w2vlite.rnn import TextClassifier

FIXTURES = Path(__file__).with_name("fixtures")
EXPECTED = json.loads((FIXTURES / "v1.json").read_text())


def assert_vectors_are_whole(wv):
    assert wv.index_to_key == EXPECTED["keys"]
    np.testing.assert_array_equal(wv.vectors, np.float32(EXPECTED["vectors"]))
    assert [wv.get_vecattr(key, "count") for key in wv.index_to_key] == EXPECTED["counts"]
    assert wv.get_vecattr("oak", "height") == 31.5


@pytest.mark.parametrize("way", ["read", "mapped", "pickled", "pickled, by load"])
def test_model(way):
    if way == "pickled":
        pytest.importorskip("numpy", "2", "NumPy 1 cannot unpickle the random state that NumPy 2 wrote")
        model = pickle.loads((FIXTURES / "v1.pickle").read_bytes())
    elif way == "pickled, by load":
        model = Word2Vec.load(FIXTURES / "v1.pickle")
    else:
        model = Word2Vec.load(FIXTURES / "v1.model", mmap="c" if way == "mapped" else None)
    assert_vectors_are_whole(model.wv)
    for name in ("syn1", "syn1neg"):
        np.testing.assert_array_equal(getattr(model, name), np.float32(EXPECTED[name]))
    assert (model.window, model.sg, model.comment) == ((2, 3), 1, {"tags": ("trees", 1)})
    assert [epoch["loss"] for epoch in model.history] == EXPECTED["losses"]
    assert model.score(TINY[:4]) == pytest.approx(EXPECTED["scores"], rel=1e-2)
    assert not model.adaptive
    assert train(model, TINY) == (75, 75)


def test_vectors():
    assert_vectors_are_whole(KeyedVectors.load(FIXTURES / "v1.vectors"))


@pytest.mark.parametrize("mmap", [None, "r"])
def test_packed_keys_and_an_index(mmap):
    assert KeyedVectors.load(FIXTURES / "v2.words", mmap).most_similar("oak", topn=1) == [("é漢", 1)]
    items, index = KeyedVectors.load(FIXTURES / "v2.items", mmap), VectorIndex.load(FIXTURES / "v2.index", mmap)
    assert [key for key, _ in items.most_similar(700, topn=2, indexer=index)] in ([699, 701], [701, 699])


@pytest.mark.parametrize(("kind", "name"), [(Phrases, "v1.phrases"), (FrozenPhrases, "v1.frozen")])
def test_phrases(kind, name):
    phrases = kind.load(FIXTURES / name)
    assert type(phrases) is kind
    assert phrases.find_phrases(TINY) == pytest.approx(EXPECTED["phrases"])


def test_pickled_phrases():
    phrases, frozen = pickle.loads((FIXTURES / "v1.phrases.pickle").read_bytes())
    assert phrases.find_phrases(TINY) == frozen.find_phrases(TINY) == pytest.approx(EXPECTED["phrases"])


def test_checkpoint(write):
    checkpoint = write((FIXTURES / "v1.checkpoint").read_bytes())
    with pytest.warns(UserWarning, match="unfinished run, with 1 of 3 epochs"):
        first_epoch = Word2Vec.load(checkpoint).history
    model = Word2Vec(TINY, vector_size=4, min_count=1, sample=0, epochs=3, workers=1, checkpoint=checkpoint)
    assert (len(first_epoch), model.history[:1], len(model.history)) == (1, first_epoch, 3)


@pytest.mark.parametrize("name", ["v1.classifier", "v1.classifier.pickle"])
def test_classifier(name):
    path, expected = FIXTURES / name, json.loads((FIXTURES / "v1.classifier.json").read_text())
    model = pickle.loads(path.read_bytes()) if name.endswith("pickle") else TextClassifier.load(path)
    np.testing.assert_allclose(model.predict_proba(expected["texts"]), expected["probabilities"], atol=1e-5)
    assert (model.classes_.tolist(), model.history_) == (["broadleaf", "conifer"], expected["history"])
    assert (model.tokenizer_, model.num_layers, model.embeddings.index_to_key) == ("words", 2, ["oak", "fir", "elm"])
    assert model.fit(["oak", "fir"], [0, 1]).predict_proba(["elm"]).shape == (1, 2)


@pytest.mark.parametrize("name", SHAPES)
def test_other_networks(name):
    model = getattr(rnn, SHAPES[name].kind).load(FIXTURES / f"v1.{name}")
    expected = json.loads((FIXTURES / "v1.shapes.json").read_text())[name]
    assert model.history_ == expected["history"]
    np.testing.assert_allclose(SHAPES[name].fingerprint(model), expected["fingerprint"], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", ["softmax", "wordnet"])
def test_other_objectives(name):
    model = Word2Vec.load(FIXTURES / f"v1.{name}")
    expected = json.loads((FIXTURES / "v1.objectives.json").read_text())[name]
    assert dict(model.predict_output_word(["oak"])) == pytest.approx(expected, rel=1e-5)
    assert (model.softmax, model.tree) == {"softmax": (True, "huffman"), "wordnet": (False, "wordnet")}[name]
    assert train(model, TINY) == (75, 75)


def test_classic_methods():
    assert classic.OneHot.load(FIXTURES / "v1.onehot").decode(np.eye(3)) == ["oak", "elm", "fir"]
    assert classic.Tfidf.load(FIXTURES / "v1.tfidf").top_words("oak elm elm") == [("elm", 2)]
    assert classic.Cooccurrence.load(FIXTURES / "v1.cooccurrence").neighbours("oak") == [("elm", 2), ("fir", 1)]


def test_models_keep_the_splitting_that_they_were_fitted_with(tmp_path):
    text, tokens = "oak\u0301 किताब", ["oak", "\u0301", "क", "ि", "त", "ा", "ब"]
    TextClassifier.load(FIXTURES / "v1.classifier").save(tmp_path / "again")
    for answer in (
        TextClassifier.load(tmp_path / "again").predict_proba,
        pickle.loads((FIXTURES / "v1.classifier.pickle").read_bytes()).predict_proba,
        rnn.LanguageModel.load(FIXTURES / "v1.language").predict_proba,
        classic.DocumentVectors.load(FIXTURES / "v1.documents").transform,
    ):
        np.testing.assert_array_equal(answer([text]), answer([tokens]))
        assert not np.array_equal(answer([text]), answer([Tokenizer()(text)]))
    assert classic.Tfidf.load(FIXTURES / "v1.tfidf").top_words("elm, elm") == [("elm", 1)]


def test_document_vectors():
    weights = np.array([[1, np.log(3 / 2) + 1]])
    rows = classic.DocumentVectors.load(FIXTURES / "v1.documents").transform(["Oak, elm"])
    np.testing.assert_allclose(rows, weights / weights.sum(), rtol=1e-6)


@pytest.mark.parametrize("name", RUNS)
def test_a_checkpoint_from_within_an_epoch(write, name, caplog):
    caplog.set_level("INFO")
    model = Word2Vec(CORPUS, checkpoint=write((FIXTURES / name).read_bytes()), **SETTINGS | RUNS[name])
    assert "resuming" in caplog.text
    expected = json.loads((FIXTURES / "v1.checkpoints.json").read_text()).get(name, {"words": [150_000] * 2})
    assert [epoch["words"] for epoch in model.history] == expected["words"]
    if "vectors" in expected:  # only gensim's arithmetic is promised to stay
        # OpenBLAS's AVX-512 kernel rounds otherwise than the others. That moves these values, of up to 20, by 0.07.
        np.testing.assert_allclose(model.wv.vectors, expected["vectors"], atol=0.1)


def test_a_checkpoint_of_a_cluster(write, caplog):
    caplog.set_level("INFO", "w2vlite")
    checkpoint = write((FIXTURES / "v1.checkpoint-dask").read_bytes(), "run")
    model = distributed.train(write(as_text(CORPUS)), replicas=2, rounds=1, checkpoint=checkpoint, **SETTINGS)
    assert "resuming" in caplog.text
    assert [epoch["words"] for epoch in model.history] == [150_000] * 2


def test_a_model_that_was_saved_while_its_words_were_being_replaced():
    model = Word2Vec.load(FIXTURES / "v1.reserved")
    oak, elm = model.syn1neg[0].copy(), model.syn1neg[1].copy()
    model.wv.add_vector("larch", np.ones(4))
    np.testing.assert_array_equal(model.syn1neg, [elm, oak, np.zeros(4)])
    assert (model.mine, model.tree) == ({"a": 1}, "mine")


def test_a_helper_that_was_saved_by_name():
    assert classic.DocumentVectors.load(FIXTURES / "v1.documents-tokenizer").tokenizer is utils.simple_preprocess


def test_pickles_of_everything_else():
    things = pickle.loads((FIXTURES / "v1.others.pickle").read_bytes())
    assert (things["vocab"]["oak"].count, things["heap"].index, things["vocabulary"].min_count) == (20, 2, 1)
    assert (list(things["repeated"]), len(list(things["joined"]))) == (TINY * 2, len(TINY))
    assert (things["reader"].source, things["texts"].tokenizer) == ("corpus.txt", utils.simple_preprocess)
    wv = things["vectors"]
    np.testing.assert_array_equal(things["documents"].transform(["Oak!"]), wv[["oak"]])
    wv.add_vectors(["larch"], [wv["oak"]])
    assert wv.most_similar("oak")[0] == ("larch", pytest.approx(1))


def test_a_pickle_of_a_patched_model_opens_in_a_new_process():
    pytest.importorskip("numpy", "2", "NumPy 1 cannot unpickle the random state that NumPy 2 wrote")
    program = """
        import pickle
        model = pickle.load(open(sys.argv[1], "rb"))
        from tests.helpers import TINY, train
        print(train(model, TINY))
    """
    assert run_python(program, FIXTURES / "v1.patched.pickle") == "(75, 75)\n"


class GivesItsDict(Word2Vec):
    def __getstate__(self):
        return dict(vars(self))


class VectorsThatGiveTheirDict(KeyedVectors):
    def __getstate__(self):
        return dict(vars(self))


@pytest.mark.parametrize("restores_its_dict", [False, True])
def test_pickles_of_subclasses_that_gave_away_their_private_state(tmp_path, monkeypatch, restores_its_dict):
    for kind in (GivesItsDict, VectorsThatGiveTheirDict) * restores_its_dict:
        monkeypatch.setattr(kind, "__setstate__", lambda self, state: vars(self).update(state))
    pytest.importorskip("numpy", "2", "NumPy 1 cannot unpickle the random state that NumPy 2 wrote")
    model, predictions, vectors = pickle.loads((FIXTURES / "v2.subclasses.pickle").read_bytes())
    assert dict(model.predict_output_word(["oak"])) == pytest.approx(predictions)
    assert (train(model, TINY), vectors.most_similar("oak")) == ((75, 75), [("elm", 0)])
    for each in (model, vectors):
        each.save(tmp_path / "again")
