"""The classifier's prediction in one native call, against its layers."""

import pytest

from tests.rnn.cases import KINDS, PETS, SMALL, assert_close, pet_vectors
from w2vlite.rnn import TextClassifier
from w2vlite.rnn._tape import Tape


@pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])
@pytest.mark.parametrize("pooling", ["max", "mean", "last"])
@pytest.mark.parametrize(("num_layers", "bidirectional"), [(1, False), (1, True), (3, True)])
def test_prediction_in_one_call_matches_the_layers(cell, pooling, num_layers, bidirectional):
    shape = {"cell": cell, "pooling": pooling, "num_layers": num_layers, "bidirectional": bidirectional}
    network = TextClassifier(pet_vectors(), **SMALL | shape | {"epochs": 1}).fit(PETS, KINDS)._network
    texts = [text.split() for text in ("my kitten or my dog", "", "Puppy", "cat cat my")]
    states = network.encoder.states(Tape(), list(map(network.encoder.inputs.encode, texts)))
    assert_close(network.scores(texts, 1), network.output(network.encoder.pooling(pooling)(states)))
    with pytest.raises(IndexError, match="no word 99"):
        network._scorer([99])
