"""The classifier's prediction in one native call, against its layers."""

import numpy as np
import pytest

from tests.rnn.cases import KINDS, PETS, SMALL, assert_close, pet_vectors
from w2vlite.rnn import Sequences, TextClassifier


@pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])
@pytest.mark.parametrize("pooling", ["max", "mean", "last"])
@pytest.mark.parametrize(("num_layers", "bidirectional"), [(1, False), (1, True), (3, True)])
def test_prediction_in_one_call_matches_the_layers(cell, pooling, num_layers, bidirectional):
    shape = {"cell": cell, "pooling": pooling, "num_layers": num_layers, "bidirectional": bidirectional}
    network = TextClassifier(pet_vectors(), **SMALL | shape | {"epochs": 1}).fit(PETS, KINDS)._network
    texts = [network.words.encode(text.split()) for text in ("my kitten or my dog", "", "Puppy", "cat cat my")]
    vectors = network.words.forward(Sequences(np.concatenate(texts).astype(int), map(len, texts))).outputs
    assert_close(network.scores(texts, 1), network.output(network.pooling(network.recurrent(vectors)[0])))
    with pytest.raises(IndexError, match="no word 99"):
        network.scores([[99]], 1)
