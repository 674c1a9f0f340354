import json

import numpy as np
import onnx
import onnxruntime
import pytest

from tests.rnn.cases import KINDS, PETS, SMALL, pet_vectors
from w2vlite import Tokenizer
from w2vlite.rnn import Sequences, SequenceTagger, TextClassifier

QUICK = SMALL | {"epochs": 2, "hidden_size": 5}
TEXTS = [["my", "kitten", "or", "my", "Dog"], [], ["Puppy"], ["cat", "cat", "my"]]


def run(model, texts, tmp_path):
    model.to_onnx(path := tmp_path / "model.onnx")
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    metadata = {name: json.loads(text) for name, text in session.get_modelmeta().custom_metadata_map.items()}
    return session.run(["probabilities"], model.onnx_inputs(texts))[0], metadata


@pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])
@pytest.mark.parametrize("pooling", ["max", "mean", "last", "a tagger"])
@pytest.mark.parametrize(("num_layers", "bidirectional"), [(1, False), (1, True), (2, False), (3, True)])
def test_onnx_runtime_agrees(cell, pooling, num_layers, bidirectional, tmp_path):
    settings = QUICK | {"cell": cell, "num_layers": num_layers, "bidirectional": bidirectional}
    if pooling == "a tagger":
        model = SequenceTagger(pet_vectors(), **settings).fit(words := list(map(str.split, PETS)), words)
    else:
        model = TextClassifier(pet_vectors(), **settings, pooling=pooling).fit(PETS, KINDS)
    for texts in (TEXTS, TEXTS[:1], [[]]):
        for theirs, ours in zip(run(model, texts, tmp_path)[0], model.predict_proba(texts), strict=True):
            np.testing.assert_allclose(theirs[: len(ours)], ours, atol=1e-5)


def test_the_metadata_is_enough_to_make_the_inputs(tmp_path):
    model = TextClassifier(pet_vectors(), **QUICK, tokenizer=Tokenizer("whitespace")).fit(
        PETS, [["a"], ["a", "b"]] * 20
    )
    probabilities, metadata = run(model, ["kitten dog ant"], tmp_path)
    np.testing.assert_allclose(probabilities, model.predict_proba(["kitten dog ant"]), atol=1e-5)
    ids = [metadata["vocabulary"].index(word) for word in ("kitten", "dog", None)]
    assert model.onnx_inputs(["kitten dog ant"])["ids"].tolist() == [ids]
    assert (metadata["labels"], metadata["tokenizer"]["name"], metadata["multi_label"]) == (
        ["a", "b"],
        "whitespace",
        True,
    )


def test_feature_vectors(tmp_path):
    tables = list(np.random.default_rng(0).normal(5, 3, (40, 4, 2)))
    model = TextClassifier(**QUICK).fit(tables, KINDS)
    np.testing.assert_allclose(run(model, tables, tmp_path)[0], model.predict_proba(tables), atol=1e-5)


def test_the_fitted_layers_are_public_and_read_only():
    model = TextClassifier(pet_vectors(), **QUICK, pooling="mean").fit(PETS, KINDS)
    states, _ = model.recurrent_(
        model.embedding_(Sequences([model.vocabulary_[word] for word in ("my", "kitten")], [2]))
    )
    scores = np.exp(model.output_(states[0].mean(axis=0, keepdims=True)))
    np.testing.assert_allclose(scores / scores.sum(), model.predict_proba(["my kitten"]), atol=1e-5)
    with pytest.raises(ValueError, match="read-only"):
        model.output_.weights["bias"][0] = 1
    with pytest.raises(TypeError, match="item assignment"):
        model.vocabulary_["new"] = 1
    with pytest.raises(AttributeError):
        model.recurrent_ = None
    assert not hasattr(TextClassifier(), "recurrent_")
