import pickle

import numpy as np
import pytest

from tests.helpers import TINY, random_vectors
from tests.rnn import reference
from tests.rnn.cases import CELLS, KINDS, PETS, SMALL, Problem, assert_close, pet_vectors
from w2vlite import FastText
from w2vlite._estimators import copy_with
from w2vlite._native.networks import available_kernels
from w2vlite.rnn import NotFittedError, SequenceTagger, TextClassifier
from w2vlite.rnn._layers import dequantize, quantize


@pytest.mark.parametrize("bits", range(2, 9))
@pytest.mark.parametrize("shape", [(7,), (5, 3)])
def test_rounding_is_close_and_happens_once(bits, shape):
    values = np.float32(np.random.default_rng(bits).normal(size=shape))
    values[0] = 0
    rounded = dequantize(**quantize(values, bits))
    assert np.abs(rounded - values).max() <= np.abs(values).max() / (2**bits - 2) + 1e-6
    np.testing.assert_array_equal(dequantize(**quantize(rounded, bits)), rounded)


@pytest.mark.parametrize("variant", available_kernels())
@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize(("hidden", "bits"), [(1, 6), (19, 4), (64, 6), (19, 7)])
def test_the_integer_product_matches_the_reference(monkeypatch, variant, cell, hidden, bits):
    monkeypatch.setenv("W2VLITE_VARIANT", variant)
    problem = Problem.random(cell, hidden=hidden)
    layer = copy_with(problem.layer._quantized(bits), _rounds_states=True)
    (w_ih, w_hh, b_ih, b_hh), rounds = layer.weights.values(), variant.startswith("avx") and bits <= 6
    step = {"RNN": reference.plain, "LSTM": reference.lstm, "GRU": reference.gru}[cell]
    for inputs, outputs in zip(problem.inputs, layer(problem.inputs)[0], strict=True):
        c = np.zeros(hidden)
        for x, last, h in zip(inputs, [np.zeros(hidden), *outputs], outputs, strict=False):
            seen = np.rint(last.astype(float) * 127) / 127 if rounds else last
            expected, c, _ = step(w_ih @ x + b_ih, w_hh @ seen + b_hh, last, c)
            np.testing.assert_allclose(h, expected, atol=2e-5)
    large = problem.public(9 * problem.state)
    assert_close(layer(problem.inputs, large)[0].rows, layer.forward(problem.inputs, large).outputs.rows)


@pytest.fixture(scope="module")
def products():
    """Each of 3,000 words occurs three times, and settles the label."""
    texts, labels = [f"my p{at % 3000}" for at in range(9000)], [at % 3000 % 7 for at in range(9000)]
    return TextClassifier(**SMALL | {"epochs": 4}).fit(texts, labels), texts[:3000], labels[:3000]


def test_rare_words_stay_unless_the_texts_to_check_on_can_do_without(products):
    model, texts, labels = products
    assert model.score(texts, labels) > 0.97
    for small in (model.compress(), model.compress(texts=texts, labels=labels), model.compress(texts=iter(texts))):
        assert small.score(texts, labels) > model.score(texts, labels) - 0.01
    few = [f"my {word}" for word in list(model.compress(max_words=300).vocabulary_)[1:]]
    assert len(model.compress(texts=few).vocabulary_) == 375


def test_the_labels_to_check_on_may_be_an_iterator(products):
    model, texts, labels = products
    expected = model.compress(texts=texts, labels=labels).vocabulary_
    assert model.compress(texts=iter(texts), labels=iter(labels)).vocabulary_ == expected


def test_n_grams_go_only_if_the_user_says_so(tmp_path):
    model = TextClassifier(FastText(TINY, bucket=9, vector_size=4).wv, **SMALL).fit(TINY, KINDS[:20])
    for ship in (model.compress, lambda: model.to_onnx(tmp_path / "graph")):
        with pytest.raises(ValueError, match=r"no n-grams.*max_words="):
            ship()
    np.testing.assert_allclose(model.compress(99).predict_proba(TINY), model.predict_proba(TINY), atol=0.05)


@pytest.mark.parametrize("kind", [TextClassifier, SequenceTagger])
def test_a_sixth_of_the_size_with_the_same_answers(kind, tmp_path):
    texts = [text.split() for text in PETS]
    vectors = random_vectors(["cat", "dog", *map(str, range(9000))], size=64)
    model = kind(vectors, **SMALL).fit(texts, KINDS if kind is TextClassifier else texts)
    before, small = model.predict_proba(texts), model.compress()
    for name, each in (("whole", model), ("small", small)):
        each.save(tmp_path / name)
    assert (tmp_path / "small").stat().st_size < (tmp_path / "whole").stat().st_size / 6
    np.testing.assert_allclose(small.predict_proba(texts), before, atol=0.02)
    np.testing.assert_array_equal(model.predict_proba(texts), before)
    for twin in (kind.load(tmp_path / "small"), pickle.loads(pickle.dumps(small)), small.compress()):
        np.testing.assert_array_equal(twin.predict_proba(texts), small.predict_proba(texts))


def test_the_most_frequent_words_stay_and_then_the_given_ones():
    model = TextClassifier(pet_vectors(), **SMALL).fit(["rare", *PETS, "my dog"], [0, *KINDS, 1])
    assert list(model.compress(max_words=5).vocabulary_) == ["my", "dog", "cat", "rare", "kitten"]
    assert len(model.compress(max_words=0).predict(PETS)) == len(PETS)


def test_misuse():
    with pytest.raises(NotFittedError):
        TextClassifier().compress()
    with pytest.raises(ValueError, match="bits must be at most 8"):
        TextClassifier(**SMALL).fit(PETS, KINDS).compress(bits=16)
