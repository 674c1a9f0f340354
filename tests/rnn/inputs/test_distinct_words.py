"""In training, each distinct word of a batch is looked up once."""

import numpy as np
import pytest

from w2vlite.rnn._tape import Regularization, Tape
from w2vlite.rnn._words import SpelledWords, Words, distinct_tokens

TOKENS = ["the", "cat", "The", "the", "dog", "cat"] * 200


@pytest.fixture(params=["plain", "spelled"])
def inputs(request):
    rng = np.random.default_rng(0)
    words = Words.empty(None, 4, lowercase=True).extended([TOKENS], False, rng, sorts=True)
    return words if request.param == "plain" else SpelledWords.learn(words, [TOKENS], rng, sorts=True)


def test_each_token_finds_its_ids_among_the_distinct_ones(inputs):
    ids = inputs.encode(TOKENS)
    distinct, places = distinct_tokens(Tape(), ids)
    np.testing.assert_array_equal(distinct[places], ids)
    assert len(distinct) == (4 if isinstance(inputs, SpelledWords) else 3)  # only its spelling shows a capital


def test_word_dropout_takes_single_tokens_and_leaves_their_spelling(inputs):
    ids = inputs.encode(TOKENS)
    distinct, places = distinct_tokens(Tape(np.random.default_rng(0), Regularization(word_dropout=0.3)), ids)
    is_changed = (distinct[places] != ids).reshape(200, 6, -1)
    np.testing.assert_allclose(is_changed[:, :, 0].mean(axis=0), 0.3, atol=0.1)
    assert not is_changed[:, :, 1:].any()
