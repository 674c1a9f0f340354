"""The classifier's prediction in one native call, against its layers."""

import numpy as np
import pytest

from tests.rnn.cases import KINDS, PETS, SMALL, assert_close, pet_vectors
from w2vlite.rnn import TextClassifier
from w2vlite.rnn._tape import Tape


@pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])
@pytest.mark.parametrize("pooling", ["max", "mean", "last"])
@pytest.mark.parametrize(("num_layers", "bidirectional"), [(1, False), (1, True), (3, True)])
@pytest.mark.parametrize("cached_words", [None, 0, 3, 99])
def test_prediction_in_one_call_matches_the_layers(monkeypatch, cell, pooling, num_layers, bidirectional, cached_words):
    shape = {"cell": cell, "pooling": pooling, "num_layers": num_layers, "bidirectional": bidirectional}
    model = TextClassifier(pet_vectors(), **SMALL | shape | {"epochs": 1}).fit(PETS, KINDS)
    network = (model if cached_words is None else model.compress())._network
    word_bytes = network.encoder.recurrent._block[0].nbytes * (1 + bidirectional)
    monkeypatch.setattr("w2vlite.rnn._classifier._CACHE_BYTES", (cached_words or 0) * word_bytes)
    texts = [text.split() for text in ("my kitten or my dog", "", "Puppy", "cat cat my")]
    states = network.encoder.states(Tape(), list(map(network.encoder.inputs.encode, texts)))
    assert_close(network.scores(texts, 1), network.output(network.encoder.pooling(pooling)(states)))
    with pytest.raises(IndexError, match="no word 99"):
        network._scorer(np.int32([99]), [1])


@pytest.mark.parametrize("workers", [1, 3])
def test_many_strings_get_the_scores_of_their_tokens(monkeypatch, workers):
    monkeypatch.setattr("w2vlite.rnn._classifier._SCORES_AT_ONCE", 900)
    pieces = ["cat", "Dog", "Puppy", "my", "e\u0301", "\ud800", "猫", ",", "\ufeff", "\0", *" \n\r\t\x85\u2028\x1c "]
    rng = np.random.default_rng(0)
    texts = ["".join(pieces[at] for at in rng.integers(len(pieces), size=rng.integers(12))) for _ in range(1100)]
    model = TextClassifier(pet_vectors(), **SMALL).fit(PETS, KINDS).set_params(workers=workers)
    assert_close(model.predict_proba(texts), np.vstack([model.predict_proba([text]) for text in texts]))
