import pickle

import numpy as np
import pytest

from tests.helpers import random_vectors
from tests.rnn.cases import KINDS, PETS, SMALL, pet_vectors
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


def test_pretrained_words_may_take_more_than_a_megabyte(tmp_path):
    vectors = random_vectors(["cat", "dog", *map(str, range(40_000))], size=100)
    TextClassifier(vectors, **SMALL).fit(PETS, KINDS).compress().save(tmp_path / "small")
    assert 1_500_000 < (tmp_path / "small").stat().st_size < vectors.vectors.nbytes / 10 + 50_000


@pytest.mark.parametrize("kind", [TextClassifier, SequenceTagger])
def test_a_tenth_of_the_size_with_the_same_answers(kind, tmp_path):
    texts = [text.split() for text in PETS]
    vectors = random_vectors(["cat", "dog", *map(str, range(9000))], size=64)
    model = kind(vectors, **SMALL).fit(texts, KINDS if kind is TextClassifier else texts)
    before, small = model.predict_proba(texts), model.compress()
    for name, each in (("whole", model), ("small", small)):
        each.save(tmp_path / name)
    assert (tmp_path / "small").stat().st_size < (tmp_path / "whole").stat().st_size / 10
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
